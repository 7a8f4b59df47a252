//! What the page gets of a profile's I/O.

use serde::Serialize;
use xhprof_analysis::{
    Sum,
    io::{Issuer, Operation, Site, operations},
    labels::ShortPaths,
};
use xhprof_profile::IoKind;

#[derive(Serialize)]
pub struct OperationRow {
    kind: IoKind,
    label: String,
    statuses: String,
    /// The function to show for it: its own, or else that of its busiest site.
    function: u32,
    /// How often one run did it at most, and whether that is often enough to point out.
    most: i64,
    repeated: bool,
    wall: i64,
    issuers: Vec<IssuerRow>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct IssuerRow {
    site: SiteCell,
    repeated_by: Option<SiteCell>,
    count: i64,
}

#[derive(Serialize)]
struct SiteCell {
    function: u32,
    text: String,
}

pub fn operation_rows(Sum { profile, figures, repeats, totals, .. }: &Sum) -> Vec<OperationRow> {
    let paths = ShortPaths::new(&profile.functions);
    let cell = |Site { function, line }| SiteCell {
        function: function.0,
        text: paths.site(&profile.functions[function], line),
    };
    let issuer = |issuer: &Issuer| IssuerRow {
        site: cell(issuer.site),
        repeated_by: issuer.repeated_by.map(cell),
        count: issuer.count,
    };
    let row = |operation: Operation| {
        let is_in_tree = operation.has_detail && figures[operation.function] != Default::default();
        OperationRow {
            kind: operation.kind,
            label: operation.label.to_string(),
            statuses: operation.describe_statuses(),
            function: if is_in_tree {
                operation.function
            } else {
                operation.issuers[0].site.function
            }
            .0,
            most: repeats.most(profile, &operation),
            repeated: repeats.is_repeated(profile, totals.wall.unwrap_or(0), &operation),
            wall: operation.wall,
            issuers: operation.issuers.iter().map(issuer).collect(),
        }
    };
    operations(profile).into_iter().map(row).collect()
}
