//! Checks a circuit against the reference in a simulator: Verilator for Verilog, and GHDL for VHDL.
//!
//! `samples` chooses the inputs and has the reference answer them, `cycles` turns them into what every port must show
//! on every cycle, `wires` lays that on the pins, and `bench` plays it into the design. `layers` then compares what
//! passed the probes inside. For a design behind a bus, `bus` stands in for `cycles` and `wires`.

mod bench;
mod bus;
mod cycles;
mod error;
mod explain;
mod layers;
mod mismatch;
mod plan;
mod samples;
mod standalone;
mod wires;

use std::fmt;
use std::ops::{ControlFlow, Range};

use nngen_design::{Bus, Design, Interface, Ports, Probe, RegisterMap};
use nngen_spec::Spec;
use nngen_tools::{Tool, cache};
use serde::{Deserialize, Serialize};

use bench::{Bench, Observed, Step};
use cycles::Script;
pub use error::Error;
pub use mismatch::{Difference, Mismatch, Value};
pub use plan::Plan;
use samples::Allowance;
pub use samples::{Coverage, EXHAUSTIVE_BITS};
pub use standalone::{Standalone, standalone};
use wires::Wires;

/// A few hundred samples of this size must fit in memory.
const MOST_PORT_BITS: usize = 1 << 18;

/// What a design that passed was checked on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Report {
    pub module: String,
    pub latency: u32,
    pub interval: u32,
    pub cycles: u64,
    #[serde(flatten)]
    pub coverage: Coverage,
    /// Those whose values were compared inside the design too.
    #[serde(default)]
    pub layers: Vec<String>,
    /// The bus through which it was driven.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub bus: Option<Bus>,
    /// Whether the very same check had passed before, and was not run again.
    pub reused: bool,
}

/// Refuses what is too wide to verify. This needs no compiling.
pub fn check_size(ports: &Ports) -> Result<(), Error> {
    match ports.input_bits() + ports.output_bits() {
        ..=MOST_PORT_BITS => Ok(()),
        bits => {
            Err(Error::TooLarge(format!("its inputs and outputs have {bits} bits, and the limit is {MOST_PORT_BITS}")))
        }
    }
}

/// Holds the design's text to the spec, and to the timing in its manifest, on every cycle.
pub fn verify(spec: &Spec, design: &Design, plan: &Plan) -> Result<Report, Error> {
    check_size(&design.manifest.ports)?;
    if let Some(reason) = design.too_large_to_check() {
        return Err(Error::TooLarge(reason));
    }
    let wanted = design.manifest.image.as_ref().map_or(0, |image| image.bytes);
    if design.image.len() != wanted {
        return Err(Error::Weights { wanted, found: design.image.len() });
    }
    // Nothing in the subset reads another file, so the key covers all that the simulator sees.
    let probes = match &design.vhdl {
        Some(vhdl) => nngen_subset::check_vhdl(vhdl).map(|()| Vec::new())?,
        None => present_probes(design)?,
    };
    let simulate = || match design.manifest.bus {
        Some(map) => simulate_bus(spec, design, map, plan),
        None => simulate(spec, design, &probes, plan),
    };
    let mut fresh = None;
    let entry = cache::entry("verified", &key(spec, design, plan)?, |entry| {
        let report = fresh.insert(simulate()?);
        Ok::<_, Error>(entry.write("report.json", serde_json::to_vec(report).expect("a report is plain data"))?)
    })?;
    let stored = || serde_json::from_slice(&std::fs::read(entry.join("report.json")).ok()?).ok();
    match fresh.or_else(|| stored().map(|report| Report { reused: true, ..report })) {
        Some(report) => Ok(report),
        None => simulate(),
    }
}

fn key(spec: &Spec, design: &Design, plan: &Plan) -> Result<String, Error> {
    // Another build of this program may check more, under the same version number.
    let program = std::env::current_exe().and_then(|path| path.metadata()?.modified()).ok();
    let simulator = if design.vhdl.is_some() { Tool::GHDL } else { Tool::VERILATOR }.fingerprint()?;
    let settings = format!("{program:?} {simulator} {} {:?} {}", plan.seed, plan.random, plan.allows_valid_in_reset);
    let rows: Vec<u8> = plan.rows.iter().flat_map(|row| design.manifest.ports.pack_inputs(row)).collect();
    let models = design.models.as_deref().unwrap_or_default();
    let texts = [&settings, &spec.to_toml(), design.source(), models, &design.manifest.to_json()];
    Ok(cache::key(texts.map(str::as_bytes).into_iter().chain([&rows[..], &design.image])))
}

/// Checks the Verilog's text. A file that was written by hand may lack the wires of a probe.
fn present_probes(design: &Design) -> Result<Vec<Probe>, Error> {
    let widths = nngen_subset::check(&design.verilog, design.models.as_deref().unwrap_or_default())?;
    let width = |wire: &str| widths.get(&(design.manifest.ports.module.as_str(), wire)).map(|&bits| bits as usize);
    let is_present = |probe: &&Probe| {
        width(&probe.valid) == Some(1)
            && probe.lanes > 0
            && probe.element_bits > 0
            && width(&probe.data) == probe.lanes.checked_mul(probe.element_bits)
    };
    Ok(design.manifest.probes.iter().filter(is_present).cloned().collect())
}

