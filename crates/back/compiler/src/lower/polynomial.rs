//! A sum of weighted products. Terms that differ in only a few bits become one table, which is switched on by the
//! product that they have in common.

use dashu_int::ops::BitTest;
use fastrand::Rng;
use itertools::Itertools;
use nngen_graph::signed_digits;
use nngen_netlist::table::{Table, VARIABLES};
use nngen_netlist::{Lit, Logic};
use nngen_spec::Int;

use super::share;
use crate::sums::Form;

/// How many groups are weighed as a partner for each one.
const PARTNERS: usize = 5;

/// A weight, and the sorted literals that it multiplies.
pub type Term = (Int, Vec<Lit>);

/// Terms with a product in common, and few enough other factors for one LUT to read them beside it.
#[derive(Clone, Debug)]
struct Group {
    terms: Vec<Term>,
    common: Vec<Lit>,
    /// Each is a literal, or a product of which every term has all or nothing.
    others: Vec<Vec<Lit>>,
    cost: f32,
}

/// What the parts of a group count for, in cells. No one setting is best for every polynomial, so each seed has its own.
#[derive(Clone, Copy)]
struct Prices {
    /// A bit's LUT, and adding it up.
    bit: f32,
    /// A factor of several literals, which other groups may share.
    product: f32,
}

/// A form for each polynomial, which comes with its section.
pub fn forms(logic: &mut Logic, polynomials: &[(u32, Vec<Term>)], seed: u64) -> Vec<Form> {
    let mut rng = Rng::with_seed(seed);
    let grouped = polynomials.iter().map(|(section, terms)| (*section, group(terms, &mut rng))).collect_vec();
    let products = grouped.iter().flat_map(|(section, groups)| {
        let factors = groups.iter().flat_map(|group| group.others.iter().chain([&group.common]));
        factors.map(|factor| (*section, factor.clone()))
    });
    let mut products = share::all_of_each(logic, products.collect(), 4).into_iter();
    let form = |(section, groups): &(u32, Vec<Group>)| {
        logic.section = *section;
        let mut form = Form::default();
        for group in groups {
            let factors = products.by_ref().take(group.others.len() + 1);
            let inputs = factors.collect_vec().into_iter().take(4).collect_vec();
            let (least, bits) = group.bits();
            form.constant += least;
            for (weight, off, table) in bits {
                let lit = logic.lut_of(&inputs, |arguments| {
                    let on = arguments.get(group.others.len()).copied().unwrap_or(Table::MAX);
                    let value = nngen_netlist::table::compose(table, &arguments[..group.others.len()]);
                    if off { value | !on } else { value & on }
                });
                form.add_bit(lit, weight, true);
            }
        }
        form
    };
    grouped.iter().map(form).collect()
}

/// Joins groups where that saves cells, the best joins first.
fn group(terms: &[Term], rng: &mut Rng) -> Vec<Group> {
    let prices = Prices { bit: 1.9 + 0.6 * rng.f32(), product: 0.55 + 0.5 * rng.f32() };
    let alone = |term: &Term| Group::new(vec![term.clone()], term.1.clone(), Vec::new(), prices);
    let mut groups = terms.iter().map(alone).collect_vec();
    rng.shuffle(&mut groups);
    for least in [3.0, 1.5, 0.2 + 0.6 * rng.f32()] {
        let mut done: Vec<Group> = Vec::new();
        while let Some(group) = groups.pop() {
            let joins = groups.iter().enumerate().filter_map(|(at, other)| Some((at, group.join(other, prices)?)));
            let gain = |at: usize, joined: &Group| group.cost + groups[at].cost - joined.cost;
            let joins = joins.k_largest_by(PARTNERS, |a, b| gain(a.0, &a.1).total_cmp(&gain(b.0, &b.1))).collect_vec();
            // A join that saves nothing yet may let a third term in for free.
            let promise = |(at, joined): &(usize, Group)| {
                let thirds = joins.iter().filter(|other| other.0 != *at).map(|other| &groups[other.0]);
                let later =
                    thirds.filter_map(|third| Some(joined.cost + third.cost - joined.join(third, prices)?.cost));
                gain(*at, joined) + 0.9 * later.fold(0.0, f32::max)
            };
            match joins.iter().map(|join| (promise(join), join)).max_by(|a, b| a.0.total_cmp(&b.0)) {
                Some((promise, (at, joined))) if promise > least => {
                    groups.swap_remove(*at);
                    groups.push(joined.clone());
                }
                _ => done.push(group),
            }
        }
        groups = done;
    }
    groups
}

