//! The body of the top module: the stages in a row, what is carried past them, and the past that they read.

use std::collections::{BTreeMap, HashMap};

use itertools::Itertools;
use nngen_design::{Manifest, Ports};
use nngen_spec::{Int, Ref, SignalId, Type};

use super::engine::Engine;
use super::library::Library;
use super::wires::{Wires, join, join_inverting, literal};
use super::{Kind, Module};
use crate::layer::{Operands, bits_of};
use crate::plan::{Cost, Feed, Schedule};

pub struct Top<'a, 'b> {
    pub(super) library: &'a mut Library<'b>,
    pub(super) schedule: &'a Schedule<'a>,
    pub(super) manifest: &'a Manifest,
    pub(super) last_uses: &'a BTreeMap<Ref, usize>,
    pub(super) body: String,
    /// High in the one cycle in which a sample is at the present boundary.
    pub(super) pulse: String,
    /// The elements in that cycle.
    pub(super) present: BTreeMap<Ref, Wires>,
    /// The valid and data of the elements that come one by one before that cycle.
    pub(super) stream: Option<(String, Wires)>,
    /// Shift registers of earlier samples, newest lowest, by the boundary at which they are loaded.
    pasts: HashMap<usize, BTreeMap<Ref, Wires>>,
}

impl<'a, 'b> Top<'a, 'b> {
    pub fn new(
        library: &'a mut Library<'b>,
        schedule: &'a Schedule<'a>,
        manifest: &'a Manifest,
        last_uses: &'a BTreeMap<Ref, usize>,
    ) -> Self {
        let (body, pulse, present, stream, pasts) = Default::default();
        Self { library, schedule, manifest, last_uses, body, pulse, present, stream, pasts }
    }

    pub(super) fn connect(mut self, modules: &[Module]) -> String {
        let exit = self.enter();
        self.declare_pasts();
        for (at, module) in modules.iter().enumerate() {
            self.remember(at);
            self.body += "\n";
            let done = self.wire(&format!("stage_{at}_done"), 1).0;
            let made = match &module.kind {
                Kind::Engine(engine) => self.engine(at, &module.name, engine, &done),
                Kind::Unrolled { ports, inputs, outputs } => self.unrolled(at, ports, inputs, outputs, &done),
            };
            self.carry(at, module.latency, &done);
            self.present.extend(made.into_iter().filter(|(element, _)| self.last_uses.contains_key(element)));
            self.pulse = done;
        }
        self.remember(modules.len());
        self.body += "\n";
        self.leave(exit);
        self.body
    }

    pub(super) fn line(&mut self, text: impl AsRef<str>) {
        self.body.extend(["    ", text.as_ref(), "\n"]);
    }

    pub(super) fn declare(&mut self, kind: &str, hint: &str, bits: usize) -> (String, Wires) {
        let name = self.library.frame.names.fresh(hint);
        self.line(if bits == 1 { format!("{kind} {name};") } else { format!("{kind} [{}:0] {name};", bits - 1) });
        (name.clone(), Wires::named(&name, bits))
    }

    pub(super) fn wire(&mut self, hint: &str, bits: usize) -> (String, Wires) {
        self.declare("wire", hint, bits)
    }

    pub(super) fn instance(&mut self, module: &str, hint: &str, connections: &[(&str, &str)]) {
        let name = self.library.frame.names.fresh(hint);
        let connections = connections.iter().map(|(port, wire)| format!(",\n        .{port}({wire})")).join("");
        self.line(format!("{module} {name} (\n        .clk(clk),\n        .rst(rst){connections}\n    );"));
    }

    pub(super) fn spend(&mut self, cells: usize) {
        self.library.cost = self.library.cost + Cost::cells(cells);
    }

    pub(super) fn type_of(&self, id: SignalId) -> Type {
        self.schedule.spec.port_type(id).expect("only whole numbers cross stages")
    }

    /// Some elements that lie side by side, `stride` bits apart or else each in its own width.
    pub(super) fn spread(&self, elements: Vec<Ref>, wires: &Wires, stride: Option<usize>) -> Vec<(Ref, Wires)> {
        let place = |low: &mut usize, element: Ref| {
            let bits = self.schedule.bits([element]);
            let low = std::mem::replace(low, *low + stride.unwrap_or(bits));
            Some((element, wires.slice(low, bits)))
        };
        elements.into_iter().scan(0, place).collect()
    }

    fn read(&self, stage: usize, read: Ref) -> Wires {
        let (element, bits) = (Ref::now(read.signal, read.index), self.schedule.bits([read]));
        match read.age {
            0 => self.present[&element].clone(),
            age => self.pasts[&self.schedule.tap(stage, read)][&element].slice((age - 1) * bits, bits),
        }
    }

    fn declare_pasts(&mut self) {
        let schedule = self.schedule;
        let mut ages = BTreeMap::new();
        for (at, stage) in schedule.stages.iter().enumerate() {
            for &read in stage.reads.iter().filter(|read| read.age > 0) {
                let age = ages.entry((schedule.tap(at, read), Ref::now(read.signal, read.index))).or_insert(0);
                *age = read.age.max(*age);
            }
        }
        for ((boundary, element), age) in ages {
            let hint = format!("{}_{}_past", schedule.spec.signal(element.signal).name, element.index);
            let (_, past) = self.declare("reg", &hint, age * schedule.bits([element]));
            self.spend(past.bits);
            self.pasts.entry(boundary).or_default().insert(element, past);
        }
    }

