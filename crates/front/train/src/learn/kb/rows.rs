//! Sets of examples as bits, so that a product of inputs is tested on 64 at once.

use crate::learn::lesson::Example;

/// An input bit, or its inverse.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Literal {
    pub input: u32,
    pub inverted: bool,
}

/// Literals by rising input, all of which must hold.
pub type Product = Vec<Literal>;

pub fn active_inputs(example: &Example) -> Product {
    example.pattern.iter().map(|&(input, _)| Literal { input, inverted: false }).collect()
}

/// The words that are not empty, each with its index.
#[derive(Clone)]
pub struct Rows(Vec<(u32, u64)>);

impl Rows {
    pub fn of(rows: impl Iterator<Item = usize>) -> Self {
        let mut words: Vec<(u32, u64)> = Vec::new();
        for (word, bit) in rows.map(|row| ((row / 64) as u32, 1 << (row % 64))) {
            match words.last_mut().filter(|last| last.0 == word) {
                Some(last) => last.1 |= bit,
                None => words.push((word, bit)),
            }
        }
        Self(words)
    }

    pub fn iter(&self) -> impl Iterator<Item = usize> {
        self.0.iter().flat_map(|&(word, bits)| {
            std::iter::successors(Some(bits), |bits| Some(bits & (bits - 1)).filter(|&rest| rest != 0))
                .map(move |bits| word as usize * 64 + bits.trailing_zeros() as usize)
        })
    }

    pub fn count(&self) -> usize {
        self.0.iter().map(|(_, bits)| bits.count_ones() as usize).sum()
    }

    pub fn words(&self) -> usize {
        self.0.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

pub struct Columns {
    /// For each input, the examples in which it is set.
    set: Vec<Vec<u64>>,
    /// Whether each input is set wherever the next one is, as among the thresholds of one number.
    follows_next: Vec<bool>,
}

impl Columns {
    pub fn new(examples: &[Example], width: usize) -> Self {
        let mut columns = vec![vec![0; examples.len().div_ceil(64)]; width];
        for (row, example) in examples.iter().enumerate() {
            example.pattern.iter().for_each(|&(input, _)| columns[input as usize][row / 64] |= 1 << (row % 64));
        }
        let covers = |pair: &[Vec<u64>]| pair[0].iter().zip(&pair[1]).all(|(own, next)| next & !own == 0);
        Self { follows_next: columns.windows(2).map(covers).collect(), set: columns }
    }

    fn word(&self, literal: Literal) -> impl Fn(u32) -> u64 {
        let (column, flip) = (&self.set[literal.input as usize], if literal.inverted { !0 } else { 0 });
        move |word| column[word as usize] ^ flip
    }

    /// How many of the rows the literal holds in.
    pub fn count(&self, rows: &Rows, literal: Literal) -> usize {
        let holds = self.word(literal);
        rows.0.iter().map(|&(word, bits)| (bits & holds(word)).count_ones() as usize).sum()
    }

    /// Those of the rows in which the product holds.
    pub fn within(&self, rows: &Rows, product: &[Literal]) -> Rows {
        let mut rows = rows.clone();
        let implies = |own: &Literal, next: &Literal| {
            !own.inverted && *next == Literal { input: own.input + 1, ..*own } && self.follows_next[own.input as usize]
        };
        for holds in product.chunk_by(implies).map(|run| self.word(run[run.len() - 1])) {
            rows.0.retain_mut(|(word, bits)| {
                *bits &= holds(*word);
                *bits != 0
            });
        }
        rows
    }

    /// Those of the rows in which the product does not hold.
    pub fn outside(&self, rows: &Rows, product: &[Literal]) -> Rows {
        let holds = |word| product.iter().fold(!0, |bits, &literal| bits & self.word(literal)(word));
        Rows(rows.0.iter().map(|&(word, bits)| (word, bits & !holds(word))).filter(|&(_, bits)| bits != 0).collect())
    }
}
