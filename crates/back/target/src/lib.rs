//! FPGAs as data, and the one model of what logic costs on them and how long it takes.

mod cost;
mod family;
mod part;
mod timing;

pub use cost::{Cost, Price};
pub use family::{AdderCosts, BlockRam, Delays, Family, Vendor};
pub use part::{Part, Target, UnknownPart};
pub use timing::{Time, Timing};
