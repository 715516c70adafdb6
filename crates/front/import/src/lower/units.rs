//! Single integer neurons, before they are gathered into layers.

use nngen_spec::{Number, Ref, Type};

use super::ramp::Ramp;
use crate::flow::Line;

/// An index into the list of units.
pub type Wire = usize;

pub struct Unit {
    /// In the order of their wires.
    pub terms: Vec<(Wire, i64)>,
    pub transfer: Transfer,
    pub range: (i64, i64),
    /// Units of one origin make one layer.
    pub origin: usize,
    /// Over the calibration rows.
    pub mean: f64,
}

/// What a unit makes of its sum.
pub enum Transfer {
    Input(Ref),
    /// How many of these the sum meets or exceeds.
    Steps(Vec<i64>),
    Dense(Ramp, Shape),
}

/// What the rows of a `dense` have in common.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Shape {
    Linear,
    Relu,
    /// Rounded down, and clamped into the type.
    Clamped(Type),
    /// A leaky ReLU of this slope, rounded to the nearest, and clamped.
    Leaky(Type, Number),
}

impl Transfer {
    pub fn plus(bias: impl Into<Number>, shape: Shape) -> Self {
        Transfer::Dense(Ramp { scale: Number::ONE, bias: bias.into() }, shape)
    }

    /// `None` for steps and inputs.
    pub fn shape(&self) -> Option<&Shape> {
        if let Transfer::Dense(_, shape) = self { Some(shape) } else { None }
    }

    pub fn input(&self) -> Option<Ref> {
        if let Transfer::Input(input) = self { Some(*input) } else { None }
    }
}

/// A number of the model, as `line.at(Σ weight · wire)`.
#[derive(Clone)]
pub struct Row {
    pub terms: Vec<(Wire, i64)>,
    pub line: Line,
    /// Whether nothing was approximated on the way here.
    pub exact: bool,
}

impl Row {
    pub fn constant(offset: f64) -> Row {
        Row { terms: Vec::new(), line: Line { unit: 1.0, offset }, exact: true }
    }

    pub fn wire(wire: Wire, line: Line, exact: bool) -> Row {
        Row { terms: vec![(wire, 1)], line, exact }
    }

    pub fn as_wire(&self) -> Option<Wire> {
        if let [(wire, 1)] = self.terms[..] { Some(wire) } else { None }
    }

    pub fn then(self, line: Line) -> Row {
        Row { line: self.line.then(line), ..self }
    }

    /// The same number, with a sum that is so many times as great.
    pub fn times(mut self, factor: i64) -> Row {
        self.terms.iter_mut().for_each(|(_, weight)| *weight *= factor);
        self.line.unit /= factor as f64;
        self
    }

    /// The same number, rising with its sum.
    pub fn rising(self) -> Row {
        if self.line.unit < 0.0 { self.times(-1) } else { self }
    }
}

pub fn bounds(ty: Type) -> (i64, i64) {
    let small = |value| i64::try_from(value).expect("types here have fewer than 64 bits");
    (small(ty.low()), small(ty.high()))
}
