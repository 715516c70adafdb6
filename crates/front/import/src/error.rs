//! Why a model cannot be imported.

use std::sync::Arc;

use nngen_spec::listed;

#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    #[error("not an ONNX or TensorFlow Lite model: {0}")]
    NotModel(&'static str),
    #[error("tensor {name:?}: {cause}")]
    Tensor { name: String, cause: String },
    #[error("{node}: {cause}")]
    Node { node: String, cause: String },
    /// The model does not state this input's precision. It needs a type, or calibration rows.
    #[error("the input {name:?} is floating-point, and no quantizer reads it")]
    FloatInput { name: String },
    /// Something in the model has no exact form in integers. It needs calibration rows.
    #[error("{node} {cause}")]
    Float { node: String, cause: &'static str },
    #[error(
        "{problem}; choose among {} with --head NAME",
        listed(heads.iter().map(|name| format!("{name:?}")), ", ", 12)
    )]
    Head { problem: String, heads: Vec<String> },
    #[error(
        "even at {bits} bits the spec agrees with the model on only {:.2}% of {rows}; give more rows, that cover \
         every input's range, or accept less with --agreement or --bits",
        100.0 * reached
    )]
    Disagrees { bits: u32, reached: f64, rows: String },
    #[error("{0}")]
    Invalid(String),
    #[error(transparent)]
    Table(Arc<nngen_table::Error>),
}

impl Error {
    pub(crate) fn tensor(name: &str, cause: impl Into<String>) -> Self {
        Error::Tensor { name: name.into(), cause: cause.into() }
    }
}

impl From<nngen_table::Error> for Error {
    fn from(error: nngen_table::Error) -> Self {
        Error::Table(Arc::new(error))
    }
}
