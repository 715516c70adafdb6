//! Random networks that look like quantized models, which `nngen_spec::random` seldom draws.

use fastrand::Rng;
use nngen_spec::*;

pub struct Maker {
    /// The shapes come from one generator and the numbers from another, so that a model can be retrained.
    shapes: Rng,
    numbers: Rng,
    network: Network,
    most_weight: i32,
    /// What a weight of one bit is if it is not 1.
    least_bit: i32,
}

pub fn model(seed: u64, training: u64) -> Spec {
    let (mut shapes, numbers) = (Rng::with_seed(seed), Rng::with_seed(seed ^ training << 32));
    let most_weight = [127, 127, 127, 7, 1][shapes.usize(..5)];
    let network = Network { name: format!("model_{seed}"), ..Network::default() };
    let mut maker = Maker { shapes, numbers, network, most_weight, least_bit: if seed % 3 == 1 { 0 } else { -1 } };
    let ty = maker.ty();
    let shape = [maker.shapes.usize(1..=6), maker.shapes.usize(1..=5), [1, 1, 2, 3, 8][maker.shapes.usize(..5)]];
    let mut last = maker.network.push(Signal::shaped_input("x", ty, &shape));
    for _ in 0..maker.shapes.usize(1..=3) {
        last = match maker.shapes.u8(..8) {
            0..=2 => maker.conv(last, false, false),
            3 | 4 => maker.conv(last, true, false),
            5 => maker.pool(last),
            _ => maker.residual(last),
        };
    }
    maker.network.outputs = if maker.shapes.bool() { maker.head(last) } else { vec![last] };
    Spec::new(maker.network).unwrap()
}

impl Maker {
    fn ty(&mut self) -> Type {
        [Type::Signed(8), Type::Signed(8), Type::Unsigned(8), Type::Unsigned(3), Type::Bipolar][self.shapes.usize(..5)]
    }

    fn push(&mut self, neuron: Neuron) -> SignalId {
        self.network.push(Signal::neuron(format!("n{}", self.network.signals.len()), neuron))
    }

    fn type_of(&self, id: SignalId) -> Type {
        self.network.signal(id).declared_type().unwrap()
    }

    /// A multiplier as TensorFlow Lite has them, of about this size.
    fn scale(&mut self, size: f64) -> Number {
        let shift = (31.0 - size.log2()).clamp(26.0, 60.0) as usize;
        Number::from(self.numbers.i64(1 << 30..1 << 31)) / (Int::ONE << shift)
    }

    /// A finish that spreads sums of about this size over its type.
    fn finish(&mut self, channels: usize, size: f64) -> Finish {
        let ty = self.ty();
        let zero_point = if ty == Type::Bipolar { 0 } else { self.numbers.i32(0..4) << (ty.bits() - 2) };
        let zero_point = if ty == Type::Bipolar { Int::ZERO } else { ty.low() + zero_point };
        let leaky = Activation::LeakyRelu { slope: Number::ONE / Int::from(8) };
        let activation =
            [Activation::Linear, Activation::Linear, Activation::Relu, leaky][self.shapes.usize(..4)].clone();
        let round = if activation == Activation::Linear { Round::Double } else { Round::Nearest };
        let scale = (0..channels).map(|_| self.scale(f64::from(1 << ty.bits()) / size / 2.0)).collect();
        Finish { activation, scale, round, zero_point: vec![zero_point; channels], clamp: None, output: Some(ty) }
    }

    /// Weights and biases, and the size of their sums. Some filters are dead.
    fn filters(&mut self, count: usize, taps: usize, input: Type) -> (Vec<Vec<Number>>, Vec<Number>, f64) {
        let most = if self.shapes.u8(..3) > 0 { self.most_weight } else { [127, 7, 1][self.shapes.usize(..3)] };
        let (rng, least_bit) = (&mut self.numbers, self.least_bit);
        let size = (taps as f64).sqrt() * f64::from(most << input.bits()) / 4.0;
        let row = |_| {
            let is_dead = most > 1 && rng.u8(..8) == 0;
            let weight = |_| if most == 1 { [least_bit, 1][rng.usize(..2)] } else { rng.i32(-most..=most) };
            (0..taps).map(weight).map(|weight| Number::from(if is_dead { 0 } else { weight })).collect()
        };
        let weights = (0..count).map(row).collect();
        (weights, (0..count).map(|_| rng.i32(-(size as i32)..=size as i32).into()).collect(), size)
    }

