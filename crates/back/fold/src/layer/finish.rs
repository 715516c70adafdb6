//! From a row's finished sum to its value, by hardware that all rows share.

use itertools::Itertools;
use nngen_graph::{Evaluator, width};
use nngen_spec::{
    Activation, Dense, Fires, Int, Network, Neuron, Number, Ref, Signal, Spec, Sums, Tlu, Type, common_step,
};

use super::coding::Coding;
use super::matrix::{Matrix, Row, whole};
use super::scaling::{self, Scaling};

/// Up to this many output bits, a search is cheaper than anything else.
const ALWAYS_SEARCHED_BITS: u32 = 2;
/// From this many, a multiplier is cheaper than the tables of a search.
const SCALED_BITS: u32 = 5;
const MOST_THRESHOLDS: usize = 1 << 18;
/// Past this many bits of thresholds, an activation that is a formula is better left unrolled.
const MOST_TABLE_BITS: usize = 1 << 16;

pub enum Finish {
    /// A binary search, one output bit a stage. The first bit is the accumulator's top bit; each further stage has a
    /// table of thresholds, by row and then by the bits found so far.
    Search(Vec<Vec<Vec<Int>>>),
    /// The same function of the accumulator for every row.
    Shared(Spec),
    /// A multiplier and an addend for each row, then a shift and a clamp.
    Scaled(Scaling),
}

pub struct Finished {
    pub weights: Vec<Vec<Int>>,
    pub spread: Int,
    /// The accumulator ends at `spread * Σ weight * operand + offset`, which fits `sum_bits` without a sign.
    pub offsets: Vec<Int>,
    pub sum_bits: usize,
    pub finish: Finish,
}

pub fn choose(neuron: &Neuron, output: Type, matrix: &Matrix) -> Option<Finished> {
    let rows: Vec<(Function, Row)> =
        matrix.rows.iter().enumerate().map(|(at, row)| Function::of(neuron, at, output, row.clone())).collect();
    let stairs = || Stairs::new(&rows, output);
    if output.bits() <= ALWAYS_SEARCHED_BITS
        && let Some(stairs) = stairs()
    {
        return Some(stairs.search());
    }
    shared(&rows).or_else(|| {
        let stairs = stairs()?;
        let is_table = neuron.finish().is_some_and(|finish| matches!(finish.activation, Activation::Staircase { .. }));
        let scaled = (output.bits() >= SCALED_BITS).then(|| stairs.scaled(output)).flatten();
        scaled.or_else(|| {
            Some(stairs.search())
                .filter(|found| is_table || (found.sum_bits * rows.len()) << output.bits() <= MOST_TABLE_BITS)
        })
    })
}

/// One row's activation, as a neuron without sums. Its first threshold is moved to zero, so that rows can be alike.
#[derive(PartialEq)]
struct Function(Neuron);

impl Function {
    fn of(neuron: &Neuron, at: usize, output: Type, mut row: Row) -> (Self, Row) {
        let sums = Sums { inputs: Vec::new(), weights: Vec::new(), bias: Vec::new() };
        let comparison = |fires| {
            Neuron::Tlu(Tlu {
                sums: sums.clone(),
                threshold: vec![Number::ZERO],
                fires,
                bipolar: output == Type::Bipolar,
            })
        };
        let (function, shift) = match neuron {
            Neuron::Tlu(tlu) => (comparison(tlu.fires), tlu.threshold[at].clone()),
            Neuron::KobylarzBradley(cell) => (comparison(cell.fires), cell.threshold.clone()),
            Neuron::Dense(dense) => {
                let (activation, shift) = match &dense.finish.activation {
                    Activation::Staircase { thresholds } => {
                        let first = thresholds[at].iter().min().cloned().unwrap_or_default();
                        let stairs = thresholds[at].iter().map(|threshold| threshold - &first).sorted().collect();
                        (Activation::Staircase { thresholds: vec![stairs] }, first)
                    }
                    other => (other.clone(), Number::ZERO),
                };
                let finish = nngen_spec::Finish { activation, output: Some(output), ..dense.finish.channel(at) };
                (Neuron::Dense(Dense { sums, finish }), shift)
            }
            _ => unreachable!("only neurons with weights have a matrix"),
        };
        row.base -= shift;
        (Self(function), row)
    }

    fn is_monotone(&self) -> bool {
        match &self.0 {
            Neuron::Tlu(tlu) => tlu.fires != Fires::Equal,
            Neuron::Dense(dense) => {
                !matches!(&dense.finish.activation, Activation::LeakyRelu { slope } if *slope < Number::ZERO)
            }
            _ => true,
        }
    }

    /// The spec of `value = function(unit * sum + base)`.
    fn spec(&self, sum_bits: usize, unit: &Number, base: Number) -> Option<Spec> {
        let mut network = Network::default();
        let sum = network.push(Signal::input("sum", Type::Unsigned(sum_bits as u32), None));
        let mut neuron = self.0.clone();
        if let Neuron::Tlu(Tlu { sums, .. }) | Neuron::Dense(Dense { sums, .. }) = &mut neuron {
            *sums = Sums { inputs: vec![Ref::now(sum, 0)], weights: vec![vec![unit.clone()]], bias: vec![base] };
        }
        network.outputs = vec![network.push(Signal::neuron("value", neuron))];
        Spec::new(Network { name: "finish".into(), ..network }).ok()
    }
}

