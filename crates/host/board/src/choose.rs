//! Picks the core and the clock for a board.

use nngen_design::{Design, Interface, Options, Ports, Timing};
use nngen_driver::{Budget, Search};

use crate::top::loader;
use crate::{Board, Choice, Clocking, Error, Wiring};

/// A clock this much above the estimate is still tried: to divide it for nothing would halve the speed.
const OPTIMISM: f64 = 1.1;
/// The share of a part's cells that is sure to be placed, once synthesis has merged the small control sets.
const PLACEABLE: f64 = 0.92;
/// About the most that the shell and a block RAM allow, on a part of slowness 1.
const CEILING_MHZ: f64 = 170.0;

#[derive(Clone, Debug)]
pub struct Target {
    pub board: Board,
    /// As the user gave them. `Timing::Registered` leaves pipeline and clock to [`choose`]; the part is the board's.
    pub options: Options,
    pub wiring: Wiring,
}

impl Target {
    pub fn seeks_fastest_clock(&self) -> bool {
        self.options.timing == Timing::FASTEST
    }

    /// The fastest clock up to `mhz` that the board can make and its wiring can use.
    pub(crate) fn clock_within(&self, mhz: f64) -> Clocking {
        Clocking::fastest_within(&self.board, mhz, |clocking| self.wiring.baud(clocking).is_ok())
    }
}

/// The fastest core that fits the board beside its shell, by the compiler's estimates.
pub fn choose(search: &Search, target: &Target) -> Result<Choice, Error> {
    Chooser::new(search, target)?.choose()
}

/// The limits of a choice. A build tightens them when routing shows that the estimates were too hopeful.
pub struct Chooser<'a> {
    search: &'a Search<'a>,
    target: &'a Target,
    pub fastest: Clocking,
    /// Estimated MHz over routed MHz.
    pub margin: f64,
    /// For the core and what surrounds it.
    pub cells: usize,
}

impl<'a> Chooser<'a> {
    pub fn new(search: &'a Search<'a>, target: &'a Target) -> Result<Self, Error> {
        let fastest = match target.options.timing {
            _ if target.seeks_fastest_clock() => target.clock_within(CEILING_MHZ / target.board.part.slowness()),
            Timing::Clock(mhz) => Clocking::at_most(&target.board, mhz)?,
            _ => Clocking::plain(&target.board),
        };
        target.wiring.baud(fastest)?;
        Ok(Self {
            search,
            target,
            fastest,
            margin: 1.0,
            cells: (target.board.part.cells() as f64 * PLACEABLE) as usize,
        })
    }

    pub fn choose(&self) -> Result<Choice, Error> {
        let is_free = self.target.options.timing == Timing::Registered;
        let choice = match self.target.options.timing {
            _ if self.target.seeks_fastest_clock() => self.fastest_clocked()?,
            Timing::Clock(_) => Choice { design: self.fit(self.timing_for(self.fastest))?, clocking: self.fastest },
            _ if is_free && self.target.wiring.needs_no_clock() && !self.search.spec.has_state() => {
                self.candidate(Timing::Combinational).or_else(|_| self.fastest_overall())?
            }
            _ if is_free => self.fastest_overall()?,
            timing => self.candidate(timing)?,
        };
        self.target.wiring.baud(choice.clocking)?;
        Ok(choice)
    }

    /// Pipelines for the board's clock. Where that falls short or does not fit, a slower clock may do better.
    fn fastest_overall(&self) -> Result<Choice, Error> {
        let pipelined = match self.candidate(self.timing_for(self.fastest)) {
            Ok(choice) if choice.clocking == self.fastest && choice.design.manifest.interval == 1 => return Ok(choice),
            other => other.ok(),
        };
        let smallest = match (self.candidate(Timing::Registered), &pipelined) {
            (Err(_), Some(pipelined)) => pipelined.clone(),
            (smallest, _) => smallest?,
        };
        let (interval, slowest) = (smallest.design.manifest.interval, smallest.clocking.divider);
        let mut best = pipelined.into_iter().fold(smallest, Choice::better);
        for clocking in self.fastest.and_slower().skip(1).take_while(|clocking| clocking.divider < slowest) {
            if clocking.mhz() / f64::from(interval) < best.rate() {
                break;
            }
            best = self.candidate(self.timing_for(clocking)).into_iter().fold(best, Choice::better);
        }
        Ok(best)
    }

    /// A deeper pipeline leaves less room for lanes, so slower clocks get their turn unless the core is unrolled.
    fn fastest_clocked(&self) -> Result<Choice, Error> {
        let aiming_at = |share: f64| {
            let design = self.fit(Timing::Clock(self.fastest.mhz() * share))?;
            let clocking = self.target.clock_within(design.manifest.estimated_mhz.min(self.fastest.mhz()));
            Ok(Choice { design, clocking })
        };
        match aiming_at(1.0) {
            Ok(choice) if choice.design.manifest.interval == 1 => Ok(choice),
            first => [0.7, 0.4, 0.1].into_iter().fold(first, |best, share| match (best, aiming_at(share)) {
                (Ok(best), Ok(next)) => Ok(best.better(next)),
                (best, next) => best.or(next),
            }),
        }
    }

    fn timing_for(&self, clocking: Clocking) -> Timing {
        Timing::Clock(clocking.mhz() * self.margin)
    }

    /// A core, with the fastest clock that suits both it and the line.
    fn candidate(&self, timing: Timing) -> Result<Choice, Error> {
        let design = self.fit(timing)?;
        let reach = self.fastest.slowed_to(design.manifest.estimated_mhz / self.margin * OPTIMISM);
        let with_line = reach.and_slower().take(16).find(|&clocking| self.target.wiring.baud(clocking).is_ok());
        Ok(Choice { design, clocking: with_line.unwrap_or(reach) })
    }

    pub(crate) fn fit(&self, timing: Timing) -> Result<Design, Error> {
        let Target { board, options, wiring } = self.target;
        let options = Options { timing, part: board.part, ..options.clone() };
        // `fit` adds the flip-flops that hold parallel inputs, and turns to the serial interface to save them.
        let may_turn_serial = matches!((wiring, options.interface), (Wiring::Serial { .. }, Interface::Parallel));
        let around = wiring
            .cells(&Ports::of(self.search.spec), if may_turn_serial { Interface::Serial } else { options.interface });
        let cells_per_input_bit = usize::from(may_turn_serial);
        let budget = Budget {
            cells: self.cells.saturating_sub(around),
            rams: board.part.rams(),
            cells_per_input_bit,
            can_load: board.flash.is_some(),
        };
        // Only a core that turns out to be loaded has to leave room for the loader.
        let fitted = self.search.fit(&options, budget).and_then(|design| {
            let room = budget.cells.saturating_sub(loader::CELLS);
            match loader::is_loaded(&design.manifest) && cells(&design, wiring) > self.cells {
                true => self.search.fit(&options, Budget { cells: room, ..budget }),
                false => Ok(design),
            }
        });
        fitted.map_err(|error| match error {
            _ if error.is_lack_of_room() => {
                Error::NoRoom { board: board.name.clone(), part: board.part, around, cause: error.into() }
            }
            other => other.into(),
        })
    }
}

/// The estimate for a core and all around it.
pub fn cells(design: &Design, wiring: &Wiring) -> usize {
    let loader = if loader::is_loaded(&design.manifest) { loader::CELLS } else { 0 };
    design.manifest.estimated_cells + loader + wiring.cells(&design.manifest.ports, design.manifest.options.interface)
}
