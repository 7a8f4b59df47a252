//! pprof's `profile.proto`. Every string is UTF-8, and stacks are leaf first.

use std::io::{self, Write};

use flate2::{Compression, write::GzEncoder};
use hashbrown::HashMap;
use prost::Message;
use xhprof_analysis::labels;
use xhprof_profile::{FunctionId, Metric, NodeId, Unit};

use super::Stacks;

/// Protobuf messages merge when they are joined, so samples are written a batch at a time.
const BATCH_BYTES: usize = 128 << 10;

/// The fields of `profile.proto` that we fill. Strings are indices into `string_table`.
pub mod proto {
    use prost::Message;

    #[derive(Clone, PartialEq, Message)]
    pub struct Profile {
        #[prost(message, repeated, tag = "1")]
        pub sample_type: Vec<ValueType>,
        #[prost(message, repeated, tag = "2")]
        pub sample: Vec<Sample>,
        #[prost(message, repeated, tag = "3")]
        pub mapping: Vec<Mapping>,
        #[prost(message, repeated, tag = "4")]
        pub location: Vec<Location>,
        #[prost(message, repeated, tag = "5")]
        pub function: Vec<Function>,
        #[prost(string, repeated, tag = "6")]
        pub string_table: Vec<String>,
        #[prost(int64, tag = "9")]
        pub time_nanos: i64,
        #[prost(int64, tag = "10")]
        pub duration_nanos: i64,
        #[prost(message, optional, tag = "11")]
        pub period_type: Option<ValueType>,
        #[prost(int64, tag = "12")]
        pub period: i64,
        #[prost(int64, repeated, tag = "13")]
        pub comment: Vec<i64>,
        #[prost(int64, tag = "14")]
        pub default_sample_type: i64,
    }

    #[derive(Clone, Copy, PartialEq, Message)]
    pub struct ValueType {
        #[prost(int64, tag = "1")]
        pub r#type: i64,
        #[prost(int64, tag = "2")]
        pub unit: i64,
    }

    #[derive(Clone, PartialEq, Message)]
    pub struct Sample {
        #[prost(uint64, repeated, tag = "1")]
        pub location_id: Vec<u64>,
        #[prost(int64, repeated, tag = "2")]
        pub value: Vec<i64>,
    }

    #[derive(Clone, PartialEq, Message)]
    pub struct Mapping {
        #[prost(uint64, tag = "1")]
        pub id: u64,
        #[prost(bool, tag = "7")]
        pub has_functions: bool,
    }

    #[derive(Clone, PartialEq, Message)]
    pub struct Location {
        #[prost(uint64, tag = "1")]
        pub id: u64,
        #[prost(uint64, tag = "2")]
        pub mapping_id: u64,
        #[prost(message, repeated, tag = "4")]
        pub line: Vec<Line>,
    }

    #[derive(Clone, PartialEq, Message)]
    pub struct Line {
        #[prost(uint64, tag = "1")]
        pub function_id: u64,
        #[prost(int64, tag = "2")]
        pub line: i64,
    }

    /// `system_name` stays empty, or pprof would take the name for C++ and cut it.
    #[derive(Clone, PartialEq, Message)]
    pub struct Function {
        #[prost(uint64, tag = "1")]
        pub id: u64,
        #[prost(int64, tag = "2")]
        pub name: i64,
        #[prost(int64, tag = "4")]
        pub filename: i64,
        #[prost(int64, tag = "5")]
        pub start_line: i64,
    }
}

/// The whole profile, gzipped, with all of its metrics. Readers show `metric` first.
pub(super) fn write(stacks: &Stacks, metric: Metric, out: &mut impl Write) -> io::Result<()> {
    let metrics: Vec<Metric> = stacks.profile.metrics.iter().collect();
    let mut gzip = GzEncoder::new(out, Compression::fast());
    let nodes = (0..stacks.nodes().len() as u32).map(NodeId);
    encode(stacks, nodes, &metrics, metric, &mut gzip)?;
    gzip.finish().map(drop)
}

