//! Read-only tables.

use nngen_rtl::{Bits, Expr, Memory, Module, Storage};
use nngen_target::{Cost, Family, Price};

/// A table with a registered output, in logic or in block RAM.
#[derive(Clone, Debug)]
pub struct Table {
    pub width: usize,
    pub words: Vec<Bits>,
    /// A comment for each word, or none.
    pub notes: Vec<String>,
    pub family: &'static Family,
    pub price: Price,
}

impl Table {
    /// The bits that are not the same in every word. Synthesis drops the others.
    pub fn varying_bits(&self) -> usize {
        self.words.iter().fold(Bits::ZERO, |varying, word| varying | (word ^ &self.words[0])).count_ones()
    }

    pub fn cost(&self) -> Cost {
        self.family.table(self.words.len(), self.varying_bits(), self.price)
    }

    /// The word that `address` named one cycle ago.
    pub fn build(self, module: &mut Module, name: &str, address: &Expr) -> Expr {
        if self.varying_bits() == 0 {
            return Expr::constant(self.words[0].clone(), self.width);
        }
        let storage = if self.cost().rams > 0 { Storage::Block } else { Storage::Logic };
        let Self { width, words, notes, .. } = self;
        let memory =
            Memory { name: format!("{name}_table"), width, depth: words.len(), storage, contents: words, notes };
        let word = module.memory(memory).read(address);
        module.delayed(name, word)
    }
}
