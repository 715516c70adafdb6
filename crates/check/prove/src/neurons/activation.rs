//! What the spec says that a neuron makes of its level, as logic.

use std::collections::BTreeMap;

use itertools::Itertools;
use nngen_reference::Reference;
use nngen_spec::{
    Activation as Kind, Dense, Finish, Fires, Int, Network, Neuron, Number, Ref, Signal, Spec, Sums, Type,
};

use super::rounding::{clamped, rounded};
use crate::logic::{Form, Lit, Logic, Span, Word, width};

/// Up to this many results come from a table, and more from arithmetic where there is such.
const FEW_RESULTS: usize = 1024;
const MOST_TABLE_ENTRIES: usize = 1 << 20;

/// A form over bits, and the numbers that it can be.
#[derive(Clone)]
pub struct Value {
    pub form: Form,
    pub span: Span,
}

pub trait Activation {
    /// The neuron's value for a level within the span. `None` if that is too much logic.
    fn apply(&self, logic: &mut Logic, level: &Word, span: &Span) -> Option<Value>;
}

pub struct Threshold<'a> {
    pub fires: Fires,
    pub threshold: &'a Number,
    pub is_bipolar: bool,
    /// The neuron fires only where this holds.
    pub enable: Lit,
}

impl<'a> Threshold<'a> {
    pub fn new(fires: Fires, threshold: &'a Number) -> Self {
        Self { fires, threshold, is_bipolar: false, enable: Lit::TRUE }
    }
}

impl Activation for Threshold<'_> {
    fn apply(&self, logic: &mut Logic, level: &Word, span: &Span) -> Option<Value> {
        let levels = [&span.low, &span.high, self.threshold.clamp(&span.low, &span.high)];
        let always = levels.into_iter().map(|level| self.fires.accepts(level.cmp(self.threshold))).all_equal_value();
        let fires = always.map_or_else(|_| level.fires(logic, self.fires, self.threshold), Lit::from);
        let fires = logic.and(fires, self.enable);
        let form = Form::weighted([(fires, Number::ONE), (!fires, -Number::from(u8::from(self.is_bipolar)))]);
        Some(Value { span: form.span(|_| None), form })
    }
}

/// One channel of a finish.
pub struct Curve<'a> {
    pub finish: &'a Finish,
    pub channel: usize,
}

impl Activation for Curve<'_> {
    fn apply(&self, logic: &mut Logic, level: &Word, span: &Span) -> Option<Value> {
        let reference = match self.finish.activation {
            Kind::Sigmoid | Kind::Tanh => Some(self.reference(level)?),
            Kind::Linear | Kind::Relu | Kind::LeakyRelu { .. } | Kind::Staircase { .. } => None,
        };
        let ends = [level.place(&span.low).ceil(), level.place(&span.high).floor()];
        let mut table = Table { curve: self, level, ends: ends.clone(), reference, entries: BTreeMap::new() };
        let [low, high] = table.range(&ends[0], &ends[1]);
        let results = (&high - &low).floor();
        let is_tabled = self.finish.output.is_some() && (results < FEW_RESULTS.into() || self.slope().is_none());
        let form = if is_tabled {
            let bits = table.bits(logic, &level.bits, Int::ZERO, &low, width(&results))?;
            Form::binary(&bits).plus(&low)
        } else {
            let exact = self.exact(logic, level, span);
            if self.finish.output.is_some() {
                let word = rounded(logic, &exact, self.finish.round, self.scale());
                clamped(logic, Word { base: word.base + &self.finish.zero_point[self.channel], ..word }, &low, &high)
            } else {
                exact
            }
        };
        Some(Value { span: Span { low, high, step: form.step() }, form })
    }
}

