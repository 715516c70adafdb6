//! Why a network gets no engine.

use thiserror::Error;

/// A layer that an engine cannot compute.
#[derive(Clone, Debug, Error, PartialEq, Eq)]
#[error("the engine cannot take `{layer}`: {reason}")]
pub struct Declined {
    pub layer: String,
    pub reason: Reason,
}

#[derive(Clone, Copy, Debug, Error, PartialEq, Eq)]
pub enum Reason {
    #[error("it is not a weighted sum, a pool, an addition or a closing argmax")]
    Kind,
    #[error("its values, with any padding, take more than 8 bits, which only the plain sums of a last layer may")]
    WideValues,
    #[error("its weights take more than 8 bits")]
    WideWeights,
    #[error("its activation has uneven steps, and its sums take more than 8 bits or differ by channel")]
    Activation,
    #[error("its windows have different divisors")]
    UnevenAverage,
    #[error("it is an addition that neither 8-bit weights nor two tables give")]
    Addition,
    #[error("the spec has no inputs, so nothing would start it")]
    NoInputs,
    #[error("its elements have different initial values")]
    Initial,
}

/// The memory that a network needs, where that is more than there is.
#[derive(Clone, Debug, Error, PartialEq, Eq)]
#[error(
    "an engine needs {} bytes of memory, {weights} for weights and {activations} for activations, and there are \
     {room}; `{layer}` needs most, {layer_bytes}",
    weights + activations
)]
pub struct Shortage {
    /// With the biases, scales and tables.
    pub weights: usize,
    pub activations: usize,
    pub room: usize,
    pub layer: String,
    /// Its weights and its inputs.
    pub layer_bytes: usize,
}
