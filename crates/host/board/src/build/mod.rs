//! From a spec to a bitstream: choose, synthesise and route until the clock is met, verify, pack.

mod attempt;
mod delays;
mod flow;
mod record;
mod reload;
mod route;
mod search;

use std::path::{Path, PathBuf};

use nngen_design::{Design, Language, Ports};
use nngen_spec::Spec;
use nngen_tools::{Outputs, Tool, cache};

use crate::choose::Chooser;
use crate::{Error, Target};
pub use attempt::Event;
use attempt::{Attempt, Routed};
pub(crate) use flow::{FLASH, MODELS, ROUTED};
use flow::{NEXTPNR_LOG, SCRIPT, YOSYS_LOG};
pub use record::{Built, Record};
pub use reload::reload;
use search::Search;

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
    if target.options.reloadable {
        crate::top::loader::flash(&target.board)?;
    }
    if target.options.language == Language::Vhdl {
        return Err(Error::Vhdl);
    }
    let design_id = nngen_link::protocol::design_id(spec);
    let spec = &target.wiring.core_spec(spec);
    let builder = Builder { spec, target, folder, name: &ports.module, inputs, report, design_id };
    let result = builder.build();
    if result.as_ref().is_err_and(Error::is_the_designs) {
        let mut outputs = Outputs::apart_from(inputs);
        // The failure matters more than a bitstream that the user has made read-only.
        let _ = outputs.remove(&builder.bitstream()).and_then(|()| outputs.commit());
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

    fn bitstream(&self) -> PathBuf {
        self.path(self.target.board.family().bitstream())
    }

    fn build(&self) -> Result<Built, Error> {
        (self.report)(Event::Step("compiling"));
        let cores = nngen_driver::Search::new(self.spec);
        let chooser = Chooser::new(&cores, self.target)?;
        let attempt = Attempt::new(self.target, chooser.choose()?, self.design_id)?;
        let hash = self.hash(&attempt)?;
        if let Some(built) = Built::load(&self.bitstream()).ok().filter(|built| built.record.hash == hash) {
            return self.reuse(Built { is_reused: true, ..built }, chooser);
        }
        // A file in the way should not come to light only after minutes of routing.
        let outputs = Outputs::apart_from(self.inputs);
        let sources = attempt.sources().map(|(name, _)| self.folder.join(name));
        let results =
            [self.target.board.family().bitstream(), "json", "vcd", SCRIPT].map(|extension| self.path(extension));
        sources.iter().chain(&results).try_for_each(|path| outputs.check(path))?;

        let mut search = Search { chooser, attempt, design_id: self.design_id, report: self.report };
        let built = search.run().and_then(|routed| self.finish(&search, routed, hash));
        built.map_err(|cause| match self.keep_logs(&search.attempt) {
            Ok(logs) if !logs.is_empty() => Error::Logged { cause: cause.into(), logs },
            Ok(_) | Err(_) => cause,
        })
    }

    /// The first attempt stands for the spec and the compiler, and settles every later one.
    fn hash(&self, first: &Attempt) -> Result<String, Error> {
        let steps: String = first.flow().steps(0).iter().map(|step| step.fingerprint()).collect::<Result<_, _>>()?;
        let Target { board, options, .. } = self.target;
        let request = format!("{board:?} {options:?}");
        let [core, top, constraints] = first.sources().map(|(_, text)| text);
        let design = match first.choice.design.manifest.image.as_ref().filter(|_| options.reloadable) {
            Some(image) => format!("{:?}", image.shape),
            None => format!("{} {core}", self.design_id),
        };
        Ok(cache::key([&design, top, constraints, &steps, &request]))
    }

    /// A reloadable bitstream may have been built with other weights, and any without a simulator.
    fn reuse(&self, built: Built, mut chooser: Chooser) -> Result<Built, Error> {
        let is_same = built.record.design_id == format!("{:016x}", self.design_id);
        if is_same && (built.record.verified.is_some() || !can_verify()?) {
            return Ok(built);
        }
        chooser.cells = built.record.room;
        let design = chooser.fit(built.manifest.options.timing)?;
        built.with_weights(self.design_id, &design, self.verify(&design)?, self.inputs)
    }

    fn verify(&self, design: &Design) -> Result<Option<nngen_verify::Report>, Error> {
        (self.report)(Event::Step("verifying"));
        let waveform = self.path("vcd");
        let plan = nngen_verify::Plan { waveform: Some(&waveform), ..Default::default() };
        match can_verify()?.then(|| nngen_verify::verify(self.spec, design, &plan)).transpose() {
            Ok(report) => Ok(report.map(|report| nngen_verify::Report { reused: false, ..report })),
            Err(nngen_verify::Error::Tool(error)) => Err(error.into()),
            Err(wrong) => Err(Error::Verify(wrong.into())),
        }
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

    fn finish(&self, search: &Search, Routed { usage, mhz, seed }: Routed, hash: String) -> Result<Built, Error> {
        let attempt = &search.attempt;
        let (flow, Attempt { choice, work, .. }) = (attempt.flow(), attempt);
        let verified = self.verify(&choice.design)?;
        let weights = reload::weight_files(&choice.design, self.design_id).into_iter();
        let models = choice.design.models.clone().map(|text| (format!("{}{MODELS}", self.name), text.into_bytes()));
        let extras: Vec<_> = weights.map(|(extension, bytes)| (flow.file(extension), bytes)).chain(models).collect();
        extras.iter().try_for_each(|(name, bytes)| work.write(name, bytes))?;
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
        let results = ["netlist.json", ROUTED, self.target.board.family().bitstream()].map(|kind| flow.file(kind));
        let names = names.chain(results).chain(extras.into_iter().map(|(name, _)| name));
        let record = Record {
            board: self.target.board.clone(),
            requested: self.target.options.clone(),
            clocking: choice.clocking,
            clock_mhz: flow.mhz,
            mhz,
            usage,
            baud: self.target.wiring.baud(choice.clocking)?,
            seed,
            room: search.chooser.cells,
            design_id: format!("{:016x}", self.design_id),
            verified,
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
