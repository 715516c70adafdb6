//! From a spec to compact TOML that leaves out every default.

mod host;
mod neuron;
mod reference;
mod text;

pub(crate) use reference::spell;

use self::text::{Text, each, number, string};
use crate::{Signal, Source, Spec};

pub(crate) fn spec(spec: &Spec) -> String {
    let mut text = Text::default();
    text.set("format", "1");
    text.set("name", string(&spec.name));
    text.list("outputs", spec.outputs.iter().map(|&id| string(&spec.signal(id).name)));

    text.header("[inputs]");
    for signal in &spec.signals {
        let Source::Input { ty, .. } = signal.source else { continue };
        let ty = string(&if signal.is_vector { format!("{ty}[{}]", signal.len()) } else { ty.to_string() });
        match initial(signal) {
            Some(initial) => text.set(&signal.name, format!("{{ type = {ty}, initial = {initial} }}")),
            None => text.set(&signal.name, ty),
        }
    }
    for signal in &spec.signals {
        let Some(neuron) = signal.as_neuron() else { continue };
        text.header(&format!("[neurons.{}]", signal.name));
        neuron::write(&mut text, spec, neuron, signal.is_vector);
        text.set_some("initial", initial(signal));
    }
    for signal in &spec.signals {
        match &signal.source {
            Source::Input { columns: Some(columns), .. } => host::columns(&mut text, signal, columns),
            Source::Neuron { decode: Some(decode), .. } => host::decode(&mut text, signal, decode),
            _ => {}
        }
    }
    spec.training().into_iter().for_each(|training| host::training(&mut text, training));
    text.0
}

fn initial(signal: &Signal) -> Option<String> {
    let default = signal.default_initial();
    signal.initial.iter().any(|value| *value != default).then(|| each(&signal.initial, number))
}
