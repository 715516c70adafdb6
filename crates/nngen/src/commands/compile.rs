//! `nngen compile`.

use std::path::{Path, PathBuf};

use nngen::spec::counted;
use nngen::{Language, Manifest, Timing};

use super::circuit::Circuit;

#[derive(clap::Args)]
pub struct Args {
    /// The spec, a TOML file
    spec: PathBuf,
    /// The folder for NAME.v and NAME.json [default: build/NAME]
    #[arg(short, long, value_name = "DIR")]
    output: Option<PathBuf>,
    /// Also write NAME.h for firmware, or the self-checking NAME_tb.v
    #[arg(long, value_name = "FILES", value_delimiter = ',')]
    with: Vec<Extra>,
    /// Print NAME.json in place of the summary
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    circuit: Circuit,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Extra {
    C,
    Testbench,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    let spec = nngen::spec::load(&args.spec)?;
    anyhow::ensure!(
        !args.with.contains(&Extra::Testbench) || args.circuit.options().language == Language::Verilog,
        "the testbench is Verilog, and would not check the VHDL; `nngen verify --language vhdl` does"
    );
    let mut design = args.circuit.design(&spec)?;
    let name = design.manifest.ports.module.clone();
    let (folder, mut extras) = (args.output.unwrap_or_else(|| Path::new("build").join(&name)), Vec::new());
    if args.with.contains(&Extra::C) {
        extras.push((folder.join(format!("{name}.h")), nngen::header(&spec, &design.manifest)?));
    }
    if args.with.contains(&Extra::Testbench) {
        let standalone = super::with_spinner("choosing vectors", || nngen::verify::standalone(&spec, &design));
        extras.push((folder.join(format!("{name}_tb.v")), standalone.testbench));
        design.verilog = standalone.design;
    }
    let [source, json] = nngen::write_with(&design, &extras, &folder, &args.circuit.files(&spec))?;
    let manifest = &design.manifest;
    if args.json {
        print!("{}", manifest.to_json());
    } else {
        let extras: String = extras.iter().map(|(path, _)| format!(", {}", path.display())).collect();
        println!("wrote {}{extras} and {}\n{}", source.display(), json.display(), summary(manifest));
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
