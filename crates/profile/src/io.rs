//! A run's I/O calls. They are counted and timed apart from the tree, and so alike in both modes.

use std::fmt;

use hashbrown::HashMap;
use serde::{Deserialize, Serialize};

use crate::{FunctionId, IoKind, NodeId, StackBuilder, StackFrame};

/// What a call does for its query, request or command.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    /// It sends one and waits for it.
    Request,
    /// It starts one that runs beside the program, and so beside other calls.
    Transfer,
    Preparation,
    /// A connect, a commit and the like.
    Support,
}

impl Role {
    /// It counts towards `queries` and their like.
    pub fn is_counted(self) -> bool {
        matches!(self, Self::Request | Self::Transfer)
    }
}

/// An HTTP method or a cache's command. It holds only capitals, and so none of a user's data.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[serde(from = "String", into = "String")]
pub struct Verb([u8; Verb::MAX_BYTES]);

impl Verb {
    const MAX_BYTES: usize = 24;

    /// Empty for anything but a short word.
    pub fn new(word: &[u8]) -> Self {
        let mut verb = Self::default();
        if word.len() <= Self::MAX_BYTES
            && word.iter().all(|byte| byte.is_ascii_alphabetic() || b"_-.".contains(byte))
        {
            verb.0[..word.len()].copy_from_slice(word);
            verb.0.make_ascii_uppercase();
        }
        verb
    }

    pub fn as_str(&self) -> &str {
        str::from_utf8(&self.0).unwrap_or_default().trim_end_matches('\0')
    }

    pub fn is_empty(&self) -> bool {
        self.0[0] == 0
    }
}

impl fmt::Display for Verb {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(self.as_str())
    }
}

impl From<String> for Verb {
    fn from(word: String) -> Self {
        Self::new(word.as_bytes())
    }
}

impl From<Verb> for String {
    fn from(verb: Verb) -> Self {
        verb.as_str().into()
    }
}

/// What like calls have in common.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct IoKey {
    /// That of the builtin, whose function has the detail.
    pub frame: NodeId,
    pub kind: IoKind,
    pub role: Role,
    pub verb: Verb,
    /// HTTP's. Zero for no answer, and for other kinds.
    pub status: u16,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Loop {
    pub frame: NodeId,
    /// Where it starts. Zero where unknown.
    pub line: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct IoCalls {
    pub key: IoKey,
    pub count: i64,
    /// With their fetches, and without other I/O inside them.
    pub wall: i64,
    pub repeated_by: Option<Loop>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Io {
    /// A tree of its own, in which a parent precedes its children.
    pub frames: Vec<StackFrame>,
    pub calls: Vec<IoCalls>,
    /// How long the program stood in each of [`IoKind::ALL`]. Unlike the calls' times, these never overlap.
    pub times: [i64; IoKind::ALL.len()],
}

impl Default for Io {
    fn default() -> Self {
        Self { frames: vec![StackFrame::default()], calls: Vec::new(), times: Default::default() }
    }
}

/// Grows an [`Io`] that has each frame and each key once.
#[derive(Clone, Debug, Default)]
pub struct IoBuilder {
    pub stacks: StackBuilder,
    pub calls: Vec<IoCalls>,
    pub times: [i64; IoKind::ALL.len()],
    rows: HashMap<IoKey, usize>,
}

impl IoBuilder {
    pub fn finish(self) -> Io {
        Io { frames: self.stacks.frames, calls: self.calls, times: self.times }
    }

    pub fn find_row(&self, key: &IoKey) -> Option<usize> {
        self.rows.get(key).copied()
    }

    /// The key's index in [`Io::calls`]. Adds it if it is new.
    pub fn row(&mut self, key: IoKey) -> usize {
        *self.rows.entry(key).or_insert_with(|| {
            self.calls.push(IoCalls { key, count: 0, wall: 0, repeated_by: None });
            self.calls.len() - 1
        })
    }

    pub fn add(&mut self, calls: IoCalls) {
        let row = self.row(calls.key);
        let sum = &mut self.calls[row];
        sum.count = sum.count.saturating_add(calls.count);
        sum.wall = sum.wall.saturating_add(calls.wall);
        sum.repeated_by = sum.repeated_by.or(calls.repeated_by);
    }

    /// Adds another run's I/O. `functions` has our id for each of that run's.
    pub fn merge(&mut self, other: &Io, functions: &[FunctionId]) {
        let mut ids = vec![NodeId::ROOT];
        for frame in &other.frames[1..] {
            let (parent, function) = (ids[frame.parent.index()], functions[frame.function.index()]);
            ids.push(self.stacks.intern(StackFrame { parent, function, ..*frame }));
        }
        for calls in &other.calls {
            let key = IoKey { frame: ids[calls.key.frame.index()], ..calls.key };
            let repeated_by =
                calls.repeated_by.map(|at| Loop { frame: ids[at.frame.index()], ..at });
            self.add(IoCalls { key, repeated_by, ..*calls });
        }
        for (sum, time) in self.times.iter_mut().zip(other.times) {
            *sum = sum.saturating_add(time);
        }
    }
}
