use serde::{Deserialize, Serialize};

/// A figure that may be known only within limits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Bounds {
    pub at_least: i64,
    pub at_most: Option<i64>,
}

impl Bounds {
    pub fn exactly(value: i64) -> Self {
        Self { at_least: value, at_most: Some(value) }
    }

    pub fn is_exact(self) -> bool {
        self.at_most == Some(self.at_least)
    }

    pub(crate) fn combine(self, other: Self, both: fn(i64, i64) -> i64) -> Self {
        let at_most = self.at_most.zip(other.at_most).map(|(a, b)| both(a, b));
        Self { at_least: both(self.at_least, other.at_least), at_most }
    }
}
