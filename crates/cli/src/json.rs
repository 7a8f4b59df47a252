//! The pieces that every `--json` output shares.

use serde::{Serialize, Serializer, ser::SerializeMap};
use xhprof_profile::{Cost, Function, Kind, Metrics};

/// `{"name", "kind", "detail", "file", "line"}`. Bytes that are not UTF-8 become U+FFFD.
#[derive(Serialize)]
pub struct FunctionJson {
    name: String,
    kind: Kind,
    detail: Option<String>,
    file: Option<String>,
    line: Option<u32>,
}

impl From<&Function> for FunctionJson {
    fn from(function: &Function) -> Self {
        Self {
            name: function.name.to_string(),
            kind: function.kind,
            detail: function.detail_text().map(ToString::to_string),
            file: function.file.as_ref().map(ToString::to_string),
            line: Some(function.line).filter(|&line| line > 0),
        }
    }
}

/// Only the metrics that were measured.
pub struct CostJson(pub Cost, pub Metrics);

impl Serialize for CostJson {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        for metric in self.1.iter() {
            map.serialize_entry(metric.definition().json_key, &self.0[metric])?;
        }
        map.end()
    }
}
