//! The top module of a plan: its stages, and the wires between them.

mod timeline;
mod values;

use std::collections::HashMap;
use std::sync::Arc;

use itertools::Itertools;
use nngen_design::{Block, Handshake, Intake, Interface, LayerUse, Options, Pace, Ports, Probe, Timing};
use nngen_layers::{Network, Provenance};
use nngen_rtl::{Expr, Module, when};
use nngen_spec::{Ref, SignalId};
use nngen_target::Cost;

use self::timeline::{MapFeed, Timed, Timeline};
use self::values::Values;
use crate::candidate::Candidate;
use crate::stage::{Datapath, Inputs, Setting, Stream, Unrolled, Way};
use crate::{Error, Plan, wires};

/// On a family's fastest part. An engine is about this fast anyway, so what lies around it is pipelined to match.
const ENGINE_MHZ: f64 = 100.0;

/// The circuit of a plan, with these ports.
pub fn build(plan: &Plan, ports: &Ports, options: &Options) -> Result<Block, Error> {
    let engine_mhz = ENGINE_MHZ / options.part.slowness();
    let with = |timing| Options { timing, ..options.clone() };
    let (engines, others) = match options.timing {
        Timing::Latency(cycles) => (Timing::Clock(engine_mhz), Timing::Latency(cycles - options.interface.latency())),
        Timing::Clock(mhz) => (Timing::Clock(mhz.max(engine_mhz)), options.timing),
        timing if plan.is_unrolled() => (timing, timing),
        Timing::Combinational | Timing::Registered => (Timing::Clock(engine_mhz), Timing::Clock(engine_mhz)),
    };
    let (engine_options, kernel_options) = (with(engines), with(others));
    let setting =
        Setting { network: plan.schedule.network, engine_options: &engine_options, kernel_options: &kernel_options };
    let unrolled_options = if plan.is_unrolled() { &kernel_options } else { &engine_options };
    let timeline = Timeline::of(plan, setting, unrolled_options, options.interface == Interface::Serial)?;

    let pace =
        Pace { interface: options.interface, interval: timeline.interval as u32, core_latency: timeline.end as u32 };
    let mut handshake = Handshake::new(ports, pace);
    let module = &mut handshake.module;
    let values = Values::new(module, &timeline, setting.family(), &handshake.start);
    let mhz = setting.mhz(3 * setting.timing().lut());
    let mut block = Block { interval: pace.interval, ..Block::pipeline(Module::new(""), pace.latency(), 0, mhz) };
    let (network, intake, streams) = (setting.network, &handshake.intake, HashMap::new());
    let mut top = Top { module, setting, network, timeline: &timeline, values, intake, streams, block: &mut block };
    let results = top.connect();
    let (done, wiring) = (top.values.pulse(timeline.end), top.values.cost);
    block.cost += wiring + pace.cost(ports, setting.family());
    let description = timeline.stages.iter().map(|stage| describe(network, stage)).join("\n");
    Ok(Block { module: handshake.finish(&done, results).described(description), ..block })
}

fn describe(network: &Network, stage: &Timed) -> String {
    match stage {
        Timed::Unrolled { layers, .. } => {
            format!("Unrolled up to {}.", layers.outputs.last().map_or("nothing", |&id| &network[id].name))
        }
        Timed::Folded { candidate, way, .. } => {
            let verb = if matches!(way, Way::Engine(_)) { "Folded into" } else { "Streamed in" };
            format!("{verb} {} cycles: {}.", way.steps(network, candidate), candidate.title(network))
        }
    }
}

struct Top<'a> {
    module: &'a mut Module,
    setting: Setting<'a>,
    network: &'a Network,
    timeline: &'a Timeline<'a>,
    values: Values<'a>,
    intake: &'a Intake,
    /// Of each folded stage so far.
    streams: HashMap<usize, Stream>,
    /// Takes the figures.
    block: &'a mut Block,
}

