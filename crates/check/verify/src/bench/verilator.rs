//! Verilog, under Verilator.

use std::process::Stdio;

use nngen_design::Probe;
use nngen_tools::{Job, Scratch, Simulator, Speed};

use super::{Beats, Bench, Observed, Outcome, PowerUp, WAVEFORM};
use crate::Error;

const TESTBENCH: &str = include_str!("../../hdl-templates/testbench.v.tera");
const HARNESS: &str = include_str!("../../sim/verify.cpp");
/// Past this many cycles, optimising the simulator takes less time than it saves.
const LONG_RUN: u64 = 500_000;
/// The waveform of a larger design has only its ports, or it would take longer to build than the check.
const MOST_TRACED_BYTES: usize = 200_000;
const MOST_TRACED_CYCLES: u32 = 20_000;

pub fn run(bench: &Bench) -> Result<Outcome, Error> {
    let scratch = Scratch::new()?;
    let mut difference = play(bench, simulator(bench, &[])?, bench.cycles, PowerUp::Random, &scratch)?;
    let beats = sort_beats(bench.probes, &scratch.read("beats")?);
    // One random start has an even chance of suiting a register that lacks a reset.
    let manifest = &bench.design.manifest;
    let first_results = 4 * u64::from(manifest.latency + manifest.interval) + 4096;
    let start = (bench.cycles / 32 + first_results).min(bench.cycles);
    for power_up in [PowerUp::Zeros, PowerUp::Ones] {
        if difference.is_none() {
            difference = play(bench, simulator(bench, &[])?, start, power_up, &scratch)?;
        }
    }
    Ok(Outcome { difference, beats })
}

pub fn trace(bench: &Bench, cycle: u64, power_up: PowerUp, scratch: &Scratch) -> Result<(), Error> {
    let manifest = &bench.design.manifest;
    let first = cycle.saturating_sub((manifest.latency + manifest.interval + 50).min(MOST_TRACED_CYCLES).into());
    let depth = if bench.design.verilog.len() > MOST_TRACED_BYTES { "1" } else { "99" };
    let job = simulator(bench, &["--trace", "--trace-depth", depth, "--trace-max-width", "65536"])?;
    play(bench, job.args([WAVEFORM, &first.to_string()]), cycle + 1, power_up, scratch).map(drop)
}

fn simulator(bench: &Bench, flags: &[&str]) -> Result<Job, Error> {
    let mut context = bench.context();
    context["probe_bytes"] = bench.probes.iter().map(beat_bytes).collect();
    // A port of the wrong width is an error in the testbench; the design's own lint is not this check's business.
    let lenient = |text: &str| format!("/* verilator lint_off WIDTH */ /* verilator lint_off PINMISSING */ {text}");
    let strict = ["-Wwarn-WIDTH", "-Wwarn-PINMISSING", "-Werror-WIDTH", "-Werror-PINMISSING"];
    let simulator = Simulator {
        top: &bench.top(),
        verilog: &[
            ("models.v", &lenient(bench.design.models.as_deref().unwrap_or_default())),
            ("design.v", &lenient(&bench.design.verilog)),
            ("testbench.v", &nngen_design::render(TESTBENCH, &context)),
        ],
        harness: HARNESS,
        flags: &[&["--x-initial", "unique", "--x-assign", "unique"], &strict, flags].concat(),
        speed: if bench.cycles > LONG_RUN { Speed::QuickRun } else { Speed::QuickBuild },
    };
    Ok(Job::new(simulator.build()?).limit(bench.time_limit()))
}

fn play(bench: &Bench, job: Job, cycles: u64, power_up: PowerUp, folder: &Scratch) -> Result<Option<Observed>, Error> {
    let mut running = job.inside(folder.path()).stdin(Stdio::piped()).spawn()?;
    let mut pipe = running.child.stdin.take().expect("stdin is piped");
    let sizes = [power_up as usize, bench.pins.driven_bytes(), bench.pins.observed_bytes(), bench.probes.len()];
    let header = sizes.into_iter().chain(bench.probes.iter().map(beat_bytes));
    let header: Vec<u8> = header.flat_map(|size| (size as u32).to_le_bytes()).collect();
    let log = std::thread::scope(|scope| {
        // The simulator stops reading at a mismatch, which ends the writing too.
        scope.spawn(move || {
            std::io::Write::write_all(&mut pipe, &header).and_then(|()| bench.write_steps(cycles, pipe))
        });
        running.wait()
    });
    bench.verdict(log?, cycles, power_up)
}

fn beat_bytes(probe: &Probe) -> usize {
    (probe.lanes * probe.element_bits).div_ceil(8)
}

/// Each record of the log is a cycle, the number of a probe, and its data.
fn sort_beats(probes: &[Probe], mut log: &[u8]) -> Vec<Beats> {
    let mut beats = vec![Beats::default(); probes.len()];
    while let Some((cycle, rest)) = log.split_first_chunk()
        && let Some((probe, rest)) = rest.split_first_chunk()
    {
        let (probe, data) = (u32::from_le_bytes(*probe) as usize, rest);
        let (data, rest) = data.split_at(beat_bytes(&probes[probe]));
        beats[probe].cycles.push(u64::from_le_bytes(*cycle));
        beats[probe].data.extend(data);
        log = rest;
    }
    beats
}
