//! The cells that a trained network may take, and what counts against them.

use nngen::{Options, Part, Spec, Timing};
use nngen_board::{Board, shell_cells};

/// The share of a part that a network and its shell may fill. A fuller one places slowly, or not at all.
const BOARD_SHARE: f64 = 0.8;

pub struct Room {
    pub cells: usize,
    /// With a board, the shell that feeds the core counts too.
    part: Option<Part>,
}

impl Room {
    pub fn new(cells: Option<u32>, board: Option<&str>) -> anyhow::Result<Option<Self>> {
        let part = board.map(Board::find).transpose()?.map(|board| board.part);
        let cells = cells.map(|cells| cells as usize).or(part.map(|part| (part.cells() as f64 * BOARD_SHARE) as usize));
        Ok(cells.map(|cells| Self { cells, part }))
    }

    /// The compiler's own count: without a clock where the spec and the board allow that.
    pub fn cost(&self, spec: &Spec) -> Option<usize> {
        let is_clocked = spec.has_state() || spec.window != Default::default() || self.part.is_some();
        let timing = if is_clocked { Timing::Registered } else { Timing::Combinational };
        let options = Options { timing, part: self.part.unwrap_or_default(), ..Options::default() };
        let manifest = nngen::compile(spec, &options).ok()?.manifest;
        match self.part {
            Some(part) if manifest.estimated_rams > part.rams() => None,
            Some(_) => Some(manifest.estimated_cells + shell_cells(&manifest.ports, options.interface)),
            None => Some(manifest.estimated_cells),
        }
    }

    /// `95 of 100`.
    pub fn describe(&self, taken: usize) -> String {
        let shell = if self.part.is_some() { ", with the board's shell" } else { "" };
        format!("{taken} of {}{shell}", self.cells)
    }
}
