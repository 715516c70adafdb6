//! The reference against the definitions, written out in fractions with no thought for speed.

use std::cmp::Ordering;
use std::collections::BTreeMap;

use dashu_int::ops::Abs;
use nngen_spec::*;

use crate::{Reference, machine};

/// Every signal's values in every row so far.
struct Definition<'a> {
    spec: &'a Spec,
    rows: Vec<Vec<Vec<Number>>>,
}

impl Definition<'_> {
    fn step(&mut self, inputs: &[Int]) {
        let mut inputs = inputs.iter().cloned().map(Number::from);
        let mut row = vec![Vec::new(); self.spec.signals.len()];
        for id in self.spec.inputs() {
            row[id.0].extend(inputs.by_ref().take(self.spec.signal(*id).len()));
        }
        self.rows.push(row);
        for id in self.spec.order() {
            let neuron = self.spec.signal(*id).as_neuron().unwrap();
            self.rows.last_mut().unwrap()[id.0] = (0..neuron.rows()).map(|row| self.fire(neuron, row)).collect();
        }
    }

    fn read(&self, refs: &[Ref]) -> Vec<Number> {
        let read = |r: &Ref| {
            let values = self.rows.iter().rev().nth(r.age).map(|row| &row[r.signal.0]);
            let value = values.unwrap_or(&self.spec.signal(r.signal).initial)[r.index].clone();
            if r.inverted { Number::ONE - value } else { value }
        };
        refs.iter().map(read).collect()
    }

    fn sum(&self, sums: &Sums, row: usize) -> Number {
        total(self.read(&sums.inputs).into_iter().zip(&sums.weights[row]).map(|(x, w)| x * w)) + &sums.bias[row]
    }

    fn polynomial(&self, terms: &[Term]) -> Number {
        let active = terms.iter().filter(|term| self.read(&term.bits).iter().all(Number::is_one));
        total(active.map(|term| term.weight.clone()))
    }

    /// One channel's values in a window, cut from a padded copy of the whole map.
    fn window(&self, windows: &Windows, window: usize, channel: usize, pad_value: Option<&Int>) -> Vec<Number> {
        let [down, across] = windows.plane();
        let mut padded = vec![vec![pad_value.cloned().map(Number::from); across.padded_size()]; down.padded_size()];
        for (place, value) in self.read(&windows.inputs).into_iter().skip(channel).step_by(windows.channels).enumerate()
        {
            padded[down.padding[0] + place / across.size][across.padding[0] + place % across.size] = Some(value);
        }
        let (top, left) = (window / across.windows() * down.stride, window % across.windows() * across.stride);
        let rows = padded[top..].iter().step_by(down.dilation).take(down.kernel);
        rows.flat_map(|row| row[left..].iter().step_by(across.dilation).take(across.kernel))
            .flatten()
            .cloned()
            .collect()
    }

    fn fire(&self, neuron: &Neuron, row: usize) -> Number {
        let bit = |set: bool| Number::from(u8::from(set));
        match neuron {
            Neuron::Tlu(n) if n.fires.accepts(self.sum(&n.sums, row).cmp(&n.threshold[row])) => Number::ONE,
            Neuron::Tlu(n) => -bit(n.bipolar),
            Neuron::McCullochPitts(n) => {
                bit(total(self.read(&n.excitatory)) >= n.threshold && total(self.read(&n.inhibitory)).is_zero())
            }
            Neuron::KobylarzBradley(n) => bit(n.fires.accepts(self.polynomial(&n.terms).cmp(&n.threshold))),
            Neuron::Discrete(n) => {
                let shifted = self.read(&n.inputs).into_iter().zip(&n.shifts[row]).map(|(x, shift)| x + shift);
                let states = shifted.chain(n.reference.iter().map(|r| r[row].clone().into())).collect();
                bit(n.fires.accepts(compare(n.statistic, states, &n.threshold[row])))
            }
            Neuron::Dense(n) => finish(&n.finish, row, self.sum(&n.sums, row)),
            Neuron::Score(n) => finish(&n.finish, 0, self.polynomial(&n.terms)),
            Neuron::Conv(n) => {
                let (filter, depth) = (row % n.weights.len(), n.windows.channels / n.groups);
                let first = filter * n.groups / n.weights.len() * depth;
                let products = (0..depth).flat_map(|k| {
                    let values = self.window(&n.windows, row / n.weights.len(), first + k, Some(&n.pad_value));
                    values.into_iter().zip(n.weights[filter][k..].iter().step_by(depth)).map(|(x, w)| x * w)
                });
                finish(&n.finish, filter, total(products) + &n.bias[filter])
            }
            Neuron::Pool(n) => {
                let channel = row % n.windows.channels;
                let values = self.window(&n.windows, row / n.windows.channels, channel, n.pad_value());
                let level = match n.pooling {
                    Pooling::Max => values.into_iter().max().unwrap(),
                    Pooling::Average { .. } => total(values.clone()) / Int::from(values.len()),
                };
                finish(&n.finish, channel, level + &n.bias[channel])
            }
            Neuron::Add(n) => {
                let channel = row % n.channels();
                let terms = n.operands.iter().map(|operand| operand.term(channel, &self.read(&operand.inputs)[row]));
                finish(&n.finish, channel, total(terms) + &n.bias[channel])
            }
            Neuron::Argmax(refs) => {
                let values = self.read(refs);
                values.iter().position(|value| Some(value) == values.iter().max()).unwrap().into()
            }
        }
    }
}

