//! Compiles trained neurons to small, verified Verilog for iCE40 FPGAs.
//!
//! ```
//! use nngen::{Options, Timing};
//!
//! let text = r#"
//!     outputs = ["y"]
//!     inputs = { a = "bit", b = "bit" }
//!     neurons.y = { kind = "kobylarz-bradley", terms = [[1, "a"], [1, "b"], [-2, "a", "b"]] }
//! "#;
//! let spec = nngen::spec::parse(text, "parity.toml")?;
//! let design = nngen::compile(&spec, &Options { timing: Timing::Combinational, ..Options::default() })?;
//! assert!(design.verilog.contains("module parity ("));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # From a build script
//!
//! With `nngen` under `[build-dependencies]`, this `build.rs` keeps `OUT_DIR/triage.v` up to date:
//!
//! ```no_run
#![doc = include_str!("../examples/build_script.rs")]
//! ```

use std::path::{Path, PathBuf};

pub use nngen_design::{Bus, Design, Effort, Interface, Language, Manifest, Options, Part, Port, Ports, Style, Timing};
pub use nngen_driver::{Budget, Error, compile, fit, with_progress};
pub use nngen_firmware::Error as HeaderError;
pub use nngen_reference as reference;
pub use nngen_spec::{self as spec, Spec};
pub use nngen_tools::Error as ToolError;
pub use nngen_verify as verify;

/// Writes `NAME.v` (or `NAME.vhd`) and `NAME.json` into a folder, with any models of primitives, all or none, and gives
/// those two paths. None may be one of `inputs`.
pub fn write(design: &Design, folder: &Path, inputs: &[&Path]) -> Result<[PathBuf; 2], ToolError> {
    write_with(design, &[], folder, inputs)
}

/// The text of `NAME.h`: the network in C, and a driver if the design is behind a bus.
pub fn header(spec: &Spec, manifest: &Manifest) -> Result<String, HeaderError> {
    let name = &manifest.ports.module;
    let driver = manifest.bus.map(|map| nngen_bus::driver(manifest, map, &nngen_firmware::prefix(name)));
    nngen_firmware::header(spec, name, &driver.unwrap_or_default())
}

/// As [`write()`], with more files, each a path and its text.
pub fn write_with(
    design: &Design,
    others: &[(PathBuf, String)],
    folder: &Path,
    inputs: &[&Path],
) -> Result<[PathBuf; 2], ToolError> {
    let [source, json] = [design.manifest.options.language.extension(), "json"]
        .map(|extension| folder.join(format!("{}.{extension}", design.manifest.ports.module)));
    let mut outputs = nngen_tools::Outputs::apart_from(inputs);
    outputs.add(&source, design.source())?;
    if let Some(models) = &design.models {
        let extension = design.manifest.options.language.extension();
        outputs.add(&folder.join(format!("{}_models.{extension}", design.manifest.ports.module)), models)?;
    }
    if design.manifest.image.is_some() {
        outputs.add(&json.with_extension("weights"), &design.image)?;
    }
    outputs.add(&json, design.manifest.to_json())?;
    others.iter().try_for_each(|(path, text)| outputs.add(path, text))?;
    outputs.commit()?;
    Ok([source, json])
}
