//! What every circuit has in common: ports, names, parts, the manifest and the module frame.

mod manifest;
mod options;

pub use manifest::*;
pub use options::*;
