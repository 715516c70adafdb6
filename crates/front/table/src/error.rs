//! What can be wrong with a table.

pub(crate) use nngen_spec::quoted;

/// A fault, with its place and what to do about it.
#[derive(Debug, thiserror::Error)]
#[error("{place}: {problem}")]
pub struct Error {
    place: String,
    problem: String,
}

impl Error {
    pub(crate) fn new(place: impl ToString, problem: impl ToString) -> Self {
        Self { place: place.to_string(), problem: problem.to_string() }
    }

    pub(crate) fn on_line(file: &str, line: usize, problem: impl ToString) -> Self {
        Self::new(format!("{file}, line {line}"), problem)
    }

    /// Adds another thing to try.
    pub(crate) fn or(self, remedy: &str) -> Self {
        Self { problem: format!("{}, or {remedy}", self.problem), ..self }
    }
}

/// The first few of some names, for a message.
pub(crate) fn listed(names: impl IntoIterator<Item = String>) -> String {
    nngen_spec::listed(names, ", ", 6)
}
