//! Turns scheduled logic into a family's cells.

mod ice40;
mod usage;

pub use self::ice40::pack;
