use xhprof_analysis::{CallTree, labels};
use xhprof_profile::{Node, Profile};

/// A profile's call paths, ready for a format that holds stacks.
pub struct Stacks<'a> {
    pub profile: &'a Profile,
    pub tree: CallTree<'a>,
}

impl<'a> Stacks<'a> {
    pub fn new(profile: &'a Profile) -> Self {
        Self { profile, tree: CallTree::new(profile) }
    }

    pub fn nodes(&self) -> &[Node] {
        &self.tree.nodes
    }

    pub(super) fn title(&self) -> String {
        let subject = labels::subject(&self.profile.run).unwrap_or_else(|| "PHP profile".into());
        if self.tree.estimated { format!("{subject} (call paths estimated)") } else { subject }
    }
}
