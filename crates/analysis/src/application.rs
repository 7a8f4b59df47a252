//! Folds each run of framework frames into its first.

use anyhow::ensure;
use hashbrown::HashMap;
use xhprof_profile::{Function, Kind, NodeId, Profile, Subject, TreeBuilder};

use crate::{CallTree, Figures, Sum};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Side {
    Kept,
    Framework,
    /// A builtin or a compile is part of whatever calls it.
    Neither,
}

fn side(function: &Function) -> Side {
    match function.kind {
        Kind::User | Kind::File if !function.is_application() => Side::Framework,
        Kind::Builtin | Kind::Compile | Kind::Unknown => Side::Neither,
        _ => Side::Kept,
    }
}

pub fn knows_files(profile: &Profile) -> bool {
    profile.functions.as_slice().iter().all(|function| function.kind != Kind::Unknown)
}

/// The frame that stays gets the cost of those below it as its own. I/O and sections always stay.
pub fn only_application(profile: &mut Profile) -> anyhow::Result<()> {
    let functions = profile.functions.as_slice();
    ensure!(
        knows_files(profile),
        "the profile does not say which file each function is in, so it cannot tell the application's own code"
    );
    let sides: Vec<Side> = functions.iter().map(side).collect();
    let CallTree { nodes, estimated } = CallTree::whole(profile);
    let mut tree = TreeBuilder::default();
    tree.charge(NodeId::ROOT, nodes[0].cost);
    // For each node its new one, and whether that is a framework's.
    let mut homes = vec![(NodeId::ROOT, false); nodes.len()];
    for (index, node) in nodes.iter().enumerate().skip(1) {
        let ((parent, is_in_framework), side) =
            (homes[node.parent.index()], sides[node.function.index()]);
        let is_folded = is_in_framework && side != Side::Kept;
        let id = if is_folded { parent } else { tree.child(parent, node.function) };
        tree.charge(id, if is_folded { node.cost.without_calls() } else { node.cost });
        homes[index] = (id, is_folded || side == Side::Framework);
    }
    for run in profile.samples.iter_mut().flat_map(|samples| &mut samples.runs) {
        run.node = homes[run.node.index()].0;
    }
    let mut lanes = HashMap::<u64, Vec<(i64, bool)>>::new();
    if let Some(timeline) = &mut profile.timeline {
        timeline.spans.retain(|span| {
            let Subject::Call(function) = span.subject else { return true };
            let (around, side) = (lanes.entry(span.lane).or_default(), sides[function.index()]);
            while around.pop_if(|&mut (end, _)| end <= span.start).is_some() {}
            let is_folded = around.last().is_some_and(|outer| outer.1) && side != Side::Kept;
            around.push((span.end, is_folded || side == Side::Framework));
            !is_folded
        });
    }
    (profile.nodes, profile.folded_edges) = (tree.into_nodes(), Vec::new());
    profile.capture.has_estimated_paths = estimated;
    Ok(())
}

impl Sum {
    /// Its totals stay those of the whole program.
    pub fn only_application(mut self) -> anyhow::Result<Self> {
        only_application(&mut self.profile)?;
        Ok(Self { figures: Figures::new(&self.profile), ..self })
    }
}
