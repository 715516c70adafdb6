//! The statistics of `discrete` neurons, with each way of counting states.

use nngen_spec::Number;

use super::*;
use crate::math::{entropy, ratio};

const FIRES: [&str; 5] = [">=", ">", "<=", "<", "=="];

fn discrete(ty: &str, inputs: usize, statistic: &str, fires: &str, threshold: &str) -> Spec {
    let shifts = (0..inputs).map(|index| u8::from(index % 3 == 1)).join(", ");
    let order = if statistic == "moment" { "order = 5" } else { "" };
    let keys = format!("shifts = [{shifts}]\nstatistic = '{statistic}'\nfires = '{fires}'\nthreshold = {threshold}");
    neuron(&format!("{ty}[{inputs}]"), &format!("kind = 'discrete'\n{keys}\n{order}"))
}

/// Rows that draw on few values, so that states repeat and statistics tie with their thresholds.
fn crowded_rows(inputs: usize, count: usize) -> Vec<Vec<Int>> {
    let mut rng = Rng::with_seed(3);
    let row = |_| {
        let values = rng.u8(1..=4);
        (0..inputs).map(|_| rng.u8(..values).into()).collect()
    };
    (0..count).map(row).collect()
}

#[test]
fn every_statistic_and_comparison_is_exact_at_narrow_and_wide_inputs() {
    let statistics = ["unique", "mean", "variance", "deviation", "moment", "median", "mode", "entropy"];
    for (statistic, fires, (ty, inputs), threshold) in
        itertools::iproduct!(statistics, FIRES, [("u2", 8), ("u2", 3), ("i32", 4), ("u32", 7)], ["0", "1", "1.5", "2"])
    {
        let spec = discrete(ty, inputs, statistic, fires, threshold);
        check(&spec, crowded_rows(inputs, 40).into_iter().chain(random_rows(&spec, 10)));
    }
}

#[test]
fn many_wide_states_are_sorted_and_not_compared_in_pairs() {
    for (statistic, threshold) in [("unique", "4"), ("mode", "2"), ("entropy", "1.9")] {
        let graph = check(&discrete("u32", 170, statistic, ">=", threshold), crowded_rows(170, 12));
        assert!(count(&graph, |op| matches!(op, Op::Equals { .. })) == 169, "{statistic}");
    }
}

#[test]
fn a_thousand_inputs_stay_near_linear() {
    for (ty, statistic, threshold) in [("u32", "median", "1.5"), ("u32", "variance", "1"), ("u2", "mode", "2")] {
        let graph = check(&discrete(ty, 1000, statistic, ">=", threshold), crowded_rows(1000, 8));
        assert!(graph.nodes.len() < 20_000, "{statistic}");
    }
}

#[test]
fn entropy_tables_decide_every_partition() {
    fn partitions(rest: usize, most: usize) -> Vec<Vec<usize>> {
        let with = |count| partitions(rest - count, count).into_iter().map(move |tail| [vec![count], tail].concat());
        if rest == 0 { vec![vec![]] } else { (1..=rest.min(most)).flat_map(with).collect() }
    }
    for (n, quarters, strict) in itertools::iproduct!([2, 3, 8, 12, 16], 0..17, [false, true]) {
        let table = entropy::table(n, n, &ratio(quarters, 4), strict, 0).unwrap();
        for counts in partitions(n, n) {
            // The entropy is at least q / 4 where (n^n / Π c^c)^4 is at least 2^(q n).
            let power = |count: usize| Int::from(count).pow(4 * count);
            let needed = counts.iter().map(|&count| power(count)).product::<Int>() << (quarters * n);
            let total: Int = counts.iter().map(|&count| &table.entries[count]).sum();
            assert_eq!(total <= table.cut, power(n) >= needed + u8::from(strict), "{counts:?} against {quarters}/4");
        }
    }
}

#[test]
fn an_entropy_with_too_many_partitions_to_try_still_decides_ties() {
    let total = |table: &entropy::Table| &table.entries[32] * 4 - &table.cut;
    let table = |strict| entropy::table(128, 128, &Number::from(2), strict, 1000).unwrap();
    assert!(total(&table(false)) <= Int::ZERO && total(&table(true)) > Int::ZERO);
}

#[test]
fn an_entropy_beyond_the_limit_is_refused() {
    let message = lower(&discrete("u5", 1000, "entropy", ">=", "2.5")).unwrap_err().to_string();
    assert!(message.contains("`y`") && message.contains("entropy"), "{message}");
}

#[test]
fn a_threshold_that_no_states_can_cross_needs_no_logic() {
    let beyond = [("variance", "0"), ("variance", "17"), ("deviation", "-1"), ("entropy", "2.1"), ("unique", "5")];
    for (statistic, threshold) in beyond.into_iter().chain([("mode", "9"), ("median", "0"), ("mean", "8")]) {
        let spec = discrete("u3", 4, statistic, ">=", threshold);
        assert_eq!(check(&spec, random_rows(&spec, 20)).nodes.len(), 1, "{statistic}");
    }
}
