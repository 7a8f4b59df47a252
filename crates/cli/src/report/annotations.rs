//! The workflow commands that make GitHub mark a line of a pull request.

use std::{
    io::{self, Write},
    path::Path,
};

use xhprof_analysis::budget::Outcome;

use super::Judged;
use crate::terminal::printable;

/// GitHub shows no more errors for one step.
const MOST_ANNOTATIONS: usize = 10;

/// Only a file below `workspace` can be marked. Without one, the rule's own line is.
pub fn write_annotations(
    results: &[Judged],
    workspace: &Path,
    out: &mut impl Write,
) -> io::Result<()> {
    let within = |file: &str, line: Option<u32>| {
        let path = std::path::absolute(file).ok()?;
        Some((path.strip_prefix(workspace).ok()?.display().to_string(), line.unwrap_or(1)))
    };
    let mut all = Vec::new();
    for result @ Judged { rule, outcome } in results {
        let origin = rule.origin.rsplit_once(':').filter(|(file, _)| Path::new(file).is_file());
        let origin = origin.and_then(|(file, line)| within(file, line.parse().ok()));
        if let Outcome::Unanswerable { cause } = outcome {
            all.push((origin.clone(), format!("Cannot check {}", rule.text), vec![cause.clone()]));
        }
        for breach in result.breaches() {
            let mut places = breach.causes.iter().filter_map(|cause| cause.place.as_ref());
            let place = places.find_map(|place| within(place.file.as_ref()?, place.line));
            let function =
                breach.function.as_ref().map(|name| format!(" in {name}")).unwrap_or_default();
            let causes = breach.causes.iter().map(|cause| {
                let place = cause
                    .place
                    .as_ref()
                    .map(|place| format!(" at {}", place.text))
                    .unwrap_or_default();
                format!("{} {}{place}", result.amount(cause), cause.what)
            });
            let lines =
                [format!("Measured {}{function}.", result.value(breach))].into_iter().chain(causes);
            all.push((
                place.or(origin.clone()),
                format!("Budget broken: {}", rule.text),
                lines.collect(),
            ));
        }
    }
    all.into_iter().take(MOST_ANNOTATIONS).try_for_each(|(place, title, lines)| {
        let place = place.map(|(file, line)| format!("file={},line={line},", property(&file)));
        let message: Vec<_> = lines.iter().map(|line| data(line)).collect();
        writeln!(
            out,
            "::error {}title={}::{}",
            place.unwrap_or_default(),
            property(&title),
            message.join("%0A")
        )
    })
}

fn data(text: &str) -> String {
    printable(text).replace('%', "%25")
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}
