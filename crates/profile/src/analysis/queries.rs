//! Database queries by shape, and who issued them.

use std::cmp::Reverse;

use bstr::ByteSlice;
use hashbrown::HashMap;

use super::reach::Reach;
use crate::{Cost, Function, FunctionId, Node, NodeId, Profile, Text, inclusive_costs};

/// The builtins that send a query. They count even where no shapes were recorded.
const QUERY_FUNCTIONS: [&str; 24] = [
    "PDO::exec",
    "PDO::query",
    "PDOStatement::execute",
    "SQLite3::exec",
    "SQLite3::query",
    "SQLite3::querySingle",
    "SQLite3Stmt::execute",
    "mysqli::execute_query",
    "mysqli::multi_query",
    "mysqli::query",
    "mysqli::real_query",
    "mysqli_execute",
    "mysqli_execute_query",
    "mysqli_multi_query",
    "mysqli_query",
    "mysqli_real_query",
    "mysqli_stmt::execute",
    "mysqli_stmt_execute",
    "pg_execute",
    "pg_query",
    "pg_query_params",
    "pg_send_execute",
    "pg_send_query",
    "pg_send_query_params",
];

/// No database layer is deeper, and the bound keeps a deep tree from costing quadratic time.
const CALLERS_SEARCHED: usize = 64;

impl Function {
    pub fn is_query(&self) -> bool {
        QUERY_FUNCTIONS.iter().any(|name| name.as_bytes() == &*self.name)
            || (self.detail.is_some() && !self.name.starts_with(b"curl_"))
    }

    fn is_own_code(&self) -> bool {
        // Every query of WordPress goes through this class.
        !self.name.starts_with(b"wpdb::")
            && self.file.as_ref().is_some_and(|file| !file.contains_str("/vendor/"))
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Query {
    pub shape: Text,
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
        .map(|function| function.detail.as_ref().filter(|_| function.is_query()))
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

    let rank = |cost: Cost| Reverse((cost.calls, cost.wall));
    let mut queries = Vec::new();
    for (shape, by_issuer) in costs {
        let mut query = Query { shape: shape.clone(), cost: Cost::default(), issuers: Vec::new() };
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
    let is_query: Vec<bool> = profile.functions.as_slice().iter().map(Function::is_query).collect();
    let mut count = 0i64;
    let mut inside = vec![false; profile.nodes.len()];
    for (index, node) in profile.nodes.iter().enumerate() {
        inside[index] = inside[node.parent.index()] || members[node.function.index()];
        if inside[index] && is_query[node.function.index()] {
            count = count.saturating_add(node.cost.calls);
        }
    }
    let reach = std::cell::LazyCell::new(|| Reach::new(profile, members));
    for edge in profile.folded_edges.iter().filter(|edge| is_query[edge.callee.function.index()]) {
        if members[edge.callee.function.index()] || reach.starts_inside(edge)? {
            count = count.saturating_add(edge.cost.calls);
        }
    }
    Some(count)
}

fn issuer_of(profile: &Profile, query: &Node) -> (FunctionId, Option<FunctionId>) {
    let node = |id: NodeId| &profile.nodes[id.index()];
    let parent = |&id: &NodeId| (id != NodeId::ROOT).then(|| node(id).parent);
    let callers =
        || std::iter::successors(Some(query.parent), parent).take(CALLERS_SEARCHED).map(node);
    let caller = callers().find(|caller| profile.functions[caller.function].is_own_code());
    let looped_in =
        callers().find(|caller| (1..=query.cost.calls / 2).contains(&caller.cost.calls));
    (caller.unwrap_or(node(query.parent)).function, looped_in.map(|node| node.function))
}
