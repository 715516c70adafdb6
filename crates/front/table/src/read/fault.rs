//! What can be wrong with the text itself.

/// The most bytes in one record.
pub const LONGEST: usize = 64 << 20;

#[derive(Debug, thiserror::Error)]
pub enum Fault {
    #[error("{0}")]
    Io(#[from] std::io::Error),
    #[error("this is not UTF-8 text; save the table as \"CSV UTF-8\" or as .xlsx")]
    NotText,
    #[error("a quote opens here and never closes; close it, or double it if it is part of the text")]
    OpenQuote,
    #[error("a quote opens here and takes in the rows below; close it, or double it if it is part of the text")]
    StrayQuote,
    #[error("the row is longer than the limit of {} MiB", LONGEST >> 20)]
    TooLong,
}
