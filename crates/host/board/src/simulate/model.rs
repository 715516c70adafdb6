//! Turns a build back into Verilog, and that into a program.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::PathBuf;
use std::process::Stdio;

use nngen_design::{Manifest, render};
use nngen_tools::{Job, Running, Scratch, Simulator, Speed, Tool, cache};
use serde_json::json;

use super::{Fault, routed};
use crate::build::{FLASH, MODELS, ROUTED};
use crate::top::{loader, module_name, plain_serial_pins};
use crate::{Board, Built, Clocking, Error, Family};

/// The longest that the power-on reset can last.
const POWER_UP_MICROSECONDS: f64 = 200.0;

#[derive(Clone, Debug)]
pub struct Model {
    program: PathBuf,
    /// Of the clock that the harness plays: the oscillator's, or the PLL's.
    pub(super) mhz: f64,
    /// The most cycles for which the board can be at work with nothing on the line.
    pub(super) longest_silence: u64,
    /// What is simulated, in words.
    pub description: &'static str,
    /// What the flash holds beside the bitstream, and where.
    pub(super) flash: (Vec<u8>, u32),
}

/// A running model.
pub(super) struct Fpga {
    running: Running,
    _flash: Scratch,
}

impl Model {
    pub fn of(built: &Built) -> Result<Self, Error> {
        let record = &built.record;
        let baud = record.baud.ok_or(Error::NoShell)?;
        let flash = record.board.flash.as_ref().filter(|_| built.flash_image().is_some());
        let flash =
            flash.map(|flash| built.read(FLASH).map(|bytes| (bytes, flash.offset))).transpose()?.unwrap_or_default();
        let (fpga, cells, description) = match record.board.family() {
            Family::Ice40 => recover(built)?,
            Family::Ecp5 | Family::Gowin => sources(built)?,
        };
        let model = Self::of_verilog(&fpga, &cells, &record.board, &built.manifest, record.clocking, baud)?;
        Ok(Self { description, flash, ..model })
    }

    pub(super) fn of_verilog(
        fpga: &str,
        cells: &str,
        board: &Board,
        manifest: &Manifest,
        clocking: Clocking,
        baud: u32,
    ) -> Result<Self, Error> {
        let top = module_name(&manifest.ports);
        let bench_name = format!("{top}_bench");
        let flash =
            board.flash.iter().filter(|_| loader::is_loaded(manifest)).flat_map(|flash| loader::spi_pins(board, flash));
        let flash_ports: Vec<_> = flash.map(|(port, _)| port).collect();
        let context = json!({ "bench": bench_name, "top": top, "flash_ports": flash_ports });
        let bench = render(include_str!("../../hdl-templates/board-bench.v.tera"), &context);
        // Yosys's own models of the PLLs are empty, and make way for those of the bench.
        let cells = cells.replace("module SB_PLL40", "module empty_PLL40");
        let simulator = Simulator {
            top: &bench_name,
            verilog: &[("bench.v", &bench), ("fpga.v", fpga), ("cells.v", &cells)],
            harness: include_str!("../../sim/board.cpp"),
            flags: &["-DNO_ICE40_DEFAULT_ASSIGNMENTS", "--timescale", "1ps/1ps"],
            speed: Speed::QuickRun,
        };
        let mhz = clocking.undivided_mhz();
        let loading = loader::cycles(manifest, clocking.mhz()) as u64 + (POWER_UP_MICROSECONDS * clocking.mhz()) as u64;
        let loading = if loader::is_loaded(manifest) { loading } else { 0 };
        let core = (u64::from(manifest.latency.max(manifest.interval)).max(loading) + 16) * u64::from(clocking.divider);
        let longest_silence = core + (20.0 * mhz * 1e6 / f64::from(baud)) as u64;
        Ok(Self {
            program: simulator.build()?,
            mhz,
            longest_silence,
            description: "the source",
            flash: Default::default(),
        })
    }

    pub(super) fn power_on(&self, faults: &[Fault]) -> Result<Fpga, Error> {
        let (mut weights, offset) = self.flash.clone();
        for (at, byte) in (1..).zip(&mut weights) {
            let is_erased = faults.iter().any(|fault| matches!(fault, Fault::EraseWeights(first) if *first <= at));
            *byte = if is_erased {
                0xff
            } else {
                *byte ^ u8::from(faults.contains(&Fault::CorruptWeights(at))) << (at % 8)
            };
        }
        let flash = Scratch::new()?;
        flash.write("flash", weights)?;
        let job = Job::new(&self.program).arg(flash.join("flash")).arg(offset.to_string());
        Ok(Fpga { running: job.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?, _flash: flash })
    }
}

