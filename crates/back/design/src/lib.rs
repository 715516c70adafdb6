//! What every circuit has in common: its options, its ports and their protocols, and its manifest.

mod block;
mod design;
mod frame;
mod handshake;
mod manifest;
mod options;
mod ports;
mod template;

pub use block::Block;
pub use design::Design;
pub use frame::{Boundary, Frame};
pub use handshake::{Handshake, Intake, Pace};
pub use manifest::{LayerUse, Manifest, Probe};
pub use nngen_rtl::Language;
pub use nngen_target::Part;
pub use options::*;
pub use ports::{Port, PortType, Ports};
pub use template::render;
