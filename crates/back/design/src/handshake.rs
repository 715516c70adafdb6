//! The top module of a circuit that takes several cycles a sample, or has another interface than the parallel one.

use nngen_blocks::{Counter, Queue};
use nngen_rtl::{Expr, Module, index_bits, when};
use nngen_target::{Cost, Family};

use crate::frame::clock_and_reset;
use crate::{Interface, Ports};

/// The timing of a core between the two ends of its interface.
#[derive(Clone, Copy, Debug)]
pub struct Pace {
    pub interface: Interface,
    /// The fewest cycles from one `start` to the next. For the serial interface, at least the number of elements.
    pub interval: u32,
    /// Exactly the cycles from `start` to `done`.
    pub core_latency: u32,
}

/// How a sample reaches the core.
pub enum Intake {
    /// Each input port's wires, in the cycle of `start`.
    Parallel(Vec<Expr>),
    /// One element on each `beat`, with its number. `start` follows the last by one cycle.
    Serial { beat: Expr, data: Expr, index: Expr },
}

/// A top module whose core is still to be added.
pub struct Handshake {
    pub module: Module,
    /// High for one cycle when a whole sample is there.
    pub start: Expr,
    pub intake: Intake,
    exit: Exit,
}

enum Exit {
    Ports { valid: Expr, outputs: Vec<Expr> },
    Stream { queue: Queue, stored: Expr, taken: Expr, data: Expr },
}

impl Pace {
    /// The cycles from the accepting edge to the result.
    pub fn latency(self) -> u32 {
        self.core_latency + self.interface.latency()
    }

    /// The most samples that an AXI4-Stream design holds before it stalls its input: just enough for full speed.
    pub fn capacity(self) -> usize {
        (self.latency() / self.interval) as usize + 1
    }

    /// The cycles for which the input is not ready after a sample.
    fn rest(self, ports: &Ports) -> usize {
        self.interval as usize - ports.beats(self.interface)
    }

    /// What the two ends take.
    pub fn cost(self, ports: &Ports, family: &Family) -> Cost {
        let resting =
            if self.rest(ports) > 0 { Counter(self.rest(ports)).cost() + Cost::cells(3) } else { Cost::default() };
        resting
            + match self.interface {
                Interface::Parallel => Cost::default(),
                Interface::Serial => Counter(ports.input_elements()).cost() + Cost::cells(4),
                Interface::Axis => self.queue(ports).cost(family) + Cost::cells(5 + 2 * self.capacity()),
            }
    }

    fn queue(self, ports: &Ports) -> Queue {
        Queue { depth: self.capacity(), width: ports.output_bits() }
    }
}

impl Handshake {
    pub fn new(ports: &Ports, pace: Pace) -> Self {
        Self::gated(ports, pace, |_| Expr::truth(true))
    }

    /// A top module whose input is ready only while a bit is high, which `is_up` adds to the module. It may not fall
    /// within a serial sample.
    pub fn gated(ports: &Ports, pace: Pace, is_up: impl FnOnce(&mut Module) -> Expr) -> Self {
        let mut module = ports.empty_module();
        clock_and_reset(&mut module);
        if pace.interface == Interface::Axis {
            return Self::axis(module, ports, pace, is_up);
        }
        let (valid, ready) = (module.input("in_valid", 1), module.declare_output("in_ready", 1));
        let is_serial = pace.interface == Interface::Serial;
        let inputs =
            if is_serial { vec![module.input("in_data", ports.serial_bits())] } else { ports.add_inputs(&mut module) };
        let exit =
            Exit::Ports { valid: module.declare_output("out_valid", 1), outputs: ports.add_outputs(&mut module) };
        let is_up = is_up(&mut module);

        module.comment("The input's handshake.");
        let beat = module.wire(if is_serial { "sample_beat" } else { "sample_start" }, valid & &ready);
        if !is_serial {
            let is_rested = rest(&mut module, &beat, pace.rest(ports));
            module.assign(&ready, is_rested & is_up);
            return Self { module, start: beat, intake: Intake::Parallel(inputs), exit };
        }
        module.note(&inputs[0], "one element a beat");
        let (elements, reset) = (ports.input_elements(), module.reset());
        let (index, is_last) =
            (module.register("sample_index", index_bits(elements)), module.register("sample_ends", 1));
        let will_end = if elements > 1 { !&reset & index.equals(elements - 2) } else { Expr::truth(true) };
        let next = [index.load((&reset | &is_last).select(0, &index + 1)), is_last.load(will_end)];
        module.clocked([when(&reset | &beat, next)]);
        let accepted = module.wire("sample_accepted", &beat & is_last);
        let is_rested = rest(&mut module, &accepted, pace.rest(ports));
        module.assign(&ready, is_rested & is_up);
        let start = module.delayed("sample_start", !reset & accepted);
        Self { module, start, intake: Intake::Serial { beat, data: inputs[0].clone(), index }, exit }
    }

