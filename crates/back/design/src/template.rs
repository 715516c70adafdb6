//! Tera, with delimiters that Verilog does not use.

use serde::Serialize;
use tera::{Context, Delimiters, Tera};

/// Fills in a built-in template, where values are written `«value»` because Verilog has `{{`.
///
/// # Panics
/// If the template is malformed or reads a value that `context` lacks.
pub fn render(template: &str, context: &impl Serialize) -> String {
    let mut tera = Tera::new();
    let delimiters = Delimiters { variable_start: "«".into(), variable_end: "»".into(), ..Delimiters::default() };
    tera.set_delimiters(delimiters)
        .and_then(|()| tera.render_str(template, &Context::from_serialize(context)?, false))
        .unwrap_or_else(|error| panic!("a built-in template is broken: {error}"))
}
