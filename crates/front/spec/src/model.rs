//! What a spec means, with every default filled in and every reference resolved.

use crate::{Column, Decode, Int, Number, Type};

/// A network as it is put together, before any check. [`Spec::new`](crate::Spec::new) checks it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Network {
    pub name: String,
    /// The inputs in port order, then the neurons in any order.
    pub signals: Vec<Signal>,
    pub outputs: Vec<SignalId>,
    pub window: Window,
}

/// The samples for which the host shows a result: one that ends each window. Neurons compute every sample.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Window {
    pub length: usize,
    pub stride: usize,
}

/// An index into [`Network::signals`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SignalId(pub usize);

/// An input or a neuron: one value, or a vector of them. A shaped signal is a vector in row-major order.
#[derive(Clone, Debug, PartialEq)]
pub struct Signal {
    pub name: String,
    /// Whether elements are written `x[0]`, even if there is only one.
    pub is_vector: bool,
    /// The sizes of the axes after the first: `[10, 1]` for `i8[49,10,1]`. See [`Signal::shape`].
    pub inner_shape: Vec<usize>,
    /// What `prev` reads before the first sample, one value an element. Its length is the signal's.
    pub initial: Vec<Number>,
    pub source: Source,
}

#[derive(Clone, Debug, PartialEq)]
#[allow(clippy::large_enum_variant, reason = "nearly every signal is a neuron")]
pub enum Source {
    Input { ty: Type, columns: Option<Vec<Column>> },
    Neuron { neuron: Neuron, decode: Option<Decode> },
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
    Score(Score),
    Conv(Conv),
    Pool(Pool),
    Add(Add),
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

/// A Kobylarz-Bradley neuron that gives the sum of its terms instead of a bit. It has one channel.
#[derive(Clone, Debug, PartialEq)]
pub struct Score {
    pub terms: Vec<Term>,
    pub finish: Finish,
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

/// Each row is a channel.
#[derive(Clone, Debug, PartialEq)]
pub struct Dense {
    pub sums: Sums,
    pub finish: Finish,
}

/// A window that slides over a feature map. The result is a feature map too, with a place for each window.
#[derive(Clone, Debug, PartialEq)]
pub struct Windows {
    /// Row-major, with channels last. A channels-first signal is listed here in that order too.
    pub inputs: Vec<Ref>,
    /// The length, or the height and the width.
    pub axes: Vec<Axis>,
    pub channels: usize,
}

/// How a window slides along one axis of a feature map.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Axis {
    /// The places in the input, without padding.
    pub size: usize,
    pub kernel: usize,
    pub stride: usize,
    pub dilation: usize,
    /// The places of padding before and after the input.
    pub padding: [usize; 2],
    /// Whether a last window may hang over the end of the padding, as with PyTorch's `ceil_mode`. What hangs over
    /// never counts. Only pools have it.
    pub ceil_mode: bool,
}

/// For each window and filter, Σ weight · input + bias. Each filter is a channel of the result.
#[derive(Clone, Debug, PartialEq)]
pub struct Conv {
    pub windows: Windows,
    /// The input's channels and the filters are each cut into this many runs, and a filter reads only its own run.
    /// A depthwise convolution has a group for each input channel.
    pub groups: usize,
    /// One row a filter, in the order `[kernel row][kernel column][channel of its group]`.
    pub weights: Vec<Vec<Number>>,
    pub bias: Vec<Number>,
    /// What the padding reads. It need not fit the input's type.
    pub pad_value: Int,
    pub finish: Finish,
}

/// For each window and channel, the greatest or the mean of the values, plus the channel's bias.
#[derive(Clone, Debug, PartialEq)]
pub struct Pool {
    pub windows: Windows,
    pub pooling: Pooling,
    pub bias: Vec<Number>,
    pub finish: Finish,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Pooling {
    /// Padding never wins.
    Max,
    /// Padding counts as `pad_value`. Without one, the mean is over the inputs alone.
    Average { pad_value: Option<Int> },
}

/// For each element, the sum of its operands' terms, plus the channel's bias.
#[derive(Clone, Debug, PartialEq)]
pub struct Add {
    /// That of the result and of each operand. The last axis is the channels.
    pub shape: Vec<usize>,
    pub operands: Vec<Operand>,
    pub bias: Vec<Number>,
    pub finish: Finish,
}

/// The term `weight · input`, or what `rescale` makes of it.
#[derive(Clone, Debug, PartialEq)]
pub struct Operand {
    pub inputs: Vec<Ref>,
    /// One a channel.
    pub weight: Vec<Number>,
    pub rescale: Option<Rescale>,
}

/// Makes an operand's term `round(scale · weight · (input - zero_point))`. In TensorFlow Lite's Add the weight is
/// `2^left_shift`, and the scale is the operand's quantized multiplier.
#[derive(Clone, Debug, PartialEq)]
pub struct Rescale {
    pub zero_point: Int,
    pub scale: Number,
    pub round: Round,
}

/// What follows a sum: `clamp(round(scale · activation(sum)) + zero_point)`. Element i is in channel
/// `i % scale.len()`.
#[derive(Clone, Debug, PartialEq)]
pub struct Finish {
    pub activation: Activation,
    /// One a channel.
    pub scale: Vec<Number>,
    /// A sigmoid or tanh takes only `Floor` and `Nearest`.
    pub round: Round,
    /// One a channel; all zero without `output`.
    pub zero_point: Vec<Int>,
    /// The least and greatest result, within an `output` that is not bipolar.
    pub clamp: Option<(Int, Int)>,
    /// Without it, nothing is rounded or clamped. Bipolar is +1 where the result would be 0 or more.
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
    /// One list a channel, in any order, repeats allowed.
    Staircase {
        thresholds: Vec<Vec<Number>>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Round {
    Floor,
    /// Halves go up.
    Nearest,
    HalfAwayFromZero,
    /// TensorFlow Lite's. The value is rounded to r binary places with halves going up, and then to a whole number
    /// with halves going away from zero. r is the fewest doublings that bring |scale| to 1/2 or more, so a scale of
    /// `multiplier · 2^(shift - 31)` gives `MultiplyByQuantizedMultiplier`. See [`Round::nudges`].
    Double,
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
