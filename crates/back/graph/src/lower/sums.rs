//! Layers of weights, pools and additions, unrolled: each element has its own sum.

use itertools::{Itertools, izip};
use nngen_layers::{Add, Pool, Weighted};
use nngen_spec::{Int, Number, Pooling, Tap};

use super::signals::Signals;
use crate::Excess;
use crate::build::{Builder, Form};
use crate::math::number;

/// Multiplying out sums may take this many steps for each term that it replaces, which keeps lowering linear.
const INLINING_EFFORT: usize = 64;

pub fn weighted(builder: &mut Builder, signals: &mut Signals, layer: &Weighted) -> Result<Vec<Form>, Excess> {
    let (windows, filters) = (&layer.windows, layer.filters());
    if windows.axes.is_empty() {
        let sums = dense(builder, signals, layer);
        return builder.each_row(izip!(sums, &layer.responses), |builder, _, (sum, response)| {
            builder.respond(response, &sum, filters)
        });
    }
    let (inputs, padding) = (signals.read(builder, &windows.inputs), Form::constant(layer.pad_value.clone()));
    let elements = windows.count() * filters;
    builder.each_row(0..elements, |builder, element, _| {
        let filter = element % filters;
        let taps = windows.taps(element / filters).cartesian_product(layer.channels_of(filter)).map(
            |(tap, channel)| match tap {
                Tap::Input(place) => &inputs[place * windows.channels + channel],
                Tap::Padding | Tap::Overhang => &padding,
            },
        );
        builder.respond(&layer.responses[filter], &Form::dot(&layer.weights[filter], taps), elements)
    })
}

/// Each row's sum. Sums among the inputs are multiplied out if that leaves fewer bits to add.
fn dense(builder: &mut Builder, signals: &mut Signals, layer: &Weighted) -> Vec<Form> {
    let rows = |inputs: &[Form]| layer.weights.iter().map(|row| Form::dot(row, inputs)).collect_vec();
    let apart = rows(&signals.read(builder, &layer.windows.inputs));
    let open = signals.read_open(builder, &layer.windows.inputs);
    let inner = open.iter().filter(|input| input.terms.len() > 1).collect_vec();
    let inner_terms: usize = inner.iter().map(|input| input.terms.len()).sum();
    let direct_terms = open.len() * apart.len();
    if inner.is_empty() || inner_terms * apart.len() > INLINING_EFFORT * (direct_terms + inner_terms) {
        return apart;
    }
    let inlined = rows(&open);
    let bits = |form: &Form| builder.bits_to_add(form, &Int::ONE);
    let before: usize = apart.iter().chain(inner.into_iter().unique()).map(bits).sum();
    let after: usize = inlined.iter().map(bits).sum();
    // Without a margin for long sums, a chain of them would copy its ever longer total at each link.
    let margin = if inner_terms > INLINING_EFFORT * direct_terms { before / 4 } else { 0 };
    if after + margin < before { inlined } else { apart }
}

pub fn pool(builder: &mut Builder, signals: &mut Signals, pool: &Pool) -> Result<Vec<Form>, Excess> {
    let (windows, inputs) = (&pool.windows, signals.read(builder, &pool.windows.inputs));
    let (channels, elements) = (windows.channels, windows.count() * windows.channels);
    builder.each_row(0..elements, |builder, element, _| {
        let taps = windows.taps(element / channels).filter_map(|tap| match (tap, &pool.pooling) {
            (Tap::Input(place), _) => Some(inputs[place * channels + element % channels].clone()),
            (Tap::Padding, Pooling::Average { pad_value }) => pad_value.clone().map(Form::constant),
            (Tap::Padding, Pooling::Max) | (Tap::Overhang, _) => None,
        });
        let taps = taps.collect_vec();
        let pooled = match pool.pooling {
            Pooling::Max => builder.greatest(taps),
            Pooling::Average { .. } => Form::sum(&taps).times(&(number(&pool.parts) / Number::from(taps.len()))),
        };
        builder.respond(&pool.responses[element % channels], &pooled, elements)
    })
}

pub fn add(builder: &mut Builder, signals: &mut Signals, add: &Add) -> Result<Vec<Form>, Excess> {
    let operands = add.terms.iter().map(|term| signals.read(builder, &term.inputs)).collect_vec();
    let (channels, elements) = (add.responses.len(), operands[0].len());
    builder.each_row(0..elements, |builder, element, _| {
        let values = operands.iter().map(|operand| operand[element].clone()).collect_vec();
        let sum = builder.add_terms(add, element % channels, &values)?;
        builder.respond(&add.responses[element % channels], &sum, elements)
    })
}