impl Fpga {
    /// Replaces each cycle's RX with its TX. The cycles must fit in a pipe.
    pub fn play(&mut self, cycles: &mut [u8]) -> io::Result<()> {
        let child = &mut self.running.child;
        child.stdin.as_mut().expect("it is piped").write_all(cycles)?;
        child.stdout.as_mut().expect("it is piped").read_exact(cycles)
    }
}

/// The Verilog of the FPGA, that of the primitives in it, and what the first is.
type Circuit = (String, String, &'static str);

fn sources(built: &Built) -> Result<Circuit, Error> {
    let read = |path: PathBuf| fs::read_to_string(&path).map_err(nngen_tools::Error::io("read", &path));
    let top = read(built.folder.join(module_name(&built.manifest.ports) + ".v"))?;
    let models = built.record.sha256.keys().find(|name| name.ends_with(MODELS));
    let models = models.map(|name| read(built.folder.join(name))).transpose()?.unwrap_or_default();
    Ok((
        top + &read(built.file("v"))?,
        models,
        "the Verilog, as the open tools have no models of all this family's cells",
    ))
}

fn recover(built: &Built) -> Result<Circuit, Error> {
    let record = &built.record;
    let obstacle = if record.board.clock.is_internal() {
        Some("the routed netlist, as the internal oscillator cannot be recovered from a bitstream")
    } else if record.usage.multipliers + record.usage.sprams > 0 {
        Some("the routed netlist, as multipliers and SPRAM cannot be recovered from a bitstream")
    } else if Tool::ICEBOX_VLOG.find().and(Tool::ICEUNPACK.find()).is_err() {
        Some("the routed netlist, as IceStorm's icebox_vlog is not installed to unpack the bitstream")
    } else {
        None
    };
    let description = match record.clocking.pll {
        Some(_) => obstacle.unwrap_or("the unpacked bitstream, with an ideal PLL"),
        None => obstacle.unwrap_or("the unpacked bitstream"),
    };
    let tools = Tool::YOSYS.fingerprint()? + &Tool::ICEBOX_VLOG.fingerprint().unwrap_or_default() + description;
    let key = cache::key([built.read("bin")?, (tools + &record.hash).into()]);
    let folder = cache::entry("unpacked", &key, |entry| {
        Tool::YOSYS.job()?.args(["-q", "-p", "write_file cells.v +/ice40/cells_sim.v"]).inside(entry.path()).run()?;
        if obstacle.is_some() { read_routed(built, entry) } else { unpack(built, entry) }
    })?;
    let read = |name| fs::read_to_string(folder.join(name)).map_err(nngen_tools::Error::io("read", &folder));
    Ok((read("fpga.v")?, read("cells.v")?, description))
}

/// Writes `fpga.v` from the bitstream.
fn unpack(built: &Built, entry: &Scratch) -> Result<(), Error> {
    let (board, top) = (&built.record.board, module_name(&built.manifest.ports));
    let work = Scratch::inside(entry.path())?;
    work.write("built.bin", built.read("bin")?)?;
    // The pins are the board's and not the build's, so a design on the wrong ones fails.
    work.write("pins.pcf", plain_serial_pins(board, &built.manifest)?)?;
    Tool::ICEUNPACK.job()?.args(["built.bin", "built.asc"]).inside(work.path()).run()?;
    let path = work.join("unpacked.v");
    let unpacked = File::create(&path).map_err(nngen_tools::Error::io("write", &path))?;
    let arguments = ["-s", "-d", &board.package, "-p", "pins.pcf", "-n", &top, "built.asc"];
    Tool::ICEBOX_VLOG.job()?.args(arguments).inside(work.path()).stdout(unpacked).run()?;
    // Verilator refuses this as it stands, for declaring its ports twice.
    let script = "read_verilog unpacked.v; proc; opt_clean -purge; write_verilog -noattr fpga.v";
    Tool::YOSYS.job()?.args(["-q", "-p", script]).inside(work.path()).run()?;
    Ok(entry.write("fpga.v", work.read("fpga.v")?)?)
}

/// Writes `fpga.v` from nextpnr's netlist.
fn read_routed(built: &Built, entry: &Scratch) -> Result<(), Error> {
    let verilog = routed::to_verilog(&built.read(ROUTED)?, &module_name(&built.manifest.ports));
    Ok(entry.write("fpga.v", verilog.map_err(|problem| Error::Record { path: built.file(ROUTED), problem })?)?)
}