/// Rows with one function, whose sums lie on one grid.
fn shared(rows: &[(Function, Row)]) -> Option<Finished> {
    let (function, first) = &rows[0];
    if rows.iter().any(|(other, _)| other != function) {
        return None;
    }
    let (weight_unit, factors) = whole(&rows.iter().map(|(_, row)| row.unit.clone()).collect_vec());
    let unit = rows.iter().fold(weight_unit.clone(), |unit, (_, row)| common_step(&unit, &(&row.base - &first.base)));
    if weight_unit.is_zero() {
        return None;
    }
    let spread = (weight_unit / &unit).floor();
    let scaled = rows.iter().zip(&factors).map(|((_, row), factor)| row.times(factor)).collect_vec();
    let weights = scaled.iter().map(|row| row.weights.clone()).collect_vec();
    let own_bits = Coding::of(&rows.iter().map(|(_, row)| row.weights.clone()).collect_vec(), true).bits();
    let spread_is_cheap = spread < Int::from(256) || nngen_graph::signed_digits(&spread).len() == 1;
    if Coding::of(&weights, true).bits() > own_bits + 2 || !spread_is_cheap {
        return None;
    }
    let offsets = scaled.iter().map(|row| ((&row.base - &first.base) / &unit).floor()).collect_vec();
    let low = scaled.iter().zip(&offsets).map(|(row, offset)| &row.low * &spread + offset).min()?;
    let high = scaled.iter().zip(&offsets).map(|(row, offset)| &row.high * &spread + offset).max()?;
    let sum_bits = width(&Int::ZERO, &(high - &low));
    let finish = Finish::Shared(function.spec(sum_bits, &unit, &first.base + &unit * &low)?);
    Some(Finished { weights, spread, offsets: offsets.iter().map(|offset| offset - &low).collect(), sum_bits, finish })
}

/// Rows turned so that their values rise with their sums, with the point at which each reaches each value.
struct Stairs {
    rows: Vec<Row>,
    /// For every value of the type but the lowest, the least `s - low` that gives it or more; one past the greatest
    /// where none does.
    thresholds: Vec<Vec<Int>>,
}

impl Stairs {
    fn new(rows: &[(Function, Row)], output: Type) -> Option<Self> {
        let is_small = output.bits() < 18 && rows.len() << output.bits() <= MOST_THRESHOLDS;
        if !is_small || !rows.iter().all(|(function, _)| function.is_monotone()) {
            return None;
        }
        let measured: Option<Vec<_>> =
            rows.iter().map(|(function, row)| Self::measure(function, row, output)).collect();
        let (rows, thresholds) = measured?.into_iter().unzip();
        Some(Self { rows, thresholds })
    }

    /// Asks the compiler's own lowering, so that what an activation means is not written twice.
    fn measure(function: &Function, row: &Row, output: Type) -> Option<(Row, Vec<Int>)> {
        let span = &row.high - &row.low;
        let spec = function.spec(width(&Int::ZERO, &span), &row.unit, &row.base + &row.unit * &row.low)?;
        let graph = nngen_graph::lower(&spec).ok()?;
        let mut evaluator = Evaluator::new(&graph);
        let lowest = if output == Type::Bipolar { Int::ZERO } else { output.low() };
        let mut level = |sum: Int| &evaluator.step(|_, _| sum.clone())[graph.outputs[0].1[0].index()] - &lowest;
        let falls = level(Int::ZERO) > level(span.clone());
        let mut below = Int::NEG_ONE;
        let threshold = |wanted: u32| {
            let mut reached = &span + Int::ONE;
            while &reached - &below > Int::ONE {
                let middle: Int = (&below + &reached) >> 1;
                let is_reached = level(if falls { &span - &middle } else { middle.clone() }) >= Int::from(wanted);
                *(if is_reached { &mut reached } else { &mut below }) = middle;
            }
            reached
        };
        let thresholds = (1..1 << output.bits()).map(threshold).collect();
        Some((row.times(&Int::from(if falls { -1 } else { 1 })), thresholds))
    }

    fn search(&self) -> Finished {
        let levels = self.thresholds[0].len() + 1;
        let middle = |row: &[Int]| row[levels / 2 - 1].clone();
        let rows = || self.rows.iter().zip(&self.thresholds);
        let reach = |(row, thresholds): (&Row, &Vec<Int>)| {
            let greatest = (&row.high - &row.low).max(thresholds[levels - 2].clone());
            // No threshold may land on zero, which has no negative to add.
            let least = (-middle(thresholds)).min(&thresholds[0] - middle(thresholds) - 1);
            width(&least, &(greatest - middle(thresholds)))
        };
        let sum_bits = rows().map(reach).max().unwrap_or(1);
        // The middle threshold is put at the top bit.
        let shift = |thresholds: &[Int]| (Int::ONE << (sum_bits - 1)) - middle(thresholds);
        let table = |found_bits: u32| {
            let step = levels >> found_bits;
            let row = |row: &Vec<Int>| row[step / 2 - 1..].iter().step_by(step).map(|at| at + shift(row)).collect();
            self.thresholds.iter().map(row).collect()
        };
        let offsets = rows().map(|(row, thresholds)| shift(thresholds) - &row.low).collect();
        self.finished(offsets, sum_bits, Finish::Search((1..levels.ilog2()).map(table).collect()))
    }

    fn scaled(&self, output: Type) -> Option<Finished> {
        let spans = self.rows.iter().map(|row| &row.high - &row.low).collect_vec();
        let sum_bits = width(&Int::ZERO, spans.iter().max()?);
        let scaling = scaling::fit(&self.thresholds, &spans, sum_bits, output)?;
        Some(self.finished(self.rows.iter().map(|row| -&row.low).collect(), sum_bits, Finish::Scaled(scaling)))
    }

    fn finished(&self, offsets: Vec<Int>, sum_bits: usize, finish: Finish) -> Finished {
        let weights = self.rows.iter().map(|row| row.weights.clone()).collect();
        Finished { weights, spread: Int::ONE, offsets, sum_bits, finish }
    }
}
