//! Gates, arithmetic, comparisons and multiplexers. Constant operands that settle a result are folded away, so a
//! generator needs no special case for a counter of one or an enable that is always high.

use std::ops::{Add, BitAnd, BitOr, BitXor, Mul, Neg, Not, Sub};
use std::sync::Arc;

use crate::expr::{Binary, Direction, Node, Relation, Unary};
use crate::{Bits, Expr, Int, Type};

/// An expression, or an integer that takes its type from where it is used.
pub trait Operand {
    /// Its own type, if it has one.
    fn own_type(&self) -> Option<Type>;
    /// # Panics
    /// If an expression has another width, or an integer does not fit.
    fn typed(self, ty: Type) -> Expr;
}

impl Operand for &Expr {
    fn own_type(&self) -> Option<Type> {
        Some(self.ty)
    }

    #[track_caller]
    fn typed(self, ty: Type) -> Expr {
        assert_eq!(self.width(), ty.width, "the widths differ at {self:?}");
        self.cast(ty.is_signed)
    }
}

impl Operand for Expr {
    fn own_type(&self) -> Option<Type> {
        Some(self.ty)
    }

    #[track_caller]
    fn typed(self, ty: Type) -> Expr {
        (&self).typed(ty)
    }
}

macro_rules! integer_operands {
    ($($integer:ty),*) => {$(
        impl Operand for $integer {
            fn own_type(&self) -> Option<Type> {
                None
            }

            #[track_caller]
            fn typed(self, ty: Type) -> Expr {
                let value = Int::from(self);
                let constant = Expr::constant(value.clone(), ty);
                assert!(constant.as_constant().as_ref() == Some(&value), "{value} does not fit {ty:?}");
                constant
            }
        }
    )*};
}
integer_operands!(bool, i32, i64, usize, Int);

impl Expr {
    fn is_zeros(&self) -> bool {
        matches!(&self.node, Node::Constant(bits) if bits.is_zero())
    }

    fn is_ones(&self) -> bool {
        matches!(&self.node, Node::Constant(bits) if *bits == Bits::ones(self.width()))
    }

    /// The result has this operand's type.
    #[track_caller]
    fn binary(&self, operator: Binary, other: impl Operand) -> Expr {
        let (left, right) = (self.clone(), other.typed(self.ty));
        if let (Some(left), Some(right)) = (left.as_constant(), right.as_constant()) {
            return Expr::constant(operator.apply(left, right), self.ty);
        }
        match operator {
            Binary::And if left.is_zeros() || right.is_ones() => left,
            Binary::And if right.is_zeros() || left.is_ones() => right,
            Binary::Or if left.is_ones() => left,
            Binary::Or if right.is_ones() => right,
            Binary::Or | Binary::Xor | Binary::Add | Binary::Subtract if right.is_zeros() => left,
            Binary::Or | Binary::Xor | Binary::Add if left.is_zeros() => right,
            Binary::Xor if right.is_ones() => !left,
            _ => Expr { ty: self.ty, node: Node::Binary(operator, Arc::new([left, right])) },
        }
    }

    #[track_caller]
    fn compare(&self, relation: Relation, other: impl Operand) -> Expr {
        let is_ordered = !matches!(relation, Relation::Equal | Relation::Unequal);
        assert!(!is_ordered || other.own_type().is_none_or(|ty| ty == self.ty), "an order needs operands of one type");
        let right = other.typed(self.ty);
        match (self.as_constant(), right.as_constant(), relation) {
            (Some(left), Some(right), _) => Expr::truth(relation.holds(&left, &right)),
            (.., Relation::Unequal) if self.width() == 1 => self.unsigned() ^ right,
            (.., Relation::Equal) if self.width() == 1 => self.unsigned() ^ !right,
            // Linters object to a comparison that the type settles.
            (.., Relation::AtLeast) if !self.ty.is_signed && right.is_zeros() => Expr::truth(true),
            (.., Relation::Below) if !self.ty.is_signed && right.is_zeros() => Expr::truth(false),
            (.., Relation::Above) if !self.ty.is_signed && right.is_ones() => Expr::truth(false),
            _ => Expr { ty: Type::BIT, node: Node::Compare(relation, Arc::new([self.clone(), right])) },
        }
    }

    #[track_caller]
    pub fn equals(&self, other: impl Operand) -> Expr {
        self.compare(Relation::Equal, other)
    }

    #[track_caller]
    pub fn differs_from(&self, other: impl Operand) -> Expr {
        self.compare(Relation::Unequal, other)
    }

    #[track_caller]
    pub fn is_below(&self, other: impl Operand) -> Expr {
        self.compare(Relation::Below, other)
    }

    #[track_caller]
    pub fn is_at_least(&self, other: impl Operand) -> Expr {
        self.compare(Relation::AtLeast, other)
    }

    #[track_caller]
    pub fn is_above(&self, other: impl Operand) -> Expr {
        self.compare(Relation::Above, other)
    }

    /// Whether every bit is high.
    pub fn all(&self) -> Expr {
        self.reduce(Unary::All, self.is_ones())
    }

