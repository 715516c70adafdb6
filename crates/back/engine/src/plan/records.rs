//! The two read-only tables of an engine: its program, and a record for each job. Both follow from shapes alone.

use itertools::izip;
use nngen_blocks::Table;
use nngen_rtl::index_bits;
use nngen_target::Price;

use super::program::{Instruction, Routine};
use super::{Action, Job, Plan};
use crate::kernel::{Element, INPUT, Purpose};
use crate::record::{Format, Record};

/// The sequencer fetches this far beyond the last instruction.
const RUN_OUT: usize = 5;

impl Plan<'_> {
    pub(crate) fn word_address_bits(&self) -> usize {
        index_bits(self.memory_words())
    }

    pub(crate) fn lane_bits(&self) -> usize {
        index_bits(self.lanes)
    }

    pub(crate) fn word_of(&self, element: Element) -> usize {
        (self.image_bytes() + self.layout.address(element) as usize) / self.lanes
    }

    /// Where the input's first element goes: its word, and its byte in that word.
    pub(crate) fn input_start(&self) -> (usize, usize) {
        (self.word_of(Element { tensor: INPUT, index: 0, age: 0 }), self.layout.lead())
    }

    pub(crate) fn job_name(&self, job: &Job) -> String {
        let (kernel, name) = (self.kernel(job), |id| &self.engine.network[id].name);
        match (kernel.purpose, kernel.lookup.as_ref().and_then(|lookup| lookup.merged)) {
            (Purpose::Gather, _) => format!("the inputs of {}", name(kernel.owner)),
            (Purpose::Age, _) => format!("the past of {}", name(kernel.owner)),
            (_, Some(merged)) => format!("{} and {}", name(merged), name(kernel.owner)),
            (Purpose::Codes | Purpose::Sums | Purpose::Ranks, None) => name(kernel.owner).clone(),
        }
    }

    fn table(&self, records: &[Record], notes: Vec<String>, price: Price) -> (Format, Table) {
        let format = Format::of(records);
        let words = records.iter().map(|record| format.pack(record)).collect();
        let table = Table { width: format.bits(), words, notes, family: self.options.part.family(), price };
        (format, table)
    }

    pub(crate) fn program(&self) -> (Format, Table) {
        let mut listing = vec![(Action::Idle.times(1), "until a sample is there".to_owned())];
        for (job, routine) in izip!(&*self.jobs, &*self.routines) {
            let name = self.job_name(job);
            let line = |one: &Instruction| (*one, format!("{name}: {} x {}", one.action.name(), one.cycles));
            listing.extend(routine.instructions.iter().map(line));
        }
        listing.extend(std::iter::repeat_n((Action::Idle.times(1), "fetched ahead".to_owned()), RUN_OUT));
        let (base, size) = (self.image_bytes() as i64, (self.lanes << self.word_address_bits()) as i64);
        let (records, notes): (Vec<_>, _) =
            listing.into_iter().map(|(one, note)| (one.record(base, size), note)).unzip();
        self.table(&records, notes, self.price)
    }

    /// It is too wide and too shallow for block RAM.
    pub(crate) fn job_table(&self) -> (Format, Table) {
        let (mut records, mut start) = (Vec::new(), 1);
        for (at, (job, routine)) in izip!(&*self.jobs, &*self.routines).enumerate() {
            records.push(
                [self.job_record(job, routine, start), vec![("is_last", (at + 1 == self.jobs.len()).into())]].concat(),
            );
            start += routine.instructions.len();
        }
        self.table(&records, self.jobs.iter().map(|job| self.job_name(job)).collect(), Price::ALL[3])
    }

    fn job_record(&self, job: &Job, routine: &Routine, start: usize) -> Record {
        let (kernel, lanes) = (self.kernel(job), self.lanes);
        let [rows, columns] = kernel.sums.axes.map(|axis| axis.windows() as i64);
        let [down, across, next] = job.strides;
        let (groups, to_last_column) = (job.groups.len() as i64, (columns - 1) * across);
        let last_lanes = job.groups[job.groups.len() - 1].filters.len();
        let mut fields = vec![
            ("last_row", rows - 1, true),
            ("last_column", columns - 1, true),
            // Counted from -1, so that the sign ends the loop.
            ("windows", rows * columns - 2, true),
            ("groups", groups - 2, true),
            ("window_start", (start + routine.window_start) as i64, rows * columns > 1),
            ("group_start", (start + routine.group_start) as i64, groups > 1),
            ("step_stride", routine.step_stride, job.steps.len() > 1),
            ("column_stride", across, columns > 1),
            ("row_stride", down - to_last_column, rows > 1),
            ("group_stride", next - (rows - 1) * down - to_last_column, groups > 1),
            ("last_lanes", (1 << last_lanes) - 1, true),
        ];
        if let Some(target) = kernel.target {
            fields.push(("target", (self.word_of(target) + job.filters().start / lanes) as i64, true));
        }
        if let Some(operand) = kernel.operand() {
            fields.push(("operand", (self.word_of(operand) + job.filters().start / lanes) as i64, true));
        }
        fields.push(("pitch", kernel.sums.filters().div_ceil(lanes) as i64, rows * columns > 1));
        let flags = [
            ("is_depthwise", job.is_depthwise),
            ("is_max", kernel.sums.is_max),
            ("shares_weights", job.shares_weights),
            ("is_narrow", self.weights.alphabet(job) != self.weights.wide),
            ("has_tables", kernel.lookup.is_some()),
            ("has_operand", kernel.operand().is_some()),
            ("has_target", kernel.target.is_some()),
            ("ages", kernel.purpose == Purpose::Age),
        ];
        let fields = fields.into_iter().filter(|field| field.2).map(|(name, value, _)| (name, value.into()));
        fields.chain(flags.map(|(name, is_set)| (name, is_set.into()))).collect()
    }
}
