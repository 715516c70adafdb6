//! The ways to build a spec, and the boards that they fit.

use itertools::Itertools;
use nngen_board::{Board, Error, Target, Wiring, choose, shell_cells};
use nngen_design::{Interface, Manifest, Options, Ports, Style, Timing};
use nngen_driver::Search;
use rayon::prelude::*;
use serde::Serialize;

const CLOCKS: [f64; 4] = [25.0, 50.0, 100.0, 200.0];
const INTERVALS: [u32; 5] = [4, 16, 64, 256, 1024];
/// Folded designs are pipelined for this clock, as a build would do.
const FOLDED_CLOCK: f64 = 50.0;
const WIDE_INPUT_BITS: usize = 256;
/// Four times the largest part. Larger circuits are slow to compile and fit nothing, so only the plain one is shown.
pub const MOST_CELLS: usize = 30_720;

/// One circuit, by the compiler's estimates for the default part.
#[derive(Serialize)]
pub struct Way {
    pub kind: &'static str,
    /// The flags that make it.
    pub flags: String,
    pub cells: usize,
    rams: usize,
    mhz: f64,
    latency: u32,
    interval: u32,
    pub samples_per_second: f64,
    /// The boards with room for it and the serial shell.
    fits: Vec<String>,
}

/// Each distinct circuit, from the fewest cells up. `plain` is `None` if it is past the compiler's limit.
pub fn ways(search: &Search, plain: Option<&Manifest>) -> Vec<Way> {
    let small = plain.filter(|plain| is_small(plain));
    let readable = small
        .map(|_| ("readable", "--style readable".into(), Options { style: Style::Readable, ..Options::default() }));
    let clocked = |mhz| Options { timing: Timing::Clock(mhz), ..Options::default() };
    let faster = CLOCKS.into_iter().filter(|&mhz| small.is_some_and(|plain| mhz > plain.estimated_mhz));
    let pipelined = faster.map(|mhz| ("pipelined", format!("--clock {mhz}"), clocked(mhz)));
    let folded = INTERVALS.map(|cycles| {
        let flags = format!("--interval {cycles} --clock {FOLDED_CLOCK}");
        ("folded", flags, Options { interval: Some(cycles), ..clocked(FOLDED_CLOCK) })
    });
    // Wide inputs cost more flip-flops to hold than cycles to take in one element at a time.
    let ports = Ports::of(search.spec);
    let serial = (ports.input_bits() >= WIDE_INPUT_BITS).then(|| {
        let cycles = 2 * ports.input_elements().next_power_of_two() as u32;
        let flags = format!("--interface serial --interval {cycles} --clock {FOLDED_CLOCK}");
        ("folded", flags, Options { interface: Interface::Serial, interval: Some(cycles), ..clocked(FOLDED_CLOCK) })
    });
    // Intervals with the same guess have the same plan.
    let guessed = folded.into_iter().chain(serial).filter_map(|way| Some((search.folded_cells(&way.2)?, way)));
    let folded = guessed.filter(|(cells, _)| *cells <= MOST_CELLS).unique_by(|(cells, _)| *cells).map(|(_, way)| way);
    let tries = pipelined.chain(folded).chain(readable).collect_vec();

    let boards = Board::built_in();
    let compile = |(kind, flags, options): (_, _, Options)| {
        // Flags that the compiler refuses are no way to build it, nor is an interval of which it makes no use.
        let manifest = search.smallest(&options).ok()?.manifest;
        (options.interval.is_none() || manifest.interval > 1).then(|| Way::new(kind, flags, &manifest, &boards))
    };
    let others: Vec<Way> = tries.into_par_iter().filter_map(compile).collect();
    let all = plain.map(|plain| Way::new("plain", String::new(), plain, &boards)).into_iter().chain(others);
    all.unique_by(|way| (way.cells, way.rams, way.latency, way.interval)).sorted_by_key(|way| way.cells).collect()
}

pub fn is_small(plain: &Manifest) -> bool {
    plain.estimated_cells <= MOST_CELLS
}

impl Way {
    fn new(kind: &'static str, flags: String, manifest: &Manifest, boards: &[Board]) -> Self {
        let (cells, rams) = (manifest.estimated_cells, manifest.estimated_rams);
        let has_room = |board: &&Board| with_shell(manifest) <= board.part.cells() && rams <= board.part.rams();
        Self {
            kind,
            flags,
            cells,
            rams,
            mhz: manifest.estimated_mhz,
            latency: manifest.latency,
            interval: manifest.interval,
            samples_per_second: manifest.estimated_mhz * 1e6 / f64::from(manifest.interval.max(1)),
            fits: boards.iter().filter(has_room).map(|board| board.name.clone()).collect(),
        }
    }
}

fn with_shell(manifest: &Manifest) -> usize {
    manifest.estimated_cells + shell_cells(&manifest.ports, manifest.options.interface)
}

/// What `build --board` starts from.
#[derive(Serialize)]
pub struct BoardFit {
    name: String,
    title: String,
    part: String,
    part_cells: usize,
    part_rams: usize,
    build: Option<Build>,
    refusal: Option<String>,
}

#[derive(Serialize)]
struct Build {
    /// With the shell.
    cells: usize,
    rams: usize,
    mhz: f64,
    interval: u32,
    samples_per_second: f64,
}

pub fn boards(search: &Search) -> Vec<BoardFit> {
    let fit = |board: Board| {
        let target =
            Target { board: board.clone(), options: Options::default(), wiring: Wiring::Serial { baud: None } };
        let build = choose(search, &target).map(|choice| Build {
            cells: with_shell(&choice.design.manifest),
            rams: choice.design.manifest.estimated_rams,
            mhz: choice.clocking.mhz(),
            interval: choice.design.manifest.interval,
            samples_per_second: choice.rate() * 1e6,
        });
        BoardFit {
            part: board.part.to_string(),
            part_cells: board.part.cells(),
            part_rams: board.part.rams(),
            name: board.name,
            title: board.title,
            refusal: build.as_ref().err().map(|error| match error {
                Error::NoRoom { cause, .. } => format!("does not fit: {cause}"),
                other => other.to_string(),
            }),
            build: build.ok(),
        }
    };
    Board::built_in().into_par_iter().map(fit).collect()
}
