//! From a spec to its layers.

use dashu_int::ops::Gcd;
use itertools::{Itertools, izip};
use nngen_spec::{
    self as spec, Finish, Fires, Int, Neuron, Number, Pooling, Ref, SignalId, Spec, Sums, Tap, Type, Windows,
    common_step,
};
use rayon::prelude::*;

use crate::{
    Add, Function, Layer, Network, Op, Pool, Products, Provenance, Range, Response, Term, Weighted, components, whole,
};

/// A type that no operand of an addition is ever clamped by: specs have no numbers of this size.
const UNBOUNDED: Type = Type::Signed(1 << 15);

impl Network {
    /// The network that computes exactly what the spec says.
    pub fn of(spec: &Spec) -> Self {
        let units = vec![Number::ONE; spec.signals.len()];
        let mut conversion = Conversion { spec, units, layers: vec![None; spec.signals.len()], order: Vec::new() };
        spec.inputs().iter().for_each(|&id| conversion.add(id, Op::Input));
        for &id in spec.order() {
            let op = conversion.op(id, spec.signal(id).as_neuron().expect("only neurons are in the order"));
            conversion.add(id, op);
        }
        let Conversion { layers, order, .. } = conversion;
        let layers = layers.into_iter().map(|layer| layer.expect("every signal is an input or in the order")).collect();
        let (name, inputs, outputs) = (spec.name.clone(), spec.inputs().to_vec(), spec.outputs.clone());
        let mut network = Network { name, layers, inputs, outputs, order };
        let loops = components(&network.sources());
        network.order[spec.inputs().len()..].sort_by_key(|id| loops[id.0]);
        network
    }
}

struct Conversion<'a> {
    spec: &'a Spec,
    /// Of each layer so far. A layer in a loop, which may be read before it is converted, has whole values.
    units: Vec<Number>,
    layers: Vec<Option<Layer>>,
    order: Vec<SignalId>,
}

