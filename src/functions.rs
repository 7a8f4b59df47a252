//! What the PHP functions do.

use std::{
    ffi::OsStr,
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
};

use hashbrown::HashSet;
use xhprof_profile::{End, Flags, Reason, Run, Text};

use crate::{
    Xhprof,
    engine::{Api, Refusal, Reply, Request, Value},
    probes,
    session::{
        automatic,
        destination::{self, Folder},
        facts,
        running::{self, Owner, Plan, Stopped},
    },
};

const MAX_LABELS: usize = 64;
const MAX_LABEL_NAME_BYTES: usize = 256;
const MAX_LABEL_VALUE_BYTES: usize = 2048;

impl Api for Xhprof {
    const CONSTANTS: &[(&str, i64)] = &[
        ("XHPROF_FLAGS_NO_BUILTINS", Flags::NO_BUILTINS),
        ("XHPROF_FLAGS_CPU", Flags::CPU),
        ("XHPROF_FLAGS_MEMORY", Flags::MEMORY),
        ("XHPROF_FLAGS_HEAP", Flags::HEAP),
    ];

    fn enable(
        request: Request<'_>,
        flags: i64,
        options: Option<Value<'_>>,
    ) -> Result<Reply, Refusal> {
        let flags = flags_of(flags)?;
        let ignored = ignored_functions(options).ok_or_else(|| {
            let problem = "key \"ignored_functions\" must hold a string or an array of strings";
            Refusal::TypeError(2, problem.into())
        })?;
        start(request, Plan::Hierarchical { flags, ignored })
    }

    fn sample_enable(request: Request<'_>, flags: i64) -> Result<Reply, Refusal> {
        start(request, Plan::Sampled { flags: flags_of(flags)? })
    }

    fn disable(request: Request<'_>) -> Result<Reply, Refusal> {
        let profile = match running::owner(*request) {
            Some(Owner::Program) => probes::heap::stop_profiling(*request),
            Some(Owner::Automatic) => None,
            None => running::take_unsaved().filter(|profile| profile.run.reason == Reason::Manual),
        };
        Ok(profile.map_or(Reply::Null, |profile| Reply::ClassicArray(profile.into())))
    }

    fn save(request: Request<'_>, path: Option<&[u8]>) -> Result<Reply, Refusal> {
        if path.is_some_and(<[u8]>::is_empty) {
            return Err(Refusal::ValueError(1, "cannot be empty".into()));
        }
        let unsaved =
            || running::take_unsaved().map(|profile| Stopped { profile, destination: None });
        let Some(Stopped { mut profile, destination }) = running::stop(*request).or_else(unsaved)
        else {
            return Ok(Reply::Null);
        };
        if profile.run.id.is_empty() {
            facts::identify(request, &mut profile.run);
        }
        // A command that is still running has no exit status yet.
        profile.run.status = profile.run.method.as_ref().map(|_| request.status());

        let saved: Result<PathBuf, String> = match (path, destination) {
            (Some(path), _) => {
                destination::save_at(request, &profile, Path::new(OsStr::from_bytes(path)))
            }
            (None, Some(destination)) => destination.save(&profile),
            (None, None) => Folder::configured(request).save(request, &profile),
        };
        saved.map(Reply::Path).map_err(|problem| {
            running::keep_unsaved(profile);
            Refusal::Warning(problem)
        })
    }

    fn label(request: Request<'_>, name: &[u8], value: &[u8]) -> Result<Reply, Refusal> {
        if !(1..=MAX_LABEL_NAME_BYTES).contains(&name.len()) {
            let problem = format!("must be from 1 to {MAX_LABEL_NAME_BYTES} bytes long");
            return Err(Refusal::ValueError(1, problem));
        }
        // What follows depends on a request's data or on whether it was drawn, so it must not throw.
        let value = &value[..value.len().min(MAX_LABEL_VALUE_BYTES)];
        let fits = running::change_run(*request, |run| {
            let fits = run.labels.len() < MAX_LABELS || run.label(name).is_some();
            if fits {
                run.set_label(name.into(), value.into());
            }
            fits
        });
        match fits {
            Some(false) => Err(Refusal::UnhandledWarning(format!(
                "xhprof_label(): a profile can have at most {MAX_LABELS} labels"
            ))),
            _ => Ok(Reply::Null),
        }
    }
}

fn flags_of(bits: i64) -> Result<Flags, Refusal> {
    let problem = || "must be a combination of the XHPROF_FLAGS_* constants".into();
    Flags::from_bits(bits).ok_or_else(|| Refusal::ValueError(1, problem()))
}

/// `None` for a wrong type.
fn ignored_functions(options: Option<Value<'_>>) -> Option<HashSet<Text>> {
    let name = |value: Value<'_>| value.string().map(Text::from);
    match options.and_then(|options| options.entry("ignored_functions")) {
        Some(names) if !names.is_null() => match names.array() {
            Some(list) => list.values().map(name).collect(),
            None => Some([name(names)?].into()),
        },
        _ => Some(HashSet::new()),
    }
}

fn start(request: Request<'_>, plan: Plan) -> Result<Reply, Refusal> {
    if running::owner(*request) != Some(Owner::Program) {
        let plan = running::allow(plan).map_err(Refusal::Warning)?;
        automatic::cut_short(*request, End::CutShort, automatic::Save::AfterTheResponse);
        running::start(request, plan, Run::default(), None).map_err(Refusal::Warning)?;
    }
    Ok(Reply::Null)
}
