//! Boolean functions as a graph of two-way selectors, and numbers on top of them.

mod form;
mod word;

use std::ops::{BitXor, Not};

use rustc_hash::{FxHashMap, FxHashSet};

pub use self::form::{Form, Span};
pub use self::word::{Word, at_least, width};

/// A variable or a gate. Node 0 is the constant false, and a gate comes after what it reads.
pub type Node = usize;
pub type Nodes = FxHashSet<Node>;

/// A node or its complement.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Lit(u32);

impl Lit {
    pub const FALSE: Lit = Lit(0);
    pub const TRUE: Lit = Lit(1);

    pub fn of(node: Node) -> Lit {
        Lit(u32::try_from(2 * node).expect("memory runs out before the numbers do"))
    }

    pub fn node(self) -> Node {
        self.0 as Node / 2
    }

    pub fn is_inverted(self) -> bool {
        self.0 & 1 == 1
    }

    pub fn as_constant(self) -> Option<bool> {
        (self.node() == 0).then_some(self.is_inverted())
    }

    /// The literal on 64 patterns, given its node on them.
    pub fn on(self, patterns: u64) -> u64 {
        patterns ^ u64::from(self.0 & 1).wrapping_neg()
    }
}

impl From<bool> for Lit {
    fn from(value: bool) -> Lit {
        Lit(value.into())
    }
}

impl Not for Lit {
    type Output = Lit;
    fn not(self) -> Lit {
        self ^ true
    }
}

impl BitXor<bool> for Lit {
    type Output = Lit;
    fn bitxor(self, invert: bool) -> Lit {
        Lit(self.0 ^ u32::from(invert))
    }
}

/// `[condition, then, otherwise]`.
pub type Gate = [Lit; 3];

/// A gate on 64 patterns.
pub fn evaluate(gate: Gate, patterns: impl Fn(Node) -> u64) -> u64 {
    let [condition, then, otherwise] = gate.map(|lit| lit.on(patterns(lit.node())));
    condition & then | !condition & otherwise
}

#[derive(Clone)]
pub struct Logic {
    gates: Vec<Option<Gate>>,
    known: FxHashMap<Gate, Lit>,
}

/// What some nodes depend on.
#[derive(Default)]
pub struct Cone {
    /// In the order of a depth-first walk.
    pub leaves: Vec<Node>,
    /// Each after what it reads.
    pub gates: Vec<(Node, Gate)>,
}

impl Cone {
    pub fn nodes(&self) -> impl Iterator<Item = Node> {
        self.leaves.iter().copied().chain(self.gates.iter().map(|&(node, _)| node))
    }

    /// Every node on 64 patterns.
    pub fn simulate(&self, mut leaf: impl FnMut(Node) -> u64) -> FxHashMap<Node, u64> {
        let mut values: FxHashMap<Node, u64> = self.leaves.iter().map(|&node| (node, leaf(node))).collect();
        values.insert(0, 0);
        for &(node, gate) in &self.gates {
            values.insert(node, evaluate(gate, |input| values[&input]));
        }
        values
    }
}

impl Logic {
    pub fn new() -> Self {
        Self { gates: vec![None], known: FxHashMap::default() }
    }

    pub fn size(&self) -> usize {
        self.gates.len()
    }

    pub fn gate(&self, node: Node) -> Option<Gate> {
        self.gates[node]
    }

    pub fn variable(&mut self) -> Lit {
        self.gates.push(None);
        Lit::of(self.gates.len() - 1)
    }

    pub fn variables(&mut self, count: usize) -> Vec<Lit> {
        (0..count).map(|_| self.variable()).collect()
    }

