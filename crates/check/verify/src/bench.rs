//! The design inside its testbench, under Verilator.

use std::io::{BufWriter, Write};
use std::ops::ControlFlow;
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use nngen_design::{Design, Interface, Port, Timing};
use nngen_tools::{Job, Scratch, Simulator, Speed};
use serde_json::json;

use crate::Error;
use crate::cycles::{self, Cycle};
use crate::mismatch::{Mismatch, Observed};
use crate::samples::Episode;

const TESTBENCH: &str = include_str!("../hdl-templates/testbench.v.tera");
const HARNESS: &str = include_str!("../sim/verify.cpp");
/// Past this many cycles, optimising the simulator takes less time than it saves.
const LONG_RUN: u64 = 500_000;
/// The waveform of a larger design has only its ports, or it would take longer to build than the check.
const MOST_TRACED_BYTES: usize = 200_000;

pub struct Bench<'a> {
    design: &'a Design,
    episodes: &'a [Episode],
    seed: u64,
    cycles: u64,
}

impl<'a> Bench<'a> {
    pub fn new(design: &'a Design, episodes: &'a [Episode], seed: u64) -> Self {
        let counted = cycles::play(&design.manifest, episodes, seed, |_| ControlFlow::<()>::Continue(()));
        Self { design, episodes, seed, cycles: counted.continue_value().unwrap_or(0) }
    }

    /// The number of cycles, if all agree.
    pub fn run(&self, waveform: Option<&Path>) -> Result<u64, Error> {
        let log = self.feed(self.simulator(&[])?)?;
        let verdict = log.lines().last().unwrap_or_default();
        if verdict == format!("agreed {}", self.cycles) {
            return Ok(self.cycles);
        }
        let explain = |observed: Observed| {
            let find = |cycle: &Cycle| match cycle.number == observed.cycle {
                true => ControlFlow::Break(Mismatch::new(&self.design.manifest, cycle, &observed)),
                false => ControlFlow::Continue(()),
            };
            cycles::play(&self.design.manifest, self.episodes, self.seed, find).break_value()
        };
        let Some(mut mismatch) = Observed::parse(verdict).and_then(explain) else { return Err(Error::EndedEarly(log)) };
        // Failing to keep the waveform must not hide the mismatch.
        match waveform.map(|path| self.trace(mismatch.cycle, path).map(|()| path.to_owned())).transpose() {
            Ok(path) => mismatch.waveform = path,
            Err(error) => mismatch.waveform_error = Some(error.to_string()),
        }
        Err(Error::Mismatch(Box::new(mismatch)))
    }

    /// Runs again, and keeps the cycles that lead up to the mismatch.
    fn trace(&self, cycle: u64, path: &Path) -> Result<(), nngen_tools::Error> {
        let manifest = &self.design.manifest;
        let first = cycle.saturating_sub(u64::from(manifest.latency + manifest.interval) + 50);
        let depth = if self.design.verilog.len() > MOST_TRACED_BYTES { "1" } else { "99" };
        let scratch = Scratch::new()?;
        let job = self.simulator(&["--trace", "--trace-depth", depth, "--trace-max-width", "65536"])?;
        self.feed(job.arg(scratch.join("waveform.vcd")).arg(first.to_string()))?;
        nngen_tools::write_file(path, scratch.read("waveform.vcd")?, [""; 0])
    }

