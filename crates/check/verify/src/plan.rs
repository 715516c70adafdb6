//! The choices of a check.

use std::path::Path;

use nngen_spec::Int;

/// What to check, beyond what is always checked.
#[derive(Clone, Copy, Debug, Default)]
pub struct Plan<'a> {
    /// The user's samples, played in order after a reset: one value for each input element.
    pub rows: &'a [Vec<Int>],
    pub seed: u64,
    /// How many random samples; by default, as many as take a few seconds.
    pub random: Option<usize>,
    /// Where a mismatch leaves its waveform.
    pub waveform: Option<&'a Path>,
    /// For files from nngen 0.2.0, whose `m_axis_tvalid` can be high on the first edge of a reset.
    pub allows_valid_in_reset: bool,
}
