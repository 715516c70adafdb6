//! Gates and comparisons.

use nngen_graph::{NodeId, Op};
use nngen_rtl::Expr;
use nngen_spec::Int;

use super::Builder;
use crate::cost::Cost;
use crate::word::{Word, type_of};

#[derive(Clone, Copy, PartialEq)]
pub enum Gate {
    And,
    Or,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Relation {
    AtLeast,
    Above,
    Equal,
}

/// A bit, and whether it is inverted.
pub type Literal = (Word, bool);

impl Builder<'_> {
    /// A gate with any number of inputs, as a tree of narrow ones.
    pub(super) fn gate(&mut self, role: &str, gate: Gate, mut literals: Vec<Literal>) -> Word {
        let decides = gate == Gate::Or;
        if literals.iter().any(|(bit, inverted)| bit.wire.is_none() && (bit.low.is_one() != *inverted) == decides) {
            return Word::constant(decides);
        }
        literals.retain(|(bit, _)| bit.wire.is_some());
        let fan_in = if self.is_pipelined { 4 } else { 8 };
        while literals.len() > fan_in {
            let parts = literals.chunks(fan_in).map(|part| self.gate(&format!("{role}_part"), gate, part.to_vec()));
            literals = parts.map(|part| (part, false)).collect();
        }
        match &literals[..] {
            [] => Word::constant(!decides),
            [(bit, false)] => bit.clone(),
            _ => {
                let operands = literals.iter().map(|(bit, inverted)| bit.expr() ^ *inverted);
                let expression =
                    operands.reduce(|a, b| if decides { a | b } else { a & b }).expect("there are literals");
                self.wire(role, (Int::ZERO, Int::ONE), expression, Cost::gates(literals.len(), 1))
            }
        }
    }

    pub(super) fn at_least(&mut self, role: &str, sum: NodeId, threshold: &Int) -> Word {
        if let Op::Linear { terms, .. } = &self.graph[sum].op
            && let needed = threshold - &self.graph[sum].low
            && terms.iter().all(|(id, weight)| self.graph[*id].is_bit() && weight * weight.signum() >= needed)
        {
            return self.gate(
                role,
                Gate::Or,
                terms.iter().map(|(id, weight)| (self.word(*id), *weight < Int::ZERO)).collect(),
            );
        }
        match self.as_difference(sum) {
            Some((left, right)) if threshold.is_zero() => self.compare(role, &left, Relation::AtLeast, &right),
            Some((left, right)) if threshold.is_one() => self.compare(role, &left, Relation::Above, &right),
            _ => self.compare(role, &self.word(sum), Relation::AtLeast, &Word::constant(threshold.clone())),
        }
    }

    pub(super) fn equals(&mut self, role: &str, sum: NodeId, constant: &Int) -> Word {
        let difference = self.as_difference(sum).filter(|_| constant.is_zero());
        let (left, right) = difference.unwrap_or_else(|| (self.word(sum), Word::constant(constant.clone())));
        self.compare(role, &left, Relation::Equal, &right)
    }

    fn as_difference(&self, sum: NodeId) -> Option<(Word, Word)> {
        let Op::Linear { terms, constant } = &self.graph[sum].op else { return None };
        let with = |wanted: Int| terms.iter().find(|(_, weight)| *weight == wanted).map(|(id, _)| self.word(*id));
        if terms.len() == 2 && constant.is_zero() { with(Int::ONE).zip(with(Int::NEG_ONE)) } else { None }
    }

    pub(super) fn compare(&mut self, role: &str, left: &Word, relation: Relation, right: &Word) -> Word {
        match comparison(left, relation, right) {
            Ok((expression, cost)) => self.wire(role, (Int::ZERO, Int::ONE), expression, cost),
            Err(holds) => Word::constant(holds),
        }
    }
}

/// The expression and its cost, or the result if the ranges settle it.
pub fn comparison(left: &Word, relation: Relation, right: &Word) -> Result<(Expr, Cost), bool> {
    let (least, greatest) = (&left.low - &right.high, &left.high - &right.low);
    let (always, never) = match relation {
        Relation::AtLeast => (least >= Int::ZERO, greatest < Int::ZERO),
        Relation::Above => (least > Int::ZERO, greatest <= Int::ZERO),
        Relation::Equal => (least.is_zero() && greatest.is_zero(), least > Int::ZERO || greatest < Int::ZERO),
    };
    if always || never {
        return Err(always);
    }
    let (ty, bits) =
        (type_of((&left.low).min(&right.low), (&left.high).max(&right.high)), left.live_bits() + right.live_bits());
    let (left, right) = (left.to(ty), right.to(ty));
    Ok(match relation {
        Relation::AtLeast => (left.is_at_least(right), Cost::comparator(bits, ty.width)),
        Relation::Above => (left.is_above(right), Cost::comparator(bits, ty.width)),
        Relation::Equal => (left.equals(right), Cost::gates(bits, 1)),
    })
}
