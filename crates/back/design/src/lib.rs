//! What every circuit has in common: its options, its ports and their protocols, and its manifest.

mod block;
mod bus;
mod design;
mod frame;
mod handshake;
mod identity;
mod image;
mod manifest;
mod options;
mod ports;
mod registers;
mod template;

pub use block::Block;
pub use bus::{Bus, BusPort};
pub use design::Design;
pub use frame::{Boundary, Frame};
pub use handshake::{Handshake, Intake, Pace};
pub use identity::{canonical_text, identity, identity_of_shape};
pub use image::{Image, Shape};
pub use manifest::{LayerUse, Manifest, Probe};
pub use nngen_rtl::Language;
pub use nngen_target::Part;
pub use options::*;
pub use ports::{LOAD_PORTS, Port, PortType, Ports};
pub use registers::{Control, Entry, Register, RegisterMap, Status};
pub use template::render;
