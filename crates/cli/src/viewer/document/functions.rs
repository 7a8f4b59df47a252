use hashbrown::HashMap;
use serde::Serialize;
use xhprof_profile::{Function, FunctionId};

use crate::labels;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    /// `main()`, and what stands for frames that were not kept.
    Marker,
    Compilation,
    /// A query, or a request to another server.
    Query,
    Builtin,
    Code,
}

/// Tells the kinds apart in one list of functions.
#[derive(Clone, Copy)]
pub struct Kinds {
    /// Other profilers record no files, so there a function without one may be anything.
    has_files: bool,
}

impl Kinds {
    pub fn new(functions: &[Function]) -> Self {
        Self { has_files: functions.iter().any(|function| function.file.is_some()) }
    }

    pub fn of(self, index: usize, function: &Function) -> Kind {
        if index <= FunctionId::TRUNCATED.index() {
            Kind::Marker
        } else if function.is_compilation() {
            Kind::Compilation
        } else if function.detail.is_some() || function.is_query() {
            Kind::Query
        } else if function.file.is_none() && self.has_files {
            Kind::Builtin
        } else {
            Kind::Code
        }
    }
}

#[derive(Default, Serialize)]
pub struct FunctionTable {
    name: Vec<String>,
    kind: Vec<Kind>,
    /// An index into `files`.
    file: Vec<Option<usize>>,
    line: Vec<u32>,
    files: Vec<String>,
}

impl FunctionTable {
    /// The list starts with the reserved functions.
    pub fn new(functions: &[Function]) -> Self {
        let kinds = Kinds::new(functions);
        let mut table = Self::default();
        let mut file_indices = HashMap::new();
        for (index, function) in functions.iter().enumerate() {
            let file = function.file.as_ref().map(|file| {
                *file_indices.entry(file).or_insert_with(|| {
                    table.files.push(file.to_string());
                    table.files.len() - 1
                })
            });
            table.name.push(labels::name(function));
            table.kind.push(kinds.of(index, function));
            table.file.push(file);
            table.line.push(function.line);
        }
        table
    }
}
