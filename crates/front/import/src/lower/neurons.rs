//! One layer of units as a neuron of a spec.

use itertools::Itertools;
use nngen_spec::{
    Activation, Add, Conv, Dense, Finish, Fires, Int, Neuron, Number, Operand, Pool, Ref, Round, SignalId, Sums, Tlu,
    Type, Windows, limits,
};

use super::units::{Form, Reach, Role, Sum, Transfer, Unit, Wire, bounds, narrowest};
use crate::Error;
use crate::flow::Window;

/// So many rows that each read values of their own are an `add`, and not a matrix that is nearly all zeros.
const MANY_ROWS: usize = 32;

/// Where the units' values are in the spec.
pub struct Places<'a> {
    pub units: &'a [Unit],
    /// For each neuron, its first place, and the channels of its layer.
    pub rows: Vec<Option<(Ref, usize)>>,
    /// The elements of each signal.
    pub sizes: Vec<usize>,
}

impl Places<'_> {
    pub fn of(&self, wire: Wire, at: usize) -> Ref {
        match self.units[wire].role {
            Role::Input(input) => input,
            Role::View(ref places) => self.of(places[at].0, places[at].1),
            Role::Term(wire, ..) => self.of(wire, at),
            Role::Past { of, age, .. } => {
                let present = self.of(of, 0);
                Ref { age: present.age + age, ..present }
            }
            Role::Neuron(..) => {
                let (first, channels) = self.rows[wire].expect("what a live unit reads is live");
                Ref { index: first.index + at * channels, ..first }
            }
        }
    }

    /// So many places of these channels, with the channels last.
    fn map(&self, channels: &[Wire], places: usize) -> Vec<Ref> {
        (0..places).cartesian_product(channels).map(|(at, &wire)| self.of(wire, at)).collect()
    }

    fn windows(&self, window: &Window, channels: &[Wire]) -> Windows {
        let inputs = self.map(channels, window.input_shape().iter().product());
        Windows { inputs, channels: channels.len(), ..window.geometry() }
    }
}

fn parts(unit: &Unit) -> (&Sum, &Transfer) {
    let Role::Neuron(sum, transfer) = &unit.role else { unreachable!("a layer is made of neurons") };
    (sum, transfer)
}

/// The channels that a filter reads; none for other sums.
fn channels(sum: &Sum) -> impl Iterator<Item = Wire> {
    let depth = if let Reach::Kernel(window, _) = &sum.reach { sum.terms.len() / window.area() } else { 0 };
    sum.terms[..depth].iter().map(|&(wire, _)| wire)
}

/// The runs of a layer's filters that read the same channels.
pub fn groups<'a>(units: &[Unit], layer: &'a [Wire]) -> Vec<&'a [Wire]> {
    layer.chunk_by(|&a, &b| channels(parts(&units[a]).0).eq(channels(parts(&units[b]).0))).collect()
}

/// `budget` is how many more weights there may be.
pub fn layer(places: &Places, layer: &[Wire], budget: &mut usize) -> Result<Neuron, Error> {
    let units = places.units;
    let (sums, transfers): (Vec<&Sum>, Vec<&Transfer>) = layer.iter().map(|&wire| parts(&units[wire])).unzip();
    let (bias, finish) = finish(&transfers);
    let weights = |sum: &&Sum| sum.terms.iter().map(|&(_, weight)| weight.into()).collect();
    Ok(match &sums[0].reach {
        Reach::Kernel(window, pad) => {
            let groups = groups(units, layer);
            let read = groups.iter().flat_map(|group| channels(parts(&units[group[0]]).0)).collect_vec();
            let (windows, weights) = (places.windows(window, &read), sums.iter().map(weights).collect());
            Neuron::Conv(Conv { windows, groups: groups.len(), weights, bias, pad_value: (*pad).into(), finish })
        }
        Reach::Pool(window, pooling) => {
            let windows = places.windows(window, &sums.iter().map(|sum| sum.terms[0].0).collect_vec());
            let ends = layer.iter().flat_map(|&wire| <[i64; 2]>::from(units[wire].range));
            let ty = narrowest(ends.minmax().into_option().unwrap_or_default());
            let (bias, finish) = for_mean(bias, finish, sums[0].terms[0].1.into(), ty);
            Neuron::Pool(Pool { windows, pooling: pooling.clone(), bias, finish })
        }
        Reach::Place if is_elementwise(units, &sums, &units[layer[0]]) => {
            let shape = &units[layer[0]].shape;
            let operands = operands(places, &sums, shape.iter().product());
            Neuron::Add(Add { shape: [shape, &[layer.len()][..]].concat(), operands, bias, finish })
        }
        Reach::Place => {
            let sums = matrix(places, &sums, bias, budget)?;
            match finish.activation {
                Activation::Staircase { thresholds } if thresholds.iter().all(|row| row.len() == 1) => {
                    Neuron::Tlu(Tlu { sums, threshold: thresholds.concat(), fires: Fires::AtLeast, bipolar: false })
                }
                _ => Neuron::Dense(Dense { sums, finish }),
            }
        }
    })
}

/// A neuron that only passes values on.
pub fn copy(inputs: Vec<Ref>, output: Option<Type>) -> Neuron {
    let count = inputs.len();
    let (bias, finish) = (vec![Number::ZERO; count], Finish { output, ..Finish::identity(count) });
    if count > MANY_ROWS {
        let operands = vec![Operand { inputs, weight: vec![Number::ONE; count], rescale: None }];
        return Neuron::Add(Add { shape: vec![count], operands, bias, finish });
    }
    let weights = (0..count).map(|row| (0..count).map(|column| u8::from(row == column).into()).collect()).collect();
    Neuron::Dense(Dense { sums: Sums { inputs, weights, bias }, finish })
}