fn total(values: impl IntoIterator<Item = Number>) -> Number {
    values.into_iter().fold(Number::ZERO, |sum, value| sum + value)
}

fn finish(finish: &Finish, channel: usize, sum: Number) -> Number {
    finish.quantize(channel, &(activate(&finish.activation, channel, sum) * &finish.scale[channel]))
}

fn activate(activation: &Activation, row: usize, sum: Number) -> Number {
    // Floats keep their precision in the tail, so the sigmoid never reaches 0 or 1 here either.
    let sigmoid = |z: f64| {
        let tail = exact_float(1.0 / (1.0 + z.abs().min(200.0).exp())).unwrap();
        if z > 0.0 { Number::ONE - tail } else { tail }
    };
    match activation {
        Activation::Linear => sum,
        Activation::Relu => sum.max(Number::ZERO),
        Activation::LeakyRelu { slope } => {
            if sum > Number::ZERO {
                sum
            } else {
                sum * slope
            }
        }
        Activation::Sigmoid => sigmoid(sum.to_f64().value()),
        Activation::Tanh => sigmoid(2.0 * sum.to_f64().value()) * Int::from(2) - Number::ONE,
        Activation::Staircase { thresholds } => thresholds[row].iter().filter(|step| sum >= **step).count().into(),
    }
}

fn compare(statistic: Statistic, mut states: Vec<Number>, threshold: &Number) -> Ordering {
    states.sort();
    let n = states.len();
    let mut counts = BTreeMap::new();
    states.iter().for_each(|state| *counts.entry(state).or_insert(0usize) += 1);
    let mean = total(states.clone()) / Int::from(n);
    let power = |base: Number, order: u32| (0..order).fold(Number::ONE, |power, _| power * &base);
    let moment = |order| total(states.iter().map(|state| power(state - &mean, order))) / Int::from(n);
    let value = match statistic {
        Statistic::Unique => counts.len().into(),
        Statistic::Mean => mean.clone(),
        Statistic::Variance => moment(2),
        Statistic::Deviation => return moment(2).cmp(&(threshold * threshold.clone().abs())),
        Statistic::Moment { order } => moment(order),
        Statistic::Median => (&states[n / 2] + &states[(n - 1) / 2]) / Int::from(2),
        Statistic::Mode => (*counts.iter().rev().max_by_key(|(_, count)| **count).unwrap().0).clone(),
        Statistic::Entropy => {
            let entropy: f64 = counts.values().map(|&c| c as f64 / n as f64).map(|p| -p * p.log2()).sum();
            let gap = entropy - threshold.to_f64().value();
            return if gap.abs() < 1e-12 { Ordering::Equal } else { gap.total_cmp(&0.0) };
        }
    };
    value.cmp(threshold)
}

fn random_row(spec: &Spec, rng: &mut fastrand::Rng) -> Vec<Int> {
    let types = spec.inputs().iter().flat_map(|&id| vec![spec.port_type(id).unwrap(); spec.signal(id).len()]);
    let value = |ty: Type| match rng.u8(..if ty.bits() == 1 { 2 } else { 6 }) {
        0 => ty.low(),
        1 => ty.high(),
        _ => ty.low() + Int::from(rng.u128(..)) % (ty.high() - ty.low() + 1),
    };
    types.map(value).collect()
}

#[test]
fn random_specs_follow_the_definitions_in_steps_in_batches_and_in_every_word() {
    for seed in 0..500 {
        let spec = if seed < 250 { random::spec(seed) } else { random::shaped_spec(seed) };
        let mut rng = fastrand::Rng::with_seed(seed);
        let rows: Vec<Vec<Int>> = (0..140).map(|_| random_row(&spec, &mut rng)).collect();
        let (mut definition, mut reference) = (Definition { spec: &spec, rows: Vec::new() }, Reference::new(&spec));
        let mut outputs = Vec::new();
        for row in &rows {
            definition.step(row);
            let (got, wanted) = (reference.step(row), definition.rows.last().unwrap());
            for r in spec.ids().flat_map(|id| spec.elements(id)) {
                assert_eq!(reference.value(r.signal, r.index), wanted[r.signal.0][r.index], "{}", spec.to_toml());
            }
            for id in spec.ids().filter(|&id| spec.port_type(id).is_some_and(|ty| ty.bits() < 64)) {
                let integers = reference.integers(id).unwrap();
                assert!(integers.into_iter().map(Number::from).eq(wanted[id.0].clone()), "seed {seed}");
            }
            let ports = spec.outputs.iter().flat_map(|id| wanted[id.0].clone());
            assert!(ports.eq(got.iter().cloned().map(Number::from)), "seed {seed}");
            outputs.extend(got);
        }
        reference.reset();
        assert_eq!(reference.par_run(&rows.concat()), outputs, "seed {seed}");
        for engine in machine::WORDS.iter().filter_map(|start| start(&spec)) {
            let mut reference = Reference { engine, ..reference.clone() };
            let (first, rest) = rows.split_at(seed as usize % rows.len());
            assert_eq!(
                [reference.run(&first.concat()), reference.run(&rest.concat())].concat(),
                outputs,
                "seed {seed}"
            );
        }
    }
}

