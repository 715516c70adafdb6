//! Decision trees: nested choices among constants.
//!
//! The trees of a layer are drafted together in small gates. Each test reads only the bits that its path leaves
//! `open`, each subtree passes its leaves up in a short `code`, and the gates are then `cover`ed by LUTs.

mod code;
mod cover;
mod open;
mod shape;

use dashu_int::ops::BitTest;
use fastrand::Rng;
use itertools::Itertools;
use nngen_graph::{Bit, Cut, NodeId, Op};
use nngen_netlist::{Lit, Logic, Net, Time};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use self::cover::Cover;
use self::open::{Comparators, Test};
use self::shape::Tree;
use super::word::{Layout, Word};
use super::{Lowering, port_layout};
use crate::shrink::{Ends, Network, shrink};

/// How many trees back one looks for another of the same shape.
const NEIGHBOURS: usize = 3;
/// The most LUTs that are shrunk.
const MOST_LUTS: usize = 1000;
/// The widest word whose comparisons are taken apart.
const MOST_BITS: usize = 64;

/// A tree whose value is read, and the layout of that value.
type Root = (NodeId, Layout);

/// The tests of a layer's trees, on the inputs of a draft.
struct Tests {
    draft: Logic,
    /// The net behind each input of the draft.
    inputs: Vec<Net>,
    all: Vec<Test>,
    known: FxHashMap<Cut, usize>,
    drafted: FxHashMap<Net, Lit>,
}

impl Tests {
    fn input(&mut self, lit: Lit) -> Lit {
        let drafted = self.drafted.entry(lit.net()).or_insert_with(|| {
            self.inputs.push(lit.net());
            self.draft.input(Time::default())
        });
        *drafted ^ lit.is_inverted()
    }
}

impl Lowering<'_> {
    pub(super) fn trees(&mut self, roots: &[NodeId]) {
        if roots.is_empty() {
            return;
        }
        let (draft, drafted) = (Logic::new(self.logic.timing), [(Lit::ZERO.net(), Lit::ZERO)].into_iter().collect());
        let mut tests = Tests { draft, inputs: Vec::new(), all: Vec::new(), known: FxHashMap::default(), drafted };
        // Trees of one shape, such as the bits of a class, are built as one. Each root has some of its bits.
        let mut groups: Vec<(Tree<usize>, Vec<Root>)> = Vec::new();
        for &id in roots {
            let spanning = || Layout::spanning(self.graph[id].low.clone(), &self.graph[id].high);
            let layout = self.usage.port(id).map_or_else(spanning, port_layout);
            let tree = self.tree(id, &layout, &mut tests);
            let joined = groups.iter_mut().rev().take(NEIGHBOURS).find_map(|group| {
                let (both, splits) = (group.0.beside(&tree)?, tree.tests().len());
                (splits > 3 && both.tests().len() < group.0.tests().len() + splits).then_some((group, both))
            });
            match joined {
                Some((group, both)) => {
                    group.0 = both;
                    group.1.push((id, layout));
                }
                None => groups.push((tree, vec![(id, layout)])),
            }
        }
        let (trees, members): (Vec<_>, Vec<_>) = groups.into_iter().unzip();
        let members = members.concat();
        let sections = members.iter().flat_map(|(id, layout)| vec![self.section(*id); layout.width]).collect_vec();

        let attempt = |seed: u64| {
            let (mut draft, mut rng) = (tests.draft.clone(), Rng::with_seed(seed));
            let trees = Comparators::of(&tests.all, &trees).build(&mut draft, &mut rng);
            let bits = trees.iter().flat_map(|tree| code::bits(&mut draft, tree, &mut rng)).collect();
            Cover::of(draft, bits, &mut rng)
        };
        let best = (0..self.budget.trials).into_par_iter().map(attempt).min_by_key(Cover::size);
        let bits = best.expect("there is a trial").paste(&mut self.logic, &tests.inputs, &sections);
        // Trees that are one LUT each leave little to find.
        let is_tangled = !trees.iter().all(Tree::fits_a_lut);
        let mut bits = if is_tangled { self.shrunk(&tests.inputs, bits, &sections) } else { bits }.into_iter();
        for (id, layout) in members {
            self.words[id.index()] = Word { bits: bits.by_ref().take(layout.width).collect(), offset: layout.offset };
        }
    }

    fn tree(&mut self, id: NodeId, layout: &Layout, tests: &mut Tests) -> Tree<usize> {
        let Op::Select { condition, then, otherwise } = self.graph[id].op else {
            let value = &self.graph[id].low - &layout.offset;
            return Tree::Leaf((0..layout.width).map(|place| Some(value.bit(place))).collect());
        };
        let (test, is_inverted) = self.test(condition, tests);
        let sides = if is_inverted { [then, otherwise] } else { [otherwise, then] };
        Tree::Split(test, Box::new(sides.map(|side| self.tree(side, layout, tests))))
    }

    /// The test behind a bit, and whether the bit is its inverse. A bit that is built anyway is not taken apart.
    fn test(&mut self, bit: Bit, tests: &mut Tests) -> (usize, bool) {
        let (cut, is_inverted) = self.graph.cut(bit);
        let width = self.words[cut.value.index()].bits.len();
        let is_private = self.usage.only_trees_read(bit.node);
        let is_open = is_private && (1..=MOST_BITS).contains(&width) && self.decision(bit.node).is_none();
        let (cut, is_inverted) = if is_open { (cut, is_inverted) } else { (Cut::of(bit.node), bit.inverted) };
        if !tests.known.contains_key(&cut) {
            let word = match cut.value == bit.node {
                true => Word::bit(self.bit(Bit { inverted: false, ..bit })),
                false => self.words[cut.value.index()].clone(),
            };
            let node = &self.graph[cut.value];
            let place = |value| u128::try_from(value - &word.offset).expect("a word holds its node's range");
            let [low, threshold, high] = [&node.low, &cut.at_least, &node.high].map(place);
            let bits = word.bits.iter().map(|&lit| tests.input(lit)).collect();
            tests.known.insert(cut.clone(), tests.all.len());
            tests.all.push(Test { word: cut.value, bits, threshold, range: [low, high] });
        }
        (tests.known[&cut], is_inverted)
    }

    /// The same bits from fewer LUTs, if a walk finds any.
    fn shrunk(&mut self, leaves: &[Net], roots: Vec<Lit>, sections: &[u32]) -> Vec<Lit> {
        let is_worth_it = self.budget.rewiring > 0 && leaves.len() <= MOST_LUTS;
        let Some(network) = is_worth_it.then(|| Network::cut(&self.logic, leaves, &roots, MOST_LUTS)).flatten() else {
            return roots;
        };
        // A small network soon runs out of things to try, and each step in a large one takes longer.
        let size = network.size() as f64;
        let work = (self.budget.rewiring as f64 * (size / 80.0).powi(2).min(250.0 / size).min(1.0)) as u64;
        shrink(network, work, self.logic.timing, Ends::Results).paste(&mut self.logic, leaves, sections)
    }
}
