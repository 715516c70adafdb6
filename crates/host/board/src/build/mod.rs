//! From a spec to a bitstream: choose, synthesise and route until the clock is met, verify, pack.

mod attempt;
mod flow;
mod record;
mod route;
mod search;

use std::path::{Path, PathBuf};

use nngen_design::Ports;
use nngen_spec::Spec;
use nngen_tools::{Outputs, Tool, cache};

use crate::choose::Chooser;
use crate::{Error, Target};
use attempt::{Attempt, Routed};
pub(crate) use flow::ROUTED;
use flow::{NEXTPNR_LOG, SCRIPT, YOSYS_LOG};
pub use record::{Built, Record};
pub use route::Usage;
use search::Search;

pub enum Event {
    Step(&'static str),
    /// What went wrong, and what is tried next.
    Retry(String),
}

/// Builds into `folder`, unless it holds this very build. None of `inputs` is ever written. A build that fails leaves
/// only the tools' logs, and a design that fails leaves no bitstream there, not even an earlier one.
pub fn build(
    spec: &Spec,
    target: &Target,
    folder: &Path,
    inputs: &[&Path],
    report: &dyn Fn(Event),
) -> Result<Built, Error> {
    let ports = Ports::with_options(spec, &target.options);
    target.wiring.check(&target.board, &ports, target.options.interface)?;
    let design_id = nngen_link::protocol::design_id(spec);
    let builder = Builder { spec, target, folder, name: &ports.module, inputs, report, design_id };
    let result = builder.build();
    if result.as_ref().is_err_and(Error::is_the_designs) {
        let mut outputs = Outputs::apart_from(inputs);
        // The failure matters more than a bitstream that the user has made read-only.
        let _ = outputs.remove(&builder.path("bin")).and_then(|()| outputs.commit());
    }
    result
}

struct Builder<'a> {
    spec: &'a Spec,
    target: &'a Target,
    folder: &'a Path,
    name: &'a str,
    inputs: &'a [&'a Path],
    report: &'a dyn Fn(Event),
    design_id: u64,
}

impl Builder<'_> {
    fn path(&self, extension: &str) -> PathBuf {
        self.folder.join(format!("{}.{extension}", self.name))
    }

    fn build(&self) -> Result<Built, Error> {
        (self.report)(Event::Step("compiling"));
        let cores = nngen_driver::Search::new(self.spec);
        let chooser = Chooser::new(&cores, self.target)?;
        let attempt = Attempt::new(self.target, chooser.choose()?, self.design_id)?;
        let hash = self.hash(&attempt)?;
        if let Some(built) = Built::load(&self.path("bin")).ok().filter(|built| built.record.hash == hash) {
            return Ok(Built { is_reused: true, ..built });
        }
        // A file in the way should not come to light only after minutes of routing.
        let outputs = Outputs::apart_from(self.inputs);
        let sources = attempt.sources().map(|(name, _)| self.folder.join(name));
        let results = ["bin", "json", "vcd", SCRIPT].map(|extension| self.path(extension));
        sources.iter().chain(&results).try_for_each(|path| outputs.check(path))?;

        let mut search = Search { chooser, attempt, design_id: self.design_id, report: self.report };
        let built = search.run().and_then(|routed| self.finish(&search.attempt, routed, hash));
        built.map_err(|cause| match self.keep_logs(&search.attempt) {
            Ok(logs) if !logs.is_empty() => Error::Logged { cause: cause.into(), logs },
            Ok(_) | Err(_) => cause,
        })
    }

    /// The first attempt stands for the spec and the compiler, and settles every later one.
    fn hash(&self, first: &Attempt) -> Result<String, Error> {
        let steps: String = first.flow().steps(0).iter().map(|step| step.fingerprint()).collect::<Result<_, _>>()?;
        let Target { board, options, .. } = self.target;
        let request = format!("{board:?} {options:?} {} {}", self.design_id, can_verify()?);
        Ok(cache::key(first.sources().map(|(_, text)| text).into_iter().chain([steps.as_str(), &request])))
    }

    fn keep_logs(&self, attempt: &Attempt) -> Result<Vec<PathBuf>, Error> {
        let (mut outputs, mut kept) = (Outputs::apart_from(self.inputs), Vec::new());
        for log in [YOSYS_LOG, NEXTPNR_LOG] {
            match attempt.work.read(&attempt.flow().file(log)) {
                Ok(text) => outputs.add(kept.push_mut(self.path(log)), text)?,
                Err(_) => outputs.remove(&self.path(log))?,
            }
        }
        outputs.commit()?;
        Ok(kept)
    }

    fn finish(&self, attempt: &Attempt, Routed { usage, mhz, seed }: Routed, hash: String) -> Result<Built, Error> {
        let (flow, Attempt { choice, work, .. }) = (attempt.flow(), attempt);
        (self.report)(Event::Step("verifying"));
        let waveform = self.path("vcd");
        let plan = nngen_verify::Plan { waveform: Some(&waveform), ..Default::default() };
        let verified = can_verify()?.then(|| nngen_verify::verify(self.spec, &choice.design, &plan));
        let verified = verified.transpose().map_err(|error| match error {
            nngen_verify::Error::Tool(error) => Error::Tool(error),
            wrong => Error::Verify(wrong.into()),
        })?;
        flow.pack().job(work)?.run()?;

        let mut outputs = Outputs::apart_from(self.inputs);
        outputs.add_executable(&self.path(SCRIPT), flow.script(seed))?;
        let mut keep = |name: &str| -> Result<String, Error> {
            let bytes = work.read(name)?;
            outputs.add(&self.folder.join(name), &bytes)?;
            Ok(cache::sha256(bytes))
        };
        [YOSYS_LOG, NEXTPNR_LOG].into_iter().try_for_each(|log| keep(&flow.file(log)).map(drop))?;
        let names = attempt.sources().map(|(name, _)| name).into_iter();
        let names = names.chain(["netlist.json", ROUTED, "bin"].map(|extension| flow.file(extension)));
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
            verified: verified.map(|report| nngen_verify::Report { reused: false, ..report }),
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

/// The tools that Python packages bring can build, and include no simulator.
fn can_verify() -> Result<bool, Error> {
    match Tool::VERILATOR.find().and(Tool::CXX.find()) {
        Err(nngen_tools::Error::Missing(_)) => Ok(false),
        found => Ok(found.map(|_| true)?),
    }
}
