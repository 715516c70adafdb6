//! A graph as a pipeline that takes a sample every cycle, in the style of the options.

use nngen_certificate::Certificate;
pub use nngen_compiler::Error;
use nngen_design::{Block, Boundary, Interface, Options, PortType, Ports, Style};
use nngen_graph::{Detail, Graph};

/// A pipeline inside another module, and the names of its ports.
#[derive(Clone, Debug)]
pub struct Inner {
    pub block: Block,
    pub ports: Ports,
}

/// How a network is lowered for a style.
pub fn detail(style: Style) -> Detail {
    match style {
        Style::Tuned => Detail::Merged,
        Style::Readable => Detail::Layers,
    }
}

/// The ports are those of the graph's inputs and outputs, in order. A graph with a past needs a clock and a handshake.
pub fn compile(graph: &Graph, ports: &Ports, boundary: Boundary, options: &Options) -> Result<Block, Error> {
    nngen_compiler::check_size(graph)?;
    match options.style {
        Style::Tuned => Ok(nngen_compiler::Circuit::new(graph, options)?.block(graph, ports, boundary, options)),
        Style::Readable => Ok(nngen_readable::block(graph, ports, boundary, options)),
    }
}

/// The same pipeline as [`compile`] gives, with hints for its proof. The readable style has none.
pub fn certified(graph: &Graph, ports: &Ports, options: &Options) -> Result<(Block, Option<Certificate>), Error> {
    nngen_compiler::check_size(graph)?;
    match options.style {
        Style::Tuned => {
            let circuit = nngen_compiler::Circuit::new(graph, options)?;
            Ok((circuit.block(graph, ports, Boundary::Handshake, options), Some(circuit.certificate(graph, ports))))
        }
        Style::Readable => Ok((compile(graph, ports, Boundary::Handshake, options)?, None)),
    }
}

/// A module of this name for use inside another, with ports named after the graph's signals.
pub fn inner(graph: &Graph, name: &str, boundary: Boundary, options: &Options) -> Result<Inner, Error> {
    let typed = |id| {
        let signal: &nngen_graph::Signal = graph.signal(id);
        let shape = Vec::from_iter(signal.is_vector.then_some(signal.len));
        (signal.name.clone(), PortType { element: signal.ty, shape })
    };
    let inputs = graph.inputs.iter().copied().map(typed).collect();
    let outputs = graph.outputs.iter().map(|(id, _)| typed(*id)).collect();
    let ports = Ports::new(name, inputs, outputs, Interface::Parallel, options.language);
    Ok(Inner { block: compile(graph, &ports, boundary, options)?, ports })
}
