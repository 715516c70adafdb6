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

/// The first few of some things, for a message.
pub(crate) fn listed(items: impl IntoIterator<Item = String>, separator: &str) -> String {
    nngen_spec::listed(items, separator, 12)
}
