//! The order in which neurons are worked out, and the loops that forbid one.

use std::collections::VecDeque;

use itertools::Itertools;

use super::{Fault, Place};
use crate::phrase::quoted;
use crate::{Network, Neuron, Ref, SignalId};

/// The signals that each signal reads.
type Edges = Vec<Vec<usize>>;

/// Returns the neurons in order, and whether each signal is in a loop.
pub(super) fn neurons(network: &Network) -> Result<(Vec<SignalId>, Vec<bool>), Fault> {
    let present = edges(network, |reference| reference.age == 0);
    if let Some(start) = in_loops(&present).iter().position(|&looped| looped).map(SignalId) {
        let path = shortest_loop(&present, start.0);
        let signal = network.signal(start);
        let first = signal.as_neuron().and_then(|n| n.refs().find(|r| r.age == 0 && r.signal.0 == path[1]));
        let mut names = path.iter().map(|&id| network.signals[id].name.as_str()).collect_vec();
        if names.len() > 8 {
            names.splice(4..names.len() - 2, ["..."]);
        }
        let message = format!("a loop without `prev`: {}", names.join(" -> "));
        return Err(Fault::new(signal, first.map_or(Place::Name, Place::Ref), message)
            .help(format!("read the sample before instead, as in `prev({})`", names[1])));
    }

    let looped = in_loops(&edges(network, |_| true));
    if let Some(id) = network.ids().find(|&id| looped[id.0] && network.signal(id).declared_type().is_none()) {
        let signal = network.signal(id);
        let message = format!("{} is in a loop, so it needs an `output` type", quoted(&signal.name));
        return Err(Fault::new(signal, Place::Name, message).help("add one, such as `output = \"i16\"`"));
    }

    // A signal that is in no loop can come before all its readers, which need its range.
    let needs = edges(network, |reference| reference.age == 0 || !looped[reference.signal.0]);
    let order = postorder(&needs).into_iter().map(SignalId).filter(|&id| network.signal(id).as_neuron().is_some());
    Ok((order.collect(), looped))
}

fn edges(network: &Network, keep: impl Fn(&Ref) -> bool) -> Edges {
    let read_by = |neuron: &Neuron| neuron.refs().filter(&keep).map(|reference| reference.signal.0).dedup().collect();
    network.signals.iter().map(|signal| signal.as_neuron().map_or(Vec::new(), read_by)).collect()
}

/// Visits all that `root` reaches and that is not yet seen, each node after those that it leads to.
fn walk(edges: &Edges, root: usize, seen: &mut [bool], mut visit: impl FnMut(usize)) {
    if std::mem::replace(&mut seen[root], true) {
        return;
    }
    let mut stack = vec![(root, edges[root].iter())];
    while let Some((node, rest)) = stack.last_mut() {
        if let Some(&next) = rest.find(|&&next| !seen[next]) {
            seen[next] = true;
            stack.push((next, edges[next].iter()));
        } else {
            visit(*node);
            stack.pop();
        }
    }
}

fn postorder(edges: &Edges) -> Vec<usize> {
    let (mut seen, mut order) = (vec![false; edges.len()], Vec::new());
    (0..edges.len()).for_each(|root| walk(edges, root, &mut seen, |node| order.push(node)));
    order
}

/// Whether each node reaches itself, by Kosaraju's algorithm.
fn in_loops(edges: &Edges) -> Vec<bool> {
    let mut reversed = vec![Vec::new(); edges.len()];
    for (node, targets) in edges.iter().enumerate() {
        targets.iter().for_each(|&target| reversed[target].push(node));
    }
    let (mut seen, mut component) = (vec![false; edges.len()], vec![0; edges.len()]);
    for root in postorder(edges).into_iter().rev() {
        walk(&reversed, root, &mut seen, |node| component[node] = root);
    }
    (0..edges.len()).map(|node| edges[node].iter().any(|&to| component[to] == component[node])).collect()
}

/// The path from a node in a loop back to itself, with both ends.
fn shortest_loop(edges: &Edges, start: usize) -> Vec<usize> {
    let mut came_from = vec![None; edges.len()];
    let mut queue = VecDeque::from([start]);
    while let Some(node) = queue.pop_front() {
        for &next in &edges[node] {
            if came_from[next].is_none() {
                came_from[next] = Some(node);
                queue.push_back(next);
            }
        }
    }
    let back = std::iter::successors(came_from[start], |&node| came_from[node]).take_while(|&node| node != start);
    let mut path = [start].into_iter().chain(back).chain([start]).collect_vec();
    path.reverse();
    path
}
