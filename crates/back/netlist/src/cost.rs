//! Prices a piece of logic just built, so that several ways to build it can be tried in turn.

use crate::{Lit, Logic, Mark, Net, Node, Time};

/// A register on a net from before the mark is often shared with other readers.
const SHARED_REGISTER: f32 = 0.5;
/// Where a flip-flop takes no LUT, it still takes room.
const FLIP_FLOP: f32 = 0.3;
/// A stage more for one result tends to cost registers for the others.
const STAGE: f32 = 1.5;
/// Between equal sizes, the faster wins.
const PICOSECOND: f32 = 4e-5;

/// Builds each variant, and keeps the cheapest. `results` lists the literals that a variant's outcome needs.
pub fn cheapest<V: Clone, T>(
    logic: &mut Logic,
    variants: impl IntoIterator<Item = V>,
    mut build: impl FnMut(&mut Logic, V) -> T,
    results: impl Fn(&T) -> Vec<Lit>,
) -> T {
    let mark = logic.mark();
    let mut variants = variants.into_iter().peekable();
    let mut best: Option<(f32, V)> = None;
    while let Some(variant) = variants.next() {
        let outcome = build(logic, variant.clone());
        let is_last = variants.peek().is_none();
        let price = if is_last && best.is_none() { 0.0 } else { cost(logic, mark, &results(&outcome)) };
        if best.as_ref().is_none_or(|(least, _)| price < *least) {
            if is_last {
                return outcome;
            }
            best = Some((price, variant));
        }
        logic.rewind(mark);
    }
    build(logic, best.expect("there is a variant").1)
}

/// About how many cells the results take beyond what existed at the mark, with their delay at its price.
pub fn cost(logic: &Logic, mark: Mark, results: &[Lit]) -> f32 {
    let delay = end(logic, results).delay;
    area(logic, mark, results)
        + PICOSECOND * delay as f32
        + logic.timing.price * delay.saturating_sub(logic.deadline) as f32
}

fn end(logic: &Logic, results: &[Lit]) -> Time {
    results.iter().map(|&lit| logic.time(lit)).max().unwrap_or_default()
}

/// The same without their delay.
pub fn area(logic: &Logic, mark: Mark, results: &[Lit]) -> f32 {
    let (first, costs) = (mark.next_net().index(), &logic.timing.family.adders);
    let end = end(logic, results);
    let mut reads = Reads { first, new: vec![None; logic.nets().len() - first], old: Vec::new() };
    results.iter().for_each(|lit| reads.add(lit.net(), end.stage + 1));
    let (mut cells, mut spare_registers) = (0.0, 0);
    let (mut small_luts, mut starts) = (Vec::new(), Vec::new());
    for net in logic.nets().skip(first).rev() {
        let Some((earliest, latest)) = reads.new[net.index() - first] else { continue };
        let (node, stage) = (&logic[net], logic.time(net.lit()).stage);
        node.reads().iter().for_each(|&input| reads.add(input, stage));
        match node {
            Node::Lut(lut) => {
                if logic.has_mux_chains() {
                    lut.cell.into_iter().for_each(|cell| reads.add(cell, stage));
                    cells += if logic.is_free(lut) { costs.lut * (1.0 - widens(logic, first, net)) } else { 0.0 };
                } else {
                    let is_built = |cell: Net| cell.index() < first || reads.new[cell.index() - first].is_some();
                    cells += f32::from(u8::from(!lut.cell.is_some_and(is_built))) - widens(logic, first, net);
                    if lut.inputs.len() < 4 && logic.is_free(lut) {
                        small_luts.extend(lut.inputs.iter().map(|&input| (input, net)));
                    }
                }
                if logic.timing.is_clocked() {
                    spare_registers += latest - stage - u32::from(earliest > stage);
                }
            }
            &Node::Carry { inputs: [.., carry_in], absorbs } if logic.has_mux_chains() => {
                cells += f32::from(u8::from(!absorbs)) + if logic.is_carry(carry_in) { 0.0 } else { costs.chain_ends };
            }
            Node::Carry { .. } => {
                cells += 1.0;
                starts.extend(logic.fed_operands(node));
            }
            Node::Zero | Node::Input | Node::State { .. } => {}
        }
    }
    let feeds = idle_feeds(&starts, small_luts).saturating_sub(spare_registers as usize / 2);
    let register = if logic.has_mux_chains() { FLIP_FLOP } else { 1.0 };
    let waits = if logic.timing.is_clocked() { reads.old_registers(logic) } else { 0 };
    cells
        + (feeds as f32 + register * spare_registers as f32)
        + register * SHARED_REGISTER * waits as f32
        + STAGE * end.stage as f32
}

/// About how many cells a heap takes for one more bit: fewer if the bit's LUT has inputs to spare.
pub fn price_of_adding(spare_inputs: usize) -> f32 {
    1.35 - 0.3 * spare_inputs.min(2) as f32
}

/// 1 if the net's LUT is a widened copy of one from before the mark, whose cell it takes over.
fn widens(logic: &Logic, first: usize, net: Net) -> f32 {
    let origin = logic.origin(net);
    f32::from(u8::from(origin.index() < first && logic[origin].as_lut().is_some_and(|lut| lut.cell.is_none())))
}

/// How many of the chains find no LUT that reads an operand, to share the cell that feeds it in.
fn idle_feeds(starts: &[[Lit; 3]], mut small_luts: Vec<(Net, Net)>) -> usize {
    small_luts.sort_unstable();
    let mut taken = rustc_hash::FxHashSet::default();
    let mut fill = |lit: &Lit| {
        let readers = small_luts[small_luts.partition_point(|&(input, _)| input < lit.net())..].iter();
        readers.take_while(|&&(input, _)| input == lit.net()).any(|&(_, lut)| taken.insert(lut))
    };
    starts.iter().filter(|operands| !operands.iter().any(&mut fill)).count()
}

/// The stages in which nets are read.
struct Reads {
    first: usize,
    /// The earliest and the latest, for each net since the mark.
    new: Vec<Option<(u32, u32)>>,
    old: Vec<(Net, u32)>,
}

impl Reads {
    fn add(&mut self, net: Net, stage: u32) {
        match net.index().checked_sub(self.first) {
            Some(at) => self.new[at] = Some(self.new[at].map_or((stage, stage), |(a, b)| (a.min(stage), b.max(stage)))),
            None if net != Lit::ZERO.net() => self.old.push((net, stage)),
            None => {}
        }
    }

    fn old_registers(mut self, logic: &Logic) -> u32 {
        self.old.sort_unstable();
        let wait = |reads: &[(Net, u32)]| {
            let (net, latest) = reads[reads.len() - 1];
            let stage = logic.time(net.lit()).stage;
            latest - stage - u32::from(reads[0].1 > stage && logic[net].as_lut().is_some())
        };
        self.old.chunk_by(|a, b| a.0 == b.0).map(wait).sum()
    }
}
