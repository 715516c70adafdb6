//! VHDL, under GHDL.

use std::fs::File;

use nngen_tools::{Scratch, Tool};

use super::{Bench, Observed, PowerUp, WAVEFORM};
use crate::Error;

const TESTBENCH: &str = include_str!("../../hdl-templates/testbench.vhd.tera");
/// GHDL can only trace from the first cycle on.
const MOST_TRACED_CYCLES: u64 = 20_000;

pub fn run(bench: &Bench, vhdl: &str) -> Result<Option<Observed>, Error> {
    let log = simulate(bench, vhdl, bench.cycles, &[], &Scratch::new()?)?;
    // Registers start undefined, which stands for every value.
    bench.verdict(log, bench.cycles, PowerUp::Random)
}

pub fn trace(bench: &Bench, vhdl: &str, cycle: u64, scratch: &Scratch) -> Result<(), Error> {
    if cycle > MOST_TRACED_CYCLES {
        return Err(Error::TooLarge(format!("GHDL would trace all {cycle} cycles")));
    }
    simulate(bench, vhdl, cycle + 1, &[&format!("--vcd={WAVEFORM}")], scratch).map(drop)
}

fn simulate(bench: &Bench, vhdl: &str, cycles: u64, flags: &[&str], folder: &Scratch) -> Result<String, Error> {
    let testbench = nngen_design::render(TESTBENCH, &bench.context());
    let models = bench.design.models.as_deref().map(|models| ("models.vhd", models));
    let sources: Vec<_> = models.into_iter().chain([("design.vhd", vhdl), ("testbench.vhd", &testbench)]).collect();
    sources.iter().try_for_each(|(name, text)| folder.write(name, text))?;
    let ghdl = |command| Tool::GHDL.job().map(|job| job.args([command, "--std=08"]).inside(folder.path()));
    ghdl("-a")?.args(sources.iter().map(|(name, _)| name)).limit(bench.time_limit()).run()?;

    let steps = folder.join("steps");
    let written = File::create(&steps).and_then(|file| bench.write_steps(cycles, file));
    written.map_err(nngen_tools::Error::io("write", &steps))?;
    // numeric_std warns of each undefined operand before the first reset.
    let run = ghdl("--elab-run")?.arg(bench.top()).args(["--ieee-asserts=disable", "--max-stack-alloc=0"]);
    Ok(run.args(flags).limit(100 * bench.time_limit()).run()?)
}
