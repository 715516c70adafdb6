//! The top module: a bus, its registers, and the core.

use std::sync::Arc;

use nngen_design::{Block, Bus, Interface, Options, Ports, RegisterMap, identity, identity_of_shape};
use nngen_rtl::{Expr, Module};
use nngen_spec::{Spec, Window};
use nngen_target::Timing;

use crate::layout::Layout;
use crate::registers::{Flags, Registers};
use crate::{protocol, result, sample};

/// From the counters, through a flag, to what an access is granted.
const DEEPEST_LUTS: u32 = 5;

/// Ports of the top module, by name.
type Passed = Vec<(String, Expr)>;

/// The spec's core, which has these ports, behind the bus. Its latency and interval stay the core's.
pub fn wrap(spec: &Spec, mut core: Block, ports: &Ports, bus: Bus, options: &Options) -> (Block, RegisterMap) {
    // A retrained network is loaded into the very same circuit, whose identity cannot change with it.
    let reloaded = core.image.as_ref().filter(|_| options.reloadable);
    let identity = reloaded.map_or_else(|| identity(spec), |(image, _)| identity_of_shape(&image.shape));
    let map = RegisterMap::new(bus, (identity >> 32) as u32, ports);
    let layout = Layout { map, ports, interface: options.interface, skips_results: spec.window != Window::default() };

    let timing = Timing::unclocked(options.part.family(), 0);
    let mhz = core.mhz.min(timing.mhz(DEEPEST_LUTS * timing.lut(), options.part));
    let cost = core.cost + layout.cost(core.latency);
    core.module.name = "core".into();
    let module = top(layout, core.module, core.latency);
    // Probes are wires of a top module, which the core no longer is.
    (Block { module, cost, mhz, probes: Vec::new(), ..core }, map)
}

fn top(layout: Layout, core: Module, latency: u32) -> Module {
    let mut module = Module::new(&layout.ports.module);
    module.clock();
    let reset = module.reset();
    module.note(&reset, "synchronous, active high");
    let pins = protocol::Pins::add(&mut module, layout.map.bus);
    let (passed_in, passed_out) = pass_through(layout, &mut module, &core);

    let registers = Registers::declare(&mut module, layout.map);
    let access = protocol::build(&mut module, layout.map.bus, &pins, &registers.reply);
    let (write_data, commands) = (access.write_data.clone(), registers.commands(&mut module, &access));

    module.comment("The core, between the sample on its way in and the result on its way out.");
    let restart = module.wire("core_rst", &reset | &commands.restart);
    let reset = || ("rst", restart.clone());
    let inputs = [reset(), ("write", commands.write_input.clone()), ("word", write_data)];
    let sample = module.instance("sample", &Arc::new(sample::module(layout)), inputs);
    let offer = [reset(), ("in_valid", sample["valid"].clone())];
    let data = match layout.interface {
        Interface::Serial => vec![("in_data", sample["data"].clone())],
        Interface::Parallel | Interface::Axis => layout.ports.split_inputs(&sample["data"]),
    };
    let passed_in = passed_in.iter().map(|(name, pin)| (name.as_str(), pin.clone()));
    let core = module.instance("core", &Arc::new(core), offer.into_iter().chain(data).chain(passed_in));
    passed_out.iter().for_each(|(name, pin)| module.assign(pin, &core[name.as_str()]));
    let inputs = [
        reset(),
        ("written", sample["written"].clone()),
        ("valid", core["out_valid"].clone()),
        ("data", Expr::concat(layout.ports.outputs.iter().map(|port| core[port.name.as_str()].clone()))),
        ("read", commands.read_output.clone()),
    ];
    let result = module.instance("result", &Arc::new(result::module(layout, latency)), inputs);

    let (is_busy, is_done) = (result["is_busy"].clone(), result["is_done"].clone());
    let flags = Flags {
        is_ready: &core["in_ready"] & !&is_busy & !&is_done,
        is_busy,
        is_done,
        is_partial: sample["is_partial"].clone(),
        is_feeding: sample["is_feeding"].clone(),
    };
    let interrupt = registers.build(&mut module, &access, &flags, &result["word"]);
    module.assign(&pins["irq"], interrupt);
    module
}

/// Gives the top module the core's other inputs and outputs, such as those that load its weights.
fn pass_through(layout: Layout, module: &mut Module, core: &Module) -> (Passed, Passed) {
    let data = || layout.ports.inputs.iter().chain(&layout.ports.outputs);
    let is_served =
        |name: &str| layout.interface.control_ports().contains(&name) || data().any(|port| port.name == name);
    let (mut inputs, mut outputs) = (Vec::new(), Vec::new());
    for (name, ty, _, is_input) in core.ports().filter(|(name, ..)| !is_served(name)) {
        match is_input {
            true => inputs.push((name.to_owned(), module.input(name, ty))),
            false => outputs.push((name.to_owned(), module.declare_output(name, ty))),
        }
    }
    (inputs, outputs)
}
