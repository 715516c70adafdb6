//! Puts each wire into the earliest pipeline stage that has time for it.

use itertools::Itertools;
use nngen_design::{Part, Timing};
use nngen_layers::components;

use crate::circuit::{Circuit, Drive};
use crate::cost;

pub struct Schedule {
    /// How many registers lie between the input ports and each wire.
    pub stage: Vec<u32>,
    /// The last stage that reads each wire.
    pub last_read: Vec<u32>,
    /// The stage that the output ports read.
    pub latency: u32,
    /// The longest path of logic in any stage, in picoseconds.
    pub slowest: u32,
    /// The wires of the loop that keeps the design from its clock, if one does.
    pub limiting_loop: Vec<usize>,
}

impl Schedule {
    pub fn new(circuit: &Circuit, timing: Timing, part: Part) -> Schedule {
        let groups = groups(circuit);
        let model = cost::timing(part);
        let delays = circuit.wires.iter().map(|wire| wire.cost.delay(model)).collect_vec();
        let place = |budget: u32| Placement::new(circuit, &delays, &groups, budget);
        // With no time to spare, the slowest stage is the slowest group, and no budget below that gains anything.
        let fastest = place(0);
        let (wanted, latency) = match timing {
            Timing::Combinational => (u32::MAX, Some(0)),
            Timing::Registered => (u32::MAX, Some(1)),
            Timing::Clock(mhz) => (model.with_clock(mhz, part).budget, None),
            Timing::Latency(cycles) => {
                let (mut short, mut enough) = (0, place(u32::MAX).slowest);
                while enough - short > 10 {
                    let middle = u32::midpoint(short, enough);
                    *if place(middle.max(fastest.slowest)).last_stage() < cycles { &mut enough } else { &mut short } =
                        middle;
                }
                (enough, Some(cycles.max(1)))
            }
        };
        let placement = place(wanted.max(fastest.slowest));
        let latency = latency.unwrap_or(placement.last_stage() + 1);
        let Placement { stage, slowest, .. } = placement;

        let mut last_read = stage.clone();
        for (id, _) in circuit.live() {
            circuit.reads(id).iter().for_each(|&read| last_read[read] = last_read[read].max(stage[id]));
        }
        circuit.output_wires().for_each(|id| last_read[id] = latency);
        let limits = |group: &&Vec<usize>| group.len() > 1 && fastest.finish(group) >= fastest.slowest;
        let limiting_loop = groups.iter().find(limits).filter(|_| wanted < fastest.slowest);
        Schedule { stage, last_read, latency, slowest, limiting_loop: limiting_loop.cloned().unwrap_or_default() }
    }

    /// The cells of a wire's pipeline registers. The first can share the cells of the logic before it.
    pub fn register_cells(&self, circuit: &Circuit, id: usize) -> f64 {
        let wire = &circuit.wires[id];
        let registers = (self.last_read[id] - self.stage[id]).saturating_sub(u32::from(wire.cost.has_logic()));
        cost::Cost::register(wire.word.width()).times(registers as usize).cells
    }
}

/// The wires that must share a stage, which are those of one loop, each group after those it reads.
fn groups(circuit: &Circuit) -> Vec<Vec<usize>> {
    let component = components(&(0..circuit.wires.len()).map(|id| circuit.reads(id).to_vec()).collect_vec());
    let ordered = circuit.live().map(|(id, _)| id).sorted_by_key(|&id| component[id]);
    ordered.chunk_by(|&id| component[id]).into_iter().map(|(_, group)| group.collect()).collect()
}

struct Placement {
    stage: Vec<u32>,
    /// When each wire settles, from the start of its stage.
    settles: Vec<u32>,
    slowest: u32,
}

impl Placement {
    fn new(circuit: &Circuit, delays: &[u32], groups: &[Vec<usize>], budget: u32) -> Placement {
        let count = circuit.wires.len();
        let mut placement = Placement { stage: vec![0; count], settles: vec![0; count], slowest: 0 };
        for group in groups {
            let reads = group.iter().flat_map(|&id| circuit.reads(id));
            let earliest = reads.clone().map(|&read| placement.stage[read]).max().unwrap_or(0);
            let waits = reads.clone().any(|&read| placement.stage[read] == earliest && placement.settles[read] > 0);
            placement.put(circuit, delays, group, earliest);
            if waits && placement.finish(group) > budget {
                placement.put(circuit, delays, group, earliest + 1);
            }
            placement.slowest = placement.slowest.max(placement.finish(group));
        }
        placement
    }

    fn put(&mut self, circuit: &Circuit, delays: &[u32], group: &[usize], stage: u32) {
        for &id in group {
            let wire = &circuit.wires[id];
            let same_stage = circuit.reads(id).iter().filter(|&&read| self.stage[read] == stage);
            let start = same_stage.map(|&read| self.settles[read]).max().unwrap_or(0);
            self.settles[id] =
                if matches!(wire.drive, Drive::Past { .. }) { 0 } else { start.saturating_add(delays[id]) };
            self.stage[id] = stage;
        }
    }

    fn finish(&self, group: &[usize]) -> u32 {
        group.iter().map(|&id| self.settles[id]).max().unwrap_or(0)
    }

    fn last_stage(&self) -> u32 {
        self.stage.iter().copied().max().unwrap_or(0)
    }
}