/// A spec whose one output is the neuron with these keys, reading `x`.
fn single(ty: &str, keys: &str) -> Reference {
    let text = format!("outputs = ['y']\ninputs.x = '{ty}'\nneurons.y = {{ inputs = ['x'], {keys} }}");
    Reference::new(&parse(&text, "test.toml").unwrap())
}

#[test]
fn sigmoid_and_tanh_are_right_beyond_the_precision_of_floats() {
    // 10^40 · sigmoid(1) and 10^40 · tanh(1), rounded down.
    let digits = |activation: &str, x: i64| {
        let keys = format!("kind = 'dense', weights = [1], activation = '{activation}', scale = 1e40, output = 'i140'");
        single("i32", &keys).step(&[x.into()])[0].to_string()
    };
    assert_eq!(digits("sigmoid", 1), "7310585786300048792511592418218362743651");
    assert_eq!(digits("tanh", 1), "7615941559557648881194582826047935904127");
    assert_eq!(digits("tanh", -1), "-7615941559557648881194582826047935904128");
    assert_eq!(digits("sigmoid", 2_000_000_000), "9".repeat(40));
    assert_eq!(digits("sigmoid", -2_000_000_000), "0");

    // ln 3 = 1.09861228866810969139524523692..., where the sigmoid is 3/4.
    for (bias, quarters) in [("1.0986122886681096913952452369", 2), ("1.0986122886681096913952452370", 3)] {
        let keys =
            format!("kind = 'dense', weights = [0], bias = {bias}, activation = 'sigmoid', scale = 4, output = 'u3'");
        assert_eq!(single("bit", &keys).run(&[0i64]), [quarters]);
    }
}

#[test]
fn entropy_is_compared_exactly() {
    let fires = |ty: &str, row: &[i64], test: &str| {
        let keys = format!("kind = 'discrete', shifts = {:?}, statistic = 'entropy', {test}", vec![0; row.len()]);
        single(ty, &keys).run(row) == [1]
    };
    // log₂ 3 = 1.58496250072115618145373894394781...
    assert!(fires("u2[3]", &[0, 1, 2], "threshold = 1.584962500721156181453738943947"));
    assert!(!fires("u2[3]", &[0, 1, 2], "threshold = 1.584962500721156181453738943948"));
    // One bit exactly, though 6 log₂ 6 and 3 log₂ 3 are irrational.
    assert!(fires("u2[6]", &[0, 0, 0, 1, 1, 1], "threshold = 1, fires = '=='"));
    assert!(fires("u2[3]", &[2, 2, 2], "threshold = 0, fires = '=='"));
}

#[test]
fn the_level_is_what_decided_the_last_row() {
    let level = |keys: &str| {
        let mut reference = single("u4[3]", keys);
        reference.run(&[0i64, 0, 0, 1, 7, 4]);
        reference.level(SignalId(1), 0).to_f64().value()
    };
    assert_eq!(level("kind = 'tlu', weights = [0.5, 1, -1], bias = 0.25, threshold = 9"), 3.75);
    assert_eq!(level("kind = 'dense', weights = [1, -1, 0], activation = 'relu'"), -6.0);
    assert_eq!(level("kind = 'argmax'"), 3.0);
    let statistic =
        |name| level(&format!("kind = 'discrete', shifts = [0, 0, 0], threshold = 1, statistic = '{name}'"));
    assert_eq!(statistic("variance"), 6.0);
    assert!((statistic("deviation") - 6f64.sqrt()).abs() < 1e-9);
    assert!((statistic("entropy") - 3f64.log2()).abs() < 1e-9);
}

#[test]
fn the_past_reaches_back_over_many_blocks() {
    let text = "outputs = ['y']\ninputs.x = { type = 'u12', initial = 7 }\n\
                neurons.y = { kind = 'dense', inputs = ['prev(x, 300)'], weights = [1] }";
    let rows: Vec<i64> = (0..1000).collect();
    assert_eq!(Reference::new(&parse(text, "test.toml").unwrap()).run(&rows), [&[7; 300], &rows[..700]].concat());
}

#[test]
#[should_panic(expected = "an input fits its type")]
fn a_value_outside_its_type_is_never_wrapped() {
    single("u4", "kind = 'dense', weights = [1]").run(&[16i64]);
}
