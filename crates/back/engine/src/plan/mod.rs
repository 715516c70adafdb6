//! An engine with a given number of lanes: its memory, its program and its time, all known before it is built.

#![allow(clippy::result_large_err, reason = "`coalesce` gives back two items that stay apart as an error")]

mod cache;
mod choices;
mod cost;
mod image;
mod job;
mod layout;
mod packing;
mod program;
mod records;
mod shape;

use std::sync::Arc;

use itertools::Itertools;
use nngen_design::{Interface, Options, Pace};
use nngen_target::{Price, Vendor};

pub use cache::Cache;
pub use job::Job;
use layout::Layout;
use packing::Packing;
pub use program::Action;
use program::{Needs, Routine};

use crate::Engine;
use crate::datapath::stage;
use crate::kernel::Kernel;

/// An SPRAM of the iCE40 has this many words of two bytes.
pub const SPRAM_WORDS: usize = 1 << 14;

/// From the cycle after the last element to the first instruction, and from the last one to the result.
const TURNAROUND: usize = 6;

#[derive(Clone)]
pub struct Plan<'a> {
    pub(crate) engine: &'a Engine,
    pub(crate) options: Options,
    /// Each makes two products a cycle, and has one byte of the memory's word.
    pub lanes: usize,
    /// Whether the main memory is SPRAM, or else block RAM.
    pub(crate) uses_sprams: bool,
    /// For the small memories.
    pub(crate) price: Price,
    pub(crate) layout: Layout,
    pub(crate) jobs: Arc<[Job]>,
    pub(crate) routines: Arc<[Routine]>,
    pub(crate) header: Cache,
    pub(crate) tables: Cache,
    pub(crate) parameters: Cache,
    pub(crate) weights: Packing,
}

impl<'a> Plan<'a> {
    pub(crate) fn new(engine: &'a Engine, options: &Options, lanes: usize) -> Self {
        let (layout, datapath, word_bits) = (Layout::new(&engine.kernels, lanes), &engine.datapath, 8 * lanes);
        let kernels = engine.kernels.kernels.iter().enumerate();
        let jobs: Arc<[Job]> = kernels.flat_map(|(at, kernel)| Job::of(at, &kernel.sums, &layout, lanes)).collect();
        let shallowest = options.part.family().block_ram.shapes.iter().map(|shape| shape.0).min().unwrap_or(1);
        // Retraining may widen the weights of any one layer.
        let weights = Packing::new(&jobs, lanes, shallowest, !engine.is_reloadable);
        // An entry fills a word, since a narrower one would take as wide a memory and a multiplexer besides.
        let entry_bits = datapath.entries.as_ref().map_or(0, |format| format.bits()).max(word_bits);
        let mut plan = Self {
            engine,
            options: options.clone(),
            lanes,
            uses_sprams: false,
            price: Price::USUAL,
            layout,
            jobs,
            routines: Arc::default(),
            header: Cache::new(1, datapath.header.bits(), word_bits),
            tables: Cache::new(256, entry_bits, word_bits),
            parameters: Cache::new(lanes, datapath.parameter_bits(), word_bits),
            weights,
        };
        plan.routines = plan.jobs.iter().map(|job| plan.routine(job)).collect();
        plan
    }

    pub(crate) fn with_memory(&self, uses_sprams: bool, price: Price) -> Self {
        Self { uses_sprams, price, ..self.clone() }
    }

    fn routine(&self, job: &Job) -> Routine {
        let (kernel, cache) = (self.kernel(job), self.weights.cache_of(job));
        let load = |first: usize| cache.records.min(job.rows() - first);
        let mut loads =
            (0..job.rows()).step_by(cache.records).map(load).map(|rows| (rows, cache.words(rows))).collect_vec();
        if job.shares_weights {
            loads[0].0 = job.steps.len();
        }
        let taken = [kernel.target.map(|_| self.write_delay()), kernel.operand().map(|_| self.operand_delay())];
        let needs = Needs {
            lanes: self.lanes,
            header_words: self.header.words(1),
            table_words: self.table_words(job),
            parameter_words: self.parameters.words(self.lanes),
            loads: &loads,
            pause: (stage::WORD + self.weights.latency()).saturating_sub(stage::OPERANDS),
            taken: &taken.into_iter().flatten().collect_vec(),
            drain: self.write_delay(),
        };
        Routine::new(job, needs)
    }

    pub(crate) fn kernel(&self, job: &Job) -> &'a Kernel {
        &self.engine.kernels.kernels[job.kernel]
    }

    /// From the last step of a window to the step that the writing of its results displaces. Each result takes two
    /// more cycles to join its word.
    pub(crate) fn write_delay(&self) -> usize {
        self.engine.datapath.result_stage() + self.lanes + 1 - stage::ADDRESS
    }

    /// The same, for the reading of an addition's operand.
    pub(crate) fn operand_delay(&self) -> usize {
        self.engine.datapath.code_stage() - 1 - stage::WORD
    }

    fn table_words(&self, job: &Job) -> usize {
        self.kernel(job).lookup.as_ref().map_or(0, |_| self.tables.words(self.tables.records))
    }

    /// A job's part of the image.
    fn image_bytes_of(&self, job: &Job) -> usize {
        let group = self.parameters.words(self.lanes) + self.weights.cache_of(job).words(job.rows());
        (self.header.words(1) + self.table_words(job) + job.groups.len() * group) * self.lanes
    }

    /// The activations follow the image.
    pub(crate) fn image_bytes(&self) -> usize {
        self.jobs.iter().map(|job| self.image_bytes_of(job)).sum()
    }

    /// Whether a step can start at an odd address, and so end in the next word.
    pub(crate) fn is_unaligned(&self) -> bool {
        let is_odd =
            |job: &Job| job.steps.iter().map(|step| step.address).chain(job.strides).any(|bytes| bytes % 2 != 0);
        self.jobs.iter().any(is_odd)
    }

    pub(crate) fn memory_words(&self) -> usize {
        (self.image_bytes() + self.layout.bytes) / self.lanes + usize::from(self.is_unaligned())
    }

    /// Whether it does nothing until its image has been loaded.
    pub fn starts_empty(&self) -> bool {
        self.uses_sprams
    }

    pub fn options(&self) -> &Options {
        &self.options
    }

    /// Whether the image can come through the load port.
    pub fn has_load_port(&self) -> bool {
        self.uses_sprams || self.engine.is_reloadable
    }

    /// Whether each lane's products come from an `SB_MAC16`. Elsewhere synthesis infers the multipliers.
    pub(crate) fn instantiates_multipliers(&self) -> bool {
        let target = self.options.part.target();
        target.family.vendor == Vendor::Ice40 && target.multipliers >= self.lanes
    }

    pub(crate) fn input_elements(&self) -> usize {
        self.engine.network.inputs.iter().map(|&id| self.engine.network[id].len()).sum()
    }

    /// The next sample waits for the result, since it shares the memory's one port.
    pub fn pace(&self) -> Pace {
        let (elements, interface) = (self.input_elements(), self.options.interface);
        let program = self.routines.iter().map(|routine| routine.cycles).sum::<usize>() + TURNAROUND;
        let (latency, interval) = match interface {
            Interface::Serial => (program, program + elements + 1),
            Interface::Parallel => (elements + 1 + program, elements + 1 + program),
            // So only one result ever waits.
            Interface::Axis => (elements + 1 + program, elements + 3 + program),
        };
        let cycles = |count: usize| u32::try_from(count).unwrap_or(u32::MAX);
        Pace { interface, interval: cycles(interval), core_latency: cycles(latency) }
    }
}
