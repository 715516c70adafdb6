use std::collections::BTreeSet;

use super::*;
use crate::*;

#[test]
fn the_cases_and_workloads_round_trip() {
    small_specs().iter().for_each(|text| assert_round_trips(&parsed(text)));
    specs_in("../../../bench/workloads").iter().for_each(|path| assert_round_trips(&load(path).unwrap()));
}

#[test]
fn a_spec_in_its_shortest_form_is_written_as_it_stands() {
    let text = include_str!("../../tests/valid/written.toml");
    assert_eq!(parsed(text).to_toml(), text);
}

#[test]
fn random_specs_round_trip_and_use_every_word() {
    let mut words = BTreeSet::new();
    for spec in (0..1000).flat_map(|seed| [random::spec(seed), random::shaped_spec(seed)]) {
        assert_round_trips(&spec);
        words.extend(spec.to_toml().split('"').map(str::to_owned));
    }
    let kinds = Kind::ALL.iter().map(|(kind, _)| kind);
    for word in kinds.chain(Statistic::WORDS).chain(&Activation::WORDS[1..]).chain(&["==", "<", "bipolar", "!prev(x0)"])
    {
        assert!(words.contains(*word), "{word}");
    }
}
