//! Makes the logic of a plan: for each sum, the shared rows that it is the first to use, and then its heap.

use dashu_int::ops::BitTest;
use itertools::Itertools;
use nngen_netlist::cost::cheapest;
use nngen_netlist::{Lit, Logic, Net};
use nngen_spec::Int;
use rustc_hash::FxHashSet;

use crate::adder::{Adder, Bit};
use crate::compressor::{Heap, cheapest_tree};
use crate::effort::Effort;
use crate::form::Sum;
use crate::plan::{Place, Plan, Row, Slots, Source};
use crate::total::{Outcome, Step};

pub fn build(logic: &mut Logic, sums: &[Sum], plan: &Plan, effort: Effort) -> Vec<Outcome> {
    let mut outcomes = vec![Outcome::default(); sums.len()];
    let private = sums.iter().flat_map(|sum| &sum.private).collect();
    let mut batches = plan
        .batches
        .iter()
        .map(|(sources, slots)| Batch::new(logic, sums.len(), &private, sources, slots))
        .collect_vec();
    let deadline = logic.deadline;
    for &(sum, parent) in &plan.tree {
        logic.section = sums[sum].section;
        let (mut columns, mut constant) = (vec![Vec::new(); sums[sum].width], plan.constants[sum].clone());
        let mut steps = Vec::new();
        for batch in &mut batches {
            constant += batch.build_rows(logic, sum, &mut steps);
            for (column, wires) in columns.iter_mut().zip(batch.slots.heap(sum)) {
                column.extend(wires.iter().map(|&wire| batch.bit(wire)));
            }
        }
        let is_parent = plan.tree.iter().any(|(_, parent)| parent.is_some_and(|parent| parent.sum == sum));
        let unneeded = if is_parent { 0 } else { sums[sum].unneeded };
        let heap = Heap {
            constant: (0..columns.len()).map(|bit| constant.bit(bit)).collect(),
            columns,
            unneeded,
            chains: effort.chains,
            is_carry_save: false,
        };
        let mut total = cheapest_tree(logic, &heap, effort.trials);
        logic.deadline = total.bits[unneeded..].iter().map(|&lit| logic.time(lit).delay).fold(logic.deadline, u32::max);
        batches.iter_mut().for_each(|batch| batch.connect(sum, &total.bits));
        total.steps.splice(..0, steps);
        outcomes[sum] = Outcome { total, parent };
    }
    logic.deadline = deadline;
    outcomes
}

struct Batch<'a> {
    slots: &'a Slots,
    sources: &'a [(Net, Source)],
    /// What each wire has become.
    bits: Vec<Bit>,
    is_read_once: Vec<bool>,
    /// The rows that each sum uses, and where.
    uses: Vec<Vec<(usize, Place)>>,
    adders: Vec<Vec<Adder>>,
}

impl<'a> Batch<'a> {
    fn new(
        logic: &Logic,
        sums: usize,
        private: &FxHashSet<&Net>,
        sources: &'a [(Net, Source)],
        slots: &'a Slots,
    ) -> Self {
        let mut reads = (0..slots.wires() as u32).map(|wire| slots.places(Net(wire)).len()).collect_vec();
        let mut bits = vec![Bit::shared(Lit::ZERO); slots.wires()];
        let mut uses = vec![Vec::new(); sums];
        for (index, row) in slots.rows.iter().enumerate() {
            for (_, wire) in row.operands() {
                reads[wire.net().index()] += 1;
                bits[wire.net().index()].is_free_carry_in |= row.rest.is_empty();
            }
            row.uses.iter().for_each(|&place| uses[slots.locate(place.slot()).0].push((index, place)));
        }

        for &(wire, source) in sources {
            if let Source::Net(net) = source {
                let is_free = logic[net].as_lut().is_some_and(|lut| logic.is_free(lut));
                bits[wire.index()].lit = net.lit();
                bits[wire.index()].is_private = is_free && reads[wire.index()] == 1 && private.contains(&net);
            }
        }
        let is_read_once = reads.into_iter().map(|reads| reads == 1).collect();
        Self { slots, sources, bits, is_read_once, uses, adders: vec![Vec::new(); slots.rows.len()] }
    }

    fn bit(&self, wire: Lit) -> Bit {
        let bit = self.bits[wire.net().index()];
        Bit { lit: bit.lit ^ wire.is_inverted(), ..bit }
    }

