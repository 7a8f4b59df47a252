//! What one walk of a run's heap found. It has names from code, and no value or key.

use crate::{Position, Text};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Heap {
    /// What PHP used at the walk.
    pub bytes: i64,
    /// False where the walk stopped at its cap.
    pub is_complete: bool,
    /// The largest first. No byte is in two of them.
    pub holders: Vec<Holder>,
    pub classes: Vec<ClassCount>,
    /// Pairs of microseconds since the start, and the bytes that PHP used then.
    pub usage: Vec<(u64, i64)>,
}

impl Heap {
    /// The mean bytes between two samples, at most.
    pub const WIDEST_GAP: i64 = 64 << 10;
    /// But a very large heap has no more gaps than this, so that the table of samples stays small.
    pub const MOST_GAPS: i64 = 1 << 15;
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Holder {
    /// `Importer->seen`, `Registry::$all`, `global $rows` or `$rows in import`.
    pub name: Text,
    /// Where it is one array, its count. Likewise the class of one object.
    pub elements: Option<u64>,
    pub class: Option<Text>,
    pub bytes: i64,
    /// Where most of it was allocated.
    pub origin: Option<Position>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ClassCount {
    pub name: Text,
    pub objects: u64,
    /// Of the objects themselves, without what their properties point to.
    pub bytes: i64,
}
