//! What `nngen import` says of the spec that it wrote.

use std::path::Path;

use nngen_import::{Comparison, Imported, Measure};
use nngen_spec::{SignalId, counted, listed};

fn ports(Imported { spec, .. }: &Imported, ids: &[SignalId]) -> Vec<String> {
    let port = |&id: &SignalId| {
        let (signal, ty) = (spec.signal(id), spec.port_type(id).expect("a port has a type"));
        format!("{}: {}", signal.name, signal.shaped_type(ty))
    };
    ids.iter().map(port).collect()
}

pub fn json(imported: &Imported, output: &Path) -> serde_json::Value {
    serde_json::json!({
        "spec": output.display().to_string(),
        "inputs": ports(imported, imported.spec.inputs()),
        "outputs": ports(imported, &imported.spec.outputs),
        "exact": imported.is_exact(),
        "before_softmax": imported.before_softmax,
        "approximations": imported.approximations,
        "fitted": imported.fitted,
        "differences": imported.differences,
        "notes": imported.notes,
        "comparison": imported.comparison,
        "test": imported.test,
    })
}

pub fn print(imported: &Imported, output: &Path) {
    let Imported { spec, approximations, comparison, test, .. } = imported;
    let [inputs, outputs] = [spec.inputs(), &spec.outputs].map(|ids| ports(imported, ids).join(", "));
    let neurons = counted(spec.order().iter().map(|&id| spec.signal(id).len()).sum(), "neuron");
    let how = match approximations[..] {
        _ if imported.is_exact() => "exact",
        _ if imported.fitted.is_some() => "an imitation",
        [] => "differs from the model",
        [_, ..] => "quantized",
    };
    println!("Wrote {} ({how}): {inputs} -> {neurons} -> {outputs}", output.display());
    for approximation in approximations {
        let node = approximation.node.as_ref().map(|node| format!(" of {node}")).unwrap_or_default();
        println!("  {:2} bits  {}{node}", approximation.bits, approximation.part);
    }
    imported.fitted.iter().for_each(|fitted| println!("{fitted}"));
    imported.differences.iter().for_each(|difference| println!("A difference: {difference}."));
    if imported.before_softmax {
        println!("The outputs are the scores before the softmax; --classify gives the class.");
    }
    imported.notes.iter().for_each(|note| println!("{note}"));
    if let Some(first) = comparison.as_ref().or(test.as_ref()).filter(|first| !first.columns.is_empty()) {
        let columns = listed(first.columns.iter().map(|name| format!("{name:?}")), ", ", 8);
        println!("Columns taken for the inputs, in order: {columns}");
    }
    if let Some(comparison) = comparison {
        let which = match comparison.held_out {
            _ if imported.fitted.is_some() => ", most of which it was fitted to",
            _ if approximations.is_empty() => "",
            true => " that did not set the ranges",
            false => ", which also set the ranges",
        };
        print_comparison(comparison, which);
    }
    test.iter().for_each(|test| print_comparison(test, ""));
}

fn print_comparison(comparison: &Comparison, which: &str) {
    let percent = |share: f64| format!("{:.2}%", 100.0 * share);
    println!("On {} of {}{which}:", counted(comparison.rows, "row"), comparison.table);
    let measure = match comparison.measure {
        Measure::Class => "the same class",
        Measure::Values => "every output within 1% of its span",
    };
    println!("  Agreement with the model: {} ({measure})", percent(comparison.agreement));
    if let Some(error) = comparison.greatest_error {
        println!("  Greatest error of a score: {error:.2e}");
    }
    if let Some(problem) = &comparison.label_problem {
        println!("  No accuracy: {problem}");
    }
    if let (Some(ours), Some(theirs)) = (comparison.accuracy, comparison.model_accuracy) {
        println!("  Accuracy: {}; the model's is {}", percent(ours), percent(theirs));
    }
}
