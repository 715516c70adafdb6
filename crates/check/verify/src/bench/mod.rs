//! The design in a testbench that knows only pins: what to drive them to, and what they must show.

mod ghdl;
mod verilator;

use std::io::{self, BufWriter, Write};
use std::ops::ControlFlow;
use std::path::Path;
use std::time::Duration;

use nngen_design::{Design, Probe};
use nngen_tools::Scratch;
use serde::Serialize;

use crate::Error;

const WAVEFORM: &str = "waveform.vcd";

/// A port of the design, and its place in the bytes of a step.
#[derive(Clone, Debug, Serialize)]
pub struct Pin {
    pub name: String,
    pub low: usize,
    pub bits: usize,
}

/// Every port but the clock.
#[derive(Clone, Debug, Default)]
pub struct Pins {
    pub is_clocked: bool,
    pub inputs: Vec<Pin>,
    pub outputs: Vec<Pin>,
}

/// The pins just before each of some rising edges.
pub struct Step<'a> {
    pub cycles: u32,
    pub driven: &'a [u8],
    pub expected: &'a [u8],
    /// The bits of `expected` that count.
    pub mask: &'a [u8],
}

/// Shows each step in turn until told to stop, and the same ones every time.
pub type Steps<'a> = &'a (dyn Fn(&mut dyn FnMut(&Step) -> ControlFlow<()>) + Sync);

/// The first cycle on which the outputs were not as expected.
pub struct Observed {
    pub cycle: u64,
    /// An undefined bit shows as the opposite of what was expected.
    pub outputs: Vec<u8>,
    pub is_undefined: bool,
    power_up: PowerUp,
}

/// What registers hold before the first reset, and what an undefined value reads as.
#[derive(Clone, Copy, PartialEq)]
enum PowerUp {
    Zeros,
    Ones,
    Random,
}

pub struct Outcome {
    pub difference: Option<Observed>,
    /// For each probe, the cycle and the data of each beat.
    pub beats: Vec<Beats>,
}

#[derive(Clone, Default)]
pub struct Beats {
    pub cycles: Vec<u64>,
    pub data: Vec<u8>,
}

pub struct Bench<'a> {
    design: &'a Design,
    pins: &'a Pins,
    steps: Steps<'a>,
    probes: &'a [Probe],
    pub cycles: u64,
}

impl Pins {
    pub fn driven_bytes(&self) -> usize {
        bytes(&self.inputs)
    }

    pub fn observed_bytes(&self) -> usize {
        bytes(&self.outputs)
    }
}

fn bytes(pins: &[Pin]) -> usize {
    pins.iter().map(|pin| (pin.low + pin.bits).div_ceil(8)).max().unwrap_or(1)
}

impl<'a> Bench<'a> {
    /// Only Verilog can be probed.
    pub fn new(design: &'a Design, pins: &'a Pins, steps: Steps<'a>, probes: &'a [Probe]) -> Self {
        let mut cycles = 0;
        steps(&mut |step| {
            cycles += u64::from(step.cycles);
            ControlFlow::Continue(())
        });
        Self { design, pins, steps, probes, cycles }
    }

    pub fn run(&self) -> Result<Outcome, Error> {
        match &self.design.vhdl {
            Some(vhdl) => Ok(Outcome { difference: ghdl::run(self, vhdl)?, beats: Vec::new() }),
            None => verilator::run(self),
        }
    }

    /// Runs again, and keeps the cycles that lead up to this one.
    pub fn trace(&self, cycle: u64, observed: Option<&Observed>, path: &Path) -> Result<(), Error> {
        let scratch = Scratch::new()?;
        match &self.design.vhdl {
            Some(vhdl) => ghdl::trace(self, vhdl, cycle, &scratch)?,
            None => verilator::trace(self, cycle, observed.map_or(PowerUp::Random, |seen| seen.power_up), &scratch)?,
        }
        Ok(nngen_tools::write_file(path, scratch.read(WAVEFORM)?, [""; 0])?)
    }

    /// Writes the first `cycles` cycles as both testbenches read them.
    fn write_steps(&self, cycles: u64, sink: impl Write) -> io::Result<()> {
        let (mut sink, mut left, mut result) = (BufWriter::with_capacity(1 << 16, sink), cycles, Ok(()));
        (self.steps)(&mut |step| {
            let count = left.min(step.cycles.into()) as u32;
            left -= u64::from(count);
            let parts = [&count.to_le_bytes(), step.driven, step.expected, step.mask];
            result = parts.into_iter().try_for_each(|part| sink.write_all(part));
            if result.is_ok() && left > 0 { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        });
        result.and_then(|()| sink.flush())
    }

    /// The last line of a log is `agreed CYCLES`, or `differs` or `undefined` and then `CYCLE BYTE...`.
    fn verdict(&self, log: String, cycles: u64, power_up: PowerUp) -> Result<Option<Observed>, Error> {
        let line = log.lines().last().unwrap_or_default();
        if line == format!("agreed {cycles}") {
            return Ok(None);
        }
        let observed = || {
            let mut words = line.split(' ');
            let is_undefined = words.next().filter(|word| ["differs", "undefined"].contains(word))? == "undefined";
            let cycle = words.next()?.parse().ok()?;
            let outputs: Vec<u8> = words.map(|word| word.parse().ok()).collect::<Option<_>>()?;
            (outputs.len() == self.pins.observed_bytes()).then_some(Observed { cycle, outputs, is_undefined, power_up })
        };
        match observed() {
            None => Err(Error::EndedEarly(log)),
            observed => Ok(observed),
        }
    }

    fn time_limit(&self) -> Duration {
        Duration::from_secs(600) + Duration::from_millis(self.cycles)
    }

    /// What both testbenches' templates take.
    fn context(&self) -> serde_json::Value {
        let (ports, pins) = (&self.design.manifest.ports, self.pins);
        serde_json::json!({
            "name": self.top(),
            "module": ports.module,
            "instance": ports.namer().fresh("dut"),
            "clocked": pins.is_clocked,
            "inputs": pins.inputs,
            "outputs": pins.outputs,
            "in_bytes": pins.driven_bytes(),
            "out_bytes": pins.observed_bytes(),
            "probes": self.probes,
        })
    }

    fn top(&self) -> String {
        self.design.manifest.ports.namer().fresh("nngen_testbench")
    }
}
