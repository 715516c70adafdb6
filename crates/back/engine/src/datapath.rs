//! The widths of an engine, and the stages of its pipeline.

use itertools::{Itertools, chain};
use nngen_layers::{Add, Function, Layer, Network, Op, Pool, Weighted};
use nngen_rtl::Bits;
use nngen_spec::{Activation, Finish};

use crate::kernel::{FRACTION_BITS, Kernel, Kernels, Line, Lookup, Purpose};
use crate::record::{Format, Record, type_of};

/// What a reloadable engine allows for: a step of a staircase as wide as 2 to this power.
const SPARE_STEP_BITS: usize = 14;
/// Up to here, a step of the divider is no slower than an accumulator.
const MOST_SHORT_DIVISOR_BITS: usize = 10;

/// The stages of the pipeline, as cycles after the sequencer issues a step.
pub mod stage {
    /// The memory has the address, and any word to write.
    pub const ADDRESS: usize = 3;
    /// The word that was read is in a register.
    pub const WORD: usize = 5;
    /// Each lane has its operands and its weights.
    pub const OPERANDS: usize = 7;
    /// The two products of each lane have been added.
    pub const PAIR: usize = 10;
    /// The first lane's sum leaves for the requantizer. The others follow, one a cycle.
    pub const SUM: usize = 12;
}

/// What does not depend on the number of lanes.
#[derive(Clone, Debug)]
pub struct Datapath {
    pub sum_bits: usize,
    pub fraction_bits: usize,
    pub quotient_bits: usize,
    /// The two parts of a channel's parameters, which are needed in different stages.
    pub biases: Format,
    pub slopes: Format,
    /// What the kernels' channels share.
    pub header: Format,
    /// An entry of both tables, if any kernel has them.
    pub entries: Option<Format>,
    has_two_sides: bool,
    has_two_divisors: bool,
}

fn is_leaky(layer: &Layer) -> bool {
    let responses = match &layer.op {
        Op::Weighted(Weighted { responses, .. })
        | Op::Pool(Pool { responses, .. })
        | Op::Add(Add { responses, .. }) => responses,
        Op::Input | Op::Products(_) | Op::Gate(_) | Op::Discrete(_) | Op::Argmax(_) => return false,
    };
    matches!(responses[0].function, Function::Finish(Finish { activation: Activation::LeakyRelu { .. }, .. }))
}

