//! What must stay the same for one engine's image to run on another's circuit.

use itertools::Itertools;
use nngen_design::Shape;
use nngen_layers::Op;
use nngen_spec::SignalId;
use sha2::{Digest, Sha256};

use super::Plan;
use crate::kernel::Purpose;

impl Plan<'_> {
    /// What a user would recognise comes first, and last a digest of everything else that the circuit is made from.
    pub(crate) fn shape(&self) -> Shape {
        let (network, kernels, datapath) = (&self.engine.network, &self.engine.kernels, &self.engine.datapath);
        let typed = |&id: &SignalId| format!("{}[{}]", network[id].ty, network[id].shape.iter().join(","));
        let mut facts = vec![
            ("the inputs".to_owned(), network.inputs.iter().map(typed).join(", ")),
            ("the outputs".to_owned(), network.outputs.iter().map(typed).join(", ")),
        ];
        let layers = network.needed().into_iter().filter(|&id| network[id].op != Op::Input).collect_vec();
        facts.push(("the number of layers".to_owned(), layers.len().to_string()));
        for (at, &id) in layers.iter().enumerate() {
            facts.push((format!("the shape of layer {}", at + 1), format!("[{}]", network[id].shape.iter().join(","))));
            if let Op::Weighted(weighted) = &network[id].op {
                let kernel =
                    weighted.windows.axes.iter().map(|axis| axis.kernel).chain([weighted.channels_of(0).len()]);
                facts.push((format!("the filters of layer {}", at + 1), kernel.format("x").to_string()));
            }
        }
        facts.push(("a weight".to_owned(), self.weights.to_string()));
        let widths = [("a sum", datapath.sum_bits), ("a quotient", datapath.quotient_bits)];
        facts.extend(widths.map(|(what, bits)| (format!("the bits of {what}"), bits.to_string())));
        let entries = datapath.entries.as_ref().map_or("none".to_owned(), |format| format.describe());
        facts.extend([
            ("the fields of a scale".to_owned(), datapath.slopes.describe()),
            ("the tables".to_owned(), entries),
        ]);

        let offsets =
            network.inputs.iter().chain(&network.outputs).map(|id| kernels.codings[id.0].map(|coding| coding.offset));
        let place = |id| network.outputs.iter().position(|&output| output == id);
        let sinks = kernels.kernels.iter().map(|kernel| {
            let rank_bits = (kernel.purpose == Purpose::Ranks).then(|| kernel.requantizer.lines[0].fraction);
            (kernel.purpose, rank_bits, place(kernel.owner), kernel.argmaxes.iter().map(|&id| place(id)).collect_vec())
        });
        let ((instruction, program), (job, jobs)) = (self.program(), self.job_table());
        let memory = (self.lanes, self.uses_sprams, self.memory_words(), self.input_start(), self.weights);
        let tables = (instruction, program.words, job, jobs.words);
        let digest =
            Sha256::digest(format!("{:?}", (memory, tables, datapath, offsets.collect_vec(), sinks.collect_vec())));
        let digest = digest[..8].iter().map(|byte| format!("{byte:02x}")).collect();
        facts.push(("the schedule (strides, padding, order and lanes)".to_owned(), digest));
        Shape(facts)
    }
}
