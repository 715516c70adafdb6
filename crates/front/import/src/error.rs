//! Why a model cannot be imported.

use std::sync::Arc;

#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    #[error("not an ONNX model: {0}")]
    NotOnnx(&'static str),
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
    #[error("even at {bits} bits the spec agrees with the model on only {:.2}% of the rows", 100.0 * reached)]
    Disagrees { bits: u32, reached: f64 },
    #[error("{0}")]
    Invalid(String),
    #[error(transparent)]
    Table(Arc<nngen_table::Error>),
}

impl From<nngen_table::Error> for Error {
    fn from(error: nngen_table::Error) -> Self {
        Error::Table(Arc::new(error))
    }
}
