//! The cuts that a model may use, what each would cost it, and the search for the best one.

use std::borrow::Cow;

use fastrand::Rng;
use itertools::{Itertools, izip};
use multiversion::multiversion;

use crate::lesson::{BINS, Binned, Lesson};
use crate::model::{Cut, Feature, Hidden};

/// The bins of so many axes lie side by side, so one pass over some rows fills the histograms of all.
const BLOCK: usize = 16;
/// How many blocks one search looks at.
const MOST_BLOCKS: usize = 4;
/// How many sums of features are on offer at a time.
const MOST_SUMS: usize = 64;

/// A cut, which holds from this bin of an axis on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Key {
    pub axis: usize,
    pub bin: u8,
}

/// A row that adds its weight to one of eight groups.
#[derive(Clone, Copy)]
pub struct Entry {
    pub row: u32,
    pub group: u8,
    pub weight: f32,
}

pub type Groups = [f32; 8];
pub type Histogram = [Groups; BINS];

/// What a search for a cut is for.
pub struct Quest<'a, M> {
    pub entries: &'a [Entry],
    /// What a cut is worth, given the weight of each group below it and above it.
    pub merit: M,
    /// The merit that a cell is worth.
    pub price: f32,
    /// The cuts that are being replaced, whose uses do not count.
    pub replaced: &'a [Key],
    pub barred: &'a [Key],
}

/// A feature that can be cut.
#[derive(Clone)]
pub struct Axis<'a> {
    pub feature: Feature,
    pub values: Cow<'a, [i64]>,
    pub binned: Cow<'a, Binned>,
    pub moments: (f64, f64),
}

#[derive(Clone)]
pub struct Catalogue<'a> {
    pub axes: Vec<Axis<'a>>,
    pub hidden: Vec<Hidden>,
    /// The cells of the cuts and the sums that are in use.
    pub cells: f32,
    blocks: Vec<Vec<[u8; BLOCK]>>,
    ports: usize,
    /// The cells that each feature takes, and how many cuts and sums read it.
    features: Vec<(f32, usize)>,
    cut_uses: Vec<[u16; BINS]>,
    /// The axes of sums that nothing cuts.
    spare: Vec<usize>,
    /// How many more users a cut is expected to find, who will share its cost.
    hope: f32,
}

impl<'a> Catalogue<'a> {
    pub fn new(lesson: &'a Lesson, hope: f32) -> Self {
        let ports = lesson.columns.len();
        let mut catalogue = Self {
            axes: Vec::new(),
            hidden: Vec::new(),
            cells: 0.0,
            blocks: Vec::new(),
            ports,
            features: vec![(0.0, 0); ports],
            cut_uses: Vec::new(),
            spare: Vec::new(),
            hope,
        };
        for (feature, values, binned, &moments) in izip!(0.., &lesson.columns, &lesson.binned, &lesson.moments) {
            if !binned.cuts.is_empty() {
                let axis = Axis { feature, values: values.into(), binned: Cow::Borrowed(binned), moments };
                catalogue.place(catalogue.axes.len(), axis);
            }
        }
        catalogue
    }

    fn place(&mut self, at: usize, axis: Axis<'a>) {
        if at / BLOCK == self.blocks.len() {
            self.blocks.push(vec![[0; BLOCK]; axis.values.len()]);
        }
        izip!(&mut self.blocks[at / BLOCK], &axis.binned.bins).for_each(|(bins, &bin)| bins[at % BLOCK] = bin);
        if at == self.axes.len() {
            self.axes.push(axis);
            self.cut_uses.push([0; BINS]);
        } else {
            self.axes[at] = axis;
        }
    }

    /// Puts a sum on offer, in place of one that is not in use if there are many. `axis` is given its feature.
    pub fn offer(&mut self, sum: Hidden, cells: f32, axis: impl FnOnce(Feature) -> Axis<'a>) -> Option<usize> {
        let sums = self.axes.iter().filter(|axis| axis.feature >= self.ports).count();
        let is_full = sums >= MOST_SUMS || self.spare.len() > 2 && self.axes.len().is_multiple_of(BLOCK);
        let at = if is_full { self.spare.pop()? } else { self.axes.len() };
        self.place(at, axis(self.features.len()));
        self.hidden.push(sum);
        self.features.push((cells, 0));
        Some(at)
    }

    /// Keeps the axes of these cuts on offer until the next count.
    pub fn keep(&mut self, keys: &[Key]) {
        self.spare.retain(|&axis| keys.iter().all(|key| key.axis != axis));
    }

    pub fn bins(&self, key: Key) -> &[u8] {
        &self.axes[key.axis].binned.bins
    }

    pub fn holds(&self, key: Key, row: u32) -> bool {
        self.blocks[key.axis / BLOCK][row as usize][key.axis % BLOCK] >= key.bin
    }

    pub fn cut(&self, key: Key) -> Cut {
        let axis = &self.axes[key.axis];
        Cut { feature: axis.feature, at_least: axis.binned.cuts[usize::from(key.bin) - 1] }
    }

    fn cells_of(&self, key: Key) -> f32 {
        self.axes[key.axis].binned.range.cells_to_compare(self.cut(key).at_least)
    }

