//! Finds the decision tree in a list of terms, if its terms are the leaves of one.
//!
//! A term is a box: an interval of each number that it compares. The list is a tree if some cut passes between the
//! boxes, and so on for each side. Then at most one term holds, so nothing has to be added up.

use std::cmp::Reverse;

use itertools::Itertools;
use nngen_spec::Int;
use rustc_hash::FxHashMap;

use crate::build::{Builder, Form};
use crate::{Bit, Cut, Graph, NodeId, Op};

/// A deeper tree is left as a sum of products.
const DEEPEST: usize = 512;

pub enum Tree {
    Leaf(Int),
    /// The sides where the bit is 0, and where it is 1.
    Split(Bit, Box<[Tree; 2]>),
}

/// A bit of a term, which says on which side of a cut the term lies.
struct Side {
    bit: Bit,
    cut: Cut,
    is_above: bool,
}

struct Term<'a> {
    weight: &'a Int,
    /// Those that the splits so far leave open, in the order in which they were written.
    sides: Vec<Side>,
}

impl Side {
    /// Whether whatever lies on this side is above the cut, if that follows.
    fn decides(&self, cut: &Cut) -> Option<bool> {
        let follows =
            || if self.is_above { self.cut.at_least >= cut.at_least } else { self.cut.at_least <= cut.at_least };
        (self.cut.value == cut.value && follows()).then_some(self.is_above)
    }
}

impl Term<'_> {
    fn is_above(&self, cut: &Cut) -> Option<bool> {
        self.sides.iter().find_map(|side| side.decides(cut))
    }
}

impl Tree {
    /// The tree whose leaves are the sum of the terms.
    pub fn of(graph: &Graph, terms: &[(&Int, Vec<Bit>)]) -> Option<Self> {
        if terms.iter().any(|(_, bits)| bits.len() > DEEPEST) {
            return None;
        }
        let side = |&bit: &Bit| {
            let (cut, is_inverted) = graph.cut(bit);
            Side { bit, cut, is_above: !is_inverted }
        };
        let terms = terms.iter().map(|(weight, bits)| Term { weight, sides: bits.iter().map(side).collect() });
        let is_possible = |term: &Term| term.sides.iter().all(|side| term.is_above(&side.cut) == Some(side.is_above));
        Self::grow(terms.filter(is_possible).collect(), 0)
    }

    fn grow(terms: Vec<Term>, depth: usize) -> Option<Self> {
        match &terms[..] {
            [] => return Some(Self::Leaf(Int::ZERO)),
            [term] if term.sides.is_empty() => return Some(Self::Leaf(term.weight.clone())),
            _ if depth == DEEPEST => return None,
            _ => {}
        }
        // The cut that the most terms name is the likeliest to have been the tree's own.
        let mut counts: FxHashMap<&Cut, usize> = FxHashMap::default();
        let named = || terms.iter().flat_map(|term| &term.sides);
        named().for_each(|side| *counts.entry(&side.cut).or_default() += 1);
        let ranked = named().unique_by(|side| &side.cut).sorted_by_key(|side| Reverse(counts[&side.cut]));
        let mut between = ranked.filter(|side| terms.iter().all(|term| term.is_above(&side.cut).is_some()));
        let Side { bit, cut, is_above } = between.next()?;
        let (bit, cut) = (Bit { inverted: bit.inverted == *is_above, ..*bit }, cut.clone());
        let (above, below) = terms.into_iter().partition(|term| term.is_above(&cut) == Some(true));
        let grow = |mut terms: Vec<Term>, is_above: bool| {
            let taken = Side { bit, cut: cut.clone(), is_above };
            terms.iter_mut().for_each(|term| term.sides.retain(|side| taken.decides(&side.cut).is_none()));
            Self::grow(terms, depth + 1)
        };
        Some(Self::Split(bit, Box::new([grow(below, false)?, grow(above, true)?])))
    }

    pub fn leaves(&mut self) -> Vec<&mut Int> {
        match self {
            Self::Leaf(leaf) => vec![leaf],
            Self::Split(_, sides) => sides.iter_mut().flat_map(Self::leaves).collect(),
        }
    }

    /// The value at the leaf. Two different leaves make a bit, whatever they are.
    pub fn build(mut self, builder: &mut Builder) -> Form {
        let values = self.leaves().into_iter().map(|leaf| leaf.clone()).sorted().dedup().collect_vec();
        match &values[..] {
            [only] => Form::constant(only.clone()),
            [low, high] => {
                self.leaves().into_iter().for_each(|leaf| *leaf = (leaf == high).into());
                Form::of(self.node(builder)).times(&(high - low).into()).plus(&low.clone().into())
            }
            _ => Form::of(self.node(builder)),
        }
    }

    fn node(&self, builder: &mut Builder) -> NodeId {
        let (bit, sides) = match self {
            Self::Leaf(leaf) => return builder.node(&Form::constant(leaf.clone())),
            Self::Split(bit, sides) => (*bit, sides),
        };
        let [otherwise, then] = sides.each_ref().map(|side| side.node(builder));
        if then == otherwise {
            return then;
        }
        let (a, b) = (&builder.graph[then], &builder.graph[otherwise]);
        let (low, high) = ((&a.low).min(&b.low).clone(), (&a.high).max(&b.high).clone());
        let choice = builder.add(Op::Select { condition: bit, then, otherwise }, low, high);
        builder.node(&choice)
    }
}
