//! The geometry of the network's picture: boxes in columns by depth, and curves between them.
//!
//! A short vector has a box for each element, and a long one a single box. What does not fit shares a box.

use std::collections::BTreeMap;

use itertools::Itertools;
use nngen_spec::{Int, Neuron, Number, Ref, SignalId, Spec};
use serde::Serialize;

use crate::liveness::{Liveness, Status, connections};
use crate::signals::type_of;
use crate::text::{grouped, list, number};

const MOST_COLUMNS: usize = 7;
const MOST_BOXES_IN_A_COLUMN: usize = 12;
const BOX: [f64; 2] = [136.0, 42.0];
const ROW_PITCH: f64 = 56.0;
const MARGIN: f64 = 44.0;
const LABEL_CHARACTERS: usize = 17;

#[derive(Serialize)]
pub struct Drawing {
    width: f64,
    height: f64,
    size: [f64; 2],
    nodes: Vec<Node>,
    edges: Vec<Edge>,
}

#[derive(Serialize)]
struct Node {
    x: f64,
    y: f64,
    label: String,
    detail: String,
    title: String,
    /// The signal to link to.
    signal: String,
    role: &'static str,
    is_dead: bool,
    is_many: bool,
}

#[derive(Serialize)]
struct Edge {
    path: String,
    sign: &'static str,
    is_past: bool,
    width: f64,
    title: String,
}

/// The connections between two boxes.
#[derive(Default)]
struct Bundle<'a> {
    count: usize,
    positive: usize,
    negative: usize,
    weight: Option<&'a Number>,
}

impl Drawing {
    pub fn of(spec: &Spec, liveness: &Liveness) -> Self {
        let columns = columns(spec);
        let tallest = columns.iter().map(Vec::len).max().unwrap_or(0) as f64;
        let pitch = (760.0 / (columns.len() as f64 - 1.0)).clamp(BOX[0] + 44.0, 340.0);
        let mut nodes = Vec::new();
        let mut node_of: Vec<_> = spec.signals.iter().map(|signal| vec![0; signal.len()]).collect();
        for (column, boxes) in columns.iter().enumerate() {
            for (row, elements) in boxes.iter().enumerate() {
                elements.iter().for_each(|element| node_of[element.signal.0][element.index] = nodes.len());
                let y = MARGIN + ROW_PITCH * (row as f64 + (tallest - boxes.len() as f64) / 2.0);
                nodes.push(Node::new(spec, liveness, elements, MARGIN + pitch * column as f64, y));
            }
        }

        let mut bundles = BTreeMap::<_, Bundle>::new();
        let node = |element: Ref| node_of[element.signal.0][element.index];
        for element in spec.order().iter().flat_map(|&id| spec.elements(id)) {
            let ends = |read: Ref| (node(read), node(element), read.age > 0);
            for run in connections(spec, element).chunk_by(|a, b| ends(a.0) == ends(b.0)) {
                let bundle = bundles.entry(ends(run[0].0)).or_default();
                let weights = run.iter().filter_map(|(_, weight)| *weight);
                let negative = weights.clone().filter(|weight| *weight.numerator() < Int::ZERO).count();
                bundle.count += run.len();
                bundle.positive += weights.count() - negative;
                bundle.negative += negative;
                bundle.weight = run[0].1;
            }
        }
        bundles.retain(|&(from, to, is_past), _| from != to || is_past);
        let heaviest = bundles.values().filter_map(Bundle::size).fold(f64::MIN_POSITIVE, f64::max);
        let edge = |(&(from, to, is_past), bundle): (_, &Bundle)| {
            let (from, to): (&Node, &Node) = (&nodes[from], &nodes[to]);
            Edge {
                path: curve(from, to, is_past, pitch),
                sign: bundle.sign(),
                is_past,
                width: bundle
                    .size()
                    .map_or((1.0 + (bundle.count as f64).log2()).min(10.0), |size| 0.8 + 2.2 * size / heaviest),
                title: format!("{} → {}{}", from.label, to.label, bundle.describe()),
            }
        };
        Self {
            width: 2.0 * MARGIN + BOX[0] + pitch * (columns.len() as f64 - 1.0),
            height: 2.0 * MARGIN + BOX[1] + ROW_PITCH * (tallest - 1.0),
            size: BOX,
            edges: bundles.iter().map(edge).collect(),
            nodes,
        }
    }
}

