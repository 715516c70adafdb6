//! The ways to build a spec, and the boards that they fit.

use itertools::Itertools;
use nngen_board::{Board, Error, Target, Wiring, choose, shell_cells};
use nngen_design::{Interface, LayerUse, Manifest, Options, Style, Timing};
use nngen_driver::{Search, Ways};
use rayon::prelude::*;
use serde::Serialize;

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
    /// From a sample's first input to its result.
    pub nanoseconds: f64,
    /// Whether no other way is as small and answers sooner.
    is_on_front: bool,
    /// The boards with room for it and the serial shell.
    fits: Vec<String>,
}

/// Each distinct circuit, from the fewest cells up.
pub fn ways(found: &Ways) -> Vec<Way> {
    let boards = Board::built_in();
    let plain = found.plain.iter().map(|plain| Way::new(&Options::default(), plain, &boards));
    let all = plain.chain(found.others.iter().map(|(options, manifest)| Way::new(options, manifest, &boards)));
    let distinct = all.unique_by(|way| (way.cells, way.rams, way.latency, way.interval));
    let mut ways =
        distinct.sorted_by(|a, b| a.cells.cmp(&b.cells).then(a.nanoseconds.total_cmp(&b.nanoseconds))).collect_vec();
    let mut soonest = f64::INFINITY;
    for way in &mut ways {
        way.is_on_front = way.nanoseconds <= soonest;
        soonest = soonest.min(way.nanoseconds);
    }
    ways
}

/// What kind of circuit some options give, and their flags.
fn describe(options: &Options) -> (&'static str, String) {
    let clock = if let Timing::Clock(mhz) = options.timing { Some(format!("--clock {mhz}")) } else { None };
    let latency = if let Timing::Latency(cycles) = options.timing { Some(format!("--latency {cycles}")) } else { None };
    let flags = [
        (options.interface == Interface::Serial).then(|| ("folded", "--interface serial".to_owned())),
        options.interval.map(|cycles| ("folded", format!("--interval {cycles}"))),
        latency.map(|flag| ("quickest", flag)),
        clock.map(|flag| ("pipelined", flag)),
        (options.style == Style::Readable).then(|| ("readable", "--style readable".to_owned())),
    ];
    let (kinds, flags): (Vec<_>, Vec<_>) = flags.into_iter().flatten().unzip();
    (kinds.first().copied().unwrap_or("plain"), flags.join(" "))
}

impl Way {
    fn new(options: &Options, manifest: &Manifest, boards: &[Board]) -> Self {
        let (kind, flags) = describe(options);
        let (cells, rams) = (manifest.estimated_cells, manifest.estimated_rams);
        let has_room = |board: &&Board| with_shell(manifest) <= board.part.cells() && rams <= board.part.rams();
        let cycles = f64::from(manifest.latency) + (manifest.ports.beats(options.interface).max(1) - 1) as f64;
        Self {
            kind,
            flags,
            cells,
            rams,
            mhz: manifest.estimated_mhz,
            latency: manifest.latency,
            interval: manifest.interval,
            samples_per_second: manifest.estimated_mhz * 1e6 / f64::from(manifest.interval.max(1)),
            nanoseconds: cycles * 1000.0 / manifest.estimated_mhz,
            is_on_front: false,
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
    /// What each folded layer takes.
    layers: Vec<LayerUse>,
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
            layers: choice.design.manifest.layers.clone(),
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