impl Datapath {
    pub fn new(network: &Network, Kernels { kernels, .. }: &Kernels, is_reloadable: bool) -> Self {
        let lines = || kernels.iter().flat_map(|kernel| &kernel.requantizer.lines);
        let mut quotient_bits = kernels.iter().map(|kernel| kernel.requantizer.quotient_bits()).max().unwrap_or(1);
        let mut fraction_bits = lines().map(|line| line.fraction).max().unwrap_or(0);
        let reach = |line: &Line| {
            [
                line.reach[0].into(),
                line.reach[1].into(),
                i128::from(line.reach[0]) + (line.below.addend >> line.fraction),
            ]
        };
        let mut sum_bits = lines().flat_map(reach).map(|x| type_of(x.min(-1), x).width).fold(2, usize::max);
        if is_reloadable {
            quotient_bits = 8;
            fraction_bits = fraction_bits.max(2 * quotient_bits + 1);
            let taps = kernels.iter().map(|kernel| kernel.sums.weights[0].len()).max().unwrap_or(1);
            sum_bits = sum_bits.max(taps.ilog2() as usize + 18);
        }
        let may_bend = is_reloadable && network.layers.iter().any(is_leaky);
        let mut datapath = Self {
            sum_bits,
            fraction_bits,
            quotient_bits,
            biases: Format::default(),
            slopes: Format::default(),
            header: Format::default(),
            entries: None,
            has_two_sides: is_reloadable || lines().any(|line| line.below != line.above),
            has_two_divisors: may_bend || lines().any(|line| line.below.divisor != line.above.divisor),
        };
        let has_tables = kernels.iter().any(|kernel| kernel.lookup.is_some());
        let spare = |fields: &[(&'static str, usize, bool)]| {
            let end = |&(name, bits, is_signed): &(&'static str, usize, bool), is_low: bool| match (is_signed, is_low) {
                (true, true) => (name, -1 << (bits - 1)),
                (false, true) => (name, 0),
                (_, false) => (name, (1 << (bits - usize::from(is_signed))) - 1),
            };
            let record = |is_low| fields.iter().filter(|_| is_reloadable).map(|field| end(field, is_low)).collect_vec();
            [record(true), record(false)]
        };
        let format = |spare: [Record; 2], records: Vec<Record>| Format::of(chain(&spare, &records));
        let channels =
            || kernels.iter().flat_map(|kernel| kernel.requantizer.lines.iter().map(move |line| (kernel, line)));

        let spare_biases = spare(&[("bias", sum_bits, true), ("flips", 1, false)]);
        datapath.biases = format(spare_biases, lines().map(|line| datapath.bias(line)).collect());
        let slopes = [
            ("divisor", fraction_bits + SPARE_STEP_BITS, false),
            ("addend", fraction_bits, false),
            ("addend_below", fraction_bits, false),
            ("step_below", if may_bend { SPARE_STEP_BITS + 4 } else { 3 }, true),
            ("divisor_below", fraction_bits + SPARE_STEP_BITS + 4, false),
        ];
        let spare_slopes = spare(&slopes[..4 + usize::from(may_bend)]);
        datapath.slopes = format(spare_slopes, channels().map(|(kernel, line)| datapath.slope(kernel, line)).collect());
        let header = [("pad", 8, true), ("pivot", 8, true), ("low", 9, true), ("high", 9, true)];
        let table_limits = [("table_low", 8, true), ("table_high", 8, true)];
        let spare_header = spare(&[&header[..], if has_tables { &table_limits } else { &[] }].concat());
        datapath.header = format(spare_header, kernels.iter().map(Self::header).collect());
        let entries = kernels.iter().filter_map(|kernel| kernel.lookup.as_ref()).flat_map(Self::entries).collect();
        let spare_entries = spare(&[("own", FRACTION_BITS + 14, true), ("other", FRACTION_BITS + 14, true)]);
        datapath.entries = has_tables.then(|| format(spare_entries, entries));
        datapath
    }

    fn bias(&self, line: &Line) -> Record {
        // The sum wraps round, so only the low bits matter.
        let spare = 128 - self.sum_bits;
        let bias = i128::from(line.bias) << spare >> spare;
        vec![("bias", bias), ("flips", line.flips.into())]
    }

    fn slope(&self, kernel: &Kernel, line: &Line) -> Record {
        let [below, above] = line.sides(self.fraction_bits);
        let divides = !matches!(kernel.purpose, Purpose::Sums | Purpose::Ranks);
        let fields = [
            ("divisor", above.divisor, divides),
            ("addend", above.addend, true),
            ("addend_below", below.addend & ((1 << self.fraction_bits) - 1), self.has_two_sides),
            ("step_below", below.addend >> self.fraction_bits, self.has_two_sides),
            ("divisor_below", below.divisor, divides && self.has_two_divisors),
        ];
        fields.into_iter().filter(|field| field.2).map(|(name, value, _)| (name, value)).collect()
    }

    /// A channel's parameters: its slope, and above that its bias.
    pub fn parameters(&self, kernel: &Kernel, line: &Line) -> Bits {
        self.slopes.pack(&self.slope(kernel, line)) | self.biases.pack(&self.bias(line)) << self.bias_start()
    }

    /// A bias starts a block RAM of its own, where that does not make the parameters longer.
    pub fn bias_start(&self) -> usize {
        let (slope, bias) = (self.slopes.bits(), self.biases.bits());
        let aligned = slope.next_multiple_of(16);
        if aligned + bias <= (slope + bias).next_power_of_two() { aligned } else { slope }
    }

    pub fn parameter_bits(&self) -> usize {
        self.bias_start() + self.biases.bits()
    }

    /// The limits are those of the quotient.
    pub fn header(kernel: &Kernel) -> Record {
        let (pivot, low, high) = (kernel.requantizer.pivot, kernel.requantizer.low, kernel.requantizer.high);
        let mut record = vec![("pad", kernel.sums.pad.into())];
        if !matches!(kernel.purpose, Purpose::Sums | Purpose::Ranks) {
            record.extend([("pivot", pivot), ("low", low - pivot), ("high", high - pivot)]);
        }
        record.extend(kernel.lookup.iter().flat_map(|lookup| [("table_low", lookup.low), ("table_high", lookup.high)]));
        record.into_iter().map(|(name, value)| (name, value.into())).collect()
    }

    pub fn entries(lookup: &Lookup) -> impl Iterator<Item = Record> {
        lookup.own.iter().zip(&lookup.other).map(|(&own, &other)| vec![("own", own.into()), ("other", other.into())])
    }

    pub fn has_two_sides(&self) -> bool {
        self.has_two_sides
    }

    pub fn has_two_divisors(&self) -> bool {
        self.has_two_divisors
    }

    pub fn divisor_bits(&self) -> usize {
        self.slopes.width("divisor").max(self.slopes.width("divisor_below")).max(1)
    }

    /// The stage in which the first lane has its x, the sum with its bias.
    pub fn biased_stage(&self) -> usize {
        stage::SUM + 1 + usize::from(self.biases.uses("flips"))
    }

    pub fn dividend_stage(&self) -> usize {
        self.biased_stage() + 1
    }

    /// A long adder is the engine's slowest path, so it gets a stage to itself.
    pub fn cycles_a_digit(&self) -> usize {
        if self.divisor_bits() > MOST_SHORT_DIVISOR_BITS { 2 } else { 1 }
    }

    /// After the divider's steps come a stage for its quotient, two of the clamp, and one for the pivot.
    pub fn code_stage(&self) -> usize {
        self.dividend_stage() + self.quotient_bits * self.cycles_a_digit() + 4
    }

    /// Tables take a stage to read, one to add, two to clamp and one to choose.
    pub fn result_stage(&self) -> usize {
        self.code_stage() + if self.entries.is_some() { 5 } else { 0 }
    }
}
