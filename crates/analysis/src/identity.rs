//! Which functions of different runs are the same function.

use std::hash::BuildHasher;

use hashbrown::{DefaultHashBuilder, HashTable};

use xhprof_profile::{Function, FunctionId, Functions, Kind, Text};

/// The functions of many runs. A named function stays one when an edit moves it to another line,
/// or a deployment to another folder; it keeps the first place seen.
#[derive(Clone, Debug, Default)]
pub(crate) struct SharedFunctions {
    pub(crate) functions: Functions,
    named: HashTable<(u64, FunctionId)>,
    hasher: DefaultHashBuilder,
}

impl SharedFunctions {
    /// The shared id of each of one run's functions.
    pub(crate) fn adopt(&mut self, functions: &Functions) -> Vec<FunctionId> {
        functions.as_slice().iter().map(|function| self.id(function)).collect()
    }

    fn id(&mut self, function: &Function) -> FunctionId {
        let Self { functions, named, hasher } = self;
        if function.file.is_none()
            || function.is_anonymous()
            || matches!(function.kind, Kind::Compile | Kind::File)
        {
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

fn key(function: &Function) -> (&Text, Option<&Text>, Option<&[u8]>) {
    (&function.name, function.detail_text(), function.file_name())
}
