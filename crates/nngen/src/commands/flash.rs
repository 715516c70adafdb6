//! `nngen flash`.

use std::path::PathBuf;

use anyhow::ensure;
use nngen_board::Built;

use super::build::{BuildArgs, PinsArg, summary};

#[derive(clap::Args)]
pub struct Args {
    /// A spec, which is built first unless it has been; or the NAME.bin of an earlier build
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
    let programmer = nngen_board::Programmer::of(board)?;
    let bitstream = if args.source.extension().is_some_and(|extension| extension == "bin") {
        let built_for = Built::load(&args.source)?.record.board;
        // Another board's bitstream could drive pins that this one drives too.
        ensure!(
            built_for.is_wired_like(board),
            "{} was built for {}, whose part or pins are not those of {}; build it again",
            args.source.display(),
            built_for.name,
            board.name
        );
        args.source
    } else {
        let built = args.build.build(&nngen::spec::load(&args.source)?, &target, &[])?;
        print!("{}", summary(&built));
        built.file("bin")
    };
    super::with_spinner("programming", || programmer.flash(&bitstream))?;
    println!("programmed {} with {}", board.name, bitstream.display());
    if board.needs_replug {
        println!("unplug the board and plug it in again before `nngen run`, to get its serial port back");
    }
    Ok(())
}
