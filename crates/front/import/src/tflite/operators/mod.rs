//! What each supported operator does. Any other is refused, as is any operand or option that its code leaves unread.

mod activations;
mod arithmetic;
mod layers;
mod quantized;
mod shapes;

use super::call::Call;
use crate::trace::{Class, Tensor, Tracer};

pub enum Results {
    Tensors(Vec<Tensor>),
    Class(Class),
}

pub enum Operator {
    /// One that gives one tensor.
    Plain(fn(&Call, &mut Tracer) -> Result<Tensor, String>),
    General(fn(&Call, &mut Tracer) -> Result<Results, String>),
}

impl Operator {
    pub fn call(&self, call: &Call, tracer: &mut Tracer) -> Result<Results, String> {
        match self {
            Operator::Plain(run) => Ok(Results::Tensors(vec![run(call, tracer)?])),
            Operator::General(run) => run(call, tracer),
        }
    }
}

pub fn find(name: &str) -> Option<Operator> {
    [layers::find, arithmetic::find, activations::find, shapes::find].into_iter().find_map(|family| family(name))
}

/// The numbers of the tables in the union `BuiltinOptions`.
mod kind {
    pub const CONV: u8 = 1;
    pub const DEPTHWISE_CONV: u8 = 2;
    pub const POOL: u8 = 5;
    pub const FULLY_CONNECTED: u8 = 8;
    pub const SOFTMAX: u8 = 9;
    pub const CONCATENATION: u8 = 10;
    pub const ADD: u8 = 11;
    pub const RESHAPE: u8 = 17;
    pub const MUL: u8 = 21;
    pub const GATHER: u8 = 23;
    pub const REDUCER: u8 = 27;
    pub const SUB: u8 = 28;
    pub const DIV: u8 = 29;
    pub const SQUEEZE: u8 = 30;
    pub const STRIDED_SLICE: u8 = 32;
    pub const SPLIT: u8 = 35;
    pub const ARG_MAX: u8 = 40;
    pub const SHAPE: u8 = 55;
    pub const PACK: u8 = 59;
    pub const UNPACK: u8 = 64;
    pub const LEAKY_RELU: u8 = 75;
    pub const SPLIT_V: u8 = 79;
    pub const GELU: u8 = 116;
}
