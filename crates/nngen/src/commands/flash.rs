//! `nngen flash`.

use std::path::PathBuf;

use anyhow::ensure;
use nngen_board::{Board, Built, Family, Programmer};

use super::build::{BuildArgs, PinsArg, summary};

#[derive(clap::Args)]
pub struct Args {
    /// A spec, which is built first unless it has been; or the bitstream of an earlier build
    #[arg(value_name = "SPEC")]
    source: PathBuf,
    #[command(flatten)]
    pins: PinsArg,
    #[command(flatten)]
    build: BuildArgs,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    let target = args.build.target(args.pins.pins.as_deref())?;
    let board = &target.board;
    let programmer = Programmer::of(board)?;
    let built = if Family::is_bitstream(&args.source) {
        Built::load(&args.source)?
    } else {
        let built = args.build.build(&nngen::spec::load(&args.source)?, &target, &[])?;
        print!("{}", summary(&built));
        built
    };
    check_wiring(&built, board)?;
    // The weights go first, so that the new design finds them when it starts.
    let weights = built.flash_image().map(|path| Programmer::of_weights(board).map(|programmer| (programmer, path)));
    for (programmer, path) in weights.transpose()?.into_iter().chain([(programmer, built.bitstream())]) {
        super::with_spinner("programming", || programmer.flash(&path))?;
        println!("programmed {} with {}", board.name, path.display());
    }
    print_replug(board);
    Ok(())
}

/// Another board's bitstream could drive pins that this one drives too.
pub fn check_wiring(built: &Built, board: &Board) -> anyhow::Result<()> {
    ensure!(
        built.suits(board),
        "{} was built for {}, whose part or pins are not those of {}; build it again",
        built.bitstream().display(),
        built.record.board.name,
        board.name
    );
    Ok(())
}

pub fn print_replug(board: &Board) {
    if board.needs_replug {
        println!("unplug the board and plug it in again before `nngen run`, to get its serial port back");
    }
}
