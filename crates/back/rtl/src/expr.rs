//! Expressions and their types.

use std::sync::Arc;

use crate::{Bits, Int};

/// A width, and whether the bits are in two's complement. A plain width converts to the unsigned type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Type {
    pub width: usize,
    pub is_signed: bool,
}

impl Type {
    pub const BIT: Self = Self { width: 1, is_signed: false };

    pub fn signed(width: usize) -> Self {
        Self { width, is_signed: true }
    }

    /// The low bits of a number.
    pub fn bits_of(self, value: &Int) -> Bits {
        Bits::try_from(value & ((Int::ONE << self.width) - Int::ONE)).expect("a masked number has no sign")
    }

    /// The number that these bits stand for.
    pub fn value_of(self, bits: &Bits) -> Int {
        let is_negative = self.is_signed && dashu_int::ops::BitTest::bit(bits, self.width - 1);
        if is_negative { Int::from(bits.clone()) - (Int::ONE << self.width) } else { bits.clone().into() }
    }
}

impl From<usize> for Type {
    fn from(width: usize) -> Self {
        Self { width, is_signed: false }
    }
}

/// The fewest bits, and at least one, that number this many things.
pub fn index_bits(count: usize) -> usize {
    count.max(2).next_power_of_two().ilog2() as usize
}

/// A port, wire or register of one module.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SignalId(pub usize);

/// A value within one module. It is cheap to clone, and each use is logic of its own: share logic by giving it a
/// [wire](crate::Module::wire).
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Expr {
    pub(crate) ty: Type,
    pub(crate) node: Node,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Node {
    Constant(Bits),
    /// The bits of a signal from `low` up.
    Slice {
        signal: SignalId,
        low: usize,
    },
    /// The bit of a signal that the operand numbers.
    Pick {
        signal: SignalId,
        index: Arc<Expr>,
    },
    /// A word of the module's memory with this number.
    Read {
        memory: usize,
        address: Arc<Expr>,
    },
    /// The first part lowest.
    Concat(Arc<[Expr]>),
    Unary(Unary, Arc<Expr>),
    Binary(Binary, Arc<[Expr; 2]>),
    Compare(Relation, Arc<[Expr; 2]>),
    /// The value and the distance. A right shift of a signed value is arithmetic.
    Shift(Direction, Arc<[Expr; 2]>),
    /// The condition, the value if it is high, and the value if it is low.
    Select(Arc<[Expr; 3]>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Unary {
    Not,
    Negate,
    All,
    Any,
    /// One bit, as often as the type is wide.
    Repeat,
    /// The same number in a wider type.
    Extend,
    /// The same bits with the other signedness.
    Cast,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Binary {
    And,
    Or,
    Xor,
    Add,
    Subtract,
    Multiply,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Relation {
    Equal,
    Unequal,
    Below,
    AtLeast,
    Above,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Direction {
    Left,
    Right,
}

impl Expr {
    /// The value, modulo 2 to the width.
    pub fn constant(value: impl Into<Int>, ty: impl Into<Type>) -> Self {
        let ty = ty.into();
        Self { ty, node: Node::Constant(ty.bits_of(&value.into())) }
    }

    /// Zeros. A width of 0 is allowed, and vanishes in a [concatenation](Self::concat).
    pub fn zeros(width: usize) -> Self {
        Self { ty: width.into(), node: Node::Constant(Bits::ZERO) }
    }

    pub fn truth(is_high: bool) -> Self {
        Self { ty: Type::BIT, node: Node::Constant(is_high.into()) }
    }

    /// A whole signal. [`Module`](crate::Module) makes these, unless they stand for signals that are still to be
    /// [substituted](Self::substitute).
    pub fn signal(signal: SignalId, ty: Type) -> Self {
        Self { ty, node: Node::Slice { signal, low: 0 } }
    }

    pub(crate) fn unary(operator: Unary, operand: Expr, ty: Type) -> Self {
        Self { ty, node: Node::Unary(operator, Arc::new(operand)) }
    }

    pub fn ty(&self) -> Type {
        self.ty
    }

    pub fn width(&self) -> usize {
        self.ty.width
    }

    pub fn as_constant(&self) -> Option<Int> {
        if let Node::Constant(bits) = &self.node { Some(self.ty.value_of(bits)) } else { None }
    }

    /// The signal of which this is a slice.
    pub fn as_signal(&self) -> Option<SignalId> {
        if let Node::Slice { signal, .. } = self.node { Some(signal) } else { None }
    }

    pub(crate) fn operands(&self) -> &[Expr] {
        match &self.node {
            Node::Constant(_) | Node::Slice { .. } => &[],
            Node::Pick { index: operand, .. } | Node::Read { address: operand, .. } | Node::Unary(_, operand) => {
                std::slice::from_ref(operand)
            }
            Node::Concat(parts) => parts,
            Node::Binary(_, pair) | Node::Compare(_, pair) | Node::Shift(_, pair) => &pair[..],
            Node::Select(three) => &three[..],
        }
    }

    /// Every signal that is read, as often as it is read.
    pub fn reads(&self) -> Vec<SignalId> {
        let (mut reads, mut pending) = (Vec::new(), vec![self]);
        while let Some(expr) = pending.pop() {
            if let Node::Slice { signal, .. } | Node::Pick { signal, .. } = expr.node {
                reads.push(signal);
            }
            pending.extend(expr.operands().iter().rev());
        }
        reads
    }

    /// The same expression with a slice of another signal, of the same width, in place of each signal.
    pub fn substitute(&self, replacement: &impl Fn(SignalId) -> Expr) -> Expr {
        let inner = |expr: &Expr| expr.substitute(replacement);
        let node = match &self.node {
            Node::Constant(_) => return self.clone(),
            Node::Slice { signal, low } => {
                return replacement(*signal).slice(*low, self.width()).cast(self.ty.is_signed);
            }
            Node::Pick { signal, index } => Node::Pick {
                signal: replacement(*signal).as_signal().expect("only a signal can be indexed"),
                index: Arc::new(inner(index)),
            },
            Node::Read { memory, address } => Node::Read { memory: *memory, address: Arc::new(inner(address)) },
            Node::Concat(parts) => Node::Concat(parts.iter().map(inner).collect()),
            Node::Unary(operator, operand) => Node::Unary(*operator, Arc::new(inner(operand))),
            Node::Binary(operator, pair) => Node::Binary(*operator, Arc::new(pair.each_ref().map(inner))),
            Node::Compare(relation, pair) => Node::Compare(*relation, Arc::new(pair.each_ref().map(inner))),
            Node::Shift(direction, pair) => Node::Shift(*direction, Arc::new(pair.each_ref().map(inner))),
            Node::Select(three) => Node::Select(Arc::new(three.each_ref().map(inner))),
        };
        Expr { ty: self.ty, node }
    }
}

impl Binary {
    /// Whether the two can stand in one row without parentheses, as in `a + b - c` and `a & b & c`.
    pub(crate) fn chains_with(self, other: Binary) -> bool {
        let is_sum = |operator| matches!(operator, Binary::Add | Binary::Subtract);
        is_sum(self) && is_sum(other) || self == other && self != Binary::Multiply
    }
}
