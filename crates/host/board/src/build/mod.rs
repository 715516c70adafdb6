//! From a spec to a bitstream: choose, synthesise and route until the clock is met, verify, pack.

mod flow;
mod record;
mod route;

use std::path::Path;

use nngen_design::{Ports, Timing};
use nngen_spec::Spec;
use nngen_tools::{Outputs, Scratch, Tool, cache};

use crate::choose::{self, Chooser};
use crate::top::Top;
use crate::{Choice, Error, Target};
use flow::{Flow, NEXTPNR_LOG, SCRIPT, YOSYS_LOG};
pub use record::{Built, Record};
pub use route::Usage;
use route::{Outcome, route};

/// Seeds on which the router may stall, for each netlist.
const STALLS: u32 = 5;
/// More seeds for a clock that is missed by no more than placement can make up.
const RESEEDS: u32 = 2;
const NEAR_MISS: f64 = 0.93;
/// Deeper pipelines to try before the clock is divided, and netlists in all.
const TIGHTENINGS: usize = 2;
const ATTEMPTS: usize = 7;
/// The room for error that a retry leaves, in MHz or in cells.
const HEADROOM: f64 = 1.05;

pub enum Event {
    Step(&'static str),
    /// What went wrong, and what is tried next.
    Retry(String),
}

/// Builds into `folder`, unless it holds this very build. No file is written unless all succeeds, and none of
/// `inputs` ever is. A design that fails leaves no bitstream there, not even an earlier one.
pub fn build(
    spec: &Spec,
    target: &Target,
    folder: &Path,
    inputs: &[&Path],
    report: &dyn Fn(Event),
) -> Result<Built, Error> {
    let ports = Ports::with_interface(spec, target.options.interface);
    target.wiring.check(&target.board, &ports, target.options.interface)?;
    let builder = Builder { spec, target, folder, inputs, report, design_id: nngen_link::protocol::design_id(spec) };
    let result = builder.build();
    if let Err(
        Error::NoRoom { .. } | Error::Unplaced { .. } | Error::Timing { .. } | Error::Stalled { .. } | Error::Verify(_),
    ) = result
    {
        let mut outputs = Outputs::protecting(inputs);
        outputs.remove(&folder.join(format!("{}.bin", ports.module)))?;
        outputs.commit()?;
    }
    result
}

struct Builder<'a> {
    spec: &'a Spec,
    target: &'a Target,
    folder: &'a Path,
    inputs: &'a [&'a Path],
    report: &'a dyn Fn(Event),
    design_id: u64,
}

/// A choice, written out in a scratch folder.
struct Attempt {
    choice: Choice,
    top: Top,
    work: Scratch,
}

/// Routing that met the clock.
struct Routed {
    usage: Usage,
    mhz: Option<f64>,
    seed: u32,
}

enum Shortfall {
    Timing { reached: f64 },
    Room(Usage),
}

