//! From TOML text to a checked spec.

mod file;
mod host;
mod locate;
mod matrix;
mod neuron;
mod node;
mod reference;

use std::path::Path;

use toml::Spanned;
use toml::de::DeTable;

use self::neuron::Draft;
use self::node::{Budget, Node, Table};
use self::reference::Scope;
pub(crate) use self::reference::parse_count;
#[cfg(test)]
pub(crate) use self::{host::COLUMN_KEYS, host::DECODE_KEYS, host::TRAINING_KEYS, neuron::KINDS};
use crate::error::Diagnostic;
use crate::phrase::quoted;
use crate::{Error, Network, Number, Signal, SignalId, Source, Spec, Type, limits};

type Result<T, E = Diagnostic> = std::result::Result<T, E>;

pub(crate) const ROOT_KEYS: &[&str] =
    &["format", "name", "outputs", "inputs", "neurons", "columns", "decode", "training"];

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
    let mut scope = Scope::default();
    let network = network(&root, path, &mut scope).map_err(explain)?;
    let training = root.optional("training", host::training).map_err(explain)?;
    Ok(Spec::checked(network, |fault| explain(locate::fault(&root, &scope, fault)))?.with_training(training))
}

fn document(text: &str) -> Result<Spanned<DeTable<'_>>> {
    // The TOML parser takes far more memory than the text, so too many values are refused before it runs.
    if let Some((offset, _)) = text.match_indices(',').nth(limits::ITEMS) {
        return Err(Diagnostic::new(offset..offset, limits::too_many_items()));
    }
    DeTable::parse(text).map_err(|error| Diagnostic::of_toml(text, "invalid TOML: ", &error))
}

fn network<'a>(root: &Table<'a>, path: &Path, scope: &mut Scope<'a>) -> Result<Network> {
    if let Some(format) = root.get("format").filter(|format| format.number().ok() != Some(Number::ONE)) {
        let error = format.error("unsupported `format`: this nngen reads only format 1");
        return Err(error.help("write `format = 1`, or use a newer nngen"));
    }
    root.allow(ROOT_KEYS)?;
    let stem = || path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
    let mut network = Network { name: root.optional("name", Node::string)?.unwrap_or_else(stem), ..Network::default() };
    let outputs = root.require("outputs").map_err(|error| {
        error.help("list the neurons to bring out, as in `outputs = [\"y\"]`, above the first `[table]` line")
    })?;

    for (name, node) in section(root, "inputs")? {
        let input = input(name.get_ref(), node)?;
        scope.declare(name.get_ref(), input.len());
        network.push(input);
    }
    let folder = path.parent().unwrap_or(Path::new(""));
    let mut drafts = Vec::new();
    for (name, node) in section(root, "neurons")? {
        let draft = Draft::read(node, folder)?;
        if !scope.declare(name.get_ref(), draft.len()) {
            let error = Diagnostic::new(name.span(), format!("{} is already an input", quoted(name.get_ref())));
            return Err(error.help("inputs and neurons share one namespace, so rename one"));
        }
        drafts.push((name, draft));
    }
    for (name, draft) in drafts {
        network.push(draft.finish(name.get_ref(), scope, folder)?);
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
    let (ty, count) = read_type(type_node)?;
    type_node.spend(count.unwrap_or(1))?;
    let mut signal = Signal::input(name, ty, count);
    if let Some(initial) = long_form.and_then(|table| table.get("initial")) {
        signal.initial = initial.each(signal.len(), Node::number)?;
    }
    Ok(signal)
}

/// A type, and the count if it is a vector.
fn read_type(node: Node) -> Result<(Type, Option<usize>)> {
    let text = node.as_str().ok_or_else(|| node.expected("a type such as \"bit\", \"u8\" or \"i4[3]\""))?;
    let malformed = || node.error(format!("{} is not a type", quoted(text))).help("write a vector as in `u8[3]`");
    let (element, count) = reference::split_index(text).ok_or_else(malformed)?;
    let count = count.map(|count| parse_count(count).ok_or_else(malformed)).transpose()?;
    if count.is_some_and(|count| !(1..=limits::ELEMENTS).contains(&count)) {
        return Err(node.error(format!("a vector needs at least 1 element, and the limit is {}", limits::ELEMENTS)));
    }
    Ok((element.parse().map_err(|message: String| node.error(message))?, count))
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
