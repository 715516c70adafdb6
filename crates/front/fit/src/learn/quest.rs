//! The search for the best cut, by histograms.

use fastrand::Rng;
use itertools::izip;
use multiversion::multiversion;

use super::catalogue::{BLOCK, Catalogue, Key};
use crate::lesson::BINS;

/// How many blocks one search looks at.
const MOST_BLOCKS: usize = 4;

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

impl Catalogue<'_> {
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

/// The merit of a cut after each bin.
#[multiversion(targets("x86_64+avx2"))]
pub fn merits<M: Fn(&Groups, &Groups) -> f32>(histogram: &Histogram, merit: &M) -> [f32; BINS] {
    let mut below = *histogram;
    for bin in 1..BINS {
        let before = below[bin - 1];
        for (sum, earlier) in izip!(&mut below[bin], before) {
            *sum += earlier;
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
