use std::collections::BTreeSet;

use super::*;
use crate::keyword::Kind;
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

#[test]
fn what_the_first_release_wrote_opens_whole_and_stays_format_1() {
    for path in specs_in("tests/format1") {
        assert_eq!(load(&path).unwrap().to_toml(), std::fs::read_to_string(&path).unwrap(), "{path:?}");
    }
    assert!((0..200).all(|seed| random::spec(seed).to_toml().starts_with("format = 1\n")));
}

#[test]
fn whatever_is_new_makes_format_2() {
    let dense = "neurons.y = { kind = 'dense', inputs = ['x'], weights = [1, 1], output = 'i4' }";
    let old = format!("outputs = ['y']\ninputs.x = 'u2[2]'\n{dense}");
    assert!(parsed(&format!("format = 2\n{old}")).to_toml().starts_with("format = 1\n"));
    for (from, to) in [
        ("[2]", "[2,1]"),
        ("outputs", "stride = 2\noutputs"),
        ("'i4'", "'bipolar'"),
        ("'i4'", "'i4', zero_point = 1"),
        ("'i4'", "'i4', clamp = [0, 1]"),
        ("'i4'", "'i4', round = 'double'"),
    ] {
        let spec = parsed(&old.replace(from, to));
        assert!(spec.to_toml().starts_with("format = 2\n"), "{to}");
        assert_round_trips(&spec);
    }
}
