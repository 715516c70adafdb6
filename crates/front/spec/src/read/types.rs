//! Types such as `i8[49,10,1]`.

use super::Result;
use super::node::Node;
use super::reference::split_index;
use crate::phrase::quoted;
use crate::types::parse_count;
use crate::{Type, limits};

/// The type of one element, and the shape, which is empty for a single value.
pub(super) fn shaped_type(node: Node) -> Result<(Type, Vec<usize>)> {
    let text = node.as_str().ok_or_else(|| node.expected("a type such as \"bit\", \"u8\" or \"i4[3]\""))?;
    let malformed = || {
        node.error(format!("{} is not a type", quoted(text)))
            .help("write a vector as in `u8[3]`, and an image as in `u8[28,28,1]`")
    };
    let (element, sizes) = split_index(text).ok_or_else(malformed)?;
    let sizes = sizes.into_iter().flat_map(|sizes| sizes.split(','));
    let shape: Vec<usize> = sizes.map(|size| parse_count(size.trim())).collect::<Option<_>>().ok_or_else(malformed)?;
    check_shape(node, &shape)?;
    Ok((element.parse().map_err(|message: String| node.error(message))?, shape))
}

pub(super) fn element_type(node: Node) -> Result<Type> {
    match shaped_type(node)? {
        (ty, shape) if shape.is_empty() => Ok(ty),
        (ty, _) => Err(node.error("`output` is the type of one element").help(format!("write `\"{ty}\"`"))),
    }
}

/// Refuses a shape past the limits, before anything of its size is made.
pub(super) fn check_shape(node: Node, shape: &[usize]) -> Result<()> {
    limits::check_shape(shape).map_err(|message| node.error(message))
}
