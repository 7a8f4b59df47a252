//! Well-known faults that a profile shows, each with what fixing it could save.

use std::{cell::OnceCell, cmp::Reverse};

use bstr::ByteSlice;
use hashbrown::HashMap;
use serde::Serialize;
use xhprof_profile::{Function, FunctionId, IoCalls, IoKind, Kind, Metric, Role, inclusive_costs};

use crate::{
    Sum,
    io::{Operation, operations_where},
    labels::{Place, ShortPaths},
    units,
};

const MOST_FINDINGS: usize = 5;
const MILLISECOND: f64 = 1e6;
/// So many round trips are a fault however fast they were here, since production's are slower.
const MANY_REPEATS: i64 = 20;
const CALLS_IN_A_ROW: f64 = 3.0;
/// Below this many samples, a share of them is mostly luck.
const LEAST_SAMPLES: f64 = 10.0;
const LOOKUPS: [&[u8]; 6] = [
    b"file_exists",
    b"is_file",
    b"is_readable",
    b"is_dir",
    b"realpath",
    b"stream_resolve_include_path",
];

#[derive(Clone, Debug, Serialize)]
pub struct Finding {
    /// For programs: `repeated_io`, `http_in_a_row`, `session_lock`, `compilation`, `autoloading` or `gc`.
    pub kind: &'static str,
    pub title: String,
    pub evidence: String,
    /// The query, URL or key.
    pub subject: Option<String>,
    pub place: Option<Place>,
    #[serde(skip)]
    pub function: Option<FunctionId>,
    pub remedy: &'static str,
    /// In the mean run.
    pub saving_ns: i64,
}

/// The largest saving first.
pub fn findings(sum: &Sum) -> Vec<Finding> {
    let Some(wall) = sum.totals.wall.filter(|&wall| wall > 0) else { return Vec::new() };
    let search = Search { sum, paths: OnceCell::new(), runs: sum.runs as f64, wall: wall as f64 };
    let mut all = [search.repeated_io(), search.http_in_a_row()].concat();
    all.extend(
        [search.session_lock(), search.compilation(), search.autoloading(), search.gc()]
            .into_iter()
            .flatten(),
    );
    all.sort_by(|a, b| (b.saving_ns, &a.title).cmp(&(a.saving_ns, &b.title)));
    all.truncate(MOST_FINDINGS);
    all
}

/// Times are sums over the runs.
struct Search<'a> {
    sum: &'a Sum,
    paths: OnceCell<ShortPaths<'a>>,
    runs: f64,
    wall: f64,
}

