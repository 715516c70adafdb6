//! A weighted sum of bits, as it is collected and as it is handed over.

use itertools::Itertools;
use nngen_netlist::{Lit, Net};
use nngen_spec::Int;

/// `Σ weight * net + constant`, which is known to lie in `0..2^width`.
#[derive(Clone, Debug, Default)]
pub struct Sum {
    /// By rising net.
    pub terms: Vec<(Net, Int)>,
    pub constant: Int,
    pub width: usize,
    /// How many low bits of the total nothing reads.
    pub unneeded: usize,
    /// The nets that nothing else reads.
    pub private: Vec<Net>,
    pub section: u32,
}

/// Terms in any order, in which a net may come again.
#[derive(Clone, Debug, Default)]
pub struct Form {
    terms: Vec<(Net, Int)>,
    pub constant: Int,
    private: Vec<Net>,
}

impl Form {
    pub fn of(sum: &Sum) -> Self {
        Self { terms: sum.terms.clone(), constant: sum.constant.clone(), private: sum.private.clone() }
    }

    pub fn constant(constant: Int) -> Self {
        Self { constant, ..Self::default() }
    }

    pub fn add_bit(&mut self, lit: Lit, weight: Int, is_private: bool) {
        if lit.is_inverted() {
            self.constant += &weight;
        }
        if !lit.is_constant() {
            self.terms.push((lit.net(), if lit.is_inverted() { -weight } else { weight }));
            self.private.extend(is_private.then_some(lit.net()));
        }
    }

    pub fn into_sum(mut self, width: usize, unneeded: usize, section: u32) -> Sum {
        self.terms.sort_by_key(|&(net, _)| net);
        let merged =
            self.terms.into_iter().coalesce(|a, b| if a.0 == b.0 { Ok((a.0, a.1 + b.1)) } else { Err((a, b)) });
        let terms = merged.filter(|(_, weight)| !weight.is_zero()).collect();
        Sum { terms, constant: self.constant, width, unneeded, private: self.private, section }
    }
}
