//! The table of routes.

use std::io;

use xhprof_analysis::{
    traffic::{Cause, Route},
    units,
};

use crate::terminal::{
    BAD, BOLD, Cell,
    Column::{Fixed, Name, Number, Path},
    Page, Table,
};

const CAUSES_SHOWN: usize = 3;

pub fn print_routes(page: &mut Page, routes: &[Route], rows: usize) -> io::Result<()> {
    let mut table = Table::new([
        Path("Route"),
        Number("Requests"),
        Number("Median"),
        Number("95th"),
        Number("After response"),
        Number("Killed"),
        Name("Slowest 5%"),
        Fixed("Slowest run"),
    ]);
    let time = |time: Option<i64>| time.map(|time| units::duration(time as f64));
    let cause = |Cause { title, percent, what, .. }: &Cause| {
        format!("{title} {percent}%{}", what.map(|what| format!(" ({what})")).unwrap_or_default())
    };
    for route in routes.iter().take(rows) {
        let causes: Vec<_> = route.causes.iter().take(CAUSES_SHOWN).map(cause).collect();
        table.row([
            Cell::plain(page.relative(route.name)),
            Cell::plain(if route.requests > 0.0 {
                units::count(route.requests)
            } else {
                "–".into()
            }),
            Cell::plain(time(route.trend.overall.median).unwrap_or("–".into())),
            Cell::styled(time(route.trend.overall.p95).unwrap_or("–".into()), BOLD),
            Cell::dim(time(route.after_response).unwrap_or_default()),
            Cell::styled(
                if route.killed > 0 { units::count(route.killed as f64) } else { String::new() },
                BAD,
            ),
            Cell::plain(causes.join(" · ")),
            Cell::dim(route.slowest_run.unwrap_or_default()),
        ]);
    }
    page.table(&table)?;
    page.note_more(routes.len(), rows, "-n 0 shows all")?;
    match routes.iter().map(|route| route.others).sum() {
        0 => Ok(()),
        others => page.note(format_args!(
            "Not in the times: {} triggered, slow-only, cut short, in parts or of a route's rarer mode.",
            units::counted(others, "run")
        )),
    }
}
