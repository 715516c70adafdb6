//! The index of the greatest score. Only differences matter, so the scores are first rewritten to be cheap.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use dashu_int::ops::{BitTest, DivRemEuclid, Gcd, UnsignedAbs};
use itertools::Itertools;
use nngen_graph::{Graph, NodeId, Op, signed_digits};
use nngen_netlist::table::select;
use nngen_netlist::{Lit, Logic};
use nngen_spec::Int;

use super::word::{Layout, Word};
use super::{Lowering, compare, gates};
use crate::cost::cheapest;
use crate::sums::{Form, Outcome, Sum, add_up};

/// Up to this many scores are compared pair by pair, and more in a tournament.
const FEW: usize = 3;

#[derive(Clone, Debug, Default)]
struct Score {
    index: usize,
    terms: BTreeMap<NodeId, Int>,
    constant: Int,
}

/// A way to find the winner.
#[derive(Clone, Copy, Debug)]
enum Method {
    /// Add up each score, less what makes the weights shortest.
    Shortened,
    /// Add up each score less this one.
    Against(usize),
    /// Add up the difference of each pair.
    Differences,
}

impl Score {
    fn minus(&self, other: &Score) -> Score {
        let mut terms = self.terms.clone();
        other.terms.iter().for_each(|(&id, weight)| *terms.entry(id).or_default() -= weight);
        terms.retain(|_, weight| !weight.is_zero());
        Score { index: self.index, terms, constant: &self.constant - &other.constant }
    }

    fn range(&self, graph: &Graph) -> (Int, Int) {
        self.terms.iter().fold((self.constant.clone(), self.constant.clone()), |(low, high), (&id, weight)| {
            let ends = [weight * &graph[id].low, weight * &graph[id].high];
            let flipped = usize::from(ends[0] > ends[1]);
            (low + &ends[flipped], high + &ends[1 - flipped])
        })
    }
}

impl Lowering<'_> {
    pub(super) fn argmax(&mut self, id: NodeId, operands: &[NodeId]) -> Word {
        let score = |(index, &id): (usize, &NodeId)| match &self.graph[id].op {
            Op::Linear { terms, constant } if self.usage.is_inlined(id) => {
                Score { index, terms: terms.iter().cloned().collect(), constant: constant.clone() }
            }
            _ => Score { index, terms: [(id, Int::ONE)].into(), constant: Int::ZERO },
        };
        let scores = without_common_factor(shortened(operands.iter().enumerate().map(score).collect()));
        let few = (0..scores.len()).map(Method::Against).chain([Method::Differences]).filter(|_| scores.len() <= FEW);
        let methods = few.chain((scores.len() > 2).then_some(Method::Shortened));
        let (graph, words, budget, width) = (self.graph, &self.words, self.budget, self.graph[id].width());
        let build = |logic: &mut Logic, method| {
            let sums = sums(graph, words, &scores, method, logic.section);
            let outcomes = add_up(logic, &sums, budget);
            (winner(logic, &scores, method, &outcomes, width), sums, outcomes)
        };
        let (bits, sums, outcomes) = cheapest(&mut self.logic, methods, build, |(bits, ..)| bits.clone());
        self.record(vec![id; sums.len()], sums, outcomes);
        Word { bits, offset: Int::ZERO }
    }
}

/// The scores, less the weight for each operand that leaves the fewest digits.
fn shortened(scores: Vec<Score>) -> Vec<Score> {
    let columns = scores.iter().flat_map(|score| &score.terms).into_group_map();
    let best = |(&id, weights): (&NodeId, Vec<&Int>)| {
        let zeros = (scores.len() - weights.len(), &Int::ZERO);
        let counted = weights.into_iter().sorted().dedup_with_count().chain([zeros]).collect_vec();
        let length = |offset: &Int| {
            let length = |&(count, weight): &(usize, &Int)| {
                let rest = weight - offset;
                count * (32 * signed_digits(&rest).len() + 8 * usize::from(rest.bit(0)) + rest.bit_len())
            };
            counted.iter().map(length).sum::<usize>()
        };
        let near = counted.iter().k_largest(16).flat_map(|&(_, weight)| (-2..=2).map(move |step| weight + step));
        (id, near.min_by_key(|offset| (length(offset), offset.clone())).unwrap_or_default())
    };
    let terms = columns.into_iter().map(best).filter(|(_, offset)| !offset.is_zero()).collect();
    let common = Score { terms, ..Score::default() };
    scores.iter().map(|score| score.minus(&common)).collect()
}

/// The scores divided by what all weights have in common, in the order in which they then win ties.
fn without_common_factor(scores: Vec<Score>) -> Vec<Score> {
    let weights = scores.iter().flat_map(|score| score.terms.values()).map(UnsignedAbs::unsigned_abs);
    let factor = weights.reduce(|a, b| a.gcd(b)).map_or(Int::ONE, Int::from);
    let divide = |score: Score| {
        let (constant, remainder) = score.constant.div_rem_euclid(&factor);
        let terms = score.terms.into_iter().map(|(id, weight)| (id, weight / &factor)).collect();
        (Reverse(remainder), Score { index: score.index, terms, constant })
    };
    scores.into_iter().map(divide).sorted_by(|a, b| a.0.cmp(&b.0)).map(|(_, score)| score).collect()
}

