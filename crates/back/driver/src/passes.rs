//! The passes, in order.

use nngen_certificate::Certificate;
use nngen_design::{Boundary, Design, Options, Ports, Timing};
use nngen_layers::Network;
use nngen_spec::Spec;

use crate::{Error, window};

/// How a network becomes hardware.
pub enum Architecture<'a> {
    /// Logic for every weight, and a sample every cycle.
    Unrolled(&'a Network),
    /// A stage for each large layer.
    Folded(&'a nngen_fold::Plan<'a>),
    /// One engine that the layers take turns on.
    Engine(&'a nngen_engine::Plan<'a>),
}

/// From a spec's layers to the text of its circuit.
pub fn design(spec: &Spec, architecture: &Architecture, options: &Options) -> Result<Design, Error> {
    if options.bus.is_some() && options.timing == Timing::Combinational {
        return Err(Error::NeedsClock);
    }
    let has_load_port = matches!(architecture, Architecture::Engine(plan) if plan.has_load_port());
    let ports = Ports::with_load_port(spec, options, has_load_port || options.reloadable);
    let block = match architecture {
        Architecture::Unrolled(network) => {
            // Layers to scalar operations, and those to packed cells or to readable wires.
            let graph = nngen_graph::lower(network, nngen_unrolled::detail(options.style))?;
            nngen_unrolled::compile(&graph, &ports, Boundary::Handshake, options)?
        }
        // Each stage unrolls its own small graphs in that same way.
        Architecture::Folded(plan) => nngen_fold::build(plan, &ports, options)?,
        Architecture::Engine(plan) => plan.build(&ports),
    };
    let block = window::only_whole_windows(block, spec.window, options.interface);
    let mut design = match options.bus {
        Some(bus) => {
            let (block, map) = nngen_bus::wrap(spec, block, &ports, bus, options);
            Design::with_bus(block, ports, options, Some(map))
        }
        None => Design::new(block, ports, options),
    };
    design.manifest.host = serde_json::json!(nngen_table::Host::of(spec));
    (design.manifest.window, design.manifest.stride) = (spec.window.length, spec.window.stride);
    Ok(design)
}

/// The unrolled design, with the compiler's hints for its proof.
pub(crate) fn certified(spec: &Spec, options: &Options) -> Result<(Design, Option<Certificate>), Error> {
    let ports = Ports::with_options(spec, options);
    let graph = nngen_graph::lower(&Network::of(spec), nngen_unrolled::detail(options.style))?;
    let (block, certificate) = nngen_unrolled::certified(&graph, &ports, options)?;
    Ok((Design::new(block, ports, options), certificate))
}
