//! Makes an estimated tree agree with the figures that are exact: each function's self cost and
//! calls, and the total.

use xhprof_profile::{Cost, Edge, FunctionId, Metric, Node, NodeId, Profile, TreeBuilder, Unit};

use crate::Figures;

/// What an estimated path is thought to have cost by itself.
pub(crate) struct Guess {
    pub node: NodeId,
    pub own: Cost,
}

/// So far `tree` has the costs of the recorded paths alone.
pub(crate) fn calibrate(
    profile: &Profile,
    mut tree: TreeBuilder,
    guesses: Vec<Guess>,
) -> Vec<Node> {
    let figures = Figures::new(profile);
    let count = profile.functions.as_slice().len();
    let mut owed: Vec<Cost> = (0..count as u32).map(|id| figures[FunctionId(id)].own).collect();
    tree.nodes().iter().for_each(|node| owed[node.function.index()] -= node.cost);

    let mut by_function: Vec<Vec<Guess>> = (0..count).map(|_| Vec::new()).collect();
    for guess in guesses {
        by_function[tree.nodes()[guess.node.index()].function.index()].push(guess);
    }
    let homes = place_the_undrawn(profile, &mut tree, &mut by_function);
    for ((owed, guesses), home) in owed.into_iter().zip(by_function).zip(homes) {
        match home {
            Some(home) if guesses.is_empty() => tree.charge(home, owed),
            _ => share_out(owed, &guesses, profile.metrics.primary(), &mut tree),
        }
    }
    let mut nodes = tree.into_nodes();
    for metric in Metric::ALL.into_iter().filter(|metric| metric.is_time()) {
        trim(&mut nodes, metric, figures.total[metric]);
    }
    nodes
}

/// A function whose paths were all too small gets one below the heaviest of each caller.
/// Returns each function's heaviest path.
fn place_the_undrawn(
    profile: &Profile,
    tree: &mut TreeBuilder,
    guesses: &mut [Vec<Guess>],
) -> Vec<Option<NodeId>> {
    let mut homes = vec![None; guesses.len()];
    for (index, node) in tree.nodes().iter().enumerate() {
        homes[node.function.index()].get_or_insert(NodeId(index as u32));
    }
    let mut callees: Vec<Vec<&Edge>> = vec![Vec::new(); guesses.len()];
    for edge in
        profile.folded_edges.iter().filter(|edge| guesses[edge.callee.function.index()].is_empty())
    {
        callees[edge.caller.function.index()].push(edge);
    }
    let mut placed: Vec<usize> =
        (0..homes.len()).filter(|&function| homes[function].is_some()).collect();
    let mut strays =
        profile.folded_edges.iter().flat_map(|edge| [edge.caller.function, edge.callee.function]);
    loop {
        while let Some(caller) = placed.pop() {
            for edge in std::mem::take(&mut callees[caller]) {
                let callee = edge.callee.function;
                let node = tree.child(homes[caller].unwrap_or(NodeId::ROOT), callee);
                guesses[callee.index()].push(Guess { node, own: edge.cost });
                if homes[callee.index()].is_none() {
                    homes[callee.index()] = Some(node);
                    placed.push(callee.index());
                }
            }
        }
        // A damaged file can have functions that nothing leads to.
        let Some(stray) = strays.find(|function| homes[function.index()].is_none()) else {
            return homes;
        };
        let folded = tree.child(NodeId::ROOT, FunctionId::FOLDED);
        homes[stray.index()] = Some(tree.child(folded, stray));
        placed.push(stray.index());
    }
}

/// In proportion to the guesses, and rounded so that the parts make the whole.
fn share_out(owed: Cost, guesses: &[Guess], primary: Metric, tree: &mut TreeBuilder) {
    for metric in Metric::ALL.into_iter().filter(|&metric| owed[metric] != 0) {
        // Memory can be negative, so its own ratios mean nothing.
        let candidates =
            [metric, Metric::Calls, primary].into_iter().filter(|by| by.unit() != Unit::Bytes);
        let sum = |by| guesses.iter().map(|guess| i128::from(guess.own[by].max(0))).sum::<i128>();
        let (by, whole) = (candidates.map(|by| (Some(by), sum(by))).find(|&(_, whole)| whole > 0))
            .unwrap_or((None, guesses.len() as i128));
        let (mut passed, mut given) = (0, 0);
        for Guess { node, own } in guesses {
            passed += by.map_or(1, |by| i128::from(own[by].max(0)));
            let due = if passed == whole {
                owed[metric]
            } else {
                (owed[metric] as f64 * (passed as f64 / whole as f64)) as i64
            };
            tree.charge(*node, Cost::of(metric, due.saturating_sub(given)));
            given = due;
        }
    }
}

/// Other profilers round each edge by itself, which can lift the self times above the total.
fn trim(nodes: &mut [Node], metric: Metric, total: i64) {
    nodes.iter_mut().for_each(|node| node.cost[metric] = node.cost[metric].max(0));
    let sum = nodes.iter().fold(0, |sum, node| node.cost[metric].saturating_add(sum));
    let mut excess = sum.saturating_sub(total);
    if excess > 0 {
        let mut heaviest: Vec<&mut Node> = nodes.iter_mut().collect();
        heaviest.sort_by_key(|node| -node.cost[metric]);
        for node in heaviest {
            let taken = excess.min(node.cost[metric]);
            node.cost[metric] -= taken;
            excess -= taken;
        }
    }
}
