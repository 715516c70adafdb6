//! One decision tree, which needs no adders and so wins the smallest budgets.
//!
//! It minimises its errors plus a price for each cell. Each pass refits every split to the subtrees below it, and
//! lets newly grown subtrees challenge the old.

use fastrand::Rng;
use itertools::{Itertools, izip, partition};

use super::Learner;
use super::catalogue::{Catalogue, Key};
use super::quest::{Entry, Groups, Quest, total};
use crate::lesson::Lesson;
use crate::model::{Head, Model};

type Tree = crate::tree::Tree<Key, usize>;

/// The most rows that a cut is chosen on.
const SAMPLE: usize = 1500;
/// The rows that a tree learns from: so many, and so many more for each cell.
const ROWS: [usize; 2] = [6000, 150];
/// It takes a few passes to find the price for a size.
const LEAST_PASSES: usize = 3;
/// How many more users a new cut is expected to find.
const HOPE: f32 = 0.3;
const DEEPEST: usize = 24;
/// How many rows may pass a split, for one unit of work.
const VISITS: f32 = 2.5e7;

#[derive(Clone)]
pub struct OneTree<'a> {
    catalogue: Catalogue<'a>,
    /// For each row, the teacher's class, and by how much it prefers that to the next.
    labels: Vec<(usize, f32)>,
    classes: usize,
    tree: Tree,
    /// How many rows it learns from, and the errors among them that a cell is worth.
    rows: usize,
    price: f32,
    /// The cells of a split, without its comparison.
    split_cells: f32,
    visits: usize,
}

impl<'a> OneTree<'a> {
    pub fn new(lesson: &'a Lesson) -> Self {
        let labels = lesson.answers.rows().into_iter().map(|shares| {
            let top = shares.iter().enumerate().k_largest_by(2, |a, b| a.1.total_cmp(b.1)).collect_vec();
            (top[0].0, top[0].1 - top[1].1)
        });
        Self {
            catalogue: Catalogue::new(lesson, HOPE),
            labels: labels.collect(),
            classes: lesson.outputs(),
            tree: Tree::Leaf(0),
            rows: 1,
            price: 0.02,
            split_cells: 0.2 + 0.2 * (lesson.outputs() as f32).log2(),
            visits: 0,
        }
    }

    fn cells(&self) -> f32 {
        1.0 + self.catalogue.cells + self.split_cells * self.tree.tests().len() as f32
    }

    /// The price of a split on this cut, in place of those `replaced`.
    fn toll(&self, key: Key, replaced: &[Key]) -> f32 {
        self.price * (self.split_cells + self.catalogue.charge(key, replaced))
    }

    fn weights(&self, rows: &[u32]) -> Vec<f32> {
        let mut weights = vec![0.0; self.classes];
        rows.iter().map(|&row| self.labels[row as usize]).for_each(|(class, weight)| weights[class] += weight);
        weights
    }

    /// The best leaf for the rows, and its errors.
    fn leaf(&self, rows: &[u32]) -> (Tree, f32) {
        let weights = self.weights(rows);
        let class = weights.iter().position_max_by(|a, b| a.total_cmp(b)).unwrap_or(0);
        (Tree::Leaf(class), weights.iter().sum::<f32>() - weights[class])
    }

