use xhprof_analysis::{CallTree, Sum, labels};
use xhprof_profile::{Node, Profile};

/// A profile's call paths, ready for a format that holds stacks.
pub struct Stacks<'a> {
    pub profile: &'a Profile,
    pub tree: CallTree<'a>,
    /// How many it is the sum of.
    pub runs: usize,
}

impl<'a> Stacks<'a> {
    pub fn new(profile: &'a Profile) -> Self {
        Self { profile, tree: CallTree::new(profile), runs: 1 }
    }

    pub(super) fn of(sum: &'a Sum) -> Self {
        Self { runs: sum.runs, ..Self::new(&sum.profile) }
    }

    pub fn nodes(&self) -> &[Node] {
        &self.tree.nodes
    }

    pub(super) fn title(&self) -> String {
        let subject = labels::title(&self.profile.run, self.runs);
        if self.tree.estimated { format!("{subject} (call paths estimated)") } else { subject }
    }
}
