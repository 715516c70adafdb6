//! What can be wrong with a table.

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

/// A user's text for a message: short, and without characters that steer a terminal.
pub(crate) fn quoted(text: &str) -> String {
    const MOST: usize = 40;
    let shown: String = text.chars().take(MOST).map(|c| if c.is_control() { '\u{fffd}' } else { c }).collect();
    format!("`{shown}{}`", if text.chars().nth(MOST).is_some() { "..." } else { "" })
}

/// The first few of some names, for a message.
pub(crate) fn listed(names: impl IntoIterator<Item = String>) -> String {
    const MOST: usize = 6;
    let mut names = names.into_iter();
    let shown = names.by_ref().take(MOST).collect::<Vec<_>>().join(", ");
    match names.count() {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}