    fn divide<'r>(&mut self, key: Key, rows: &'r mut [u32]) -> (&'r mut [u32], &'r mut [u32]) {
        self.visits += rows.len();
        let holding = partition(&mut *rows, |&row| self.catalogue.holds(key, row));
        rows.split_at_mut(holding)
    }

    /// The better of a split and a leaf, each with its errors and tolls.
    fn join(&self, key: Key, yes: (Tree, f32), no: (Tree, f32), leaf: (Tree, f32)) -> (Tree, f32) {
        let loss = yes.1 + no.1 + self.toll(key, &[key]);
        if loss < leaf.1 { (Tree::split(key, yes.0, no.0), loss) } else { leaf }
    }

    /// The best cut for the quest, perhaps an oblique one.
    fn choose(&mut self, quest: &Quest<impl Fn(&Groups, &Groups) -> f32>, is_bold: bool, rng: &mut Rng) -> Option<Key> {
        let (key, merit) = self.catalogue.best(quest, rng)?;
        self.catalogue.keep(&[key]);
        self.visits += (quest.entries.len() + 400) * self.catalogue.axes.len().min(64) / 32;
        if !is_bold {
            return Some(key);
        }
        self.visits += 2 * quest.entries.len() + 1000;
        let first = quest.replaced.first().filter(|_| rng.bool()).unwrap_or(&key).axis;
        self.catalogue.invent(first, quest, merit, rng).or(Some(key))
    }

    /// A subtree grown greedily by the Gini impurity, and pruned. Its first split sees the classes with random weights.
    fn grow(&mut self, rows: &mut [u32], depth: usize, is_first: bool, rng: &mut Rng) -> (Tree, f32) {
        let leaf = self.leaf(rows);
        if leaf.1 < self.price * (self.split_cells + 0.5) || depth >= DEEPEST {
            return leaf;
        }
        // The rarest classes share the last group.
        let (weights, mut groups) = (self.weights(rows), vec![(0, 1.0); self.classes]);
        for (rank, class) in (0..self.classes).sorted_by(|&a, &b| weights[b].total_cmp(&weights[a])).enumerate() {
            groups[class] = (rank.min(7) as u8, if is_first { (3.0 * rng.f32() - 1.5).exp() } else { 1.0 });
        }
        let stride = rows.len().div_ceil(SAMPLE);
        let entry = |&row: &u32| {
            let (class, weight) = self.labels[row as usize];
            Entry { row, group: groups[class].0, weight: weight * groups[class].1 * stride as f32 }
        };
        let entries = rows.iter().skip(rng.usize(..stride)).step_by(stride).map(entry).collect_vec();
        let purity = |side: &Groups| total(side.map(|weight| weight * weight)) / (total(*side) + 1e-3);
        let merit = |below: &Groups, above: &Groups| purity(below) + purity(above);
        let quest = Quest { entries: &entries, merit, price: self.price, replaced: &[], barred: &[] };
        let is_bold = is_first && leaf.1 > 10.0 * self.price && rng.bool();
        let Some(key) = self.choose(&quest, is_bold, rng) else { return leaf };
        let (yes, no) = self.divide(key, rows);
        if yes.is_empty() || no.is_empty() {
            return leaf;
        }
        let [yes, no] = [yes, no].map(|rows| self.grow(rows, depth + 1, false, rng));
        self.join(key, yes, no, leaf)
    }

    /// The best cut to choose between two subtrees, or the one of them that does as well alone.
    fn refit(&mut self, key: Key, sides: [&Tree; 2], rows: &[u32], is_bold: bool, rng: &mut Rng) -> Result<Key, usize> {
        self.visits += 2 * rows.len();
        // Only the rows that just one side gets right matter. Their group is that side.
        let entry = |&row: &u32| {
            let (class, weight) = self.labels[row as usize];
            let [yes, no] = sides.map(|side| *side.leaf(|&key| self.catalogue.holds(key, row)) == class);
            (yes != no).then_some(Entry { row, group: no.into(), weight })
        };
        let all = rows.iter().filter_map(entry).collect_vec();
        let stride = all.len().div_ceil(2 * SAMPLE).max(1);
        let sampled = all.iter().skip(rng.usize(..stride)).step_by(stride);
        let entries = sampled.map(|entry| Entry { weight: entry.weight * stride as f32, ..*entry }).collect_vec();
        let merit = |below: &Groups, above: &Groups| above[0] + below[1];
        let quest = Quest { entries: &entries, merit, price: self.price, replaced: &[key], barred: &[] };
        let right =
            |is_right: &dyn Fn(&Entry) -> bool| all.iter().filter(|e| is_right(e)).map(|e| e.weight).sum::<f32>();
        let alone = [0, 1].map(|side| right(&|entry| entry.group == side));
        let is_bold = is_bold && alone[0].min(alone[1]) > 6.0 * self.price;
        let cuts = self.choose(&quest, is_bold, rng).into_iter().chain([key]).map(|cut| {
            (
                Ok(cut),
                right(&|entry| self.catalogue.holds(cut, entry.row) == (entry.group == 0)) - self.toll(cut, &[key]),
            )
        });
        let saved = |side: usize| sides[1 - side].tests().into_iter().map(|&key| self.toll(key, &[key])).sum::<f32>();
        let choices = cuts.chain(izip!(0.., alone).map(|(side, right)| (Err(side), right + saved(side))));
        choices.max_by(|a, b| a.1.total_cmp(&b.1)).expect("there are choices").0
    }

    /// One pass over a subtree. Each node is challenged with the probability `daring`.
    fn improve(&mut self, tree: Tree, rows: &mut [u32], depth: usize, daring: f32, rng: &mut Rng) -> (Tree, f32) {
        let leaf = self.leaf(rows);
        let best = match tree {
            Tree::Leaf(_) => leaf,
            Tree::Split { test, yes, no } => match self.refit(test, [&yes, &no], rows, daring > 0.0, rng) {
                Err(side) => return self.improve(if side == 0 { *yes } else { *no }, rows, depth, daring, rng),
                Ok(key) => {
                    let sides = self.divide(key, rows);
                    let [yes, no] = [(*yes, sides.0), (*no, sides.1)]
                        .map(|(side, rows)| self.improve(side, rows, depth + 1, daring, rng));
                    self.join(key, yes, no, leaf)
                }
            },
        };
        if rng.f32() >= daring {
            return best;
        }
        // A challenger is polished for as long as it is catching up.
        let mut challenger = self.grow(rows, depth, true, rng);
        for allowance in [1.3, 1.12, 1.05, 1.02] {
            if challenger.1 < allowance * best.1 && matches!(challenger.0, Tree::Split { .. }) {
                challenger = self.improve(challenger.0, rows, depth, 0.0, rng);
            }
        }
        if challenger.1 < best.1 { challenger } else { best }
    }
}

