//! `nngen build`, and the flags that `flash` and `run` share with it.

use std::path::{Path, PathBuf};

use clap::error::ErrorKind;
use nngen::{Bus, Ports, Spec};
use nngen_board::{Built, Event, Pcf, Target, Wiring};

use super::circuit::Circuit;

const UNVERIFIED: &str = "NOT verified: that needs Verilator and a C++ compiler; see `nngen doctor`";

#[derive(clap::Args)]
pub struct Args {
    /// The spec, a TOML file
    spec: PathBuf,
    /// Print NAME.json in place of the summary
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    pins: PinsArg,
    #[command(flatten)]
    build: BuildArgs,
}

#[derive(clap::Args)]
pub struct PinsArg {
    /// Wire the ports straight to these pins, with no serial line
    #[arg(long, value_name = "FILE.pcf", conflicts_with = "baud")]
    pub pins: Option<PathBuf>,
}

#[derive(clap::Args)]
pub struct BuildArgs {
    /// The folder for NAME.bin and its sources [default: build/NAME]
    #[arg(short, long, value_name = "DIR")]
    output: Option<PathBuf>,
    /// The serial line's rate [default: 1000000, or less if the clock cannot make that]
    #[arg(long, value_parser = clap::value_parser!(u32).range(300..=12_000_000))]
    pub baud: Option<u32>,
    #[command(flatten)]
    pub circuit: Circuit,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    let target = args.build.target(args.pins.pins.as_deref())?;
    let built = args.build.build(&nngen::spec::load(&args.spec)?, &target, &[])?;
    print!("{}", if args.json { built.to_json() } else { summary(&built) });
    Ok(())
}

impl BuildArgs {
    pub fn target(&self, pins: Option<&Path>) -> anyhow::Result<Target> {
        let message = "--board is required: a name from `nngen boards`, or a TOML file\n";
        let mut target = self.circuit.target()?.ok_or(clap::Error::raw(ErrorKind::MissingRequiredArgument, message))?;
        if target.options.bus.is_some() {
            let message =
                "a bus takes neither --pins nor --baud; for other pins, give a board file a line `spi = { .. }`\n";
            let is_alone = pins.is_none() && self.baud.is_none();
            return if is_alone {
                Ok(target)
            } else {
                Err(clap::Error::raw(ErrorKind::ArgumentConflict, message).into())
            };
        }
        target.wiring = pins.map(Pcf::load).transpose()?.map_or(Wiring::Serial { baud: self.baud }, Wiring::Pins);
        Ok(target)
    }

    /// Builds, or finds that nothing has changed since the last build.
    pub fn build(&self, spec: &Spec, target: &Target, also_read: &[PathBuf]) -> anyhow::Result<Built> {
        let folder = self.output.clone().unwrap_or_else(|| Path::new("build").join(Ports::of(spec).module));
        let pins = if let Wiring::Pins(pcf) = &target.wiring { Some(pcf.path()) } else { None };
        let files = spec.files().iter().chain(also_read).map(PathBuf::as_path);
        let inputs: Vec<&Path> = self.circuit.board.iter().map(Path::new).chain(pins).chain(files).collect();
        let spinner = super::spinner();
        let built = nngen_board::build(spec, target, &folder, &inputs, &|event| match event {
            Event::Step(step) => spinner.set_message(step),
            Event::Retry(note) => spinner.suspend(|| eprintln!("{note}")),
        });
        spinner.finish_and_clear();
        Ok(built?)
    }
}

pub fn summary(built: &Built) -> String {
    let Built { manifest, record, .. } = built;
    let verb = if built.is_reused { "kept the unchanged" } else { "wrote" };
    let mut lines = vec![
        record.verified.as_ref().map_or(UNVERIFIED.into(), ToString::to_string),
        format!("{verb} {} for {}", built.bitstream().display(), record.board.name),
        record.usage.to_string(),
    ];
    lines.extend(
        built.flash_image().map(|path| format!("the board loads its weights from its flash: {}", path.display())),
    );
    lines.extend(record.mhz.map(|mhz| format!("{mhz:.1} MHz after routing; runs at {}", record.clocking)));
    if record.clocking.divider > 1 && !manifest.limiting_loop.is_empty() {
        lines.push(format!("the loop through {} limits the clock", manifest.limiting_loop.join(", ")));
    }
    let timing = match manifest.latency {
        0 => "combinational".to_owned(),
        latency => format!("latency {latency}, interval {}", manifest.interval),
    };
    lines.push(timing + &record.baud.map_or("; wired to pins".into(), |baud| format!("; serial line at {baud} baud")));
    if let Some(pins) = record.board.spi.as_ref().filter(|_| manifest.bus.is_some()) {
        let fastest = (1e3 * record.clock_mhz / Bus::SPI_CYCLES_A_BIT as f64).floor() / 1e3;
        lines.push(format!("SPI at up to {fastest} MHz: {pins}"));
    }
    if manifest.latency > 0 {
        let (answer, rate) =
            (f64::from(manifest.latency) / record.clock_mhz, record.clock_mhz / f64::from(manifest.interval));
        let time = if answer < 1e3 { format!("{answer:.3} µs") } else { format!("{:.3} ms", answer / 1e3) };
        lines.push(format!("the core answers in {time}, and takes {:.0} samples a second", rate * 1e6));
    }
    lines.join("\n") + "\n"
}
