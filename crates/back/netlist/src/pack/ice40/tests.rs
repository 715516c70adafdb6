//! What shares a cell.

use nngen_target::Part;

use crate::table::select;
use crate::{Lit, Logic, Schedule, Time, Timing, pack};

fn cells<const INPUTS: usize>(latency: u32, build: impl FnOnce(&mut Logic, [Lit; INPUTS]) -> Vec<Lit>) -> usize {
    let mut logic = Logic::new(Timing::unclocked(Part::Hx8k.family(), 0));
    let inputs = std::array::from_fn(|_| logic.input(Time::default()));
    build(&mut logic, inputs).into_iter().for_each(|lit| logic.output(lit));
    logic.merge();
    let schedule = Schedule::combinational(&logic, logic.timing);
    pack(&if latency == 0 { schedule } else { schedule.with_latency(latency) }).cells_by_section.iter().sum()
}

#[test]
fn the_idle_luts_of_a_comparator_take_its_multiplexer() {
    let chosen = |logic: &mut Logic, [a, b, c, d]: [Lit; 4]| {
        let low = logic.carry(a, b, Lit::ZERO, 0);
        let high = logic.carry(c, d, low, 0);
        let choice = logic.tap(high);
        [[a, b], [c, d]].map(|[x, y]| logic.lut([choice, x, y], |[choice, x, y]| select(choice, x, y))).into()
    };
    assert_eq!(cells(0, chosen), 3, "two carries and their end");
}

#[test]
fn the_cell_that_feeds_a_chain_takes_a_lut_that_reads_the_fed_net() {
    let with_lut = |reads_operand: bool| {
        cells(0, |logic, [a, b, c, x, y, z]| {
            let (sum, carry) = logic.chain_adder(a, b, c, 0);
            vec![sum, logic.tap(carry), logic.lut([if reads_operand { c } else { z }, x, y], |[a, b, c]| a & b & c)]
        })
    };
    assert_eq!([with_lut(true), with_lut(false)], [3, 4]);
}

#[test]
fn a_register_shares_the_cell_of_its_lut() {
    let gate = |logic: &mut Logic, inputs: [Lit; 2]| vec![logic.lut(inputs, |[a, b]| a ^ b)];
    assert_eq!([0, 1, 2].map(|latency| cells(latency, gate)), [1, 1, 2]);
}
