//! The file's `heap`.

use serde::{Deserialize, Serialize};

use super::error::{Error, require};
use crate::{ClassCount, FunctionId, Heap, Holder, Text};

#[derive(Serialize, Deserialize)]
pub(super) struct HeapFacts {
    bytes: i64,
    is_complete: bool,
    holders: Vec<HolderFacts>,
    classes: Vec<(Text, u64, i64)>,
    usage: Vec<(u64, i64)>,
}

#[derive(Serialize, Deserialize)]
struct HolderFacts {
    name: Text,
    elements: Option<u64>,
    class: Option<Text>,
    bytes: i64,
    origin: Option<(u32, u32)>,
}

impl HeapFacts {
    pub(super) fn new(heap: &Heap) -> Self {
        let Heap { bytes, is_complete, holders, classes, usage } = heap.clone();
        let holder = |Holder { name, elements, class, bytes, origin }| {
            let origin = origin.map(|(function, line)| (function.0, line));
            HolderFacts { name, elements, class, bytes, origin }
        };
        let classes =
            classes.into_iter().map(|class| (class.name, class.objects, class.bytes)).collect();
        Self {
            bytes,
            is_complete,
            holders: holders.into_iter().map(holder).collect(),
            classes,
            usage,
        }
    }

    pub(super) fn read(self, functions: usize) -> Result<Heap, Error> {
        let Self { bytes, is_complete, holders, classes, usage } = self;
        let mut origins = holders.iter().filter_map(|holder| holder.origin);
        require(
            origins.all(|(id, _)| (id as usize) < functions),
            "a holder names no known function",
        )?;
        let holder = |HolderFacts { name, elements, class, bytes, origin }| {
            let origin = origin.map(|(function, line)| (FunctionId(function), line));
            Holder { name, elements, class, bytes, origin }
        };
        let classes = classes
            .into_iter()
            .map(|(name, objects, bytes)| ClassCount { name, objects, bytes })
            .collect();
        Ok(Heap {
            bytes,
            is_complete,
            holders: holders.into_iter().map(holder).collect(),
            classes,
            usage,
        })
    }
}
