//! What a plan takes, and what each layer takes of it.

use itertools::{Itertools, izip};
use nngen_design::{Interface, LayerUse, Ports};
use nngen_spec::SignalId;
use nngen_target::{Cost, Timing};

use super::{Plan, SPRAM_WORDS};
use crate::Shortage;
use crate::datapath::stage;
use crate::kernel::Purpose;

/// The control logic takes as long as an adder of this width.
const SHORTEST_PATH_BITS: usize = 22;

impl Plan<'_> {
    pub fn cost(&self, ports: &Ports) -> Cost {
        let ends = self.pace().cost(ports, self.options.part.family()) + self.end_cost(ports);
        ends + self.memory_cost() + self.cache_cost() + self.control_cost() + self.lane_cost() + self.finish_cost()
    }

    fn end_cost(&self, ports: &Ports) -> Cost {
        let holding = match self.options.interface {
            Interface::Serial => 0,
            Interface::Parallel | Interface::Axis => ports.input_elements() * ports.serial_bits() + 30,
        };
        let argmaxes: usize = self.engine.kernels.kernels.iter().map(|kernel| kernel.argmaxes.len()).sum();
        Cost::cells(holding + ports.output_bits() + argmaxes * (3 * self.engine.datapath.sum_bits + 15) + 50)
    }

    pub(crate) fn memory_cost(&self) -> Cost {
        let (words, bits) = (self.memory_words(), 8 * self.lanes);
        let storage = match self.uses_sprams {
            true => Cost { sprams: words.div_ceil(SPRAM_WORDS) * self.lanes / 2, ..Cost::default() },
            false => self.bank_bits().into_iter().map(|width| self.options.part.family().block(words, width)).sum(),
        };
        storage + Cost::cells(2 * bits + 8 * self.word_address_bits())
    }

    /// The widths of the block RAMs that lie side by side. An unaligned step reads the first at the next word.
    pub(crate) fn bank_bits(&self) -> Vec<usize> {
        let first = if self.lanes > 2 { 16 } else { 8 };
        if self.is_unaligned() { vec![first, 8 * self.lanes - first] } else { vec![8 * self.lanes] }
    }

    fn cache_cost(&self) -> Cost {
        let (datapath, family) = (&self.engine.datapath, self.options.part.family());
        let mut parts = vec![
            (self.weights.cache, 0, self.weights.cache.record_bits),
            (self.parameters, 0, datapath.slopes.bits()),
            (self.parameters, datapath.bias_start(), datapath.biases.bits()),
        ];
        if let Some(entries) = &datapath.entries {
            let own = entries.span("own");
            parts.extend([(self.tables, own.start, own.len()), (self.tables, own.end, entries.bits() - own.end)]);
        }
        let caches: Cost =
            parts.into_iter().map(|(cache, low, width)| cache.cost(low, width, family, self.price)).sum();
        let unpacking = self.weights.narrow.map_or(0, |_| 7 * self.weights.cache.record_bits / 4);
        caches + Cost::cells(datapath.header.bits() + unpacking + 50)
    }

    fn control_cost(&self) -> Cost {
        let ((instruction, program), (job, jobs)) = (self.program(), self.job_table());
        let counters = ["last_row", "last_column", "windows", "groups"].map(|name| 3 * job.width(name));
        let addresses = 6 * (self.word_address_bits() + self.lane_bits());
        program.cost()
            + jobs.cost()
            + Cost::cells(2 * instruction.bits() + counters.iter().sum::<usize>() + addresses + 150)
    }

    fn lane_cost(&self) -> Cost {
        let (target, kernels) = (self.options.part.target(), &self.engine.kernels.kernels);
        let own_operands = if self.jobs.iter().any(|job| job.is_depthwise) { 16 } else { 0 };
        let maximum = if kernels.iter().any(|kernel| kernel.sums.is_max) { 20 } else { 0 };
        let lane =
            Cost::cells(own_operands + maximum + 9 + self.weights.wide.bits() + 2 * self.engine.datapath.sum_bits + 6);
        let products = match (self.instantiates_multipliers(), target.multipliers > 0 && self.weights.wide.bits() > 2) {
            (true, _) => Cost { multipliers: 1, ..Cost::default() },
            (false, true) => Cost { cells: 48, multipliers: 2, ..Cost::default() },
            (false, false) => Cost::cells(2 * (24 * self.weights.wide.bits() + 8)),
        };
        (lane + products) * self.lanes + Cost::cells(70)
    }

    fn finish_cost(&self) -> Cost {
        let datapath = &self.engine.datapath;
        let (quotient, fraction) = (datapath.quotient_bits, datapath.fraction_bits);
        let dividend = (datapath.dividend_stage() - stage::SUM) * datapath.sum_bits + fraction;
        let divider = quotient
            * (datapath.cycles_a_digit() * (datapath.divisor_bits() + quotient + 3) + 2 * datapath.divisor_bits());
        let tables = datapath.entries.as_ref().map_or(0, |_| 8 * self.lanes + 3 * self.word_address_bits() + 130);
        Cost::cells(dividend + divider + 6 * quotient + 10 + tables)
    }

    /// The longest path is an adder of the divider or of a bias, or a multiplier in LUTs.
    pub fn mhz(&self) -> f64 {
        let (part, datapath) = (self.options.part, &self.engine.datapath);
        // Such paths are few, and are placed as tightly as in a small design.
        let timing = Timing::unclocked(part.family(), 0);
        let adder = timing.adder(datapath.divisor_bits().max(datapath.sum_bits).max(SHORTEST_PATH_BITS) - 3);
        let is_in_luts = !self.instantiates_multipliers() && part.target().multipliers < 2 * self.lanes;
        let product = timing.adder(8 + self.weights.wide.bits()) + timing.lut() * (self.weights.wide.bits() as u32 / 2);
        timing.mhz(if is_in_luts { adder.max(product) } else { adder }, part)
    }

    /// In the order in which they run. A layer that an addition has taken in is counted under its own name.
    pub(crate) fn layer_uses(&self) -> Vec<LayerUse> {
        let mut uses: Vec<(SignalId, LayerUse)> = Vec::new();
        for (job, routine) in izip!(&*self.jobs, &*self.routines) {
            let kernel = self.kernel(job);
            let id = kernel.lookup.as_ref().and_then(|lookup| lookup.merged).unwrap_or(kernel.owner);
            let at = uses.iter().position(|(own, _)| *own == id).unwrap_or_else(|| {
                let signal = self.engine.network[id].name.clone();
                uses.push((id, LayerUse { signal, cycles: 0, weight_bits: 0, buffer_bits: 0, multiplier_use: 0.0 }));
                uses.len() - 1
            });
            let (sums, layer) = (&kernel.sums, &mut uses[at].1);
            let tensors = sums.inputs.iter().map(|read| (read.tensor, read.age)).dedup().unique();
            layer.buffer_bits =
                layer.buffer_bits.max(tensors.map(|(tensor, _)| 8 * self.layout.sample_bytes(tensor)).sum());
            layer.cycles += routine.cycles;
            layer.weight_bits += 8 * self.image_bytes_of(job);
            let is_work = !matches!(kernel.purpose, Purpose::Gather | Purpose::Age) && !sums.is_max;
            let products = if is_work { sums.windows() * job.filters().len() * sums.weights[0].len() } else { 0 };
            layer.multiplier_use += products as f64 / (2 * self.lanes) as f64;
        }
        let share = |(_, layer): (_, LayerUse)| LayerUse {
            multiplier_use: (1e3 * layer.multiplier_use / layer.cycles as f64).round() / 1e3,
            ..layer
        };
        uses.into_iter().map(share).collect()
    }

    /// Its memory beside `room` bytes.
    pub(crate) fn shortage(&self, room: usize) -> Shortage {
        let most = self
            .layer_uses()
            .into_iter()
            .map(|layer| ((layer.weight_bits + layer.buffer_bits) / 8, layer.signal))
            .max();
        let ((layer_bytes, layer), weights) = (most.unwrap_or_default(), self.image_bytes());
        Shortage { weights, activations: self.memory_words() * self.lanes - weights, room, layer, layer_bytes }
    }
}
