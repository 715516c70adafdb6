//! Puts a core behind SPI, Wishbone or AXI4-Lite.
//!
//! A `protocol` turns its bus's signals into accesses, `registers` decides and answers them, and two queues of one
//! entry lie between those and the core: `sample` and `result`. A sample and a result pass through one address each,
//! word by word. An address for each word would cost a decoder and a multiplexer that grow with the network.

mod protocol;
mod registers;
mod result;
mod sample;

use std::sync::Arc;

use nngen_design::{Block, Bus, Interface, Ports, RegisterMap};
use nngen_rtl::{Expr, Module, index_bits};
use nngen_spec::Spec;
use nngen_target::{Cost, Part, Timing};

use registers::{Flags, Registers};

/// From the counters, through a flag, to what an access is granted.
const DEEPEST_LUTS: u32 = 5;

/// A bus, and the core that it is for.
#[derive(Clone, Copy, Debug)]
pub struct Wrapper<'a> {
    pub map: RegisterMap,
    pub ports: &'a Ports,
    /// The core's: parallel, or serial if [`suits_serial`].
    pub interface: Interface,
    /// Whether some samples give no result.
    pub skips_results: bool,
}

/// Whether words can be cut into the beats of a serial core by shifting alone, and there is more than one word to hold.
pub fn suits_serial(bus: Bus, ports: &Ports) -> bool {
    let is_even = ports.inputs.iter().all(|port| port.element_bits as usize == ports.serial_bits());
    is_even && ports.input_bits() > bus.word_bits()
}

impl<'a> Wrapper<'a> {
    pub fn new(spec: &Spec, bus: Bus, ports: &'a Ports, interface: Interface) -> Self {
        let skips_results = spec.window.length > 1 || spec.window.stride > 1;
        Self {
            map: RegisterMap::new(bus, (nngen_design::identity(spec) >> 32) as u32, ports),
            ports,
            interface,
            skips_results,
        }
    }

    /// The flip-flops that hold the sample, or a word of it, and the result.
    pub fn data_bits(self) -> usize {
        sample::held_bits(self) + self.ports.output_bits()
    }

    /// About what it adds to a core of this latency.
    pub fn cost(self, latency: u32) -> Cost {
        let fixed = match self.map.bus {
            Bus::Spi => 78,
            Bus::Wishbone => 45,
            Bus::AxiLite => 62,
        };
        let read_bits = self.ports.output_bits().min(self.map.bus.word_bits());
        let counter = |count: usize| if count > 1 { Cost::counter(index_bits(count)) } else { Cost::default() };
        let timer = counter(if self.skips_results { latency as usize } else { 0 });
        let gearbox = Cost::cells(if self.interface == Interface::Serial { 12 } else { 0 });
        Cost::cells(fixed + read_bits + self.data_bits())
            + counter(self.map.input_words)
            + counter(self.map.output_words)
            + timer
            + gearbox
    }

    /// The core behind the bus. Its latency and interval stay the core's.
    pub fn wrap(self, mut core: Block, part: Part) -> Block {
        let timing = Timing::unclocked(part.family(), 0);
        let mhz = core.mhz.min(timing.mhz(DEEPEST_LUTS * timing.lut(), part));
        let cost = core.cost + self.cost(core.latency);
        core.module.name = "core".into();
        let module = self.top(core.module, core.latency);
        // Probes are wires of a top module, which the core no longer is.
        Block { module, cost, mhz, probes: Vec::new(), ..core }
    }

    fn top(self, core: Module, latency: u32) -> Module {
        let mut module = Module::new(&self.ports.module);
        module.clock();
        let reset = module.reset();
        module.note(&reset, "synchronous, active high");
        let pins = protocol::Pins::add(&mut module, self.map.bus);
        let (passed_in, passed_out) = self.pass_through(&mut module, &core);

        let registers = Registers::declare(&mut module, self.map);
        let access = protocol::build(&mut module, self.map.bus, &pins, &registers.reply);
        let (write_data, commands) = (access.write_data.clone(), registers.commands(&mut module, &access));

        module.comment("The core, between the sample on its way in and the result on its way out.");
        let restart = module.wire("core_rst", &reset | &commands.restart);
        let reset = || ("rst", restart.clone());
        let inputs = [reset(), ("write", commands.write_input.clone()), ("word", write_data)];
        let sample = module.instance("sample", &Arc::new(sample::module(self)), inputs);
        let offer = [reset(), ("in_valid", sample["valid"].clone())];
        let data = match self.interface {
            Interface::Serial => vec![("in_data", sample["data"].clone())],
            Interface::Parallel | Interface::Axis => self.ports.split_inputs(&sample["data"]),
        };
        let passed_in = passed_in.iter().map(|(name, pin)| (name.as_str(), pin.clone()));
        let core = module.instance("core", &Arc::new(core), offer.into_iter().chain(data).chain(passed_in));
        passed_out.iter().for_each(|(name, pin)| module.assign(pin, &core[name.as_str()]));
        let inputs = [
            reset(),
            ("written", sample["written"].clone()),
            ("valid", core["out_valid"].clone()),
            ("data", Expr::concat(self.ports.outputs.iter().map(|port| core[port.name.as_str()].clone()))),
            ("read", commands.read_output.clone()),
        ];
        let result = module.instance("result", &Arc::new(result::module(self, latency)), inputs);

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
    fn pass_through(self, module: &mut Module, core: &Module) -> (Vec<(String, Expr)>, Vec<(String, Expr)>) {
        let data = || self.ports.inputs.iter().chain(&self.ports.outputs);
        let is_served =
            |name: &str| self.interface.control_ports().contains(&name) || data().any(|port| port.name == name);
        let (mut inputs, mut outputs) = (Vec::new(), Vec::new());
        for (name, ty, _, is_input) in core.ports().filter(|(name, ..)| !is_served(name)) {
            match is_input {
                true => inputs.push((name.to_owned(), module.input(name, ty))),
                false => outputs.push((name.to_owned(), module.declare_output(name, ty))),
            }
        }
        (inputs, outputs)
    }
}
