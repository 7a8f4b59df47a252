use hashbrown::HashMap;
use serde::Serialize;
use xhprof_analysis::labels;
use xhprof_profile::{Function, Kind};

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
    pub fn new(functions: &[Function]) -> Self {
        let mut table = Self::default();
        let mut file_indices = HashMap::new();
        for function in functions {
            let file = function.file.as_ref().map(|file| {
                *file_indices.entry(file).or_insert_with(|| {
                    table.files.push(file.to_string());
                    table.files.len() - 1
                })
            });
            table.name.push(labels::name(function));
            table.kind.push(function.kind);
            table.file.push(file);
            table.line.push(function.line);
        }
        table
    }
}
