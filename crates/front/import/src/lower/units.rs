//! Single integer neurons and channels of them, before they are gathered into layers.

use std::sync::Arc;

use nngen_spec::{Number, Pooling, Ref, Rescale, Round, Type};

use super::ramp::Ramp;
use crate::flow::{Line, Window};

/// An index into the list of units.
pub type Wire = usize;

pub struct Unit {
    pub role: Role,
    /// How a channel's places are laid out. Empty for a single value.
    pub shape: Vec<usize>,
    pub range: (i64, i64),
    /// Units of one origin make one layer.
    pub origin: usize,
    /// Over the calibration rows.
    pub mean: f64,
    pub variance: f64,
}

pub enum Role {
    Input(Ref),
    /// Places of other wires.
    View(Vec<(Wire, usize)>),
    /// Another wire so many samples ago, and `initial` until then.
    Past {
        of: Wire,
        age: usize,
        initial: i64,
    },
    /// A wire times a weight, rescaled as an operand of TensorFlow Lite's Add. It is part of the neuron that reads it.
    Term(Wire, i64, Rescale),
    Neuron(Sum, Transfer),
}

#[derive(Clone, Default)]
pub struct Sum {
    pub terms: Vec<(Wire, i64)>,
    pub reach: Reach,
}

/// Which places of its wires a sum takes in.
#[derive(Clone, Default, PartialEq)]
pub enum Reach {
    /// Its own.
    #[default]
    Place,
    /// There is a term for each tap and channel, in that order. The padding reads the number.
    Kernel(Arc<Window>, i64),
    /// The one term is pooled. Its weight makes every mean a whole number.
    Pool(Arc<Window>, Pooling),
}

/// What a neuron makes of its sum.
pub enum Transfer {
    /// How many of these the sum meets or exceeds.
    Steps(Vec<i64>),
    Dense(Ramp, Form),
}

/// What the rows of a layer have in common.
#[derive(Clone, PartialEq)]
pub enum Form {
    Linear,
    Relu,
    /// Rounded, moved by the zero point, and clamped within the type.
    Rounded {
        ty: Type,
        round: Round,
        zero: i64,
        clamp: (i64, i64),
    },
    /// A leaky ReLU of this slope, rounded to the nearest, and clamped.
    Leaky(Type, Number),
}

impl Form {
    /// Rounded down, and clamped into the type.
    pub fn clamped(ty: Type) -> Self {
        Form::Rounded { ty, round: Round::Floor, zero: 0, clamp: bounds(ty) }
    }
}

impl Transfer {
    pub fn plus(bias: impl Into<Number>, form: Form) -> Self {
        Transfer::Dense(Ramp { scale: Number::ONE, bias: bias.into() }, form)
    }

    /// `None` for steps.
    pub fn form(&self) -> Option<&Form> {
        if let Transfer::Dense(_, form) = self { Some(form) } else { None }
    }
}

impl Role {
    /// Makes a term a neuron of its own.
    pub fn stand_alone(&mut self) {
        if let Role::Term(wire, weight, Rescale { zero_point, scale, round }) = self {
            let (ty, ramp) = (Type::Signed(32), Ramp { scale: scale.clone(), bias: (&*zero_point * -*weight).into() });
            let form = Form::Rounded { ty, round: *round, zero: 0, clamp: bounds(ty) };
            *self = Role::Neuron(Sum::of(vec![(*wire, *weight)]), Transfer::Dense(ramp, form));
        }
    }
}

impl Unit {
    pub fn places(&self) -> usize {
        self.shape.iter().product()
    }

    /// The wires that it reads, now or later.
    pub fn operands(&self) -> Vec<Wire> {
        match &self.role {
            Role::Input(_) => Vec::new(),
            Role::View(places) => places.iter().map(|&(wire, _)| wire).collect(),
            Role::Past { of: wire, .. } | Role::Term(wire, ..) => vec![*wire],
            Role::Neuron(sum, _) => sum.terms.iter().map(|&(wire, _)| wire).collect(),
        }
    }
}

impl Sum {
    pub fn of(terms: Vec<(Wire, i64)>) -> Self {
        Sum { terms, reach: Reach::Place }
    }
}

/// A number or channel of the model, as `line.at(sum)`.
#[derive(Clone)]
pub struct Row {
    pub sum: Sum,
    pub line: Line,
    /// Whether nothing was approximated on the way here.
    pub exact: bool,
}

impl Row {
    pub fn constant(offset: f64) -> Row {
        Row { sum: Sum::default(), line: Line { unit: 1.0, offset }, exact: true }
    }

    pub fn wire(wire: Wire, line: Line, exact: bool) -> Row {
        Row { sum: Sum::of(vec![(wire, 1)]), line, exact }
    }

    pub fn is_constant(&self) -> bool {
        self.sum.terms.is_empty()
    }

    pub fn as_wire(&self) -> Option<Wire> {
        if let ([(wire, 1)], Reach::Place) = (&self.sum.terms[..], &self.sum.reach) { Some(*wire) } else { None }
    }

    pub fn then(self, line: Line) -> Row {
        Row { line: self.line.then(line), ..self }
    }

    /// The same number, with a sum that is so many times as great.
    pub fn times(mut self, factor: i64) -> Row {
        self.sum.terms.iter_mut().for_each(|(_, weight)| *weight = weight.saturating_mul(factor));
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

pub fn narrowest((low, high): (i64, i64)) -> Type {
    Type::narrowest(&low.into(), &high.into())
}
