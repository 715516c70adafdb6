//! Activations that are made of several steps.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_PI};

use super::{Tensor, Tracer};
use crate::flow::{Binary, Curve, Op};

#[derive(Clone, Copy)]
pub enum Activation {
    HardSigmoid {
        slope: f64,
        offset: f64,
    },
    HardSwish,
    Swish(f64),
    Mish,
    Gelu,
    /// GELU's approximation by tanh.
    GeluTanh,
}

impl Op {
    pub fn leaky(slope: f64) -> Op {
        if slope == 0.0 { Op::RELU } else { Op::Leaky(slope) }
    }
}

impl Tracer {
    pub fn activate(&mut self, x: &Tensor, activation: Activation) -> Result<Tensor, String> {
        let gate = match activation {
            Activation::HardSigmoid { slope, offset } => {
                return self.maps(x, [Op::Mul(slope), Op::Add(offset), Op::Clip(0.0, 1.0)]);
            }
            Activation::HardSwish => {
                self.activate(x, Activation::HardSigmoid { slope: x.ty.store(1.0 / 6.0), offset: 0.5 })?
            }
            Activation::Swish(slope) => self.maps(x, [Op::Mul(slope), Op::Curve(Curve::Sigmoid)])?,
            Activation::Mish => self.maps(x, [Curve::Softplus, Curve::Tanh].map(Op::Curve))?,
            Activation::Gelu => {
                self.maps(x, [Op::Mul(FRAC_1_SQRT_2), Op::Curve(Curve::Erf), Op::Add(1.0), Op::Mul(0.5)])?
            }
            Activation::GeluTanh => {
                let cubic = self.maps(x, [Op::Curve(Curve::Power(3)), Op::Mul(0.044715)])?;
                let inner = self.binary(Binary::Add, x, &cubic)?;
                self.maps(&inner, [Op::Mul(FRAC_2_PI.sqrt()), Op::Curve(Curve::Tanh), Op::Add(1.0), Op::Mul(0.5)])?
            }
        };
        self.binary(Binary::Mul, x, &gate)
    }
}
