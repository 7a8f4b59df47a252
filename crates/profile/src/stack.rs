//! Stacks whose frames have their lines, as a tree in which a parent precedes its children.

use hashbrown::HashMap;

use crate::{FunctionId, NodeId};

/// The default is `main()`, which is its own parent.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct StackFrame {
    pub parent: NodeId,
    pub function: FunctionId,
    /// The line that it stood at. Zero where unknown.
    pub line: u32,
}

/// Has each frame once.
#[derive(Clone, Debug)]
pub struct StackBuilder {
    pub frames: Vec<StackFrame>,
    ids: HashMap<StackFrame, NodeId>,
}

impl Default for StackBuilder {
    fn default() -> Self {
        Self { frames: vec![StackFrame::default()], ids: HashMap::new() }
    }
}

impl StackBuilder {
    const MAX_RECORDED: usize = 100_000;

    pub fn reserve(&mut self, frames: usize) {
        self.ids.reserve(frames);
        self.frames.reserve(frames);
    }

    pub fn find(&self, frame: StackFrame) -> Option<NodeId> {
        self.ids.get(&frame).copied()
    }

    /// Adds the frame if it is new.
    pub fn intern(&mut self, frame: StackFrame) -> NodeId {
        *self.ids.entry(frame).or_insert_with(|| {
            self.frames.push(frame);
            NodeId(self.frames.len() as u32 - 1)
        })
    }

    /// Like [`intern`](Self::intern), but past the cap a new frame loses those outside it.
    pub fn record(&mut self, frame: StackFrame) -> NodeId {
        if self.frames.len() < Self::MAX_RECORDED {
            return self.intern(frame);
        }
        self.find(frame).unwrap_or_else(|| match self.truncated() {
            parent if self.frames.len() < 2 * Self::MAX_RECORDED => {
                self.intern(StackFrame { parent, ..frame })
            }
            marker => marker,
        })
    }

    /// Stands for outer frames that are not known.
    pub fn truncated(&mut self) -> NodeId {
        self.intern(StackFrame { function: FunctionId::TRUNCATED, ..StackFrame::default() })
    }

    /// A frame and its callers, without `main()`.
    pub fn stack(&self, innermost: NodeId) -> impl Iterator<Item = StackFrame> {
        let frame = |id: NodeId| (id != NodeId::ROOT).then(|| self.frames[id.index()]);
        std::iter::successors(frame(innermost), move |inner| frame(inner.parent))
    }
}
