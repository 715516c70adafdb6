//! What training takes over from a spec that it goes on from.

use itertools::Itertools;
use nngen_spec::{
    Column, ColumnSource, Decode, Encoding, Fires, KobylarzBradley, Neuron, Signal, Source, Spec, Type, quoted,
};

use crate::Error;
use crate::encode::{Class, Target};

/// Refuses a spec that training could not have written.
pub fn check(spec: &Spec, targets: &[Target]) -> Result<(), Error> {
    for (id, signal) in spec.ids().zip(&spec.signals) {
        let is_present_input = |bit: nngen_spec::Ref| bit.age == 0 && spec.signal(bit.signal).as_neuron().is_none();
        let problem = match signal.as_neuron() {
            None if signal.declared_type() == Some(Type::BIT) => continue,
            None => "is not made of bits",
            Some(neuron @ Neuron::KobylarzBradley(cell)) => {
                if !cell.threshold.is_one()
                    || cell.fires != Fires::AtLeast
                    || cell.terms.iter().any(|term| !term.weight.is_int())
                {
                    "does not have whole weights and fire at `>= 1`"
                } else if !neuron.refs().all(is_present_input) || !spec.outputs.contains(&id) {
                    "is not an output that reads only present inputs"
                } else if targets.iter().all(|target| target.column.title() != shown_as(signal).0) {
                    "has no target; name its column with --target"
                } else {
                    continue;
                }
            }
            Some(_) => "is not a Kobylarz-Bradley neuron",
        };
        return Err(Error::Refused(format!("cannot go on from this spec: {} {problem}", quoted(&signal.name))));
    }
    Ok(())
}

/// How each element of an input is read, whether or not the spec records it.
pub fn columns(input: &Signal) -> Vec<Column> {
    match &input.source {
        Source::Input { columns: Some(columns), .. } => columns.clone(),
        _ => input
            .element_names()
            .map(|name| Column { source: ColumnSource::named(name), encoding: Encoding::Plain })
            .collect(),
    }
}

/// The columns that were inputs, including those that no threshold has needed yet.
pub fn input_sources(spec: &Spec) -> Vec<ColumnSource> {
    let kept = spec.training().into_iter().flat_map(|training| training.inputs.clone());
    let read = spec.inputs().iter().flat_map(|&id| columns(spec.signal(id))).map(|column| column.source);
    kept.chain(read).unique().collect()
}

/// The neuron that stands for this class, with its name.
pub fn neuron_of<'a>(spec: &'a Spec, class: &Class) -> Option<(&'a str, &'a KobylarzBradley)> {
    let (column, name) = class_of(&class.decode)?;
    let is_pair = matches!(class.decode, Decode::Classes { .. });
    spec.signals.iter().find_map(|signal| match (signal.as_neuron(), shown_as(signal)) {
        (Some(Neuron::KobylarzBradley(cell)), (own_column, own_name)) if own_column == column => {
            own_name.map_or(is_pair, |own| own == name).then_some((signal.name.as_str(), cell))
        }
        _ => None,
    })
}

/// An output's column, and the class that it fires for if it names one.
fn shown_as(output: &Signal) -> (&str, Option<&str>) {
    match &output.source {
        Source::Neuron { decode: Some(decode), .. } => class_of(decode).map(|(column, name)| (column, Some(name))),
        _ => None,
    }
    .unwrap_or((&output.name, None))
}

fn class_of(decode: &Decode) -> Option<(&str, &str)> {
    match decode {
        Decode::Classes { column, classes } | Decode::OneOf { column, classes } => Some((column, classes.last()?)),
        Decode::Scaled { .. } => None,
    }
}
