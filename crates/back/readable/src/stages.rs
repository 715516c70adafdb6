//! Lays the wires out stage by stage, in sections under the spec's names.

use itertools::{Itertools, izip};
use nngen_design::{Frame, Probe};
use nngen_graph::Graph;
use nngen_rtl::{Expr, Module, SignalId, when};
use nngen_spec::Int;

use crate::circuit::{Circuit, Drive, Formula, Wire};
use crate::schedule::Schedule;

pub fn lay_out(graph: &Graph, circuit: &Circuit, schedule: &Schedule, frame: Frame) -> (Module, Vec<Probe>) {
    let stages = schedule.latency as usize + 1;
    let (mut made, mut carried) = (vec![Vec::new(); stages], vec![Vec::new(); stages]);
    for (id, _) in circuit.live() {
        made[schedule.stage[id] as usize].push(id);
        (schedule.stage[id] + 1..=schedule.last_read[id]).for_each(|stage| carried[stage as usize].push(id));
    }
    let mut layout = Layout { graph, circuit, schedule, frame, signals: vec![Vec::new(); circuit.wires.len()] };
    for (stage, made, carried) in izip!(0.., made, carried) {
        layout.registers(stage, &carried);
        for (title, section) in &made.iter().chunk_by(|&&id| title(graph, &circuit.wires[id])) {
            layout.section(stage, title, &section.copied().collect_vec());
        }
        layout.remember(stage, &made);
    }
    layout.outputs();
    let probes = layout.probes();
    (layout.frame.module, probes)
}

fn title(graph: &Graph, wire: &Wire) -> String {
    let (signal, index) = (graph.signal(wire.origin.0), wire.origin.1);
    match wire.drive {
        Drive::Past { .. } => "Earlier samples".to_owned(),
        Drive::Port { .. } => format!("Input {}", signal.name),
        Drive::Logic(_) if signal.is_vector => format!("Neuron {}[{index}] ({})", signal.name, signal.kind),
        Drive::Logic(_) => format!("Neuron {} ({})", signal.name, signal.kind),
    }
}

struct Layout<'a> {
    graph: &'a Graph,
    circuit: &'a Circuit,
    schedule: &'a Schedule,
    frame: Frame,
    /// Each wire's signal in its own stage, and in each later one that reads it.
    signals: Vec<Vec<Expr>>,
}

