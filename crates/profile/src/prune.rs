//! Takes out of one part of a long run what only its earlier parts used.

use crate::{Cost, FunctionId, Functions, NodeId, Profile, Subject};

impl Profile {
    pub fn prune(&mut self) {
        let is_used = self.nodes.iter().map(|node| node.cost != Cost::default()).collect();
        let ids = retain_paths(&mut self.nodes, is_used, |node| &mut node.parent);
        for run in self.samples.iter_mut().flat_map(|samples| &mut samples.runs) {
            run.node = ids[run.node.index()];
        }

        let mut is_used = vec![false; self.io.frames.len()];
        self.frame_ids().for_each(|id| is_used[id.index()] = true);
        let ids = retain_paths(&mut self.io.frames, is_used, |frame| &mut frame.parent);
        self.frame_ids().for_each(|id| *id = ids[id.index()]);

        let (old, mut kept) = (std::mem::take(&mut self.functions), Functions::default());
        let mut ids: Vec<Option<FunctionId>> = vec![None; old.as_slice().len()];
        self.function_ids().for_each(|id| ids[id.index()] = Some(*id));
        ids.iter_mut().flatten().for_each(|id| *id = kept.intern(old[*id].clone()));
        self.function_ids().for_each(|id| *id = ids[id.index()].unwrap_or_default());
        self.functions = kept;
    }

    fn frame_ids(&mut self) -> impl Iterator<Item = &mut NodeId> {
        let in_calls = self.io.calls.iter_mut().flat_map(|calls| {
            calls
                .repeated_by
                .as_mut()
                .map(|at| &mut at.frame)
                .into_iter()
                .chain([&mut calls.key.frame])
        });
        let spans = self.timeline.iter_mut().flat_map(|timeline| &mut timeline.spans);
        in_calls.chain(spans.filter_map(|span| match &mut span.subject {
            Subject::Section(frame) => Some(frame),
            _ => None,
        }))
    }
}

/// Keeps the root and the paths to the rows that are used. Returns the new id of each that stays.
fn retain_paths<Row: Copy>(
    rows: &mut Vec<Row>,
    mut is_used: Vec<bool>,
    parent: fn(&mut Row) -> &mut NodeId,
) -> Vec<NodeId> {
    is_used[0] = true;
    for index in (1..rows.len()).rev() {
        is_used[parent(&mut rows[index]).index()] |= is_used[index];
    }
    let mut ids = vec![NodeId::ROOT; rows.len()];
    for (index, mut row) in std::mem::take(rows).into_iter().enumerate() {
        if is_used[index] {
            *parent(&mut row) = ids[parent(&mut row).index()];
            ids[index] = NodeId(rows.len() as u32);
            rows.push(row);
        }
    }
    ids
}