    fn axis(mut module: Module, ports: &Ports, pace: Pace, is_up: impl FnOnce(&mut Module) -> Expr) -> Self {
        let bytes = |bits: usize| bits.max(1).next_multiple_of(8);
        let (valid, ready) = (module.input("s_axis_tvalid", 1), module.declare_output("s_axis_tready", 1));
        let sample = module.input("s_axis_tdata", bytes(ports.input_bits()));
        let (offers, takes) = (module.declare_output("m_axis_tvalid", 1), module.input("m_axis_tready", 1));
        let data = module.declare_output("m_axis_tdata", bytes(ports.output_bits()));
        module.note(&sample, "the inputs, the first lowest");
        module.note(&data, "the outputs, the first lowest");
        let is_up = is_up(&mut module);

        module.comment("A sample enters only if its result will have a place to wait, so the core never stalls.");
        let (start, taken) =
            (module.wire("sample_start", valid & &ready), module.wire("result_taken", &offers & takes));
        let stored = module.declare_wire("result_stored", 1);
        let admitted = thermometer(&mut module, "samples_held", pace.capacity(), &start, &taken);
        let waiting = thermometer(&mut module, "results_held", pace.capacity(), &stored, &taken);
        let is_rested = rest(&mut module, &start, pace.rest(ports));
        module.assign(&ready, is_rested & !admitted.top() & is_up);
        // AXI4-Stream wants TVALID low for the whole of a reset, its first edge too.
        let reset = module.reset();
        module.assign(&offers, waiting.bit(0) & !reset);

        let lows = ports.inputs.iter().scan(0, |next, port| Some(std::mem::replace(next, *next + port.bits())));
        let inputs = ports.inputs.iter().zip(lows).map(|(port, low)| sample.slice(low, port.bits())).collect();
        let exit = Exit::Stream { queue: pace.queue(ports), stored, taken, data };
        Self { module, start, intake: Intake::Parallel(inputs), exit }
    }

    /// Takes each output port's wires, which hold the results in the cycle of `done`.
    pub fn finish(self, done: &Expr, results: Vec<Expr>) -> Module {
        let mut module = self.module;
        module.comment("The outputs.");
        match self.exit {
            Exit::Ports { valid, outputs } => {
                module.assign(&valid, done);
                outputs.iter().zip(results).for_each(|(port, result)| module.assign(port, result));
            }
            Exit::Stream { queue, stored, taken, data } => {
                module.assign(&stored, done);
                let oldest = queue.build(&mut module, "oldest_result", &stored, Expr::concat(results), &taken);
                module.assign(&data, oldest.resize(data.width()));
            }
        }
        module
    }
}

/// A bit that is low for this many cycles after each pulse.
fn rest(module: &mut Module, pulse: &Expr, cycles: usize) -> Expr {
    if cycles == 0 {
        return Expr::truth(true);
    }
    let (reset, is_rested) = (module.reset(), module.register("is_rested", 1));
    module.note(&is_rested, format!("low for {} after a sample", nngen_spec::counted(cycles, "cycle")));
    let count = module.register("resting", index_bits(cycles));
    module.clocked([
        count.load(is_rested.select(0, &count + 1)),
        is_rested.load(reset | is_rested.select(!pulse, count.equals(cycles - 1))),
    ]);
    is_rested
}

/// A count in thermometer code: a row of ones from the lowest bit up.
fn thermometer(module: &mut Module, name: &str, most: usize, up: &Expr, down: &Expr) -> Expr {
    let (reset, count) = (module.reset(), module.register(name, most));
    let moved = up.select(count.shifted_up(&Expr::truth(true)), count.shifted_down(&Expr::truth(false)));
    module.clocked([when(reset, [count.load(0)]).or_when(up ^ down, [count.load(moved)])]);
    count
}
