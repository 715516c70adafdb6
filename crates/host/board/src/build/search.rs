//! Tries cores and clocks until one routes.

use nngen_design::Timing;

use super::attempt::{Attempt, Event, Routed, Shortfall};
use crate::choose::{self, Chooser};
use crate::{Choice, Error};

/// Deeper pipelines to try before the clock is divided, and netlists in all.
const TIGHTENINGS: usize = 2;
const ATTEMPTS: usize = 7;
/// The room for error that a retry leaves, in MHz or in cells.
const HEADROOM: f64 = 1.05;
/// Faster clocks to try once one has been met, and the least gain that is worth another run of the tools.
const RAISES: usize = 2;
const LEAST_GAIN: f64 = 1.02;

pub struct Search<'a> {
    pub chooser: Chooser<'a>,
    /// The latest, whose logs tell why a build failed.
    pub attempt: Attempt<'a>,
    pub design_id: u64,
    pub report: &'a dyn Fn(Event),
}

impl Search<'_> {
    /// Leaves `attempt` routed.
    pub fn run(&mut self) -> Result<Routed, Error> {
        for failures in 1.. {
            match self.attempt.implement(self.report)? {
                Ok(routed) if self.attempt.target.seeks_fastest_clock() => return self.raise_clock(routed),
                Ok(routed) => return Ok(routed),
                Err(shortfall) => {
                    let choice = self.reconsider(shortfall, failures)?;
                    self.attempt = Attempt::new(self.attempt.target, choice, self.design_id)?;
                }
            }
        }
        unreachable!("`reconsider` gives up")
    }

    /// The clock is part of the netlist, so each faster one has to be routed afresh.
    fn raise_clock(&mut self, mut routed: Routed) -> Result<Routed, Error> {
        let mut reach = routed.mhz;
        for _ in 0..RAISES {
            let Some(choice) = reach.map(|mhz| self.reclocked(mhz)).transpose()? else { break };
            let (met, next) = (self.attempt.choice.clocking.mhz(), choice.clocking);
            if next.mhz() < met * LEAST_GAIN {
                break;
            }
            (self.report)(Event::Retry(format!("{met:.1} MHz is met; trying {next}")));
            let mut faster = Attempt::new(self.attempt.target, choice, self.design_id)?;
            match faster.implement(self.report) {
                Ok(Ok(better)) => (self.attempt, routed, reach) = (faster, better, better.mhz),
                Ok(Err(Shortfall::Timing { reached })) => reach = Some(reached),
                Ok(Err(Shortfall::Room(_))) | Err(Error::Stalled { .. }) => break,
                Err(error) => return Err(error),
            }
        }
        Ok(routed)
    }

    /// The same core, on the fastest clock up to `mhz`.
    fn reclocked(&self, mhz: f64) -> Result<Choice, Error> {
        let target = self.attempt.target;
        let clocking = target.clock_within(mhz);
        target.wiring.baud(clocking)?;
        Ok(Choice { clocking, ..self.attempt.choice.clone() })
    }

    /// Corrects the chooser's limits by what the tools found, and chooses again.
    fn reconsider(&mut self, shortfall: Shortfall, failures: usize) -> Result<Choice, Error> {
        (self.report)(Event::Step("compiling"));
        let (target, failed) = (self.attempt.target, &self.attempt.choice);
        let another = |chooser: &Chooser| {
            (failures < ATTEMPTS).then(|| chooser.choose().ok()).flatten().filter(|next| next.differs_from(failed))
        };
        let manifest = &failed.design.manifest;
        let (problem, next) = match shortfall {
            Shortfall::Room(usage) => {
                let estimate = choose::cells(&failed.design, &target.wiring);
                let excess = (usage.cells as f64 / usage.cells_available as f64).max(1.0);
                self.chooser.cells = (estimate as f64 / excess / HEADROOM) as usize;
                let next =
                    another(&self.chooser).ok_or_else(|| Error::Unplaced { board: target.board.name.clone(), usage });
                (format!("{usage} could not be placed"), next?)
            }
            Shortfall::Timing { reached } => {
                let wanted = failed.clocking.mhz();
                let next = if target.seeks_fastest_clock() {
                    // Each miss widens the step down, so that the search ends.
                    let mhz = reached.min(wanted) / LEAST_GAIN.powi(failures as i32 - 1);
                    (failures < ATTEMPTS).then(|| self.reclocked(mhz)).transpose()?
                } else {
                    let may_divide = !matches!(target.options.timing, Timing::Clock(_));
                    self.chooser.margin = manifest.estimated_mhz / reached * HEADROOM;
                    match (failures <= TIGHTENINGS || !may_divide).then(|| another(&self.chooser)).flatten() {
                        None if may_divide => {
                            self.chooser.fastest = failed.clocking.slowed_to(reached.min(wanted / HEADROOM));
                            (failures < ATTEMPTS).then(|| self.chooser.choose()).transpose()?
                        }
                        deeper => deeper,
                    }
                };
                let missed = || Error::Timing { reached, wanted, limiting_loop: manifest.limiting_loop.clone() };
                (format!("routing reached {reached:.1} of {wanted:.1} MHz"), next.ok_or_else(missed)?)
            }
        };
        let (latency, interval) = (next.design.manifest.latency, next.design.manifest.interval);
        let plan = format!("latency {latency} and interval {interval} at {}", next.clocking);
        (self.report)(Event::Retry(format!("{problem}; trying {plan}")));
        Ok(next)
    }
}
