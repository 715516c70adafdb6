//! The facts about each input and neuron.

use std::collections::HashMap;

use itertools::Itertools;
use nngen_spec::{Axis, Neuron, Number, Ref, SignalId, Spec};
use serde::Serialize;

use crate::formula::Formulas;
use crate::liveness::{Liveness, Status, connections};
use crate::text::{list, number};

/// The terms of a formula as it is first shown.
const BRIEF: usize = 10;
/// The page holds whole formulas up to this many terms in all, and this many neurons of a layer.
const MOST_TERMS: usize = 200_000;
const MOST_ROWS: usize = 1024;

#[derive(Serialize)]
pub struct SignalFacts {
    name: String,
    kind: &'static str,
    #[serde(rename = "type")]
    ty: String,
    is_output: bool,
    range: String,
    /// In the design without options, where the compiler can tell.
    cells: Option<usize>,
    count: usize,
    channels: usize,
    /// How a convolution or a pool slides over its input.
    windows: Option<String>,
    /// One a channel. Empty for an input.
    rows: Vec<RowFacts>,
}

#[derive(Serialize)]
struct RowFacts {
    name: String,
    range: String,
    status: Status,
    formula: String,
    /// Where `formula` leaves terms out.
    whole_formula: Option<String>,
}

/// Elements that do nothing.
#[derive(Serialize)]
pub struct Finding {
    what: &'static str,
    count: usize,
    names: String,
}

/// The inputs, and the neurons in the order of computation.
pub fn facts(spec: &Spec, liveness: &Liveness, cells: &[(String, usize)]) -> (Vec<SignalFacts>, Vec<SignalFacts>) {
    let cells: HashMap<&str, usize> = cells.iter().map(|(name, cells)| (&**name, *cells)).collect();
    let outputs: std::collections::HashSet<_> = spec.outputs.iter().collect();
    let mut terms = 0;
    let mut row = |element: Ref, neuron: &Neuron| {
        let write = |most| Formulas { spec, most }.of(neuron, element.index);
        let formula = write(BRIEF);
        terms += connections(spec, element).len();
        RowFacts {
            name: spec.ref_name(element),
            range: span(liveness.range(element)),
            status: liveness.status(element),
            whole_formula: (terms <= MOST_TERMS).then(|| write(MOST_TERMS)).filter(|whole| *whole != formula),
            formula,
        }
    };
    let mut describe = |id: &SignalId| {
        let (signal, elements) = (spec.signal(*id), spec.elements(*id));
        let ends = elements.iter().map(|&element| liveness.range(element)).flat_map(|(low, high)| [low, high]);
        let (low, high) = ends.minmax().into_option().expect("a signal is never empty");
        // The places of a feature map repeat one formula a channel, so that in the middle stands for all.
        let shape = signal.shape();
        let channels = shape.last().copied().unwrap_or(1);
        let middle = shape.iter().rev().skip(1).rev().fold(0, |place, size| place * size + size / 2);
        let shown = elements[middle * channels..][..channels.min(MOST_ROWS)].iter();
        let shown = signal.as_neuron().into_iter().cartesian_product(shown);
        SignalFacts {
            name: signal.name.clone(),
            kind: signal.as_neuron().map_or("input", Neuron::kind),
            ty: type_of(spec, *id, true),
            is_output: outputs.contains(id),
            range: span(&(low.clone(), high.clone())),
            cells: cells.get(&*signal.name).copied().or((!cells.is_empty()).then_some(0)),
            count: signal.len(),
            channels,
            windows: signal.as_neuron().and_then(windows),
            rows: shown.map(|(neuron, &element)| row(element, neuron)).collect(),
        }
    };
    (spec.inputs().iter().map(&mut describe).collect(), spec.order().iter().map(&mut describe).collect())
}

fn windows(neuron: &Neuron) -> Option<String> {
    let (windows, groups) = match neuron {
        Neuron::Conv(conv) => (&conv.windows, conv.groups),
        Neuron::Pool(pool) => (&pool.windows, 1),
        Neuron::Tlu(_)
        | Neuron::McCullochPitts(_)
        | Neuron::KobylarzBradley(_)
        | Neuron::Discrete(_)
        | Neuron::Dense(_)
        | Neuron::Argmax(_)
        | Neuron::Score(_)
        | Neuron::Add(_) => return None,
    };
    let sizes = |size: fn(&Axis) -> usize| windows.axes.iter().map(size);
    let unless_ones =
        |what, size| sizes(size).any(|size| size != 1).then(|| format!("{what} {}", sizes(size).join("×")));
    let padding = windows.axes.iter().map(|axis| axis.padding.iter().join("+")).join(" × ");
    let parts = [
        Some(format!(
            "{} windows over {}",
            sizes(|axis| axis.kernel).join("×"),
            windows.input_shape().iter().join("×")
        )),
        unless_ones("stride", |axis| axis.stride),
        unless_ones("dilation", |axis| axis.dilation),
        windows.is_padded().then(|| format!("padding {padding}")),
        (groups > 1).then(|| format!("{groups} groups")),
    ];
    Some(parts.into_iter().flatten().join(", "))
}

/// `u4[3]`, or `fraction` for a value that is not rounded.
pub fn type_of(spec: &Spec, id: SignalId, with_count: bool) -> String {
    let (signal, ty) = (spec.signal(id), spec.port_type(id).map_or("fraction".into(), |ty| ty.to_string()));
    if with_count { signal.shaped_type(ty) } else { ty }
}

fn span((low, high): &(Number, Number)) -> String {
    if low == high { number(low) } else { format!("{} to {}", number(low), number(high)) }
}

pub fn findings(spec: &Spec, liveness: &Liveness) -> Vec<Finding> {
    let kinds = [
        ("Unused inputs", spec.inputs(), Status::Unused),
        ("Constant neurons", spec.order(), Status::Constant),
        ("Neurons that no output depends on", spec.order(), Status::Unused),
    ];
    let finding = |(what, ids, status): (_, &[SignalId], _)| {
        let found = ids.iter().flat_map(|&id| spec.elements(id)).filter(|&element| liveness.status(element) == status);
        let found = found.collect_vec();
        let runs = found.chunk_by(|a, b| a.signal == b.signal && a.index + 1 == b.index).collect_vec();
        let name = |run: &[Ref]| match (spec.signal(run[0].signal), run) {
            (signal, [first, .., last]) => format!("{}[{}..{}]", signal.name, first.index, last.index + 1),
            _ => spec.ref_name(run[0]),
        };
        Finding { what, count: found.len(), names: list(runs.into_iter().map(name), 200) }
    };
    kinds.into_iter().map(finding).filter(|finding| finding.count > 0).collect()
}
