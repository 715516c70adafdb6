//! The keys that say what follows a sum.

use super::Result;
use super::matrix::{Folder, Matrix};
use super::node::{Node, Table};
use super::types::element_type;
use crate::{Activation, Finish, Int, Number, Round};

pub(crate) const FINISH_KEYS: &[&str] =
    &["activation", "slope", "thresholds", "scale", "round", "zero_point", "clamp", "output"];

pub(super) fn finish(table: &Table, folder: &Folder, channels: usize) -> Result<Finish> {
    let zero_point = table.optional("zero_point", |node| node.each(channels, Node::integer))?;
    Ok(Finish {
        activation: activation(table, folder, channels)?,
        scale: folder.numbers(table, "scale", channels, Number::ONE)?,
        round: round(table)?,
        zero_point: zero_point.unwrap_or_else(|| vec![Int::ZERO; channels]),
        clamp: table.optional("clamp", clamp)?,
        output: table.optional("output", element_type)?,
    })
}

pub(super) fn round(table: &Table) -> Result<Round> {
    Ok(table.optional("round", |node| node.keyword("rounding"))?.unwrap_or(Round::Floor))
}

fn clamp(node: Node) -> Result<(Int, Int)> {
    let ends = <[Int; 2]>::try_from(node.list_of(Node::integer)?);
    ends.map(Into::into).map_err(|_| node.error("`clamp` is `[least, greatest]`"))
}

fn activation(table: &Table, folder: &Folder, channels: usize) -> Result<Activation> {
    let word = table.optional("activation", |node| node.word("activation", Activation::WORDS))?;
    for (key, owner) in [("slope", "leaky-relu"), ("thresholds", "staircase")] {
        if word != Some(owner) {
            table.forbid(&[key], &format!("applies only with `activation = \"{owner}\"`"))?;
        }
    }
    Ok(match word {
        Some(word @ ("sigmoid" | "tanh")) if table.get("scale").is_none() => {
            let error = table.require("activation")?.error(format!("`{word}` needs a `scale`"));
            return Err(error.help("its value stays below 1, so spread it over `output`, as in `scale = 127`"));
        }
        Some("sigmoid") => Activation::Sigmoid,
        Some("tanh") => Activation::Tanh,
        Some("relu") => Activation::Relu,
        Some("leaky-relu") => {
            let slope = table.optional("slope", Node::number)?;
            Activation::LeakyRelu { slope: slope.unwrap_or(Number::ONE / Number::from(100)) }
        }
        Some("staircase") => {
            Activation::Staircase { thresholds: stairs(table.require("thresholds")?, folder, channels)? }
        }
        _ => Activation::Linear,
    })
}

/// One list for all channels, or one each.
fn stairs(node: Node, folder: &Folder, channels: usize) -> Result<Vec<Vec<Number>>> {
    if node.is_list_of_lists() {
        return node.each(channels, |row| row.list_of(Node::number));
    }
    let Matrix { mut rows, is_layer, .. } = Matrix::read(node, folder, Node::number)?;
    if is_layer {
        return Ok(rows);
    }
    let shared = rows.remove(0);
    node.repeated(channels, |node| {
        node.spend(shared.len())?;
        shared.iter().map(|threshold| node.keep(threshold.clone())).collect()
    })
}
