//! Database queries by shape, and who issued them.

use std::cmp::Reverse;

use bstr::ByteSlice;
use hashbrown::HashMap;

use crate::reach::Reach;
use xhprof_profile::{
    Cost, DetailKind, Function, FunctionId, Kind, Metric, Node, NodeId, Profile, Text,
    inclusive_costs, sanitize,
};

/// A query that one run sent this often is pointed out.
const REPEATED: i64 = 5;
/// No database layer is deeper, and the bound keeps a deep tree from costing quadratic time.
const CALLERS_SEARCHED: usize = 64;

fn is_own_code(function: &Function) -> bool {
    // Every query of WordPress goes through this class.
    !function.name.starts_with(b"wpdb::")
        && function.file.as_ref().is_some_and(|file| !file.contains_str("/vendor/"))
}

/// The most that any one process sent of each query. A sum of runs no longer shows it.
#[derive(Default)]
pub struct Repeats(HashMap<Text, i64>);

impl Repeats {
    pub fn add(&mut self, run: &Profile) {
        for query in queries(run) {
            let most = self.0.entry(query.shape).or_default();
            *most = query.cost[Metric::Calls].max(*most);
        }
    }

    pub fn most(&self, query: &Query) -> i64 {
        self.0.get(&query.shape).copied().unwrap_or(0)
    }

    pub fn is_repeated(&self, query: &Query) -> bool {
        query.is_one_shape && self.most(query) >= REPEATED
    }

    /// Those of `queries` that are, the most repeated first.
    pub fn among(&self, mut queries: Vec<Query>) -> Vec<Query> {
        queries.retain(|query| self.is_repeated(query));
        queries.sort_by_key(|query| Reverse(self.most(query)));
        queries
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Query {
    pub shape: Text,
    /// False where the shape hides more than values, or is `(other)`, so that it may stand for different queries.
    pub is_one_shape: bool,
    /// One of those that sent it.
    pub function: FunctionId,
    pub cost: Cost,
    /// The busiest first.
    pub issuers: Vec<Issuer>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Issuer {
    /// The nearest caller outside `vendor/` and `wpdb`, or else the direct one.
    pub caller: FunctionId,
    /// The nearest caller that ran at most half as often as the query: it holds the loop.
    pub looped_in: Option<FunctionId>,
    pub cost: Cost,
}

/// Every recorded shape: the most repeated first, then the slowest.
pub fn queries(profile: &Profile) -> Vec<Query> {
    let shapes: Vec<Option<&Text>> = (profile.functions.as_slice().iter())
        .map(|function| function.detail_text().filter(|_| function.kind == Kind::Sql))
        .collect();
    if shapes.iter().all(Option::is_none) {
        return Vec::new();
    }
    let mut costs = HashMap::<_, HashMap<_, Cost>>::new();
    for (node, cost) in profile.nodes.iter().zip(inclusive_costs(&profile.nodes)) {
        if let Some(shape) = shapes[node.function.index()] {
            *costs.entry(shape).or_default().entry(issuer_of(profile, node)).or_default() += cost;
        }
    }
    for edge in &profile.folded_edges {
        if let Some(shape) = shapes[edge.callee.function.index()] {
            let issuer = (edge.caller.function, None);
            *costs.entry(shape).or_default().entry(issuer).or_default() += edge.cost;
        }
    }

    let rank = |cost: Cost| Reverse((cost[Metric::Calls], cost[Metric::Wall]));
    let senders: HashMap<_, _> = shapes.iter().copied().zip((0..).map(FunctionId)).collect();
    let mut queries = Vec::new();
    for (shape, by_issuer) in costs {
        let function = senders[&Some(shape)];
        let kind = profile.functions[function].detail.as_ref().map(|detail| detail.kind);
        let is_one_shape =
            matches!(kind, Some(DetailKind::Sql(_))) && !sanitize::hides_more_than_values(shape);
        let mut query = Query {
            shape: shape.clone(),
            is_one_shape,
            function,
            cost: Cost::default(),
            issuers: Vec::new(),
        };
        for ((caller, looped_in), cost) in by_issuer {
            query.cost += cost;
            query.issuers.push(Issuer { caller, looped_in, cost });
        }
        query.issuers.sort_by_key(|issuer| (rank(issuer.cost), issuer.caller, issuer.looped_in));
        queries.push(query);
    }
    queries.sort_by(|a, b| (rank(a.cost), &a.shape).cmp(&(rank(b.cost), &b.shape)));
    queries
}

/// How many queries were sent while one of `members` ran, which has an entry for each function.
/// `None` where the profile lacks the call paths to tell.
pub fn queries_within(profile: &Profile, members: &[bool]) -> Option<i64> {
    let is_query: Vec<bool> =
        profile.functions.as_slice().iter().map(|function| function.kind == Kind::Sql).collect();
    let mut count = 0i64;
    let mut inside = vec![false; profile.nodes.len()];
    for (index, node) in profile.nodes.iter().enumerate() {
        inside[index] = inside[node.parent.index()] || members[node.function.index()];
        if inside[index] && is_query[node.function.index()] {
            count = count.saturating_add(node.cost[Metric::Calls]);
        }
    }
    let reach = std::cell::LazyCell::new(|| Reach::new(profile, members));
    for edge in profile.folded_edges.iter().filter(|edge| is_query[edge.callee.function.index()]) {
        if members[edge.callee.function.index()] || reach.starts_inside(edge)? {
            count = count.saturating_add(edge.cost[Metric::Calls]);
        }
    }
    Some(count)
}

fn issuer_of(profile: &Profile, query: &Node) -> (FunctionId, Option<FunctionId>) {
    let node = |id: NodeId| &profile.nodes[id.index()];
    let parent = |&id: &NodeId| (id != NodeId::ROOT).then(|| node(id).parent);
    let callers =
        || std::iter::successors(Some(query.parent), parent).take(CALLERS_SEARCHED).map(node);
    let caller = callers().find(|caller| is_own_code(&profile.functions[caller.function]));
    let looped_in = callers()
        .find(|caller| (1..=query.cost[Metric::Calls] / 2).contains(&caller.cost[Metric::Calls]));
    (caller.unwrap_or(node(query.parent)).function, looped_in.map(|node| node.function))
}
