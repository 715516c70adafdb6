//! Checks a circuit against the reference in Verilator.
//!
//! `samples` chooses the inputs and has the reference answer them, `cycles` turns them into what every port must show
//! on every cycle, and `bench` plays that into the Verilog.

mod bench;
mod cycles;
mod mismatch;
mod samples;

use std::fmt;
use std::path::Path;

use nngen_design::Design;
use nngen_spec::{Int, Spec};
use nngen_tools::{Tool, cache};
use serde::{Deserialize, Serialize};

use bench::Bench;
pub use mismatch::{Difference, Mismatch, Value};
pub use samples::{Coverage, EXHAUSTIVE_BITS};

/// A few hundred samples of this size must fit in memory.
const MOST_PORT_BITS: usize = 1 << 18;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Tool(#[from] nngen_tools::Error),
    #[error("{0}")]
    Mismatch(Box<Mismatch>),
    #[error("the simulation ended before its last cycle:\n{0}")]
    EndedEarly(String),
    #[error("the design is too large to simulate: {0}")]
    TooLarge(String),
    #[error("{0}")]
    Ambiguous(#[from] nngen_subset::Refusal),
}

/// What to check, beyond what is always checked.
#[derive(Clone, Copy, Debug, Default)]
pub struct Plan<'a> {
    /// The user's samples, played in order after a reset: one value for each input element.
    pub rows: &'a [Vec<Int>],
    pub seed: u64,
    /// How many random samples; by default, as many as take a few seconds.
    pub random: Option<usize>,
    /// Where a mismatch leaves its waveform.
    pub waveform: Option<&'a Path>,
}

/// What a design that passed was checked on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Report {
    pub module: String,
    pub latency: u32,
    pub interval: u32,
    pub cycles: u64,
    #[serde(flatten)]
    pub coverage: Coverage,
    /// Whether the very same check had passed before, and was not run again.
    pub reused: bool,
}

/// Holds the design's Verilog to the spec, and to the timing in its manifest, on every cycle.
pub fn verify(spec: &Spec, design: &Design, plan: &Plan) -> Result<Report, Error> {
    let bits = design.manifest.ports.input_bits() + design.manifest.ports.output_bits();
    let too_wide = || format!("its inputs and outputs have {bits} bits, and the limit is {MOST_PORT_BITS}");
    if let Some(reason) = design.too_large_to_check().or((bits > MOST_PORT_BITS).then(too_wide)) {
        return Err(Error::TooLarge(reason));
    }
    // Nothing in the subset reads another file, so the key covers all that Verilator sees.
    nngen_subset::check(&design.verilog, "")?;
    let mut fresh = None;
    let entry = cache::entry("verified", &key(spec, design, plan)?, |entry| {
        let report = fresh.insert(simulate(spec, design, plan)?);
        Ok::<_, Error>(entry.write("report.json", serde_json::to_vec(report).expect("a report is plain data"))?)
    })?;
    let stored = || serde_json::from_slice(&std::fs::read(entry.join("report.json")).ok()?).ok();
    match fresh.or_else(|| stored().map(|report| Report { reused: true, ..report })) {
        Some(report) => Ok(report),
        None => simulate(spec, design, plan),
    }
}

fn key(spec: &Spec, design: &Design, plan: &Plan) -> Result<String, Error> {
    // Another build of this program may check more, under the same version number.
    let program = std::env::current_exe().and_then(|path| path.metadata()?.modified()).ok();
    let settings = format!("{program:?} {} {} {:?}", Tool::VERILATOR.fingerprint()?, plan.seed, plan.random);
    let rows: Vec<u8> = plan.rows.iter().flat_map(|row| design.manifest.ports.pack_inputs(row)).collect();
    let texts = [&settings, &spec.to_toml(), &design.verilog, &design.manifest.to_json()];
    Ok(cache::key(texts.map(String::as_bytes).into_iter().chain([rows.as_slice()])))
}

fn simulate(spec: &Spec, design: &Design, plan: &Plan) -> Result<Report, Error> {
    let manifest = &design.manifest;
    let (episodes, coverage) = samples::choose(spec, manifest, plan);
    let cycles = Bench::new(design, &episodes, plan.seed).run(plan.waveform)?;
    let module = manifest.ports.module.clone();
    Ok(Report { module, latency: manifest.latency, interval: manifest.interval, cycles, coverage, reused: false })
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "verified {}: equal to the reference on all {} cycles", self.module, self.cycles)?;
        if self.latency > 0 {
            write!(f, " (latency {}, interval {}), with idle gaps and resets", self.latency, self.interval)?;
        }
        if self.reused {
            f.write_str("; unchanged since it last passed")?;
        }
        write!(f, "\n{}", self.coverage)
    }
}
