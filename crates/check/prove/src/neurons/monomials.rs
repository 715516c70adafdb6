//! Forms as polynomials in the bits of the boundary. However products are grouped into tables, the polynomial is the same.

use itertools::Itertools;
use nngen_spec::Number;
use rustc_hash::FxHashMap;

use crate::logic::{Form, Lit, Logic, Node, Nodes};

/// The most monomials of one node. An OR of many bits has exponentially many.
const MOST_MONOMIALS: usize = 512;

/// The coefficient of each product of leaves, which are the bits of its key.
type Polynomial = FxHashMap<u128, i64>;

/// The forms with a term for each monomial, numbered alike in all, unless there are too many.
pub fn expand(logic: &Logic, forms: [&Form; 2], boundary: &Nodes) -> Option<[Form; 2]> {
    let cone = logic.cone(forms.iter().flat_map(|form| form.nodes()), |node| boundary.contains(&node));
    let leaf = |(&node, place): (&Node, u32)| Some((node, Polynomial::from_iter([(1_u128.checked_shl(place)?, 1)])));
    let mut nodes: FxHashMap<Node, Polynomial> = cone.leaves.iter().zip(0..).map(leaf).collect::<Option<_>>()?;
    nodes.insert(0, Polynomial::default());
    for (node, gate) in &cone.gates {
        let of = |lit: Lit| match lit.is_inverted() {
            true => sum(nodes[&lit.node()].iter().map(|(&bits, &factor)| (bits, -factor)).chain([(0, 1)])),
            false => Some(nodes[&lit.node()].clone()),
        };
        let [condition, then, otherwise] = *gate;
        let cases = [[of(condition)?, of(then)?], [of(!condition)?, of(otherwise)?]];
        let pairs = cases.iter().flat_map(|[a, b]| a.iter().cartesian_product(b));
        let polynomial = sum(pairs.map(|((a, x), (b, y))| (a | b, x * y)))?;
        nodes.insert(*node, polynomial);
    }
    let mut numbers = FxHashMap::from_iter([(0, Lit::TRUE)]);
    Some(forms.map(|form| {
        let terms = form.terms.iter().flat_map(|(node, weight)| nodes[node].iter().map(move |term| (term, weight)));
        let term = |((&bits, &factor), weight): ((&u128, &i64), &Number)| {
            let next = Lit::of(numbers.len());
            (*numbers.entry(bits).or_insert(next), weight * Number::from(factor))
        };
        Form::weighted(terms.map(term)).plus(&form.constant)
    }))
}

/// Small coefficients cannot overflow in the next product.
fn sum(terms: impl Iterator<Item = (u128, i64)>) -> Option<Polynomial> {
    let mut polynomial = Polynomial::default();
    terms.for_each(|(bits, factor)| *polynomial.entry(bits).or_default() += factor);
    polynomial.retain(|_, factor| *factor != 0);
    (polynomial.len() <= MOST_MONOMIALS && polynomial.values().all(|factor| factor.abs() < 1 << 16))
        .then_some(polynomial)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_table_equals_its_products_and_no_others() {
        let mut logic = Logic::new();
        let [a, b] = [logic.variable(), logic.variable()];
        let (either, both) = (Form::from(logic.xor(a, b)), logic.and(a, b));
        let ratio = |weight: i32| {
            let products = Form::weighted([(a, 3), (b, 3), (both, weight)].map(|(lit, weight)| (lit, weight.into())));
            let [products, table] = expand(&logic, [&products, &either], &Nodes::default()).unwrap();
            products.in_terms_of(&table)
        };
        assert_eq!((ratio(-6), ratio(-3)), (Some((3.into(), Number::ZERO)), None));
    }

    #[test]
    fn a_wide_or_is_given_up() {
        let mut logic = Logic::new();
        let bits = logic.variables(40);
        let any = Form::from(logic.any(bits));
        assert!(expand(&logic, [&any, &any], &Nodes::default()).is_none());
    }
}
