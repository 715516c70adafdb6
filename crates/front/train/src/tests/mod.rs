mod convert;
mod discrete;
mod from;
mod kb;
mod missing;
mod private;
mod recording;
mod tables;
mod tlu;

use std::io::Cursor;

use itertools::Itertools;
use nngen_reference::Reference;
use nngen_spec::{Int, Spec};
use nngen_table::{Inputs, Options, Table, Writer};

use crate::*;

fn table(text: &str) -> Table {
    Table::new("rows.csv", Cursor::new(text.to_owned()), &Options::default()).unwrap()
}

/// A plan to learn the column `y`.
fn plan(method: Method) -> Plan<'static> {
    let columns = Selection { targets: vec!["y".into()], ..Selection::default() };
    Plan {
        name: "net".into(),
        columns,
        method,
        from: None,
        bits: None,
        clamp: false,
        allow_errors: false,
        seed: 0,
        budget: None,
    }
}

fn kb_plan(options: crate::kb::Options) -> Plan<'static> {
    plan(Method::KobylarzBradley(options))
}

fn tlu_plan(rule: crate::tlu::Rule) -> Plan<'static> {
    plan(Method::Tlu(crate::tlu::Options { rule, ..Default::default() }))
}

fn attempt(text: &str, plan: &Plan) -> Result<Trained, String> {
    train(&mut table(text), plan, &|_, _| ()).map_err(|error| error.to_string())
}

/// Trains, and holds the spec to the table after a trip through its text.
fn learnt(text: &str, plan: &Plan) -> Trained {
    let mut trained = attempt(text, plan).unwrap_or_else(|error| panic!("{error}\n{:?}\n{text:.300}", plan.method));
    trained.spec = nngen_spec::parse(&trained.spec.to_toml(), "net.toml").unwrap();
    assert_eq!(accuracy(&trained.spec, text), trained.training);
    assert!(plan.allow_errors || trained.training.errors == 0);
    trained
}

fn accuracy(spec: &Spec, text: &str) -> Accuracy {
    test(spec, &mut table(text)).unwrap().accuracy.unwrap()
}

/// What the next training starts from, after a trip through its text.
fn start(trained: &Trained) -> Start {
    let kept = trained.kept.as_ref().map(|kept| toml::from_str(&kept.to_toml()).unwrap());
    Start::new(nngen_spec::parse(&trained.spec.to_toml(), "net.toml").unwrap(), kept).unwrap()
}

fn both_kinds() -> [Plan<'static>; 2] {
    [kb_plan(Default::default()), tlu_plan(crate::tlu::Rule::Exact)]
}

fn refusal(text: &str, plan: &Plan) -> String {
    attempt(text, plan).err().expect("it should be refused")
}

/// What `nngen eval` prints.
fn evaluated(spec: &Spec, text: &str) -> Result<String, nngen_table::Error> {
    let (mut table, mut writer) = (table(text), Writer::new(spec, false));
    let rows = Inputs::bind(spec, &mut table, false)?.read_all(&mut table)?;
    let output = [writer.header(), writer.rows(&Reference::new(spec).run::<Int>(&rows.concat()))].concat();
    Ok(String::from_utf8(output).unwrap())
}

/// Every row of a function of the bits `x0`, `x1` and so on, which it takes as one number.
fn truth_table(bits: usize, function: impl Fn(usize) -> bool) -> String {
    let row = |x: usize| format!("{},{}\n", (0..bits).map(|bit| x >> bit & 1).join(","), u8::from(function(x)));
    format!("{},y\n{}", (0..bits).map(|bit| format!("x{bit}")).join(","), (0..1 << bits).map(row).join(""))
}
