//! What every circuit has in common: ports, names, parts, the manifest and the module frame.

mod frame;
mod manifest;
mod names;
mod options;
mod ports;
mod template;

pub use frame::{Contents, Control, Frame};
pub use manifest::{Design, Manifest};
pub use names::{Namer, is_keyword};
pub use options::*;
pub use ports::{Port, Ports};
pub use template::render;
