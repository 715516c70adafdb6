//! The columns in which a spec's outputs are shown.

use std::borrow::Cow;

use nngen_spec::{Decode, Int, Number, Source, Spec, Type};
use rustc_hash::FxHashMap;

use super::value::Value;
use crate::read::is_value;

/// What a column of classes shows where no class or several fire.
const UNKNOWN: &str = "unknown";

pub struct Shown {
    pub name: String,
    pub content: Content,
}

/// `place` is that of a value in a row of outputs.
pub enum Content {
    Integer { place: usize },
    Scaled { place: usize, scale: Number, offset: Number },
    Classes(Classes),
}

pub struct Classes {
    /// The last is [`UNKNOWN`].
    pub names: Vec<String>,
    choice: Choice,
}

enum Choice {
    Index {
        place: usize,
        bipolar: bool,
    },
    /// The place of each class's bit.
    OneOf(Vec<usize>),
}

impl Classes {
    /// The number of the name to show.
    pub fn pick<T: Value>(&self, outputs: &[T]) -> usize {
        let class = match &self.choice {
            Choice::Index { place, bipolar: true } => Some(usize::from(outputs[*place].small() == Some(1))),
            Choice::Index { place, .. } => outputs[*place].small().and_then(|index| usize::try_from(index).ok()),
            Choice::OneOf(places) => {
                let mut firing = (0..places.len()).filter(|&class| outputs[places[class]].small() == Some(1));
                firing.next().filter(|_| firing.next().is_none())
            }
        };
        class.unwrap_or(usize::MAX).min(self.names.len() - 1)
    }
}

/// The columns in port order. With `raw`, the spec's `[decode]` is passed over.
pub fn columns(spec: &Spec, raw: bool) -> Vec<Shown> {
    let mut columns: Vec<Shown> = Vec::new();
    let mut shared = FxHashMap::default();
    let elements = spec.outputs.iter().flat_map(|&id| (0..spec.signal(id).len()).map(move |index| (id, index)));
    for (place, (id, index)) in elements.enumerate() {
        let signal = spec.signal(id);
        let decode = match &signal.source {
            Source::Neuron { decode, .. } if !raw => decode.as_ref(),
            _ => None,
        };
        let name = signal.element_name(index);
        match decode {
            None => columns.push(Shown { name, content: Content::Integer { place } }),
            Some(Decode::Scaled { scale, offset }) => {
                let (scale, offset) = (scale[index].clone(), offset[index].clone());
                columns.push(Shown { name, content: Content::Scaled { place, scale, offset } });
            }
            Some(Decode::Classes { column, classes }) => {
                let choice = Choice::Index { place, bipolar: spec.port_type(id) == Some(Type::Bipolar) };
                let name = if signal.len() > 1 { format!("{column}[{index}]") } else { column.clone() };
                columns.push(Shown { name, content: Content::Classes(Classes { names: classes.clone(), choice }) });
            }
            Some(Decode::OneOf { column, classes }) => {
                let shown = *shared.entry(column).or_insert_with(|| {
                    let content = Content::Classes(Classes { names: Vec::new(), choice: Choice::OneOf(Vec::new()) });
                    columns.push(Shown { name: column.clone(), content });
                    columns.len() - 1
                });
                if let Content::Classes(Classes { names, choice: Choice::OneOf(places) }) = &mut columns[shown].content
                {
                    names.push(classes[index].clone());
                    places.push(place);
                }
            }
        }
    }
    for column in &mut columns {
        if let Content::Classes(classes) = &mut column.content {
            classes.names.push(UNKNOWN.into());
        }
    }
    columns
}

/// value · scale + offset: in full if it is whole, and otherwise to the precision of a 64-bit float.
pub fn scaled(value: Int, scale: &Number, offset: &Number) -> String {
    let number = scale * value + offset;
    match number.to_f64().value() {
        float if number.is_int() || float.is_infinite() => number.round().to_string(),
        float if float.abs() < 1e-6 => format!("{float:e}"),
        float => float.to_string(),
    }
}

/// A name as a cell. One that a spreadsheet would run as a formula gets the apostrophe that marks text.
pub fn as_text(name: &str) -> Cow<'_, str> {
    let start = name.trim_start();
    // A number, or signs alone, compute nothing.
    let is_inert = start.len() == 1 || start.bytes().all(|byte| matches!(byte, b'+' | b'-')) || is_value(start);
    if start.starts_with(['=', '@', '+', '-']) && !is_inert { format!("'{name}").into() } else { name.into() }
}
