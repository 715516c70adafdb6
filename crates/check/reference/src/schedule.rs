//! The order in which neurons are prepared and computed.

use nngen_spec::{Neuron, SignalId, Spec};

/// The neurons in three groups, each in an order in which it can be computed.
pub struct Schedule {
    /// Those that depend on no loop. They compute a block of rows at once.
    pub before: Vec<SignalId>,
    /// Those in and between loops, which need each row's results for the next.
    pub looped: Vec<SignalId>,
    /// Those on which no loop depends.
    pub after: Vec<SignalId>,
}

impl Schedule {
    pub fn new(spec: &Spec) -> Self {
        let edges = edges(spec);
        let mut placed = vec![false; spec.signals.len()];
        let mut place = |ids: Vec<SignalId>| -> Vec<SignalId> {
            let is_new = |id: &SignalId| !std::mem::replace(&mut placed[id.0], true);
            ids.into_iter().filter(|&id| spec.signal(id).as_neuron().is_some()).filter(is_new).collect()
        };
        let before = place(sorted(spec, edges.iter().copied()));
        let mut after = place(sorted(spec, edges.iter().map(|&(from, to)| (to, from))));
        after.reverse();
        Self { before, looped: place(spec.order().to_vec()), after }
    }
}

/// The neurons, each after those whose form it needs: those with a finish but no output type, which form no loop.
pub fn by_form(spec: &Spec) -> Vec<SignalId> {
    let is_open = |id| spec.signal(id).declared_type().is_none();
    let order = sorted(spec, edges(spec).into_iter().filter(|&(from, _)| is_open(from)));
    order.into_iter().filter(|&id| spec.signal(id).as_neuron().is_some()).collect()
}

/// From each signal to the neurons that read it, at any age.
fn edges(spec: &Spec) -> Vec<(SignalId, SignalId)> {
    let reads = |id| spec.signal(id).as_neuron().into_iter().flat_map(Neuron::refs).map(move |read| (read.signal, id));
    let mut edges: Vec<_> = spec.order().iter().copied().flat_map(reads).collect();
    edges.dedup();
    edges
}

/// The signals that no cycle leads to, each after all that have an edge to it.
fn sorted(spec: &Spec, edges: impl Iterator<Item = (SignalId, SignalId)>) -> Vec<SignalId> {
    let mut waiting = vec![0; spec.signals.len()];
    let mut followers = vec![Vec::new(); spec.signals.len()];
    for (from, to) in edges {
        waiting[to.0] += 1;
        followers[from.0].push(to);
    }
    let mut ready: Vec<SignalId> = (0..waiting.len()).filter(|&id| waiting[id] == 0).map(SignalId).collect();
    let mut order = Vec::new();
    while let Some(id) = ready.pop() {
        order.push(id);
        for &follower in &followers[id.0] {
            waiting[follower.0] -= 1;
            if waiting[follower.0] == 0 {
                ready.push(follower);
            }
        }
    }
    order
}