    /// Notes that the model uses just these cuts.
    pub fn recount(&mut self, keys: impl IntoIterator<Item = Key>) {
        self.cut_uses.fill([0; BINS]);
        self.features.iter_mut().for_each(|(_, uses)| *uses = 0);
        self.cells = 0.0;
        let mut read = Vec::new();
        for key in keys {
            let uses = &mut self.cut_uses[key.axis][usize::from(key.bin)];
            *uses += 1;
            self.cells += if *uses == 1 { self.cells_of(key) } else { 0.0 };
            read.push(self.axes[key.axis].feature);
        }
        while let Some(feature) = read.pop() {
            let (cells, uses) = &mut self.features[feature];
            *uses += 1;
            if *uses == 1 {
                self.cells += *cells;
                read.extend(self.operands(feature));
            }
        }
        let is_spare = |&at: &usize| self.axes[at].feature >= self.ports && self.cut_uses[at] == [0; BINS];
        self.spare = (0..self.axes.len()).filter(is_spare).sorted_by_key(|&at| !self.axes[at].feature).collect();
    }

    fn operands(&self, feature: Feature) -> impl Iterator<Item = Feature> {
        let addends = feature.checked_sub(self.ports).map(|at| &self.hidden[at].addends);
        addends.into_iter().flatten().map(|addend| addend.feature)
    }

    /// The share of a cut's cost that falls to one more user. The shares fall and add up to 1, which lets a useful
    /// cut find its first users, and drives out one that finds few.
    pub fn share_of_cut(&self, users: usize) -> f32 {
        share(users, self.hope)
    }

    /// The same for a sum, which is dearer and has more to gain from sharing.
    pub fn share_of_sum(&self, users: usize) -> f32 {
        share(users, self.hope * crate::tune("SUMHOPE", 3.0))
    }

    /// The cells that one more reader of the feature is charged, if so many of its readers go away.
    pub fn charge_for_feature(&self, feature: Feature, leaving: usize) -> f32 {
        let (cells, uses) = self.features[feature];
        let users = uses.saturating_sub(leaving);
        let operands = self.operands(feature).filter(|_| users == 0);
        let upstream = operands.map(|operand| self.charge_for_feature(operand, usize::from(uses > 0)));
        cells * self.share_of_sum(users) + upstream.sum::<f32>()
    }

    /// The cells that one more use of the cut is charged.
    pub fn charge(&self, key: Key, replaced: &[Key]) -> f32 {
        let users = usize::from(self.cut_uses[key.axis][usize::from(key.bin)]);
        let leaving = replaced.iter().filter(|other| other.axis == key.axis).count();
        self.cells_of(key) * self.share_of_cut(users.saturating_sub(usize::from(replaced.contains(&key))))
            + self.charge_for_feature(self.axes[key.axis].feature, leaving)
    }

    /// The cut with the most merit after its charge, and that much.
    pub fn best(&self, quest: &Quest<impl Fn(&Groups, &Groups) -> f32>, rng: &mut Rng) -> Option<(Key, f32)> {
        let mut best: Option<(Key, f32)> = None;
        for block in rng.choose_multiple(0..self.blocks.len(), MOST_BLOCKS) {
            let axes = &self.axes[block * BLOCK..self.axes.len().min((block + 1) * BLOCK)];
            let mut histograms = vec![[[0.0; 8]; BINS]; axes.len()];
            for entry in quest.entries {
                for (histogram, &bin) in izip!(&mut histograms, &self.blocks[block][entry.row as usize]) {
                    histogram[usize::from(bin) % BINS][usize::from(entry.group) % 8] += entry.weight;
                }
            }
            for (at, axis, histogram) in izip!(block * BLOCK.., axes, &histograms) {
                for (bin, merit) in izip!(1..=axis.binned.cuts.len() as u8, merits(histogram, &quest.merit)) {
                    let (key, to_beat) = (Key { axis: at, bin }, best.map_or(f32::MIN, |(_, merit)| merit));
                    if merit > to_beat && !quest.barred.contains(&key) {
                        let merit = merit - quest.price * self.charge(key, quest.replaced);
                        best = if merit > to_beat { Some((key, merit)) } else { best };
                    }
                }
            }
        }
        best
    }
}

fn share(users: usize, hope: f32) -> f32 {
    hope / ((users as f32 + hope) * (users as f32 + hope + 1.0))
}

/// The merit of a cut after each bin.
#[multiversion(targets("x86_64+avx2"))]
pub fn merits<M: Fn(&Groups, &Groups) -> f32>(histogram: &Histogram, merit: &M) -> [f32; BINS] {
    let mut below = *histogram;
    for bin in 1..BINS {
        for group in 0..8 {
            below[bin][group] += below[bin - 1][group];
        }
    }
    let mut merits = [0.0; BINS];
    for bin in 0..BINS {
        let mut above = below[BINS - 1];
        for group in 0..8 {
            above[group] -= below[bin][group];
        }
        merits[bin] = merit(&below[bin], &above);
    }
    merits
}

/// The sum of the groups, in an order that suits vector instructions.
#[inline(always)]
pub fn total(groups: Groups) -> f32 {
    ((groups[0] + groups[4]) + (groups[2] + groups[6])) + ((groups[1] + groups[5]) + (groups[3] + groups[7]))
}
