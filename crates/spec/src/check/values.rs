//! The values that each signal can take, by interval arithmetic, and the checks that need them.

use std::borrow::Cow;

use super::{Fault, Place};
use crate::error::{counted, quoted};
use crate::number::{bits, common_step};
use crate::{Activation, Decode, Dense, Network, Neuron, Number, Ref, Signal, SignalId, Source, Type, limits};

/// The whole multiples of `step` from `low` to `high`.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Grid {
    pub low: Number,
    pub high: Number,
    step: Number,
}

impl Grid {
    fn integers(low: impl Into<Number>, high: impl Into<Number>) -> Self {
        Self { low: low.into(), high: high.into(), step: Number::ONE }
    }

    fn point(value: &Number) -> Self {
        Self { low: value.clone(), high: value.clone(), step: value.clone() }
    }

    /// The grid that also holds this value.
    pub fn with(&self, value: &Number) -> Self {
        let (low, high) = (value.min(&self.low).clone(), value.max(&self.high).clone());
        Self { low, high, step: common_step(&self.step, value) }
    }

    fn times(&self, factor: &Number) -> Self {
        let (low, high) = if *factor < Number::ZERO { (&self.high, &self.low) } else { (&self.low, &self.high) };
        Self { low: low * factor, high: high * factor, step: &self.step * factor }
    }

    fn plus(self, other: Self) -> Self {
        Self { low: self.low + other.low, high: self.high + other.high, step: common_step(&self.step, &other.step) }
    }

    /// The image under a function that is the identity above zero and has this slope below.
    fn bent(self, slope: &Number) -> Self {
        if self.low >= Number::ZERO {
            return self;
        }
        let below = Self { high: self.high.clone().min(Number::ZERO), ..self.clone() }.times(slope);
        if self.high > Number::ZERO { Self { low: Number::ZERO, ..self }.hull(&below) } else { below }
    }

    fn hull(&self, other: &Self) -> Self {
        Self { step: common_step(&self.step, &other.step), ..self.with(&other.low).with(&other.high) }
    }

    fn within_limit(self) -> Option<Self> {
        [&self.low, &self.high, &self.step].iter().all(|number| bits(number) <= limits::VALUE_BITS).then_some(self)
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Values {
    /// One for all elements, or one each; without `initial`.
    grids: Vec<Grid>,
    pub port_type: Option<Type>,
}

impl Values {
    pub fn element(&self, index: usize) -> &Grid {
        &self.grids[index % self.grids.len()]
    }

    fn declared(signal: &Signal) -> Self {
        let Some(ty) = signal.declared_type() else { return Self::default() };
        let grid = match signal.as_neuron() {
            Some(Neuron::Argmax(inputs)) => Grid::integers(0, inputs.len() - 1),
            _ => Grid::integers(ty.low(), ty.high()),
        };
        Self { grids: vec![grid], port_type: Some(ty) }
    }

    fn inferred(signal: &Signal, grids: Vec<Grid>) -> Self {
        let each = grids.iter().zip(&signal.initial).map(|(grid, initial)| grid.with(initial));
        let whole = each.map(|grid| Some(grid).filter(|grid| grid.step.is_int())).reduce(|a, b| Some(a?.hull(&b?)));
        let port_type = whole.flatten().map(|grid| Type::narrowest(grid.low.numerator(), grid.high.numerator()));
        Self { grids, port_type }
    }
}

pub(super) fn of(network: &Network, order: &[SignalId]) -> Result<Vec<Values>, Fault> {
    let mut values: Vec<Values> = network.signals.iter().map(Values::declared).collect();
    for &id in order {
        let signal = network.signal(id);
        let Some(Neuron::Dense(dense @ Dense { output: None, .. })) = signal.as_neuron() else { continue };
        let inputs: Vec<_> = dense.sums.inputs.iter().map(|&reference| read(network, &values, reference)).collect();
        let grids =
            (0..signal.len()).map(|row| unrounded(dense, row, &inputs)).collect::<Option<_>>().ok_or_else(|| {
                let (name, limit) = (quoted(&signal.name), limits::VALUE_BITS);
                Fault::new(signal, Place::Name, format!("the exact value of {name} is past the limit of {limit} bits"))
                    .help("give it, or the neurons before it, an `output` type")
            })?;
        values[id.0] = Values::inferred(signal, grids);
    }
    Ok(values)
}

fn read<'a>(network: &Network, values: &'a [Values], reference: Ref) -> Cow<'a, Grid> {
    let mut grid = Cow::Borrowed(values[reference.signal.0].element(reference.index));
    if reference.age > 0 {
        grid = Cow::Owned(grid.with(&network.signal(reference.signal).initial[reference.index]));
    }
    if reference.inverted {
        grid = Cow::Owned(grid.times(&Number::NEG_ONE).plus(Grid::point(&Number::ONE)));
    }
    grid
}

