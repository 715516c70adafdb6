//! Random convolutions, pools, additions and scores.

use super::Maker;
use crate::*;

impl Maker {
    pub(super) fn image(&mut self) -> Signal {
        let ty = if self.one_in(5) { Type::Bipolar } else { self.integer_type() };
        Signal::shaped_input("image", ty, &self.map_shape())
    }

    pub(super) fn layer(&mut self) -> Neuron {
        let style = self.pick(&[0, 1, 1, 2, 3, 4, 5]);
        match self.rng.u8(..8) {
            0..=2 => Neuron::Conv(self.conv(style)),
            3 | 4 => Neuron::Pool(self.pool(style)),
            5 | 6 => Neuron::Add(self.addition(style)),
            _ => {
                let count = self.rng.usize(1..=6);
                let terms = self.several(count, |maker| Term { weight: maker.number(style), bits: maker.bits(3) });
                Neuron::Score(Score { terms, finish: self.any_finish(1, style) })
            }
        }
    }

    /// Chooses how a finish rounds and clamps.
    pub(super) fn rounded(&mut self, mut finish: Finish) -> Finish {
        let squashes = matches!(finish.activation, Activation::Sigmoid | Activation::Tanh);
        finish.round = self.pick(if self.shaped && !squashes { Round::ALL } else { &Round::ALL[..2] }).1;
        let Some(ty) = finish.output.filter(|_| self.shaped) else { return finish };
        if self.rng.bool() {
            finish.zero_point = self.several(finish.channels(), |maker| maker.rng.i8(-4..=4).into());
        }
        if self.one_in(6) {
            finish.output = Some(Type::Bipolar);
        } else if self.one_in(3) {
            let low = (ty.low() + self.rng.u8(..3)).min(ty.high());
            finish.clamp = Some((low.clone(), (ty.high() - self.rng.u8(..3)).max(low)));
        }
        finish
    }

    fn any_finish(&mut self, channels: usize, style: u8) -> Finish {
        let mut finish = self.finish(channels, style);
        if self.one_in(3) {
            // As in a quantized model, where the scale is small.
            finish.scale = self.several(channels, Self::small_scale);
        }
        self.rounded(finish)
    }

    fn small_scale(&mut self) -> Number {
        let multiplier = if self.rng.bool() { self.rng.i64(1 << 30..1 << 31) } else { self.rng.i64(4..8) << 28 };
        Number::from(multiplier) / (Int::ONE << self.rng.usize(30..36))
    }

    fn map_shape(&mut self) -> Vec<usize> {
        let channels = self.rng.usize(1..=2);
        match self.rng.bool() {
            true => vec![self.rng.usize(1..=5), channels],
            false => vec![self.rng.usize(1..=3), self.rng.usize(1..=3), channels],
        }
    }

    /// The newest feature map, in either order of channels, or else assorted references.
    fn feature_map(&mut self) -> (Vec<Ref>, Vec<usize>) {
        let newest = self.network.ids().filter(|&id| !self.network.signal(id).inner_shape.is_empty()).last();
        let Some(id) = newest.filter(|_| !self.one_in(4)) else {
            let shape = self.map_shape();
            return (self.refs(shape.iter().product(), |_| true), shape);
        };
        let (inputs, mut shape) = (self.network.elements(id), self.network.signal(id).shape());
        if self.one_in(5) {
            let inputs = transposed(&inputs, shape[0]);
            shape.rotate_left(1);
            return (inputs, shape);
        }
        (inputs, shape)
    }

    fn windows(&mut self, is_pool: bool) -> Windows {
        let (inputs, mut shape) = self.feature_map();
        let channels = shape.pop().expect("a feature map has channels");
        let axis = |size: usize| {
            let padding = if self.rng.bool() { [0, 0] } else { [self.rng.usize(..=2), self.rng.usize(..=1)] };
            let (room, dilation) = (size + padding[0] + padding[1], self.pick(&[1, 1, 1, 2]));
            let kernel = self.rng.usize(1..=((room - 1) / dilation + 1).min(3));
            let (stride, ceil_mode) = (self.pick(&[1, 1, 2, 3]), is_pool && self.one_in(3));
            Axis { size, kernel, stride, dilation, padding, ceil_mode }
        };
        Windows { inputs, axes: shape.into_iter().map(axis).collect(), channels }
    }

    fn conv(&mut self, style: u8) -> Conv {
        let windows = self.windows(false);
        let groups = if self.one_in(3) { windows.channels } else { 1 };
        let (filters, taps) = (groups * self.rng.usize(1..=2), windows.area() * windows.channels / groups);
        Conv {
            windows,
            groups,
            weights: self.several(filters, |maker| maker.several(taps, |maker| maker.number(style))),
            bias: self.numbers(filters, style),
            pad_value: self.pick(&[0, 0, -3, 40]).into(),
            finish: self.any_finish(filters, style),
        }
    }

    fn pool(&mut self, style: u8) -> Pool {
        let windows = self.windows(true);
        let pad_value = self.rng.bool().then(|| self.pick(&[0, -3]).into());
        let pooling = if self.rng.bool() { Pooling::Max } else { Pooling::Average { pad_value } };
        let (bias, finish) = (self.numbers(windows.channels, style), self.any_finish(windows.channels, style));
        Pool { windows, pooling, bias, finish }
    }

    fn addition(&mut self, style: u8) -> Add {
        let (first, shape) = self.feature_map();
        let (len, channels, others) = (first.len(), shape[shape.len() - 1], self.rng.usize(..=2));
        let lists = [vec![first], self.several(others, |maker| maker.refs(len, |_| true))].concat();
        let operand = |inputs| {
            let rescale = self.one_in(3).then(|| Rescale {
                zero_point: self.rng.i8(-3..=3).into(),
                scale: self.small_scale(),
                round: self.pick(Round::ALL).1,
            });
            Operand { inputs, weight: self.numbers(channels, style), rescale }
        };
        let operands = lists.into_iter().map(operand).collect();
        Add { shape, operands, bias: self.numbers(channels, style), finish: self.any_finish(channels, style) }
    }
}
