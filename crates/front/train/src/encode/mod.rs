//! From columns to a spec's inputs, and from rows to the distinct patterns that those inputs take.

mod classes;
mod cuts;
mod drafts;
mod feature;
mod front;
mod inputs;
mod numbers;
mod patterns;
mod votes;

pub(crate) use classes::{Class, Target, decode_for};
pub(crate) use drafts::Style;
pub(crate) use feature::Feature;
pub(crate) use inputs::Inputs;
pub(crate) use patterns::Patterns;
pub(crate) use votes::Votes;
