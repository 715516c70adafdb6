//! Builds the `nngen` command for the wheel. Maturin builds either an extension or a command, but it can pack what a
//! build script leaves in `OUT_DIR`.

use std::env::var;
use std::error::Error;
use std::path::PathBuf;
use std::process::Command;

fn main() -> Result<(), Box<dyn Error>> {
    if !cfg!(feature = "wheel") {
        println!("cargo::rerun-if-changed=build.rs");
        return Ok(());
    }
    // A file that never exists, so that the inner Cargo is always asked whether the command is fresh.
    println!("cargo::rerun-if-changed=always");
    let (out, target, profile) = (PathBuf::from(var("OUT_DIR")?), var("TARGET")?, var("PROFILE")?);
    let other_target = (target != var("HOST")?).then_some(target);
    let mut cargo = Command::new(var("CARGO")?);
    // The outer Cargo holds the lock on the usual target folder.
    cargo.args(["build", "--locked", "--package", "nngen", "--target-dir"]).arg(out.join("target"));
    cargo.args(other_target.iter().flat_map(|target| ["--target", target]));
    if !cargo.args((profile == "release").then_some("--release")).status()?.success() {
        return Err("the nngen command did not build".into());
    }
    let command = if var("CARGO_CFG_TARGET_OS")? == "windows" { "nngen.exe" } else { "nngen" };
    // Installers put what is in this folder of a wheel on the PATH.
    let scripts = out.join(concat!("nngen-", env!("CARGO_PKG_VERSION"), ".data")).join("scripts");
    std::fs::create_dir_all(&scripts)?;
    let built = out.join("target").join(other_target.unwrap_or_default()).join(profile);
    std::fs::copy(built.join(command), scripts.join(command))?;
    Ok(())
}
