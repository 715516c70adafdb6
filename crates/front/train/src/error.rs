//! Why training or converting can fail.

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Table(#[from] nngen_table::Error),
    #[error(transparent)]
    Spec(#[from] nngen_spec::Error),
    /// No neuron of the kind can fit the inputs as they are encoded.
    #[error("{0}")]
    Unlearnable(String),
    #[error("{0}")]
    Refused(String),
}

impl Error {
    /// Adds what was noticed about the table, which may be the cause.
    pub(crate) fn with_notes(self, notes: &[String]) -> Self {
        let noted = |message: String| notes.iter().fold(message, |message, note| format!("{message}\nnote: {note}"));
        match self {
            Self::Unlearnable(message) => Self::Unlearnable(noted(message)),
            Self::Refused(message) => Self::Refused(noted(message)),
            Self::Table(_) | Self::Spec(_) => self,
        }
    }
}

/// The first few of some things, for a message.
pub(crate) fn listed(items: impl IntoIterator<Item = String>, separator: &str) -> String {
    nngen_spec::listed(items, separator, 12)
}