    fn windows(&mut self, input: SignalId, keeps_shape: bool) -> Windows {
        let mut shape = self.network.signal(input).shape();
        let channels = shape.pop().unwrap();
        let axis = |size: usize| {
            let (kernel, stride) = (self.shapes.usize(1..=4), if keeps_shape { 1 } else { self.shapes.usize(1..=2) });
            let axis = Axis { stride, dilation: [1, 1, 1, 2][self.shapes.usize(..4)], ..Axis::new(size, kernel) };
            if keeps_shape || axis.span() > size || self.shapes.bool() { axis.padded_same() } else { axis }
        };
        Windows { inputs: self.network.elements(input), axes: shape.into_iter().map(axis).collect(), channels }
    }

    fn conv(&mut self, input: SignalId, is_depthwise: bool, keeps_shape: bool) -> SignalId {
        let (windows, ty) = (self.windows(input, keeps_shape), self.type_of(input));
        let groups = if is_depthwise { windows.channels } else { 1 };
        let count = match (keeps_shape, is_depthwise) {
            (true, _) => windows.channels,
            (false, true) => groups * [1, 1, 1, 2][self.shapes.usize(..4)],
            (false, false) => self.shapes.usize(1..=18),
        };
        let (weights, bias, size) = self.filters(count, windows.area() * windows.channels / groups, ty);
        let pad_value = if ty == Type::Bipolar { Int::ZERO } else { ty.low() + self.numbers.u8(..8) };
        let finish = self.finish(count, size);
        self.push(Neuron::Conv(Conv { windows, groups, weights, bias, pad_value, finish }))
    }

    fn pool(&mut self, input: SignalId) -> SignalId {
        let mut windows = self.windows(input, false);
        windows.axes.iter_mut().for_each(|axis| *axis = Axis { dilation: 1, ..*axis }.padded_same());
        let pooling = if self.shapes.bool() { Pooling::Max } else { Pooling::Average { pad_value: Some(Int::ONE) } };
        let (channels, output) = (windows.channels, Some(self.type_of(input)));
        let finish = Finish { round: Round::HalfAwayFromZero, output, ..Finish::identity(channels) };
        self.push(Neuron::Pool(Pool { windows, pooling, bias: vec![Number::ZERO; channels], finish }))
    }

    fn residual(&mut self, input: SignalId) -> SignalId {
        let is_depthwise = self.shapes.bool();
        let (branch, is_rescaled) = (self.conv(input, is_depthwise, true), self.shapes.u8(..4) > 0);
        let shape = self.network.signal(input).shape();
        let channels = shape[shape.len() - 1];
        let operand = |id: SignalId| {
            let (zero_point, scale) = (self.numbers.i8(-3..=3).into(), self.scale(0.4));
            let weight = if is_rescaled { 1 << (28 - self.type_of(id).bits()) } else { 1 };
            let rescale = is_rescaled.then_some(Rescale { zero_point, scale, round: Round::Double });
            Operand { inputs: self.network.elements(id), weight: vec![weight.into(); channels], rescale }
        };
        let operands = [input, branch].map(operand).into();
        let mut finish = self.finish(channels, if is_rescaled { 5e7 } else { 100.0 });
        (finish.activation, finish.scale) = (Activation::Linear, vec![finish.scale[0].clone(); channels]);
        self.push(Neuron::Add(Add { shape, operands, bias: vec![Number::ZERO; channels], finish }))
    }

    /// A dense layer, which may read the past, and may close with an argmax.
    fn head(&mut self, input: SignalId) -> Vec<SignalId> {
        let (ages, now) = (0..=[0, 0, 1, 2][self.shapes.usize(..4)], self.network.elements(input));
        let inputs: Vec<Ref> = ages.flat_map(|age| now.iter().map(move |&read| Ref { age, ..read })).collect();
        let count = self.shapes.usize(2..=11);
        let (weights, bias, size) = self.filters(count, inputs.len(), self.type_of(input));
        let finish = if self.shapes.bool() { self.finish(count, size) } else { Finish::identity(count) };
        let scores = self.push(Neuron::Dense(Dense { sums: Sums { inputs, weights, bias }, finish }));
        let class = self.push(Neuron::Argmax(self.network.elements(scores)));
        [vec![scores], vec![class], vec![class, scores]][self.shapes.usize(..3)].clone()
    }
}
