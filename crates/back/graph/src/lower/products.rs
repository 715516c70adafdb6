//! Weighted sums of ANDs: Kobylarz-Bradley neurons and scores.

use itertools::Itertools;
use nngen_layers::Products;

use super::signals::Signals;
use crate::Excess;
use crate::build::{Builder, Form};

pub fn lower(builder: &mut Builder, signals: &mut Signals, products: &Products) -> Result<Form, Excess> {
    let ands = products.terms.iter().map(|(_, bits)| {
        let bits = signals.read(builder, bits);
        builder.all(&bits)
    });
    let ands = ands.collect_vec();
    builder.respond(&products.response, &Form::dot(products.terms.iter().map(|(weight, _)| weight), &ands), 1)
}
