//! What follows an engine's accumulators.

use itertools::{Itertools, iproduct};
use nngen_spec::{Activation, Dense, Int, Network, Neuron, Number, Ref, Signal, Spec, Sums, Type};
use serde_json::{Value, json};

use super::engine::{Engine, adder};
use super::library::Library;
use super::wires::literal;
use crate::Error;
use crate::layer::{Finish, Scaling, bits_of};

/// The part that all lanes have in common.
pub struct Finishing {
    /// For the template.
    pub context: Value,
    /// The times at which a table is addressed by the pass.
    pub lookups: Vec<usize>,
    /// The time at which a row's value shows.
    pub finished_at: usize,
}

impl Finishing {
    /// The accumulator shows a row's sum one cycle after `summed_at`.
    pub fn build(engine: &Engine, library: &mut Library, summed_at: usize) -> Result<Self, Error> {
        let Engine { layer, shape, .. } = *engine;
        let mut compile = |role, spec| library.compile(&engine.role(role), spec, shape.lanes);
        Ok(match &layer.finish {
            Finish::Search(tables) => {
                let sign_bit = bits_of(&layer.output.low(), layer.output.bits() as usize).collect_vec();
                let sign = matches!(layer.output, Type::Signed(_)).then(|| literal(&sign_bit));
                Self {
                    context: json!({ "finish": "search", "sign": sign }),
                    lookups: (0..tables.len()).map(|stage| summed_at + 1 + 2 * stage).collect(),
                    finished_at: summed_at + 1 + 2 * tables.len(),
                }
            }
            Finish::Shared(spec) => {
                let function = compile("finish", spec.clone())?;
                Self {
                    context: json!({ "finish": "shared", "function": function.ports.module }),
                    lookups: Vec::new(),
                    finished_at: summed_at + 1 + function.latency as usize,
                }
            }
            Finish::Scaled(scaling) => {
                let rounds = scaling.rounds(shape.chunks, layer.sum_bits);
                let places = iproduct!(0..rounds.bits, 0..layer.sum_bits).map(|(a, b)| Int::ONE << (a + b));
                let multiplier = compile("multiplier", adder(places)?)?;
                let dropped = rounds.bits * (rounds.count - 1);
                let function = compile("finish", rescale(scaling, rounds.product_bits, dropped, layer.output)?)?;
                let multiplied_at = summed_at + 3 + multiplier.latency as usize;
                Self {
                    context: json!({
                        "finish": "scaled", "function": function.ports.module, "multiplier": multiplier.ports.module,
                        "rounds": rounds.count, "round_bits": rounds.bits, "scaled_bits": rounds.product_bits,
                        "multiple_bits": multiplier.ports.output_bits(), "multiplied_at": multiplied_at,
                    }),
                    lookups: vec![summed_at, multiplied_at - 1],
                    finished_at: multiplied_at + rounds.count + function.latency as usize,
                }
            }
        })
    }
}

/// The spec that shifts and clamps a product, of which some low bits are dropped already.
fn rescale(scaling: &Scaling, product_bits: usize, dropped: usize, output: Type) -> Result<Spec, Error> {
    let mut network = Network { name: "rescale".into(), ..Network::default() };
    let product = network.push(Signal::input("sum", Type::Unsigned(product_bits as u32), None));
    let weight = Number::ONE / (Int::ONE << (scaling.shift - dropped));
    let dense = Dense {
        sums: Sums {
            inputs: vec![Ref::now(product, 0)],
            weights: vec![vec![weight]],
            bias: vec![scaling.offset.clone().into()],
        },
        finish: nngen_spec::Finish {
            activation: if scaling.rectified { Activation::Relu } else { Activation::Linear },
            output: Some(output),
            ..nngen_spec::Finish::identity(1)
        },
    };
    network.outputs = vec![network.push(Signal::neuron("value", Neuron::Dense(dense)))];
    Ok(Spec::new(network)?)
}

/// Adds one lane's tables, and gives their names.
pub fn tables(engine: &Engine, library: &mut Library, lane: usize) -> Vec<String> {
    let Engine { layer, shape, .. } = *engine;
    // A lane without a row in the last pass repeats another, whose value is dropped.
    let rows = || (0..shape.passes).map(|pass| (pass * shape.lanes + lane).min(layer.rows() - 1));
    let mut table = |role, purpose, values: Vec<Int>, bits| {
        engine.table(library, role, purpose, &values.iter().map(|value| bits_of(value, bits).collect()).collect_vec())
    };
    match &layer.finish {
        Finish::Shared(_) => Vec::new(),
        Finish::Search(stages) => {
            // Adding the negative of a threshold carries out exactly when the sum meets it.
            let negated =
                |stage: &Vec<Vec<Int>>| rows().flat_map(|row| &stage[row]).map(|threshold| -threshold).collect();
            let purpose = "Negated thresholds, by pass and by the bits found so far";
            stages.iter().map(|stage| table("thresholds", purpose, negated(stage), layer.sum_bits)).collect()
        }
        Finish::Scaled(scaling) => {
            let rounds = scaling.rounds(shape.chunks, layer.sum_bits);
            let of_lane = |values: &[Int]| rows().map(|row| values[row].clone()).collect();
            vec![
                table(
                    "multipliers",
                    "The multiplier of each pass",
                    of_lane(&scaling.multipliers),
                    rounds.count * rounds.bits,
                ),
                table("addends", "The addend of each pass", of_lane(&scaling.addends), rounds.product_bits),
            ]
        }
    }
}
