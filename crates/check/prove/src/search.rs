//! Looks for a counterexample: at random, and where a failed step of the proof points.

use fastrand::Rng;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::logic::{Lit, Logic, Node};
use crate::model::Model;
use crate::replay::{Bench, Cycle};
use crate::solve::{Answer, Effort, solve};
use crate::verdict::Counterexample;

/// How many gates a search at random may evaluate.
const WORK: usize = 1 << 24;
const MOST_RUNS: usize = 256;
/// How many samples a run has, of a circuit with a clock.
const RUN: usize = 16;

/// The input bits of one sample, as far as they matter.
type Sample = Vec<Option<bool>>;

pub fn at_random(bench: &mut Bench) -> Option<Counterexample> {
    starting_with(bench, &[])
}

/// Each suspect is true where the Verilog, the model and the spec are not all the same.
pub fn by_suspects(bench: &mut Bench, logic: &mut Logic, model: &Model, suspects: &[Lit]) -> Option<Counterexample> {
    let mut state: FxHashMap<Node, Lit> =
        model.states.iter().map(|(&node, state)| (node, state.initial.into())).collect();
    let roots = suspects.iter().copied().chain(model.states.values().map(|state| state.next)).collect_vec();
    let (mut samples, mut suspects_left) = (Vec::new(), vec![true; suspects.len()]);
    for _ in 0..if state.is_empty() { 1 } else { RUN } {
        let sample = samples.push_mut(logic.variables(model.inputs.len()));
        state.extend(model.inputs.iter().map(|input| input.node()).zip(sample.iter().copied()));
        let images = logic.substitute(&roots, &state, |_| false);
        state = model.states.keys().copied().zip(images[suspects.len()..].iter().copied()).collect();
        for (&suspect, is_left) in images.iter().zip(&mut suspects_left).filter(|(_, is_left)| **is_left) {
            let answer = solve(logic, suspect, |_| false, Effort::Some);
            *is_left = answer.is_some();
            let Some(Answer::When(values)) = answer else { continue };
            let known = |sample: &Vec<Lit>| sample.iter().map(|bit| values.get(&bit.node()).copied()).collect();
            if let Some(found) = starting_with(bench, &samples.iter().map(known).collect_vec()) {
                return Some(found);
            }
        }
    }
    None
}

/// Random runs that begin with these samples.
fn starting_with(bench: &mut Bench, samples: &[Sample]) -> Option<Counterexample> {
    let (mut rng, bits) = (Rng::with_seed(0), bench.circuit.inputs.len());
    let more = if bench.circuit.control.is_some() { RUN } else { usize::from(samples.is_empty()) };
    let work = bench.circuit.logic.size() * (samples.len() + more + bench.manifest.latency as usize);
    let runs = (WORK / work).clamp(2, MOST_RUNS);
    let mut run = |number: usize| {
        // Every other run has gaps and resets, and the share of ones varies.
        let (is_rough, ones) = (number % 2 == 1 && more > 1, [8, 8, 8, 8, 2, 2, 14, 14][number % 8]);
        let cycle = |at: usize| {
            let (sample, is_rough) = (samples.get(at), is_rough && at >= samples.len());
            let bit = |bit: usize| sample.and_then(|sample| sample[bit]).unwrap_or_else(|| rng.u8(..16) < ones);
            let data = (0..bits).map(bit).collect();
            Cycle { rst: is_rough && rng.u8(..8) == 0, in_valid: !is_rough || rng.u8(..3) > 0, data }
        };
        (0..samples.len() + more).map(cycle).collect_vec()
    };
    let (mut cycles, mut found) =
        (0..runs).map(&mut run).find_map(|cycles| bench.replay(&cycles).map(|found| (cycles, found)))?;
    for at in (0..cycles.len()).rev() {
        let cycle = cycles.remove(at);
        match bench.replay(&cycles) {
            Some(shorter) => found = shorter,
            None => cycles.insert(at, cycle),
        }
    }
    Some(found)
}
