//! From columns to a spec's inputs, and from rows to the distinct patterns that those inputs take.

mod classes;
mod cuts;
mod feature;
mod inputs;
mod numbers;
mod patterns;
mod reading;

pub(crate) use classes::{Class, Target, Votes};
pub(crate) use inputs::{Inputs, Style};
pub(crate) use numbers::between;
pub(crate) use patterns::Patterns;

/// The most categories in a column, and the most classes in a target.
const MOST_CATEGORIES: usize = 1024;
/// The most input values, counting each category and threshold.
const MOST_FEATURES: usize = 8192;
