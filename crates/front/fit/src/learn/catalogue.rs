//! The cuts that a model may use, and what each would cost it.

use std::borrow::Cow;

use itertools::{Itertools, izip};

use crate::lanes::moments;
use crate::lesson::{BINS, Binned, Lesson, Range};
use crate::model::{Cut, Feature, Hidden};

/// The bins of so many axes lie side by side, so one pass over some rows fills the histograms of all.
pub const BLOCK: usize = 16;
/// How many sums of features are on offer at a time.
const MOST_SUMS: usize = 64;

/// A cut, which holds from this bin of an axis on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Key {
    pub axis: usize,
    pub bin: u8,
}

/// A feature that can be cut.
#[derive(Clone)]
pub struct Axis<'a> {
    pub feature: Feature,
    pub values: Cow<'a, [i64]>,
    pub binned: Cow<'a, Binned>,
    pub moments: (f64, f64),
}

/// What a feature costs, and who shares that.
#[derive(Clone, Default)]
struct Account {
    cells: f32,
    /// The features that it is made from.
    operands: Vec<Feature>,
    /// The cuts and the features that read it.
    uses: usize,
}

#[derive(Clone)]
pub struct Catalogue<'a> {
    pub axes: Vec<Axis<'a>>,
    pub hidden: Vec<Hidden>,
    /// The cells of the cuts and the sums that are in use.
    pub cells: f32,
    pub blocks: Vec<Vec<[u8; BLOCK]>>,
    /// How many features are always on offer.
    fixed: usize,
    features: Vec<Account>,
    cut_uses: Vec<[u16; BINS]>,
    /// The axes of sums that nothing cuts.
    spare: Vec<usize>,
    /// How many more users a cut is expected to find, who will share its cost.
    hope: f32,
}

impl<'a> Catalogue<'a> {
    pub fn new(lesson: &'a Lesson, hope: f32) -> Self {
        let account =
            |&(younger, cells): &(Option<Feature>, f32)| Account { cells, operands: Vec::from_iter(younger), uses: 0 };
        let mut catalogue = Self {
            axes: Vec::new(),
            hidden: Vec::new(),
            cells: 0.0,
            blocks: Vec::new(),
            fixed: lesson.columns.len(),
            features: lesson.history.0.iter().map(account).collect(),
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

    /// Offers cuts of the hidden neurons of a model that is paid for. `features` has the values of those that it needs.
    pub fn adopt(&mut self, hidden: Vec<Hidden>, features: Vec<Cow<'a, [i64]>>) {
        for (neuron, (feature, values)) in izip!(&hidden, features.into_iter().enumerate().skip(self.fixed)) {
            if !values.is_empty() {
                let range = Range { low: 0, high: (1 << neuron.bits) - 1, step: 1 };
                let step = ((range.high + 1) / BINS as i64).max(1);
                let binned = Binned::new(&values, range, (step..=range.high).step_by(step as usize).collect());
                let moments = moments(values.iter().map(|&value| value as f64));
                self.place(self.axes.len(), Axis { feature, values, binned: Cow::Owned(binned), moments });
            }
        }
        self.fixed += hidden.len();
        self.features.resize(self.fixed, Account::default());
        self.hidden = hidden;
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
        let sums = self.axes.iter().filter(|axis| axis.feature >= self.fixed).count();
        let is_full = sums >= MOST_SUMS || self.spare.len() > 2 && self.axes.len().is_multiple_of(BLOCK);
        let at = if is_full { self.spare.pop()? } else { self.axes.len() };
        self.place(at, axis(self.features.len()));
        self.features.push(Account {
            cells,
            operands: sum.addends.iter().map(|addend| addend.feature).collect(),
            uses: 0,
        });
        self.hidden.push(sum);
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
        self.features.iter_mut().for_each(|account| account.uses = 0);
        self.cells = 0.0;
        let mut read = Vec::new();
        for key in keys {
            let uses = &mut self.cut_uses[key.axis][usize::from(key.bin)];
            *uses += 1;
            self.cells += if *uses == 1 { self.cells_of(key) } else { 0.0 };
            read.push(self.axes[key.axis].feature);
        }
        while let Some(feature) = read.pop() {
            let Account { cells, operands, uses } = &mut self.features[feature];
            *uses += 1;
            if *uses == 1 {
                self.cells += *cells;
                read.extend(&*operands);
            }
        }
        let is_spare = |&at: &usize| self.axes[at].feature >= self.fixed && self.cut_uses[at] == [0; BINS];
        self.spare = (0..self.axes.len()).filter(is_spare).sorted_by_key(|&at| !self.axes[at].feature).collect();
    }

    /// The share of a cut's cost that falls to one more user. The shares fall and add up to 1, which lets a useful
    /// cut find its first users, and drives out one that finds few.
    pub fn share_of_cut(&self, users: usize) -> f32 {
        share(users, self.hope)
    }

    /// The same for a sum, which is dearer and has more to gain from sharing.
    pub fn share_of_sum(&self, users: usize) -> f32 {
        share(users, self.hope * 3.0)
    }

    /// The cells that one more reader of the feature is charged, if so many of its readers go away.
    pub fn charge_for_feature(&self, feature: Feature, leaving: usize) -> f32 {
        let (mut charge, mut next, mut pending) = (0.0, Some((feature, leaving)), Vec::new());
        while let Some((feature, leaving)) = next {
            let Account { cells, operands, uses } = &self.features[feature];
            let users = uses.saturating_sub(leaving);
            charge += cells * self.share_of_sum(users);
            pending.extend(operands.iter().filter(|_| users == 0).map(|&operand| (operand, usize::from(*uses > 0))));
            next = pending.pop();
        }
        charge
    }

    /// The cells that one more use of the cut is charged.
    pub fn charge(&self, key: Key, replaced: &[Key]) -> f32 {
        let users = usize::from(self.cut_uses[key.axis][usize::from(key.bin)]);
        let leaving = replaced.iter().filter(|other| other.axis == key.axis).count();
        self.cells_of(key) * self.share_of_cut(users.saturating_sub(usize::from(replaced.contains(&key))))
            + self.charge_for_feature(self.axes[key.axis].feature, leaving)
    }
}

fn share(users: usize, hope: f32) -> f32 {
    hope / ((users as f32 + hope) * (users as f32 + hope + 1.0))
}
