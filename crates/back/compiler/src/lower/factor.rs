//! An OR of products, factored so that what the products have in common is computed once.

use fastrand::Rng;
use itertools::Itertools;
use nngen_netlist::{Lit, Logic};
use rustc_hash::{FxHashMap, FxHashSet};

use super::gates;

/// Longer lists are only split by their commonest literal, which keeps the time near linear.
const KERNEL_LIMIT: usize = 256;
/// How many literals are tried as the start of a divisor.
const DIVISORS: usize = 24;

/// Sorted literals.
type Cube = Vec<Lit>;

pub fn any_product(logic: &mut Logic, products: Vec<Cube>, seed: u64) -> Lit {
    let products = products.into_iter().map(|cube| cube.into_iter().sorted().dedup().collect()).collect();
    Factorer { logic, rng: Rng::with_seed(seed), known: FxHashMap::default() }.any(products)
}

struct Factorer<'a> {
    logic: &'a mut Logic,
    rng: Rng,
    known: FxHashMap<Vec<Cube>, Lit>,
}

impl Factorer<'_> {
    fn any(&mut self, mut cubes: Vec<Cube>) -> Lit {
        cubes.sort_unstable();
        cubes.dedup();
        if cubes.first().is_some_and(Vec::is_empty) {
            return Lit::ONE;
        } else if let Some(&lit) = self.known.get(&cubes) {
            return lit;
        }
        let key = (cubes.len() <= KERNEL_LIMIT).then(|| cubes.clone());
        let mut parts = Vec::new();
        while let Some([left, right]) = self.best_product(&cubes) {
            let covered: FxHashSet<Cube> = left.iter().cartesian_product(&right).map(|(a, b)| union(a, b)).collect();
            cubes.retain(|cube| !covered.contains(cube));
            let factors = [left, right].into_iter().flat_map(|cubes| match <[Cube; 1]>::try_from(cubes) {
                Ok([cube]) => cube,
                Err(cubes) => vec![self.any(cubes)],
            });
            let factors = factors.collect();
            parts.push(gates::packed(self.logic, factors));
        }
        parts.extend(cubes.into_iter().map(|cube| gates::all(self.logic, cube)));
        let lit = !gates::packed(self.logic, parts.into_iter().map(|part| !part).collect());
        self.known.extend(key.map(|key| (key, lit)));
        lit
    }

    /// Two lists such that each cube of one with each of the other is among the cubes, and that save the most literals.
    fn best_product(&mut self, cubes: &[Cube]) -> Option<[Vec<Cube>; 2]> {
        let is_long = cubes.len() > KERNEL_LIMIT;
        let all: FxHashSet<&Cube> = if is_long { FxHashSet::default() } else { cubes.iter().collect() };
        let mut best = (0, None);
        for lit in commonest(cubes).take(if is_long { 1 } else { DIVISORS }) {
            let (mut divisor, mut quotient) = (Cube::new(), cubes.to_vec());
            let mut next = Some(lit);
            while let Some(lit) = next {
                // Dividing by one literal brings along all that its cubes have in common.
                quotient.retain(|cube| cube.contains(&lit));
                let common = quotient[0]
                    .iter()
                    .copied()
                    .filter(|lit| quotient.iter().all(|cube| cube.contains(lit)))
                    .collect_vec();
                quotient.iter_mut().for_each(|cube| cube.retain(|lit| !common.contains(lit)));
                divisor = union(&divisor, &common);
                let others = cubes.iter().filter(|_| !is_long).filter_map(|cube| without(cube, &quotient[0]));
                let divides = |other: &Cube| {
                    quotient
                        .iter()
                        .all(|cube| cube.iter().all(|lit| !other.contains(lit)) && all.contains(&union(cube, other)))
                };
                let divisors = others.filter(divides).chain([divisor.clone()]).unique().collect_vec();
                let literals = |cubes: &[Cube]| cubes.iter().map(Vec::len).sum::<usize>();
                let saved = (quotient.len() - 1) * literals(&divisors) + (divisors.len() - 1) * literals(&quotient);
                let score = saved * self.rng.usize(40..50);
                next = commonest(&quotient).next().filter(|_| !is_long);
                if score > best.0 {
                    best = (score, Some([divisors, quotient.clone()]));
                }
            }
        }
        best.1
    }
}

/// The literals that are in more than one cube, commonest first.
fn commonest(cubes: &[Cube]) -> impl Iterator<Item = Lit> + use<> {
    let counts = cubes.iter().flatten().copied().sorted_unstable().dedup_with_count();
    counts.filter(|&(count, _)| count > 1).sorted_unstable().rev().map(|(_, lit)| lit)
}

fn union(a: &[Lit], b: &[Lit]) -> Cube {
    a.iter().merge(b).copied().collect()
}

/// The rest of the cube, if it has all of the part.
fn without(cube: &[Lit], part: &[Lit]) -> Option<Cube> {
    part.iter().all(|lit| cube.contains(lit)).then(|| cube.iter().copied().filter(|lit| !part.contains(lit)).collect())
}
