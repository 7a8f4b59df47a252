use hashbrown::HashTable;

use xhprof_profile::{Cost, FunctionId, Metric, Metrics, Node, NodeId};

pub const MAX_KEPT_PATHS: usize = 65_536;

/// A node's parent and function.
type Link = (NodeId, FunctionId);

/// One multiplication, folded so that the table's index bits and tag bits both mix well.
#[inline]
fn hash((parent, function): Link) -> u64 {
    let product =
        u128::from(u64::from(parent.0) << 32 | u64::from(function.0)) * 0x9e37_79b9_7f4a_7c15;
    product as u64 ^ (product >> 64) as u64
}

#[derive(Clone, Copy, Default)]
pub(super) struct Tally {
    pub(super) ticks: u64,
    pub(super) calls: u64,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Resources {
    pub(super) wait: i64,
    pub(super) memory: i64,
    pub(super) peak: i64,
}

/// The growing tree. Its columns lie apart, so that an ordinary call touches few cache lines.
#[derive(Default)]
pub(super) struct Paths {
    /// Every node but the root, found by its link.
    children: HashTable<NodeId>,
    pub(super) tallies: Vec<Tally>,
    /// Empty unless CPU or memory is measured.
    pub(super) resources: Vec<Resources>,
    links: Vec<Link>,
}

impl Paths {
    pub(super) fn add_root(&mut self, with_resources: bool) {
        self.links.push((NodeId::ROOT, FunctionId::MAIN));
        self.tallies.push(Tally { ticks: 0, calls: 1 });
        self.resources.resize(usize::from(with_resources), Resources::default());
    }

    /// Small enough for an idle process to hold, and so well used that clearing it is cheap.
    pub(super) fn is_worth_keeping(&self) -> bool {
        self.links.capacity() <= MAX_KEPT_PATHS.min(8 * self.len())
    }

    pub(super) fn clear(&mut self) {
        self.children.clear();
        self.tallies.clear();
        self.resources.clear();
        self.links.clear();
    }

    #[inline]
    pub(super) fn len(&self) -> usize {
        self.links.len()
    }

    pub(super) fn link(&self, node: NodeId) -> Link {
        self.links[node.index()]
    }

    pub(super) fn forget_costs(&mut self) {
        self.tallies.fill(Tally::default());
        self.tallies[0].calls = 1;
        self.resources.fill(Resources::default());
    }

    /// Adds the child if it is new.
    #[inline]
    pub(super) fn child(&mut self, parent: NodeId, function: FunctionId) -> NodeId {
        let Self { children, tallies, resources, links } = self;
        let link = (parent, function);
        let entry = children.entry(
            hash(link),
            |node| links[node.index()] == link,
            |node| hash(links[node.index()]),
        );
        let add = || {
            links.push(link);
            tallies.push(Tally::default());
            if !resources.is_empty() {
                resources.push(Resources::default());
            }
            NodeId(links.len() as u32 - 1)
        };
        *entry.or_insert_with(add).get()
    }

    fn index(&mut self, node: NodeId) {
        let rehash = |node: &NodeId| hash(self.links[node.index()]);
        self.children.insert_unique(rehash(&node), node, rehash);
    }

    /// The tree in nanoseconds, followed by a marked leaf for each of `folded`.
    pub(super) fn nodes(
        &self,
        metrics: Metrics,
        nanoseconds_per_tick: f64,
        folded: &[(NodeId, Cost)],
    ) -> impl Iterator<Item = Node> {
        let paths = self.links.iter().zip(&self.tallies).enumerate();
        let recorded = paths.map(move |(index, (&(parent, function), tally))| {
            // Signed, since the counter may step back a little when a thread changes core.
            let wall = ((tally.ticks as i64).max(0) as f64 * nanoseconds_per_tick + 0.5) as i64;
            let Resources { wait, memory, peak } =
                self.resources.get(index).copied().unwrap_or_default();
            let cpu = if metrics.contains(Metric::Cpu) { (wall - wait).max(0) } else { 0 };
            Node {
                parent,
                function,
                cost: Cost::of(Metric::Calls, tally.calls as i64)
                    .with(Metric::Wall, wall)
                    .with(Metric::Cpu, cpu)
                    .with(Metric::Memory, memory)
                    .with(Metric::Peak, peak),
            }
        });
        let markers = folded.iter().map(|&(parent, cost)| Node {
            parent,
            function: FunctionId::FOLDED,
            cost,
        });
        recorded.chain(markers)
    }

    /// Drops the nodes that are not `kept`, and returns the new id of each one that is.
    pub(super) fn retain(&mut self, kept: &[bool]) -> Vec<NodeId> {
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
            self.index(node);
            count += 1;
        }
        self.links.truncate(count);
        self.tallies.truncate(count);
        self.resources.truncate(count);
        new_ids
    }
}
