//! The rows to learn from: those of a table, after any that are kept with a spec.

mod column;
mod identifiers;
mod read;
mod reading;
mod rows;
mod select;
mod sensors;

pub(crate) use self::column::{Column, Meaning, Reading, Value};
pub(crate) use self::read::read;
pub(crate) use self::reading::{MOST_CATEGORIES, check_numbers};
pub(crate) use self::rows::Data;
pub use self::rows::Missing;
pub use self::select::Selection;
