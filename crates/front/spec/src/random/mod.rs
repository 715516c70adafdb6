//! Small random specs of every kind, for property tests.

mod layers;

use fastrand::Rng;

use crate::*;

/// A valid spec that depends only on the seed. About a third read the past, and some of those have loops.
pub fn spec(seed: u64) -> Spec {
    draw(seed, false)
}

/// The same, but most neurons are convolutions, pools, additions and scores, with every way to finish a sum.
pub fn shaped_spec(seed: u64) -> Spec {
    draw(seed, true)
}

fn draw(seed: u64, shaped: bool) -> Spec {
    let mut rng = Rng::with_seed(seed);
    let stateful = rng.u8(..3) == 0;
    let mut maker =
        Maker { rng, stateful, shaped, network: Network { name: format!("random_{seed}"), ..Network::default() } };
    loop {
        // A draw that breaks a rule, such as a loop through an unrounded value, is drawn again.
        if let Ok(spec) = Spec::new(maker.network()) {
            return spec;
        }
    }
}

struct Maker {
    rng: Rng,
    stateful: bool,
    shaped: bool,
    network: Network,
}

impl Maker {
    fn one_in(&mut self, n: u8) -> bool {
        self.rng.u8(..n) == 0
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())].clone()
    }

    fn several<T>(&mut self, count: usize, mut make: impl FnMut(&mut Self) -> T) -> Vec<T> {
        (0..count).map(|_| make(self)).collect()
    }

    fn network(&mut self) -> Network {
        self.network.signals.clear();
        let inputs = self.rng.usize(1..=3);
        for index in 0..inputs {
            let ty = match self.rng.u8(..6) {
                _ if index == 0 => Type::BIT,
                0 => Type::Bipolar,
                _ => self.integer_type(),
            };
            let count = self.rng.bool().then(|| self.rng.usize(1..=4));
            self.add(Signal::input(format!("x{index}"), ty, count));
        }
        let inputs = inputs + usize::from(self.shaped);
        if self.shaped {
            let image = self.image();
            self.add(image);
        }
        for index in 0..self.rng.usize(1..=5) {
            let neuron = if self.shaped && !self.one_in(4) { self.layer() } else { self.neuron() };
            let is_layer = matches!(neuron, Neuron::Tlu(_) | Neuron::Dense(_) | Neuron::Discrete(_));
            let mut signal = Signal::neuron(format!("n{index}"), neuron);
            signal.is_vector |= is_layer && self.one_in(4);
            self.add(signal);
        }
        if self.stateful {
            (inputs..self.network.signals.len()).for_each(|reader| self.close_loop(reader));
        }
        let last = self.network.signals.len() - 1;
        let outputs = (inputs..=last).filter(|&id| id == last || self.rng.bool()).map(SignalId).collect();
        Network { outputs, ..self.network.clone() }
    }

    fn add(&mut self, mut signal: Signal) {
        if self.stateful && self.rng.bool() {
            let choices = signal.declared_type().map_or([(-3).into(), 2.into()], |ty| [ty.low(), ty.high()]);
            signal.initial = self.several(signal.len(), |maker| maker.pick(&choices).into());
        }
        self.network.push(signal);
    }

    /// Sometimes makes a neuron read its own past, or that of a later neuron.
    fn close_loop(&mut self, reader: usize) {
        let target = SignalId(self.rng.usize(reader..self.network.signals.len()));
        let signal = self.network.signal(target);
        let (ty, index) = (signal.declared_type(), self.rng.usize(..signal.len()));
        let past = Ref { age: self.rng.usize(1..=2), ..Ref::now(target, index) };
        if ty.is_none() || self.rng.bool() {
            return;
        }
        let Source::Neuron { neuron, .. } = &mut self.network.signals[reader].source else { return };
        match neuron {
            Neuron::Tlu(Tlu { sums, .. }) | Neuron::Dense(Dense { sums, .. }) => sums.inputs[0] = past,
            Neuron::Discrete(Discrete { inputs, .. }) | Neuron::Argmax(inputs) => inputs[0] = past,
            Neuron::McCullochPitts(cell) if ty == Some(Type::BIT) => cell.excitatory.push(past),
            Neuron::KobylarzBradley(KobylarzBradley { terms, .. }) | Neuron::Score(Score { terms, .. })
                if ty == Some(Type::BIT) =>
            {
                terms[0].bits.push(past)
            }
            Neuron::McCullochPitts(_) | Neuron::KobylarzBradley(_) | Neuron::Score(_) => {}
            Neuron::Conv(Conv { windows, .. }) | Neuron::Pool(Pool { windows, .. }) => windows.inputs[0] = past,
            Neuron::Add(add) => add.operands[0].inputs[0] = past,
        }
    }

    fn integer_type(&mut self) -> Type {
        let bits = if self.one_in(12) { self.pick(&[8, 12, 33]) } else { self.rng.u32(1..=5) };
        if self.rng.bool() { Type::Unsigned(bits) } else { Type::Signed(bits) }
    }

    /// Reads of signals whose declared type passes the test, with the newer signals more likely.
    fn refs(&mut self, count: usize, fits: fn(Option<Type>) -> bool) -> Vec<Ref> {
        let ids: Vec<_> = self.network.ids().filter(|&id| fits(self.network.signal(id).declared_type())).collect();
        self.several(count, |maker| {
            let id = ids[maker.rng.usize(..ids.len()).max(maker.rng.usize(..ids.len()))];
            let signal = maker.network.signal(id);
            let (is_bit, index) = (signal.declared_type() == Some(Type::BIT), maker.rng.usize(..signal.len()));
            let age = if maker.stateful && maker.one_in(3) { maker.rng.usize(1..=3) } else { 0 };
            Ref { signal: id, index, age, inverted: is_bit && maker.one_in(4) }
        })
    }

    fn bits(&mut self, most: usize) -> Vec<Ref> {
        let count = self.rng.usize(..=most);
        self.refs(count, |ty| ty == Some(Type::BIT))
    }

    /// A number of one of several styles, of which the low ones are whole.
    fn number(&mut self, style: u8) -> Number {
        let (numerator, denominator): (i64, u64) = match style {
            0 => (self.rng.i64(-1..=1), 1),
            1 | 2 => (self.rng.i64(-6..=6), 1),
            3 => (self.rng.i64(-130..=130), 1),
            4 => (self.rng.i64(-30..=30), 10),
            5 => (self.rng.i64(-20..=20), self.pick(&[2, 4, 8, 3])),
            _ => (self.rng.i64(-200_000_000_000_000_000..=200_000_000_000_000_000), 100_000_000_000_000_000),
        };
        Number::from_parts(numerator.into(), denominator.into())
    }

    fn numbers(&mut self, count: usize, style: u8) -> Vec<Number> {
        if self.one_in(3) { vec![self.number(style); count] } else { self.several(count, |maker| maker.number(style)) }
    }

    fn sums(&mut self, rows: usize, style: u8) -> Sums {
        let count = self.rng.usize(1..=6);
        let weights = self.several(rows, |maker| match maker.one_in(10) {
            true => vec![Number::ZERO; count],
            false => maker.several(count, |maker| maker.number(style)),
        });
        Sums { inputs: self.refs(count, |_| true), weights, bias: self.numbers(rows, style) }
    }

    fn neuron(&mut self) -> Neuron {
        let rows = self.pick(&[1, 1, 2, 3]);
        let style = self.rng.u8(..7);
        let fires = if self.rng.bool() { Fires::AtLeast } else { self.pick(Fires::ALL).1 };
        match self.rng.u8(..11) {
            0 | 1 => {
                let (sums, threshold) = (self.sums(rows, style), self.numbers(rows, style));
                Neuron::Tlu(Tlu { sums, threshold, fires, bipolar: self.one_in(3) })
            }
            2 => {
                let (excitatory, inhibitory) = (self.bits(5), self.bits(1));
                let threshold = self.rng.usize(..=excitatory.len() + 1).into();
                Neuron::McCullochPitts(McCullochPitts { excitatory, inhibitory, threshold })
            }
            3 => {
                let count = self.rng.usize(1..=6);
                let terms = self.several(count, |maker| Term { weight: maker.number(style), bits: maker.bits(3) });
                Neuron::KobylarzBradley(KobylarzBradley { terms, threshold: self.number(style), fires })
            }
            4 | 5 => Neuron::Discrete(self.discrete(rows, fires)),
            6 => {
                let count = self.rng.usize(1..=5);
                Neuron::Argmax(self.refs(count, |_| true))
            }
            _ => Neuron::Dense(self.dense(rows, style)),
        }
    }

    fn discrete(&mut self, rows: usize, fires: Fires) -> Discrete {
        use Statistic::*;
        let moment = Moment { order: self.rng.u32(1..=4) };
        let statistic = self.pick(&[Unique, Unique, Mean, Variance, Deviation, moment, Median, Mode, Entropy]);
        let count = self.rng.usize(1..=5);
        let shift = |maker: &mut Self| Int::from(maker.rng.i8(-3..=3));
        let threshold = self.several(rows, |maker| match statistic {
            Unique => maker.rng.usize(1..=count + 1).into(),
            Entropy => Number::from(maker.rng.u8(..=10)) / Number::from(4),
            _ => Number::from(maker.rng.i8(-2..=10)) / Number::from(2),
        });
        Discrete {
            inputs: self.refs(count, |ty| ty.is_some()),
            shifts: self.several(rows, |maker| maker.several(count, shift)),
            reference: self.rng.bool().then(|| self.several(rows, shift)),
            statistic,
            threshold,
            fires,
        }
    }

    fn dense(&mut self, rows: usize, style: u8) -> Dense {
        let finish = self.finish(rows, style);
        let sums = self.sums(rows, style);
        Dense { sums, finish: self.rounded(finish) }
    }

    /// A finish that rounds down, and has no zero point or clamp.
    fn finish(&mut self, rows: usize, style: u8) -> Finish {
        let activation = match self.rng.u8(..8) {
            0 | 1 => Activation::Linear,
            2 | 3 => Activation::Relu,
            4 => Activation::LeakyRelu { slope: self.number(4) },
            5 => Activation::Sigmoid,
            6 => Activation::Tanh,
            _ => {
                let stairs = self.rng.usize(1..=5);
                Activation::Staircase { thresholds: self.several(rows, |maker| maker.numbers(stairs, style)) }
            }
        };
        let squashes = matches!(activation, Activation::Sigmoid | Activation::Tanh);
        let scale = match self.rng.u8(..8) {
            _ if squashes => self.several(rows, |maker| maker.pick(&[1, 3, 7, 15, 16, -5]).into()),
            style @ 2..=6 => self.numbers(rows, style),
            _ => vec![Number::ONE; rows],
        };
        let output = (squashes || self.rng.bool()).then(|| self.integer_type());
        Finish { activation, scale, output, ..Finish::identity(rows) }
    }
}
