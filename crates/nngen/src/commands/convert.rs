//! `nngen convert`.

use std::path::PathBuf;

use nngen::{Options, Spec};
use nngen_spec::{counted, quoted};
use nngen_train::convert::{self, Converted};

#[derive(clap::Args)]
pub struct Args {
    /// The spec, a TOML file
    spec: PathBuf,
    /// The kind of neuron to rewrite it in
    #[arg(long, value_name = "KIND")]
    to: Kind,
    /// The spec to write
    #[arg(short, long, value_name = "SPEC")]
    output: PathBuf,
    /// With --to kobylarz-bradley: look for fewer and shorter terms
    #[arg(long)]
    compact: bool,
    /// Print JSON in place of the summary
    #[arg(long)]
    json: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Kind {
    Tlu,
    KobylarzBradley,
}

/// The size of one form of the network.
#[derive(serde::Serialize)]
struct Form {
    neurons: usize,
    estimated_cells: usize,
}

impl Form {
    fn of(spec: &Spec) -> anyhow::Result<Self> {
        let neurons = spec.order().iter().map(|&id| spec.signal(id).len()).sum();
        Ok(Self { neurons, estimated_cells: nngen::compile(spec, &Options::default())?.manifest.estimated_cells })
    }
}

pub fn run(args: Args) -> anyhow::Result<()> {
    let original = nngen_spec::load(&args.spec)?;
    let mut outputs = nngen_tools::Outputs::apart_from(original.files());
    outputs.check(&args.output)?;
    let (Converted { spec, unchanged }, before, after) = super::with_spinner("converting", || {
        let converted = match args.to {
            Kind::Tlu => convert::to_tlu(&original)?,
            Kind::KobylarzBradley => convert::to_kobylarz_bradley(&original, args.compact)?,
        };
        let (before, after) = (Form::of(&original)?, Form::of(&converted.spec)?);
        anyhow::Ok((converted, before, after))
    })?;
    outputs.add(&args.output, spec.to_toml())?;
    outputs.commit()?;
    if args.json {
        let report =
            serde_json::json!({ "spec": args.output, "before": before, "after": after, "unchanged": unchanged });
        println!("{report:#}");
        return Ok(());
    }
    println!("wrote {}", args.output.display());
    for (path, form) in [(&args.spec, before), (&args.output, after)] {
        let (neurons, cells) = (counted(form.neurons, "neuron"), counted(form.estimated_cells, "cell"));
        println!("{}: {neurons}, about {cells}", path.display());
    }
    if let Some(first) = unchanged.first() {
        eprintln!(
            "note: {} with no such form stayed unchanged, such as {}",
            counted(unchanged.len(), "signal"),
            quoted(first)
        );
    }
    Ok(())
}
