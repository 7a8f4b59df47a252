use hashbrown::HashTable;

use crate::{Cost, FunctionId, Metric, Metrics, Node, NodeId};

/// One word that stands for one function for as long as the profile runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Key(u64);

impl Key {
    /// From the address of an aligned structure, which is even.
    #[inline(always)]
    pub fn from_address(address: usize) -> Self {
        Self(address as u64)
    }

    pub(super) fn of(function: FunctionId) -> Self {
        Self(u64::from(function.0) << 1 | 1)
    }
}

#[derive(Clone, Copy)]
struct Child {
    key: Key,
    parent: NodeId,
    node: NodeId,
}

/// One multiplication, folded so that the table's index bits and tag bits both mix well.
#[inline(always)]
fn hash(parent: NodeId, key: Key) -> u64 {
    let product = u128::from(key.0 ^ u64::from(parent.0) << 40) * 0x9e37_79b9_7f4a_7c15;
    product as u64 ^ (product >> 64) as u64
}

#[derive(Clone, Copy, Default)]
struct Tally {
    ticks: u64,
    calls: u64,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Resources {
    pub(super) wait: i64,
    pub(super) memory: i64,
    pub(super) peak: i64,
}

/// The growing tree. Its columns lie apart, so that an ordinary call touches few cache lines.
pub(super) struct Paths {
    children: HashTable<Child>,
    tallies: Vec<Tally>,
    /// Empty unless CPU or memory is measured.
    resources: Vec<Resources>,
    links: Vec<(NodeId, FunctionId)>,
}

impl Paths {
    pub(super) fn new(with_resources: bool) -> Self {
        Self {
            children: HashTable::new(),
            tallies: vec![Tally { ticks: 0, calls: 1 }],
            resources: vec![Resources::default(); usize::from(with_resources)],
            links: vec![(NodeId::ROOT, FunctionId::MAIN)],
        }
    }

    #[inline]
    pub(super) fn len(&self) -> usize {
        self.links.len()
    }

    #[inline(always)]
    pub(super) fn find(&self, parent: NodeId, key: Key) -> Option<NodeId> {
        let is_it = |child: &Child| child.key == key && child.parent == parent;
        self.children.find(hash(parent, key), is_it).map(|child| child.node)
    }

    pub(super) fn add(&mut self, parent: NodeId, function: FunctionId, key: Key) -> NodeId {
        let node = NodeId(self.len() as u32);
        self.links.push((parent, function));
        self.tallies.push(Tally::default());
        if !self.resources.is_empty() {
            self.resources.push(Resources::default());
        }
        self.index(Child { key, parent, node });
        node
    }

    fn index(&mut self, child: Child) {
        let rehash = |child: &Child| hash(child.parent, child.key);
        self.children.insert_unique(rehash(&child), child, rehash);
    }

    #[inline(always)]
    pub(super) fn count_call(&mut self, node: NodeId) {
        self.tallies[node.index()].calls += 1;
    }

    #[inline(always)]
    pub(super) fn add_ticks(&mut self, node: NodeId, ticks: u64) {
        let tally = &mut self.tallies[node.index()];
        tally.ticks = tally.ticks.wrapping_add(ticks);
    }

    #[inline(always)]
    pub(super) fn resources(&mut self, node: NodeId) -> &mut Resources {
        &mut self.resources[node.index()]
    }

    /// The tree in nanoseconds, followed by a marked leaf for each of `folded`.
    pub(super) fn to_nodes(
        &self,
        metrics: Metrics,
        nanoseconds_per_tick: f64,
        folded: &[(NodeId, Cost)],
    ) -> Vec<Node> {
        let paths = self.links.iter().zip(&self.tallies).enumerate();
        let recorded = paths.map(|(index, (&(parent, function), tally))| {
            // Signed, since the counter may step back a little when a thread changes core.
            let wall = ((tally.ticks as i64).max(0) as f64 * nanoseconds_per_tick).round() as i64;
            let Resources { wait, memory, peak } =
                self.resources.get(index).copied().unwrap_or_default();
            let cpu = if metrics.contains(Metric::Cpu) { (wall - wait).max(0) } else { 0 };
            Node {
                parent,
                function,
                cost: Cost { calls: tally.calls as i64, wall, cpu, memory, peak },
            }
        });
        let markers = folded.iter().map(|&(parent, cost)| Node {
            parent,
            function: FunctionId::FOLDED,
            cost,
        });
        recorded.chain(markers).collect()
    }

    /// Drops the nodes that are not `kept`, and returns the new id of each one that is.
    pub(super) fn retain(&mut self, kept: &[bool], keys: &[Key]) -> Vec<NodeId> {
        self.children.clear();
        let mut new_ids = vec![NodeId::ROOT; self.len()];
        let mut count = 1;
        for old in (1..self.len()).filter(|&old| kept[old]) {
            let (old_parent, function) = self.links[old];
            let (node, parent) = (NodeId(count as u32), new_ids[old_parent.index()]);
            new_ids[old] = node;
            self.links[count] = (parent, function);
            self.tallies[count] = self.tallies[old];
            if let Some(&resources) = self.resources.get(old) {
                self.resources[count] = resources;
            }
            self.index(Child { key: keys[function.index()], parent, node });
            count += 1;
        }
        self.links.truncate(count);
        self.tallies.truncate(count);
        self.resources.truncate(count);
        new_ids
    }
}
