//! `max-pool` and `average-pool`.

use dashu_int::ops::Abs;
use nngen_spec::{Int, Number, Pooling, Tap, Windows};

use super::Sums;
use super::map::Map;
use crate::form::{Form, common_denominator, numerator_over};
use crate::layout::Layout;
use crate::word::{Holds, Word};

pub struct Pool<V> {
    /// Without its inputs.
    windows: Windows,
    map: Map<V>,
    is_max: bool,
    counts_padding: bool,
    /// By rising number of values in a window: what their total, or their greatest, is multiplied by.
    factors: Vec<(usize, V)>,
    bias: Vec<V>,
    form: Form,
}

impl<V: Word> Pool<V> {
    pub fn new(pool: &nngen_spec::Pool, layout: &Layout) -> Option<Self> {
        let map = Map::new(&pool.windows.inputs, pool.pad_value().unwrap_or(&Int::ZERO), layout)?;
        let (step, counts) = (map.form.value(1), pool.divisors());
        let share = |&count: &usize| match pool.pooling {
            Pooling::Max => step.clone(),
            Pooling::Average { .. } => &step / Int::from(count),
        };
        let shares: Vec<Number> = counts.iter().map(share).collect();
        let denominator = common_denominator(shares.iter().chain(&pool.bias));
        let factors = shares.iter().map(|share| V::fit(&numerator_over(&denominator, share)));
        let bias: Vec<Int> = pool.bias.iter().map(|bias| numerator_over(&denominator, bias)).collect();
        let bound = numerator_over(&denominator, &step) * &map.form.bound + bias.iter().map(Abs::abs).max()?;
        Some(Self {
            windows: Windows { inputs: Vec::new(), axes: pool.windows.axes.clone(), ..pool.windows },
            map,
            is_max: pool.pooling == Pooling::Max,
            counts_padding: pool.pad_value().is_some(),
            factors: counts.into_iter().zip(factors.collect::<Option<Vec<V>>>()?).collect(),
            bias: bias.iter().map(V::fit).collect::<Option<_>>()?,
            form: Form { denominator, bound }.within::<V>()?,
        })
    }
}

impl<V: Word> Sums<V> for Pool<V> {
    type Scratch = Vec<V>;

    fn form(&self, _: usize) -> &Form {
        &self.form
    }

    fn at<W: Word>(&self, store: &[W], place: usize, rows: usize, sums: &mut [V], values: &mut Vec<V>)
    where
        V: Holds<W>,
    {
        values.resize(rows, V::zero());
        let mut count = 0;
        for tap in self.windows.taps(place) {
            if tap == Tap::Overhang || tap == Tap::Padding && !self.counts_padding {
                continue;
            }
            for (channel, sums) in sums.chunks_exact_mut(rows).enumerate() {
                match tap {
                    Tap::Input(place) => self.map.read(store, place * self.windows.channels + channel, values),
                    Tap::Padding | Tap::Overhang => values.fill(self.map.padding.clone()),
                }
                let pairs = sums.iter_mut().zip(values.iter().cloned());
                match (count, self.is_max) {
                    (0, _) => pairs.for_each(|(sum, value)| *sum = value),
                    (_, true) => pairs.for_each(|(greatest, value)| *greatest = value.max(greatest.clone())),
                    (_, false) => pairs.for_each(|(sum, value)| *sum += value),
                }
            }
            count += 1;
        }
        let (_, factor) = &self.factors[self.factors.partition_point(|(fewer, _)| *fewer < count)];
        for (sums, bias) in sums.chunks_exact_mut(rows).zip(&self.bias) {
            sums.iter_mut().for_each(|sum| *sum = sum.clone() * factor.clone() + bias.clone());
        }
    }
}