impl Conversion<'_> {
    fn add(&mut self, id: SignalId, mut op: Op) {
        let (spec, signal) = (self.spec, self.spec.signal(id));
        let mut unit = Number::ONE;
        if spec.port_type(id).is_none() {
            let steps = op.responses().iter().map(Response::step).chain(signal.initial.iter().cloned());
            unit = steps.fold(unit, |unit, step| common_step(&unit, &step));
            responses(&mut op).iter_mut().for_each(|response| response.count_in(&unit));
        }
        let count = |value: &Number| if unit.is_one() { value.floor() } else { (value / &unit).floor() };
        let shape = if signal.is_vector { signal.shape() } else { vec![1] };
        let channels = *shape.last().expect("a shape has an axis");
        let range = |index: usize| {
            let (low, high) = spec.present_range(id, index);
            Range::new(count(low), count(high))
        };
        let of_channel = |channel| (channel..signal.len()).step_by(channels).map(range).reduce(Range::union);
        let ranges = (0..channels).filter_map(of_channel).collect_vec();
        let initial = signal.initial.iter().map(count).collect_vec();
        let reach = || ranges.iter().cloned().chain(initial.iter().cloned().map(Range::only)).reduce(Range::union);
        let ty = spec.port_type(id).unwrap_or_else(|| reach().unwrap_or_default().ty());
        let (name, kind, is_vector) = (signal.name.clone(), kind(signal.as_neuron()), signal.is_vector);
        let provenance = if spec.port_type(id).is_some() { Provenance::Whole } else { Provenance::Fractional };
        let channels = (0..channels).collect();
        self.units[id.0] = unit.clone();
        self.layers[id.0] =
            Some(Layer { name, kind, is_vector, shape, ty, unit, provenance, initial, ranges, channels, op });
        self.order.push(id);
    }

    fn op(&mut self, id: SignalId, neuron: &Neuron) -> Op {
        let finishes =
            |finish: &Finish| (0..finish.channels()).map(|at| Function::Finish(finish.channel(at))).collect_vec();
        let fires = |fires: Fires, is_bipolar| Function::Fires { fires, is_bipolar };
        match neuron {
            Neuron::Tlu(tlu) => {
                let bias =
                    izip!(&tlu.sums.bias, &tlu.threshold).map(|(bias, threshold)| bias - threshold).collect_vec();
                self.dense(&tlu.sums, &bias, vec![fires(tlu.fires, tlu.bipolar); bias.len()])
            }
            Neuron::Dense(dense) => self.dense(&dense.sums, &dense.sums.bias, finishes(&dense.finish)),
            Neuron::Conv(conv) => {
                let (windows, unit) = self.windows(id, &conv.windows);
                let (weights, responses) = filters(&conv.weights, |_| &unit, &conv.bias, finishes(&conv.finish));
                let pad_value = (&conv.pad_value / unit).floor();
                Op::Weighted(Weighted { windows, groups: conv.groups, weights, pad_value, responses })
            }
            Neuron::Pool(pool) => self.pool(id, pool, finishes(&pool.finish)),
            Neuron::Add(add) => self.sum(id, add, finishes(&add.finish)),
            Neuron::KobylarzBradley(cell) => products(&cell.terms, -&cell.threshold, fires(cell.fires, false)),
            Neuron::Score(score) => products(&score.terms, Number::ZERO, Function::Finish(score.finish.clone())),
            Neuron::McCullochPitts(gate) => Op::Gate(gate.clone()),
            Neuron::Discrete(discrete) => Op::Discrete(discrete.clone()),
            Neuron::Argmax(scores) => {
                let units = scores.iter().map(|score| self.units[score.signal.0].clone()).collect_vec();
                Op::Argmax(scores.iter().copied().zip(whole(&units).1).collect())
            }
        }
    }

    fn dense(&self, sums: &Sums, bias: &[Number], functions: Vec<Function>) -> Op {
        let units = &self.units;
        let (weights, responses) = filters(&sums.weights, |at| &units[sums.inputs[at].signal.0], bias, functions);
        let windows = Windows { inputs: sums.inputs.clone(), axes: Vec::new(), channels: sums.inputs.len() };
        Op::Weighted(Weighted { windows, groups: 1, weights, pad_value: Int::ZERO, responses })
    }

    fn pool(&mut self, id: SignalId, pool: &spec::Pool, functions: Vec<Function>) -> Op {
        let (windows, unit) = self.windows(id, &pool.windows);
        let pad_value = pool.pad_value().map(|value| (value / &unit).floor());
        let responses = |parts: &Int| {
            let response = |(offset, function)| Response { gain: &unit / parts, offset, function };
            pool.bias.iter().cloned().zip(functions).map(response).collect()
        };
        if pool.pooling == Pooling::Max {
            return Op::Pool(Pool { windows, pooling: Pooling::Max, responses: responses(&Int::ONE), parts: Int::ONE });
        }
        let divisors = (0..windows.count()).map(|window| pool.divisor(window)).unique().collect_vec();
        let overhangs = || (0..windows.count()).flat_map(|window| windows.taps(window)).contains(&Tap::Overhang);
        let parts =
            divisors.iter().fold(Int::ONE, |parts, &divisor| &parts * divisor / (&parts).gcd(Int::from(divisor)));
        let responses = responses(&parts);
        if divisors.len() > 1 || overhangs() {
            return Op::Pool(Pool { windows, pooling: Pooling::Average { pad_value }, parts, responses });
        }
        let (groups, weights) = (windows.channels, vec![vec![Int::ONE; windows.area()]; windows.channels]);
        Op::Weighted(Weighted { windows, groups, weights, pad_value: pad_value.unwrap_or_default(), responses })
    }

    fn sum(&mut self, id: SignalId, add: &spec::Add, functions: Vec<Function>) -> Op {
        let (mut terms, mut weights) = (Vec::new(), vec![Vec::new(); add.channels()]);
        for operand in &add.operands {
            let (inputs, unit) = self.in_one_unit(id, &operand.inputs);
            let rescale = operand.rescale.as_ref().map(|spec::Rescale { zero_point, scale, round }| {
                let (scale, output) = (vec![scale.clone()], Some(UNBOUNDED));
                let function = Function::Finish(Finish { scale, round: *round, output, ..Finish::identity(1) });
                let response = |weight: &Number| Response {
                    gain: weight * &unit,
                    offset: -(weight * zero_point),
                    function: function.clone(),
                };
                operand.weight.iter().map(response).collect()
            });
            for (row, weight) in weights.iter_mut().zip(&operand.weight) {
                row.push(if rescale.is_some() { Number::ONE } else { weight * &unit });
            }
            terms.push(Term { inputs, rescale, weights: Vec::new() });
        }
        let one = Number::ONE;
        let (weights, responses) = filters(&weights, |_| &one, &add.bias, functions);
        for (at, term) in terms.iter_mut().enumerate() {
            term.weights = weights.iter().map(|row| row[at].clone()).collect();
        }
        Op::Add(Add { terms, responses })
    }

    fn windows(&mut self, reader: SignalId, windows: &Windows) -> (Windows, Number) {
        let (inputs, unit) = self.in_one_unit(reader, &windows.inputs);
        (Windows { inputs, axes: windows.axes.clone(), channels: windows.channels }, unit)
    }

    /// The same values, all counted in one unit, so that they can share weights. Where their own units differ, that
    /// takes a layer of its own.
    fn in_one_unit(&mut self, reader: SignalId, inputs: &[Ref]) -> (Vec<Ref>, Number) {
        let signals = inputs.iter().map(|read| read.signal).dedup();
        if let Ok(unit) = signals.map(|id| &self.units[id.0]).all_equal_value() {
            return (inputs.to_vec(), unit.clone());
        }
        let (unit, weights) = whole(&inputs.iter().map(|read| self.units[read.signal.0].clone()).collect_vec());
        let range = |read: &Ref| {
            let (low, high) =
                if read.inverted { (Number::ZERO, Number::ONE) } else { self.spec.range(read.signal, read.index) };
            Range::new((low / &unit).floor(), (high / &unit).floor())
        };
        let ranges = inputs.iter().map(range).collect_vec();
        let function = Function::Finish(Finish::identity(1));
        let responses = vec![Response { gain: Number::ONE, offset: Number::ZERO, function }; inputs.len()];
        let id = SignalId(self.layers.len());
        self.layers.push(Some(Layer {
            name: format!("{}_input", self.spec.signal(reader).name),
            kind: "add".to_owned(),
            is_vector: true,
            shape: vec![inputs.len()],
            ty: ranges.iter().cloned().fold(Range::default(), Range::union).ty(),
            unit: unit.clone(),
            provenance: Provenance::Compiler,
            initial: vec![Int::ZERO; inputs.len()],
            ranges,
            channels: (0..inputs.len()).collect(),
            op: Op::Add(Add { terms: vec![Term { inputs: inputs.to_vec(), rescale: None, weights }], responses }),
        }));
        self.order.push(id);
        ((0..inputs.len()).map(|index| Ref::now(id, index)).collect(), unit)
    }
}

