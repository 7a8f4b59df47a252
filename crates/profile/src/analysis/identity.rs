//! Which functions of different runs are the same function.

use std::hash::BuildHasher;

use bstr::ByteSlice;
use hashbrown::{DefaultHashBuilder, HashTable};

use crate::{Function, FunctionId, Functions, Text};

impl Function {
    /// A closure or a method of an anonymous class: only its place tells it from its namesakes.
    pub fn is_anonymous(&self) -> bool {
        self.name.contains_str("{closure") || self.name.contains_str("@anonymous")
    }

    /// It stands for compiling a file or a string.
    pub fn is_compilation(&self) -> bool {
        ["load::", "eval::", "run_init::"].iter().any(|prefix| self.name.starts_with_str(prefix))
    }

    /// The last part of its file's path.
    pub fn file_name(&self) -> Option<&[u8]> {
        self.file.as_ref()?.rsplit(|&byte| byte == b'/').next()
    }
}

/// The functions of many runs. A named function stays one when an edit moves it to another line,
/// or a deployment to another folder; it keeps the first place seen.
#[derive(Clone, Debug, Default)]
pub(super) struct SharedFunctions {
    pub(super) functions: Functions,
    named: HashTable<(u64, FunctionId)>,
    hasher: DefaultHashBuilder,
}

impl SharedFunctions {
    /// The shared id of each of one run's functions.
    pub(super) fn adopt(&mut self, functions: &Functions) -> Vec<FunctionId> {
        functions.as_slice().iter().map(|function| self.id(function)).collect()
    }

    fn id(&mut self, function: &Function) -> FunctionId {
        let Self { functions, named, hasher } = self;
        if function.file.is_none() || function.is_anonymous() || function.is_compilation() {
            return functions.find(function).unwrap_or_else(|| functions.intern(function.clone()));
        }
        let hash = hasher.hash_one(key(function));
        if let Some(&(_, id)) = named.find(hash, |&(_, id)| key(&functions[id]) == key(function)) {
            return id;
        }
        let id = functions.intern(function.clone());
        named.insert_unique(hash, (hash, id), |&(hash, _)| hash);
        id
    }
}

fn key(function: &Function) -> (&Text, &Option<Text>, Option<&[u8]>) {
    (&function.name, &function.detail, function.file_name())
}
