//! The main memory, with its one port: the image, and after it the activations.

use nngen_rtl::{Bits, Expr, Memory, Module, when};

use super::ice40;
use super::intake::Arrivals;
use super::sequencer::Control;
use super::stages::{Stages, carried};
use super::windows::Taps;
use crate::datapath::stage;
use crate::plan::Plan;

pub struct Port {
    /// What was read, in stage 4.
    pub read: Expr,
    /// The same, in a register.
    pub word: Expr,
    /// Whether that is a word of an addition's operand.
    pub has_operand: Expr,
    /// The wire that takes the results, in the result stage.
    pub result: Expr,
}

/// What the memory is asked, in stage 3.
struct Request {
    /// For the first bank, and for the others.
    addresses: [Expr; 2],
    writes: Expr,
    word: Expr,
}

pub fn build(module: &mut Module, plan: &Plan, control: &Control, arrivals: &Arrivals, taps: &Taps) -> Port {
    let (Control { job, stopped, .. }, halted) = (control, &arrivals.halts[1]);
    let (bits, lane_bits) = (plan.word_address_bits(), plan.lane_bits());
    let (pointer, stores) = pointer(module, plan, control, arrivals);

    module.comment("The program leaves the memory idle for each word of results, and of an addition's operand.");
    let mut follower = |name: &str, delay: usize, last: usize| {
        let is_due = control.ends_window.at(delay) & &job[&format!("has_{name}")];
        let is_due = Stages::new(module, &format!("takes_{name}"), is_due, [0, last], stopped);
        if is_due.at(1) == Expr::truth(false) {
            return (is_due, Expr::zeros(bits));
        }
        let (first, next) =
            (module.register(&format!("first_{name}"), bits), module.register(&format!("next_{name}"), bits));
        let (starts_job, starts_group) = (control.loads_header.at(1), control.loads_parameters.at(1));
        module.clocked([
            when(starts_job, [first.load(job[name].resize(bits))])
                .or_when(control.ends_group.at(1), [first.load(&first + 1)]),
            when(starts_group, [next.load(&first)])
                .or_when(is_due.at(1), [next.load(&next + job["pitch"].resize(bits))]),
        ]);
        (is_due, next)
    };
    let (writes, target) = follower("target", plan.write_delay(), 1);
    let (fetches, operand) = follower("operand", plan.operand_delay(), stage::WORD);

    module.comment(
        "Bytes gather into a word. While the engine runs they shift all the time, and are written when they are right.",
    );
    let result = module.declare_wire("result", 8);
    let is_outside = module.delayed("byte_is_in", arrivals.is_valid.clone());
    let byte = module.delayed("next_byte", is_outside.select(&arrivals.byte, &result));
    let (shifts, gathered) =
        (module.delayed("gathers", is_outside | !stopped), module.register("gathered", 8 * plan.lanes));
    module.clocked([when(shifts, [gathered.load(gathered.shifted_down(&byte))])]);

    module.comment("The memory.");
    let other = writes.at(1).select(target, fetches.at(1).select(operand, pointer));
    let address = module.delayed("address_2", control.multiplies.at(1).select(taps.address.above(lane_bits), other));
    let mut addresses = [0; 2].map(|_| address.clone());
    addresses[1] = module.delayed("address_3", address.clone());
    addresses[0] = addresses[1].clone();
    if plan.is_unaligned() {
        let crosses =
            module.delayed("crosses_words", control.multiplies.at(1) & taps.address.slice(0, lane_bits).all());
        addresses[0] = module.delayed("first_bank_address", address + crosses.resize(bits));
        module.note(&addresses[0], "the next word, if a step starts on the last byte of this one");
    }
    let will_write = module.delayed("writes_2", !halted & (writes.at(1) | stores));
    let request = Request { addresses, writes: module.delayed("writes_3", !halted & will_write), word: gathered };
    let read = if plan.uses_sprams {
        in_sprams(module, plan, &request)
    } else {
        // Padding may lie beyond the memory.
        let is_inside = !(&taps.is_padding[0] & (&taps.is_single | &taps.is_padding[1]));
        let reads =
            module.delayed("reads_3", control.loads.at(2) | fetches.at(2) | (control.multiplies.at(2) & is_inside));
        // Until a reset has cleared the pipeline, it could write over the image.
        let writes = module.wire("may_write", &request.writes & !&arrivals.halts[0] & !halted);
        in_block_rams(module, plan, &Request { writes, ..request }, &reads)
    };
    let word = carried(module, "word", read.clone(), [stage::WORD - 1, stage::WORD]);
    Port { read, word, has_operand: fetches.at(stage::WORD), result }
}

/// The next word of the sample or of the image, and whether bytes from outside go there in this cycle.
fn pointer(module: &mut Module, plan: &Plan, control: &Control, arrivals: &Arrivals) -> (Expr, Expr) {
    module.comment("One pointer stores a sample, and then reads the image from its start.");
    let (pointer, lane) =
        (module.register("pointer", plan.word_address_bits()), module.register("byte_lane", plan.lane_bits()));
    let (restarts, rewinds) = (&arrivals.restarts, module.wire("rewinds", &arrivals.halts[1] | &control.done));
    let stores = module.delayed("stores", !&rewinds & &arrivals.is_valid & lane.all());
    let (first_word, first_lane) = plan.input_start();
    let counted = |counter: &Expr, first: usize, counts: Expr| {
        let next = restarts.select(0, counter + 1);
        when(&rewinds, [counter.load(first)]).or_when(restarts | counts, [counter.load(next)])
    };
    module.clocked([
        counted(&pointer, first_word, control.loads.at(1) | &stores),
        counted(&lane, first_lane, arrivals.is_valid.clone()),
    ]);
    (pointer, stores)
}

fn in_sprams(module: &mut Module, plan: &Plan, Request { addresses, writes, word }: &Request) -> Expr {
    let spram = ice40::spram();
    let bank = |at: usize| {
        let inputs =
            [("address", addresses[at.min(1)].resize(14)), ("writes", writes.clone()), ("word", word.field(at, 16))];
        module.instance(&format!("bank_{at}"), &spram, inputs)["read"].clone()
    };
    Expr::concat((0..plan.lanes / 2).map(bank))
}

fn in_block_rams(
    module: &mut Module,
    plan: &Plan,
    Request { addresses, writes, word }: &Request,
    reads: &Expr,
) -> Expr {
    let (mut image, depth, mut low) = (plan.image(), plan.memory_words(), 0);
    image.resize(depth * plan.lanes, 0);
    let bank = |(at, width): (usize, usize)| {
        let contents =
            image.chunks(plan.lanes).map(|bytes| Bits::from_le_bytes(&bytes[low / 8..][..width / 8])).collect();
        let memory = module.memory(Memory { name: format!("bank_{at}"), width, depth, contents, ..Memory::default() });
        let read = module.register(&format!("bank_{at}_read"), width);
        module.clocked([
            when(writes, [memory.write(&addresses[1], word.slice(low, width))]),
            when(reads, [read.load(memory.read(&addresses[at]))]),
        ]);
        low += width;
        read
    };
    Expr::concat(plan.bank_bits().into_iter().enumerate().map(bank))
}
