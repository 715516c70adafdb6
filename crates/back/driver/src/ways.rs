//! A survey of the designs of one spec, from the smallest to the fastest.

use itertools::Itertools;
use nngen_design::{Interface, Manifest, Options, Ports, Style, Timing};
use nngen_spec::Neuron;
use rayon::prelude::*;

use crate::{Error, Search};

const CLOCKS: [f64; 4] = [25.0, 50.0, 100.0, 200.0];
/// With so few registers the compiler builds for the shortest path.
const LATENCIES: [u32; 2] = [1, 2];
const INTERVALS: [u32; 5] = [4, 16, 64, 256, 1024];
/// A network that is too large to unroll is also tried at these.
const LONG_INTERVALS: [u32; 6] = [1 << 12, 1 << 14, 1 << 16, 1 << 18, 1 << 20, 1 << 22];
/// Folded designs are pipelined for this clock, as a build would do.
const FOLDED_CLOCK: f64 = 50.0;
const WIDE_INPUT_BITS: usize = 256;
/// Windows with more products than this would take long to unroll, only to fit nothing.
const MOST_PRODUCTS: usize = 100_000;

/// The designs that are worth a look.
pub struct Ways {
    /// The design without options, unless it is too large to compile.
    pub plain: Option<Manifest>,
    /// Each with the options that give it. Some may be alike.
    pub others: Vec<(Options, Manifest)>,
}

impl Ways {
    /// Four times the largest iCE40. Larger circuits are slow to compile, so only the plain one is tried.
    pub const MOST_CELLS: usize = 30_720;

    /// Whether ways were left out for their size.
    pub fn is_cut_short(&self) -> bool {
        self.plain.as_ref().is_none_or(|plain| plain.estimated_cells > Self::MOST_CELLS)
    }
}

impl Search<'_> {
    /// Whether the windows of convolutions and pools are few enough to unroll in a survey.
    pub fn unrolls_quickly(&self) -> bool {
        let neurons = self.spec.signals.iter().filter_map(|signal| signal.as_neuron());
        neurons.map(Neuron::window_products).sum::<usize>() <= MOST_PRODUCTS
    }

    /// Compiles the spec plainly, readably, for several clocks and latencies, and folded to several intervals.
    pub fn ways(&self) -> Result<Ways, Error> {
        let plain = match self.unrolls_quickly().then(|| self.smallest(&Options::default())) {
            None | Some(Err(Error::TooManyCells(_))) => None,
            Some(plain) => Some(plain?.manifest),
        };
        let ways = Ways { plain, others: Vec::new() };
        let small = ways.plain.as_ref().filter(|_| !ways.is_cut_short());
        let readable = small.map(|_| Options { style: Style::Readable, ..Options::default() });
        let faster = CLOCKS.into_iter().filter(|&mhz| small.is_some_and(|plain| mhz > plain.estimated_mhz));
        let with_latency = |cycles| Options { timing: Timing::Latency(cycles), ..Options::default() };
        let quickest = LATENCIES.into_iter().filter(|_| small.is_some()).map(with_latency);
        let tries =
            faster.map(clocked).chain(quickest).chain(self.foldings(small.is_none())).chain(readable).collect_vec();
        let compile = |options: Options| {
            // Options that the compiler refuses are no way to build it, nor is an interval of which it makes no use.
            let manifest = self.smallest(&options).ok()?.manifest;
            (options.interval.is_none() || manifest.interval > 1).then_some((options, manifest))
        };
        Ok(Ways { others: tries.into_par_iter().filter_map(compile).collect(), ..ways })
    }

    fn foldings(&self, is_large: bool) -> impl Iterator<Item = Options> {
        let folded = |interface, cycles| Options { interface, interval: Some(cycles), ..clocked(FOLDED_CLOCK) };
        // Wide inputs cost more flip-flops to hold than cycles to take in one element at a time.
        let ports = Ports::of(self.spec);
        let beats =
            (ports.input_bits() >= WIDE_INPUT_BITS).then(|| 2 * ports.input_elements().next_power_of_two() as u32);
        let long_interface = if beats.is_some() { Interface::Serial } else { Interface::Parallel };
        let long =
            LONG_INTERVALS.into_iter().filter(move |_| is_large).map(move |cycles| folded(long_interface, cycles));
        let tries = INTERVALS.map(|cycles| folded(Interface::Parallel, cycles)).into_iter();
        let tries = tries.chain(beats.map(|cycles| folded(Interface::Serial, cycles))).chain(long);
        // Intervals with the same guess have the same plan.
        let guessed = tries.filter_map(|options| Some((self.folded_cells(&options)?, options)));
        guessed
            .filter(|(cells, _)| *cells <= Ways::MOST_CELLS)
            .unique_by(|(cells, _)| *cells)
            .map(|(_, options)| options)
    }
}

fn clocked(mhz: f64) -> Options {
    Options { timing: Timing::Clock(mhz), ..Options::default() }
}
