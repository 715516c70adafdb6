//! What watches the results as they pass: the outputs, an argmax, and the probes for `verify`.

use itertools::{Itertools, iproduct};
use nngen_design::Probe;
use nngen_rtl::{Expr, Module, index_bits, when};
use nngen_spec::{SignalId, Type};

use super::requantizer::Results;
use super::sequencer::Control;
use super::stages::{Stages, exceeds};
use crate::kernel::{Kernel, Purpose};
use crate::plan::Plan;

struct Watcher<'a> {
    module: &'a mut Module,
    plan: &'a Plan<'a>,
    control: &'a Control,
    /// Whether a lane has a filter, by the stage of its result.
    is_live: Stages,
    /// Each layer that is an output, with its wires.
    outputs: Vec<(SignalId, Expr)>,
    probes: Vec<(SignalId, Probe)>,
}

/// Each output port's wires, and the probes in the order of the layers.
pub fn build(module: &mut Module, plan: &Plan, control: &Control, results: &Results) -> (Vec<Expr>, Vec<Probe>) {
    let (datapath, network) = (&plan.engine.datapath, &plan.engine.network);
    module.comment("A job's last group may not fill the lanes.");
    let (live, first) = (module.register("live_lanes", plan.lanes), datapath.dividend_stage() - 1);
    let all =
        control.is_last_group.select(control.job["last_lanes"].resize(plan.lanes), Expr::constant(-1, plan.lanes));
    let next = control.ends_window.at(first - 1).select(all, live.shifted_down(&Expr::truth(false)));
    module.clocked([live.load(control.stopped.select(0, next))]);
    let is_live = Stages::new(module, "is_live", live.bit(0), [first, datapath.result_stage() - 1], &control.stopped);
    let mut watcher = Watcher { module, plan, control, is_live, outputs: Vec::new(), probes: Vec::new() };
    for (at, kernel) in plan.engine.kernels.kernels.iter().enumerate() {
        watcher.kernel(at, kernel, results);
    }
    let wires = |id: &SignalId| {
        watcher.outputs.iter().find(|output| output.0 == *id).expect("every output is computed").1.clone()
    };
    let outputs = network.outputs.iter().map(wires).collect();
    watcher.probes.sort_by_key(|(id, _)| network.order.iter().position(|other| other == id));
    (outputs, watcher.probes.into_iter().map(|(_, probe)| probe).collect())
}

impl Watcher<'_> {
    fn kernel(&mut self, at: usize, kernel: &Kernel, results: &Results) {
        let datapath = &self.plan.engine.datapath;
        if let Some(merged) = kernel.lookup.as_ref().and_then(|lookup| lookup.merged) {
            let valid = self.valid(at, merged, datapath.code_stage());
            self.layer(merged, &valid, &results.code, kernel);
        }
        let (stage, score) = match kernel.purpose {
            Purpose::Gather | Purpose::Age if kernel.argmaxes.is_empty() => return,
            Purpose::Codes | Purpose::Gather | Purpose::Age => (datapath.result_stage(), results.result.clone()),
            Purpose::Sums | Purpose::Ranks => {
                let fraction = kernel.requantizer.lines[0].fraction;
                (datapath.dividend_stage(), results.dividend.above(datapath.fraction_bits - fraction))
            }
        };
        let valid = self.valid(at, kernel.owner, stage);
        if matches!(kernel.purpose, Purpose::Codes | Purpose::Sums) {
            self.layer(kernel.owner, &valid, &score, kernel);
        }
        kernel.argmaxes.iter().for_each(|&id| self.argmax(id, &valid, &score.signed(), kernel.sums.filters()));
    }

    /// A bit that is high while a kernel's results are in this stage.
    fn valid(&mut self, kernel: usize, layer: SignalId, stage: usize) -> Expr {
        let (name, number) = (&self.plan.engine.network[layer].name, &self.control.job_number);
        self.module.comment(format!("The values of {name}, as they pass."));
        let jobs = self.plan.jobs.iter().positions(|job| job.kernel == kernel);
        let is_running = jobs.fold(Expr::truth(false), |any, job| any | number.equals(job));
        let is_running = self.module.delayed(&format!("{name}_runs"), is_running);
        let is_up = !self.module.reset() & !&self.control.stopped;
        self.module.delayed(&format!("{name}_valid"), is_up & is_running & self.is_live.at(stage - 1))
    }

    /// Takes a layer's codes, or its values if it has no coding.
    fn layer(&mut self, id: SignalId, valid: &Expr, codes: &Expr, kernel: &Kernel) {
        let (network, lanes) = (&self.plan.engine.network, self.plan.lanes);
        let (layer, offset) = (&network[id], self.plan.engine.kernels.codings[id.0].map_or(0, |coding| coding.offset));
        let (name, bits) = (&layer.name, layer.bits());
        let value = |width: usize| codes.signed().resize(width).unsigned() + Expr::constant(offset, width);
        let wires = match layer.ty {
            Type::Bipolar => codes.equals(Expr::constant(1 - offset, 8)),
            Type::Signed(_) | Type::Unsigned(_) => value(bits),
        };
        let data = self.module.declare_wire(&format!("{name}_value"), bits);
        self.module.assign(&data, wires);
        if layer.unit.is_one() {
            let [valid, data] = [valid, &data].map(|wire| self.module.name_of(wire).to_owned());
            let (signal, channels) = (name.clone(), layer.channels.iter().copied().map(Some).collect());
            self.probes
                .push((id, Probe { signal, valid, data, lanes: 1, element_bits: bits, channels, run: Some(lanes) }));
        }
        if !network.outputs.contains(&id) {
            return;
        }
        let held = self.module.register(&format!("{name}_values"), layer.len() * bits);
        self.module.clocked([when(valid, [held.load(held.shifted_down(&data))])]);
        // They come group by group.
        let (places, channels) = (kernel.sums.windows(), kernel.sums.filters());
        let element = |(place, channel): (usize, usize)| {
            let first = channel - channel % lanes;
            held.field(first * places + place * lanes.min(channels - first) + channel % lanes, bits)
        };
        self.outputs.push((id, Expr::concat(iproduct!(0..places, 0..channels).map(element))));
    }

    fn argmax(&mut self, id: SignalId, valid: &Expr, score: &Expr, scores: usize) {
        let (module, layer, stopped) = (&mut *self.module, &self.plan.engine.network[id], &self.control.stopped);
        let mut register = |part: &str, ty: nngen_rtl::Type| module.register(&format!("{}_{part}", layer.name), ty);
        let (best, is_first) = (register("best", score.ty()), register("is_first", 1.into()));
        let [count, index] = ["count", "index"].map(|part| register(part, index_bits(scores).into()));
        let is_greater = exceeds(module, &format!("{}_excess", layer.name), score, &best);
        module.clocked([
            when(stopped | valid, [count.load(stopped.select(0, &count + 1)), is_first.load(stopped)]),
            when(valid & (&is_first | is_greater), [best.load(score), index.load(&count)]),
        ]);
        self.outputs.push((id, index.resize(layer.bits())));
    }
}
