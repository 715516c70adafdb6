//! Why a model cannot read a stream of samples.

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Table(#[from] nngen_table::Error),
    #[error(transparent)]
    Spec(#[from] nngen_spec::Error),
    #[error("--window needs a model with one input, and this one has {0}")]
    SeveralInputs(usize),
    #[error("--window needs a model that does not read its own past")]
    HasState,
    #[error("an input of shape {shape:?} does not hold {length} samples; see --window")]
    NoTimeAxis { shape: Vec<usize>, length: usize },
    #[error(
        "a sample of this window has {channels} values, but the recording has {columns} columns for them; see --window and --ignore"
    )]
    Channels { channels: usize, columns: usize },
    #[error("the model scales one channel differently along the window, so say what its port holds with --sensor")]
    Uneven,
}
