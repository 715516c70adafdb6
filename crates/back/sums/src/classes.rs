//! Bits whose weights differ only by a sign or a power of two, in every sum alike. They can be added up before they
//! are multiplied, in a heap of their own, which wastes fewer cells than shared rows do.

use std::collections::BTreeMap;

use itertools::Itertools;
use nngen_graph::signed_digits;
use nngen_netlist::{Lit, Logic, Net};
use nngen_spec::Int;

use crate::adder::Bit;
use crate::compressor::{Heap, cheapest_tree};
use crate::form::{Form, Sum};
use crate::total::Step;

/// A class with fewer bits than this in any one column is left to the rows.
const TALL: usize = 4;

pub struct Class {
    /// Each sum that reads the class, with the weight of its lowest column there.
    weights: Vec<(usize, Int)>,
    /// Its bits by column. An inverted one has the opposite weight.
    columns: Vec<Vec<Lit>>,
}

/// The classes that would be added more than once.
pub fn classes(sums: &[Sum]) -> Vec<Class> {
    let terms =
        sums.iter().enumerate().flat_map(|(at, sum)| sum.terms.iter().map(move |(net, weight)| (*net, at, weight)));
    let terms: Vec<(Net, usize, &Int)> = terms.sorted_by_key(|&(net, ..)| net).collect();
    let mut classes: BTreeMap<Vec<(usize, Int)>, Vec<Vec<Lit>>> = BTreeMap::new();
    for terms in terms.chunk_by(|a, b| a.0 == b.0) {
        let column = terms.iter().filter_map(|(.., weight)| weight.trailing_zeros()).min().unwrap_or(0);
        let is_negated = *terms[0].2 < Int::ZERO;
        let weights =
            terms.iter().map(|&(_, sum, weight)| (sum, if is_negated { -weight } else { weight.clone() } >> column));
        let columns = classes.entry(weights.collect()).or_default();
        columns.resize(columns.len().max(column + 1), Vec::new());
        columns[column].push(terms[0].0.lit() ^ is_negated);
    }
    let pays = |class: &Class| {
        let uses: usize = class.weights.iter().map(|(_, weight)| signed_digits(weight).len()).sum();
        class.columns.iter().any(|column| column.len() >= TALL) && uses > 1
    };
    classes.into_iter().map(|(weights, columns)| Class { weights, columns }).filter(pays).collect()
}

/// The same sums with each class cut down to two bits a column, and the adders that each has used for that.
pub fn condense(logic: &mut Logic, sums: &[Sum], classes: &[Class], trials: u64) -> (Vec<Sum>, Vec<Vec<Step>>) {
    let (mut forms, mut steps) = (sums.iter().map(Form::of).collect_vec(), vec![Vec::new(); sums.len()]);
    for Class { weights, columns } in classes {
        logic.section = sums[weights[0].0].section;
        let width = columns.len() + columns.iter().map(Vec::len).sum::<usize>().ilog2() as usize + 2;
        let bits = columns.iter().map(|column| column.iter().map(|&lit| Bit::shared(lit)).collect());
        let columns_of_bits = bits.pad_using(width, |_| Vec::new()).collect();
        let heap = Heap {
            columns: columns_of_bits,
            constant: vec![false; width],
            unneeded: 0,
            chains: true,
            is_carry_save: true,
        };
        let rest = cheapest_tree(logic, &heap, trials);
        for (sum, weight) in weights {
            for (column, lits) in columns.iter().enumerate() {
                lits.iter().for_each(|&lit| forms[*sum].add_bit(lit, -weight << column, false));
            }
            rest.bits.iter().enumerate().for_each(|(at, &lit)| forms[*sum].add_bit(lit, weight << (at % width), false));
            for ((shift, negated), step) in signed_digits(weight).into_iter().cartesian_product(&rest.steps) {
                steps[*sum].push(Step { column: step.column + shift, negated, ..*step });
            }
        }
    }
    (
        forms.into_iter().zip(sums).map(|(form, sum)| form.into_sum(sum.width, sum.unneeded, sum.section)).collect(),
        steps,
    )
}
