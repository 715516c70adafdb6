mod errors;
mod files;
mod fuzz;
mod layers;
mod meaning;
mod numbers;
mod round_trip;
mod schema;

use std::path::{Path, PathBuf};

use crate::{Number, Signal, Spec};

/// The TOML files in a folder, which is given from the crate's own.
fn specs_in(folder: &str) -> Vec<PathBuf> {
    let entries = Path::new(env!("CARGO_MANIFEST_DIR")).join(folder).read_dir().unwrap();
    let mut paths: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "toml"));
    paths.sort();
    assert!(!paths.is_empty(), "no specs in {folder}");
    paths
}

/// Small valid specs that between them use every key.
fn small_specs() -> Vec<String> {
    let paths = [specs_in("../../../tests/cases"), specs_in("tests/valid")].concat();
    paths.iter().map(|path| std::fs::read_to_string(path).unwrap()).collect()
}

fn parsed(text: &str) -> Spec {
    crate::parse(text, "test.toml").unwrap_or_else(|error| panic!("{error}\n{text}"))
}

fn number(text: &str) -> Number {
    crate::parse_number(text).unwrap()
}

fn named<'a>(spec: &'a Spec, name: &str) -> &'a Signal {
    spec.signals.iter().find(|signal| signal.name == name).unwrap()
}

fn assert_round_trips(spec: &Spec) {
    let text = spec.to_toml();
    assert!(parsed(&text) == *spec, "{text}");
}
