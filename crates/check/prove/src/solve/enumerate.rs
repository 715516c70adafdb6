//! Tries every value of the variables, 64 to a machine word.

use super::{Answer, Problem};
use crate::logic::{Lit, Logic, Node};

/// The variables that differ within a word.
const IN_WORD: [u64; 6] = [
    0xaaaa_aaaa_aaaa_aaaa,
    0xcccc_cccc_cccc_cccc,
    0xf0f0_f0f0_f0f0_f0f0,
    0xff00_ff00_ff00_ff00,
    0xffff_0000_ffff_0000,
    0xffff_ffff_0000_0000,
];

/// With more variables than this, fixing one and folding the constants saves more than it costs.
const FEW_VARIABLES: usize = 17;
/// How many times less work that may leave.
const HOPE: u64 = 256;
/// The work of folding one gate.
const FOLD: u64 = 256;

/// `None` if that is more than `work` gates on words.
pub fn solve(problem: &Problem, mut work: u64) -> Option<Answer<Vec<bool>>> {
    let at_worst = words(problem)?.checked_mul(problem.gates.len() as u64 + 1)?;
    (at_worst / HOPE <= work).then(|| split(problem, &mut work))?
}

fn words(problem: &Problem) -> Option<u64> {
    1u64.checked_shl(problem.variables.saturating_sub(IN_WORD.len()) as u32)
}

fn split(problem: &Problem, work: &mut u64) -> Option<Answer<Vec<bool>>> {
    let (words, gates) = (words(problem)?, problem.gates.len() as u64);
    if problem.variables <= FEW_VARIABLES {
        *work = work.checked_sub(words * gates)?;
        return Some(if words < 32 { in_blocks::<1>(problem, words) } else { in_blocks::<32>(problem, words) });
    }
    let mut reads = vec![0; 1 + problem.variables + problem.gates.len()];
    problem.gates.iter().flatten().for_each(|lit| reads[lit.node()] += 1);
    let busiest = (1..=problem.variables).max_by_key(|&node| reads[node])?;
    for value in [false, true] {
        *work = work.checked_sub(FOLD * gates)?;
        let (rest, leaves) = fix(problem, busiest, value);
        if let Answer::When(found) = split(&rest, work)? {
            let mut values = vec![value; problem.variables];
            leaves.into_iter().zip(found).for_each(|(node, value)| values[node - 1] = value);
            return Some(Answer::When(values));
        }
    }
    Some(Answer::Never)
}

/// The problem with one variable fixed, and the variables that it still has.
fn fix(problem: &Problem, variable: Node, value: bool) -> (Problem, Vec<Node>) {
    let mut logic = Logic::new();
    let mut made = [vec![Lit::FALSE], logic.variables(problem.variables)].concat();
    made[variable] = value.into();
    for gate in &problem.gates {
        let [condition, then, otherwise] = gate.map(|lit| made[lit.node()] ^ lit.is_inverted());
        made.push(logic.select(condition, then, otherwise));
    }
    Problem::of(&logic, made[problem.root.node()] ^ problem.root.is_inverted(), |_| false)
}

fn in_blocks<const WORDS: usize>(problem: &Problem, words: u64) -> Answer<Vec<bool>> {
    let mut values = vec![[0; WORDS]; 1 + problem.variables + problem.gates.len()];
    for first in (0..words).step_by(WORDS) {
        for (variable, block) in values[1..=problem.variables].iter_mut().enumerate() {
            let across = |word: u64| (word >> (variable - IN_WORD.len()) & 1).wrapping_neg();
            *block =
                std::array::from_fn(|at| IN_WORD.get(variable).copied().unwrap_or_else(|| across(first + at as u64)));
        }
        for (node, &[condition, then, otherwise]) in (1 + problem.variables..).zip(&problem.gates) {
            let (earlier, later) = values.split_at_mut(node);
            let [c, t, o] = [&earlier[condition.node()], &earlier[then.node()], &earlier[otherwise.node()]];
            for (at, value) in later[0].iter_mut().enumerate() {
                *value = condition.on(c[at]) & then.on(t[at]) | !condition.on(c[at]) & otherwise.on(o[at]);
            }
        }
        let root = values[problem.root.node()].map(|word| problem.root.on(word));
        if let Some(at) = root.iter().position(|&word| word != 0) {
            let value = |block: &[u64; WORDS]| block[at] >> root[at].trailing_zeros() & 1 == 1;
            return Answer::When(values[1..=problem.variables].iter().map(value).collect());
        }
    }
    Answer::Never
}
