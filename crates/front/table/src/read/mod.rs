//! From bytes to cells.

mod block;
mod columns;
mod dialect;
mod fault;
mod header;
mod lines;
mod marks;
mod missing;
mod number;
mod options;
mod records;
mod row;
mod table;
mod workbook;

pub use columns::Columns;
pub(crate) use header::loosely;
pub use missing::{is_missing, is_missing_number};
pub use number::parse_number;
pub(crate) use number::{Marks, boolean, is_value};
pub use options::{DecimalMark, Delimiter, Options};
pub use row::{Row, Rows};
pub use table::Table;
