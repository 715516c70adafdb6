//! Few, short terms that fit the same examples.
//!
//! A decision list is a sequence of products, of which the first that holds gives the answer. Any table has one, and it
//! becomes a polynomial when each product weighs just enough to overrule those after it.

use itertools::{Itertools, iproduct};
use nngen_spec::Int;

use super::polynomial::Polynomial;
use super::rows::{Columns, Literal, Product, Rows, active_inputs};
use super::rule::Search;
use crate::learn::lesson::Lesson;
use crate::learn::tlu;

/// The words that the searches for one list may read. After that, rules are made from single examples.
const BUDGET: usize = 100_000_000;

/// The smallest of the given polynomial, a linear one, and those of several decision lists.
pub fn smallest<'a>(lesson: &Lesson, columns: &'a Columns, given: Polynomial<'a>) -> Polynomial<'a> {
    let mut best = given;
    if let Some(linear) = linear(lesson, columns).filter(|linear| linear.size() < best.size()) {
        best = linear;
    }
    for (inverses, first) in iproduct!([&[false][..], &[false, true]], [Some(true), Some(false), None]) {
        let literals =
            iproduct!(inverses, 0..lesson.inputs.len() as u32).map(|(&inverted, input)| Literal { input, inverted });
        let mut search = Search { columns, literals: literals.collect(), budget: BUDGET };
        let Some(list) = decision_list(lesson, &mut search, first, best.size()) else { continue };
        let polynomial = weigh(lesson, columns, &pruned(lesson, columns, list));
        if polynomial.size() < best.size() {
            best = polynomial;
        }
    }
    best
}

fn linear<'a>(lesson: &Lesson, columns: &'a Columns) -> Option<Polynomial<'a>> {
    let plane = tlu::separate(&lesson.examples, lesson.inputs.len()).ok()?;
    let mut polynomial = Polynomial::zero(columns, lesson.examples.len());
    polynomial.add(&[], &(1 - plane.threshold).into());
    for (input, &weight) in (0..).zip(&plane.weights) {
        polynomial.add(&[Literal { input, inverted: false }], &weight.into());
    }
    Some(polynomial)
}

struct Rule {
    product: Product,
    fires: bool,
    /// The examples for which it is the first to hold.
    decides: Vec<usize>,
}

/// Covers the class `first` before the other, or else whichever a product covers more of. Gives up past `most` rules.
fn decision_list(lesson: &Lesson, search: &mut Search, first: Option<bool>, most: usize) -> Option<Vec<Rule>> {
    let (examples, columns) = (&lesson.examples, search.columns);
    let mut left = [false, true].map(|fires| Rows::of(examples.iter().positions(|example| example.fires == fires)));
    let mut by_size = (0..examples.len()).sorted_by_key(|&index| examples[index].pattern.len()).collect_vec();
    let (mut rules, mut decided) = (Vec::new(), vec![false; examples.len()]);
    while left.iter().all(|rows| !rows.is_empty()) {
        if rules.len() > most {
            return None;
        }
        let mut find = |fires: bool| {
            let (product, count) = search.pure_product(&left[usize::from(fires)], &left[usize::from(!fires)])?;
            Some((count, product, fires))
        };
        let found = match first {
            Some(first) => find(first).or_else(|| find(!first)),
            None => [find(false), find(true)].into_iter().flatten().max_by_key(|(count, ..)| *count),
        };
        // No other example left has all the active inputs of one that has the most.
        while by_size.pop_if(|index| decided[*index]).is_some() {}
        let largest = &examples[*by_size.last()?];
        let (_, product, fires) = found.unwrap_or_else(|| (1, active_inputs(largest), largest.fires));

        let product = search.shortened(product, &left[usize::from(!fires)]);
        let own = &mut left[usize::from(fires)];
        let decides = columns.within(own, &product).iter().inspect(|&index| decided[index] = true).collect();
        *own = columns.outside(own, &product);
        rules.push(Rule { product, fires, decides });
    }
    let fires = left[0].is_empty();
    rules.push(Rule { product: Vec::new(), fires, decides: left[usize::from(fires)].iter().collect() });
    Some(rules)
}

/// Drops each rule whose examples the later rules get right anyway.
fn pruned(lesson: &Lesson, columns: &Columns, rules: Vec<Rule>) -> Vec<Rule> {
    let mut later: Vec<Rule> = Vec::new();
    for rule in rules.into_iter().rev() {
        let mut rest = Rows::of(rule.decides.iter().copied());
        let mut heirs = Vec::new();
        for (place, heir) in later.iter().enumerate().rev() {
            let taken = columns.within(&rest, &heir.product);
            if rest.is_empty() || taken.iter().any(|index| lesson.examples[index].fires != heir.fires) {
                break;
            }
            if !taken.is_empty() {
                rest = columns.outside(&rest, &heir.product);
                heirs.push((place, taken));
            }
        }
        match rest.is_empty() {
            true => heirs.into_iter().for_each(|(place, taken)| later[place].decides.extend(taken.iter())),
            false => later.push(rule),
        }
    }
    later
}

/// `rules` run from last to first.
fn weigh<'a>(lesson: &Lesson, columns: &'a Columns, rules: &[Rule]) -> Polynomial<'a> {
    let mut polynomial = Polynomial::zero(columns, lesson.examples.len());
    for rule in rules {
        let needs = rule.decides.iter().map(|&index| Int::from(rule.fires) - &polynomial.values[index]);
        let weight = if rule.fires { needs.fold(Int::ZERO, Int::max) } else { needs.fold(Int::ZERO, Int::min) };
        polynomial.add(&rule.product, &weight);
    }
    polynomial
}