fn unrounded(dense: &Dense, row: usize, inputs: &[Cow<Grid>]) -> Option<Grid> {
    let mut terms = dense.sums.weights[row].iter().zip(inputs).filter(|(weight, _)| !weight.is_zero());
    let bias = Grid::point(&dense.sums.bias[row]);
    let sum = terms.try_fold(bias, |sum, (weight, input)| sum.plus(input.times(weight)).within_limit())?;
    let activated = match &dense.activation {
        Activation::Relu => sum.bent(&Number::ZERO),
        Activation::LeakyRelu { slope } => sum.bent(slope),
        Activation::Staircase { thresholds } => {
            let stair = |sum: &Number| thresholds[row].iter().filter(|&threshold| sum >= threshold).count();
            Grid::integers(stair(&sum.low), stair(&sum.high))
        }
        // Sigmoid and tanh are always rounded.
        Activation::Linear | Activation::Sigmoid | Activation::Tanh => sum,
    };
    activated.times(&dense.scale[row]).within_limit()
}

/// Checks that bits and integers are given wherever they are needed.
pub(super) fn check_uses(network: &Network, values: &[Values]) -> Result<(), Fault> {
    const ROUND: &str = "give it an `output` type to round it into, such as `output = \"i16\"`";
    for id in network.ids() {
        let signal = network.signal(id);
        let Source::Neuron { neuron, decode } = &signal.source else { continue };
        let reads_bits = matches!(neuron, Neuron::McCullochPitts(_) | Neuron::KobylarzBradley(_));
        for reference in neuron.refs() {
            let fault = |message| Fault::new(signal, Place::Ref(reference), message);
            let name = || quoted(&network.signal(reference.signal).name);
            let ty = values[reference.signal.0].port_type;
            if (reads_bits || reference.inverted) && ty != Some(Type::BIT) {
                let reader = if reads_bits { neuron.kind() } else { "!" };
                let found = ty.map_or("can be fractional".into(), |ty| format!("is `{ty}`"));
                return Err(fault(format!("`{reader}` needs bits, but {} {found}", name()))
                    .help("compare it with a threshold in a `tlu`, and read that"));
            }
            if ty.is_none() && matches!(neuron, Neuron::Discrete(_)) {
                return Err(fault(format!("`discrete` needs integers, but {} can be fractional", name())).help(ROUND));
            }
        }
        if let Some(message) = decode.as_ref().and_then(|decode| misfit(decode, &values[id.0])) {
            return Err(Fault::new(signal, Place::Host("decode"), message));
        }
    }
    match network.outputs.iter().find(|id| values[id.0].port_type.is_none()).map(|&id| network.signal(id)) {
        Some(signal) => {
            let message = format!("the output {} can be fractional", quoted(&signal.name));
            Err(Fault::new(signal, Place::Name, message).help(ROUND))
        }
        None => Ok(()),
    }
}

fn misfit(decode: &Decode, values: &Values) -> Option<String> {
    let grid = values.element(0);
    match decode {
        Decode::Classes { classes, .. } => {
            let named = match values.port_type {
                Some(Type::Bipolar) => classes.len() == 2,
                _ => grid.low >= Number::ZERO && grid.high < classes.len().into(),
            };
            let names = counted(classes.len(), "name");
            (!named).then(|| format!("`classes` has {names}, but the value runs from {} to {}", grid.low, grid.high))
        }
        Decode::OneOf { .. } if !matches!(values.port_type, Some(Type::BIT | Type::Bipolar)) => {
            Some("`one_of` needs bits; use `classes` for an index".into())
        }
        _ => None,
    }
}
