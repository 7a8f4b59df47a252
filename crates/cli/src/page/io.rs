//! What the page gets of a profile's I/O.

use serde::Serialize;
use xhprof_analysis::{
    Sum,
    io::{Issuer, Operation},
    labels::ShortPaths,
};
use xhprof_profile::IoKind;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct OperationRow {
    kind: IoKind,
    label: String,
    statuses: String,
    has_detail: bool,
    count: i64,
    /// How often one run did it at most, and whether that is often enough to point out.
    most: i64,
    repeated: bool,
    wall: i64,
    issuers: Vec<IssuerRow>,
}

#[derive(Serialize)]
struct IssuerRow {
    function: u32,
    text: String,
    count: i64,
    wall: i64,
}

pub fn operation_rows(Sum { profile, operations, repeats, totals, .. }: &Sum) -> Vec<OperationRow> {
    let paths = ShortPaths::new(&profile.functions);
    let issuer = |issuer: &Issuer| IssuerRow {
        function: issuer.site.function.0,
        text: issuer.place(profile, &paths).text,
        count: issuer.count,
        wall: issuer.wall,
    };
    let row = |operation: &Operation| OperationRow {
        kind: operation.kind,
        label: operation.label.to_string(),
        statuses: operation.describe_statuses(),
        has_detail: operation.has_detail,
        count: operation.count,
        most: repeats.most(profile, operation),
        repeated: repeats.is_repeated(profile, totals.wall.unwrap_or(0), operation),
        wall: operation.wall,
        issuers: operation.issuers.iter().map(issuer).collect(),
    };
    operations.iter().map(row).collect()
}
