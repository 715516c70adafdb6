//! The choices of a tree, as gates.
//!
//! A split costs a LUT input for each bit in which its sides can differ. So where it pays, a subtree's leaves get a
//! code of few bits in which neighbours are alike, and one table turns that into the bits that are wanted.

use fastrand::Rng;
use itertools::{Itertools, izip};
use nngen_netlist::table::{self, Table, VARIABLES, select};
use nngen_netlist::{Lit, Logic};

use super::shape::{Row, Tree};
use crate::shrink::simplest;

/// The most different leaves that one LUT can tell apart.
const MOST_SYMBOLS: usize = 16;
/// How many changes to a code are tried, for each of its words.
const TRIES: usize = 60;
/// What a choice between two gates costs, in LUT inputs, beyond its test.
const MULTIPLEXER: f32 = 0.7;

/// The places that must be 0, and those that must be 1.
type Word = [u64; 2];

/// The bits of the leaf that the tests lead to.
pub fn bits(logic: &mut Logic, tree: &Tree<Lit>, rng: &mut Rng) -> Vec<Lit> {
    let thrift = 0.8 + 0.7 * rng.f32();
    Coder { logic, rng, thrift }.bits(tree).into_iter().map(|bit| bit.unwrap_or(Lit::ZERO)).collect()
}

struct Coder<'a> {
    logic: &'a mut Logic,
    rng: &'a mut Rng,
    /// What an input of a decoding table counts for.
    thrift: f32,
}

impl Coder<'_> {
    fn bits(&mut self, tree: &Tree<Lit>) -> Vec<Option<Lit>> {
        self.through_a_code(tree).unwrap_or_else(|| self.directly(tree))
    }

    fn directly(&mut self, tree: &Tree<Lit>) -> Vec<Option<Lit>> {
        match tree {
            Tree::Leaf(row) => row.iter().map(|bit| bit.map(Lit::from)).collect(),
            Tree::Split(test, sides) => {
                let [no, yes] = sides.each_ref().map(|side| self.bits(side));
                let choose = |(yes, no): (Option<Lit>, Option<Lit>)| match (yes, no) {
                    (Some(yes), Some(no)) => {
                        Some(self.logic.lut([*test, yes, no], |[test, yes, no]| select(test, yes, no)))
                    }
                    _ => yes.or(no),
                };
                izip!(yes, no).map(choose).collect()
            }
        }
    }

    /// `None` unless a code is cheaper.
    fn through_a_code(&mut self, tree: &Tree<Lit>) -> Option<Vec<Option<Lit>>> {
        let symbols = tree.leaves().unique().take(MOST_SYMBOLS + 1).collect_vec();
        if !(3..=MOST_SYMBOLS).contains(&symbols.len()) {
            return None;
        }
        let symbol = |row: &Row| symbols.iter().position(|&symbol| symbol == row).expect("each leaf is a symbol");
        let tree = tree.map(&mut Lit::clone, &symbol);
        // Bits that are equal or opposite here are built once.
        let column = |place: usize| {
            let first = symbols.iter().find_map(|row| row[place]).unwrap_or(false);
            symbols.iter().map(|row| row[place].map(|bit| bit != first)).collect_vec()
        };
        let columns = (0..symbols[0].len()).map(column).filter(|bits| bits.contains(&Some(true))).unique();
        let columns = columns.take(64).collect_vec();
        let word = |symbol: usize| {
            [false, true]
                .map(|bit| izip!(0.., &columns).map(|(at, bits)| u64::from(bits[symbol] == Some(bit)) << at).sum())
        };
        let (direct, _) = inputs(&tree, &(0..symbols.len()).map(word).collect_vec());
        let width = symbols.len().next_power_of_two().ilog2() as usize;
        let decoding = self.thrift * (columns.len() * (width - 1)) as f32;
        if direct <= decoding + tree.tests().len() as f32 {
            return None;
        }
        let (code, _) = Some(self.code(&tree, symbols.len(), width)).filter(|(_, cost)| cost + decoding < direct)?;
        let row = |&symbol: &usize| {
            let [zeros, ones] = code[symbol];
            (0..width).map(|place| ((zeros | ones) >> place & 1 == 1).then_some(ones >> place & 1 == 1)).collect()
        };
        let coded = self.directly(&tree.map(&mut Lit::clone, &row));
        let coded = coded.into_iter().map(|bit| bit.unwrap_or(Lit::ZERO)).collect_vec();
        let decode = |place: usize| {
            let cases = |bit: bool| {
                let words = izip!(&symbols, &code).filter(|(row, _)| row[place] == Some(bit));
                words.fold(0, |all, (_, &word)| all | cases(word))
            };
            let (on, off) = (cases(true), cases(false));
            (on | off != 0).then(|| self.logic.lut_of(&coded, |bits| table::compose(simplest(on, off).0, bits)))
        };
        Some((0..symbols[0].len()).map(decode).collect())
    }

    /// A word for each symbol, of which no two can be confused, and the LUT inputs that the tree then takes.
    fn code(&mut self, tree: &Tree<Lit, usize>, symbols: usize, width: usize) -> (Vec<Word>, f32) {
        let all = (1 << width) - 1;
        let mut code = (0..symbols as u64).map(|at| at ^ at >> 1).map(|gray| [!gray & all, gray]).collect_vec();
        let mut cost = inputs(tree, &code).0;
        let mut best = (code.clone(), cost);
        for left in (0..TRIES * symbols).rev() {
            let (mut next, symbol) = (code.clone(), self.rng.usize(..symbols));
            let (value, kept) = (self.rng.u64(..), all & !(self.rng.u64(..) & self.rng.u64(..)));
            next[symbol] = [!value & kept, value & kept];
            let is_confused = |&other: &usize| other != symbol && cases(next[other]) & cases(next[symbol]) != 0;
            match (0..symbols).filter(is_confused).at_most_one().ok() {
                Some(Some(other)) => (next[symbol], next[other]) = (code[other], code[symbol]),
                Some(None) => {}
                None => continue,
            }
            let next_cost = inputs(tree, &next).0;
            if next_cost <= cost * (1.0 + 0.05 * self.rng.f32() * left as f32 / (TRIES * symbols) as f32) {
                (code, cost) = (next, next_cost);
                best = if cost < best.1 { (code.clone(), cost) } else { best };
            }
        }
        best
    }
}

/// The rows of a table that a word of a code stands for.
fn cases([zeros, ones]: Word) -> Table {
    let allowed = |(place, variable): (usize, Table)| {
        !(table::constant(zeros >> place & 1 == 1) & variable | table::constant(ones >> place & 1 == 1) & !variable)
    };
    VARIABLES.into_iter().enumerate().map(allowed).fold(Table::MAX, |all, allowed| all & allowed)
}

/// About how many LUT inputs the tree takes with these words at its leaves; and where any of them has a 0, and a 1.
fn inputs(tree: &Tree<Lit, usize>, words: &[Word]) -> (f32, Word) {
    match tree {
        Tree::Leaf(symbol) => (0.0, words[*symbol]),
        Tree::Split(_, sides) => {
            let [(left, a), (right, b)] = sides.each_ref().map(|side| inputs(side, words));
            let (differ, both_vary) = (a[0] & b[1] | a[1] & b[0], a[0] & a[1] & b[0] & b[1]);
            let own = differ.count_ones() as f32 + MULTIPLEXER * both_vary.count_ones() as f32;
            (left + right + own, [a[0] | b[0], a[1] | b[1]])
        }
    }
}