    fn simulator(&self, flags: &[&str]) -> Result<Job, nngen_tools::Error> {
        let ports = &self.design.manifest.ports;
        let top = ports.namer().fresh("nngen_testbench");
        // A port of the wrong width is an error in the testbench; the design's own lint is not this check's business.
        let design =
            format!("/* verilator lint_off WIDTH */ /* verilator lint_off PINMISSING */ {}", self.design.verilog);
        let strict = ["-Wwarn-WIDTH", "-Wwarn-PINMISSING", "-Werror-WIDTH", "-Werror-PINMISSING"];
        let flags = [&["--x-initial", "unique", "--x-assign", "unique"], &strict, flags].concat();
        let simulator = Simulator {
            top: &top,
            verilog: &[("design.v", &design), ("testbench.v", &self.testbench(&top))],
            harness: HARNESS,
            flags: &flags,
            speed: if self.cycles > LONG_RUN { Speed::QuickRun } else { Speed::QuickBuild },
        };
        let sizes = [cycles::in_bytes(&self.design.manifest), ports.output_bits().div_ceil(8)];
        let limit = Duration::from_secs(600) + Duration::from_millis(self.cycles);
        Ok(Job::new(simulator.build()?).args(sizes.map(|bytes| bytes.to_string())).limit(limit))
    }

    fn testbench(&self, name: &str) -> String {
        let manifest = &self.design.manifest;
        let ports = &manifest.ports;
        let out_bits = ports.output_bits().next_multiple_of(8);
        let combinational = manifest.options.timing == Timing::Combinational;
        let wired = |names: &[&str]| names.iter().map(|name| format!(".{name}({name})")).collect::<Vec<_>>();
        let control = wired(if combinational { &[] } else { Interface::Parallel.control_ports() });
        let (inputs, outputs) = (slices(&ports.inputs, "in_data"), slices(&ports.outputs, "out_data"));
        let connections = match manifest.options.interface {
            Interface::Parallel => [control, inputs, outputs].concat(),
            Interface::Serial => {
                [control, vec![format!(".in_data(in_data[{}:0])", ports.serial_bits() - 1)], outputs].concat()
            }
            Interface::Axis => {
                let wires = ["clk", "rst", "in_valid", "in_ready", "in_data", "out_valid", "out_ready", "out_data"];
                Interface::Axis
                    .control_ports()
                    .iter()
                    .zip(wires)
                    .map(|(port, wire)| format!(".{port}({wire})"))
                    .collect()
            }
        };
        let context = json!({
            "name": name,
            "module": ports.module,
            "instance": ports.namer().fresh("dut"),
            "combinational": combinational,
            "in_bits": 8 * cycles::in_bytes(manifest),
            "out_bits": out_bits,
            "driven_bits": if manifest.options.interface == Interface::Axis { out_bits } else { ports.output_bits() },
            "connections": connections,
        });
        nngen_design::render(TESTBENCH, &context)
    }

    /// Streams the cycles to the simulator, and gives what it printed.
    fn feed(&self, simulator: Job) -> Result<String, nngen_tools::Error> {
        let mut running = simulator.stdin(Stdio::piped()).spawn()?;
        let mut pipe = BufWriter::with_capacity(1 << 16, running.child.stdin.take().expect("stdin is piped"));
        // The simulator stops reading at a mismatch, which ends the writing too.
        let send = move |cycle: &Cycle| write(&mut pipe, cycle).map_or(ControlFlow::Break(()), ControlFlow::Continue);
        std::thread::scope(|scope| {
            scope.spawn(|| cycles::play(&self.design.manifest, self.episodes, self.seed, send));
            running.wait()
        })
    }
}

fn slices(ports: &[Port], bus: &str) -> Vec<String> {
    let connect = |low: &mut usize, port: &Port| {
        *low += port.bits();
        Some(format!(".{}({bus}[{}:{}])", port.name, *low - 1, *low - port.bits()))
    };
    ports.iter().scan(0, connect).collect()
}

/// One cycle, as the harness reads it.
fn write(pipe: &mut impl Write, cycle: &Cycle) -> std::io::Result<()> {
    let flags = [cycle.rst, cycle.in_valid, cycle.out_ready, cycle.in_ready, cycle.out_valid];
    pipe.write_all(&[flags.iter().rev().fold(0, |byte, &flag| (byte << 1) | u8::from(flag))])?;
    pipe.write_all(cycle.in_data)?;
    cycle.oldest.filter(|_| cycle.out_valid).map_or(Ok(()), |due| pipe.write_all(due.episode.outputs(due.index)))
}