impl Curve<'_> {
    fn scale(&self) -> &Number {
        &self.finish.scale[self.channel]
    }

    /// The slope below zero, of a curve that is the level itself above zero.
    fn slope(&self) -> Option<Number> {
        match &self.finish.activation {
            Kind::Linear => Some(Number::ONE),
            Kind::Relu => Some(Number::ZERO),
            Kind::LeakyRelu { slope } => Some(slope.clone()),
            Kind::Sigmoid | Kind::Tanh | Kind::Staircase { .. } => None,
        }
    }

    fn stairs(&self) -> &[Number] {
        if let Kind::Staircase { thresholds } = &self.finish.activation { &thresholds[self.channel] } else { &[] }
    }

    /// The value at one level, of any curve but sigmoid and tanh.
    fn at(&self, level: Number) -> Number {
        let height = match self.slope() {
            Some(slope) if level < Number::ZERO => slope * level,
            Some(_) => level,
            None => self.stairs().iter().filter(|stair| level >= **stair).count().into(),
        };
        self.finish.quantize(self.channel, &(height * self.scale()))
    }

    /// The value before rounding, of any curve but sigmoid and tanh.
    fn exact(&self, logic: &mut Logic, level: &Word, span: &Span) -> Form {
        let mut meets = |edge: &Number| match edge {
            _ if *edge <= span.low => Lit::TRUE,
            _ if *edge > span.high => Lit::FALSE,
            _ => level.fires(logic, Fires::AtLeast, edge),
        };
        let Some(slope) = self.slope() else {
            return Form::weighted(self.stairs().iter().map(|stair| (meets(stair), self.scale().clone())));
        };
        let is_positive = meets(&Number::ZERO);
        let mut height = level.form().times(&slope);
        height.add(&level.form().only_if(logic, is_positive), &(Number::ONE - slope));
        height.times(self.scale())
    }

    /// The software reference for the row, with the bits of the level as its one input.
    fn reference(&self, level: &Word) -> Option<Reference> {
        let mut network = Network { name: "curve".into(), ..Network::default() };
        let input = network.push(Signal::input("bits", Type::Unsigned(level.bits.len().max(1) as u32), None));
        let (weights, bias) = (vec![vec![level.step.clone()]], vec![level.base.clone()]);
        let sums = Sums { inputs: vec![Ref::now(input, 0)], weights, bias };
        let row = Dense { sums, finish: self.finish.channel(self.channel) };
        network.outputs = vec![network.push(Signal::neuron("value", Neuron::Dense(row)))];
        Some(Reference::new(&Spec::new(network).ok()?))
    }
}

/// A curve as a function of the bits of its level. Every curve is monotonic on each side of zero.
struct Table<'a> {
    curve: &'a Curve<'a>,
    level: &'a Word,
    /// The least and greatest that the bits can be.
    ends: [Int; 2],
    reference: Option<Reference>,
    entries: BTreeMap<Int, Number>,
}

impl Table<'_> {
    fn at(&mut self, place: &Int) -> Number {
        let place = place.min(&self.ends[1]).max(&self.ends[0]).clone();
        let value = self.entries.entry(place).or_insert_with_key(|place| match &mut self.reference {
            Some(reference) => reference.step(std::slice::from_ref(place)).remove(0).into(),
            None => self.curve.at(&self.level.base + &self.level.step * place),
        });
        value.clone()
    }

    /// The least and greatest value from one place to another.
    fn range(&mut self, first: &Int, last: &Int) -> [Number; 2] {
        let zero = self.level.place(&Number::ZERO);
        let turns = [zero.floor(), zero.ceil()];
        let corners = turns.iter().filter(|&turn| first < turn && turn < last).chain([first, last]);
        corners.map(|place| self.at(place)).minmax().into_option().expect("there are two ends").into()
    }

    /// The `count` bits of the value less `low`, where the level is `first` plus these low bits.
    fn bits(&mut self, logic: &mut Logic, bits: &[Lit], first: Int, low: &Number, count: usize) -> Option<Vec<Lit>> {
        let [least, most] = self.range(&first, &(&first + (Int::ONE << bits.len()) - 1));
        match bits.split_last() {
            _ if self.entries.len() > MOST_TABLE_ENTRIES => None,
            Some((&top, rest)) if least != most => {
                let then = self.bits(logic, rest, &first + (Int::ONE << rest.len()), low, count)?;
                let otherwise = self.bits(logic, rest, first, low, count)?;
                Some(
                    then.into_iter()
                        .zip(otherwise)
                        .map(|(then, otherwise)| logic.select(top, then, otherwise))
                        .collect(),
                )
            }
            _ => Word { bits: Vec::new(), step: Number::ONE, base: least - low }.low_bits(logic, count),
        }
    }
}
