//! Reduced ordered decision diagrams, in which only the constant false is never true.

use rustc_hash::FxHashMap;

use super::{Answer, Problem};
use crate::logic::{Gate, Lit};

/// The recursion is as deep as there are variables.
const MOST_VARIABLES: usize = 4096;

/// A level, and the branches for 0 and 1. The first is never inverted, and the constant has level 0.
type Decision = (usize, [Lit; 2]);

struct Diagrams {
    nodes: Vec<Decision>,
    known: FxHashMap<Decision, Lit>,
    computed: FxHashMap<Gate, Lit>,
    steps_left: u64,
}

/// `order` lists the variables from the bottom of the diagram to its top.
pub fn solve(problem: &Problem, order: &[usize], steps: u64) -> Option<Answer<Vec<bool>>> {
    if problem.variables > MOST_VARIABLES {
        return None;
    }
    let nodes = vec![(0, [Lit::FALSE; 2])];
    let mut diagrams = Diagrams { nodes, known: <_>::default(), computed: <_>::default(), steps_left: steps };
    let mut made = vec![Lit::FALSE; 1 + problem.variables];
    for (level, variable) in (1..).zip(order) {
        made[1 + variable] = diagrams.decision(level, [Lit::FALSE, Lit::TRUE]);
    }
    for gate in &problem.gates {
        diagrams.computed = FxHashMap::default();
        made.push(diagrams.select(gate.map(|lit| made[lit.node()] ^ lit.is_inverted()))?);
    }
    let mut path = made[problem.root.node()] ^ problem.root.is_inverted();
    let mut values = vec![false; problem.variables];
    while path.as_constant().is_none() {
        let level = diagrams.level(path);
        let value = diagrams.branch(path, level, false) == Lit::FALSE;
        (values[order[level - 1]], path) = (value, diagrams.branch(path, level, value));
    }
    Some(if path == Lit::FALSE { Answer::Never } else { Answer::When(values) })
}

impl Diagrams {
    fn level(&self, lit: Lit) -> usize {
        self.nodes[lit.node()].0
    }

    fn branch(&self, lit: Lit, level: usize, value: bool) -> Lit {
        let (own, branches) = self.nodes[lit.node()];
        if own == level { branches[usize::from(value)] ^ lit.is_inverted() } else { lit }
    }

    fn decision(&mut self, level: usize, [low, high]: [Lit; 2]) -> Lit {
        if low == high {
            return low;
        }
        let decision = (level, [low, high].map(|branch| branch ^ low.is_inverted()));
        let made = self.known.entry(decision).or_insert_with(|| {
            self.nodes.push(decision);
            Lit::of(self.nodes.len() - 1)
        });
        *made ^ low.is_inverted()
    }

    fn select(&mut self, gate @ [condition, then, otherwise]: Gate) -> Option<Lit> {
        match (condition.as_constant(), then.as_constant(), otherwise.as_constant()) {
            _ if then == otherwise => return Some(then),
            (Some(value), ..) => return Some(if value { then } else { otherwise }),
            (_, Some(_), Some(value)) => return Some(condition ^ value),
            _ if condition.is_inverted() => return self.select([!condition, otherwise, then]),
            _ if otherwise.is_inverted() => return self.select([condition, !then, !otherwise]).map(|lit| !lit),
            _ => {}
        }
        if let Some(&result) = self.computed.get(&gate) {
            return Some(result);
        }
        self.steps_left = self.steps_left.checked_sub(1)?;
        let level = self.level(condition).max(self.level(then)).max(self.level(otherwise));
        let low = self.select(gate.map(|lit| self.branch(lit, level, false)))?;
        let high = self.select(gate.map(|lit| self.branch(lit, level, true)))?;
        let result = self.decision(level, [low, high]);
        self.computed.insert(gate, result);
        Some(result)
    }
}
