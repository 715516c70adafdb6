//! `nngen load`.

use std::path::{Path, PathBuf};

use anyhow::Context;
use nngen::Ports;
use nngen_board::{Board, Built, Family, Programmer};

use super::flash::{check_wiring, print_replug};

#[derive(clap::Args)]
pub struct Args {
    /// The retrained spec, a TOML file
    spec: PathBuf,
    /// The bitstream on the board, from `build --reloadable` [default: the one in build/NAME, or in -o]
    #[arg(long, value_name = "FILE", conflicts_with = "output")]
    bitstream: Option<PathBuf>,
    /// The folder of that build
    #[arg(short, long, value_name = "DIR")]
    output: Option<PathBuf>,
    /// The board, if it is programmed otherwise than the one that was built for
    #[arg(long)]
    board: Option<String>,
    /// Replace the weights only in the build's folder, where `run --simulate` finds them
    #[arg(long)]
    simulate: bool,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    let spec = nngen::spec::load(&args.spec)?;
    let folder = args.output.unwrap_or_else(|| Path::new("build").join(Ports::of(&spec).module));
    let built = Built::load(&args.bitstream.map_or_else(|| only_bitstream(&folder), Ok)?)?;
    let board = args.board.as_deref().map(Board::find).transpose()?.unwrap_or(built.record.board.clone());
    check_wiring(&built, &board)?;
    let programmer = (!args.simulate).then(|| Programmer::of_weights(&board)).transpose()?;
    let inputs: Vec<&Path> =
        spec.files().iter().map(PathBuf::as_path).chain(args.board.as_deref().map(Path::new)).collect();
    let built = super::with_compile_progress(|| nngen_board::reload(&spec, built, &inputs))?;
    let weights = built.flash_image().expect("a reloadable build has weights");
    println!("wrote {} for {}", weights.display(), built.bitstream().display());
    if let Some(programmer) = programmer {
        super::with_spinner("programming", || programmer.flash(&weights))?;
        println!("programmed {} with {}", board.name, weights.display());
        print_replug(&board);
    }
    Ok(())
}

/// The build may be named after the spec that it was first made from.
fn only_bitstream(folder: &Path) -> anyhow::Result<PathBuf> {
    let files = std::fs::read_dir(folder).into_iter().flatten().flatten().map(|file| file.path());
    let mut found: Vec<_> =
        files.filter(|path| Family::is_bitstream(path) && path.with_extension("json").is_file()).collect();
    found.pop().filter(|_| found.is_empty()).with_context(|| {
        format!(
            "{} does not hold one build; name the bitstream of `nngen build --reloadable` with --bitstream",
            folder.display()
        )
    })
}
