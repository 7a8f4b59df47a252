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

/// A request meets most of its paths once, and a hash table would miss the CPU's caches for each.
/// So a parent has one bit for each class of functions, and lists its first child of each class. A
/// clear bit proves that a child is new.
type Classes = u16;

#[inline(always)]
fn class_of(function: FunctionId) -> Classes {
    1 << (function.0 % Classes::BITS)
}

#[derive(Clone, Copy)]
struct Member {
    link: Link,
    listed: Classes,
    last_child: NodeId,
    elder_sibling: NodeId,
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

impl Member {
    fn childless(link: Link) -> Self {
        Self { link, listed: 0, last_child: NodeId::ROOT, elder_sibling: NodeId::ROOT }
    }
}

/// The growing tree. Its columns lie apart, so that an ordinary call touches few cache lines.
#[derive(Default)]
pub(super) struct Paths {
    /// The children that are not the first of their class, found by their links.
    children: HashTable<NodeId>,
    pub(super) tallies: Vec<Tally>,
    /// Empty unless CPU or memory is measured.
    pub(super) resources: Vec<Resources>,
    members: Vec<Member>,
}

impl Paths {
    pub(super) fn add_root(&mut self, with_resources: bool) {
        self.members.push(Member::childless((NodeId::ROOT, FunctionId::MAIN)));
        self.tallies.push(Tally { ticks: 0, calls: 1 });
        self.resources.resize(usize::from(with_resources), Resources::default());
    }

    /// Small enough for an idle process to hold.
    pub(super) fn is_worth_keeping(&self) -> bool {
        self.members.capacity() <= MAX_KEPT_PATHS
    }

    pub(super) fn clear(&mut self) {
        self.children.clear();
        self.tallies.clear();
        self.resources.clear();
        self.members.clear();
    }

    #[inline]
    pub(super) fn len(&self) -> usize {
        self.members.len()
    }

    #[inline(always)]
    pub(super) fn link(&self, node: NodeId) -> Link {
        self.members[node.index()].link
    }

    pub(super) fn forget_costs(&mut self) {
        self.tallies.fill(Tally::default());
        self.tallies[0].calls = 1;
        self.resources.fill(Resources::default());
    }

    /// Adds the child if it is new.
    #[inline(always)]
    pub(super) fn child(&mut self, parent: NodeId, function: FunctionId) -> NodeId {
        let fresh = NodeId(self.len() as u32);
        self.find_or_place((parent, function), fresh).unwrap_or_else(|member| {
            self.members.push(member);
            self.tallies.push(Tally::default());
            if !self.resources.is_empty() {
                self.resources.push(Resources::default());
            }
            fresh
        })
    }

    /// The node of this link, or else the member that has to become the node `fresh`.
    #[inline(always)]
    fn find_or_place(&mut self, link: Link, fresh: NodeId) -> Result<NodeId, Member> {
        let (parent, class) = (&mut self.members[link.0.index()], class_of(link.1));
        if parent.listed & class == 0 {
            parent.listed |= class;
            let elder_sibling = std::mem::replace(&mut parent.last_child, fresh);
            return Err(Member { elder_sibling, ..Member::childless(link) });
        }
        let mut node = parent.last_child;
        while class_of(self.link(node).1) != class {
            node = self.members[node.index()].elder_sibling;
        }
        if self.link(node) != link {
            node = self.find_or_place_unlisted(link, fresh);
        }
        if node == fresh { Err(Member::childless(link)) } else { Ok(node) }
    }

    #[inline(never)]
    fn find_or_place_unlisted(&mut self, link: Link, fresh: NodeId) -> NodeId {
        let Self { children, members, .. } = self;
        let entry = children.entry(
            hash(link),
            |node| members[node.index()].link == link,
            |node| hash(members[node.index()].link),
        );
        *entry.or_insert(fresh).get()
    }

    /// The tree in nanoseconds, followed by a marked leaf for each of `folded`.
    pub(super) fn nodes(
        &self,
        metrics: Metrics,
        nanoseconds_per_tick: f64,
        folded: &[(NodeId, Cost)],
    ) -> impl Iterator<Item = Node> {
        let paths = self.members.iter().zip(&self.tallies).enumerate();
        let recorded =
            paths.map(move |(index, (&Member { link: (parent, function), .. }, tally))| {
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
        self.members[0] = Member::childless(self.link(NodeId::ROOT));
        for old in (1..self.len()).filter(|&old| kept[old]) {
            let (old_parent, function) = self.members[old].link;
            let (node, parent) = (NodeId(count as u32), new_ids[old_parent.index()]);
            new_ids[old] = node;
            self.members[count] =
                self.find_or_place((parent, function), node).expect_err("each path is there once");
            self.tallies[count] = self.tallies[old];
            if let Some(&resources) = self.resources.get(old) {
                self.resources[count] = resources;
            }
            count += 1;
        }
        self.members.truncate(count);
        self.tallies.truncate(count);
        self.resources.truncate(count);
        new_ids
    }
}
