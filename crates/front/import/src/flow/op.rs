//! Functions of one value.

use std::sync::Arc;

use nngen_spec::Rounding;

use super::DataType;
use super::rescale::Rescale;

#[derive(Clone, Debug, PartialEq)]
pub enum Op {
    /// Nothing but the rounding to the node's type.
    Store,
    Add(f64),
    Mul(f64),
    Div(f64),
    Clip(f64, f64),
    Leaky(f64),
    Curve(Curve),
    Round(Rounding),
    Sign,
    /// How many of these, in ascending order, the value meets or exceeds.
    Count(Arc<[f64]>),
    Rescale(Arc<Rescale>),
    /// The result for each value of an int8, from -128 up.
    Table(Arc<[f64; 256]>),
    Formula(Arc<Formula>),
}

/// Functions that rise strictly, but for `Abs` and even powers.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Curve {
    Sigmoid,
    Tanh,
    Erf,
    Exp,
    Softplus,
    Softsign,
    /// With a factor above zero.
    Elu(f64),
    Abs,
    Power(i32),
}

/// Functions to apply in turn, each with the type of its result.
pub type Steps = Vec<(Op, DataType)>;

/// Two functions of the same value, combined: how exporters spell out SiLU, GELU and their like.
#[derive(Debug, PartialEq)]
pub struct Formula {
    pub binary: Binary,
    pub sides: [Steps; 2],
    /// See [`Op::turns`].
    pub turns: Option<Vec<f64>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binary {
    Add,
    Sub,
    Mul,
    Div,
    Max,
    Min,
}

impl Binary {
    pub fn apply(self, a: f64, b: f64) -> f64 {
        match self {
            Binary::Add => a + b,
            Binary::Sub => a - b,
            Binary::Mul => a * b,
            Binary::Div => a / b,
            Binary::Max => a.max(b),
            Binary::Min => a.min(b),
        }
    }
}

impl Op {
    pub const RELU: Op = Op::Clip(0.0, f64::INFINITY);

    /// 1 above the value, and otherwise 0.
    pub fn above(value: f64) -> Op {
        Op::Count([value.next_up()].into())
    }

    pub fn apply(&self, x: f64) -> f64 {
        match *self {
            Op::Store => x,
            Op::Add(addend) => x + addend,
            Op::Mul(factor) => x * factor,
            Op::Div(divisor) => x / divisor,
            Op::Clip(low, high) => x.max(low).min(high),
            Op::Leaky(slope) => x * if x < 0.0 { slope } else { 1.0 },
            Op::Curve(curve) => curve.apply(x),
            Op::Round(rounding) => round(x, rounding),
            Op::Sign => f64::from(i8::from(x > 0.0) - i8::from(x < 0.0)),
            Op::Count(ref thresholds) => thresholds.partition_point(|&threshold| threshold <= x) as f64,
            Op::Rescale(ref rescale) => rescale.apply(x),
            Op::Table(ref results) => results[(x + 128.0).clamp(0.0, 255.0) as usize],
            Op::Formula(ref formula) => formula.apply(x),
        }
    }

    pub fn line(&self) -> Option<Line> {
        match *self {
            Op::Store => Some(Line::IDENTITY),
            Op::Add(offset) => Some(Line::plus(offset)),
            Op::Mul(unit) => Some(Line { unit, offset: 0.0 }),
            Op::Div(divisor) => Some(Line { unit: 1.0 / divisor, offset: 0.0 }),
            Op::Clip(..) | Op::Leaky(_) | Op::Curve(_) | Op::Formula(_) => None,
            Op::Round(_) | Op::Sign | Op::Count(_) | Op::Rescale(_) | Op::Table(_) => None,
        }
    }

    /// Whether every result is an integer.
    pub fn is_step(&self) -> bool {
        matches!(self, Op::Round(_) | Op::Sign | Op::Count(_) | Op::Rescale(_) | Op::Table(_))
    }

    /// The operands at which it may turn from rising to falling, or back. `None` if they are not known.
    pub fn turns(&self) -> Option<Vec<f64>> {
        Some(match self {
            Op::Formula(formula) => return formula.turns.clone(),
            Op::Table(results) if !results.is_sorted() => (-128..128).map(f64::from).collect(),
            Op::Leaky(slope) if *slope < 0.0 => vec![0.0],
            Op::Curve(Curve::Abs) => vec![0.0],
            Op::Curve(Curve::Power(power)) if power % 2 == 0 => vec![0.0],
            Op::Store | Op::Add(_) | Op::Mul(_) | Op::Div(_) | Op::Clip(..) | Op::Leaky(_) | Op::Curve(_) => Vec::new(),
            Op::Round(_) | Op::Sign | Op::Count(_) | Op::Rescale(_) | Op::Table(_) => Vec::new(),
        })
    }

    /// Whether it is known to rise or to fall throughout, at infinity too.
    pub fn is_monotone(&self) -> bool {
        !matches!(self, Op::Formula(_)) && self.turns().is_some_and(|turns| turns.is_empty())
    }

    pub fn never_falls(&self) -> bool {
        self.is_monotone() && self.line().is_none_or(|line| line.unit > 0.0)
    }

    /// Whether, in real numbers, a greater operand always gives a greater result.
    pub fn rises_strictly(&self) -> bool {
        self.never_falls() && !self.is_step() && !matches!(self, Op::Clip(..))
    }
}

impl Curve {
    fn apply(self, x: f64) -> f64 {
        match self {
            Curve::Sigmoid => 1.0 / (1.0 + (-x).exp()),
            Curve::Tanh => x.tanh(),
            Curve::Erf => libm::erf(x),
            Curve::Exp => x.exp(),
            Curve::Softplus => x.max(0.0) + (-x.abs()).exp().ln_1p(),
            Curve::Softsign if x.is_infinite() => x.signum(),
            Curve::Softsign => x / (1.0 + x.abs()),
            Curve::Elu(factor) if x < 0.0 => factor * x.exp_m1(),
            Curve::Elu(_) => x,
            Curve::Abs => x.abs(),
            Curve::Power(power) => x.powi(power),
        }
    }
}

fn round(x: f64, rounding: Rounding) -> f64 {
    match rounding {
        Rounding::HalfEven => x.round_ties_even(),
        Rounding::HalfUp => (x + 0.5).floor(),
        Rounding::HalfAwayFromZero => x.round(),
        Rounding::HalfTowardZero => (x.abs() - 0.5).ceil().copysign(x),
        Rounding::Floor => x.floor(),
        Rounding::Ceiling => x.ceil(),
        Rounding::AwayFromZero => x.abs().ceil().copysign(x),
        Rounding::TowardZero => x.trunc(),
    }
}

/// `x * unit + offset`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Line {
    pub unit: f64,
    pub offset: f64,
}

impl Line {
    pub const IDENTITY: Line = Line { unit: 1.0, offset: 0.0 };

    pub fn plus(offset: f64) -> Line {
        Line { unit: 1.0, offset }
    }

    pub fn at(self, x: f64) -> f64 {
        x * self.unit + self.offset
    }

    pub fn solve(self, y: f64) -> f64 {
        (y - self.offset) / self.unit
    }

    pub fn then(self, next: Line) -> Line {
        Line { unit: self.unit * next.unit, offset: next.at(self.offset) }
    }
}
