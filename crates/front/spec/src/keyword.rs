//! The words that name a choice in a spec.

use std::fmt;

use crate::{Activation, Fires, Neuron, Pooling, Round, Rounding, Statistic};

/// A choice among fixed words.
pub trait Keyword: Copy + PartialEq + 'static {
    const ALL: &[(&str, Self)];

    fn word(self) -> &'static str {
        Self::ALL.iter().find(|(_, value)| *value == self).map_or("", |(word, _)| word)
    }
}

macro_rules! keywords {
    ($type:ident: $($word:literal => $variant:ident),+) => {
        impl Keyword for $type {
            const ALL: &[(&str, Self)] = &[$(($word, Self::$variant)),+];
        }
        impl fmt::Display for $type {
            fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.pad(self.word())
            }
        }
    };
}

keywords!(Fires: ">=" => AtLeast, ">" => Above, "<=" => AtMost, "<" => Below, "==" => Equal);
keywords!(Round: "floor" => Floor, "nearest" => Nearest, "half-away-from-zero" => HalfAwayFromZero,
    "double" => Double);
keywords!(Rounding: "nearest" => HalfUp, "half-even" => HalfEven, "half-away-from-zero" => HalfAwayFromZero,
    "half-toward-zero" => HalfTowardZero, "floor" => Floor, "ceiling" => Ceiling, "away-from-zero" => AwayFromZero,
    "toward-zero" => TowardZero);

/// The values of the key `kind`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Tlu,
    McCullochPitts,
    KobylarzBradley,
    Discrete,
    Dense,
    Argmax,
    Conv,
    MaxPool,
    AveragePool,
    Add,
}

keywords!(Kind: "tlu" => Tlu, "mcculloch-pitts" => McCullochPitts, "kobylarz-bradley" => KobylarzBradley,
    "discrete" => Discrete, "dense" => Dense, "argmax" => Argmax, "conv" => Conv, "max-pool" => MaxPool,
    "average-pool" => AveragePool, "add" => Add);

impl Neuron {
    /// The value of `kind`.
    pub fn kind(&self) -> &'static str {
        let kind = match self {
            Self::Tlu(_) => Kind::Tlu,
            Self::McCullochPitts(_) => Kind::McCullochPitts,
            Self::KobylarzBradley(_) | Self::Score(_) => Kind::KobylarzBradley,
            Self::Discrete(_) => Kind::Discrete,
            Self::Dense(_) => Kind::Dense,
            Self::Argmax(_) => Kind::Argmax,
            Self::Conv(_) => Kind::Conv,
            Self::Pool(pool) => match pool.pooling {
                Pooling::Max => Kind::MaxPool,
                Pooling::Average { .. } => Kind::AveragePool,
            },
            Self::Add(_) => Kind::Add,
        };
        kind.word()
    }
}

impl Statistic {
    pub const WORDS: &[&str] = &["unique", "mean", "variance", "deviation", "moment", "median", "mode", "entropy"];

    /// The statistic that a word names. Only a moment uses `order`.
    pub fn named(word: &str, order: u32) -> Option<Self> {
        use Statistic::*;
        let all = [Unique, Mean, Variance, Deviation, Moment { order }, Median, Mode, Entropy];
        all.into_iter().find(|statistic| statistic.word() == word)
    }

    pub fn word(self) -> &'static str {
        match self {
            Self::Unique => "unique",
            Self::Mean => "mean",
            Self::Variance => "variance",
            Self::Deviation => "deviation",
            Self::Moment { .. } => "moment",
            Self::Median => "median",
            Self::Mode => "mode",
            Self::Entropy => "entropy",
        }
    }
}

impl Activation {
    pub(crate) const WORDS: &[&str] = &["linear", "relu", "leaky-relu", "sigmoid", "tanh", "staircase"];

    pub fn word(&self) -> &'static str {
        match self {
            Self::Linear => "linear",
            Self::Relu => "relu",
            Self::LeakyRelu { .. } => "leaky-relu",
            Self::Sigmoid => "sigmoid",
            Self::Tanh => "tanh",
            Self::Staircase { .. } => "staircase",
        }
    }
}
