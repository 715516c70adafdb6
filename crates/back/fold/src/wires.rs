//! Values of a spec's types on wires.

use nngen_layers::Range;
use nngen_rtl::{Bits, Expr};
use nngen_spec::{Int, Type};

pub fn bits(ty: Type) -> usize {
    ty.bits() as usize
}

pub fn constant(value: &Int, ty: Type) -> Expr {
    if ty == Type::Bipolar { Expr::truth(*value > Int::ZERO) } else { Expr::constant(value.clone(), bits(ty)) }
}

/// The same value in another type that holds it.
pub fn convert(wires: &Expr, from: Type, to: Type) -> Expr {
    let number = match from {
        _ if from == to => return wires.unsigned(),
        Type::Bipolar => Expr::concat([Expr::truth(true), !wires]).signed(),
        Type::Signed(_) => wires.signed(),
        Type::Unsigned(_) => wires.unsigned(),
    };
    number.resize(bits(to)).unsigned()
}

/// Converts each of the values that lie side by side.
pub fn convert_all(wires: &Expr, from: Type, to: Type) -> Expr {
    Expr::concat(split(wires, from).map(|value| convert(&value, from, to)))
}

/// The values that lie side by side.
pub fn split(wires: &Expr, ty: Type) -> impl Iterator<Item = Expr> {
    (0..wires.width() / bits(ty)).map(move |at| wires.field(at, bits(ty)))
}

/// The type if it holds the value too, and otherwise the narrowest that holds both.
pub fn widened(ty: Type, value: &Int) -> Type {
    if ty.contains(value) { ty } else { Range::of(ty).union(Range::only(value.clone())).ty() }
}

/// Numbers side by side in one word, the first lowest.
pub fn pack<'a>(values: impl DoubleEndedIterator<Item = &'a Int>, width: usize) -> Bits {
    values.rev().fold(Bits::ZERO, |word, value| word << width | nngen_rtl::Type::from(width).bits_of(value))
}
