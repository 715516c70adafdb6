//! Expressions that only move bits about, and so cost no logic.

use std::sync::Arc;

use itertools::Itertools;

use crate::expr::{Binary, Node, Unary};
use crate::{Bits, Expr, Type};

impl Expr {
    /// The parts side by side, the first lowest, as an unsigned value.
    pub fn concat(parts: impl IntoIterator<Item = Expr>) -> Expr {
        let flat = parts.into_iter().filter(|part| part.width() > 0).flat_map(Self::into_parts);
        let mut parts = flat.coalesce(Self::joined).collect_vec();
        match parts.len() {
            0 => Expr::zeros(0),
            1 => parts.remove(0).unsigned(),
            _ => Expr { ty: parts.iter().map(Expr::width).sum::<usize>().into(), node: Node::Concat(parts.into()) },
        }
    }

    fn into_parts(self) -> Vec<Expr> {
        match &self.node {
            Node::Concat(parts) => parts.to_vec(),
            Node::Unary(Unary::Cast, inner) => Expr::clone(inner).into_parts(),
            Node::Unary(Unary::Extend, inner) => inner.padded(self.width()).into_parts(),
            _ => vec![self],
        }
    }

    /// Two neighbours as one constant or one slice, if they are that.
    fn joined(low: Expr, high: Expr) -> Result<Expr, (Expr, Expr)> {
        let ty = Type::from(low.width() + high.width());
        match (&low.node, &high.node) {
            (Node::Constant(lower), Node::Constant(upper)) => {
                Ok(Expr { ty, node: Node::Constant(upper << low.width() | lower) })
            }
            (Node::Slice { signal, low: start }, Node::Slice { signal: other, low: next })
                if signal == other && start + low.width() == *next =>
            {
                Ok(Expr { ty, node: low.node })
            }
            _ => Err((low, high)),
        }
    }

    /// `width` bits from bit `low` up, as an unsigned value.
    ///
    /// # Panics
    /// Verilog can slice only what has a name, so the result of arithmetic must be given a wire first.
    #[track_caller]
    pub fn slice(&self, low: usize, width: usize) -> Expr {
        assert!(low + width <= self.width(), "bits {low}..{} of a value of {} bits", low + width, self.width());
        if width == self.width() {
            return self.unsigned();
        }
        let ty = Type::from(width);
        match &self.node {
            _ if width == 0 => Expr::zeros(0),
            Node::Constant(bits) => Expr { ty, node: Node::Constant((bits >> low) & Bits::ones(width)) },
            Node::Slice { signal, low: start } => Expr { ty, node: Node::Slice { signal: *signal, low: start + low } },
            Node::Concat(parts) => {
                let starts = parts.iter().scan(0, |next, part| Some(std::mem::replace(next, *next + part.width())));
                let overlap = |(part, start): (&Expr, usize)| {
                    let (first, end) = (low.max(start), (low + width).min(start + part.width()));
                    (first < end).then(|| part.slice(first - start, end - first))
                };
                Expr::concat(parts.iter().zip(starts).filter_map(overlap))
            }
            Node::Unary(Unary::Cast, operand) => operand.slice(low, width),
            Node::Unary(Unary::Repeat, bit) => bit.repeat(width),
            Node::Unary(Unary::Extend, operand) => operand.padded(self.width()).slice(low, width),
            Node::Unary(Unary::Not, operand) => Expr::unary(Unary::Not, operand.slice(low, width), ty),
            Node::Binary(operator @ (Binary::And | Binary::Or | Binary::Xor), pair) => {
                let pair = pair.each_ref().map(|operand| operand.slice(low, width));
                Expr { ty, node: Node::Binary(*operator, Arc::new(pair)) }
            }
            Node::Select(three) => {
                let [condition, then, otherwise] = &**three;
                let three = [condition.clone(), then.slice(low, width), otherwise.slice(low, width)];
                Expr { ty, node: Node::Select(Arc::new(three)) }
            }
            Node::Unary(Unary::Negate | Unary::All | Unary::Any, _)
            | Node::Binary(Binary::Add | Binary::Subtract | Binary::Multiply, _)
            | Node::Pick { .. }
            | Node::Read { .. }
            | Node::Compare(..)
            | Node::Shift(..) => panic!("give this value a wire before slicing it: {self:?}"),
        }
    }

    #[track_caller]
    pub fn bit(&self, index: usize) -> Expr {
        self.slice(index, 1)
    }

    /// The highest bit.
    #[track_caller]
    pub fn top(&self) -> Expr {
        self.bit(self.width() - 1)
    }

    /// The `index`th of the fields of `width` bits that lie side by side in this value.
    #[track_caller]
    pub fn field(&self, index: usize, width: usize) -> Expr {
        self.slice(index * width, width)
    }

    /// All but the lowest `count` bits.
    #[track_caller]
    pub fn above(&self, count: usize) -> Expr {
        self.slice(count, self.width() - count)
    }

    /// This shift register after one step, with `newest` at its top and its lowest bits gone.
    #[track_caller]
    pub fn shifted_down(&self, newest: &Expr) -> Expr {
        Expr::concat([self.above(newest.width()), newest.clone()])
    }

    /// This shift register after one step, with `newest` at its bottom and its highest bits gone.
    #[track_caller]
    pub fn shifted_up(&self, newest: &Expr) -> Expr {
        Expr::concat([newest.clone(), self.slice(0, self.width() - newest.width())])
    }

    /// A bit, `count` times over.
    #[track_caller]
    pub fn repeat(&self, count: usize) -> Expr {
        assert_eq!(self.width(), 1, "only a bit is repeated");
        match (&self.node, count) {
            (_, 0) => Expr::zeros(0),
            (_, 1) => self.unsigned(),
            (Node::Constant(bit), _) => Expr { ty: count.into(), node: Node::Constant(bit * Bits::ones(count)) },
            _ => Expr::unary(Unary::Repeat, self.unsigned(), count.into()),
        }
    }

    /// The value in `width` bits: extended by its sign if it is signed, or cut to its low bits.
    #[track_caller]
    pub fn resize(&self, width: usize) -> Expr {
        let ty = Type { width, ..self.ty };
        match &self.node {
            _ if width <= self.width() => self.slice(0, width).cast(ty.is_signed),
            Node::Constant(bits) => Expr::constant(self.ty.value_of(bits), ty),
            Node::Unary(Unary::Extend, operand) if operand.ty.is_signed == ty.is_signed => operand.resize(width),
            _ => {
                // Printing the extension needs the sign bit, so a value that has none to give is refused now.
                self.padded(width);
                Expr::unary(Unary::Extend, self.clone(), ty)
            }
        }
    }

    /// The extension to `width` bits, spelt out.
    #[track_caller]
    pub(crate) fn padded(&self, width: usize) -> Expr {
        let extra = width - self.width();
        Expr::concat([self.clone(), if self.ty.is_signed { self.top().repeat(extra) } else { Expr::zeros(extra) }])
    }

    /// The same bits, read as two's complement.
    pub fn signed(&self) -> Expr {
        self.cast(true)
    }

    /// The same bits, read without a sign.
    pub fn unsigned(&self) -> Expr {
        self.cast(false)
    }

    pub fn cast(&self, is_signed: bool) -> Expr {
        let ty = Type { is_signed, ..self.ty };
        match &self.node {
            _ if ty == self.ty => self.clone(),
            Node::Constant(_) | Node::Slice { .. } => Expr { ty, node: self.node.clone() },
            Node::Unary(Unary::Cast, operand) => operand.cast(is_signed),
            _ => Expr::unary(Unary::Cast, self.clone(), ty),
        }
    }
}
