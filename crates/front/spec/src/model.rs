//! What a spec means, with every default filled in and every reference resolved.

use crate::{Column, Decode, Int, Number};

/// A network as it is put together, before any check. [`Spec::new`](crate::Spec::new) checks it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Network {
    pub name: String,
    /// The inputs in port order, then the neurons in any order.
    pub signals: Vec<Signal>,
    pub outputs: Vec<SignalId>,
}

/// An index into [`Network::signals`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SignalId(pub usize);

/// An input or a neuron: one value, or a vector of them.
#[derive(Clone, Debug, PartialEq)]
pub struct Signal {
    pub name: String,
    /// Whether elements are written `x[0]`, even if there is only one.
    pub is_vector: bool,
    /// What `prev` reads before the first sample, one value an element. Its length is the signal's.
    pub initial: Vec<Number>,
    pub source: Source,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Source {
    Input { ty: Type, columns: Option<Vec<Column>> },
    Neuron { neuron: Neuron, decode: Option<Decode> },
}

/// The type of one element.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    Unsigned(u32),
    Signed(u32),
    /// -1 or +1 on one wire, low for -1.
    Bipolar,
}

/// One element of a signal, now or some samples ago.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Ref {
    pub signal: SignalId,
    pub index: usize,
    /// Accepted samples ago; 0 is now.
    pub age: usize,
    /// Only on bits.
    pub inverted: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Neuron {
    Tlu(Tlu),
    McCullochPitts(McCullochPitts),
    KobylarzBradley(KobylarzBradley),
    Discrete(Discrete),
    Dense(Dense),
    Argmax(Vec<Ref>),
}

/// Σ weight · input + bias, for each row.
#[derive(Clone, Debug, PartialEq)]
pub struct Sums {
    pub inputs: Vec<Ref>,
    pub weights: Vec<Vec<Number>>,
    pub bias: Vec<Number>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Tlu {
    pub sums: Sums,
    pub threshold: Vec<Number>,
    pub fires: Fires,
    pub bipolar: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct McCullochPitts {
    pub excitatory: Vec<Ref>,
    pub inhibitory: Vec<Ref>,
    pub threshold: Number,
}

#[derive(Clone, Debug, PartialEq)]
pub struct KobylarzBradley {
    pub terms: Vec<Term>,
    pub threshold: Number,
    pub fires: Fires,
}

/// A weight times the AND of some bits.
#[derive(Clone, Debug, PartialEq)]
pub struct Term {
    pub weight: Number,
    pub bits: Vec<Ref>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Discrete {
    pub inputs: Vec<Ref>,
    pub shifts: Vec<Vec<Int>>,
    /// One more state for each row.
    pub reference: Option<Vec<Int>>,
    pub statistic: Statistic,
    pub threshold: Vec<Number>,
    pub fires: Fires,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Statistic {
    Unique,
    Mean,
    Variance,
    Deviation,
    Moment { order: u32 },
    Median,
    Mode,
    Entropy,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Dense {
    pub sums: Sums,
    pub activation: Activation,
    pub scale: Vec<Number>,
    pub round: Round,
    /// Never bipolar. Without it, nothing is rounded or clamped.
    pub output: Option<Type>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Activation {
    Linear,
    Relu,
    LeakyRelu {
        slope: Number,
    },
    Sigmoid,
    Tanh,
    /// One list a row, in any order, repeats allowed.
    Staircase {
        thresholds: Vec<Vec<Number>>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Round {
    Floor,
    /// Halves go up.
    Nearest,
}

/// How a value must compare with its threshold for the neuron to fire.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fires {
    AtLeast,
    Above,
    AtMost,
    Below,
    Equal,
}