impl Group {
    fn new(terms: Vec<Term>, common: Vec<Lit>, others: Vec<Vec<Lit>>, prices: Prices) -> Self {
        let group = Self { terms, common, others, cost: 0.0 };
        Self { cost: group.estimate(prices), ..group }
    }

    fn join(&self, other: &Group, prices: Prices) -> Option<Group> {
        let shared = || self.common.iter().copied().filter(|lit| other.common.binary_search(lit).is_ok());
        let (fewer, more) = (self.common.len().min(other.common.len()), self.common.len().max(other.common.len()));
        let count = shared().count();
        if count < fewer && fewer + more > 2 * count + 4 || self.terms.len() + other.terms.len() > 64 {
            return None;
        }
        let (common, terms) = (shared().collect_vec(), [&self.terms[..], &other.terms].concat());
        let rest = terms.iter().flat_map(|(_, lits)| lits).filter(|lit| !common.contains(lit)).sorted().dedup();
        let owners = |lit| terms.iter().fold(0_u64, |owners, (_, lits)| owners << 1 | u64::from(lits.contains(lit)));
        let alike = rest.map(|lit| (owners(lit), *lit)).sorted().chunk_by(|&(owners, _)| owners);
        let factors = alike.into_iter().map(|(_, lits)| lits.map(|(_, lit)| lit).collect_vec()).collect_vec();
        let mut spare = (4 - usize::from(!common.is_empty())).checked_sub(factors.len())?;
        // A product that the spare inputs can take apart needs no LUT.
        let apart = |factor: Vec<Lit>| match spare.checked_sub(factor.len() - 1) {
            Some(left) => {
                spare = left;
                factor.into_iter().map(|lit| vec![lit]).collect()
            }
            None => vec![factor],
        };
        let others = factors.into_iter().sorted_by_key(Vec::len).flat_map(apart).collect();
        Some(Group::new(terms, common, others, prices))
    }

    /// A constant, and bits that add up to the rest: each with its weight, its value while the common product is off,
    /// and its table over the other literals while it is on.
    fn bits(&self) -> (Int, Vec<(Int, bool, Table)>) {
        if let [(weight, _)] = &self.terms[..] {
            return (Int::ZERO, vec![(weight.clone(), false, Table::MAX)]);
        }
        let table = |lits: &[Lit]| {
            let variables = self.others.iter().zip(VARIABLES).filter(|(factor, _)| lits.contains(&factor[0]));
            variables.fold(Table::MAX, |all, (_, variable)| all & variable)
        };
        let tables = self.terms.iter().map(|(weight, lits)| (weight, table(lits))).collect_vec();
        let value =
            |row: usize| tables.iter().filter(|(_, table)| table >> row & 1 == 1).map(|(weight, _)| *weight).sum();
        let values: [Int; 16] = std::array::from_fn(value);
        let least = values.iter().fold(Int::ZERO, |least, value| least.min(value.clone()));
        let (off, values) = (-&least, values.map(|value| value - &least));
        let width = values.iter().chain([&off]).map(BitTest::bit_len).max().unwrap_or(0);
        let bit = |place: usize| {
            let table = (0..16).map(|row| u16::from(values[row].bit(place)) << row).sum();
            (Int::ONE << place, off.bit(place), table)
        };
        let is_needed = |&(_, off, table): &(Int, bool, Table)| off || table != 0;
        (least, (0..width).map(bit).filter(is_needed).collect())
    }

    /// About how many cells it takes: a LUT for each bit, the heap's adders, and a part of the common product.
    fn estimate(&self, prices: Prices) -> f32 {
        let product = self.common.len().saturating_sub(1) as f32;
        match &self.terms[..] {
            [(weight, _)] => 1.1 * signed_digits(weight).len() as f32 + product.min(1.0) + 0.05 * product,
            _ => {
                let products = self.others.iter().filter(|factor| factor.len() > 1).count();
                prices.bit * self.bits().1.len() as f32
                    + 0.4 * product.min(1.0)
                    + 0.05 * product
                    + prices.product * products as f32
            }
        }
    }
}
