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

/// How many of a parent's latest children are compared before all of them go into the hash table.
const MOST_COMPARED: usize = 4;
/// The root is nobody's child, so it ends a list.
const NO_MORE: NodeId = NodeId::ROOT;
/// It ends the list of a parent whose other children are in the hash table.
const REST_IS_HASHED: NodeId = NodeId(u32::MAX);

/// A request meets most of its paths once, and a hash table would miss the CPU's caches for each.
/// So children are only listed until they are looked for.
#[derive(Clone, Copy)]
struct Member {
    link: Link,
    /// Each child sets the bit of its function, so a clear bit proves that one is new.
    called: u64,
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
        Self { link, called: 0, last_child: NO_MORE, elder_sibling: NO_MORE }
    }
}

/// The growing tree. Its columns lie apart, so that an ordinary call touches few cache lines.
#[derive(Default)]
pub(super) struct Paths {
    /// The children that are in no list, found by their links.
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
        let (parent, bit) = (link.0.index(), 1 << (link.1.0 % u64::BITS));
        if self.members[parent].called & bit != 0 {
            let mut node = self.members[parent].last_child;
            for _ in 0..MOST_COMPARED {
                match self.members.get(node.index()).filter(|_| node != NO_MORE) {
                    Some(child) if child.link == link => return Ok(node),
                    Some(child) => node = child.elder_sibling,
                    None => break,
                }
            }
            if node != NO_MORE {
                node = self.find_or_place_by_hash(link, fresh);
                return if node == fresh { Err(Member::childless(link)) } else { Ok(node) };
            }
        }
        let parent = &mut self.members[parent];
        parent.called |= bit;
        let elder_sibling = std::mem::replace(&mut parent.last_child, fresh);
        Err(Member { elder_sibling, ..Member::childless(link) })
    }

    #[inline(never)]
    fn find_or_place_by_hash(&mut self, link: Link, fresh: NodeId) -> NodeId {
        let Self { children, members, .. } = self;
        let mut listed = std::mem::replace(&mut members[link.0.index()].last_child, REST_IS_HASHED);
        let hash_of = |node: &NodeId| hash(members[node.index()].link);
        while listed != NO_MORE && listed != REST_IS_HASHED {
            children.insert_unique(hash_of(&listed), listed, hash_of);
            listed = members[listed.index()].elder_sibling;
        }
        let entry = children.entry(hash(link), |node| members[node.index()].link == link, hash_of);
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
