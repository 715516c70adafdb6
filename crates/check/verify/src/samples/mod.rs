//! Chooses the samples, and has the reference answer them.

mod domain;
mod edges;
mod steer;
mod tour;

use std::fmt;

use fastrand::Rng;
use nngen_design::{Language, Manifest, Ports};
use nngen_reference::Reference;
use nngen_spec::{Int, Spec};
use serde::{Deserialize, Serialize};

use crate::Plan;
use domain::Domain;

/// Up to this many bits of input and state together, every combination is tried.
pub const EXHAUSTIVE_BITS: usize = 20;
const INTERRUPTIONS: usize = 24;
/// Input elements in the samples of each kind, which are all in memory at once.
const MOST_ELEMENTS: usize = 4_000_000;

/// How much a simulator gets through in a tolerable time.
#[derive(Clone, Copy)]
pub struct Allowance {
    /// Cells times cycles for each kind of sample: a second or two.
    work: usize,
    /// The cycles for each kind that a large design may take to reach `ENOUGH` samples.
    patience: usize,
    /// The cycles of an exhaustive check.
    exhaustive: usize,
    /// Of one sample, with whatever brings it to the design.
    pub cycles_a_sample: usize,
}

impl Allowance {
    const FEWEST: usize = 4;
    const ENOUGH: usize = 200;
    const MOST: usize = 20_000;

    /// GHDL is about a hundred times slower than Verilator.
    pub fn of(manifest: &Manifest) -> Self {
        let cycles_a_sample = manifest.interval.max(1) as usize;
        match manifest.options.language {
            Language::Verilog => {
                Self { work: 300_000_000, patience: 12_000_000, exhaustive: 400_000_000, cycles_a_sample }
            }
            Language::Vhdl => {
                Self { work: 10_000_000, patience: 30_000, exhaustive: 1 << EXHAUSTIVE_BITS, cycles_a_sample }
            }
        }
    }

    /// A master has work to do on every cycle, so far fewer can be played.
    pub fn on_bus(self, cycles_a_sample: usize) -> Self {
        Self { exhaustive: self.patience / 2, patience: self.patience / 4, cycles_a_sample, ..self }
    }

    /// Few enough to read in a file, and for an event-driven simulator.
    pub fn of_standalone(cycles_a_sample: usize) -> Self {
        let cycles = |samples: usize| (samples * cycles_a_sample).min(20_000);
        Self { work: 0, patience: cycles(32), exhaustive: cycles(256), cycles_a_sample }
    }

    /// Of each kind.
    fn samples(self, manifest: &Manifest) -> usize {
        let size = manifest.estimated_cells + manifest.ports.input_bits() + 100;
        let quick = (self.work / (self.cycles_a_sample * size)).min(Self::MOST);
        let patient = (self.patience / self.cycles_a_sample).min(Self::ENOUGH);
        quick.max(patient).min(MOST_ELEMENTS / manifest.ports.input_elements().max(1)).max(Self::FEWEST)
    }
}

/// The samples between two resets, packed as on the ports.
#[derive(Clone, Debug, Default)]
pub struct Episode {
    pub samples: usize,
    inputs: Vec<u8>,
    outputs: Vec<u8>,
    /// Whether the next reset comes while samples are still on their way.
    pub interrupted: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Coverage {
    /// Whether every input was tried in every state that can be reached.
    pub exhaustive: bool,
    pub input_bits: usize,
    pub state_bits: usize,
    /// The states that can be reached, where the check is exhaustive.
    pub states: usize,
    pub given_samples: usize,
    pub extreme_samples: usize,
    pub random_samples: usize,
    pub steered_samples: usize,
    /// The levels at which a neuron's value changes, and how many of them were met from both sides.
    pub edges: usize,
    pub edges_crossed: usize,
}

impl Episode {
    pub fn inputs(&self, sample: usize) -> &[u8] {
        let bytes = self.inputs.len() / self.samples;
        &self.inputs[sample * bytes..][..bytes]
    }

    pub fn outputs(&self, sample: usize) -> &[u8] {
        let bytes = self.outputs.len() / self.samples;
        &self.outputs[sample * bytes..][..bytes]
    }
}

struct Recorder<'a> {
    ports: &'a Ports,
    reference: Reference,
    has_state: bool,
    episodes: Vec<Episode>,
}