fn simulate(spec: &Spec, design: &Design, probes: &[Probe], plan: &Plan) -> Result<Report, Error> {
    let manifest = &design.manifest;
    let (episodes, coverage) = samples::choose(spec, manifest, plan, Allowance::of(manifest));
    let script = Script { design, episodes: &episodes, window: spec.window, seed: plan.seed };
    let pins = wires::pins(manifest);
    let checks_valid_in_reset = manifest.options.interface == Interface::Axis && !plan.allows_valid_in_reset;
    let steps = |visit: &mut dyn FnMut(&Step) -> ControlFlow<()>| {
        let mut wires = Wires::new(&pins, checks_valid_in_reset);
        let _ = cycles::play(script, |cycle| visit(&wires.step(cycle)));
    };
    let bench = Bench::new(design, &pins, &steps, probes);
    let outcome = bench.run()?;
    let inside = layers::compare(spec, manifest, (probes, &outcome.beats), &episodes, &spans(script));
    let mismatch = match (inside, &outcome.difference) {
        (Err(Error::Mismatch(mismatch)), _) => *mismatch,
        (_, Some(observed)) => explain::on_ports(script, &pins, observed),
        (inside, None) => {
            let (module, layers) =
                (manifest.ports.module.clone(), probes.iter().map(|probe| probe.signal.clone()).collect());
            let (latency, interval, cycles) = (manifest.latency, manifest.interval, bench.cycles);
            return inside.map(|()| Report {
                module,
                latency,
                interval,
                cycles,
                coverage,
                layers,
                bus: None,
                reused: false,
            });
        }
    };
    let observed = outcome.difference.as_ref().filter(|_| mismatch.layer.is_none());
    Err(with_waveform(mismatch, &bench, observed, plan))
}

fn simulate_bus(spec: &Spec, design: &Design, map: RegisterMap, plan: &Plan) -> Result<Report, Error> {
    let manifest = &design.manifest;
    let allowance = Allowance::of(manifest).on_bus(bus::cycles_a_sample(manifest, map));
    let ((episodes, coverage), pins) = (samples::choose(spec, manifest, plan, allowance), bus::pins(manifest, map.bus));
    let traffic = bus::Traffic { design, map, window: spec.window, pins: &pins, episodes: &episodes, seed: plan.seed };
    let steps = |visit: &mut dyn FnMut(&Step) -> ControlFlow<()>| traffic.steps(visit);
    let bench = Bench::new(design, &pins, &steps, &[]);
    if let Some(observed) = bench.run()?.difference {
        return Err(with_waveform(traffic.explain(&observed), &bench, Some(&observed), plan));
    }
    let (module, latency, interval) = (manifest.ports.module.clone(), manifest.latency, manifest.interval);
    let (cycles, bus) = (bench.cycles, Some(map.bus));
    Ok(Report { module, latency, interval, cycles, coverage, layers: Vec::new(), bus, reused: false })
}

/// Failing to keep the waveform must not hide the mismatch.
fn with_waveform(mut mismatch: Mismatch, bench: &Bench, observed: Option<&Observed>, plan: &Plan) -> Error {
    match plan.waveform.map(|path| bench.trace(mismatch.cycle, observed, path).map(|()| path.to_owned())).transpose() {
        Ok(path) => mismatch.waveform = path,
        Err(error) => mismatch.waveform_error = Some(error.to_string()),
    }
    Error::Mismatch(mismatch.into())
}

/// The cycles of each episode, between its reset and the next.
fn spans(script: Script) -> Vec<Range<u64>> {
    let mut spans: Vec<Range<u64>> = Vec::new();
    let _ = cycles::play(script, |cycle| {
        let end = cycle.number + u64::from(cycle.count);
        match spans.last_mut() {
            _ if cycle.rst => {}
            Some(span) if span.end == cycle.number => span.end = end,
            _ => spans.push(cycle.number..end),
        }
        ControlFlow::<()>::Continue(())
    });
    spans
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "verified {}: equal to the reference on all {} cycles", self.module, self.cycles)?;
        if self.latency > 0 {
            write!(f, " (latency {}, interval {}), with idle gaps and resets", self.latency, self.interval)?;
        }
        if let Some(bus) = self.bus {
            write!(f, ", over {bus} with stalls, bad addresses and aborted transfers")?;
        }
        if self.reused {
            f.write_str("; unchanged since it last passed")?;
        }
        if !self.layers.is_empty() {
            write!(f, "\ncompared inside it too: {}", nngen_spec::listed(self.layers.iter().cloned(), ", ", 16))?;
        }
        write!(f, "\n{}", self.coverage)
    }
}
