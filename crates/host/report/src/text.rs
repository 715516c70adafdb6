//! Numbers and lists for reading.

use itertools::Itertools;
use nngen_spec::{Number, format_number};

/// `12,345`.
pub fn grouped(count: usize) -> String {
    count.to_string().as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).join(",")
}

/// Three digits and a prefix: `48.2 M`.
pub fn short(number: f64) -> String {
    let (unit, prefix) =
        [(1e9, " G"), (1e6, " M"), (1e3, " k")].into_iter().find(|unit| number >= unit.0).unwrap_or((1.0, ""));
    let scaled = number / unit;
    let places = 10f64.powf(2.0 - scaled.max(1.0).log10().floor());
    format!("{}{prefix}", (scaled * places).round() / places)
}

/// Exact if that is short, and otherwise seven digits after a `~`.
pub fn number(number: &Number) -> String {
    let exact = format_number(number);
    let rounded = || format!("{:.6e}", number.to_f64().value()).parse::<f64>().ok().filter(|float| float.is_normal());
    let text = if exact.len() > 20 { rounded().map_or(exact, |float| format!("~{float:?}")) } else { exact };
    text.replace('-', "−")
}

/// The first `most` items, and how many more there are.
pub fn list(items: impl ExactSizeIterator<Item = String>, most: usize) -> String {
    let more = items.len().saturating_sub(most);
    items.take(most).chain((more > 0).then(|| format!("… {} more", grouped(more)))).join(", ")
}