impl<'a> Search<'a> {
    fn paths(&self) -> &ShortPaths<'a> {
        self.paths.get_or_init(|| ShortPaths::new(&self.sum.profile.functions))
    }

    fn is_worth_it(&self, time: f64, least_share: f64, least_milliseconds: f64) -> bool {
        time >= least_share * self.wall && time / self.runs >= least_milliseconds * MILLISECOND
    }

    fn has_enough_samples(&self, time: f64) -> bool {
        time >= LEAST_SAMPLES * 1000.0 * self.sum.profile.capture.interval_us.unwrap_or(0) as f64
    }

    /// `12.0 ms, 30.0% of the run`.
    fn cost(&self, time: f64) -> String {
        let of = if self.sum.runs > 1 { "the mean run" } else { "the run" };
        format!(
            "{}, {} of {of}",
            units::duration(time / self.runs),
            units::percent(time / self.wall)
        )
    }

    fn finding(
        &self,
        kind: &'static str,
        title: &str,
        evidence: String,
        remedy: &'static str,
        saving: f64,
    ) -> Finding {
        let (title, saving_ns) = (title.into(), (saving / self.runs) as i64);
        Finding {
            kind,
            title,
            evidence,
            subject: None,
            place: None,
            function: None,
            remedy,
            saving_ns,
        }
    }

    fn at_operation(&self, finding: Finding, operation: &Operation) -> Finding {
        let issuer = operation.issuers.first();
        Finding {
            subject: Some(operation.label.to_string()),
            place: issuer.map(|issuer| issuer.place(&self.sum.profile, self.paths())),
            function: issuer.map(|issuer| issuer.site.function),
            ..finding
        }
    }

    fn at_function(&self, finding: Finding, function: Option<FunctionId>) -> Finding {
        let place = function.map(|id| self.paths().place(&self.sum.profile.functions[id], 0));
        Finding { place, function, ..finding }
    }

    fn repeated_io(&self) -> Vec<Finding> {
        let Sum { profile, operations, repeats, .. } = self.sum;
        let finding = |operation: &Operation| {
            let (title, remedy) = match operation.kind {
                _ if !operation.is_counted => return None,
                IoKind::Sql => (
                    "A query is repeated",
                    "Fetch all rows with one query, as by eager loading, a join or IN (…).",
                ),
                IoKind::Cache => (
                    "A cache command is repeated",
                    "Send the keys together, as by MGET, getMulti() or a pipeline.",
                ),
                IoKind::Http if !operation.has_detail => (
                    "An HTTP request is repeated",
                    "Ask for all at once, or send them in parallel.",
                ),
                IoKind::Http | IoKind::Wait => return None,
            };
            repeats.is_repeated(profile, self.wall as i64, operation).then_some(())?;
            // Over many runs, it is the mean one that has to repeat it.
            let (count, wall) = (operation.count as f64 / self.runs, operation.wall as f64);
            let saving = wall * (1.0 - 1.0 / count.max(1.0));
            let is_remote = !profile.functions[operation.function].name.starts_with(b"apcu_");
            (self.is_worth_it(saving, 0.1, 5.0) || is_remote && count >= MANY_REPEATS as f64)
                .then_some(())?;
            let evidence = format!("{} calls took {}.", units::count(count), self.cost(wall));
            Some(self.at_operation(
                self.finding("repeated_io", title, evidence, remedy, saving),
                operation,
            ))
        };
        operations.iter().filter_map(finding).collect()
    }

    fn http_in_a_row(&self) -> Vec<Finding> {
        // Some clients send everything as transfers. Those were in a row if the program waited as long as they took.
        let io = &self.sum.profile.io;
        let time_of = |role: Role| {
            let of_role =
                |calls: &&IoCalls| (calls.key.kind, calls.key.role) == (IoKind::Http, role);
            io.calls.iter().filter(of_role).map(|calls| calls.wall as f64).sum::<f64>()
        };
        let waited = io.times[IoKind::Http as usize] as f64 - time_of(Role::Request);
        let none_overlap = time_of(Role::Transfer) <= 1.2 * waited;
        let is_in_turn = |calls: &IoCalls| {
            calls.key.kind == IoKind::Http
                && (calls.key.role == Role::Request
                    || calls.key.role == Role::Transfer && none_overlap)
        };
        let mut hosts = HashMap::<&[u8], Vec<Operation>>::new();
        for operation in operations_where(&self.sum.profile, is_in_turn) {
            let Some(url) = self.sum.profile.functions[operation.function].detail_text() else {
                continue;
            };
            let rest = url.split_once_str("://").map_or(&**url, |(_, rest)| rest);
            let host = rest
                .split_str("/")
                .next()
                .filter(|host| host.first().is_some_and(u8::is_ascii_alphanumeric));
            if let Some(host) = host {
                hosts.entry(host).or_default().push(operation);
            }
        }
        let finding = |(host, all): (&[u8], Vec<Operation>)| {
            let count = all.iter().map(|one| one.count as f64).sum::<f64>() / self.runs;
            let wall: f64 = all.iter().map(|one| one.wall as f64).sum();
            let slowest = all
                .iter()
                .map(|one| one.wall as f64 / (one.count as f64).max(self.runs))
                .fold(0.0, f64::max);
            let saving = wall - slowest * self.runs;
            (count >= CALLS_IN_A_ROW && self.is_worth_it(saving, 0.05, 2.0)).then_some(())?;
            let evidence = format!(
                "{} requests to {} took {}, each waiting for the last.",
                units::count(count),
                host.as_bstr(),
                self.cost(wall)
            );
            let remedy = "Unless one needs another's answer, send them in parallel, as by curl_multi or a pool.";
            let finding = self.finding(
                "http_in_a_row",
                "HTTP requests are sent in a row",
                evidence,
                remedy,
                saving,
            );
            Some(self.at_operation(finding, all.iter().max_by_key(|one| one.wall)?))
        };
        hosts.into_iter().filter_map(finding).collect()
    }

    fn session_lock(&self) -> Option<Finding> {
        let starts = self.sum.operations.iter().filter(|one| *one.label == *b"session_start");
        let start = starts
            .max_by_key(|one| one.wall)
            .filter(|one| self.is_worth_it(one.wall as f64, 0.1, 20.0))?;
        let evidence = format!(
            "session_start() took {}. It waits while another request has the session open.",
            self.cost(start.wall as f64)
        );
        let remedy =
            "In slow requests call session_write_close() early, or start with read_and_close.";
        let finding = self.finding(
            "session_lock",
            "The session's lock is waited for",
            evidence,
            remedy,
            start.wall as f64,
        );
        Some(Finding { subject: None, ..self.at_operation(finding, start) })
    }

    fn compilation(&self) -> Option<Finding> {
        let Sum { profile, figures, runs, .. } = self.sum;
        let is_load = |function: &Function| {
            function.kind == Kind::Compile && function.name.starts_with(b"load::")
        };
        let loads = || figures.iter().filter(|(id, _)| is_load(&profile.functions[*id]));
        let time: f64 = loads().map(|(_, row)| row.own[Metric::Wall] as f64).sum();
        let (least_share, least_milliseconds, remedy) = match (
            profile.capture.opcache?,
            &profile.run.method,
        ) {
            (false, Some(_)) => {
                (0.1, 5.0, "Set opcache.enable = 1, and load the opcache extension.")
            }
            // Every command starts cold, and most are over too soon for that to matter.
            (false, None) => {
                (0.1, 250.0, "Set opcache.enable_cli = 1, with a folder in opcache.file_cache.")
            }
            // The first requests fill the cache.
            (true, Some(_)) if *runs >= 20 => (
                0.25,
                5.0,
                "Opcache is on, and may be full: raise opcache.memory_consumption and opcache.max_accelerated_files.",
            ),
            (true, _) => return None,
        };
        (self.is_worth_it(time, least_share, least_milliseconds) && self.has_enough_samples(time))
            .then_some(())?;
        let evidence = format!("Compiling took {}.", self.cost(time));
        let finding =
            self.finding("compilation", "Files are compiled in every run", evidence, remedy, time);
        let costliest = loads().max_by_key(|(_, row)| row.own[Metric::Wall]).map(|(id, _)| id);
        Some(self.at_function(finding, costliest))
    }

    /// Only the search for a class's file counts. Loading that file is needed in any case.
    fn autoloading(&self) -> Option<Finding> {
        let (nodes, functions) = (&self.sum.profile.nodes, &self.sum.profile.functions);
        let is_loader = |function: &Function| {
            let is_named =
                |text: &[u8]| ["utoload", "loadClass"].iter().any(|word| text.contains_str(word));
            function.kind == Kind::User
                && (is_named(&function.name) || function.file_name().is_some_and(is_named))
        };
        let is_search = |function: &Function| {
            function.name.ends_with(b"ClassLoader::findFile") || LOOKUPS.contains(&&*function.name)
        };
        let roles: Vec<_> = functions
            .as_slice()
            .iter()
            .map(|one| (is_loader(one), is_search(one), one.kind))
            .collect();
        roles.iter().any(|role| role.0).then_some(())?;
        let (mut loaders, mut times) = (vec![None; nodes.len()], HashMap::<FunctionId, f64>::new());
        for (index, (node, cost)) in nodes.iter().zip(inclusive_costs(nodes)).enumerate().skip(1) {
            loaders[index] = match (loaders[node.parent.index()], roles[node.function.index()]) {
                (Some(loader), (_, true, _)) => {
                    *times.entry(loader).or_default() += cost[Metric::Wall] as f64;
                    None
                }
                (_, (.., Kind::File | Kind::Compile)) => None,
                (None, (true, ..))
                    if !is_search(&functions[nodes[node.parent.index()].function]) =>
                {
                    Some(node.function)
                }
                (outer, _) => outer,
            };
        }
        let time: f64 = times.values().sum();
        (self.is_worth_it(time, 0.05, 2.0) && self.has_enough_samples(time)).then_some(())?;
        let evidence = format!("Searching for the files of classes took {}.", self.cost(time));
        let remedy = "Give the autoloader a class map, as composer dump-autoload --classmap-authoritative does.";
        let busiest = times
            .into_iter()
            .max_by_key(|&(id, time)| (time as i64, Reverse(id)))
            .map(|(id, _)| id);
        Some(self.at_function(
            self.finding("autoloading", "Autoloading is slow", evidence, remedy, time),
            busiest,
        ))
    }

    fn gc(&self) -> Option<Finding> {
        let profile = &self.sum.profile;
        let gc = profile.run.gc.filter(|gc| self.is_worth_it(gc.wall_ns as f64, 0.1, 10.0))?;
        let [runs, freed] =
            [gc.runs, gc.collected].map(|count| units::count(count as f64 / self.runs));
        let evidence = format!(
            "{runs} collections freed {freed} arrays and objects, and took {}.",
            self.cost(gc.wall_ns as f64)
        );
        let remedy = match gc.collected / gc.runs.max(1) {
            ..1000 => "They find little to free: call gc_disable() around this work.",
            _ => "Break the cycles between objects, so that they are freed at once.",
        };
        let mut callers = HashMap::<FunctionId, i64>::new();
        for node in
            profile.nodes.iter().filter(|node| profile.functions[node.function].kind == Kind::Gc)
        {
            let time = callers.entry(profile.nodes[node.parent.index()].function).or_default();
            *time = time.saturating_add(node.cost[Metric::Wall]);
        }
        let busiest =
            callers.into_iter().max_by_key(|&(id, time)| (time, Reverse(id))).map(|(id, _)| id);
        Some(self.at_function(
            self.finding("gc", "Garbage collection is costly", evidence, remedy, gc.wall_ns as f64),
            busiest,
        ))
    }
}
