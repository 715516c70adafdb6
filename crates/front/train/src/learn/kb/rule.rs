//! The search for a short product that holds on many examples of one class, and on none of the other.

use itertools::Itertools;

use super::rows::{Columns, Literal, Product, Rows};

const WIDEST_BEAM: usize = 24;
/// The words that one level of one search may read, before its beam narrows.
const WORDS_A_LEVEL: usize = 400_000;

pub struct Search<'a> {
    pub columns: &'a Columns,
    pub literals: Vec<Literal>,
    /// The words that may still be read, over all searches.
    pub budget: usize,
}

struct Candidate {
    product: Product,
    wanted: Rows,
    unwanted: Rows,
}

impl Search<'_> {
    /// A beam search that adds a literal at a time, led by the information gained. Returns how many it covers, too.
    pub fn pure_product(&mut self, wanted: &Rows, unwanted: &Rows) -> Option<(Product, usize)> {
        let width = (WORDS_A_LEVEL / (self.literals.len() * (wanted.words() + unwanted.words()))).clamp(1, WIDEST_BEAM);
        let purity = |hits: usize, misses: usize| (hits as f64 / (hits + misses) as f64).ln();
        let base = purity(wanted.count(), unwanted.count());
        let mut beam = vec![Candidate { product: Vec::new(), wanted: wanted.clone(), unwanted: unwanted.clone() }];
        let mut best = (Vec::new(), 0);
        while !beam.is_empty() && self.budget > 0 {
            let mut steps = Vec::new();
            for parent in &beam {
                let words = parent.wanted.words() + parent.unwanted.words();
                self.budget = self.budget.saturating_sub(self.literals.len() * words);
                let misses_before = parent.unwanted.count();
                for &literal in &self.literals {
                    let hits = self.columns.count(&parent.wanted, literal);
                    match (hits > best.1).then(|| self.columns.count(&parent.unwanted, literal)) {
                        Some(0) => best = (with(&parent.product, literal), hits),
                        Some(misses) if misses < misses_before => {
                            steps.push((hits as f64 * (purity(hits, misses) - base), hits, parent, literal));
                        }
                        _ => {}
                    }
                }
            }
            steps.retain(|&(_, hits, ..)| hits > best.1);
            steps.sort_by(|a, b| b.0.total_cmp(&a.0));
            let grown =
                steps.into_iter().map(|(.., parent, literal)| (with(&parent.product, literal), parent, literal));
            let candidate = |(product, parent, literal): (Product, &Candidate, Literal)| Candidate {
                product,
                wanted: self.columns.within(&parent.wanted, &[literal]),
                unwanted: self.columns.within(&parent.unwanted, &[literal]),
            };
            beam = grown.unique_by(|(product, ..)| product.clone()).take(width).map(candidate).collect();
        }
        (best.1 > 0).then_some(best)
    }

    /// Drops each literal that the product does not need to keep the unwanted rows out.
    pub fn shortened(&self, mut product: Product, unwanted: &Rows) -> Product {
        for place in (0..product.len()).rev() {
            let literal = product.remove(place);
            if !self.columns.within(unwanted, &product).is_empty() {
                product.insert(place, literal);
            }
        }
        product
    }
}

fn with(product: &[Literal], literal: Literal) -> Product {
    product.iter().copied().merge([literal]).collect()
}
