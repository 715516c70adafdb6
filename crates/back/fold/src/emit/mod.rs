//! Turns a plan into Verilog.

mod engine;
mod finish;
mod interface;
mod library;
mod top;
mod unrolled;
mod wires;

use std::collections::BTreeMap;

use itertools::Itertools;
use nngen_design::{Contents, Control, Design, Frame, Interface, Manifest, Options, Ports, Timing};
use nngen_spec::{Ref, SignalId, Spec};

use crate::Error;
use crate::plan::{Feed, Plan};
use engine::Engine;
use library::Library;
use top::Top;
pub use unrolled::Unrolled;

/// On an HX part. An engine is about this fast anyway, so what lies between engines is pipelined to match.
const ENGINE_MHZ: f64 = 100.0;

/// A stage's module.
struct Module<'a> {
    name: String,
    latency: u32,
    kind: Kind<'a>,
}

enum Kind<'a> {
    Engine(Engine<'a>),
    Unrolled { ports: Ports, inputs: Vec<(SignalId, usize)>, outputs: Vec<SignalId> },
}

/// The design of a plan for the user's own spec, which gives it its ports.
pub fn design(original: &Spec, plan: &Plan, options: &Options) -> Result<Design, Error> {
    let ports = Ports::with_interface(original, options.interface);
    let mut frame = Frame::new(&ports);
    // An instance may not be named like a signal inside it.
    for signal in &plan.schedule.spec.signals {
        frame.names.reserve(&signal.name);
    }
    let mut library = Library::new(frame, Options { timing: inner_timing(plan, options), ..options.clone() });
    let last_uses = plan.schedule.last_uses(|stage| plan.shapes[stage].is_some_and(|shape| shape.feed == Feed::Buffer));

    let (mut cells_by_signal, mut limiting_loop) = (Vec::new(), Vec::new());
    let mut modules = Vec::new();
    for at in 0..plan.shapes.len() {
        modules.push(module(&mut library, plan, at, &last_uses, &mut cells_by_signal, &mut limiting_loop)?);
    }
    let beats = if options.interface == Interface::Serial { ports.input_elements() as u32 } else { 1 };
    let interval = interval(plan, &modules).max(beats);
    let latency = modules.iter().map(|module| module.latency).sum::<u32>() + interface::latency(options.interface);
    let mut manifest = Manifest {
        ports: ports.clone(),
        options: options.clone(),
        latency,
        interval,
        estimated_cells: 0,
        estimated_rams: 0,
        estimated_mhz: 0.0,
        limiting_loop,
        cells_by_signal,
    };
    let body = Top::new(&mut library, &plan.schedule, &manifest, &last_uses).connect(&modules);
    (manifest.estimated_cells, manifest.estimated_rams) = (library.cost.cells, library.cost.rams);
    manifest.estimated_mhz = (10.0 * library.mhz).round() / 10.0;

    let describe = |module: &Module| match &module.kind {
        Kind::Engine(engine) => format!("Folded into {} cycles: {}.", engine.shape.steps(), engine.title),
        Kind::Unrolled { outputs, .. } => {
            format!("Unrolled up to {}.", plan.schedule.spec.signal(outputs[outputs.len() - 1]).name)
        }
    };
    let contents = Contents {
        summary: &modules.iter().map(describe).join("\n"),
        modules: &library.modules.join("\n"),
        body: &body,
    };
    let verilog =
        library.frame.render(Control::Handshake { interface: options.interface, latency, interval }, contents);
    Ok(Design { verilog, manifest })
}

fn inner_timing(plan: &Plan, options: &Options) -> Timing {
    let engine_mhz = ENGINE_MHZ / options.part.slowness();
    match options.timing {
        Timing::Latency(cycles) => Timing::Latency(cycles - interface::latency(options.interface)),
        timing if plan.is_unrolled() => timing,
        Timing::Clock(mhz) => Timing::Clock(mhz.max(engine_mhz)),
        _ => Timing::Clock(engine_mhz),
    }
}

fn module<'a>(
    library: &mut Library,
    plan: &Plan<'a>,
    at: usize,
    last_uses: &BTreeMap<Ref, usize>,
    cells_by_signal: &mut Vec<(String, usize)>,
    limiting_loop: &mut Vec<String>,
) -> Result<Module<'a>, Error> {
    let (spec, stage) = (plan.schedule.spec, &plan.schedule.stages[at]);
    let Some((layer, shape)) = stage.layer.zip(plan.shapes[at]) else {
        let Unrolled { spec, inputs, outputs } = Unrolled::new(spec, stage, last_uses)?;
        let manifest = library.compile(&format!("stage_{at}"), spec, 1)?;
        cells_by_signal.extend(manifest.cells_by_signal);
        limiting_loop.extend(manifest.limiting_loop);
        let name = manifest.ports.module.clone();
        return Ok(Module {
            name,
            latency: manifest.latency,
            kind: Kind::Unrolled { ports: manifest.ports, inputs, outputs },
        });
    };
    let before = library.cost.cells;
    let engine = Engine { layer, shape, title: &spec.signal(layer.signals[0]).name };
    let (name, latency) = engine.build(library, &plan.schedule.stream(at))?;
    if plan.schedule.stream(at + 1).iter().any(|element| last_uses.contains_key(element)) {
        library.cost = library.cost + shape.gathering_cost(layer);
    }
    let cells = library.cost.cells - before;
    let share = |&id: &SignalId| (spec.signal(id).name.clone(), cells * spec.signal(id).len() / layer.rows());
    cells_by_signal.extend(layer.signals.iter().map(share));
    Ok(Module { name, latency, kind: Kind::Engine(engine) })
}

/// Each engine must be through with a sample, and each loop closed, before the next sample reaches it.
fn interval(plan: &Plan, modules: &[Module]) -> u32 {
    let schedule = &plan.schedule;
    let loops = schedule.stages.iter().enumerate().filter_map(|(at, stage)| {
        let tap = stage.reads.iter().map(|&read| schedule.tap(at, read)).max()?;
        Some(1 + modules[at..tap].iter().map(|module| module.latency).sum::<u32>())
    });
    plan.shapes.iter().flatten().map(|shape| shape.steps() as u32).chain(loops).max().unwrap_or(1)
}
