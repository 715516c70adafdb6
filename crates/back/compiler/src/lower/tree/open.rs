//! The comparators of trees. The tests on the way to a split narrow its word to an interval, in which most of the
//! word's bits cannot change the answer.

use fastrand::Rng;
use itertools::{Itertools, izip};
use nngen_graph::NodeId;
use nngen_netlist::{Lit, Logic};
use rustc_hash::FxHashMap;

use super::shape::Tree;
use crate::lower::gates;

/// Whether an unsigned word is at least the threshold.
pub struct Test {
    pub word: NodeId,
    pub bits: Vec<Lit>,
    pub threshold: u128,
    pub range: [u128; 2],
}

/// A set of places in a word.
type Places = u64;

impl Test {
    /// The places at which a number in the interval can first differ from the threshold, going down.
    fn open(&self, [low, high]: [u128; 2]) -> Places {
        let is_open = |&place: &u32| {
            let first = (self.threshold >> place ^ 1) << place;
            first <= high && low < first + (1 << place)
        };
        (self.threshold.trailing_zeros()..self.bits.len() as u32).filter(is_open).map(|place| 1 << place).sum()
    }

    /// From the lowest place up, a 1 in the threshold needs the bit and a 0 is beaten by it.
    fn gate(&self, logic: &mut Logic, places: Places) -> Lit {
        let read = (0..self.bits.len()).filter(|place| places >> place & 1 == 1);
        read.chunk_by(|place| self.threshold >> place & 1 == 1).into_iter().fold(Lit::ONE, |below, (is_needed, run)| {
            let mut lits = run.map(|place| self.bits[place] ^ !is_needed).collect_vec();
            // The top of a long run is much the same for all of a word's tests.
            let shared =
                lits.split_off(lits.len() % 4).chunks(4).map(|four| gates::all(logic, four.into())).collect_vec();
            let and = |all: Lit, lit: Lit| logic.lut([all, lit], |[all, lit]| all & lit);
            lits.into_iter().chain(shared).fold(below ^ !is_needed, and) ^ !is_needed
        })
    }
}

pub struct Comparators<'a> {
    tests: &'a [Test],
    /// Each split with its test and the places that are open there.
    trees: Vec<Tree<(usize, Places)>>,
}

impl<'a> Comparators<'a> {
    pub fn of(tests: &'a [Test], trees: &[Tree<usize>]) -> Self {
        // A tree that is one LUT on its tests would only grow if one of them came in several forms.
        let narrowed = |tree: &Tree<usize>| match tree.fits_a_lut() {
            true => tree.map(&mut |&test| (test, tests[test].open(tests[test].range)), &Vec::clone),
            false => narrowed(tests, tree, &mut FxHashMap::default()),
        };
        Self { tests, trees: trees.iter().map(narrowed).collect() }
    }

    /// The trees with a gate for each test. A split with few open places reads them itself, and the others share one
    /// comparator that serves them all.
    pub fn build(&self, logic: &mut Logic, rng: &mut Rng) -> Vec<Tree<Lit>> {
        let boldness = rng.f32();
        let few = self.tests.iter().map(|_| 1 + (boldness * 1.5 + 0.7 * rng.f32()) as u32).collect_vec();
        let mut shared = vec![0; self.tests.len()];
        for &(test, places) in self.trees.iter().flat_map(Tree::tests) {
            shared[test] |= if places.count_ones() > few[test] { places } else { 0 };
        }
        let shared = izip!(self.tests, shared).map(|(test, places)| (places, test.gate(logic, places))).collect_vec();
        let mut gate = |&(test, places): &(usize, Places)| match shared[test] {
            (all, gate) if places.count_ones() > 1 && places & !all == 0 => gate,
            _ => self.tests[test].gate(logic, places),
        };
        self.trees.iter().map(|tree| tree.map(&mut gate, &Vec::clone)).collect()
    }
}

fn narrowed(tests: &[Test], tree: &Tree<usize>, known: &mut FxHashMap<NodeId, [u128; 2]>) -> Tree<(usize, Places)> {
    let (at, sides) = match tree {
        Tree::Leaf(row) => return Tree::Leaf(row.clone()),
        Tree::Split(at, sides) => (*at, sides),
    };
    let test = &tests[at];
    let [low, high] = known.get(&test.word).copied().unwrap_or(test.range);
    let parts = [(&sides[0], [low, high.min(test.threshold - 1)]), (&sides[1], [low.max(test.threshold), high])];
    let sides = parts.map(|(side, interval)| {
        known.insert(test.word, interval);
        narrowed(tests, side, known)
    });
    known.insert(test.word, [low, high]);
    Tree::Split((at, test.open([low, high])), Box::new(sides))
}
