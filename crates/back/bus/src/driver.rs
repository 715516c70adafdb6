//! The part of `NAME.h` that drives the registers.

use nngen_design::{Control, Entry, Manifest, Register, RegisterMap, Status, render};
use serde_json::json;

/// C that follows the header's types and packing, whose names start with `prefix`.
pub fn driver(manifest: &Manifest, map: RegisterMap, prefix: &str) -> String {
    let defines = |table: &[Entry], value: fn(usize) -> usize| -> Vec<_> {
        let define = |&(name, number, meaning): &Entry| json!({ "name": name, "value": format!("{:#04x}u", value(number)), "meaning": meaning });
        table.iter().map(define).collect()
    };
    let context = json!({
        "P": prefix,
        "bus": map.bus,
        "bus_name": map.bus.to_string(),
        "identity": format!("{:#010x}", map.identity),
        // Even a spec without inputs needs a write for each sample.
        "sample_bytes": manifest.ports.input_bits().div_ceil(8).max(1),
        "registers": defines(&Register::TABLE, |address| address),
        "status": defines(&Status::TABLE, |bit| 1 << bit),
        "control": defines(&Control::TABLE, |bit| 1 << bit),
        "most_polls": manifest.latency + manifest.interval + 100,
    });
    render(include_str!("../templates/driver.h.tera"), &context)
}
