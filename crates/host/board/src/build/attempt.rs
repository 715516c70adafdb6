//! One choice of core and clock, taken through synthesis and routing in a scratch folder.

use nngen_tools::Scratch;

use super::flow::{ControlSets, Flow, Yosys};
use super::route::{Outcome, route};
use crate::top::Top;
use crate::{Choice, Error, Family, Target, Usage, choose};

/// Seeds on which the router may stall, for each netlist.
const STALLS: u32 = 5;
/// More seeds for a clock that is missed by no more than placement can make up.
const RESEEDS: u32 = 2;
const NEAR_MISS: f64 = 0.93;
/// From this share of a part's cells, small control sets are likely to stall the placer.
const CROWDED: f64 = 0.7;

pub enum Event {
    Step(&'static str),
    /// What went wrong, and what is tried next.
    Retry(String),
}

pub struct Attempt<'a> {
    pub target: &'a Target,
    pub choice: Choice,
    pub work: Scratch,
    top: Top,
    yosys: Option<Yosys>,
    control_sets: ControlSets,
}

/// Routing that met the clock.
#[derive(Clone, Copy)]
pub struct Routed {
    pub usage: Usage,
    pub mhz: Option<f64>,
    pub seed: u32,
}

#[derive(Clone, Copy)]
pub enum Shortfall {
    Timing { reached: f64 },
    Room(Usage),
}

impl<'a> Attempt<'a> {
    pub fn new(target: &'a Target, choice: Choice, design_id: u64) -> Result<Self, Error> {
        let top = target.wiring.top(&target.board, &choice, design_id)?;
        let share = choose::cells(&choice.design, &target.wiring) as f64 / target.board.part.cells() as f64;
        let yosys = (target.board.family() == Family::Ice40).then(Yosys::installed).transpose()?;
        let control_sets = if share > CROWDED { ControlSets::Merged } else { ControlSets::AsWritten };
        let attempt = Self { target, choice, work: Scratch::new()?, top, yosys, control_sets };
        attempt.sources().iter().try_for_each(|(name, text)| attempt.work.write(name, text))?;
        Ok(attempt)
    }

    pub fn flow(&self) -> Flow<'_> {
        let Self { target, choice, top, .. } = self;
        Flow {
            board: &target.board,
            name: &choice.design.manifest.ports.module,
            top: &top.module,
            mhz: choice.clocking.mhz(),
            yosys: self.yosys,
            control_sets: self.control_sets,
        }
    }

    pub fn sources(&self) -> [(String, &str); 3] {
        let (flow, Self { choice, top, .. }) = (self.flow(), self);
        [
            (flow.file("v"), &choice.design.verilog),
            (top.module.clone() + ".v", &top.verilog),
            (flow.file(flow.board.family().constraints()), &top.constraints),
        ]
    }

    /// Where the cells find no place, this turns to the other form of the control sets if that could help.
    pub fn implement(&mut self, report: &dyn Fn(Event)) -> Result<Result<Routed, Shortfall>, Error> {
        let first = self.synthesise_and_route(report)?;
        let Err(Shortfall::Room(usage)) = first else { return Ok(first) };
        self.control_sets = match self.control_sets {
            _ if self.target.board.family() != Family::Ice40 => return Ok(first),
            ControlSets::AsWritten if usage.share() <= 1.0 => ControlSets::Merged,
            ControlSets::Merged if (1.0..1.04).contains(&usage.share()) => ControlSets::AsWritten,
            ControlSets::AsWritten | ControlSets::Merged => return Ok(first),
        };
        report(Event::Retry(format!("{usage} could not be placed; trying other enables and resets")));
        self.synthesise_and_route(report)
    }

    fn synthesise_and_route(&self, report: &dyn Fn(Event)) -> Result<Result<Routed, Shortfall>, Error> {
        let flow = self.flow();
        report(Event::Step("synthesising"));
        flow.synthesise().job(&self.work)?.run()?;
        report(Event::Step("placing and routing"));
        let (mut seed, mut stalls, mut best) = (1, 0, 0.0f64);
        loop {
            let problem = match route(&flow, seed, &self.work)? {
                Outcome::Routed { usage, mhz, meets_timing: true } => return Ok(Ok(Routed { usage, mhz, seed })),
                Outcome::Routed { mhz, .. } => {
                    let reached = mhz.unwrap_or(flow.mhz);
                    best = best.max(reached);
                    if best < flow.mhz * NEAR_MISS || seed - stalls > RESEEDS {
                        return Ok(Err(Shortfall::Timing { reached: best }));
                    }
                    format!("routing reached {reached:.1} of {:.1} MHz", flow.mhz)
                }
                Outcome::Unplaced(usage) => return Ok(Err(Shortfall::Room(usage))),
                Outcome::Stalled if stalls + 1 == STALLS => return Err(Error::Stalled { seeds: STALLS }),
                Outcome::Stalled => {
                    stalls += 1;
                    "nextpnr stalled".to_owned()
                }
            };
            seed += 1;
            report(Event::Retry(format!("{problem}; trying seed {seed}")));
        }
    }
}
