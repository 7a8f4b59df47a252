//! The PHP functions, as `stubs/xhprof.stub.php` declares them.

use std::{
    ffi::OsStr,
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
};

use ext_php_rs::{
    args::Arg,
    builders::{FunctionBuilder, ModuleBuilder},
    flags::DataType,
    types::{ZendHashTable, Zval},
    zend::ExecuteData,
};
use hashbrown::HashSet;
use xhprof_profile::{Profile, Run, Text, store};

use crate::{
    Xhprof, automatic,
    engine::{contain, report, request, values},
    modes::Flags,
    session::{self, Owner, Plan, Stopped},
};

const MAX_LABELS: usize = 64;
const MAX_LABEL_NAME_BYTES: usize = 256;
const MAX_LABEL_VALUE_BYTES: usize = 2048;

/// Wraps a body, which returns `None` once it has thrown or has nothing to return.
macro_rules! function {
    ($name:literal, $body:ident) => {{
        extern "C" fn handler(call: &mut ExecuteData, result: &mut Zval) {
            contain::<Xhprof, Option<()>>(|| $body(call, result));
        }
        FunctionBuilder::new($name, handler)
    }};
}

pub fn register(module: ModuleBuilder<'_>) -> ModuleBuilder<'_> {
    let returning = |function: FunctionBuilder<'static>, kind| function.returns(kind, false, true);
    let enable = function!("xhprof_enable", enable)
        .not_required()
        .arg(Arg::new("flags", DataType::Long).default("0"))
        .arg(Arg::new("options", DataType::Array).allow_null().default("[]"));
    let save = function!("xhprof_save", save)
        .not_required()
        .arg(Arg::new("path", DataType::String).allow_null().default("null"));
    let label = function!("xhprof_label", label)
        .arg(Arg::new("name", DataType::String))
        .arg(Arg::new("value", DataType::String));
    module
        .function(returning(enable, DataType::Void))
        .function(returning(function!("xhprof_disable", disable), DataType::Array))
        .function(returning(function!("xhprof_sample_enable", sample_enable), DataType::Void))
        .function(returning(function!("xhprof_sample_disable", disable), DataType::Array))
        .function(returning(save, DataType::String))
        .function(returning(label, DataType::Void))
        .constant(("XHPROF_FLAGS_NO_BUILTINS", Flags::NO_BUILTINS, &[]))
        .constant(("XHPROF_FLAGS_CPU", Flags::CPU, &[]))
        .constant(("XHPROF_FLAGS_MEMORY", Flags::MEMORY, &[]))
}

fn enable(call: &ExecuteData, _: &mut Zval) -> Option<()> {
    let (bits, options) = values::optional_int_and_array(call)?;
    let Some(flags) = Flags::new(bits) else {
        values::throw_value_error(1, "must be a combination of the XHPROF_FLAGS_* constants");
        return None;
    };
    let Some(ignored) = ignored_functions(options) else {
        values::throw_type_error(
            2,
            "key \"ignored_functions\" must hold a string or an array of strings",
        );
        return None;
    };
    start(Plan::Hierarchical { flags, ignored })
}

/// `None` for a wrong type.
fn ignored_functions(options: Option<&ZendHashTable>) -> Option<HashSet<Text>> {
    let names = options.and_then(|options| options.get("ignored_functions")).map(Zval::dereference);
    let name = |value: &Zval| values::as_bytes(value).map(Text::from);
    match names.filter(|names| !names.is_null()) {
        None => Some(HashSet::new()),
        Some(names) => match names.array() {
            Some(list) => list.values().map(name).collect(),
            None => Some([name(names)?].into()),
        },
    }
}

fn sample_enable(call: &ExecuteData, _: &mut Zval) -> Option<()> {
    values::no_arguments(call)?;
    start(Plan::Sampled)
}

fn start(plan: Plan) -> Option<()> {
    if session::owner() == Some(Owner::Program) {
        return None;
    }
    if session::obstacle(&plan).is_none() {
        automatic::give_way();
    }
    session::start(plan, Run::default(), None).map_err(|obstacle| report::warn(&obstacle)).ok()
}

fn disable(call: &ExecuteData, result: &mut Zval) -> Option<()> {
    values::no_arguments(call)?;
    let profile = match session::owner() {
        Some(Owner::Program) => session::stop()?.profile,
        Some(Owner::Automatic) => return None,
        None => session::take_unsaved()
            .filter(|profile| profile.run.reason == xhprof_profile::Reason::Manual)?,
    };
    values::return_classic_array(&profile, result);
    Some(())
}

fn save(call: &ExecuteData, result: &mut Zval) -> Option<()> {
    let path = values::optional_path(call)?.map(|path| Path::new(OsStr::from_bytes(path)));
    if path.is_some_and(|path| path.as_os_str().is_empty()) {
        values::throw_value_error(1, "cannot be empty");
        return None;
    }
    let unsaved = || session::take_unsaved().map(|profile| Stopped { profile, destination: None });
    let Stopped { mut profile, destination } = session::stop().or_else(unsaved)?;
    if profile.run.id.is_empty() {
        session::identify(&mut profile.run);
    }
    // A command that is still running has no exit status yet.
    profile.run.status = profile.run.method.as_ref().map(|_| request::status());

    let saved = match (path, destination) {
        (Some(path), _) => save_at(&profile, path),
        (None, Some(destination)) => destination.save(&profile).map_err(|error| error.to_string()),
        (None, None) => save_in_output_dir(&profile).map_err(|error| error.to_string()),
    };
    match saved {
        Ok(path) => values::return_string(path.as_os_str().as_bytes(), result),
        Err(problem) => {
            // First, since the warning runs the program's error handler, which may try again.
            session::keep_unsaved(profile);
            report::warn(&problem);
        }
    }
    Some(())
}

fn save_at(profile: &Profile, given: &Path) -> Result<PathBuf, String> {
    let is_folder =
        given.as_os_str().as_bytes().ends_with(b"/") || request::absolute(given).is_dir();
    let path = if is_folder { given.join(store::file_name(&profile.run)) } else { given.into() };
    let absolute = request::absolute(&path);
    if !request::may_write(&absolute) {
        return Err(format!("cannot write {}: open_basedir forbids it", absolute.display()));
    }
    store::save(profile, &absolute).map(|()| path).map_err(|error| error.to_string())
}

fn save_in_output_dir(profile: &Profile) -> store::Result<PathBuf> {
    let path = store::output_dir(&crate::output_dir())?.join(store::file_name(&profile.run));
    store::save(profile, &path).map(|()| path)
}

fn label(call: &ExecuteData, _: &mut Zval) -> Option<()> {
    let (name, value) = values::two_strings(call)?;
    if !(1..=MAX_LABEL_NAME_BYTES).contains(&name.len()) {
        values::throw_value_error(
            1,
            &format!("must be from 1 to {MAX_LABEL_NAME_BYTES} bytes long"),
        );
        return None;
    }
    // What follows depends on a request's data or on whether it was drawn, so it must not throw.
    let value = &value[..value.len().min(MAX_LABEL_VALUE_BYTES)];
    let fits = session::change_run(|run| {
        let fits = run.labels.len() < MAX_LABELS || run.label(name).is_some();
        if fits {
            run.set_label(name.into(), value.into());
        }
        fits
    })?;
    if !fits {
        report::warn_unhandled(&format!(
            "xhprof_label(): a profile can have at most {MAX_LABELS} labels"
        ));
    }
    Some(())
}