impl Layout<'_> {
    fn in_stage(&self, expr: &Expr, stage: u32) -> Expr {
        expr.substitute(&|SignalId(id)| self.signals[id][(stage - self.schedule.stage[id]) as usize].clone())
    }

    fn section(&mut self, stage: u32, title: String, ids: &[usize]) {
        let mut heading = Some(format!("---- {title}"));
        let wires = ids.iter().map(|&id| &self.circuit.wires[id]);
        let formulas = wires.filter_map(|wire| Some(self.formula(wire, wire.formula.as_ref()?))).collect_vec();
        for &id in ids {
            let Wire { name, word, drive, origin, .. } = &self.circuit.wires[id];
            let value = match drive {
                Drive::Port { needs_wire } => {
                    let port = self.graph.inputs.binary_search(&origin.0).expect("an input is among the inputs");
                    let element =
                        self.frame.inputs[port].field(origin.1, self.graph.signal(origin.0).ty.bits() as usize);
                    let element = element.slice(0, word.width()).cast(word.is_signed());
                    if !needs_wire {
                        self.signals[id].push(element);
                        continue;
                    }
                    Some(element)
                }
                Drive::Logic(expr) => Some(self.in_stage(expr, stage)),
                Drive::Past { .. } => None,
            };
            let module = &mut self.frame.module;
            if let Some(heading) = heading.take() {
                module.comment([&heading].into_iter().chain(&formulas).join("\n"));
            }
            let signal = match value {
                Some(value) => module.wire(name, value),
                None => module.register(name, word.ty()),
            };
            if !word.is_bit() && signal.as_signal().is_some() {
                module.note(&signal, format!("{} to {}", word.low, word.high));
            }
            self.signals[id].push(signal);
        }
    }

    /// A sum as mathematics.
    fn formula(&self, wire: &Wire, Formula { terms, constant }: &Formula) -> String {
        let magnitude = |value: &Int| value * value.signum();
        let products = terms.iter().map(|(id, weight)| match magnitude(weight) {
            factor if factor.is_one() => (weight, self.circuit.wires[*id].name.clone()),
            factor => (weight, format!("{factor} {}", self.circuit.wires[*id].name)),
        });
        let constant = (!constant.is_zero()).then(|| (constant, magnitude(constant).to_string()));
        let signed = products.chain(constant).enumerate().map(|(at, (weight, text))| {
            [["", "-"], [" + ", " - "]][usize::from(at > 0)][usize::from(*weight < Int::ZERO)].to_owned() + &text
        });
        format!("{} = {}", wire.name, signed.collect::<String>())
    }

    /// The registers at the start of a stage.
    fn registers(&mut self, stage: u32, ids: &[usize]) {
        if ids.is_empty() {
            return;
        }
        let module = &mut self.frame.module;
        let is_last = stage == self.schedule.latency;
        module.comment(if is_last { "==== Output registers".to_owned() } else { format!("==== Stage {stage}") });
        let load = |&id: &usize| {
            let wire = &self.circuit.wires[id];
            let register = module.register(&format!("{}_q{stage}", wire.name), wire.word.ty());
            let load = register.load(self.signals[id].last().expect("a wire is made before it is carried"));
            self.signals[id].push(register);
            load
        };
        let loads = ids.iter().map(load).collect_vec();
        module.clocked(loads);
    }

    /// Updates the stage's registers of earlier samples.
    fn remember(&mut self, stage: u32, ids: &[usize]) {
        let (mut resets, mut updates) = (Vec::new(), Vec::new());
        for &id in ids {
            if let Drive::Past { value, initial } = &self.circuit.wires[id].drive {
                let register = &self.signals[id][0];
                resets.push(register.load(initial.clone()));
                updates.push(register.load(self.in_stage(&value.to(register.ty()), stage)));
            }
        }
        if !resets.is_empty() {
            let Frame { module, valid, .. } = &mut self.frame;
            module.comment("---- Only an accepted sample moves the past on.");
            let reset = module.reset();
            module.clocked([when(reset, resets).or_when(&valid[stage as usize], updates)]);
        }
    }

    /// Only a layer whose wires all meet in one stage can be watched.
    fn probes(&mut self) -> Vec<Probe> {
        let mut probes = Vec::new();
        for (id, values) in crate::probes::layers(self.graph, self.circuit) {
            let (signal, wires, Schedule { stage, last_read, .. }) =
                (self.graph.signal(id), values.reads(), self.schedule);
            let latest = wires.iter().map(|wire| stage[wire.0]).max();
            let Some(stage) = latest.filter(|&latest| wires.iter().all(|wire| last_read[wire.0] >= latest)) else {
                continue;
            };
            let Some(valid) = self.frame.valid.get(stage as usize).cloned() else { continue };
            let (values, module) = (self.in_stage(&values, stage), &mut self.frame.module);
            if probes.is_empty() {
                module.comment(
                    "---- The hidden layers, each on one wire for a simulator to watch. Synthesis drops these.",
                );
            }
            let [valid, data] = [("valid", valid), ("values", values)].map(|(role, wires)| {
                let wire = module.wire(&format!("{}_{role}", signal.name), wires);
                module.name_of(&wire).to_owned()
            });
            let (lanes, element_bits, channels) = (signal.len, signal.ty.bits() as usize, Vec::new());
            probes.push(Probe { signal: signal.name.clone(), valid, data, lanes, element_bits, channels, run: None });
        }
        probes
    }

    fn outputs(&mut self) {
        self.frame.module.comment("---- Outputs");
        for (port, words) in izip!(self.frame.outputs.clone(), &self.circuit.outputs) {
            let width = port.width() / words.len();
            for (index, word) in words.iter().enumerate() {
                let value = self.in_stage(&word.to(width.into()), self.schedule.latency);
                self.frame.module.assign(&port.field(index, width), value);
            }
        }
    }
}