    /// Whether any bit is high.
    pub fn any(&self) -> Expr {
        self.reduce(Unary::Any, !self.is_zeros())
    }

    fn reduce(&self, operator: Unary, if_constant: bool) -> Expr {
        match self.node {
            Node::Constant(_) => Expr::truth(if_constant),
            _ if self.width() == 1 => self.unsigned(),
            _ => Expr::unary(operator, self.unsigned(), Type::BIT),
        }
    }

    /// A multiplexer: `then` while this bit is high, and otherwise `otherwise`. Two integers make a bit.
    #[track_caller]
    pub fn select(&self, then: impl Operand, otherwise: impl Operand) -> Expr {
        let ty = then.own_type().or(otherwise.own_type()).unwrap_or(Type::BIT);
        let (condition, then, otherwise) = (self.typed(Type::BIT), then.typed(ty), otherwise.typed(ty));
        match () {
            _ if condition.is_ones() || then == otherwise => then,
            _ if condition.is_zeros() => otherwise,
            _ if ty == Type::BIT && then.is_ones() => condition | otherwise,
            _ if ty == Type::BIT && then.is_zeros() => !condition & otherwise,
            _ if ty == Type::BIT && otherwise.is_ones() => !condition | then,
            _ if ty == Type::BIT && otherwise.is_zeros() => condition & then,
            _ => Expr { ty, node: Node::Select(Arc::new([condition, then, otherwise])) },
        }
    }

    /// A tree of multiplexers: the choice that this value numbers. Beyond the choices, it gives any of them.
    #[track_caller]
    pub fn choose(&self, choices: &[Expr]) -> Expr {
        if let [only] = choices {
            return only.clone();
        }
        let bit = crate::index_bits(choices.len()) - 1;
        let (lower, upper) = choices.split_at(1 << bit);
        self.bit(bit).select(self.choose(upper), self.choose(lower))
    }

    /// The bit of this whole signal that `index` numbers. The signal has a bit for every value of the index.
    #[track_caller]
    pub fn pick(&self, index: &Expr) -> Expr {
        let Node::Slice { signal, low: 0 } = self.node else { panic!("only a whole signal can be indexed") };
        assert_eq!(self.width(), 1 << index.width(), "an index must reach every bit, and no further");
        Expr { ty: Type::BIT, node: Node::Pick { signal, index: Arc::new(index.unsigned()) } }
    }

    /// A barrel shifter.
    pub fn shift_left(&self, distance: &Expr) -> Expr {
        Expr { ty: self.ty, node: Node::Shift(Direction::Left, Arc::new([self.clone(), distance.unsigned()])) }
    }

    /// A barrel shifter, which keeps the sign of a signed value.
    pub fn shift_right(&self, distance: &Expr) -> Expr {
        Expr { ty: self.ty, node: Node::Shift(Direction::Right, Arc::new([self.clone(), distance.unsigned()])) }
    }
}

impl Binary {
    pub(crate) fn apply(self, left: Int, right: Int) -> Int {
        match self {
            Binary::And => left & right,
            Binary::Or => left | right,
            Binary::Xor => left ^ right,
            Binary::Add => left + right,
            Binary::Subtract => left - right,
            Binary::Multiply => left * right,
        }
    }
}

impl Relation {
    pub(crate) fn holds(self, left: &Int, right: &Int) -> bool {
        match self {
            Relation::Equal => left == right,
            Relation::Unequal => left != right,
            Relation::Below => left < right,
            Relation::AtLeast => left >= right,
            Relation::Above => left > right,
        }
    }
}

macro_rules! binary_operators {
    ($($name:ident $method:ident $operator:ident),*) => {$(
        impl<T: Operand> $name<T> for &Expr {
            type Output = Expr;
            #[track_caller]
            fn $method(self, other: T) -> Expr {
                self.binary(Binary::$operator, other)
            }
        }

        impl<T: Operand> $name<T> for Expr {
            type Output = Expr;
            #[track_caller]
            fn $method(self, other: T) -> Expr {
                self.binary(Binary::$operator, other)
            }
        }
    )*};
}
binary_operators!(BitAnd bitand And, BitOr bitor Or, BitXor bitxor Xor, Add add Add, Sub sub Subtract, Mul mul Multiply);

impl Not for &Expr {
    type Output = Expr;
    fn not(self) -> Expr {
        match &self.node {
            Node::Constant(bits) => Expr { ty: self.ty, node: Node::Constant(bits ^ Bits::ones(self.width())) },
            Node::Unary(Unary::Not, operand) => Expr::clone(operand),
            _ => Expr::unary(Unary::Not, self.clone(), self.ty),
        }
    }
}

impl Not for Expr {
    type Output = Expr;
    fn not(self) -> Expr {
        !&self
    }
}

impl Neg for Expr {
    type Output = Expr;
    fn neg(self) -> Expr {
        let ty = self.ty;
        self.as_constant().map_or_else(|| Expr::unary(Unary::Negate, self, ty), |value| Expr::constant(-value, ty))
    }
}
