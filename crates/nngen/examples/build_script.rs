use std::path::Path;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let path = Path::new("triage.toml");
    println!("cargo::rerun-if-changed={}", path.display());
    let spec = nngen::spec::load(path)?;
    let design = nngen::compile(&spec, &nngen::Options::default())?;
    nngen::write(&design, Path::new(&std::env::var("OUT_DIR")?), &[path])?;
    Ok(())
}