impl Top<'_> {
    /// Adds every stage, and gives the wires for each output port.
    fn connect(&mut self) -> Vec<Expr> {
        let (network, timeline) = (self.network, self.timeline);
        let mut inputs = HashMap::new();
        for (port, &id) in network.inputs.iter().enumerate() {
            match self.intake {
                Intake::Parallel(ports) => inputs.extend(self.values.spread(network.elements(id), &ports[port])),
                Intake::Serial { .. } if !network.elements(id).any(|element| self.values.needs(element)) => {}
                Intake::Serial { .. } => {
                    let stream = self.stream_of(id);
                    inputs.extend(self.gather(&[id], &stream, network[id].len()));
                }
            }
        }
        self.values.supply(self.module, None, inputs);
        for (at, stage) in timeline.stages.iter().enumerate() {
            let made = match stage {
                Timed::Unrolled { layers, start } => self.unrolled(layers, *start),
                Timed::Folded { candidate, way, datapath, feeds } => self.folded(at, candidate, *way, datapath, feeds),
            };
            self.values.supply(self.module, Some(at), made);
        }
        let port = |&id: &SignalId| {
            Expr::concat(network.elements(id).map(|read| self.values.read(timeline.end, read, network[id].ty)))
        };
        network.outputs.iter().map(port).collect()
    }

    /// The stream of one layer: that of its stage, or its share of the serial input.
    fn stream_of(&mut self, id: SignalId) -> Stream {
        let (network, layer) = (self.network, &self.network[id]);
        let (None, Intake::Serial { beat, data, index }) = (self.timeline.schedule.maker(id), self.intake) else {
            return self.streams[&self.timeline.schedule.maker(id).expect("only a serial input is a stream")].clone();
        };
        let first: usize =
            network.inputs.iter().take_while(|&&input| input != id).map(|&input| network[input].len()).sum();
        let is_over = if network.inputs.last() == Some(&id) {
            Expr::truth(false)
        } else {
            index.is_at_least(first + layer.len())
        };
        self.block.cost += Cost::cells(if network.inputs.len() > 1 { index.width() } else { 0 });
        let valid = beat & index.is_at_least(first) & !is_over;
        let valid = if valid == *beat { valid } else { self.module.wire(&format!("{}_beat", layer.name), valid) };
        Stream { valid, data: data.slice(0, layer.bits()) }
    }

    /// Shifts a stream's beats into a register, from the first that holds an element that is read side by side.
    fn gather(&mut self, layers: &[SignalId], stream: &Stream, beats: usize) -> Vec<(Ref, Expr)> {
        let network = self.network;
        let elements = layers.iter().flat_map(|&id| network.elements(id)).collect_vec();
        let Some(first) = elements.iter().position(|&element| self.values.needs(element)) else { return Vec::new() };
        let lanes = stream.data.width() / network[layers[0]].bits();
        let (name, skipped) = (format!("{}_gathered", network[layers[0]].name), first / lanes);
        let gathered = self.module.register(&name, (beats - skipped) * stream.data.width());
        self.module.clocked([when(&stream.valid, [gathered.load(gathered.shifted_down(&stream.data))])]);
        self.block.cost += Cost::cells(gathered.width());
        self.values.spread(elements[skipped * lanes..].iter().copied(), &gathered).collect()
    }

    fn unrolled(&mut self, Unrolled { kernel, inputs, outputs }: &Unrolled, start: i64) -> HashMap<Ref, Expr> {
        let (network, Some(&last)) = (self.network, outputs.last()) else { return HashMap::new() };
        self.module.comment(format!("Unrolled up to {}, from cycle {start}.", network[last].name));
        let port = |reads: &Vec<Ref>| {
            Expr::concat(reads.iter().map(|&read| self.values.read(start, read, network[read.signal].ty)))
        };
        let types = outputs.iter().map(|&id| network[id].ty).collect_vec();
        let name = format!("to_{}", network[last].name);
        let results =
            kernel.place(self.module, &name, &self.values.pulse(start), inputs.iter().map(port).collect(), &types);
        self.block.cost += kernel.cost;
        self.block.mhz = self.block.mhz.min(kernel.mhz);
        self.block.limiting_loop.extend_from_slice(&kernel.limiting_loop);
        self.block.cells_by_signal.extend(kernel.cells_by_signal.iter().filter(|(_, cells)| *cells > 0).cloned());
        let mut made = HashMap::new();
        for (&id, result) in outputs.iter().zip(results) {
            let data = self.module.wire(&format!("{}_values", network[id].name), result);
            made.extend(self.values.spread(network.elements(id), &data));
            self.probe(&[id], &Stream { valid: self.values.pulse(start + kernel.latency as i64), data });
        }
        made
    }

    fn folded(
        &mut self,
        at: usize,
        candidate: &Candidate,
        way: Way,
        datapath: &Datapath,
        feeds: &[MapFeed],
    ) -> HashMap<Ref, Expr> {
        let (network, name) = (self.network, &self.network[candidate.signals[0]].name);
        self.module.comment(format!("Layer {}.", candidate.title(network)));
        let before = self.block.cost;
        let mut streams = feeds.iter().map(|feed| self.feed(name, feed)).collect_vec();
        let (mut inputs, mut passing) =
            (Vec::from_iter(datapath.start.map(|time| ("start".to_owned(), self.values.pulse(time)))), Vec::new());
        match (way.inputs(), datapath.start) {
            (Inputs::AllAtOnce, Some(start)) => {
                inputs.push(("operands".to_owned(), datapath.operands(|read, ty| self.values.read(start, read, ty))))
            }
            (Inputs::OneByOne, _) => {
                let Stream { valid, data } = match (at.checked_sub(1), self.intake) {
                    (None, Intake::Serial { beat, data, .. }) => Stream { valid: beat.clone(), data: data.clone() },
                    (before, _) => self.streams[&before.expect("only a serial input is a stream")].clone(),
                };
                streams.push(Stream { valid, data: datapath.operand(&data) });
                passing.extend(
                    self.timeline.schedule.made_by(at.checked_sub(1)).iter().flat_map(|&id| network.elements(id)),
                );
            }
            (Inputs::Maps | Inputs::AllAtOnce, _) => {}
        }
        for (index, Stream { valid, data }) in streams.into_iter().enumerate() {
            inputs.extend(Stream::input_names(index).into_iter().zip([valid, data]));
        }

        let built = datapath.build(self.setting, self.timeline.interval as usize, &passing);
        let outputs = self.module.instance(
            name,
            &Arc::new(built.module),
            inputs.iter().map(|(port, wires)| (port.as_str(), wires.clone())),
        );
        let stream = Stream { valid: outputs["out_valid"].clone(), data: outputs["out_data"].clone() };
        self.block.cost += built.cost;
        self.block.mhz = self.block.mhz.min(built.mhz);
        self.probe(&candidate.signals, &stream);
        let made = self.gather(&candidate.signals, &stream, datapath.beats.times.len());
        self.streams.insert(at, stream);

        let cells = self.block.cost.cells - before.cells;
        let share =
            |&id: &SignalId| (network[id].name.clone(), cells * network[id].channels.len() / candidate.channels);
        self.block.cells_by_signal.extend(candidate.signals.iter().map(share));
        let (cycles, multiplier_use) = (way.steps(network, candidate), way.busy_share(candidate));
        let (signal, weight_bits, buffer_bits) = (name.clone(), built.weight_bits, built.buffer_bits);
        self.block.layers.push(LayerUse { signal, cycles, weight_bits, buffer_bits, multiplier_use });
        made.into_iter().collect()
    }

    fn feed(&mut self, name: &str, feed: &MapFeed) -> Stream {
        match *feed {
            MapFeed::Stream(id) => self.stream_of(id),
            MapFeed::Scatter(ref scatter, start) => {
                let values = scatter.0.windows.inputs.iter().map(|&read| self.values.read(start, read, scatter.0.ty));
                self.block.cost += scatter.cost();
                scatter.build(self.module, &format!("{name}_input"), &self.values.pulse(start), Expr::concat(values))
            }
            MapFeed::History(ref history, elements, start) => {
                let newest = Expr::concat(elements.iter().map(|&read| self.values.read(start, read, history.map.ty)));
                let initial = elements
                    .iter()
                    .map(|read| wires::constant(&self.network[read.signal].initial[read.index], history.map.ty));
                self.block.cost += history.cost(self.setting.family());
                history.build(
                    self.module,
                    &format!("{name}_history"),
                    &self.values.pulse(start),
                    newest,
                    Expr::concat(initial),
                )
            }
        }
    }

    /// Lets `verify` watch those of a stream's layers that are signals of the spec, with whole values.
    fn probe(&mut self, layers: &[SignalId], stream: &Stream) {
        let network = self.network;
        let is_watched =
            |&&id: &&SignalId| network[id].provenance == Provenance::Whole && stream.data.as_signal().is_some();
        for &id in layers.iter().filter(is_watched) {
            let channels = layers.iter().flat_map(|&other| {
                network[other].channels.iter().map(move |&channel| (other == id).then_some(channel))
            });
            self.block.probes.push(Probe {
                run: None,
                signal: network[id].name.clone(),
                valid: self.module.name_of(&stream.valid).to_owned(),
                data: self.module.name_of(&stream.data).to_owned(),
                lanes: stream.data.width() / network[id].bits(),
                element_bits: network[id].bits(),
                channels: channels.collect(),
            });
        }
    }
}