    fn remember(&mut self, boundary: usize) {
        for (element, past) in self.pasts.get(&boundary).cloned().unwrap_or_default() {
            let newest = self.present[&element].clone();
            let initial = self.schedule.spec.signal(element.signal).initial[element.index].floor();
            let initial = if self.type_of(element.signal) == Type::Bipolar { initial.max(Int::ZERO) } else { initial };
            let initial = literal(&bits_of(&initial, newest.bits).collect_vec().repeat(past.bits / newest.bits));
            let (name, shifted) =
                (join([past.clone()]), join([newest.clone(), past.slice(0, past.bits - newest.bits)]));
            let pulse = &self.pulse;
            self.line(format!(
                "always @(posedge clk) if (rst) {name} <= {initial}; else if ({pulse}) {name} <= {shifted};"
            ));
        }
    }

    /// Keeps what later stages need for as long as this one takes.
    fn carry(&mut self, stage: usize, latency: u32, done: &str) {
        let passing =
            std::mem::take(&mut self.present).into_iter().filter(|(element, _)| self.last_uses[element] > stage);
        let (elements, wires): (Vec<Ref>, Vec<Wires>) = passing.unzip();
        if elements.is_empty() {
            return;
        }
        let (role, bits) = (format!("stage_{stage}_bypass"), wires.iter().map(|wires| wires.bits).sum());
        let depth = latency.div_ceil(self.manifest.interval) as usize;
        let module = self.library.queue(&role, &format!("the values that pass stage {stage} by"), depth, bits);
        let ((name, carried), pulse) = (self.wire(&format!("stage_{stage}_carried"), bits), self.pulse.clone());
        self.instance(&module, &role, &[("push", &pulse), ("newest", &join(wires)), ("pop", done), ("oldest", &name)]);
        self.present = self.spread(elements, &carried, None).into_iter().collect();
    }

    fn unrolled(
        &mut self,
        at: usize,
        ports: &Ports,
        inputs: &[(SignalId, usize)],
        outputs: &[SignalId],
        done: &str,
    ) -> Vec<(Ref, Wires)> {
        let (spec, reads) = (self.schedule.spec, &self.schedule.stages[at].reads);
        let ready = self.wire(&format!("stage_{at}_ready"), 1).0;
        let mut connections =
            vec![("in_valid", self.pulse.clone()), ("in_ready", ready), ("out_valid", done.to_owned())];
        for (port, &(id, age)) in ports.inputs.iter().zip(inputs) {
            let element = |read: Ref| match reads.get(&Ref { age, ..read }) {
                Some(&read) => self.read(at, read),
                None => Wires::zeros(port.element_bits as usize),
            };
            connections.push((&port.name, join(spec.elements(id).into_iter().map(element))));
        }
        let mut made = Vec::new();
        for (port, &id) in ports.outputs.iter().zip(outputs) {
            let (name, wires) = self.wire(&format!("{}_value", port.signal), port.bits());
            // The stage's own port may be wider, since it knows less about its inputs.
            made.extend(self.spread(spec.elements(id), &wires, Some(port.element_bits as usize)));
            connections.push((&port.name, name));
        }
        let connections = connections.iter().map(|(port, wire)| (*port, wire.as_str())).collect_vec();
        self.instance(&ports.module, &format!("stage_{at}"), &connections);
        self.stream = None;
        made
    }

    fn engine(&mut self, at: usize, module: &str, engine: &Engine, done: &str) -> Vec<(Ref, Wires)> {
        let Engine { layer, shape, title } = *engine;
        let value_bits = shape.lanes * layer.output.bits() as usize;
        let valid = self.wire(&format!("{title}_next_valid"), 1).0;
        let (value, next) = self.wire(&format!("{title}_next"), value_bits);
        let (values, all) = self.wire(&format!("{title}_values"), shape.passes * value_bits);

        let bits = layer.operand_bits;
        // Flipping its sign bit makes a signed value an unsigned operand.
        let flips = |read: &Ref| {
            let ty = self.type_of(read.signal);
            let is_flipped = read.inverted || matches!(ty, Type::Signed(_));
            (0..bits).map(move |bit| is_flipped && bit + 1 == ty.bits() as usize)
        };
        let reads = layer.operands.reads();
        let feeding = match self.stream.as_ref().filter(|_| shape.feed == Feed::Buffer) {
            Some((valid, data)) => {
                let element = join_inverting([data.slice(0, bits)], &flips(&reads[0]).collect_vec());
                vec![("element_valid", valid.clone()), ("element", element)]
            }
            None => {
                let padding = if matches!(layer.operands, Operands::Elements(_)) { engine.padding() * bits } else { 0 };
                let wires = reads.iter().flat_map(|&read| self.read(at, read).resized(bits));
                let inverted = std::iter::repeat_n(false, padding).chain(reads.iter().flat_map(flips)).collect_vec();
                vec![("operands", join_inverting([Wires::zeros(padding)].into_iter().chain(wires), &inverted))]
            }
        };
        let pulse = self.pulse.clone();
        let mut connections = vec![("start", pulse.as_str())];
        connections.extend(feeding.iter().map(|(port, wire)| (*port, wire.as_str())));
        connections.extend([("value_valid", valid.as_str()), ("value", &value), ("done", done), ("values", &values)]);
        self.instance(module, &format!("stage_{at}"), &connections);
        self.stream = Some((valid, next));
        self.spread(self.schedule.stream(at + 1), &all, None)
    }
}