fn is_elementwise(units: &[Unit], sums: &[&Sum], first: &Unit) -> bool {
    let read = || sums.iter().flat_map(|sum| &sum.terms).map(|&(wire, _)| wire);
    let is_diagonal = || {
        sums.iter().all(|sum| sum.terms.len() <= 2)
            && read().unique().count() >= sums.iter().filter(|sum| !sum.terms.is_empty()).count().max(1)
    };
    first.places() > 1
        || read().any(|wire| matches!(units[wire].role, Role::Term(..)))
        || (sums.len() > MANY_ROWS && is_diagonal())
}

/// The first terms of all the sums, their second terms, and so on.
fn operands(places: &Places, sums: &[&Sum], count: usize) -> Vec<Operand> {
    let longest = &sums.iter().max_by_key(|sum| sum.terms.len()).expect("a layer has rows").terms;
    let operand = |(index, &(any, _)): (usize, &(Wire, i64))| {
        let (wires, mut weights): (Vec<Wire>, Vec<i64>) =
            sums.iter().map(|sum| sum.terms.get(index).copied().unwrap_or((any, 0))).unzip();
        let mut rescale = None;
        for (&wire, weight) in wires.iter().zip(&mut weights) {
            if let Role::Term(_, own, found) = &places.units[wire].role {
                (*weight, rescale) = (*own, Some(found.clone()));
            }
        }
        Operand { inputs: places.map(&wires, count), weight: weights.into_iter().map(Number::from).collect(), rescale }
    };
    longest.iter().enumerate().map(operand).collect()
}

fn matrix(places: &Places, sums: &[&Sum], bias: Vec<Number>, budget: &mut usize) -> Result<Sums, Error> {
    let order = |input: &Ref| (input.signal, input.age, input.index);
    let read = sums.iter().flat_map(|sum| &sum.terms).map(|&(wire, _)| wire).sorted_unstable().dedup();
    let read = read.map(|wire| places.of(wire, 0)).sorted_by_key(order).dedup().collect_vec();
    // Of a signal that is mostly read they take all, so that the spec can name it whole.
    let widened = read.chunk_by(|a, b| (a.signal, a.age) == (b.signal, b.age)).flat_map(|some| {
        let size = places.sizes[some[0].signal.0];
        if 2 * some.len() >= size { (0..size).map(|index| Ref { index, ..some[0] }).collect() } else { some.to_vec() }
    });
    // A neuron has to read something.
    let inputs = if read.is_empty() { vec![Ref::now(SignalId(0), 0)] } else { widened.collect() };
    let too_many = || Error::Invalid(format!("the model is past the limit of {} weights", limits::ITEMS));
    *budget = budget.checked_sub(sums.len() * inputs.len()).ok_or_else(too_many)?;
    let row = |sum: &&Sum| {
        let mut row = vec![0; inputs.len()];
        for &(wire, weight) in &sum.terms {
            let key = order(&places.of(wire, 0));
            row[inputs.partition_point(|input| order(input) < key)] += weight;
        }
        row.into_iter().map(Number::from).collect()
    };
    let weights = sums.iter().map(row).collect();
    Ok(Sums { inputs, weights, bias })
}

/// The rows' biases, and what follows their sums.
fn finish(transfers: &[&Transfer]) -> (Vec<Number>, Finish) {
    let (mut bias, mut thresholds) = (vec![Number::ZERO; transfers.len()], Vec::new());
    let mut finish = Finish::identity(transfers.len());
    for (row, transfer) in transfers.iter().enumerate() {
        match transfer {
            Transfer::Steps(steps) => thresholds.push(steps.iter().map(|&step| Number::from(step)).collect()),
            Transfer::Dense(ramp, _) => (bias[row], finish.scale[row]) = (ramp.bias.clone(), ramp.scale.clone()),
        }
    }
    let finish = match transfers[0].form().cloned() {
        None => Finish { activation: Activation::Staircase { thresholds }, ..finish },
        Some(Form::Linear) => finish,
        Some(Form::Relu) => Finish { activation: Activation::Relu, ..finish },
        Some(Form::Leaky(ty, slope)) => {
            Finish { activation: Activation::LeakyRelu { slope }, round: Round::Nearest, output: Some(ty), ..finish }
        }
        Some(Form::Rounded { ty, round, zero, clamp }) => Finish {
            // An unsigned type rectifies by itself, but this says so.
            activation: if matches!((ty, round), (Type::Unsigned(_), Round::Floor)) {
                Activation::Relu
            } else {
                Activation::Linear
            },
            round,
            zero_point: vec![zero.into(); transfers.len()],
            clamp: (clamp != bounds(ty)).then(|| (clamp.0.into(), clamp.1.into())),
            output: Some(ty),
            ..finish
        },
    };
    (bias, finish)
}

/// From what follows `weight · mean` to what follows the mean. The results are whole numbers of the type.
fn for_mean(bias: Vec<Number>, mut finish: Finish, weight: Int, ty: Type) -> (Vec<Number>, Finish) {
    match &mut finish.activation {
        Activation::Staircase { thresholds } => {
            thresholds.iter_mut().flatten().for_each(|step| *step = &*step / &weight)
        }
        Activation::Linear
        | Activation::Relu
        | Activation::LeakyRelu { .. }
        | Activation::Sigmoid
        | Activation::Tanh => {
            finish.scale.iter_mut().for_each(|scale| *scale = &*scale * &weight);
            finish.output.get_or_insert(ty);
        }
    }
    (bias.into_iter().map(|bias| bias / &weight).collect(), finish)
}
