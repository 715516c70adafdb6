//! From TOML text to a checked spec.

mod draft;
mod file;
mod finish;
mod host;
mod layers;
mod locate;
mod matrix;
mod neuron;
mod node;
mod reference;
mod types;

use std::path::Path;

use toml::Spanned;
use toml::de::DeTable;

use self::draft::{Draft, settle_shapes};
use self::matrix::Folder;
use self::node::{Budget, Node, Result, Table};
use self::reference::Scope;
use self::types::shaped_type;
#[cfg(test)]
pub(crate) use self::{draft::keys, host::COLUMN_KEYS, host::DECODE_KEYS, host::TRAINING_KEYS, layers::OPERAND_KEYS};
use crate::error::Diagnostic;
use crate::phrase::quoted;
use crate::{Error, Network, Number, Signal, SignalId, Source, Spec, Window, limits};

pub(crate) const ROOT_KEYS: &[&str] =
    &["format", "name", "outputs", "window", "stride", "inputs", "neurons", "columns", "decode", "training"];

/// Reads and checks the spec in a file.
pub fn load(path: impl AsRef<Path>) -> Result<Spec, Error> {
    let path = path.as_ref();
    let text = file::text(path).map_err(|cause| Error::Unreadable { path: path.into(), cause })?;
    parse(&text, path)
}

/// Reads and checks a spec. `path` appears in errors, gives the default name, and is where files of weights are sought.
pub fn parse(text: &str, path: impl AsRef<Path>) -> Result<Spec, Error> {
    let (text, path) = (text.trim_start_matches('\u{feff}'), path.as_ref());
    let explain = |diagnostic: Diagnostic| diagnostic.render(text, path);
    let document = document(text).map_err(explain)?;
    let budget = Budget::default();
    let root = Table { entries: document.get_ref(), span: 0..0, budget: &budget };
    let (mut scope, folder) = (Scope::default(), Folder::around(path));
    let network = network(&root, path, &folder, &mut scope).map_err(explain)?;
    let training = root.optional("training", host::training).map_err(explain)?;
    let spec = Spec::checked(network, |fault| explain(locate::fault(&root, &scope, fault)))?;
    Ok(spec.with_training(training).with_files([vec![path.to_owned()], folder.into_files_read()].concat()))
}

fn document(text: &str) -> Result<Spanned<DeTable<'_>>> {
    // The TOML parser takes far more memory than the text, so too many values are refused before it runs.
    if let Some((offset, _)) = text.match_indices(',').nth(limits::ITEMS) {
        return Err(Diagnostic::new(offset..offset, limits::too_many_items()));
    }
    DeTable::parse(text).map_err(|error| Diagnostic::of_toml(text, "invalid TOML: ", &error))
}

fn network<'a>(root: &Table<'a>, path: &Path, folder: &Folder, scope: &mut Scope<'a>) -> Result<Network> {
    let is_known = |format: &Node| format.number().is_ok_and(|format| [1, 2].map(Number::from).contains(&format));
    if let Some(format) = root.get("format").filter(|format| !is_known(format)) {
        let error = format.error("unsupported `format`: this nngen reads formats 1 and 2");
        return Err(error.help("use a newer nngen"));
    }
    root.allow(ROOT_KEYS)?;
    let stem = || path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
    let mut network = Network { name: root.optional("name", Node::string)?.unwrap_or_else(stem), ..Network::default() };
    let samples = |key| root.optional(key, Node::count).map(|count| count.unwrap_or(1));
    network.window = Window { length: samples("window")?, stride: samples("stride")? };
    let outputs = root.require("outputs").map_err(|error| {
        error.help("list the neurons to bring out, as in `outputs = [\"y\"]`, above the first `[table]` line")
    })?;

    for (name, node) in section(root, "inputs")? {
        let input = input(name.get_ref(), node)?;
        scope.declare(name.get_ref());
        scope.set_shape(SignalId(network.signals.len()), input.shape());
        network.push(input);
    }
    let mut drafts = Vec::new();
    for (name, node) in section(root, "neurons")? {
        let draft = Draft::read(SignalId(network.signals.len() + drafts.len()), name.get_ref(), node, folder)?;
        if !scope.declare(name.get_ref()) {
            let error = Diagnostic::new(name.span(), format!("{} is already an input", quoted(name.get_ref())));
            return Err(error.help("inputs and neurons share one namespace, so rename one"));
        }
        drafts.push(draft);
    }
    settle_shapes(&drafts, scope)?;
    for draft in drafts {
        network.push(draft.finish(scope, folder)?);
    }
    network.outputs = outputs.list_of(|node| output(node, scope))?;
    attach_host_tables(root, scope, &mut network)?;
    Ok(network)
}

fn section<'a>(root: &Table<'a>, key: &str) -> Result<impl Iterator<Item = (Spanned<&'a str>, Node<'a>)> + use<'a>> {
    Ok(root.optional(key, Node::table)?.into_iter().flat_map(|table| table.iter()))
}

fn input(name: &str, node: Node) -> Result<Signal> {
    let long_form = node.as_table();
    let type_node = match &long_form {
        Some(table) => table.allow(&["type", "initial"]).and_then(|()| table.require("type"))?,
        None => node,
    };
    let (ty, shape) = shaped_type(type_node)?;
    type_node.spend(shape.iter().product())?;
    let mut signal = Signal::shaped_input(name, ty, &shape);
    if let Some(initial) = long_form.and_then(|table| table.get("initial")) {
        signal.initial = initial.each(signal.len(), Node::number)?;
    }
    Ok(signal)
}

fn output(node: Node, scope: &Scope) -> Result<SignalId> {
    scope.find(node.str()?, node.span()).map_err(|error| match scope.block(node) {
        Ok(_) => node.error("`outputs` lists whole neurons").help("give the neuron's name alone"),
        Err(_) => error,
    })
}

fn attach_host_tables(root: &Table, scope: &Scope, network: &mut Network) -> Result<()> {
    for key in ["columns", "decode"] {
        for (name, node) in section(root, key)? {
            let signal = &mut network.signals[scope.find(name.get_ref(), name.span())?.0];
            let (new_columns, new_decode) = match (key, signal.as_neuron()) {
                ("columns", None) => (Some(host::columns(node, signal)?), None),
                ("decode", Some(_)) => (None, Some(host::decode(node, signal)?)),
                _ => return Err(Diagnostic::new(name.span(), "`columns` is for inputs, and `decode` for outputs")),
            };
            match &mut signal.source {
                Source::Input { columns, .. } => *columns = new_columns,
                Source::Neuron { decode, .. } => *decode = new_decode,
            }
        }
    }
    Ok(())
}