    /// Gives the wires that stand for a total their nets.
    fn connect(&mut self, total: usize, lits: &[Lit]) {
        for &(wire, source) in self.sources.iter().rev() {
            let Source::Total { sum, bit } = source else { break };
            if sum == total {
                self.bits[wire.index()].lit = lits[bit];
            }
        }
    }

    /// Builds the sum's rows, and returns what they add to its constant.
    fn build_rows(&mut self, logic: &mut Logic, sum: usize, steps: &mut Vec<Step>) -> Int {
        let mut constant = Int::ZERO;
        for (index, place) in std::mem::take(&mut self.uses[sum]) {
            let (row, first) = (&self.slots.rows[index], self.slots.locate(place.slot()).1);
            if self.adders[index].is_empty() {
                self.adders[index] = self.build_row(logic, row);
            }
            let step = |(at, &adder): (usize, &Adder)| Step { adder, column: first + at, negated: place.is_inverted() };
            steps.extend(self.adders[index].iter().enumerate().map(step));
            // An inverted half adder has a carry-in of 1.
            if place.is_inverted() && row.first[2].is_constant() {
                constant -= Int::ONE << first;
            }
        }
        constant
    }

    fn build_row(&mut self, logic: &mut Logic, row: &Row) -> Vec<Adder> {
        let operands = row.first.iter().chain(row.rest.iter().flatten()).map(|&wire| self.bit(wire)).collect_vec();
        // A chain's sums have spare inputs, which the next row can use if it is their only reader.
        let feeds_one = row.results.iter().filter(|wire| self.is_read_once[wire.net().index()]).count();
        let has_spares = operands.iter().any(|bit| bit.is_private);
        let ways = match row.rest.len() {
            0 => &[in_luts as Way][..],
            _ if has_spares && feeds_one <= 2 => &[in_chain, in_luts],
            _ => &[in_chain as Way],
        };
        let lits = |(_, results): &(Vec<Adder>, Vec<Bit>)| results.iter().map(|bit| bit.lit).collect();
        let (adders, results) = cheapest(logic, ways, |logic, way| way(logic, &operands), lits);
        for (result, wire) in results.into_iter().zip(&row.results) {
            let is_own = operands.iter().all(|operand| operand.lit.net() != result.lit.net());
            let bit = &mut self.bits[wire.net().index()];
            bit.lit = result.lit ^ wire.is_inverted();
            bit.is_private = is_own && result.is_private && self.is_read_once[wire.net().index()];
        }
        adders
    }
}

/// Adds three operands, and then two more in each column. Returns the adders, and each sum and then the last carry.
type Way = fn(&mut Logic, &[Bit]) -> (Vec<Adder>, Vec<Bit>);

fn in_chain(logic: &mut Logic, operands: &[Bit]) -> (Vec<Adder>, Vec<Bit>) {
    let chain = logic.ripple(operands.iter().map(|bit| bit.lit).collect());
    let adders = chain.into_iter().map(|(inputs, sum, carry)| Adder::new(inputs, sum, carry)).collect_vec();
    let carry = logic.tap(adders[adders.len() - 1].carry);
    let results = adders.iter().map(|adder| adder.sum).chain([carry]).map(Bit::private).collect();
    (adders, results)
}

/// Where one operand of each column has a spare input, this takes a LUT a column, and none for an end.
fn in_luts(logic: &mut Logic, operands: &[Bit]) -> (Vec<Adder>, Vec<Bit>) {
    let (mut carry, mut adders, mut results) = (operands[2], Vec::new(), Vec::new());
    for pair in [&operands[..2]].into_iter().chain(operands[3..].chunks(2)) {
        let bits = [pair[0], pair[1], carry];
        let stage = bits.iter().map(|bit| logic.time(bit.lit).stage).max().unwrap_or(0);
        let small = Adder::in_one_lut(logic, bits, stage);
        let adder = small.unwrap_or_else(|| Adder::in_two_luts(logic, bits.map(|bit| bit.lit)));
        results.push(Bit { is_private: small.is_none(), ..Bit::shared(adder.sum) });
        adders.push(adder);
        carry = Bit::of_new_lut(logic, adder.carry);
    }
    results.push(carry);
    (adders, results)
}