impl Builder<'_> {
    fn build(&self) -> Result<Built, Error> {
        (self.report)(Event::Step("compiling"));
        let search = nngen_driver::Search::new(self.spec);
        let mut chooser = Chooser::new(&search, self.target)?;
        let mut attempt = self.prepare(chooser.choose()?)?;
        let hash = self.hash(&attempt)?;
        let bitstream = self.folder.join(self.flow(&attempt).file("bin"));
        if let Some(built) = Built::load(&bitstream).ok().filter(|built| built.record.hash == hash) {
            return Ok(Built { is_reused: true, ..built });
        }
        // A missing simulator should not come to light only after minutes of routing.
        Tool::VERILATOR.find().and(Tool::CXX.find())?;
        let mut failures = 0;
        loop {
            match self.implement(&attempt)? {
                Ok(routed) => return self.finish(attempt, routed, hash),
                Err(shortfall) => {
                    failures += 1;
                    attempt = self.prepare(self.reconsider(&mut chooser, &attempt.choice, shortfall, failures)?)?;
                }
            }
        }
    }

    fn prepare(&self, choice: Choice) -> Result<Attempt, Error> {
        let top = self.target.wiring.top(&self.target.board, &choice, self.design_id)?;
        let attempt = Attempt { choice, top, work: Scratch::new()? };
        self.sources(&attempt).iter().try_for_each(|(name, text)| attempt.work.write(name, text))?;
        Ok(attempt)
    }

    fn flow<'a>(&'a self, Attempt { choice, top, .. }: &'a Attempt) -> Flow<'a> {
        let name = &choice.design.manifest.ports.module;
        Flow { board: &self.target.board, name, top: &top.module, mhz: choice.clocking.mhz() }
    }

    fn sources<'a>(&self, attempt: &'a Attempt) -> [(String, &'a str); 3] {
        let (flow, Attempt { choice, top, .. }) = (self.flow(attempt), attempt);
        [
            (flow.file("v"), &choice.design.verilog),
            (top.module.clone() + ".v", &top.verilog),
            (flow.file("pcf"), &top.pcf),
        ]
    }

    /// The first attempt stands for the spec and the compiler, and settles every later one.
    fn hash(&self, first: &Attempt) -> Result<String, Error> {
        let tools = Tool::YOSYS.fingerprint()? + &Tool::NEXTPNR.fingerprint()? + &Tool::ICEPACK.fingerprint()?;
        let Target { board, options, .. } = self.target;
        let request = format!("{board:?} {options:?} {}", self.design_id);
        let sources = self.sources(first).map(|(_, text)| text);
        Ok(cache::key(sources.into_iter().chain([&tools, &request, &self.flow(first).script(0)].map(String::as_str))))
    }

    fn implement(&self, attempt: &Attempt) -> Result<Result<Routed, Shortfall>, Error> {
        let flow = self.flow(attempt);
        (self.report)(Event::Step("synthesising"));
        flow.synthesise().job(&attempt.work)?.run()?;
        (self.report)(Event::Step("placing and routing"));
        let (mut seed, mut stalls, mut best) = (1, 0, 0.0f64);
        loop {
            let problem = match route(&flow, seed, &attempt.work)? {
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
            (self.report)(Event::Retry(format!("{problem}; trying seed {seed}")));
        }
    }

    /// Corrects the chooser's limits by what the tools found, and chooses again.
    fn reconsider(
        &self,
        chooser: &mut Chooser,
        failed: &Choice,
        shortfall: Shortfall,
        failures: usize,
    ) -> Result<Choice, Error> {
        (self.report)(Event::Step("compiling"));
        let another = |chooser: &Chooser| {
            (failures < ATTEMPTS).then(|| chooser.choose().ok()).flatten().filter(|next| next.differs_from(failed))
        };
        let manifest = &failed.design.manifest;
        let (problem, next) = match shortfall {
            Shortfall::Room(usage) => {
                let estimate = choose::cells(&failed.design, &self.target.wiring);
                let excess = (usage.cells as f64 / usage.cells_available as f64).max(1.0);
                chooser.cells = (estimate as f64 / excess / HEADROOM) as usize;
                let next =
                    another(chooser).ok_or_else(|| Error::Unplaced { board: self.target.board.name.clone(), usage });
                (format!("{usage} could not be placed"), next?)
            }
            Shortfall::Timing { reached } => {
                let wanted = failed.clocking.mhz();
                let may_divide = !matches!(self.target.options.timing, Timing::Clock(_));
                chooser.margin = manifest.estimated_mhz / reached * HEADROOM;
                let mut next = (failures <= TIGHTENINGS || !may_divide).then(|| another(chooser)).flatten();
                if next.is_none() && may_divide {
                    chooser.fastest = failed.clocking.slowed_to(reached.min(wanted / HEADROOM));
                    next = (failures < ATTEMPTS).then(|| chooser.choose()).transpose()?;
                }
                let missed = || Error::Timing { reached, wanted, limiting_loop: manifest.limiting_loop.clone() };
                (format!("routing reached {reached:.1} of {wanted:.1} MHz"), next.ok_or_else(missed)?)
            }
        };
        let (latency, interval) = (next.design.manifest.latency, next.design.manifest.interval);
        let plan = format!("latency {latency} and interval {interval} at {}", next.clocking);
        (self.report)(Event::Retry(format!("{problem}; trying {plan}")));
        Ok(next)
    }

    fn finish(&self, attempt: Attempt, Routed { usage, mhz, seed }: Routed, hash: String) -> Result<Built, Error> {
        let (flow, Attempt { choice, work, .. }) = (self.flow(&attempt), &attempt);
        (self.report)(Event::Step("verifying"));
        let waveform = self.folder.join(flow.file("vcd"));
        let plan = nngen_verify::Plan { waveform: Some(&waveform), ..Default::default() };
        let verified = nngen_verify::verify(self.spec, &choice.design, &plan).map_err(|error| match error {
            nngen_verify::Error::Tool(error) => Error::Tool(error),
            wrong => Error::Verify(wrong.into()),
        })?;
        flow.pack().job(work)?.run()?;

        let mut outputs = Outputs::protecting(self.inputs);
        outputs.add_executable(&self.folder.join(flow.file(SCRIPT)), flow.script(seed))?;
        let mut keep = |name: &str| -> Result<String, Error> {
            let bytes = work.read(name)?;
            outputs.add(&self.folder.join(name), &bytes)?;
            Ok(cache::sha256(bytes))
        };
        [YOSYS_LOG, NEXTPNR_LOG].into_iter().try_for_each(|log| keep(&flow.file(log)).map(drop))?;
        let names = self.sources(&attempt).map(|(name, _)| name).into_iter();
        let names = names.chain([flow.file("netlist.json"), flow.file("bin")]);
        let record = Record {
            board: self.target.board.clone(),
            requested: self.target.options.clone(),
            clocking: choice.clocking,
            clock_mhz: flow.mhz,
            mhz,
            usage,
            baud: self.target.wiring.baud(choice.clocking)?,
            seed,
            design_id: format!("{:016x}", self.design_id),
            verified: nngen_verify::Report { reused: false, ..verified },
            hash,
            sha256: names.map(|name| keep(&name).map(|hash| (name, hash))).collect::<Result<_, _>>()?,
        };
        let manifest = choice.design.manifest.clone();
        let built = Built { manifest, record, folder: self.folder.into(), is_reused: false };
        outputs.add(&built.file("json"), built.to_json())?;
        outputs.commit()?;
        Ok(built)
    }
}
