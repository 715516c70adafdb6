//! The native part of the Python package: the reference, on arrays that stay where they are.
//!
//! The package's other functions run the `nngen` command. This one cannot, as the reference is faster than a pipe.

mod evaluator;
#[cfg(feature = "extension")]
mod extension;
mod measured;
mod number;

pub use evaluator::{Error, Evaluator};
pub use number::Number;
