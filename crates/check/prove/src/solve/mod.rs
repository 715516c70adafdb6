//! Decides whether a literal can be true: by enumeration, by BDDs or by SAT, each given more work in turn.
//!
//! The nodes of a cut count as free variables. What cannot be true then cannot be true at all.

mod bdd;
mod enumerate;
mod sat;

use std::collections::VecDeque;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::logic::{Gate, Lit, Logic, Node, Nodes};

/// What each round may spend: gates on machine words, conflicts, and steps of a diagram.
const ROUNDS: [[u64; 3]; 4] =
    [[1 << 16, 1 << 9, 1 << 16], [1 << 29, 1 << 12, 1 << 18], [1 << 32, 1 << 15, 1 << 22], [1 << 35, 1 << 18, 1 << 24]];

/// How many rounds the methods get. Work is counted and not timed, so every machine gives the same verdict.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Effort {
    Glance = 1,
    Some = 3,
    Most = 4,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Answer<T> {
    Never,
    /// The values of the leaves.
    When(T),
}

/// A cone on its own: node 0 is false, then come the variables, then the gates.
struct Problem {
    variables: usize,
    gates: Vec<Gate>,
    root: Lit,
}

impl Problem {
    /// Also gives the node that each variable stands for.
    fn of(logic: &Logic, root: Lit, is_cut: impl FnMut(Node) -> bool) -> (Problem, Vec<Node>) {
        let cone = logic.cone([root.node()], is_cut);
        let numbers: FxHashMap<Node, Node> = [0].into_iter().chain(cone.nodes()).zip(0..).collect();
        let local = |lit: Lit| Lit::of(numbers[&lit.node()]) ^ lit.is_inverted();
        let gates = cone.gates.iter().map(|(_, gate)| gate.map(local)).collect();
        (Problem { variables: cone.leaves.len(), gates, root: local(root) }, cone.leaves)
    }
}

/// `None` if the effort was not enough.
pub fn solve(
    logic: &Logic,
    root: Lit,
    is_cut: impl FnMut(Node) -> bool,
    effort: Effort,
) -> Option<Answer<FxHashMap<Node, bool>>> {
    let (problem, leaves) = Problem::of(logic, root, is_cut);
    let as_met = (0..problem.variables).collect_vec();
    let by_age = as_met.iter().copied().sorted_by_key(|&at| leaves[at]).collect_vec();
    let orders = [as_met, by_age].into_iter().dedup().collect_vec();
    let round = |&[words, conflicts, steps]: &[u64; 3]| {
        enumerate::solve(&problem, words)
            .or_else(|| sat::solve(&problem, conflicts))
            .or_else(|| orders.iter().find_map(|order| bdd::solve(&problem, order, steps)))
    };
    Some(match ROUNDS[..effort as usize].iter().find_map(round)? {
        Answer::Never => Answer::Never,
        Answer::When(values) => Answer::When(leaves.into_iter().zip(values).collect()),
    })
}

pub fn never(logic: &Logic, root: Lit, is_cut: impl FnMut(Node) -> bool, effort: Effort) -> bool {
    root == Lit::FALSE || solve(logic, root, is_cut, effort) == Some(Answer::Never)
}

/// For what should hold for a local reason: tries the likely cut, and then the nearest gates, `windows` at a time.
pub fn never_nearby(logic: &Logic, root: Lit, is_cut: impl Fn(Node) -> bool, windows: &[usize]) -> bool {
    let mut gates = 0;
    let is_cut_or_far = |node| {
        gates += usize::from(!is_cut(node));
        is_cut(node) || gates > 80
    };
    let in_window = |&size: &usize| {
        let inside = nearest(logic, root.node(), size);
        never(logic, root, |node| !inside.contains(&node), Effort::Glance)
    };
    never(logic, root, is_cut_or_far, Effort::Glance) || windows.iter().any(in_window)
}

fn nearest(logic: &Logic, root: Node, size: usize) -> Nodes {
    let (mut inside, mut queue) = (Nodes::default(), VecDeque::from([root]));
    while let Some(node) = queue.pop_front().filter(|_| inside.len() < size) {
        if inside.insert(node) {
            queue.extend(logic.gate(node).into_iter().flatten().map(Lit::node));
        }
    }
    inside
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::logic::evaluate;

    fn holds(problem: &Problem, variables: &[bool]) -> bool {
        let mut values = [0].into_iter().chain(variables.iter().map(|&value| u64::from(value))).collect_vec();
        problem.gates.iter().for_each(|&gate| values.push(evaluate(gate, |node| values[node])));
        problem.root.on(values[problem.root.node()]) & 1 == 1
    }

    #[test]
    fn the_methods_agree_and_their_examples_are_real() {
        let mut possible = 0;
        for seed in 0..600 {
            let mut rng = fastrand::Rng::with_seed(seed);
            let variables = rng.usize(..21);
            let mut lit = |nodes: usize| Lit::of(rng.usize(..nodes)) ^ rng.bool();
            let mut gates = (1..40).map(|at| [(); 3].map(|()| lit(variables + at))).collect_vec();
            (40..44).for_each(|at| gates.push([Lit::of(variables + at - 1), lit(variables + at), Lit::FALSE]));
            let problem = Problem { variables, root: Lit::of(variables + gates.len()), gates };
            let order = (0..variables).rev().collect_vec();
            let answers = [
                enumerate::solve(&problem, 1 << 30),
                sat::solve(&problem, 1 << 20),
                bdd::solve(&problem, &order, 1 << 20),
            ];
            let is_possible = answers.map(|answer| match answer.unwrap() {
                Answer::Never => false,
                Answer::When(values) => holds(&problem, &values) || panic!("a false example for seed {seed}"),
            });
            assert!(is_possible.iter().all_equal(), "seed {seed}: {is_possible:?}");
            possible += usize::from(is_possible[0]);
        }
        assert!((100..500).contains(&possible), "{possible} of the problems have an example");
    }
}
