//! Adder trees and products.

use std::collections::BTreeMap;

use nngen_graph::signed_digits;
use nngen_rtl::Expr;
use nngen_spec::Int;

use super::gates::Gate;
use super::{Builder, Range, spelled};
use crate::circuit::Formula;
use crate::cost::Cost;
use crate::word::{Word, type_of};

/// An operand of an adder tree.
#[derive(Clone)]
struct Addend {
    word: Word,
    /// A weight that is a power of two costs only wiring.
    shift: usize,
    is_negative: bool,
    /// How many levels of the tree lie behind it.
    depth: usize,
}

impl Addend {
    fn range(&self) -> Range {
        let (low, high) = (&self.word.low << self.shift, &self.word.high << self.shift);
        if self.is_negative { (-high, -low) } else { (low, high) }
    }
}

impl Builder<'_> {
    /// Adds up the operands that share a weight, multiplies each group once, and adds up the products.
    pub(super) fn linear(&mut self, terms: &[(Word, Int)], constant: &Int) -> Word {
        if let [(bit, weight)] = terms
            && bit.is_bit()
            && (weight, constant) == (&Int::NEG_ONE, &Int::ONE)
        {
            return self.gate("not", Gate::And, vec![(bit.clone(), true)]);
        }
        let mut constant = constant.clone();
        let mut groups: BTreeMap<Int, Vec<Addend>> = BTreeMap::new();
        for (word, weight) in terms {
            if word.wire.is_none() {
                constant += &word.low * weight;
                continue;
            }
            let addend = Addend { word: word.clone(), shift: 0, is_negative: *weight < Int::ZERO, depth: 0 };
            groups.entry(weight * weight.signum()).or_default().push(addend);
        }
        let mut addends = Vec::new();
        for (weight, group) in groups {
            if weight.is_one() {
                addends.extend(group);
                continue;
            }
            let (role, is_shared) = (format!("weight_{}", spelled(&weight)), group.len() == 1);
            let group = self.reduce(&format!("{role}_part"), group);
            let total = self.add(&format!("{role}_inputs"), group);
            let role = (!is_shared).then(|| format!("{role}_term"));
            addends.push(match signed_digits(&weight)[..] {
                [(shift, _)] => Addend { shift, ..total },
                _ => Addend { word: self.times(role, &total.word, &weight), depth: total.depth + 1, ..total },
            });
        }
        if addends.is_empty() {
            return Word::constant(constant);
        }
        if !constant.is_zero() {
            let word = Word::constant(&constant * constant.signum());
            addends.push(Addend { word, shift: 0, is_negative: constant < Int::ZERO, depth: 0 });
        }
        let addends = self.reduce("part", addends);
        let sum = match &addends[..] {
            [Addend { word, shift: 0, is_negative: false, .. }] => return word.clone(),
            _ => self.adder("sum", addends),
        };
        if terms.len() > 2 || terms.iter().any(|(_, weight)| !(weight * weight).is_one()) {
            let terms = terms.iter().filter_map(|(word, weight)| Some((word.wire?, weight.clone()))).collect();
            self.circuit.wires[sum.wire.expect("an adder has a wire")].formula = Some(Formula { terms, constant });
        }
        sum
    }

    /// Adds the earliest and narrowest addends in groups until one adder can take the rest.
    fn reduce(&mut self, role: &str, addends: Vec<Addend>) -> Vec<Addend> {
        let entry = |order: usize, addend: Addend| {
            ((addend.depth, addend.word.width() + addend.shift, addend.is_negative, order), addend)
        };
        let mut queue: BTreeMap<_, _> = addends.into_iter().enumerate().map(|(order, a)| entry(order, a)).collect();
        let mut made = queue.len();
        loop {
            // Three bits make one full adder.
            let starts_with_bits = queue.values().take(3).all(|addend| addend.word.is_bit());
            let fan_in = if self.is_pipelined { 2 + usize::from(starts_with_bits) } else { 4 };
            if queue.len() <= fan_in {
                return queue.into_values().collect();
            }
            let taken = fan_in.min(queue.len() + 1 - fan_in);
            let group = std::iter::from_fn(|| queue.pop_first()).take(taken).map(|(_, addend)| addend).collect();
            queue.extend([entry(made, self.add(role, group))]);
            made += 1;
        }
    }

    /// One adder. If all are to be subtracted, it adds them up and the total is to be subtracted.
    fn add(&mut self, role: &str, mut addends: Vec<Addend>) -> Addend {
        if addends.len() == 1 {
            return addends.remove(0);
        }
        let is_negative = addends.iter().all(|addend| addend.is_negative);
        addends.iter_mut().for_each(|addend| addend.is_negative ^= is_negative);
        let depth = 1 + addends.iter().map(|addend| addend.depth).max().unwrap_or(0);
        Addend { word: self.adder(role, addends), shift: 0, is_negative, depth }
    }

    fn adder(&mut self, role: &str, mut addends: Vec<Addend>) -> Word {
        addends.sort_by_key(|addend| (addend.is_negative, addend.word.wire.is_none()));
        let ranges = addends.iter().map(Addend::range);
        let range = ranges.fold((Int::ZERO, Int::ZERO), |a, b| (a.0 + b.0, a.1 + b.1));
        let ty = type_of(&range.0, &range.1);
        let add = |total: Option<Expr>, addend: &Addend| {
            let operand = addend.word.shifted_left(addend.shift, ty);
            Some(match (total, addend.is_negative) {
                (None, false) => operand,
                (None, true) => -operand,
                (Some(total), false) => total + operand,
                (Some(total), true) => total - operand,
            })
        };
        let expression = addends.iter().fold(None, add).expect("an adder has operands");
        let bits = addends.iter().map(|addend| addend.word.live_bits()).sum();
        self.wire(role, range, expression, Cost::adder(addends.len(), bits, ty.width))
    }

    /// A wire times a weight above 1. Without a role of its own, the product is shared among neurons.
    fn times(&mut self, role: Option<String>, word: &Word, weight: &Int) -> Word {
        let range = (&word.low * weight, &word.high * weight);
        let ty = type_of(&range.0, &range.1);
        let expression = Expr::constant(weight.clone(), ty) * word.to(ty);
        let cost = Cost::multiplier(weight.clone().into_parts().1.count_ones(), word.width(), ty.width);
        let from = word.wire.expect("constants are folded");
        match role {
            Some(role) => self.wire(&role, range, expression, cost),
            None => self.derived(from, &format!("times_{}", spelled(weight)), range, expression, cost),
        }
    }

    pub(super) fn multiply(&mut self, left: &Word, right: &Word, range: Range) -> Word {
        let ty = type_of(&range.0, &range.1);
        let factors = nngen_rtl::Type { is_signed: left.is_signed() || right.is_signed(), ..ty };
        let cost =
            Cost::gates(2, left.width() * right.width()).then(Cost::multiplier(left.width(), right.width(), ty.width));
        self.wire("product", range, (left.to(factors) * right.to(factors)).cast(ty.is_signed), cost)
    }
}
