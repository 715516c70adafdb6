//! `nngen compile`.

use std::path::{Path, PathBuf};

use nngen::spec::counted;
use nngen::{Manifest, Timing};

use super::circuit::Circuit;

#[derive(clap::Args)]
pub struct Args {
    /// The spec, a TOML file
    spec: PathBuf,
    /// The folder for NAME.v and NAME.json [default: build/NAME]
    #[arg(short, long, value_name = "DIR")]
    output: Option<PathBuf>,
    /// Print NAME.json in place of the summary
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    circuit: Circuit,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    let spec = nngen::spec::load(&args.spec)?;
    let design = args.circuit.design(&spec)?;
    let manifest = &design.manifest;
    let folder = args.output.unwrap_or_else(|| Path::new("build").join(&manifest.ports.module));
    let [verilog, json] = nngen::write(&design, &folder, &args.circuit.files(&spec))?;
    if args.json {
        print!("{}", manifest.to_json());
    } else {
        println!("wrote {} and {}\n{}", verilog.display(), json.display(), summary(manifest));
    }
    if let Timing::Clock(wanted) = manifest.options.timing
        && manifest.options.timing != Timing::FASTEST
        && manifest.estimated_mhz < wanted
    {
        let cause = match manifest.limiting_loop.as_slice() {
            [] => "no pipeline is faster on this part".to_owned(),
            signals => format!("the loop through {} must close in one cycle", signals.join(", ")),
        };
        eprintln!("warning: about {:.1} MHz, short of the {wanted} asked for: {cause}", manifest.estimated_mhz);
    }
    Ok(())
}

fn summary(manifest: &Manifest) -> String {
    let part = manifest.options.part;
    let rams = match manifest.estimated_rams {
        0 => String::new(),
        rams => format!(", {}", counted(rams, "block RAM")),
    };
    let timing = match manifest.options.timing {
        Timing::Combinational => "combinational".to_owned(),
        _ => format!("latency {}, interval {}", manifest.latency, manifest.interval),
    };
    let (cells, mhz) = (counted(manifest.estimated_cells, "cell"), manifest.estimated_mhz);
    let speed = if mhz < 0.1 { "under 0.1".to_owned() } else { format!("{mhz:.1}") };
    format!("{timing}; estimated {cells}{rams}, {speed} MHz on the {part}")
}
