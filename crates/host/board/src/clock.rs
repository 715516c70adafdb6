//! From the board's oscillator to the design's clock, and from that to the line's rate.

use itertools::Itertools;
use nngen_link::protocol::{DEFAULT_BAUDS, OTHER_BAUDS};
use serde::{Deserialize, Serialize};

use crate::pll::{self, Pll};
use crate::{Board, Error};

/// Frequencies this close, as a ratio, are the same.
const ROUNDING: f64 = 1e-9;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Clocking {
    pub oscillator_mhz: f64,
    pub pll: Option<Pll>,
    pub divider: u32,
}

impl Clocking {
    pub fn plain(board: &Board) -> Self {
        Self { oscillator_mhz: board.clock.mhz, pll: None, divider: 1 }
    }

    /// The fastest clock that the board can make without passing `mhz`.
    pub fn at_most(board: &Board, mhz: f64) -> Result<Self, Error> {
        let plain = Self::plain(board);
        let is_faster = mhz > plain.mhz() * (1.0 + ROUNDING);
        if board.clock.pll.is_none() && is_faster {
            return Err(Error::NoPll { board: board.name.clone(), mhz: plain.mhz() });
        }
        let may_use_pll = board.clock.pll.is_some() && (is_faster || pll::OUTPUT_MHZ.contains(&mhz));
        let plls = Pll::all(board.family(), plain.mhz())
            .into_iter()
            .filter(|_| may_use_pll)
            .map(|pll| Self { pll: Some(pll), ..plain });
        let undivided_first = plls.sorted_by_key(|clocking| clocking.slowed_to(mhz).divider);
        Ok(undivided_first.map(|clocking| clocking.slowed_to(mhz)).fold(plain.slowed_to(mhz), |best, next| {
            // A second stage has to be worth its cells.
            let worth = if next.divider > best.divider && best.pll.is_some() { 1.05 } else { 1.0 + ROUNDING };
            if next.mhz() > best.mhz() * worth { next } else { best }
        }))
    }

    /// As `at_most`, but for any board, and passing over the clocks that do not suit while a slower one does.
    pub fn fastest_within(board: &Board, mhz: f64, suits: impl Fn(Self) -> bool) -> Self {
        let within = |mhz: f64| Self::at_most(board, mhz).unwrap_or(Self::plain(board));
        let slower = std::iter::successors(Some(within(mhz)), |last| Some(within(last.mhz() * 0.999)));
        slower.take(64).find(|&clocking| suits(clocking)).unwrap_or(within(mhz))
    }

    pub fn mhz(&self) -> f64 {
        self.undivided_mhz() / f64::from(self.divider)
    }

    pub fn undivided_mhz(&self) -> f64 {
        self.pll.map_or(self.oscillator_mhz, |pll| pll.output(self.oscillator_mhz))
    }

    /// This clock, divided further if it is faster than `mhz`.
    pub fn slowed_to(self, mhz: f64) -> Self {
        Self { divider: ((self.undivided_mhz() / mhz - ROUNDING).ceil() as u32).max(self.divider), ..self }
    }

    /// This clock, then each slower one.
    pub fn and_slower(self) -> impl Iterator<Item = Self> {
        (self.divider..=u32::MAX).map(move |divider| Self { divider, ..self })
    }

    /// The cycles of one bit, if a whole number of them is near enough to leave 2% for the other end's error.
    pub fn bit_cycles(&self, baud: u32) -> Option<u32> {
        let exact = self.mhz() * 1e6 / f64::from(baud);
        let tolerance = if exact < 8.0 { 0.005 } else { 0.015 };
        let cycles = exact.round();
        ((4.0..1e6).contains(&cycles) && (cycles / exact - 1.0).abs() <= tolerance).then_some(cycles as u32)
    }

