//! Small graphs that the compiler unrolls, as parts of a stage.

use std::sync::Arc;

use itertools::Itertools;
use nngen_design::{Boundary, Options, Ports};
use nngen_graph::{Builder, Form, Graph};
use nngen_layers::{Layer, Network, Range, Response};
use nngen_rtl::{Expr, Module};
use nngen_spec::{Int, Ref, SignalId, Type};
use nngen_target::Cost;

use super::built::Built;
use crate::{Error, wires};

/// A pipeline that takes new inputs on every cycle.
pub struct Kernel {
    module: Arc<Module>,
    ports: Ports,
    boundary: Boundary,
    pub latency: usize,
    pub cost: Cost,
    pub mhz: f64,
    pub limiting_loop: Vec<String>,
    pub cells_by_signal: Vec<(String, usize)>,
}

/// A kernel of whole layers.
pub struct Unrolled {
    pub kernel: Kernel,
    /// The elements on each input port.
    pub inputs: Vec<Vec<Ref>>,
    pub outputs: Vec<SignalId>,
}

impl Kernel {
    pub fn compile(graph: &Graph, name: &str, options: &Options) -> Result<Self, Error> {
        let boundary = if graph.has_state() { Boundary::Handshake } else { Boundary::Datapath };
        let nngen_unrolled::Inner { block, ports } = nngen_unrolled::inner(graph, name, boundary, options)?;
        let nngen_design::Block { module, latency, cost, mhz, limiting_loop, cells_by_signal, .. } = block;
        Ok(Self {
            module: Arc::new(module),
            ports,
            boundary,
            latency: latency as usize,
            cost,
            mhz,
            limiting_loop,
            cells_by_signal,
        })
    }

    /// Some layers of a network, with an output for each that `is_read` from outside them.
    pub fn of_layers(
        network: &Network,
        layers: &[SignalId],
        is_read: impl Fn(SignalId) -> bool,
        options: &Options,
    ) -> Result<Unrolled, Error> {
        let outputs = layers.iter().copied().filter(|&id| is_read(id)).collect_vec();
        let (graph, inputs) =
            nngen_graph::lower_part(network, layers, &outputs, nngen_unrolled::detail(options.style))?;
        let name = &network[*outputs.last().unwrap_or(&layers[0])].name;
        Ok(Unrolled { kernel: Self::compile(&graph, name, options)?, inputs, outputs })
    }

    /// A compressor tree: the sum of bits with these weights.
    pub fn adder(name: &str, weights: &[Int], options: &Options) -> Result<Self, Error> {
        let mut builder = Builder::new();
        let bits = builder.input("products", Type::BIT, &vec![Range::new(0, 1); weights.len()]);
        builder.begin("sum", "adder tree", 1);
        builder.output(&[Form::dot(weights, &bits)], false);
        Self::compile(&builder.finish(), name, options)
    }

    /// One response to each of some sums, which `sums` makes of the inputs. The results are a layer's values.
    pub fn responding<'a>(
        layer: &Layer,
        role: &str,
        inputs: &[(&str, Type, Vec<Range>)],
        responses: impl ExactSizeIterator<Item = &'a Response>,
        sums: impl Fn(&mut Builder, &[Vec<Form>], usize) -> Result<Form, nngen_graph::Excess>,
        options: &Options,
    ) -> Result<Self, Error> {
        let (mut builder, count) = (Builder::new(), responses.len());
        let inputs = inputs.iter().map(|(name, ty, ranges)| builder.input(name, *ty, ranges)).collect_vec();
        builder.begin(&layer.name, &layer.kind, count);
        let values = builder.each_row(responses, |builder, row, response| {
            let sum = sums(builder, &inputs, row)?;
            builder.respond(response, &sum, count)
        });
        let values = values.map_err(|excess| nngen_graph::Error { signal: layer.name.clone(), excess })?;
        builder.output(&values, layer.ty == Type::Bipolar);
        Self::compile(&builder.finish(), &format!("{}_{role}", layer.name), options)
    }

    /// An instance, and the values of each of its outputs in the type given for it. Only a kernel with a past looks at
    /// `valid`.
    pub fn place(&self, module: &mut Module, name: &str, valid: &Expr, inputs: Vec<Expr>, types: &[Type]) -> Vec<Expr> {
        let inputs = self.ports.inputs.iter().map(|port| port.name.as_str()).zip(inputs);
        let valid = (self.boundary == Boundary::Handshake).then(|| ("in_valid", valid.clone()));
        let outputs = module.instance(name, &self.module, inputs.chain(valid));
        let value =
            |(port, &ty): (&nngen_design::Port, _)| wires::convert_all(&outputs[&port.name], port.element_type(), ty);
        self.ports.outputs.iter().zip(types).map(value).collect()
    }

    /// An instance in a stage, of a kernel with one output.
    pub fn apply(&self, built: &mut Built, name: &str, inputs: Vec<Expr>, ty: Type) -> Expr {
        built.cost += self.cost;
        built.limit(self.mhz);
        self.place(&mut built.module, name, &Expr::truth(true), inputs, &[ty]).remove(0)
    }

    /// A bit that keeps step with the kernel's values.
    pub fn follow(&self, built: &mut Built, valid: &Expr) -> Expr {
        let delay = nngen_blocks::PulseDelay { cycles: self.latency, interval: 1 };
        built.cost += delay.cost();
        delay.build(&mut built.module, "kernel_valid", valid)
    }
}
