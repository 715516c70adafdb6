//! Finds the cuts and the table of one rule, given what each row gains if the rule holds there.

use fastrand::Rng;
use itertools::{Itertools, izip};
use multiversion::multiversion;

use super::loss::at_least;
use crate::lanes::sum;
use crate::learn::catalogue::{Catalogue, Key};
use crate::learn::quest::{Entry, Groups, Quest, total};

/// The inputs of a LUT.
const CUTS: usize = 4;
/// About how many rows suggest a cut.
const SAMPLE: usize = 4096;
/// One search in so many tries sums of features too.
const TURNS_FOR_A_SUM: usize = 16;

/// Some cuts, and the benefit of the rows in each case of them.
pub struct Wiring {
    pub cuts: Vec<Key>,
    pub benefits: [f32; 1 << CUTS],
}

impl Wiring {
    pub fn new(catalogue: &Catalogue, cuts: Vec<Key>, benefits: &[f32]) -> Self {
        // Neighbouring rows add to different sums, so that none waits for the one before.
        let mut sums = [[0.0; 1 << CUTS]; 8];
        for (cases, benefits) in izip!(cases(catalogue, &cuts).as_chunks::<8>().0, benefits.as_chunks::<8>().0) {
            for (sums, &case, benefit) in izip!(&mut sums, cases, benefits) {
                sums[usize::from(case) % (1 << CUTS)] += benefit;
            }
        }
        Self { cuts, benefits: std::array::from_fn(|case| total(sums.map(|sums| sums[case]))) }
    }

    /// The rule holds in the cases that gain by it.
    pub fn table(&self) -> u16 {
        izip!(0.., self.benefits).map(|(case, benefit)| u16::from(benefit > 0.0) << case).sum()
    }

    /// The loss that the rule saves over one that is the same on every row, and how often that one would hold.
    pub fn worth(&self) -> (f32, f32) {
        let [on, off] =
            [1.0, -1.0].map(|sign| self.benefits.iter().map(|benefit| (sign * benefit).max(0.0)).sum::<f32>());
        let share = on / (on + off + 1e-9);
        (off * share, share)
    }

    /// The cells of the LUT, and its part of those of the cuts.
    pub fn charge(cuts: &[Key], catalogue: &Catalogue, replaced: &[Key]) -> f32 {
        f32::from(cuts.len() > 1) + cuts.iter().map(|&key| catalogue.charge(key, replaced)).sum::<f32>()
    }

    fn without(&self, slot: usize) -> Self {
        let (mut cuts, mut benefits) = (self.cuts.clone(), [0.0; 1 << CUTS]);
        cuts.remove(slot);
        for (case, benefit) in self.benefits.iter().enumerate() {
            benefits[case >> (slot + 1) << slot | case & ((1 << slot) - 1)] += benefit;
        }
        Self { cuts, benefits }
    }

    /// Tries another cut in each place. A sample of the rows suggests it, and all of them judge it.
    pub fn improved(mut self, catalogue: &mut Catalogue, benefits: &[f32], price: f32, rng: &mut Rng) -> Self {
        let (replaced, mut entries) = (self.cuts.clone(), sample(benefits, rng));
        let mut places = replaced.iter().copied().map(Some).pad_using(CUTS, |_| None).collect_vec();
        rng.shuffle(&mut places);
        let bold_turn = rng.usize(..TURNS_FOR_A_SUM);
        for (turn, place) in places.into_iter().enumerate() {
            let rest = self.cuts.iter().position(|&key| Some(key) == place).map(|slot| self.without(slot));
            let kept = &rest.as_ref().unwrap_or(&self).cuts;
            entries.iter_mut().for_each(|entry| entry.group = 0);
            for (slot, &key) in kept.iter().enumerate() {
                let bins = catalogue.bins(key);
                entries
                    .iter_mut()
                    .for_each(|entry| entry.group |= u8::from(bins[entry.row as usize] >= key.bin) << slot);
            }
            let gains = |side: &Groups| side.map(|benefit| at_least(benefit, 0.0));
            let merit = |below: &Groups, above: &Groups| {
                let (below, above) = (gains(below), gains(above));
                total(std::array::from_fn(|case| below[case] + above[case]))
            };
            let quest = Quest { entries: &entries, merit, price, replaced: &replaced, barred: &self.cuts };
            let best = catalogue.best(&quest, rng);
            let oblique = best.filter(|_| turn == bold_turn).and_then(|(key, merit)| {
                catalogue.invent(place.filter(|_| rng.bool()).unwrap_or(key).axis, &quest, merit, rng)
            });
            let key = oblique.or(best.map(|(key, _)| key));
            let challenger = key.map(|key| Self::new(catalogue, [&kept[..], &[key]].concat(), benefits));
            let value = |wiring: &Self| {
                let gain = wiring.benefits.iter().map(|benefit| benefit.max(0.0)).sum::<f32>();
                gain - price * Self::charge(&wiring.cuts, catalogue, &replaced)
            };
            let choices = challenger.into_iter().chain([self]).chain(rest);
            self = choices.max_by(|a, b| value(a).total_cmp(&value(b))).expect("the old wiring is a choice");
            catalogue.keep(&self.cuts);
        }
        self
    }
}

/// Rows drawn in proportion to the size of their benefit, with weights that add up to about the same.
fn sample(benefits: &[f32], rng: &mut Rng) -> Vec<Entry> {
    const WHOLE: u32 = 1 << 12;
    let sizes = benefits.iter().map(|benefit| benefit.abs()).collect_vec();
    let quantum = sum(&sizes) / SAMPLE as f32 + 1e-12;
    let (mut rows, mut count, mut credit) = (vec![0; benefits.len() + 1], 0, rng.u32(..WHOLE));
    let scale = WHOLE as f32 / quantum;
    for (row, size) in izip!(0.., sizes) {
        credit = credit % WHOLE + ((size * scale + 0.5) as u32).min(WHOLE);
        rows[count] = row;
        count += (credit / WHOLE) as usize;
    }
    let entry = |&row: &u32| {
        let benefit = benefits[row as usize];
        Entry { row, group: 0, weight: benefit.abs().max(quantum).copysign(benefit) }
    };
    rows[..count].iter().map(entry).collect()
}

/// For each row, the answers to the cuts as the bits of a number.
#[multiversion(targets("x86_64+avx2"))]
fn cases(catalogue: &Catalogue, cuts: &[Key]) -> Vec<u8> {
    let mut cases = vec![0; catalogue.axes[0].values.len()];
    for (slot, &key) in cuts.iter().enumerate() {
        let bit = 1 << slot;
        for (case, &bin) in izip!(&mut cases, catalogue.bins(key)) {
            *case |= if bin >= key.bin { bit } else { 0 };
        }
    }
    cases
}

/// 1 on the rows where the rule holds, and otherwise 0.
#[multiversion(targets("x86_64+avx2"))]
pub fn holds(catalogue: &Catalogue, cuts: &[Key], table: u16) -> Vec<f32> {
    let cases = cases(catalogue, cuts);
    let mut holds = vec![0.0; cases.len()];
    for (holds, case) in izip!(&mut holds, cases) {
        *holds = (i32::from(table) >> (case & 15) & 1) as f32;
    }
    holds
}
