//! FPGAs as data, and the one model of what logic costs on them and how long it takes.

mod cost;
mod family;
mod part;
mod timing;

pub use cost::{Cost, Price};
pub use family::{BlockRam, Delays, Family, Vendor};
pub use part::{Part, Target};
pub use timing::{Time, Timing};