impl<'a> Learner<'a> for OneTree<'a> {
    fn resize(&mut self, cells: f32, work: f32, rng: &mut Rng) {
        let count = self.labels.len().min(ROWS[0] + ROWS[1] * cells as usize);
        let mut rows = (0..count as u32).collect_vec();
        self.price *= count as f32 / self.rows as f32;
        self.rows = count;
        let mut pass = |own: &mut Self, daring: f32| {
            own.tree = own.improve(own.tree.clone(), &mut rows, 0, daring, rng).0;
            own.catalogue.recount(own.tree.tests().into_iter().copied());
        };
        // A cell is never worth less than this, so a tree that makes no errors stops growing.
        let least_price = count as f32 * 1e-5;
        self.visits = 0;
        for passes in 0.. {
            if passes >= LEAST_PASSES && self.visits as f32 >= work * VISITS {
                break;
            }
            let pull = if passes < LEAST_PASSES { 1.4 } else { 0.7 };
            self.price = (self.price * (self.cells() / cells).clamp(0.3, 2.0).powf(pull)).max(least_price);
            pass(self, 0.7);
            self.visits += count;
        }
        let price = self.price;
        while self.cells() > cells.max(1.0) {
            self.price *= 1.02 * (self.cells() / cells.max(1.0)).sqrt();
            pass(self, 0.0);
        }
        self.price = (self.price * price).sqrt();
    }

    fn model(&self) -> (Model, f32) {
        let tree = self.tree.map(&mut |&key| self.catalogue.cut(key), &|&class| class);
        (Model { hidden: self.catalogue.hidden.clone(), head: Head::Tree(tree) }, self.cells())
    }

    fn fork(&self) -> Box<dyn Learner<'a> + 'a> {
        Box::new(self.clone())
    }
}