    /// Constants are folded, and a gate that exists is not made again.
    pub fn select(&mut self, condition: Lit, then: Lit, otherwise: Lit) -> Lit {
        if condition.is_inverted() {
            return self.select(!condition, otherwise, then);
        }
        let given =
            |lit: Lit, value| if lit.node() == condition.node() { Lit::from(value) ^ lit.is_inverted() } else { lit };
        if condition == Lit::FALSE {
            return otherwise;
        }
        let (then, otherwise) = (given(then, true), given(otherwise, false));
        let both = |a: Lit, b: Lit| [a.min(b), a.max(b), Lit::FALSE];
        let flip = otherwise.is_inverted();
        let (gate, flip) = match (then.as_constant(), otherwise.as_constant()) {
            _ if then == otherwise => return then,
            (Some(_), Some(value)) => return condition ^ value,
            (_, Some(value)) => (both(condition, then ^ value), value),
            (Some(value), _) => (both(!condition, otherwise ^ value), value),
            _ if then == !otherwise => {
                let [first, second, _] = both(condition, otherwise ^ flip);
                ([first, !second, second], flip)
            }
            _ => ([condition, then ^ flip, otherwise ^ flip], flip),
        };
        let made = self.known.entry(gate).or_insert_with(|| {
            self.gates.push(Some(gate));
            Lit::of(self.gates.len() - 1)
        });
        *made ^ flip
    }

    pub fn and(&mut self, a: Lit, b: Lit) -> Lit {
        self.select(a, b, Lit::FALSE)
    }

    pub fn xor(&mut self, a: Lit, b: Lit) -> Lit {
        self.select(a, !b, b)
    }

    pub fn all(&mut self, lits: impl IntoIterator<Item = Lit>) -> Lit {
        lits.into_iter().fold(Lit::TRUE, |all, lit| self.and(all, lit))
    }

    pub fn any(&mut self, lits: impl IntoIterator<Item = Lit>) -> Lit {
        !self.all(lits.into_iter().map(Lit::not))
    }

    /// A truth table, with the first input as the lowest bit of the row number.
    pub fn table(&mut self, inputs: &[Lit], row: &impl Fn(usize) -> bool) -> Lit {
        self.rows(inputs, 0, row)
    }

    fn rows(&mut self, inputs: &[Lit], first: usize, row: &impl Fn(usize) -> bool) -> Lit {
        let Some((&top, rest)) = inputs.split_last() else { return row(first).into() };
        let (otherwise, then) = (self.rows(rest, first, row), self.rows(rest, first | 1 << rest.len(), row));
        self.select(top, then, otherwise)
    }

    /// The cone of the roots, which ends at variables and wherever `is_cut` says.
    pub fn cone(&self, roots: impl IntoIterator<Item = Node>, mut is_cut: impl FnMut(Node) -> bool) -> Cone {
        let (mut cone, mut seen, mut pending) = (Cone::default(), Nodes::from_iter([0]), Vec::new());
        for root in roots {
            pending.push((root, None));
            while let Some((node, finished)) = pending.pop() {
                if let Some(gate) = finished {
                    cone.gates.push((node, gate));
                } else if seen.insert(node) {
                    let Some(gate) = self.gates[node].filter(|_| !is_cut(node)) else {
                        cone.leaves.push(node);
                        continue;
                    };
                    let mut inputs = gate.map(|lit| (lit.node(), None));
                    inputs.sort_unstable();
                    pending.push((node, Some(gate)));
                    pending.extend(inputs);
                }
            }
        }
        cone
    }

    /// The roots with some nodes replaced, in their cone as far as the cut.
    pub fn substitute(&mut self, roots: &[Lit], new: &FxHashMap<Node, Lit>, is_cut: impl Fn(Node) -> bool) -> Vec<Lit> {
        let cone = self.cone(roots.iter().map(|lit| lit.node()), |node| new.contains_key(&node) || is_cut(node));
        let mut made = FxHashMap::default();
        let image = |made: &FxHashMap<Node, Lit>, lit: Lit| {
            made.get(&lit.node()).or(new.get(&lit.node())).map_or(lit, |&image| image ^ lit.is_inverted())
        };
        for (node, gate) in cone.gates {
            let [condition, then, otherwise] = gate.map(|lit| image(&made, lit));
            made.insert(node, self.select(condition, then, otherwise));
        }
        roots.iter().map(|&root| image(&made, root)).collect()
    }
}
