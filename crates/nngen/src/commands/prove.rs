//! `nngen prove`.

use std::path::PathBuf;

use anyhow::Context;
use nngen::spec::{Network, Window};
use nngen::{Interface, Language, Ports, Spec, ToolError};
use nngen_driver::compile_certified;
use nngen_prove::{Error, Verdict};

use super::circuit::Circuit;
use super::with_spinner;

#[derive(clap::Args)]
pub struct Args {
    /// The spec, a TOML file
    spec: PathBuf,
    /// Check this file in place of a fresh one; without circuit options, they come from the JSON beside it
    #[arg(long, value_name = "FILE")]
    verilog: Option<PathBuf>,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    circuit: Circuit,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    let mut spec = nngen::spec::load(&args.spec)?;
    if args.verilog.is_none() && spec.window != Window::default() {
        eprintln!(
            "note: this is about the circuit with a result for every sample; the counter that picks the windows is left to `nngen verify`"
        );
        spec = Spec::new(Network { window: Window::default(), ..spec.into_network() })?;
    }
    if let Some(gap) = nngen_prove::too_wide(&Ports::of(&spec)) {
        return report(&Verdict::NotProved(gap), args.json);
    }
    let options = args.circuit.options();
    let is_unrolled = args.circuit.board.is_none()
        && options.interval.is_none()
        && options.interface == Interface::Parallel
        && options.language == Language::Verilog
        && options.bus.is_none()
        && !options.reloadable;
    let given = match &args.verilog {
        Some(path) => Some(args.circuit.read_design(&spec, path)?),
        None if is_unrolled => None,
        None => Some(args.circuit.design(&spec)?),
    };
    if let Some(gap) = given.as_ref().and_then(|design| nngen_prove::out_of_reach(&design.manifest)) {
        return report(&Verdict::NotProved(gap), args.json);
    }
    let options = given.as_ref().map_or(&options, |design| &design.manifest.options);
    let (fresh, certificate) = with_spinner("compiling", || compile_certified(&spec, options))?;
    let design = given.unwrap_or(fresh);
    match (with_spinner("proving", || nngen_prove::prove(&spec, &design, certificate.as_ref())), &args.verilog) {
        (Err(Error::Tool(error @ ToolError::Failed { .. })), Some(path)) => {
            Err(error).with_context(|| format!("Yosys cannot read {} (design.v below)", path.display()))
        }
        (verdict, _) => report(&verdict?, args.json),
    }
}

fn report(verdict: &Verdict, json: bool) -> anyhow::Result<()> {
    let text = if json { serde_json::to_string_pretty(verdict)? } else { verdict.to_string() };
    if let Verdict::Proved(_) = verdict {
        println!("{text}");
        return Ok(());
    }
    if json {
        super::print_failure(text);
    }
    anyhow::bail!("{verdict}")
}
