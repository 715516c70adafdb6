//! Weighted sums of ANDs: Kobylarz-Bradley neurons and scores.

use itertools::{Itertools, izip};
use nngen_layers::Products;
use nngen_spec::Int;

use super::signals::Signals;
use super::tree::Tree;
use crate::build::{Builder, Form};
use crate::{Bit, Excess};

/// A lone product of up to this many comparisons is a tree too, and shares their LUTs with other trees.
const SHORT: usize = 4;

pub fn lower(builder: &mut Builder, signals: &mut Signals, products: &Products) -> Result<Form, Excess> {
    let factors = products.terms.iter().map(|(_, bits)| signals.read(builder, bits)).collect_vec();
    let weights = || products.terms.iter().map(|(weight, _)| weight);
    if let Some(mut tree) = tree(builder, izip!(weights(), &factors)) {
        for leaf in tree.leaves() {
            let value = builder.respond(&products.response, &Form::constant(leaf.clone()), 1)?;
            *leaf = value.as_constant().expect("the response to a constant is one").floor();
        }
        return Ok(tree.build(builder));
    }
    let ands = factors.iter().map(|bits| builder.all(bits)).collect_vec();
    builder.respond(&products.response, &Form::dot(weights(), &ands), 1)
}

fn tree<'a>(builder: &mut Builder, terms: impl Iterator<Item = (&'a Int, &'a Vec<Form>)>) -> Option<Tree> {
    let term = |(weight, bits): (&'a Int, &Vec<Form>)| {
        let bits = bits.iter().map(|bit| builder.all(std::slice::from_ref(bit))).collect_vec();
        let open =
            bits.iter().flat_map(|bit| &bit.terms).map(|(node, sign)| Bit { node: *node, inverted: *sign < Int::ZERO });
        (!bits.contains(&Form::truth(false))).then(|| (weight, open.collect_vec()))
    };
    let terms = terms.filter_map(term).collect_vec();
    let compares = |&bit: &Bit| !builder.graph[builder.graph.cut(bit).0.value].is_bit();
    match &terms[..] {
        [(_, bits)] if !(2..=SHORT).contains(&bits.len()) || !bits.iter().any(compares) => None,
        _ => Tree::of(&builder.graph, &terms),
    }
}
