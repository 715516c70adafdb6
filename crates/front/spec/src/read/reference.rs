//! References such as `!prev(x[0..8], 2)`, resolved against the signals of a spec.

use std::ops::Range;

use itertools::iproduct;
use rustc_hash::FxHashMap;

use super::Result;
use super::node::Node;
use crate::error::Diagnostic;
use crate::phrase::{counted, quoted};
use crate::types::parse_count;
use crate::{Ref, SignalId, limits, nearest};

/// The signals that references may name.
#[derive(Default)]
pub(super) struct Scope<'a> {
    ids: FxHashMap<&'a str, SignalId>,
    /// Each name, and its shape once that is known.
    signals: Vec<(&'a str, Option<Vec<usize>>)>,
}

impl<'a> Scope<'a> {
    /// Returns whether the name is new.
    pub fn declare(&mut self, name: &'a str) -> bool {
        self.signals.push((name, None));
        self.ids.insert(name, SignalId(self.signals.len() - 1)).is_none()
    }

    pub fn set_shape(&mut self, id: SignalId, shape: Vec<usize>) {
        self.signals[id.0].1 = Some(shape);
    }

    pub fn shape(&self, id: SignalId) -> Option<&[usize]> {
        self.signals[id.0].1.as_deref()
    }

    /// The signal that a reference names.
    pub fn target(&self, node: Node) -> Result<SignalId> {
        self.find(Syntax::read(node)?.name, node.span())
    }

    /// The shape of what a reference reads: that of its signal, or flat for a part, after an axis for a window's ages.
    pub fn shape_of(&self, node: Node) -> Result<Vec<usize>> {
        let Block { signal, indices, ages, .. } = self.block(node)?;
        let whole = self.shape(signal).filter(|shape| shape.iter().product::<usize>() == indices.len());
        let sample = whole.map_or_else(|| vec![indices.len()], <[usize]>::to_vec);
        Ok((ages.len() > 1).then_some(ages.len()).into_iter().chain(sample).collect())
    }

    pub fn find(&self, name: &str, span: Range<usize>) -> Result<SignalId> {
        self.ids.get(name).copied().ok_or_else(|| {
            let help = match nearest(name, self.signals.iter().map(|(name, _)| *name)) {
                Some(near) => format!("did you mean `{near}`?"),
                None => "declare it under `[inputs]` or `[neurons]`".into(),
            };
            Diagnostic::new(span, format!("no signal is named {}", quoted(name))).help(help)
        })
    }

    /// Concatenates a list of references.
    pub fn refs<'n>(&self, nodes: impl Iterator<Item = Node<'n>>) -> Result<Vec<Ref>> {
        let mut refs = Vec::new();
        for node in nodes {
            let Block { signal, indices, ages, inverted } = self.block(node)?;
            node.spend(indices.len() * ages.len())?;
            refs.extend(iproduct!(ages, indices).map(|(age, index)| Ref { signal, index, age, inverted }));
        }
        Ok(refs)
    }

    pub fn block(&self, node: Node) -> Result<Block> {
        let (Syntax { name, indices, ages, inverted }, text) = (Syntax::read(node)?, node.str()?);
        let signal = self.find(name, node.span())?;
        let len = self.shape(signal).expect("shapes are settled before references are read").iter().product();
        let indices = indices.unwrap_or(0..len);
        if indices.end > len {
            let message = format!("{} is out of range: {} has {}", quoted(text), quoted(name), counted(len, "element"));
            return Err(node.error(message).help("elements are counted from 0, and a range leaves out its end"));
        }
        if ages.end > limits::AGE + 1 {
            return Err(node.error(format!("`prev` is past the limit of {} samples", limits::AGE)));
        }
        if indices.is_empty() || ages.is_empty() {
            let help = "a range leaves out its end, which must be above its start";
            return Err(node.error(format!("the range in {} is empty", quoted(text))).help(help));
        }
        Ok(Block { signal, indices, ages, inverted })
    }
}

/// The elements that one reference names.
pub(super) struct Block {
    signal: SignalId,
    indices: Range<usize>,
    ages: Range<usize>,
    inverted: bool,
}

impl Block {
    pub fn contains(&self, reference: Ref) -> bool {
        (self.signal, self.inverted) == (reference.signal, reference.inverted)
            && self.indices.contains(&reference.index)
            && self.ages.contains(&reference.age)
    }
}

struct Syntax<'a> {
    name: &'a str,
    indices: Option<Range<usize>>,
    ages: Range<usize>,
    inverted: bool,
}

impl<'a> Syntax<'a> {
    fn read(node: Node<'a>) -> Result<Self> {
        let text = node.as_str().ok_or_else(|| node.expected("the name of a signal in quotes"))?;
        Self::parse(text).ok_or_else(|| {
            node.error(format!("{} is not a reference", quoted(text)))
                .help("write `x`, `x[3]`, `x[0..8]`, `!x`, `prev(x)`, `prev(x[3], 2)` or `prev(x, 0..8)`")
        })
    }

    fn parse(text: &'a str) -> Option<Self> {
        let text = text.trim();
        let (inverted, text) = text.strip_prefix('!').map_or((false, text), |rest| (true, rest.trim_start()));
        let (target, ages) = match text.strip_prefix("prev").and_then(|rest| rest.trim_start().strip_prefix('(')) {
            None => (text, 0..1),
            Some(call) => {
                let arguments = call.strip_suffix(')')?;
                let (target, ages) = arguments.split_once(',').unwrap_or((arguments, "1"));
                (target, parse_range(ages)?)
            }
        };
        let (name, indices) = split_index(target)?;
        let indices = match indices {
            Some(text) => Some(parse_range(text)?),
            None => None,
        };
        (!name.contains(['(', ')', '!', ',', ']'])).then_some(Self { name, indices, ages, inverted })
    }
}

/// Splits `name[inside]`, or passes a bare name through.
pub(super) fn split_index(text: &str) -> Option<(&str, Option<&str>)> {
    match text.trim().split_once('[') {
        None => Some((text.trim(), None)),
        Some((name, rest)) => Some((name.trim_end(), Some(rest.strip_suffix(']')?.trim()))),
    }
}

fn parse_range(text: &str) -> Option<Range<usize>> {
    match text.split_once("..") {
        Some((start, end)) => Some(parse_count(start.trim())?..parse_count(end.trim())?),
        None => parse_count(text.trim()).map(|start| start..start.saturating_add(1)),
    }
}