/// One uncompressed profile, with a sample for each of `nodes` that has a cost in `metrics`, and
/// only the functions that those need. Time and duration are those of the profile's run.
pub fn encode(
    stacks: &Stacks,
    nodes: impl IntoIterator<Item = NodeId>,
    metrics: &[Metric],
    default_metric: Metric,
    out: &mut impl Write,
) -> io::Result<()> {
    let links: Vec<_> = stacks.nodes().iter().map(|node| (node.parent, node.function)).collect();
    let mut tables = Tables::new(stacks);
    let mut one_sample =
        proto::Profile { sample: vec![proto::Sample::default()], ..Default::default() };
    let mut batch = Vec::new();
    for mut id in nodes {
        let proto::Sample { location_id, value } = &mut one_sample.sample[0];
        value.clear();
        value.extend(metrics.iter().map(|&metric| stacks.nodes()[id.index()].cost[metric]));
        if value.iter().all(|&value| value == 0) {
            continue;
        }
        location_id.clear();
        loop {
            let (parent, function) = links[id.index()];
            location_id.push(tables.location(function));
            if std::mem::replace(&mut id, parent) == NodeId::ROOT {
                break;
            }
        }
        one_sample.encode(&mut batch).map_err(io::Error::other)?;
        if batch.len() >= BATCH_BYTES {
            out.write_all(&batch)?;
            batch.clear();
        }
    }
    tables.finish(metrics, default_metric).encode(&mut batch).map_err(io::Error::other)?;
    out.write_all(&batch)
}

/// Everything but the samples.
struct Tables<'a> {
    stacks: &'a Stacks<'a>,
    message: proto::Profile,
    strings: HashMap<String, i64>,
    /// By function; zero until first used.
    locations: Vec<u64>,
}

impl<'a> Tables<'a> {
    fn new(stacks: &'a Stacks) -> Self {
        let locations = vec![0; stacks.profile.functions.as_slice().len()];
        let mut tables =
            Self { stacks, message: Default::default(), strings: HashMap::new(), locations };
        tables.string("");
        tables
    }

    fn string(&mut self, text: &str) -> i64 {
        *self.strings.entry_ref(text).or_insert_with(|| {
            self.message.string_table.push(text.to_owned());
            self.message.string_table.len() as i64 - 1
        })
    }

    fn location(&mut self, function: FunctionId) -> u64 {
        if self.locations[function.index()] == 0 {
            self.locations[function.index()] = self.add_location(function);
        }
        self.locations[function.index()]
    }

    #[cold]
    fn add_location(&mut self, function: FunctionId) -> u64 {
        let function = &self.stacks.profile.functions[function];
        let id = self.message.location.len() as u64 + 1;
        let line = i64::from(function.line);
        let name = self.string(&labels::distinct_name(function));
        let filename = function.file.as_ref().map_or(0, |file| self.string(&file.to_string()));
        self.message.function.push(proto::Function { id, name, filename, start_line: line });
        let line = vec![proto::Line { function_id: id, line }];
        self.message.location.push(proto::Location { id, mapping_id: 1, line });
        id
    }

    fn value_type(&mut self, metric: Metric) -> proto::ValueType {
        let unit = match metric.unit() {
            Unit::Count => "count",
            Unit::Nanoseconds => "nanoseconds",
            Unit::Bytes => "bytes",
        };
        proto::ValueType { r#type: self.string(metric.definition().name), unit: self.string(unit) }
    }

    fn finish(mut self, metrics: &[Metric], default_metric: Metric) -> proto::Profile {
        let profile = self.stacks.profile;
        let nanoseconds = |microseconds: u64| {
            i64::try_from(microseconds).unwrap_or(i64::MAX).saturating_mul(1000)
        };
        let default_type = self.value_type(default_metric);
        let runs = self.stacks.runs;
        let comments = [
            self.stacks.tree.estimated.then(|| self.string("Call paths are estimated.")),
            (runs > 1).then(|| self.string(&format!("The sum of {runs} runs."))),
        ];
        proto::Profile {
            sample_type: metrics.iter().map(|&metric| self.value_type(metric)).collect(),
            mapping: vec![proto::Mapping { id: 1, has_functions: true }],
            time_nanos: nanoseconds(profile.run.started_us),
            duration_nanos: nanoseconds(profile.run.duration_us),
            period_type: Some(default_type),
            period: profile.samples.as_ref().map_or(1, |samples| nanoseconds(samples.interval_us)),
            comment: comments.into_iter().flatten().collect(),
            default_sample_type: default_type.r#type,
            ..self.message
        }
    }
}
