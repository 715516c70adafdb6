//! `nngen schema`.

use std::io::Write;

#[derive(clap::Args)]
pub struct Args {}

pub fn run(_args: Args) -> anyhow::Result<()> {
    Ok(std::io::stdout().write_all(nngen_spec::SCHEMA.as_bytes())?)
}
