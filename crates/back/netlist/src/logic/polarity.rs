//! Which nets are built inverted.
//!
//! A LUT can drive its net either way up, but a carry takes its operands as they are. A full adder is self-dual, so
//! a chain needs its operands all true or all inverted. This union-find keeps those ties and decides nothing else.

use super::{Lit, Net};

#[derive(Clone, Debug, Default)]
pub struct Polarity {
    parent: Vec<Lit>,
    size: Vec<u32>,
    joined: Vec<Net>,
}

impl Polarity {
    /// Adds a net that is tied to no other.
    pub fn push(&mut self) {
        self.parent.push(Net(self.parent.len() as u32).lit());
        self.size.push(1);
    }

    /// Two literals with the same phase lie the same way up on their wires. Net 0 is the root of all fixed nets.
    pub fn phase(&self, mut lit: Lit) -> Lit {
        loop {
            let parent = self.parent[lit.net().index()] ^ lit.is_inverted();
            if parent == lit {
                return lit;
            }
            lit = parent;
        }
    }

    /// Whether the two can be operands of one chain.
    pub fn agree(&self, a: Lit, b: Lit) -> bool {
        a.is_constant() || b.is_constant() || self.phase(a) != !self.phase(b)
    }

    /// Gives two literals one phase, unless they are tied already. Tying to [`Lit::ZERO`] puts the other on its wire.
    pub fn tie(&mut self, a: Lit, b: Lit) {
        let mut roots = [self.phase(a), self.phase(b)];
        if roots[0].net() != roots[1].net() {
            roots.sort_by_key(|root| (root.is_constant(), self.size[root.net().index()]));
            let [child, root] = roots;
            self.parent[child.net().index()] = root ^ child.is_inverted();
            self.size[root.net().index()] += self.size[child.net().index()];
            self.joined.push(child.net());
        }
    }

    /// The places of the cheapest literals to invert so that all can be operands of one chain.
    pub fn cheapest_to_invert(&self, lits: &[Lit], price: impl Fn(Lit) -> i32) -> Vec<usize> {
        let phases: Vec<_> = lits.iter().map(|&lit| (!lit.is_constant()).then(|| self.phase(lit))).collect();
        let support = |phase: Lit| -> i32 {
            lits.iter().zip(&phases).filter(|(_, other)| **other == Some(phase)).map(|(&lit, _)| price(lit)).sum()
        };
        let loses = |phase: Lit| phases.contains(&Some(!phase)) && (support(phase), !phase) < (support(!phase), phase);
        (0..lits.len()).filter(|&at| phases[at].is_some_and(loses)).collect()
    }

    /// A point to come back to.
    pub fn mark(&self) -> (usize, usize) {
        (self.parent.len(), self.joined.len())
    }

    pub fn rewind(&mut self, (nets, ties): (usize, usize)) {
        for child in self.joined.drain(ties..).rev() {
            let root = std::mem::replace(&mut self.parent[child.index()], child.lit());
            self.size[root.net().index()] -= self.size[child.index()];
        }
        self.parent.truncate(nets);
        self.size.truncate(nets);
    }
}
