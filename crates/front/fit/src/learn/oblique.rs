//! Oblique cuts: of the sum or the difference of the top bits of two features. That is one adder, and a sum can be an
//! operand of the next.

use std::borrow::Cow;

use fastrand::Rng;
use itertools::{Itertools, izip};

use super::catalogue::{Axis, Catalogue, Key};
use super::quest::{Groups, Quest, merits};
use crate::lanes::moments;
use crate::lesson::{BINS, Binned, Range};
use crate::model::{Addend, Hidden};

/// How many other axes are tried beside the given one.
const PARTNERS: usize = 10;
/// The cells for each bit that a subtraction has to invert.
const INVERTER: f32 = 0.7;

/// A sum of two axes, which starts from zero.
struct Pair {
    axes: [usize; 2],
    addends: [Addend; 2],
    bias: i64,
    range: Range,
    /// Its cuts are the whole numbers from here on, around its mean.
    first_cut: i64,
    cuts: i64,
    cells: f32,
}

impl Pair {
    fn new(catalogue: &Catalogue, axes: [usize; 2], addends: [Addend; 2]) -> Self {
        let (mut bias, mut high, mut mean, mut bits) = (0, 0, 0, [0.0; 2]);
        for (axis, addend, bits) in izip!(axes, addends, &mut bits) {
            let Axis { binned, moments, .. } = &catalogue.axes[axis];
            let ends = [binned.range.low, binned.range.high].map(|end| addend.of(end));
            let (least, span) = (ends[0].min(ends[1]), (ends[0] - ends[1]).abs());
            (bias, high, mean) = (bias - least, high + span, mean + addend.of(moments.0 as i64) - least);
            *bits = (span as f32 + 1.0).log2().ceil();
        }
        let inverters = if addends[1].is_negative { INVERTER * bits[0].min(bits[1]) } else { 0.0 };
        let first_cut = (mean - BINS as i64 / 2).max(1);
        let (cuts, cells) = ((high + 1 - first_cut).clamp(0, BINS as i64 - 1), bits[0].max(bits[1]) + 1.0 + inverters);
        Self { axes, addends, bias, range: Range { low: 0, high, step: 1 }, first_cut, cuts, cells }
    }

    fn value(&self, first: i64, second: i64) -> i64 {
        self.addends[0].of(first) + self.addends[1].of(second) + self.bias
    }

    fn bin(&self, value: i64) -> u8 {
        (value + 1 - self.first_cut).max(0).min(self.cuts) as u8
    }
}

impl Catalogue<'_> {
    /// Looks for a sum of the axis and another whose best cut has more merit, after its charge, than `to_beat`, and
    /// puts that sum on offer.
    pub fn invent(
        &mut self,
        first: usize,
        quest: &Quest<impl Fn(&Groups, &Groups) -> f32>,
        mut to_beat: f32,
        rng: &mut Rng,
    ) -> Option<Key> {
        let gather = |axis: usize| {
            let values = &self.axes[axis].values[..];
            quest.entries.iter().map(|entry| values[entry.row as usize]).collect_vec()
        };
        // So many bits within the deviation are kept.
        let addend = |axis: usize, kept: i32, is_negative: bool| {
            let Axis { feature, moments, binned, .. } = &self.axes[axis];
            let dropped = (moments.1.log2().round() as i32).max(binned.range.bits() as i32 - 48) - kept;
            Addend { feature: *feature, shift: -dropped.max(0), is_negative }
        };
        let (firsts, mut best) = (gather(first), None);
        for second in rng.choose_multiple((0..self.axes.len()).filter(|&axis| axis != first), PARTNERS) {
            let seconds = gather(second);
            for is_negative in [false, true, false, true] {
                let kept = rng.i32(1..=3);
                let addends = [addend(first, kept, false), addend(second, kept - rng.i32(0..3), is_negative)];
                let pair = Pair::new(self, [first, second], addends);
                let mut histogram = [[0.0; 8]; BINS];
                for (entry, &first, &second) in izip!(quest.entries, &firsts, &seconds) {
                    let bin = pair.bin(pair.value(first, second));
                    histogram[usize::from(bin) % BINS][usize::from(entry.group) % 8] += entry.weight;
                }
                let operands: f32 = addends.iter().map(|addend| self.charge_for_feature(addend.feature, 0)).sum();
                let charge = |cut: i64| {
                    operands
                        + pair.cells * self.share_of_sum(0)
                        + pair.range.cells_to_compare(cut) * self.share_of_cut(0)
                };
                let mut bin = None;
                for (at, merit) in izip!(0..pair.cuts, merits(&histogram, &quest.merit)) {
                    if merit > to_beat && merit - quest.price * charge(pair.first_cut + at) > to_beat {
                        (to_beat, bin) = (merit - quest.price * charge(pair.first_cut + at), Some(at as u8 + 1));
                    }
                }
                best = bin.map(|bin| (pair, bin)).or(best);
            }
        }
        let (pair, bin) = best?;
        let [firsts, seconds] = pair.axes.map(|axis| &self.axes[axis].values[..]);
        let values = izip!(firsts, seconds).map(|(&first, &second)| pair.value(first, second)).collect_vec();
        let (cuts, bins) = ((pair.first_cut..).take(pair.cuts as usize), values.iter().map(|&value| pair.bin(value)));
        let binned = Cow::Owned(Binned { range: pair.range, cuts: cuts.collect(), bins: bins.collect() });
        let moments = moments(values.iter().take(2048).map(|&value| value as f64));
        let sum = Hidden { addends: pair.addends.into(), bias: pair.bias, bits: pair.range.bits() };
        let axis = self.offer(sum, pair.cells, |feature| Axis { feature, values: values.into(), binned, moments })?;
        Some(Key { axis, bin })
    }
}
