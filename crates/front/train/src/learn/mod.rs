//! The ways to learn one neuron from examples.

pub mod discrete;
pub mod kb;
mod lesson;
mod split;
pub mod tlu;

pub(crate) use self::lesson::{Example, Learnt, Lesson, Pattern};
use crate::Error;

#[derive(Clone, Debug)]
pub enum Method {
    KobylarzBradley(kb::Options),
    Tlu(tlu::Options),
    Discrete(discrete::Options),
}

impl Method {
    /// What its neurons are made of.
    pub(crate) fn unit(&self) -> &'static str {
        match self {
            Self::KobylarzBradley(_) => "term",
            Self::Tlu(_) => "weight",
            Self::Discrete(_) => "shift",
        }
    }

    pub(crate) fn learn(&self, lesson: &Lesson) -> Result<Learnt, Error> {
        match self {
            Self::KobylarzBradley(options) => Ok(kb::learn(lesson, options)),
            Self::Tlu(options) => tlu::learn(lesson, options).map(Learnt::from),
            Self::Discrete(options) => discrete::learn(lesson, options),
        }
    }
}
