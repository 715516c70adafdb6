//! The levels at which a neuron's value changes.

use nngen_reference::Reference;
use nngen_spec::{Activation, Finish, Neuron, Number, Ref, SignalId, Spec};

const MOST_STAIRS: usize = 8;

pub struct Edge<'a> {
    pub signal: SignalId,
    index: usize,
    level: Number,
    /// Bits that hide the edge while one of them is set.
    vetoes: &'a [Ref],
}

impl Edge<'_> {
    /// How far above the edge the reference's last row was; infinite if the edge was hidden.
    pub fn gap(&self, reference: &Reference) -> f64 {
        let is_set = |bit: &Ref| bit.age == 0 && reference.value(bit.signal, bit.index).is_zero() == bit.inverted;
        if self.vetoes.iter().any(is_set) {
            return f64::INFINITY;
        }
        (reference.level(self.signal, self.index) - &self.level).to_f64_fast()
    }
}

pub fn of(spec: &Spec) -> Vec<Edge<'_>> {
    let mut edges = Vec::new();
    for &signal in spec.order() {
        let Some(neuron) = spec.signal(signal).as_neuron() else { continue };
        let vetoes = if let Neuron::McCullochPitts(cell) = neuron { cell.inhibitory.as_slice() } else { &[] };
        // The elements of a channel share their edges, so the one in the middle stands for all.
        let channels = neuron.finish().map_or(neuron.rows(), Finish::channels);
        let first = neuron.rows() / channels / 2 * channels;
        for index in first..first + channels {
            edges.extend(levels(neuron, index).into_iter().map(|level| Edge { signal, index, level, vetoes }));
        }
    }
    edges
}

fn levels(neuron: &Neuron, row: usize) -> Vec<Number> {
    match neuron {
        Neuron::Tlu(tlu) => vec![tlu.threshold[row].clone()],
        Neuron::McCullochPitts(cell) => vec![cell.threshold.clone()],
        Neuron::KobylarzBradley(cell) => vec![cell.threshold.clone()],
        Neuron::Discrete(discrete) => vec![discrete.threshold[row].clone()],
        // The level is the winner's lead, so this edge lies between a tie and the narrowest win.
        Neuron::Argmax(_) => vec![Number::ZERO],
        Neuron::Dense(_) | Neuron::Score(_) | Neuron::Conv(_) | Neuron::Pool(_) | Neuron::Add(_) => {
            neuron.finish().map_or(Vec::new(), |finish| finish_levels(finish, row % finish.channels()))
        }
    }
}

fn finish_levels(finish: &Finish, channel: usize) -> Vec<Number> {
    let scale = &finish.scale[channel];
    let mut levels = match &finish.activation {
        Activation::Staircase { thresholds } => {
            let stairs = &thresholds[channel];
            return stairs.iter().step_by(stairs.len().div_ceil(MOST_STAIRS).max(1)).cloned().collect();
        }
        Activation::Sigmoid | Activation::Tanh => return vec![Number::ZERO],
        Activation::Linear => Vec::new(),
        Activation::Relu | Activation::LeakyRelu { .. } => vec![Number::ZERO],
    };
    if let Some((low, high)) = finish.limits().filter(|_| !scale.is_zero()) {
        // The first step of the rounding, and where the value would leave its type.
        let offset = finish.round.nudges(scale, &Number::ZERO).positive + &finish.zero_point[channel];
        let ends = [low + 1, high + 1].map(|value| (Number::from(value) - &offset) / scale);
        levels.extend(ends.into_iter().filter(|level| finish.activation != Activation::Relu || *level > Number::ZERO));
    }
    levels
}
