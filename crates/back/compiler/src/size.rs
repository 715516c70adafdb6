//! Rough sizes, known before any logic is built.

use nngen_graph::{Graph, Node, NodeId, Op, signed_digits};
use nngen_spec::Int;

/// About how many bits the circuit has to add or combine. Sharing leaves it roughly two cells for every three.
pub fn size(graph: &Graph) -> usize {
    graph.nodes.iter().map(|node| node_size(graph, node)).sum()
}

pub fn node_size(graph: &Graph, node: &Node) -> usize {
    let width = |id| graph[id].width();
    match &node.op {
        Op::Input => 0,
        Op::Linear { terms, .. } => terms.iter().map(|(id, weight)| width(*id) * signed_digits(weight).len()).sum(),
        Op::Multiply(a, b) => 2 * width(*a) * width(*b),
        Op::All(bits) => bits.len() / 2,
        Op::Steps { value, steps, .. } => steps.len() * width(*value) / 3,
        Op::Unique { states, .. } => unique_size(graph, states),
        op => op.operands().into_iter().map(width).sum::<usize>() / 2,
    }
}

/// About how many cells the counter takes.
fn unique_size(graph: &Graph, states: &[(NodeId, Int)]) -> usize {
    let (by_state, by_pair) = unique_sizes(graph, states);
    by_state.min(by_pair)
}

/// The cells for a bit for each state, and for a comparison of each pair.
pub fn unique_sizes(graph: &Graph, states: &[(NodeId, Int)]) -> (usize, usize) {
    let levels =
        |id: NodeId| usize::try_from(&graph[id].high - &graph[id].low).map_or(1 << 40, |span| span.min(1 << 40) + 1);
    let total: usize = states.iter().map(|&(id, _)| levels(id)).sum();
    let width = states.iter().map(|&(id, _)| graph[id].width()).max().unwrap_or(0);
    let most = states.iter().map(|&(id, _)| levels(id)).max().unwrap_or(0);
    let by_state = if width == 1 { total } else { total * if width <= 4 { 4 } else { 3 } / 4 + 2 * most };
    (by_state, states.len().pow(2) * (2 * width + 1) / 6 + states.len() * width)
}
