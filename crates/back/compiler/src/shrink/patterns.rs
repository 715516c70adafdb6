//! The value of every node on a few thousand inputs.

use fastrand::Rng;
use nngen_netlist::table::{self, Table};

use super::network::{Change, Gate, Id, Network};

/// Not a power of two, which would put the same word of every node in the same few cache lines.
pub const WORDS: usize = 34;
/// With no more leaves than this, the patterns are all the inputs that there are.
const EXHAUSTIVE: usize = 6 + WORDS.ilog2() as usize;
/// A counterexample comes with neighbours that differ from it in one leaf.
const NEIGHBOURS: usize = 1;

/// One bit a pattern.
pub type Signature = [u64; WORDS];

#[derive(Clone)]
pub struct Patterns {
    signatures: Vec<Signature>,
    is_exhaustive: bool,
    /// The pattern that the next counterexample replaces.
    oldest: usize,
}

/// What a change does on the patterns.
pub struct Update {
    /// The nodes with other values than before, in order.
    pub changed: Vec<(Id, Signature)>,
    /// The nodes that are computed differently, but show the same values.
    pub unchanged: Vec<Id>,
    pub is_exhaustive: bool,
}

impl Patterns {
    pub fn new(network: &Network, rng: &mut Rng) -> Self {
        let is_exhaustive = network.leaves <= EXHAUSTIVE;
        let mut signatures = vec![[0; WORDS]; network.ids()];
        for (leaf, signature) in signatures[..network.leaves].iter_mut().enumerate() {
            *signature = std::array::from_fn(|word| match word % 4 {
                _ if is_exhaustive => (0..64).map(|bit| ((word * 64 + bit) as u64 >> leaf & 1) << bit).sum(),
                // Long products are rarely true, and long sums rarely false, unless the leaves lean one way.
                0 => rng.u64(..) | rng.u64(..),
                1 => rng.u64(..) & rng.u64(..),
                _ => rng.u64(..),
            });
        }
        for &id in network.order() {
            signatures[usize::from(id)] = evaluate(&network[id], |input| &signatures[usize::from(input)]);
        }
        Self { signatures, is_exhaustive, oldest: 0 }
    }

    pub fn add(&mut self, network: &Network, leaves: &[Option<bool>], rng: &mut Rng) {
        let (word, first) = (self.oldest / 64, self.oldest % 64);
        for bit in first..=first + NEIGHBOURS {
            let flipped = (bit > first).then(|| rng.usize(..leaves.len()));
            for (leaf, value) in leaves.iter().enumerate() {
                let value = value.unwrap_or_else(|| rng.bool()) != (flipped == Some(leaf));
                let bits = &mut self.signatures[leaf][word];
                *bits = *bits & !(1 << bit) | u64::from(value) << bit;
            }
        }
        self.oldest = (self.oldest + NEIGHBOURS + 1) % (64 * WORDS);
        for &id in network.order() {
            let [bits] =
                evaluate(&network[id], |input| std::array::from_ref(&self.signatures[usize::from(input)][word]));
            self.signatures[usize::from(id)][word] = bits;
        }
    }

    /// The patterns on which a change of the gate would reach an output, or go further than `horizon` gates.
    pub fn care(&self, network: &Network, gate: Id, horizon: u16) -> Signature {
        let mut distances = vec![0; network.ids()];
        let mut is_edge = vec![false; network.ids()];
        network.outputs().for_each(|id| is_edge[usize::from(id)] = true);
        distances[usize::from(gate)] = 1;
        for &id in network.order() {
            let inputs = network[id].inputs.iter().map(|&input| usize::from(input));
            if let Some(nearest) = inputs.clone().map(|input| distances[input]).max().filter(|&distance| distance > 0) {
                distances[usize::from(id)] = nearest + 1;
                inputs.filter(|_| nearest > horizon).for_each(|input| is_edge[input] = true);
            }
        }
        let is_inside = |id: Id| distances[usize::from(id)] <= horizon + 1;
        let flipped = self.propagate(network, vec![(gate, self[gate].map(|word| !word))], |_| false, is_inside).changed;
        let edges = flipped.iter().filter(|(id, _)| is_edge[usize::from(*id)]);
        edges.fold([0; WORDS], |care, (id, value)| std::array::from_fn(|at| care[at] | value[at] ^ self[*id][at]))
    }

    pub fn after(&self, next: &Network, change: &Change) -> Update {
        // A new gate has no values to compare with.
        let new = change[..change.len() - 1].iter().map(|(id, gate)| (*id, evaluate(gate, |input| &self[input])));
        self.propagate(next, new.collect(), |id| id == change[change.len() - 1].0, |_| true)
    }

    pub fn commit(&mut self, update: Update) {
        for (id, signature) in update.changed {
            self.signatures.resize(self.signatures.len().max(usize::from(id) + 1), [0; WORDS]);
            self.signatures[usize::from(id)] = signature;
        }
    }

    fn propagate(
        &self,
        network: &Network,
        mut changed: Vec<(Id, Signature)>,
        is_new: impl Fn(Id) -> bool,
        is_inside: impl Fn(Id) -> bool,
    ) -> Update {
        let mut place = vec![usize::MAX; network.ids().max(self.signatures.len() + 1)];
        changed.iter().enumerate().for_each(|(at, (id, _))| place[usize::from(*id)] = at);
        let mut unchanged = Vec::new();
        for &id in network.order().iter().filter(|&&id| is_inside(id)) {
            if is_new(id) || network[id].inputs.iter().any(|&input| place[usize::from(input)] != usize::MAX) {
                let input =
                    |input: Id| changed.get(place[usize::from(input)]).map_or_else(|| &self[input], |(_, new)| new);
                let value = evaluate(&network[id], input);
                if value == self[id] {
                    unchanged.push(id);
                } else {
                    place[usize::from(id)] = changed.len();
                    changed.push((id, value));
                }
            }
        }
        Update { changed, unchanged, is_exhaustive: self.is_exhaustive }
    }
}

impl std::ops::Index<Id> for Patterns {
    type Output = Signature;
    fn index(&self, id: Id) -> &Signature {
        &self.signatures[usize::from(id)]
    }
}

fn evaluate<'a, const N: usize>(gate: &Gate, input: impl Fn(Id) -> &'a [u64; N]) -> [u64; N] {
    let inputs: arrayvec::ArrayVec<_, 4> = gate.inputs.iter().map(|&id| input(id)).collect();
    expand(gate.table, &inputs)
}

/// By the last variable. Most tables have halves that are constant or opposite, which saves most of the work.
fn expand<const N: usize>(table: Table, inputs: &[&[u64; N]]) -> [u64; N] {
    let Some((last, rest)) = inputs.split_last().filter(|_| table != 0 && table != Table::MAX) else {
        return [0u64.wrapping_sub(u64::from(table & 1)); N];
    };
    let (low, high) = table::cofactors(table, rest.len());
    let otherwise = expand(low, rest);
    if high == !low {
        return std::array::from_fn(|at| otherwise[at] ^ last[at]);
    }
    let then = expand(high, rest);
    std::array::from_fn(|at| last[at] & then[at] | !last[at] & otherwise[at])
}
