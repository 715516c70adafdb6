//! A sum of weighted products, with its value on every example.

use itertools::Itertools;
use nngen_spec::{Int, Ref, Term};
use rustc_hash::FxHashMap;

use super::rows::{Columns, Literal, Product, Rows};
use crate::learn::lesson::Lesson;

pub struct Polynomial<'a> {
    columns: &'a Columns,
    all: Rows,
    /// In the order that they were first added. A weight of zero is a term that is gone.
    terms: Vec<(Product, Int)>,
    places: FxHashMap<Product, usize>,
    pub values: Vec<Int>,
}

impl<'a> Polynomial<'a> {
    pub fn zero(columns: &'a Columns, examples: usize) -> Self {
        let (terms, places) = Default::default();
        Self { columns, all: Rows::of(0..examples), terms, places, values: vec![Int::ZERO; examples] }
    }

    pub fn covered_by(&self, product: &[Literal]) -> Rows {
        self.columns.within(&self.all, product)
    }

    pub fn add(&mut self, product: &[Literal], weight: &Int) {
        self.covered_by(product).iter().for_each(|row| self.values[row] += weight);
        let place = *self.places.entry(product.to_vec()).or_insert(self.terms.len());
        match self.terms.get_mut(place) {
            Some((_, sum)) => *sum += weight,
            None => self.terms.push((product.to_vec(), weight.clone())),
        }
    }

    pub fn terms(&self) -> impl Iterator<Item = &(Product, Int)> {
        self.terms.iter().filter(|(_, weight)| !weight.is_zero())
    }

    /// Its terms and their literals.
    pub fn size(&self) -> usize {
        self.terms().map(|(product, _)| 1 + product.len()).sum()
    }

    pub fn to_terms(&self, lesson: &Lesson) -> Vec<Term> {
        let term = |(product, weight): &(Product, Int)| Term {
            weight: weight.clone().into(),
            bits: product.iter().map(|&literal| reference(lesson, literal)).collect(),
        };
        self.terms().map(term).collect()
    }

    /// `F = a + b - 2 a b`, or only the number of terms if they are many.
    pub fn spell(&self, lesson: &Lesson) -> String {
        const MOST: usize = 24;
        let terms = self.terms().take(MOST + 1).map(|(product, weight)| spell(lesson, product, weight)).collect_vec();
        match terms.len() {
            0 => "F = 0".into(),
            1..=MOST => format!("F = {}", terms.join(" + ").replace("+ -", "- ")),
            _ => format!("F has over {MOST} terms"),
        }
    }
}

fn reference(lesson: &Lesson, literal: Literal) -> Ref {
    Ref { inverted: literal.inverted, ..lesson.inputs[literal.input as usize] }
}

/// `-2 a b`.
pub fn spell(lesson: &Lesson, product: &[Literal], weight: &Int) -> String {
    let bits = product.iter().map(|&literal| lesson.network.ref_name(reference(lesson, literal))).join(" ");
    match i8::try_from(weight) {
        _ if product.is_empty() => weight.to_string(),
        Ok(1) => bits,
        Ok(-1) => format!("-{bits}"),
        _ => format!("{weight} {bits}"),
    }
}
