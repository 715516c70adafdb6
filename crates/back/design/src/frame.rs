//! The module around a pipeline that takes a sample every cycle: its ports, and the chain of valid bits.

use nngen_rtl::{Expr, Module};

use crate::Ports;

/// Which control ports a pipeline has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Boundary {
    /// Those of the parallel interface.
    Handshake,
    /// Only the clock, for a datapath without state whose user counts its stages.
    Datapath,
}

pub struct Frame {
    pub module: Module,
    pub inputs: Vec<Expr>,
    pub outputs: Vec<Expr>,
    /// For each stage, whether it holds a sample. Stage 0 is the input ports.
    pub valid: Vec<Expr>,
}

impl Frame {
    /// A `latency` of 0 has no control ports at all.
    pub fn new(ports: &Ports, boundary: Boundary, latency: u32) -> Self {
        let mut module = ports.empty_module();
        if latency == 0 || boundary == Boundary::Datapath {
            let (inputs, outputs) = (ports.add_inputs(&mut module), ports.add_outputs(&mut module));
            return Self { module, inputs, outputs, valid: Vec::new() };
        }
        let reset = clock_and_reset(&mut module);
        let (in_valid, in_ready) = (module.input("in_valid", 1), module.declare_output("in_ready", 1));
        let (inputs, out_valid) = (ports.add_inputs(&mut module), module.declare_output("out_valid", 1));
        let outputs = ports.add_outputs(&mut module);

        module.comment("One bit for each register stage, high while it holds a sample.");
        let chain = module.register("stage_valid", latency as usize);
        module.clocked([chain.load(reset.select(0, chain.shifted_up(&in_valid)))]);
        module.assign(&in_ready, true);
        module.assign(&out_valid, chain.top());
        let valid = [in_valid].into_iter().chain((0..chain.width()).map(|stage| chain.bit(stage))).collect();
        Self { module, inputs, outputs, valid }
    }

    /// The cells that the frame itself takes.
    pub fn cells(boundary: Boundary, latency: u32) -> usize {
        match boundary {
            Boundary::Handshake => latency as usize,
            Boundary::Datapath => 0,
        }
    }
}

/// Adds both ports, and gives the reset.
pub(crate) fn clock_and_reset(module: &mut Module) -> Expr {
    module.clock();
    let reset = module.reset();
    module.note(&reset, "synchronous, active high");
    reset
}
