//! Compiles trained neurons to small, verified Verilog for iCE40 FPGAs.

use std::path::{Path, PathBuf};

pub use nngen_design::{Design, Effort, Interface, Manifest, Options, Part, Port, Ports, Style, Timing};
pub use nngen_fold::{Budget, Error, compile, fit};
pub use nngen_reference as reference;
pub use nngen_spec::{self as spec, Spec};
pub use nngen_tools::Error as ToolError;
pub use nngen_verify as verify;

/// Writes `NAME.v` and `NAME.json` into a folder, both or neither, and gives their paths. Neither may be one of
/// `inputs`.
pub fn write(design: &Design, folder: &Path, inputs: &[&Path]) -> Result<[PathBuf; 2], ToolError> {
    let [verilog, json] =
        ["v", "json"].map(|extension| folder.join(format!("{}.{extension}", design.manifest.ports.module)));
    let mut outputs = nngen_tools::Outputs::protecting(inputs);
    outputs.add(&verilog, &design.verilog)?;
    outputs.add(&json, design.manifest.to_json())?;
    outputs.commit()?;
    Ok([verilog, json])
}
