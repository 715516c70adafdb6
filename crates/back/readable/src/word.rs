//! Values with their ranges, and their bits at an explicit width.

use nngen_rtl::{Expr, SignalId, Type};
use nngen_spec::Int;

/// A wire or a constant, with its range.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Word {
    pub wire: Option<usize>,
    pub low: Int,
    pub high: Int,
}

/// The narrowest type for a range.
pub fn type_of(low: &Int, high: &Int) -> Type {
    Type { width: nngen_graph::width(low, high), is_signed: *low < Int::ZERO }
}

impl Word {
    pub fn constant(value: impl Into<Int>) -> Word {
        let value = value.into();
        Word { wire: None, low: value.clone(), high: value }
    }

    pub fn ty(&self) -> Type {
        type_of(&self.low, &self.high)
    }

    pub fn width(&self) -> usize {
        self.ty().width
    }

    pub fn is_signed(&self) -> bool {
        self.low < Int::ZERO
    }

    pub fn is_bit(&self) -> bool {
        self.ty() == Type::BIT
    }

    /// The bits that are not constant.
    pub fn live_bits(&self) -> usize {
        self.wire.map_or(0, |_| self.width())
    }

    /// A wire stands in an expression by its index, since its signal depends on the stage that reads it.
    pub fn expr(&self) -> Expr {
        match self.wire {
            Some(id) => Expr::signal(SignalId(id), self.ty()),
            None => Expr::constant(self.low.clone(), self.ty()),
        }
    }

    /// The value, extended or cut to this type.
    pub fn to(&self, ty: Type) -> Expr {
        self.expr().resize(ty.width).cast(ty.is_signed)
    }

    /// The value times `2^shift`, in this type.
    pub fn shifted_left(&self, shift: usize, ty: Type) -> Expr {
        if shift == 0 {
            return self.to(ty);
        }
        let kept = self.expr().resize(ty.width.saturating_sub(shift));
        Expr::concat([Expr::zeros(shift.min(ty.width)), kept]).cast(ty.is_signed)
    }

    /// The floor of the value over `2^shift`, in this type.
    pub fn shifted_right(&self, shift: usize, ty: Type) -> Expr {
        self.expr().resize(shift + ty.width).above(shift).cast(ty.is_signed)
    }
}
