//! Columns as a spec's inputs and outputs.

mod category;
mod element;
mod expected;
mod inputs;
mod locate;
mod recent;
mod scale;
mod score;
mod shown;
mod value;
mod writer;

pub use expected::Expected;
pub use inputs::Inputs;
pub use score::{Accuracy, Deviation, Score};
pub use value::Value;
pub use writer::Writer;
