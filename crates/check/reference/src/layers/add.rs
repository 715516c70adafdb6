//! `add`: each operand's term is rounded if it has a rescale, and the terms are added up.

use dashu_int::ops::Abs;
use nngen_spec::{Add, Int, Number, Operand};

use super::Sums;
use super::map::Map;
use crate::finish::Line;
use crate::form::{Form, common_denominator, numerator_over};
use crate::layout::Layout;
use crate::word::{Holds, Word};

pub struct Addition<V> {
    /// By operand.
    maps: Vec<Map<V>>,
    channels: Vec<Channel<V>>,
}

struct Channel<V> {
    /// By operand.
    terms: Vec<Term<V>>,
    bias: V,
    form: Form,
}

/// `factor · input`, or `factor · rounded(input)`.
struct Term<V> {
    rounding: Option<Rounding<V>>,
    factor: V,
}

/// `line(weight · input + constant)`.
struct Rounding<V> {
    weight: V,
    constant: V,
    line: Line<V>,
}

impl<V: Word> Addition<V> {
    pub fn new(add: &Add, layout: &Layout) -> Option<Self> {
        let maps = add.operands.iter().map(|operand| Map::new(&operand.inputs, &Int::ZERO, layout));
        let maps: Vec<Map<V>> = maps.collect::<Option<_>>()?;
        let channels = (0..add.channels()).map(|channel| Channel::new(add, channel, &maps)).collect::<Option<_>>()?;
        Some(Self { maps, channels })
    }
}

impl<V: Word> Channel<V> {
    fn new(add: &Add, channel: usize, maps: &[Map<V>]) -> Option<Self> {
        let parts = add.operands.iter().zip(maps).map(|(operand, map)| Self::part(operand, channel, &map.form));
        let parts: Vec<_> = parts.collect::<Option<_>>()?;
        let denominator = common_denominator(parts.iter().map(|(_, step, _)| step).chain([&add.bias[channel]]));
        let bias = numerator_over(&denominator, &add.bias[channel]);
        let (mut terms, mut bound) = (Vec::new(), (&bias).abs());
        for (rounding, step, most) in parts {
            let factor = numerator_over(&denominator, &step);
            terms.push(Term { rounding, factor: V::fit(&factor)? });
            bound += factor.abs() * most;
        }
        Some(Self { terms, bias: V::fit(&bias)?, form: Form { denominator, bound }.within::<V>()? })
    }

    /// How an operand is rounded, what one step of the result is worth, and the most steps.
    fn part(operand: &Operand, channel: usize, input: &Form) -> Option<(Option<Rounding<V>>, Number, Int)> {
        let step = &operand.weight[channel] / &input.denominator;
        let Some(rescale) = &operand.rescale else { return Some((None, step, input.bound.clone())) };
        let constant = -(&operand.weight[channel] * &rescale.zero_point);
        let denominator = common_denominator([&step, &constant]);
        let [weight, constant] = [&step, &constant].map(|fraction| numerator_over(&denominator, fraction));
        let centred = Form { denominator, bound: (&weight).abs() * &input.bound + (&constant).abs() }.within::<V>()?;
        let (line, rounded) = Line::rounded(&centred, &rescale.scale, &Number::ONE, rescale.round)?;
        Some((
            Some(Rounding { weight: V::fit(&weight)?, constant: V::fit(&constant)?, line }),
            Number::ONE,
            rounded.bound,
        ))
    }
}

impl<V: Word> Sums<V> for Addition<V> {
    type Scratch = Vec<V>;

    fn form(&self, channel: usize) -> &Form {
        &self.channels[channel].form
    }

    fn at<W: Word>(&self, store: &[W], place: usize, rows: usize, sums: &mut [V], values: &mut Vec<V>)
    where
        V: Holds<W>,
    {
        values.resize(rows, V::zero());
        let first = place * self.channels.len();
        for ((element, channel), sums) in (first..).zip(&self.channels).zip(sums.chunks_exact_mut(rows)) {
            sums.fill(channel.bias.clone());
            for (map, Term { rounding, factor }) in self.maps.iter().zip(&channel.terms) {
                map.read(store, element, values);
                if let Some(Rounding { weight, constant, line }) = rounding {
                    values.iter_mut().for_each(|value| *value = weight.clone() * value.clone() + constant.clone());
                    line.apply(values);
                }
                sums.iter_mut().zip(&*values).for_each(|(sum, value)| *sum += factor.clone() * value.clone());
            }
        }
    }
}
