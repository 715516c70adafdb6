//! Words made of named fields, each as narrow as its values allow.

use std::ops::{Index, Range};

use itertools::Itertools;
use nngen_rtl::{Bits, Expr, Module, Type};

/// The value of each field that matters in one word.
pub type Record = Vec<(&'static str, i128)>;

#[derive(Clone, Debug, Default)]
pub struct Format {
    fields: Vec<Field>,
}

#[derive(Clone, Debug)]
struct Field {
    name: &'static str,
    ty: Type,
    /// Its value, if that is the same in every word. It then takes no bits.
    constant: Option<i128>,
}

/// A wire for each field. One that no record has is a zero.
pub struct Fields {
    wires: Vec<(&'static str, Expr)>,
    zero: Expr,
}

/// The narrowest type that holds both numbers.
pub fn type_of(low: i128, high: i128) -> Type {
    let bits = |value: i128| (128 - value.max(!value).leading_zeros()) as usize;
    if low < 0 { Type::signed(bits(low).max(bits(high)) + 1) } else { Type::from(bits(high).max(1)) }
}

impl Format {
    /// The narrowest format for these records.
    pub fn of<'a>(records: impl IntoIterator<Item = &'a Record>) -> Self {
        let mut ranges: Vec<(&'static str, i128, i128)> = Vec::new();
        for &(name, value) in records.into_iter().flatten() {
            match ranges.iter_mut().find(|range| range.0 == name) {
                Some((_, low, high)) => (*low, *high) = (value.min(*low), value.max(*high)),
                None => ranges.push((name, value, value)),
            }
        }
        let field = |(name, low, high)| Field { name, ty: type_of(low, high), constant: (low == high).then_some(low) };
        Self { fields: ranges.into_iter().map(field).collect() }
    }

    fn stored(&self) -> impl Iterator<Item = &Field> {
        self.fields.iter().filter(|field| field.constant.is_none())
    }

    pub fn bits(&self) -> usize {
        self.stored().map(|field| field.ty.width).sum()
    }

    /// The bits of a field's values, even if they are all the same.
    pub fn width(&self, name: &str) -> usize {
        self.fields.iter().find(|field| field.name == name).map_or(0, |field| field.ty.width)
    }

    /// The bits of the word that a field takes, which are none if it is constant.
    pub fn span(&self, name: &str) -> Range<usize> {
        let size = |field: &Field| if field.constant.is_some() { 0 } else { field.ty.width };
        let low = self.fields.iter().take_while(|field| field.name != name).map(size).sum();
        low..low + self.fields.iter().find(|field| field.name == name).map_or(0, size)
    }

    /// Whether a field is ever other than zero.
    pub fn uses(&self, name: &str) -> bool {
        self.fields.iter().any(|field| field.name == name && field.constant != Some(0))
    }

    pub fn pack(&self, record: &Record) -> Bits {
        let (mut word, mut low) = (Bits::ZERO, 0);
        for field in self.stored() {
            if let Some((_, value)) = record.iter().find(|(name, _)| *name == field.name) {
                word |= field.ty.bits_of(&(*value).into()) << low;
            }
            low += field.ty.width;
        }
        word
    }

    pub fn unpack(&self, module: &mut Module, prefix: &str, word: &Expr) -> Fields {
        let mut low = 0;
        let mut wire = |field: &Field| match field.constant {
            Some(value) => Expr::constant(value, field.ty),
            None => {
                low += field.ty.width;
                let bits = word.slice(low - field.ty.width, field.ty.width).cast(field.ty.is_signed);
                module.wire(&format!("{prefix}_{}", field.name), bits)
            }
        };
        Fields { wires: self.fields.iter().map(|field| (field.name, wire(field))).collect(), zero: Expr::zeros(1) }
    }

    /// The stored fields from the lowest bit up, as in `bias i20, flips u1`.
    pub fn describe(&self) -> String {
        let one =
            |field: &Field| format!("{} {}{}", field.name, if field.ty.is_signed { 'i' } else { 'u' }, field.ty.width);
        self.stored().map(one).join(", ")
    }
}

impl Index<&str> for Fields {
    type Output = Expr;
    fn index(&self, name: &str) -> &Expr {
        self.wires.iter().find(|(own, _)| *own == name).map_or(&self.zero, |(_, wire)| wire)
    }
}
