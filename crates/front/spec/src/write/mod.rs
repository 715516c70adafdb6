//! From a spec to compact TOML that leaves out every default.

mod host;
mod layers;
mod neuron;
mod npy;
mod reference;
mod text;

use self::neuron::Writer;
use self::text::{Text, each, number, string};
use crate::{Neuron, Signal, Source, Spec, Window};

/// A spec as files to save in one folder.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Files {
    pub toml: String,
    /// The name and contents of each `.npy` file that the TOML names.
    pub arrays: Vec<(String, Vec<u8>)>,
}

impl Spec {
    /// The spec as TOML, which [`parse`](crate::parse) reads back exactly.
    pub fn to_toml(&self) -> String {
        files(self, None).toml
    }

    /// The same, with large arrays in files to save beside it. Their names start with `stem`.
    pub fn to_files(&self, stem: &str) -> Files {
        files(self, Some(stem))
    }
}

/// Without a `stem` for the names of arrays, every number is in the TOML.
fn files(spec: &Spec, stem: Option<&str>) -> Files {
    let (mut text, mut arrays) = (Text::default(), Vec::new());
    let format = if spec.window != Window::default() || spec.signals.iter().any(needs_format_2) { 2 } else { 1 };
    text.set("format", format.to_string());
    text.set("name", string(&spec.name));
    text.list("outputs", spec.outputs.iter().map(|&id| string(&spec.signal(id).name)));
    for (key, samples) in [("window", spec.window.length), ("stride", spec.window.stride)] {
        text.set_some(key, (samples != 1).then(|| samples.to_string()));
    }

    text.header("[inputs]");
    for signal in &spec.signals {
        let Source::Input { ty, .. } = signal.source else { continue };
        let ty = string(&signal.shaped_type(ty));
        match initial(signal) {
            Some(initial) => text.set(&signal.name, format!("{{ type = {ty}, initial = {initial} }}")),
            None => text.set(&signal.name, ty),
        }
    }
    for signal in &spec.signals {
        let Some(neuron) = signal.as_neuron() else { continue };
        text.header(&format!("[neurons.{}]", signal.name));
        Writer { text: &mut text, arrays: &mut arrays, network: spec, signal, stem, format }.neuron(neuron);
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
    Files { toml: text.0, arrays }
}

/// A spec is written in the oldest format that can say it, so that older releases open it.
fn needs_format_2(signal: &Signal) -> bool {
    let is_new = |neuron: &Neuron| match neuron {
        Neuron::Dense(dense) => !dense.finish.is_basic(),
        Neuron::Score(_) | Neuron::Conv(_) | Neuron::Pool(_) | Neuron::Add(_) => true,
        Neuron::Tlu(_)
        | Neuron::McCullochPitts(_)
        | Neuron::KobylarzBradley(_)
        | Neuron::Discrete(_)
        | Neuron::Argmax(_) => false,
    };
    let has_new_columns = matches!(&signal.source, Source::Input { columns: Some(columns), .. } if columns.iter().any(crate::Column::needs_format_2));
    has_new_columns || !signal.inner_shape.is_empty() || signal.as_neuron().is_some_and(is_new)
}

fn initial(signal: &Signal) -> Option<String> {
    let default = signal.default_initial();
    signal.initial.iter().any(|value| *value != default).then(|| each(&signal.initial, number))
}
