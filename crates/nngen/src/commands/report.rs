//! `nngen report`.

use std::path::{Path, PathBuf};

use nngen::Ports;
use nngen_report::Report;

#[derive(clap::Args)]
pub struct Args {
    /// The spec, a TOML file
    spec: PathBuf,
    /// The page to write, or a folder for NAME.html [default: build/NAME/NAME.html]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Print the page's facts as JSON in place of its path
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    let spec = nngen::spec::load(&args.spec)?;
    let report = super::with_spinner("compiling it every way", || Report::of(&spec))?;
    let name = Ports::of(&spec).module;
    let path = match args.output {
        Some(path) if !path.is_dir() && !path.to_string_lossy().ends_with('/') => path,
        folder => folder.unwrap_or_else(|| Path::new("build").join(&name)).join(format!("{name}.html")),
    };
    nngen_tools::write_file(&path, report.to_html(), &[&args.spec])?;
    if args.json {
        println!("{}", serde_json::to_string_pretty(&report)?);
    } else {
        println!("wrote {}", path.display());
    }
    Ok(())
}