/// The elements in each box of each column.
fn columns(spec: &Spec) -> Vec<Vec<Vec<Ref>>> {
    let mut depths = vec![0usize; spec.signals.len()];
    for &id in spec.order() {
        let reads = spec.signal(id).as_neuron().into_iter().flat_map(Neuron::refs);
        depths[id.0] = 1 + reads.map(|read| depths[read.signal.0]).max().unwrap_or(0);
    }
    // The middle of a deep network shares the middle column.
    let (middle, deepest) = (MOST_COLUMNS / 2, depths.iter().copied().max().unwrap_or(0));
    let hidden = (deepest + 1).saturating_sub(MOST_COLUMNS);
    let mut signals = BTreeMap::<_, Vec<_>>::new();
    for id in spec.ids() {
        signals.entry(depths[id.0].min(middle).max(depths[id.0].saturating_sub(hidden))).or_default().push(id);
    }
    let boxes = |(column, ids): (usize, Vec<SignalId>)| {
        let mut boxes = ids.iter().map(|&id| spec.elements(id)).collect_vec();
        let room = if hidden > 0 && column == middle { 1 } else { MOST_BOXES_IN_A_COLUMN };
        if boxes.iter().map(Vec::len).sum::<usize>() <= room {
            return boxes.concat().into_iter().map(|element| vec![element]).collect();
        }
        if boxes.len() > room {
            let rest = boxes.split_off(room - 1).concat();
            boxes.push(rest);
        }
        boxes
    };
    signals.into_iter().map(boxes).collect()
}

impl Node {
    fn new(spec: &Spec, liveness: &Liveness, elements: &[Ref], x: f64, y: f64) -> Self {
        let ids = elements.iter().map(|element| element.signal).dedup().collect_vec();
        let (id, signal) = (ids[0], spec.signal(ids[0]));
        let kind = signal.as_neuron().map(Neuron::kind);
        let (label, detail) = match (elements, &ids[..]) {
            ([element], _) => (spec.ref_name(*element), kind.map_or_else(|| type_of(spec, id, false), String::from)),
            (_, [_]) => (
                signal.name.clone(),
                format!(
                    "{} × {}",
                    grouped(elements.len()),
                    kind.map_or_else(|| type_of(spec, id, false), String::from)
                ),
            ),
            _ => (format!("{} more", grouped(ids.len())), if kind.is_some() { "neurons" } else { "inputs" }.into()),
        };
        let names = list(ids.iter().map(|&id| format!("{}: {}", spec.signal(id).name, type_of(spec, id, true))), 8);
        let is_output = ids.len() == 1 && spec.outputs.contains(&id);
        let shortened = |text: String| match text.char_indices().nth(LABEL_CHARACTERS) {
            Some(_) => text.chars().take(LABEL_CHARACTERS - 1).chain(['…']).collect(),
            None => text,
        };
        Self {
            x,
            y,
            label: shortened(label),
            detail,
            title: names,
            signal: signal.name.clone(),
            role: if is_output { "output" } else { kind.map_or("input", |_| "hidden") },
            is_dead: elements.iter().all(|&element| liveness.status(element) != Status::Live),
            is_many: elements.len() > 1,
        }
    }
}

impl Bundle<'_> {
    /// The size of a lone weight.
    fn size(&self) -> Option<f64> {
        self.weight.filter(|_| self.count == 1).map(|weight| weight.to_f64().value().abs().min(f64::MAX / 4.0))
    }

    fn sign(&self) -> &'static str {
        match self.count {
            count if count == self.positive => "positive",
            count if count == self.negative => "negative",
            _ => "mixed",
        }
    }

    fn describe(&self) -> String {
        match (self.count, self.weight) {
            (1, None) => String::new(),
            (1, Some(weight)) => format!(": weight {}", number(weight)),
            (count, _) => format!(": {} connections", grouped(count)),
        }
    }
}

/// From the right of one box to the left of another. One that passes other boxes runs in the gap above a row.
fn curve(from: &Node, to: &Node, is_past: bool, pitch: f64) -> String {
    let level = BOX[1] / 2.0 + if is_past { 8.0 } else { 0.0 };
    let (x0, y0, x1, y1) = (from.x + BOX[0], from.y + level, to.x, to.y + level);
    if x1 > x0 && x1 - x0 < pitch {
        let middle = (x0 + x1) / 2.0;
        return format!("M{x0} {y0}C{middle} {y0} {middle} {y1} {x1} {y1}");
    }
    let gap = (ROW_PITCH - BOX[1]) / 2.0;
    let (lane, turn) = if x1 > x0 { (from.y - gap, 36.0) } else { (from.y.max(to.y) + BOX[1] + gap, 0.0) };
    let (out, back) = (x0 + 20.0, x1 - 20.0);
    format!("M{x0} {y0}C{out} {y0} {out} {lane} {} {lane}H{}C{back} {lane} {back} {y1} {x1} {y1}", x0 + turn, x1 - turn)
}
