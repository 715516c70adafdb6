//! Bytes from outside: the codes of a sample, and the image.

use itertools::Itertools;
use nngen_design::{Handshake, Intake, Ports};
use nngen_rtl::{Expr, Module, index_bits, when};
use nngen_spec::{SignalId, Type};

use crate::plan::Plan;

pub struct Arrivals {
    /// High for one cycle, when the program may start.
    pub go: Expr,
    /// High when the next word to be stored or loaded is the first of the image.
    pub restarts: Expr,
    /// A reset outside of a load, in its own cycle and in the next.
    pub halts: [Expr; 2],
    /// A byte is in `byte` one cycle after this is high.
    pub is_valid: Expr,
    pub byte: Expr,
}

pub fn build(handshake: &mut Handshake, plan: &Plan, ports: &Ports) -> Arrivals {
    let (module, start) = (&mut handshake.module, handshake.start.clone());
    let (beat, data, index, start) = match &handshake.intake {
        Intake::Serial { beat, data, index } => (beat.clone(), data.clone(), index.clone(), start),
        Intake::Parallel(inputs) => one_by_one(module, ports, inputs, &start),
    };
    module.comment("An element's code is its value less an offset, as a signed byte.");
    let (reset, element) = (module.reset(), module.delayed("element", data));
    let network = &plan.engine.network;
    let starts =
        network.inputs.iter().scan(0, |next, &id| Some((std::mem::replace(next, *next + network[id].len()), id)));
    let kind = |id: SignalId| (network[id].ty, plan.engine.kernels.codings[id.0].map_or(0, |coding| coding.offset));
    let mut runs = starts.dedup_by(|one, other| kind(one.1) == kind(other.1));
    let code_of = |id| {
        let ((ty, offset), wires) = (kind(id), element.slice(0, network[id].bits()));
        let value = match ty {
            Type::Bipolar => Expr::concat([Expr::truth(true), (!wires).repeat(7)]),
            Type::Signed(_) => wires.signed().resize(8).unsigned(),
            Type::Unsigned(_) => wires.resize(8),
        };
        value - Expr::constant(offset, 8)
    };
    let mut code = code_of(runs.next().expect("an engine has an input").1);
    for (first, id) in runs {
        code = module
            .delayed(&format!("reached_{}", network[id].name), index.is_at_least(first))
            .select(code_of(id), code);
    }
    let (mut is_valid, mut restarts, mut halt) = (beat & !&reset, &start & !&reset, reset.clone());
    let go = module.delayed("go", restarts.clone());
    if plan.has_load_port() {
        let (load, load_valid, load_data) =
            (module.input("load", 1), module.input("load_valid", 1), module.input("load_data", 8));
        module.note(&load, "high, within a reset, while the image is given");
        module.note(&load_data, format!("the next of its {} bytes", plan.image_bytes()));
        let (is_loading, image_byte) =
            (module.delayed("is_loading", load.clone()), module.delayed("image_byte", load_data));
        (is_valid, restarts) = (is_valid | (&load & load_valid), restarts | (&load & !&is_loading));
        (code, halt) = (is_loading.select(image_byte, code), module.wire("halts", halt & !load));
    }
    Arrivals {
        restarts: if plan.has_load_port() { module.delayed("restarts", restarts) } else { go.clone() },
        go,
        halts: [halt.clone(), module.delayed("halted", halt)],
        is_valid: module.delayed("byte_comes", is_valid),
        byte: module.delayed("byte_in", code),
    }
}

/// Holds a sample, and gives it as the serial interface would: the beat, the data, the index and the start.
fn one_by_one(module: &mut Module, ports: &Ports, inputs: &[Expr], start: &Expr) -> (Expr, Expr, Expr, Expr) {
    module.comment("The sample waits in a shift register, from which the engine takes an element a cycle.");
    let (count, bits, reset) = (ports.input_elements(), ports.serial_bits(), module.reset());
    let elements = ports.inputs.iter().zip(inputs).flat_map(|(port, wires)| {
        (0..port.elements).map(move |at| wires.field(at, port.element_bits as usize).resize(bits))
    });
    let (held, index) =
        (module.register("held_sample", count * bits), module.register("held_index", index_bits(count)));
    let is_held = module.register("is_held", 1);
    let is_last = module.wire("held_is_last", index.equals(count - 1));
    module.clocked([
        when(start, [held.load(Expr::concat(elements))]).otherwise([held.load(held.shifted_down(&Expr::zeros(bits)))]),
        index.load(is_held.select(&index + 1, 0)),
        is_held.load(!&reset & (start | (&is_held & !&is_last))),
    ]);
    let is_in = module.delayed("sample_is_in", !reset & &is_held & is_last);
    (is_held, held.slice(0, bits), index, is_in)
}