    /// The rate asked for, or else the best default that this clock can make.
    pub fn baud(&self, asked: Option<u32>) -> Result<u32, Error> {
        let can_make = |&baud: &u32| self.bit_cycles(baud).is_some();
        let found = match asked {
            Some(_) => asked.filter(can_make),
            None => DEFAULT_BAUDS.into_iter().find(can_make),
        };
        found.ok_or_else(|| {
            let rates = DEFAULT_BAUDS.into_iter().chain(OTHER_BAUDS).filter(can_make).sorted().rev().join(", ");
            let advice = match rates.as_str() {
                "" => "give a --baud that is an eighth of the clock or less, or use a faster clock".to_owned(),
                _ => format!("give --baud one of {rates}"),
            };
            Error::Baud { baud: asked.unwrap_or(DEFAULT_BAUDS[DEFAULT_BAUDS.len() - 1]), mhz: self.mhz(), advice }
        })
    }
}

impl std::fmt::Display for Clocking {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{} MHz", (self.mhz() * 1000.0).round() / 1000.0)?;
        match (self.pll, self.divider) {
            (None, 1) => Ok(()),
            (Some(_), 1) => write!(f, " from the PLL"),
            (None, divider) => write!(f, " (the board's {} divided by {divider})", self.oscillator_mhz),
            (Some(_), divider) => write!(f, " (the PLL's divided by {divider})"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at_most(board: &str, mhz: f64) -> Result<Clocking, Error> {
        Clocking::at_most(&Board::find(board).unwrap(), mhz)
    }

    #[test]
    fn the_pll_is_set_as_icepll_sets_it() {
        for (board, input, output) in [("icebreaker", 12, 24), ("icestick", 12, 96), ("alchitry-cu", 100, 75)] {
            let pll = at_most(board, f64::from(output)).unwrap().pll.unwrap();
            let job = nngen_tools::Job::new("icepll").args(["-i", &input.to_string(), "-o", &output.to_string()]);
            let log = job.run().unwrap().split_whitespace().join(" ");
            let Pll::Ice40 { divr, divf, divq, filter_range } = pll else { panic!("{pll:?}") };
            for setting in [("DIVR", divr), ("DIVF", divf), ("DIVQ", divq), ("FILTER_RANGE", filter_range)] {
                assert!(log.contains(&format!("{}: {} (", setting.0, setting.1)), "{setting:?}: {log}");
            }
        }
    }

    #[test]
    fn a_clock_is_never_faster_than_asked() {
        let shown = |board, mhz| at_most(board, mhz).map_or_else(|error| error.to_string(), |clock| clock.to_string());
        assert_eq!(shown("icebreaker", 12.0), "12 MHz");
        assert_eq!(shown("icebreaker", 6.5), "6 MHz (the board's 12 divided by 2)");
        assert_eq!(shown("icebreaker", 15.0), "15 MHz (the PLL's divided by 2)");
        assert_eq!(shown("icebreaker", 50.0), "49.5 MHz from the PLL");
        assert_eq!(shown("alchitry-cu", 50.0), "50 MHz (the board's 100 divided by 2)");
        assert_eq!(shown("ulx3s-12f", 100.0), "100 MHz from the PLL");
        assert_eq!(shown("tangnano9k", 55.0), "54 MHz from the PLL");
        assert_eq!(shown("go-board", 26.0), "go-board has a 25 MHz clock and no PLL; ask for 25 MHz or less");
    }

    #[test]
    fn the_default_rate_follows_the_clock_down() {
        let clock = |mhz| at_most("icebreaker", mhz).unwrap();
        assert_eq!([12.0, 4.0, 3.0, 1.0].map(|mhz| clock(mhz).baud(None).unwrap()), [1000000, 1000000, 500000, 250000]);
        assert_eq!(clock(12.0).bit_cycles(115_200), Some(104));
        assert!(clock(6.0).baud(Some(3_000_000)).unwrap_err().to_string().contains("one of 1000000, 500000"));
    }
}
