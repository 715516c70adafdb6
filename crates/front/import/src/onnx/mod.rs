//! ONNX and QONNX files.

mod call;
mod data;
mod file;
mod graph;
mod operators;
pub mod proto;

use std::path::Path;

use crate::trace::Traced;
use crate::{Constant, Error};

/// Traces the bytes of a model, whose external data, if any, lies in `folder`.
pub fn trace(bytes: &[u8], folder: &Path, constants: &[Constant]) -> Result<Traced, Error> {
    let file = file::File::decode(bytes, folder)?;
    let has_output = |traced: &Traced| traced.outputs.iter().any(|(_, output)| output.is_ok());
    let one_sample = graph::trace(&file, constants, true)?;
    if has_output(&one_sample) || file.batch(constants) <= 1 {
        return Ok(one_sample);
    }
    // A first axis of fixed length is taken for the batch of the exporter's example, unless the graph works along it.
    let note = "The first axis of the inputs is no batch in this model, so one row holds all of it.".into();
    let whole = graph::trace(&file, constants, false).ok().filter(has_output);
    Ok(whole.map_or(one_sample, |whole| Traced { notes: vec![note], ..whole }))
}