/// Each row's weights as integers, given the unit of the input in each column, and its response to their sum.
fn filters<'a>(
    weights: &[Vec<Number>],
    unit_of: impl Fn(usize) -> &'a Number + Sync,
    bias: &[Number],
    functions: Vec<Function>,
) -> (Vec<Vec<Int>>, Vec<Response>) {
    let is_plain = weights.first().is_none_or(|row| (0..row.len()).all(|at| unit_of(at).is_one()));
    let filter = |((row, bias), function): ((&Vec<Number>, &Number), Function)| {
        let (gain, weights) = match is_plain {
            true => whole(row),
            false => whole(&row.iter().enumerate().map(|(at, weight)| weight * unit_of(at)).collect_vec()),
        };
        (weights, Response { gain, offset: bias.clone(), function })
    };
    weights.par_iter().zip(bias).zip(functions).with_min_len(64).map(filter).unzip()
}

fn products(terms: &[spec::Term], offset: Number, function: Function) -> Op {
    let (constants, terms): (Vec<_>, Vec<_>) = terms.iter().partition(|term| term.bits.is_empty());
    let offset = constants.iter().fold(offset, |sum, term| sum + &term.weight);
    let (gain, weights) = whole(&terms.iter().map(|term| term.weight.clone()).collect_vec());
    let terms = weights.into_iter().zip(terms.iter().map(|term| term.bits.clone())).collect();
    Op::Products(Products { terms, response: Response { gain, offset, function } })
}

fn responses(op: &mut Op) -> &mut [Response] {
    match op {
        Op::Weighted(Weighted { responses, .. })
        | Op::Pool(Pool { responses, .. })
        | Op::Add(Add { responses, .. }) => responses,
        Op::Products(products) => std::slice::from_mut(&mut products.response),
        Op::Input | Op::Gate(_) | Op::Discrete(_) | Op::Argmax(_) => &mut [],
    }
}

fn kind(neuron: Option<&Neuron>) -> String {
    let Some(neuron) = neuron else { return "input".to_owned() };
    match (neuron, neuron.finish()) {
        (Neuron::Discrete(discrete), _) => format!("discrete, {}", discrete.statistic.word()),
        (_, Some(finish)) => format!("{}, {}", neuron.kind(), finish.activation.word()),
        (_, None) => neuron.kind().to_owned(),
    }
}
