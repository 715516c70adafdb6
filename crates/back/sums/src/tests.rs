//! Single passes on small sums, each checked on every input.

use itertools::Itertools;
use nngen_netlist::{Lit, Logic, Schedule, Simulator, Time, pack};
use nngen_target::{Part, Timing};

use crate::adder::Bit;
use crate::classes::classes;
use crate::compressor::{Heap, compress};
use crate::{Effort, Form, Parent, Sum, add_up};

const EFFORT: Effort = Effort { plans: 4, finalists: 2, trials: 4, chains: true };

fn logic_with_inputs(part: Part, count: usize) -> (Logic, Vec<Lit>) {
    let mut logic = Logic::new(Timing::unclocked(part.family(), 100));
    let inputs = (0..count).map(|_| logic.input(Time::default())).collect();
    (logic, inputs)
}

/// Negative weights get the constant that keeps the sum from going below zero.
fn sum(inputs: &[Lit], weights: &[i32]) -> Sum {
    let mut form = Form::constant(weights.iter().map(|weight| -weight.min(&0)).sum::<i32>().into());
    inputs.iter().zip(weights).for_each(|(&lit, &weight)| form.add_bit(lit, weight.into(), false));
    form.into_sum(weights.iter().map(|weight| weight.abs()).sum::<i32>().ilog2() as usize + 1, 0, 0)
}

/// The cells that the totals take, once each is seen to be its sum.
fn checked_cells(mut logic: Logic, inputs: &[Lit], sums: &[Sum], totals: &[Vec<Lit>]) -> usize {
    totals.iter().flatten().for_each(|&lit| logic.output(lit));
    logic.merge();
    let netlist = pack(&Schedule::combinational(&logic, logic.timing));
    let mut simulator = Simulator::new(&netlist);
    for row in 0..1 << inputs.len() {
        let values = inputs.iter().enumerate().map(|(at, lit)| (lit.net(), row >> at & 1 == 1)).collect_vec();
        let expected = sums.iter().flat_map(|sum| {
            let on = sum.terms.iter().filter(|(net, _)| values.contains(&(*net, true)));
            let value = u32::try_from(on.fold(sum.constant.clone(), |value, (_, weight)| value + weight)).unwrap();
            (0..sum.width).map(move |bit| value >> bit & 1 == 1)
        });
        assert_eq!(simulator.step(values.iter().copied()), expected.collect_vec(), "row {row:b}");
    }
    netlist.cells_by_section.iter().sum()
}

#[test]
fn a_compressor_tree_has_the_fewest_adders_in_every_family() {
    for (part, seed) in [Part::Hx8k, Part::Lfe5u25f, Part::Gw1nr9, Part::Xc7a35t].into_iter().cartesian_product(0..4) {
        let (mut logic, inputs) = logic_with_inputs(part, 11);
        let mut bits = inputs.iter().copied().map(Bit::shared);
        let columns = [5, 3, 3, 0, 0].iter().map(|&height| bits.by_ref().take(height).collect()).collect();
        let heap = Heap { columns, constant: vec![false; 5], unneeded: 0, chains: true, is_carry_save: false };
        let total = compress(&mut logic, &heap, &[seed; 5]);
        assert_eq!(total.steps.len(), 7, "six full adders and a half adder");
        let sums = [sum(&inputs, &[1, 1, 1, 1, 1, 2, 2, 2, 4, 4, 4])];
        let cells = checked_cells(logic, &inputs, &sums, &[total.bits]);
        assert!(cells <= if part == Part::Xc7a35t { 6 } else { 14 }, "{part}, seed {seed}: {cells} cells");
    }
}

#[test]
fn a_carry_save_heap_keeps_two_bits_a_column() {
    let (mut logic, inputs) = logic_with_inputs(Part::Hx8k, 6);
    let columns = vec![inputs.into_iter().map(Bit::shared).collect(), Vec::new(), Vec::new()];
    let heap = Heap { columns, constant: vec![false; 3], unneeded: 0, chains: true, is_carry_save: true };
    let total = compress(&mut logic, &heap, &[0; 3]);
    assert_eq!((total.steps.len(), total.bits.iter().filter(|lit| !lit.is_constant()).count()), (2, 4));
}

#[test]
fn a_class_is_bits_whose_weights_differ_by_a_sign_or_a_power_of_two_in_every_sum() {
    let (_, inputs) = logic_with_inputs(Part::Hx8k, 6);
    let first = sum(&inputs, &[5, -5, 5, 5, 10, 7]);
    assert_eq!(classes(&[first.clone(), sum(&inputs, &[3, -3, 3, 3, 6, 1])]).len(), 1);
    assert_eq!(classes(&[first, sum(&inputs, &[3, 3, 3, 3, 6, 1])]).len(), 0);
}

#[test]
fn a_sum_starts_from_the_total_of_one_with_nearly_opposite_weights() {
    let (mut logic, inputs) = logic_with_inputs(Part::Hx8k, 9);
    let weights = [[11, 13, 19, 21, 23, 27, 29, 43, 45], [-11, -13, -19, -21, -23, -27, -29, -43, -44]];
    let sums = weights.map(|weights| sum(&inputs, &weights));
    let outcomes = add_up(&mut logic, &sums, EFFORT);
    let parent = outcomes.iter().filter_map(|outcome| outcome.parent).exactly_one().unwrap();
    assert!(matches!(parent, Parent { negated: true, .. }));
    checked_cells(logic, &inputs, &sums, &outcomes.into_iter().map(|outcome| outcome.total.bits).collect_vec());
}