fn sums(graph: &Graph, words: &[Word], scores: &[Score], method: Method, section: u32) -> Vec<Sum> {
    let scores = match method {
        Method::Shortened => scores.to_vec(),
        Method::Against(base) => scores.iter().map(|score| score.minus(&scores[base])).collect(),
        Method::Differences => scores.iter().tuple_combinations().map(|(first, second)| first.minus(second)).collect(),
    };
    let ranges = scores.iter().map(|score| score.range(graph)).collect_vec();
    let least = ranges.iter().map(|range| &range.0).min().expect("there is a score");
    let most = ranges.iter().map(|range| &range.1).max().expect("there is a score");
    let sum = |(score, (low, high)): (&Score, &(Int, Int))| {
        let layout = match method {
            Method::Shortened => Layout::spanning(least.clone(), high),
            Method::Against(_) => Layout::around(&Int::ZERO, least, most),
            Method::Differences => Layout::around(&Int::ZERO, low, high).only_top(),
        };
        let mut form = Form::constant(score.constant.clone());
        score.terms.iter().for_each(|(id, weight)| words[id.index()].add_to(&mut form, weight, false));
        layout.sum(form, section)
    };
    scores.iter().zip(&ranges).map(sum).collect()
}

/// The bits of the winner's index.
fn winner(logic: &mut Logic, scores: &[Score], method: Method, outcomes: &[Outcome], width: usize) -> Vec<Lit> {
    let totals = outcomes.iter().map(|outcome| &outcome.total.bits[..]);
    let label = |score: &Score| (0..width).map(|bit| Lit::from(score.index >> bit & 1 == 1)).collect_vec();
    if scores.len() > FEW {
        let players = totals.zip(scores).map(|(total, score)| (total.to_vec(), label(score))).collect_vec();
        // Comparing the last few players pair by pair saves rounds, but takes more cells.
        let finals = [1, 3, 5, 10].into_iter().take(if logic.timing.is_hurried() { 4 } else { 1 });
        let play = |logic: &mut Logic, finalists: usize| {
            let groups = players.chunks(players.len().div_ceil(finalists));
            let (totals, labels): (Vec<_>, Vec<_>) = groups.map(|group| tournament(logic, group)).unzip();
            let upsets =
                totals.iter().tuple_combinations().map(|(first, second)| compare::greater(logic, second, first));
            let upsets = upsets.collect();
            round_robin(logic, &labels, upsets)
        };
        return cheapest(logic, finals, play, Vec::clone);
    }
    let upsets = match method {
        Method::Differences => totals.map(|difference| !difference[difference.len() - 1]).collect_vec(),
        _ => totals.tuple_combinations().map(|(first, second)| compare::greater(logic, second, first)).collect(),
    };
    round_robin(logic, &scores.iter().map(label).collect_vec(), upsets)
}

/// The label of the player that wins all its duels. For each pair in order, an upset says that the second has won.
fn round_robin(logic: &mut Logic, labels: &[Vec<Lit>], upsets: Vec<Lit>) -> Vec<Lit> {
    if let [label] = labels {
        return label.clone();
    }
    let pairs = (0..labels.len()).tuple_combinations::<(_, _)>().zip(upsets).collect_vec();
    let wins = |player: usize| {
        let duels = pairs.iter().filter(|((first, second), _)| player == *first || player == *second);
        gates::all(logic, duels.map(|&((first, _), upset)| upset ^ (player == first)).collect())
    };
    let wins = (0..labels.len()).map(wins).collect_vec();
    let bit = |bit: usize| {
        let set = labels.iter().zip(&wins).filter(|(label, _)| label[bit] != Lit::ZERO);
        let set = set.map(|(label, &wins)| gates::all(logic, vec![label[bit], wins])).collect();
        let any = gates::any(logic, set);
        logic.fuse(any)
    };
    (0..labels[0].len()).map(bit).collect()
}

/// The value and the label of the first greatest player.
fn tournament(logic: &mut Logic, players: &[(Vec<Lit>, Vec<Lit>)]) -> (Vec<Lit>, Vec<Lit>) {
    if let [player] = players {
        return player.clone();
    }
    // Halves of a power of two keep most label bits constant.
    let (left, right) = players.split_at(players.len().next_power_of_two() / 2);
    let (first, second) = (tournament(logic, left), tournament(logic, right));
    let upset = compare::greater(logic, &second.0, &first.0);
    let mut choose = |first: &[Lit], second: &[Lit]| {
        let pairs = first.iter().zip_longest(second).map(|pair| pair.or(&Lit::ZERO, &Lit::ZERO));
        pairs.map(|(&first, &second)| logic.lut([upset, second, first], |[upset, a, b]| select(upset, a, b))).collect()
    };
    let (mut value, label): (Vec<Lit>, _) = (choose(&first.0, &second.0), choose(&first.1, &second.1));
    // The greater value has its top bit set if either has, which needs no waiting for the duel.
    if let Some(top) = value.len().checked_sub(1) {
        value[top] =
            gates::any(logic, [&first.0, &second.0].into_iter().filter_map(|bits| bits.get(top)).copied().collect());
    }
    (value, label)
}
