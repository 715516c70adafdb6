//! `nngen train`.

mod args;
mod report;

use std::path::{Path, PathBuf};

use anyhow::Context;
use indicatif::{ProgressBar, ProgressStyle};
use nngen_table::{Options, Table};
use nngen_tools::Outputs;
use nngen_train::{Kept, Plan, Start, Trained};

pub use self::args::Args;
use self::report::Report;

pub fn run(args: Args) -> anyhow::Result<()> {
    let method = args.method()?;
    let load = |path: &PathBuf| anyhow::Ok(Start::new(nngen_spec::load(path)?, Kept::load(&Kept::path_beside(path))?)?);
    let from = args.from().map(load).transpose()?;
    let plan = Plan {
        name: args.output.file_stem().unwrap_or_default().to_string_lossy().into_owned(),
        columns: args.columns(),
        method,
        from: from.as_ref(),
        bits: args.bits,
        clamp: args.clamp,
        allow_errors: args.allow_errors,
        seed: args.seed,
    };
    // A device or a pipe has no place beside it.
    let rows_path = Some(Kept::path_beside(&args.output)).filter(|_| args.output.is_file() || !args.output.exists());
    let mut outputs = outputs(&args, rows_path.as_deref())?;

    let mut format = args.format.options();
    format.no_header |= from.as_ref().is_some_and(Start::is_numbered);
    // The spec finds its own columns among those of the test.
    let test_format =
        Options { ignore: if format.by_position { format.ignore.clone() } else { Vec::new() }, ..format.clone() };
    let mut test_table = args.test.as_ref().map(|path| Table::open(path, &test_format)).transpose()?;
    let trained = with_progress(&mut Table::open(&args.table, &format)?, &plan)?;

    outputs.add(&args.output, trained.spec.to_toml())?;
    match (&rows_path, &trained.kept) {
        (Some(path), Some(kept)) => outputs.add(path, kept.to_toml())?,
        (Some(path), None) => outputs.remove(path)?,
        (None, _) => {}
    }
    if let Some((path, svg)) = args.plot().zip(trained.surface.as_ref()) {
        outputs.add(path, svg)?;
    }
    outputs.commit()?;

    let (test, fault) = match test_table.as_mut().map(|table| nngen_train::test(&trained.spec, table)).transpose() {
        Ok(test) => (test, Ok(())),
        Err(fault) => (None, Err(fault)),
    };
    let rows = rows_path.as_deref().filter(|_| trained.kept.is_some());
    Report { spec: &args.output, rows, trained: &trained, test }.print(args.json)?;
    fault.with_context(|| format!("{} is written, but cannot be tested", args.output.display()))
}

/// Refuses any output that would replace an input, before the time is spent.
fn outputs(args: &Args, rows: Option<&Path>) -> anyhow::Result<Outputs> {
    let mut inputs: Vec<PathBuf> = [&args.table].into_iter().chain(&args.test).cloned().collect();
    let tables = Outputs::apart_from(&inputs);
    let old = args.from().into_iter().flat_map(|spec| [spec.clone(), Kept::path_beside(spec)]);
    inputs.extend(old);
    let all = Outputs::apart_from(&inputs);
    // Training may write over the spec that it goes on from, as the new one keeps every neuron and row of it.
    let is_in_place = args.from().is_some_and(|old| old.canonicalize().ok() == args.output.canonicalize().ok());
    let outputs = if is_in_place { tables } else { all };
    let written = [args.output.as_path()].into_iter().chain(rows).chain(args.plot().map(PathBuf::as_path));
    written.into_iter().try_for_each(|path| outputs.check(path))?;
    Ok(outputs)
}

fn with_progress(table: &mut Table, plan: &Plan) -> Result<Trained, nngen_train::Error> {
    let style = ProgressStyle::with_template("{spinner} training {pos}/{len} neurons {elapsed}")
        .expect("the template is valid");
    let bar = ProgressBar::new(0).with_style(style).with_finish(indicatif::ProgressFinish::AndClear);
    bar.enable_steady_tick(std::time::Duration::from_millis(120));
    nngen_train::train(table, plan, &|done, all| {
        bar.set_length(all as u64);
        bar.set_position(done as u64);
    })
}