impl Recorder<'_> {
    fn record(&mut self, rows: impl IntoIterator<Item = Vec<Int>>, interrupted: bool) -> usize {
        self.reference.reset();
        let mut episode = Episode { interrupted, ..Episode::default() };
        let mut rows = rows.into_iter().peekable();
        while rows.peek().is_some() {
            let batch: Vec<Vec<Int>> =
                rows.by_ref().take((MOST_ELEMENTS / 4 / self.ports.input_elements().max(1)).clamp(1, 1024)).collect();
            let outputs = match self.ports.inputs.as_slice() {
                [] => batch.iter().flat_map(|row| self.reference.step(row)).collect(),
                _ => self.reference.run(&batch.concat()),
            };
            for (row, outputs) in batch.iter().zip(outputs.chunks(outputs.len() / batch.len())) {
                episode.inputs.extend(self.ports.pack_inputs(row));
                episode.outputs.extend(self.ports.pack_outputs(outputs));
            }
            episode.samples += batch.len();
        }
        let samples = episode.samples;
        self.episodes.extend((samples > 0).then_some(episode));
        samples
    }

    /// Each trial needs a reset before it only if the spec has state.
    fn record_trials(&mut self, domain: &Domain, trials: &[Vec<Int>]) -> usize {
        let group = if self.has_state { 1 } else { trials.len().max(1) };
        trials.chunks(group).map(|trials| self.record(trials.iter().flat_map(|trial| domain.rows(trial)), false)).sum()
    }
}

pub fn choose(spec: &Spec, manifest: &Manifest, plan: &Plan, allowance: Allowance) -> (Vec<Episode>, Coverage) {
    let ports = &manifest.ports;
    let mut rng = Rng::with_seed(plan.seed);
    let domain = Domain::new(spec);
    let reference = Reference::new(spec);
    let mut recorder =
        Recorder { ports, reference: reference.clone(), has_state: spec.has_state(), episodes: Vec::new() };
    let state = tour::State::of(spec);
    let mut coverage = Coverage { input_bits: ports.input_bits(), state_bits: state.bits, ..Coverage::default() };
    coverage.given_samples = recorder.record(plan.rows.iter().cloned(), false);

    let is_small = coverage.input_bits + state.bits <= EXHAUSTIVE_BITS;
    let is_brief = |tour: &tour::Tour| {
        tour.walks.iter().map(Vec::len).sum::<usize>() <= allowance.exhaustive / allowance.cycles_a_sample
    };
    let samples = allowance.samples(manifest);
    if let Some(tour) = is_small.then(|| tour::find(&reference, ports, &state)).flatten().filter(is_brief) {
        (coverage.exhaustive, coverage.states) = (true, tour.states);
        for walk in tour.walks {
            recorder.record(walk.into_iter().map(|code| ports.unpack_inputs(&code.to_le_bytes())), false);
        }
    } else {
        let trials = (samples / domain.depth).max(samples.min(8));
        let extremes = domain.extremes(spec, trials, &mut rng);
        coverage.extreme_samples = recorder.record_trials(&domain, &extremes);
        let steered = steer::onto_edges(spec, &reference, &domain, plan, extremes, trials);
        (coverage.edges, coverage.edges_crossed) = (steered.edges, steered.crossed);
        coverage.steered_samples = recorder.record_trials(&domain, &steered.trials);
        // A long memory has to fill up, and then be seen to move on.
        let memory = spec.ids().map(|id| spec.history(id)).max().unwrap_or(0);
        let random = plan.random.unwrap_or(samples.max(3 * memory.max(spec.window.length + spec.window.stride - 2)));
        coverage.random_samples = recorder.record(domain.random_rows(random, &mut rng), false);
    }

    if manifest.latency > 0 {
        let rounds = (samples / 8).clamp(1, INTERRUPTIONS);
        for round in 0..=rounds {
            let count = rng.usize(2..if rounds < INTERRUPTIONS { 3 } else { 6 }) + spec.window.length - 1
                + (manifest.latency / manifest.interval.max(1)) as usize;
            recorder.record(domain.random_rows(count, &mut rng), round < rounds);
        }
    }
    (recorder.episodes, coverage)
}

impl fmt::Display for Coverage {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let bits = self.input_bits + self.state_bits;
        if self.exhaustive {
            write!(f, "exhaustive: all {} inputs", 1 << self.input_bits)?;
            if self.state_bits > 0 {
                write!(f, " in each of the {} states that can be reached", self.states)?;
            }
            if self.given_samples > 0 {
                write!(f, ", and {} given rows", self.given_samples)?;
            }
            return Ok(());
        }
        write!(
            f,
            "sampled, not exhaustive ({bits} bits of input{}",
            if self.state_bits > 0 { " and state" } else { "" }
        )?;
        if bits <= EXHAUSTIVE_BITS {
            f.write_str(", but visiting them all would take too many cycles")?;
        }
        write!(
            f,
            "): {} given, {} extreme, {} random and {} steered rows; {} of {} decision edges met from both sides",
            self.given_samples,
            self.extreme_samples,
            self.random_samples,
            self.steered_samples,
            self.edges_crossed,
            self.edges
        )
    }
}
