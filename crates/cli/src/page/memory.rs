//! What the page shows of a run's heap.

use serde::Serialize;
use xhprof_analysis::{labels::ShortPaths, memory};
use xhprof_profile::Profile;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct HeapView {
    bytes: i64,
    is_complete: bool,
    holders: Vec<HolderRow>,
    /// Name, count and bytes.
    classes: Vec<(String, u64, i64)>,
    usage: Vec<i64>,
    remainder: Option<String>,
}

#[derive(Serialize)]
struct HolderRow {
    name: String,
    bytes: i64,
    origin: Option<String>,
    function: Option<u32>,
}

impl HeapView {
    pub fn new(profile: &Profile) -> Option<Self> {
        let heap = profile.heap.as_ref()?;
        let paths = ShortPaths::new(&profile.functions);
        let holders = heap.holders.iter().map(|holder| HolderRow {
            name: memory::holder_name(holder),
            bytes: holder.bytes,
            origin: memory::origin(profile, &paths, holder),
            function: holder.origin.map(|(id, _)| id.0),
        });
        let classes =
            heap.classes.iter().map(|class| (class.name.to_string(), class.objects, class.bytes));
        Some(Self {
            bytes: heap.bytes,
            is_complete: heap.is_complete,
            holders: holders.collect(),
            classes: classes.collect(),
            remainder: memory::remainder(profile),
            usage: memory::usage(profile),
        })
    }
}
