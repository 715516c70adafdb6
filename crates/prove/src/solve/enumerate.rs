//! Tries every value of the variables, 64 to a machine word.

use super::{Answer, Problem};

/// The variables that differ within a word.
const IN_WORD: [u64; 6] = [
    0xaaaa_aaaa_aaaa_aaaa,
    0xcccc_cccc_cccc_cccc,
    0xf0f0_f0f0_f0f0_f0f0,
    0xff00_ff00_ff00_ff00,
    0xffff_0000_ffff_0000,
    0xffff_ffff_0000_0000,
];

/// `None` if that is more than `work` gates on words.
pub fn solve(problem: &Problem, work: u64) -> Option<Answer<Vec<bool>>> {
    let words = 1u64.checked_shl(problem.variables.saturating_sub(IN_WORD.len()) as u32)?;
    match words.checked_mul(problem.gates.len() as u64 + 1)? {
        needed if needed > work => None,
        _ if words < 16 => Some(in_blocks::<1>(problem, words)),
        _ => Some(in_blocks::<16>(problem, words)),
    }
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
