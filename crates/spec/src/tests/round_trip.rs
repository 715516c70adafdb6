use super::specs_in;
use crate::*;

fn assert_round_trips(spec: &Spec) {
    let text = spec.to_toml();
    let again = parse(&text, "again.toml").unwrap_or_else(|error| panic!("{error}\n{text}"));
    assert!(again == *spec, "{text}");
}

#[test]
fn the_cases_and_workloads_round_trip() {
    for path in [specs_in("../../tests/cases"), specs_in("../../bench/workloads")].concat() {
        assert_round_trips(&load(&path).unwrap_or_else(|error| panic!("{error}")));
    }
}

#[test]
fn random_specs_round_trip() {
    (0..1000).for_each(|seed| assert_round_trips(&random::spec(seed)));
}
