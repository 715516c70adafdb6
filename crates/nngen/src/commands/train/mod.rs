//! `nngen train`.

mod args;
mod report;
pub(super) mod room;

use std::path::{Path, PathBuf};

use anyhow::Context;
use indicatif::{ProgressFinish, ProgressStyle};
use nngen_spec::Spec;
use nngen_table::{Options, Table};
use nngen_tools::Outputs;
use nngen_train::{Budget, Kept, Method, Plan, Search, Start, front_svg};

pub use self::args::Args;
use self::report::{Outcome, Report};
use self::room::Room;

pub fn run(args: Args) -> anyhow::Result<()> {
    let (method, spec_path) = (args.method()?, args.output()?);
    let room = Room::new(args.cells, args.board.as_deref())?;
    let load = |path: &PathBuf| anyhow::Ok(Start::new(nngen_spec::load(path)?, Kept::load(&Kept::path_beside(path))?)?);
    let from = args.from().map(load).transpose()?;
    // A device or a pipe has no place beside it.
    let rows_path = Some(Kept::path_beside(&spec_path)).filter(|_| spec_path.is_file() || !spec_path.exists());
    let mut outputs = outputs(&args, &spec_path, rows_path.as_deref())?;

    let mut format = args.format.options();
    format.no_header |= from.as_ref().is_some_and(Start::is_numbered);
    // The spec finds its own columns among those of the test.
    let test_format =
        Options { ignore: if format.by_position { format.ignore.clone() } else { Vec::new() }, ..format.clone() };
    let mut test_table = args.test.as_ref().map(|path| Table::open(path, &test_format)).transpose()?;
    let name = spec_path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
    let outcome = learn(&args, &mut Table::open(&args.table, &format)?, name, method, from.as_ref(), room.as_ref())?;

    let (spec, kept, plot) = match &outcome {
        Outcome::Trained(trained) => (&trained.spec, trained.kept.as_ref(), trained.surface.clone()),
        Outcome::Found(found) => (&found.spec, None, room.as_ref().map(|room| front_svg(&found.front, room.cells))),
    };
    outputs.add(&spec_path, spec.to_toml())?;
    match (&rows_path, kept) {
        (Some(path), Some(kept)) => outputs.add(path, kept.to_toml())?,
        (Some(path), None) => outputs.remove(path)?,
        (None, _) => {}
    }
    if let Some((path, svg)) = args.plot.as_ref().zip(plot) {
        outputs.add(path, svg)?;
    }
    outputs.commit()?;

    let (test, fault) = match test_table.as_mut().map(|table| nngen_train::test(spec, table)).transpose() {
        Ok(test) => (test, Ok(())),
        Err(fault) => (None, Err(fault)),
    };
    let rows = rows_path.as_deref().filter(|_| kept.is_some());
    Report { spec: &spec_path, rows, outcome: &outcome, room: room.as_ref(), test }.print(args.json)?;
    fault.with_context(|| format!("{} is written, but cannot be tested", spec_path.display()))
}

/// Refuses any output that would replace an input, before the time is spent.
fn outputs(args: &Args, spec: &Path, rows: Option<&Path>) -> anyhow::Result<Outputs> {
    let mut inputs: Vec<PathBuf> = [&args.table].into_iter().chain(&args.test).cloned().collect();
    inputs.extend(args.board.iter().map(PathBuf::from));
    // Training may write over the spec that it goes on from, as the new one keeps every neuron and row of it.
    let old = args.from().filter(|old| old.canonicalize().ok() != spec.canonicalize().ok());
    inputs.extend(old.into_iter().flat_map(|old| [old.clone(), Kept::path_beside(old)]));
    let written = [spec].into_iter().chain(rows).chain(args.plot.as_deref());
    let outputs = Outputs::apart_from(&inputs);
    written.into_iter().try_for_each(|path| outputs.check(path))?;
    anyhow::ensure!(args.plot.as_deref() != Some(spec), "{} cannot be both the spec and the plot", spec.display());
    Ok(outputs)
}

fn learn(
    args: &Args,
    table: &mut Table,
    name: String,
    method: Option<Method>,
    from: Option<&Start>,
    room: Option<&Room>,
) -> Result<Outcome, nngen_train::Error> {
    let cost = |spec: &Spec| room?.cost(spec);
    let budget = room.map(|room| Budget { cells: room.cells, cost: &cost });
    let &Args { bits, clamp, allow_errors, seed, .. } = args;
    let bar = |template| {
        let style = ProgressStyle::with_template(template).expect("the template is valid");
        super::spinner().with_style(style).with_finish(ProgressFinish::AndClear)
    };
    if let Some(method) = method {
        let plan = Plan { name, columns: args.columns(), method, from, bits, clamp, allow_errors, seed, budget };
        let bar = bar("{spinner} training {pos}/{len} neurons {elapsed}");
        let progress = |done, all| {
            bar.set_length(all as u64);
            bar.set_position(done as u64);
        };
        return nngen_train::train(table, &plan, &progress).map(Outcome::Trained);
    }
    let (budget, effort) = (budget.expect("there is a kind or a budget"), args.search.effort.unwrap_or(1.0));
    let plan =
        Search { name, columns: args.columns(), quantity: args.search.quantity, bits, clamp, budget, effort, seed };
    let bar = bar("{spinner} searching {bar:30} {percent}% {elapsed}");
    bar.set_length(1000);
    nngen_train::search(table, &plan, &|done| bar.set_position((done * 1000.0) as u64)).map(Outcome::Found)
}
