//! Proves that a circuit equals its spec on every input, with no code in common with the compiler.
//!
//! The `verilog` is read by Yosys and freed of its pipeline. Its `wires` are proved equal to the `model` in the
//! compiler's certificate, and the model equal to the spec's `neurons`. Each step is `logic` that `solve` shows to be
//! always false. Where one fails, `search` looks for a counterexample, which `replay` confirms.

mod error;
mod logic;
mod model;
mod neurons;
mod replay;
mod search;
mod solve;
#[cfg(test)]
mod tests;
mod verdict;
mod verilog;
mod wires;

use nngen_certificate::Certificate;
use nngen_design::{Design, Interface, Language, Manifest, Ports};
use nngen_spec::{Spec, Window};

pub use self::error::Error;
use self::error::Failure;
use self::logic::Logic;
use self::model::Model;
use self::replay::Bench;
pub use self::verdict::{Counterexample, Gap, Proof, ShownCycle, Verdict};
use self::verilog::{Circuit, Modules, Role, unpipeline};

/// The most input bits of a circuit that comes without a certificate.
const MOST_UNAIDED_BITS: usize = 28;
/// Yosys takes a few kilobytes for each.
const MOST_PORT_BITS: usize = 1 << 17;

/// The gap, if these ports are past the limit. This needs no compiling.
pub fn too_wide(ports: &Ports) -> Option<Gap> {
    let bits = ports.input_bits() + ports.output_bits();
    let reason = format!("they have {bits} bits, and the limit is {MOST_PORT_BITS}");
    (bits > MOST_PORT_BITS).then(|| Gap { part: "the inputs and outputs".into(), reason })
}

/// What puts a design with this manifest beyond any proof here, if anything does.
pub fn out_of_reach(manifest: &Manifest) -> Option<Gap> {
    let (part, reason) = match manifest.options.interface {
        _ if manifest.options.language == Language::Vhdl => ("the VHDL", "only Verilog"),
        _ if manifest.image.is_some() => ("the loaded weights", "only circuits with fixed weights"),
        _ if manifest.bus.is_some() => ("the bus", "only circuits with parallel ports"),
        _ if manifest.interval > 1 => ("the folded datapath", "only circuits that take a sample every cycle"),
        Interface::Serial | Interface::Axis => ("the streaming interface", "only circuits with parallel ports"),
        Interface::Parallel => return too_wide(&manifest.ports),
    };
    Some(Gap { part: part.into(), reason: format!("{reason} can be proved; `nngen verify` simulates this one") })
}

/// Without a certificate, only a small circuit without state can be proved.
pub fn prove(spec: &Spec, design: &Design, certificate: Option<&Certificate>) -> Result<Verdict, Error> {
    if spec.window != Window::default() {
        let reason =
            "only a circuit that gives a result for every sample can be proved; `nngen verify` simulates this one";
        return Ok(Verdict::NotProved(Failure::new("the window", reason, Vec::new()).gap));
    }
    let models = design.models.as_deref().unwrap_or_default();
    let too_large = || design.too_large_to_check().map(|reason| Failure::in_verilog(reason).gap);
    let ambiguous = || {
        nngen_subset::check(&design.verilog, models).err().map(|refusal| Failure::in_verilog(refusal.to_string()).gap)
    };
    if let Some(gap) = out_of_reach(&design.manifest).or_else(too_large).or_else(ambiguous) {
        return Ok(Verdict::NotProved(gap));
    }
    let (modules, none) = (Modules::read(&format!("{}\n{models}", design.verilog))?, Certificate::default());
    Ok(check(spec, &modules, &design.manifest.ports.module, &design.manifest, certificate.unwrap_or(&none)))
}

fn check(spec: &Spec, modules: &Modules, top: &str, manifest: &Manifest, certificate: &Certificate) -> Verdict {
    let mut circuit = match Circuit::new(modules, top, manifest) {
        Ok(circuit) => circuit,
        Err(reason) => return Verdict::NotProved(Failure::in_verilog(reason).gap),
    };
    let order = unpipeline(&mut circuit, manifest.latency as usize);
    // Most faults show at once, and a proof is slow to give up on them.
    let mut bench = Bench::new(spec, &circuit, manifest);
    if let Some(counterexample) = search::at_random(&mut bench) {
        return Verdict::Refuted(counterexample);
    }
    let mut logic = Logic::new();
    let model = Model::new(&mut logic, certificate, circuit.inputs.len());
    match order.map_err(Failure::in_verilog).and_then(|order| derive(spec, &bench, &order, &mut logic, &model)) {
        Ok(proof) => Verdict::Proved(proof),
        Err(Failure { gap, suspects }) => search::by_suspects(&mut bench, &mut logic, &model, &suspects)
            .map_or(Verdict::NotProved(gap), Verdict::Refuted),
    }
}

/// The proof itself, in which nothing is sampled.
fn derive(
    spec: &Spec,
    bench: &Bench,
    order: &[(usize, Role)],
    logic: &mut Logic,
    model: &Model,
) -> Result<Proof, Failure> {
    if model.certificate.nodes.is_empty() && (spec.has_state() || model.inputs.len() > MOST_UNAIDED_BITS) {
        let reason =
            format!("only the tuned style can be proved with `prev`, or beyond {MOST_UNAIDED_BITS} input bits");
        return Err(Failure::in_verilog(reason));
    }
    let outputs = wires::check(logic, model, bench.circuit, order)?;
    let adders = neurons::check(logic, spec, model, &outputs)?;
    Ok(Proof {
        module: bench.manifest.ports.module.clone(),
        input_bits: model.inputs.len(),
        latency: bench.manifest.latency,
        state_bits: order.iter().filter(|(_, role)| matches!(role, Role::State { .. })).count(),
        gates: order.iter().filter(|(_, role)| matches!(role, Role::Gate(_))).count(),
        adders,
    })
}
