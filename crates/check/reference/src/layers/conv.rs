//! `conv`: the values of a window are gathered once, and every filter of their group is applied to them.

use dashu_int::ops::Abs;
use nngen_spec::{Conv, Int, Number, Tap, Windows};

use super::Sums;
use super::map::Map;
use super::products::{self, Pair};
use crate::form::{Form, common_denominator, numerator_over};
use crate::layout::{LANES, Layout};
use crate::word::{Holds, Word};

pub struct Convolution<V> {
    /// Without its inputs.
    windows: Windows,
    map: Map<V>,
    groups: usize,
    forms: Vec<Form>,
    bias: Vec<V>,
    weights: Weights<V>,
}

/// By filter.
enum Weights<V> {
    /// In pairs, where 16 bits hold every value and weight and 32 every sum, as in quantized models.
    Narrow(Vec<Vec<[i16; 2]>>),
    Wide(Vec<Vec<V>>),
}

impl<V: Word> Convolution<V> {
    pub fn new(conv: &Conv, layout: &Layout) -> Option<Self> {
        let map = Map::<V>::new(&conv.windows.inputs, &conv.pad_value, layout)?;
        let (mut forms, mut bias, mut filters) = (Vec::new(), Vec::new(), Vec::new());
        for (weights, constant) in conv.weights.iter().zip(&conv.bias) {
            let constant: Number = constant * &map.form.denominator;
            let unit = common_denominator(weights.iter().chain([&constant]));
            let weights: Vec<Int> = weights.iter().map(|weight| numerator_over(&unit, weight)).collect();
            let constant = numerator_over(&unit, &constant);
            let bound = weights.iter().map(Abs::abs).sum::<Int>() * &map.form.bound + (&constant).abs();
            forms.push(Form { denominator: unit * &map.form.denominator, bound }.within::<V>()?);
            bias.push(V::fit(&constant)?);
            filters.push(weights);
        }
        let is_narrow = map.form.fits::<i16>() && forms.iter().all(Form::fits::<i32>);
        let weights = match fitted::<i16>(&filters).filter(|_| is_narrow) {
            Some(filters) => Weights::Narrow(filters.iter().map(|filter| products::paired(filter)).collect()),
            None => Weights::Wide(fitted(&filters)?),
        };
        let windows = Windows { inputs: Vec::new(), axes: conv.windows.axes.clone(), ..conv.windows };
        Some(Self { windows, map, groups: conv.groups, forms, bias, weights })
    }

    /// The input under each weight of a group's filters; `None` for padding.
    fn inputs(&self, taps: &[Tap], group: usize, inputs: &mut Vec<Option<usize>>) {
        let depth = self.windows.channels / self.groups;
        inputs.clear();
        for tap in taps {
            match tap {
                Tap::Input(place) => {
                    inputs.extend((place * self.windows.channels + group * depth..).take(depth).map(Some))
                }
                Tap::Padding | Tap::Overhang => inputs.extend(std::iter::repeat_n(None, depth)),
            }
        }
    }

    /// The values of the inputs in up to [`LANES`] rows.
    fn gather<W: Word>(&self, store: &[W], inputs: &[Option<usize>], rows: usize, pairs: &mut Vec<Pair>)
    where
        V: Holds<W>,
    {
        let padding = [self.map.padding.narrow(); LANES];
        let [first_spare, second_spare] = &mut [[0; LANES]; 2];
        pairs.resize(inputs.len().div_ceil(2), Pair::default());
        for (pair, inputs) in pairs.iter_mut().zip(inputs.chunks(2)) {
            let first = inputs[0].map_or(&padding, |input| self.map.lanes(store, input, rows, first_spare));
            let second =
                inputs[inputs.len() - 1].map_or(&padding, |input| self.map.lanes(store, input, rows, second_spare));
            pair.set(first, second);
        }
    }
}

#[inline(never)]
fn add_bias<V: Word>(totals: &[i32; LANES], bias: V, sums: &mut [V]) {
    sums.iter_mut().zip(totals).for_each(|(sum, total)| *sum = bias.clone() + total.narrow());
}

fn fitted<T: Word>(filters: &[Vec<Int>]) -> Option<Vec<Vec<T>>> {
    filters.iter().map(|filter| filter.iter().map(T::fit).collect()).collect()
}

#[derive(Default)]
pub struct Scratch {
    taps: Vec<Tap>,
    inputs: Vec<Option<usize>>,
    pairs: Vec<Pair>,
}

impl<V: Word> Sums<V> for Convolution<V> {
    type Scratch = Scratch;

    fn form(&self, channel: usize) -> &Form {
        &self.forms[channel]
    }

    fn at<W: Word>(&self, store: &[W], place: usize, rows: usize, sums: &mut [V], scratch: &mut Scratch)
    where
        V: Holds<W>,
    {
        let (Scratch { taps, inputs, pairs }, filters) = (scratch, self.bias.len() / self.groups);
        taps.clear();
        taps.extend(self.windows.taps(place));
        for (group, sums) in sums.chunks_exact_mut(filters * rows).enumerate() {
            self.inputs(taps, group, inputs);
            let own = group * filters..(group + 1) * filters;
            match &self.weights {
                Weights::Narrow(weights) => {
                    for first in (0..rows).step_by(LANES) {
                        self.gather(&store[first..], inputs, LANES.min(rows - first), pairs);
                        for filter in own.clone() {
                            let (totals, bias) = (products::totals(pairs, &weights[filter]), self.bias[filter].clone());
                            add_bias(&totals, bias, &mut sums[(filter - own.start) * rows..][first..rows]);
                        }
                    }
                }
                Weights::Wide(weights) => {
                    sums.chunks_exact_mut(rows)
                        .zip(&self.bias[own.clone()])
                        .for_each(|(sums, bias)| sums.fill(bias.clone()));
                    let mut values = vec![V::zero(); rows];
                    for (at, input) in inputs.iter().enumerate() {
                        match input {
                            Some(input) => self.map.read(store, *input, &mut values),
                            None => values.fill(self.map.padding.clone()),
                        }
                        for (filter, sums) in weights[own.clone()].iter().zip(sums.chunks_exact_mut(rows)) {
                            let weight = filter[at].clone();
                            sums.iter_mut().zip(&values).for_each(|(sum, x)| *sum += weight.clone() * x.clone());
                        }
                    }
                }
            }
        }
    }
}
