//! Comparators, and functions of a word that change at given thresholds.

use dashu_int::ops::BitTest;
use itertools::Itertools;
use nngen_graph::Op;
use nngen_netlist::table::{self, Table, majority, select};
use nngen_netlist::{Lit, Logic};
use nngen_spec::Int;

use super::gates;
use super::word::{Layout, Word};

/// The bit of an [`Op::AtLeast`] or an [`Op::Equals`] on the word.
pub fn test(logic: &mut Logic, op: &Op, word: &Word) -> Lit {
    match op {
        Op::AtLeast { threshold, .. } => at_least(logic, &word.bits, &(threshold - &word.offset)),
        Op::Equals { constant, .. } => equals(logic, &word.bits, &(constant - &word.offset)),
        _ => unreachable!("only these two are tests"),
    }
}

/// Whether the unsigned number is at least the constant.
pub fn at_least(logic: &mut Logic, bits: &[Lit], constant: &Int) -> Lit {
    if *constant <= Int::ZERO || constant.bit_len() > bits.len() {
        return (*constant <= Int::ZERO).into();
    }
    // From the lowest bit up, a 1 in the constant needs the bit and a 0 is beaten by it.
    let runs = bits.iter().enumerate().chunk_by(|(place, _)| constant.bit(*place));
    runs.into_iter().fold(Lit::ONE, |below, (is_needed, run)| {
        let lits = run.map(|(_, &lit)| lit).chain([below]).map(|lit| lit ^ !is_needed).collect();
        let result = gates::all(logic, lits);
        logic.fuse(result) ^ !is_needed
    })
}

/// Whether the unsigned number is the constant.
pub fn equals(logic: &mut Logic, bits: &[Lit], constant: &Int) -> Lit {
    if *constant < Int::ZERO || constant.bit_len() > bits.len() {
        return Lit::ZERO;
    }
    gates::all(logic, bits.iter().enumerate().map(|(place, &lit)| lit ^ !constant.bit(place)).collect())
}

/// Whether the first unsigned number is greater than the second. The chain's LUTs stay free for what reads the two.
pub fn greater(logic: &mut Logic, a: &[Lit], b: &[Lit]) -> Lit {
    let value = |bits: &[Lit]| {
        let digit = |(place, lit): (usize, &Lit)| lit.is_constant().then(|| Int::from(lit.is_inverted()) << place);
        bits.iter().enumerate().map(digit).sum::<Option<Int>>()
    };
    match (value(a), value(b)) {
        (_, Some(b)) => return at_least(logic, a, &(b + Int::ONE)),
        (Some(a), _) => return !at_least(logic, b, &a),
        _ => {}
    }
    let pairs = a.iter().zip_longest(b).map(|pair| pair.or(&Lit::ZERO, &Lit::ZERO)).filter(|(a, b)| a != b);
    let mut lits = pairs.flat_map(|(&a, &b)| [a, !b]).collect_vec();
    // The LUT that ends an iCE40's chain has the inputs for the top pair.
    let top = lits.split_off(lits.len() - if lits.len() > 2 && !logic.has_mux_chains() { 2 } else { 0 });
    logic.align(&mut lits);
    let stage = logic.chain_stage(&lits);
    let carry = lits.chunks(2).fold(Lit::ZERO, |carry, pair| logic.carry(pair[0], pair[1], carry, stage));
    let end = logic.tap(carry);
    match top[..] {
        [a, b] if logic.is_carry(carry) => logic.widen_to(end, &[a, b], |end, top| majority(end, top[0], top[1])),
        [a, b] => logic.lut([end, a, b], |[end, a, b]| majority(end, a, b)),
        _ => end,
    }
}

/// `floor(value / 2^shift)` clamped to `low..=high`, both of which it can reach.
pub struct Rescale {
    shift: usize,
    /// The offset and the width of the result.
    result: Layout,
    high: Int,
    clamps_low: bool,
    clamps_high: bool,
    /// The layout in which the value needs no more than a gate for each bit.
    pub input: Layout,
}

impl Rescale {
    pub fn new(value: &nngen_graph::Node, shift: u32, low: &Int, high: &Int) -> Self {
        let shift = shift as usize;
        let (least, most) = (&value.low >> shift, &value.high >> shift);
        let (clamps_low, clamps_high) = (least < *low, most > *high);
        let width = (high - low).bit_len();
        let offset = match (clamps_low, clamps_high) {
            (false, _) if *low >= Int::ZERO && high.bit_len() == width => Int::ZERO,
            (false, true) => high + Int::ONE - (Int::ONE << width),
            _ => low.clone(),
        };
        let scaled =
            if clamps_low { Layout::around(&offset, &least, &most) } else { Layout::spanning(offset.clone(), &most) };
        let input = Layout { offset: scaled.offset << shift, width: scaled.width + shift, unneeded: shift };
        Self {
            shift,
            result: Layout { offset, width, unneeded: 0 },
            high: high.clone(),
            clamps_low,
            clamps_high,
            input,
        }
    }

    pub fn apply(&self, logic: &mut Logic, bits: &[Lit]) -> Word {
        let (inside, bits) = match &bits[self.shift..] {
            [bits @ .., sign] if self.clamps_low => (*sign, bits),
            bits => (Lit::ONE, bits),
        };
        let top = &self.high - &self.result.offset;
        let above = if self.clamps_high { at_least(logic, bits, &(&top + Int::ONE)) } else { Lit::ZERO };
        let clamp = |place: usize| {
            let lits = [inside, above, top.bit(place).into(), bits.get(place).copied().unwrap_or(Lit::ZERO)];
            logic.lut(lits, |[inside, above, top, bit]| inside & select(above, top, bit))
        };
        Word { bits: (0..self.result.width).map(clamp).collect(), offset: self.result.offset.clone() }
    }
}

/// A bit that is `first` for the least unsigned number and flips at each of the rising `edges`. The number lies in
/// `low..=high`, and what the bit is elsewhere does not matter.
pub fn flips(logic: &mut Logic, bits: &[Lit], first: bool, edges: &[Int], [low, high]: [&Int; 2]) -> Lit {
    match (edges, bits) {
        ([], _) => return first.into(),
        ([edge], _) => return at_least(logic, bits, edge) ^ first,
        _ if bits.len() <= 4 => {
            let table = edges.iter().fold(table::constant(first), |table, edge| {
                table ^ Table::MAX << u8::try_from(edge).expect("an edge lies within its bits")
            });
            return logic.lut_of(bits, |arguments| table::compose(table, arguments));
        }
        _ => {}
    }
    let (&top, rest) = bits.split_last().expect("there are bits");
    let half = Int::ONE << rest.len();
    let (lower, passed) = (edges.partition_point(|edge| *edge < half), edges.partition_point(|edge| *edge <= half));
    let otherwise = (*low < half).then(|| flips(logic, rest, first, &edges[..lower], [low, high]));
    let then = (*high >= half).then(|| {
        let edges = edges[passed..].iter().map(|edge| edge - &half).collect_vec();
        flips(logic, rest, first ^ (passed % 2 == 1), &edges, [&(low - &half), &(high - &half)])
    });
    match (then, otherwise) {
        (Some(then), Some(otherwise)) => {
            let choice = logic.lut([top, then, otherwise], |[top, then, otherwise]| select(top, then, otherwise));
            logic.fuse(choice)
        }
        _ => then.or(otherwise).unwrap_or(Lit::ZERO),
    }
}
