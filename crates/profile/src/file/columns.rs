//! A table is stored as columns of equal length.

use super::error::{Error, require};

pub(super) fn column<'a, Row, Cell>(
    rows: &'a [Row],
    cell: impl FnMut(&'a Row) -> Cell,
) -> Vec<Cell> {
    rows.iter().map(cell).collect()
}

/// The length that all columns of one table must share.
pub(super) fn row_count(lengths: &[usize], costs: &[Vec<i64>]) -> Result<usize, Error> {
    let mut all = lengths.iter().copied().chain(costs.iter().map(Vec::len));
    require(all.all(|length| length == lengths[0]), "a table's columns differ in length")?;
    Ok(lengths[0])
}
