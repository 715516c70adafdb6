//! Tables as people save them, and their columns as a spec's inputs and outputs.
//!
//! [`Table`] gives cells as text, exact numbers or booleans. [`Inputs`], [`Expected`] and [`Writer`] tie its columns
//! to a spec.

mod bind;
mod error;
mod host;
mod origin;
mod read;
#[cfg(test)]
mod tests;

pub use bind::{Accuracy, Deviation, Expected, Inputs, Score, Value, Writer};
pub use error::Error;
pub use host::Host;
pub use origin::Origin;
pub use read::{
    Columns, DecimalMark, Delimiter, Options, Row, Rows, Table, is_missing, is_missing_number, parse_number,
};
