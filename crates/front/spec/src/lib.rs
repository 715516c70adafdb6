//! Neuron specs: the model, and its TOML form.
//!
//! ```
//! let text = r#"
//! outputs = ["both"]
//! inputs.x = "bit[2]"
//! neurons.both = { kind = "tlu", inputs = ["x"], weights = [0.1, 0.2], threshold = 0.3 }
//! "#;
//! let spec = nngen_spec::parse(text, "and.toml")?;
//! assert_eq!(spec.name, "and");
//! assert_eq!(spec.port_type(spec.outputs[0]), Some(nngen_spec::Type::BIT));
//! # Ok::<(), nngen_spec::Error>(())
//! ```

mod check;
mod error;
mod exact;
mod finish;
mod host;
mod keyword;
mod layers;
pub mod limits;
mod model;
mod names;
mod neuron;
mod number;
mod phrase;
#[cfg(any(test, feature = "random"))]
pub mod random;
mod read;
mod signal;
mod spec;
mod types;
mod write;

pub use error::{Error, explain_toml};
pub use exact::{Int, Number};
pub use finish::Nudges;
pub use host::*;
pub use keyword::Keyword;
pub use layers::{Affine, Tap, transposed};
pub use model::*;
pub use names::{Names, is_legal_name, legal_name, nearest};
pub use number::{NumberError, common_step, exact_float, format_number, parse_number};
pub use phrase::{counted, listed, quoted};
pub use read::{load, parse};
pub use spec::Spec;
pub use types::Type;
pub use write::Files;

/// The JSON Schema of specs, for editors.
pub const SCHEMA: &str = include_str!("../schema.json");

#[cfg(test)]
mod tests;
