//! The layers that can be folded, as a datapath sees them: integer weights, unsigned operands, and a finish.

mod coding;
mod finish;
mod matrix;
mod rewrite;
mod scaling;

use std::collections::HashMap;

use nngen_spec::{Int, Neuron, Ref, SignalId, Spec, Tlu, Type};
use rayon::prelude::*;

pub use coding::{Coding, Digit, Invert};
pub use finish::Finish;
use matrix::Matrix;
pub use matrix::Operands;
pub use rewrite::linear;
pub use scaling::Scaling;

/// What an unrolled sum takes for each bit that it adds, after sharing.
const UNROLLED_CELLS_A_BIT: f64 = 0.8;

pub struct Layer {
    /// The rows are the elements of these signals, in order.
    pub signals: Vec<SignalId>,
    pub output: Type,
    pub operands: Operands,
    pub operand_bits: usize,
    pub coding: Coding,
    pub weights: Vec<Vec<Int>>,
    /// The accumulator takes this many times the sum of the products.
    pub spread: Int,
    /// What each row's accumulator starts from, modulo its width.
    pub starts: Vec<Int>,
    pub sum_bits: usize,
    pub finish: Finish,
    /// A guess at the size of the layer if it is not folded.
    pub unrolled_cells: usize,
}

/// A spec with the same ports and results as the user's, and the layers in it.
pub struct Layers {
    pub spec: Spec,
    pub layers: Vec<Layer>,
}

impl Layers {
    /// Finds the layers that have at least `fewest_weights`.
    pub fn of(original: &Spec, fewest_weights: usize) -> Self {
        let Some(spec) = rewrite::integral(original) else {
            return Self { spec: original.clone(), layers: Vec::new() };
        };
        let (layers, awkward) = find(&spec, fewest_weights);
        match (!awkward.is_empty()).then(|| rewrite::split(&spec, &awkward)).flatten() {
            Some(spec) => {
                let mut layers = find(&spec, fewest_weights).0;
                layers.retain(|layer| awkward.binary_search(&layer.signals[0]).is_err());
                Self { spec, layers }
            }
            None => Self { spec, layers },
        }
    }
}

/// The layers, and the signals whose activations no finish can share.
fn find(spec: &Spec, fewest_weights: usize) -> (Vec<Layer>, Vec<SignalId>) {
    let mut groups = groups(spec);
    groups.retain(|(_, neuron)| neuron.rows() * neuron.refs().count() >= fewest_weights);
    let made: Vec<_> = groups
        .par_iter()
        .filter_map(|(signals, neuron)| Some((signals, Layer::new(spec, signals, neuron, Matrix::new(spec, neuron)?))))
        .collect();
    let awkward = made.iter().filter(|(_, layer)| layer.is_none()).flat_map(|(signals, _)| signals.iter().copied());
    let mut awkward: Vec<SignalId> = awkward.collect();
    awkward.sort();
    (made.into_iter().filter_map(|(_, layer)| layer).collect(), awkward)
}

/// Every neuron with weights that an output depends on. Threshold neurons on the same inputs make one layer.
fn groups(spec: &Spec) -> Vec<(Vec<SignalId>, Neuron)> {
    let is_live = spec.needed();
    let mut groups: Vec<(Vec<SignalId>, Neuron)> = Vec::new();
    let mut places: HashMap<(&[Ref], u8, bool), usize> = HashMap::new();
    for id in spec.ids().filter(|id| is_live[id.0]) {
        match spec.signal(id).as_neuron() {
            Some(neuron @ Neuron::Tlu(Tlu { sums, threshold, fires, bipolar })) => {
                let place = *places.entry((&sums.inputs, *fires as u8, *bipolar)).or_insert(groups.len());
                match groups.get_mut(place) {
                    Some((signals, Neuron::Tlu(group))) => {
                        signals.push(id);
                        group.sums.weights.extend_from_slice(&sums.weights);
                        group.sums.bias.extend_from_slice(&sums.bias);
                        group.threshold.extend_from_slice(threshold);
                    }
                    _ => groups.push((vec![id], neuron.clone())),
                }
            }
            Some(Neuron::Dense(dense)) if !dense.finish.is_basic() => {}
            Some(neuron @ (Neuron::Dense(_) | Neuron::KobylarzBradley(_))) => groups.push((vec![id], neuron.clone())),
            _ => {}
        }
    }
    groups
}

impl Layer {
    fn new(spec: &Spec, signals: &[SignalId], neuron: &Neuron, matrix: Matrix) -> Option<Self> {
        let output = spec.port_type(signals[0])?;
        let finish::Finished { weights, spread, offsets, sum_bits, finish } = finish::choose(neuron, output, &matrix)?;
        let Matrix { operands, operand_bits, .. } = matrix;
        // The last chunk of products is padded with empty ones, which are true, so their weight must be zero.
        let coding = Coding::of(&weights, matches!(operands, Operands::Products { .. }));
        let all_ones = (Int::ONE << operand_bits) - 1;
        let start = |(row, offset): (&Vec<Int>, Int)| {
            let excess: Int = row.iter().map(|weight| coding.excess(weight)).sum();
            (offset - excess * &all_ones * &spread) & ((Int::ONE << sum_bits) - 1)
        };
        let starts = weights.iter().zip(offsets).map(start).collect();
        let digits: usize = weights.iter().flatten().map(|weight| nngen_graph::signed_digits(weight).len()).sum();
        let gates = if let Operands::Products { terms, .. } = &operands { terms.len() } else { 0 };
        let unrolled_cells = (UNROLLED_CELLS_A_BIT * (digits * operand_bits + gates) as f64) as usize
            + weights.len() * output.bits() as usize;
        let signals = signals.to_vec();
        Some(Self {
            signals,
            output,
            operands,
            operand_bits,
            coding,
            weights,
            spread,
            starts,
            sum_bits,
            finish,
            unrolled_cells,
        })
    }

    pub fn rows(&self) -> usize {
        self.weights.len()
    }

    pub fn columns(&self) -> usize {
        self.weights[0].len()
    }
}

/// The fewest bits, and at least one, that number this many things.
pub fn index_bits(count: usize) -> usize {
    count.max(2).next_power_of_two().ilog2() as usize
}

/// The low bits of a number in two's complement, the lowest first.
pub fn bits_of(value: &Int, bits: usize) -> impl Iterator<Item = bool> + use<> {
    let value = value.clone();
    (0..bits).map(move |bit| (&value >> bit) & Int::ONE == Int::ONE)
}
