//! Searches for samples that put a neuron on its decision edge, where a threshold that is off by one shows.
//!
//! The search sees the network only through the reference, so it reaches hidden layers and every kind of neuron.

use fastrand::Rng;
use nngen_reference::Reference;
use nngen_spec::{Int, Neuron, Number, Spec, Type};
use rayon::prelude::*;

use super::domain::Domain;
use super::edges::{self, Edge};
use crate::Plan;

/// Weights times rows for the whole search, which the reference gets through in a few seconds.
const BUDGET: usize = 1_500_000_000;
const POOL: usize = 400;
const MOST_TRIES: usize = 1500;
const FEWEST_TRIES: usize = 40;
/// How many measured slopes are tried in pairs to close a gap.
const SLOPES: usize = 32;

pub struct Steered {
    pub trials: Vec<Vec<Int>>,
    pub edges: usize,
    pub crossed: usize,
}

pub fn onto_edges(
    spec: &Spec,
    reference: &Reference,
    domain: &Domain,
    plan: &Plan,
    extremes: Vec<Vec<Int>>,
    most: usize,
) -> Steered {
    let mut rng = Rng::with_seed(plan.seed);
    let mut edges = edges::of(spec);
    let total = edges.len();
    let tries = BUDGET / (domain.depth * size(spec));
    rng.shuffle(&mut edges);
    edges.truncate((tries / FEWEST_TRIES).min(most / 2).max(1));

    let mut pool = extremes;
    pool.truncate(POOL);
    let given = plan.rows.chunks_exact(domain.depth);
    pool.extend(given.clone().step_by(given.len().div_ceil(POOL).max(1)).map(<[_]>::concat));
    pool.extend((0..POOL.min(tries / 4).min(4 * most).max(4)).map(|_| domain.random_trial(&mut rng)));
    let measure = |reference: &mut Reference, trial: &Vec<Int>| {
        play(reference, domain, trial);
        edges.iter().map(|edge| edge.gap(reference)).collect()
    };
    let gaps: Vec<Vec<f64>> = pool.par_iter().map_init(|| reference.clone(), measure).collect();

    let tries = (tries / edges.len().max(1)).min(MOST_TRIES);
    let steer = |reference: &mut Reference, (at, edge): (usize, &Edge)| {
        let mut search = Search { reference, domain, edge, tries, nearest: Default::default(), grain: f64::INFINITY };
        pool.iter().zip(&gaps).for_each(|(trial, gaps)| search.note(trial, gaps[at]));
        search.bisect();
        search.climb(&levers(spec, domain, edge), &mut Rng::with_seed(plan.seed ^ at as u64));
        search.nearest.into_iter().flatten().map(|point| point.trial).collect()
    };
    let found: Vec<Vec<Vec<Int>>> = edges.par_iter().enumerate().map_init(|| reference.clone(), steer).collect();
    Steered { crossed: found.iter().filter(|sides| sides.len() > 1).count(), trials: found.concat(), edges: total }
}

/// Roughly what one row costs the reference, in weights.
fn size(spec: &Spec) -> usize {
    let work = |neuron: &Neuron| match neuron {
        Neuron::Conv(_) | Neuron::Pool(_) | Neuron::Add(_) => {
            neuron.window_products() + neuron.refs().count() + 20 * neuron.rows()
        }
        Neuron::Tlu(_) | Neuron::Dense(_) => neuron.rows() * (neuron.refs().count() + 20),
        _ => neuron.rows() * (neuron.refs().count() + 2) * 20,
    };
    500 + spec.signals.iter().map(|signal| signal.as_neuron().map_or(20 * signal.len(), work)).sum::<usize>()
}

fn play(reference: &mut Reference, domain: &Domain, trial: &[Int]) {
    reference.reset();
    domain.rows(trial).for_each(|row| drop(reference.step(&row)));
}

/// The places in a trial that may move the edge's neuron.
fn levers(spec: &Spec, domain: &Domain, edge: &Edge) -> Vec<usize> {
    let reads = spec.signal(edge.signal).as_neuron().into_iter().flat_map(Neuron::refs);
    reads.map(|read| domain.position(read)).collect::<Option<_>>().unwrap_or_else(|| (0..domain.trial_len()).collect())
}

#[derive(Clone)]
struct Point {
    trial: Vec<Int>,
    gap: f64,
}

struct Search<'a> {
    reference: &'a mut Reference,
    domain: &'a Domain,
    edge: &'a Edge<'a>,
    tries: usize,
    /// The best trials so far: below the edge, on it, and above it.
    nearest: [Option<Point>; 3],
    /// The least difference seen between two levels. A trial this near is as near as any can be.
    grain: f64,
}

impl Search<'_> {
    fn note(&mut self, trial: &[Int], gap: f64) {
        if !gap.is_finite() {
            return;
        }
        let best = &mut self.nearest[usize::from(gap >= 0.0) + usize::from(gap > 0.0)];
        if let Some(best) = best.as_ref().filter(|best| best.gap != gap) {
            self.grain = self.grain.min((best.gap - gap).abs());
        }
        if best.as_ref().is_none_or(|best| gap.abs() < best.gap.abs()) {
            *best = Some(Point { trial: trial.to_vec(), gap });
        }
    }

    fn try_out(&mut self, trial: Vec<Int>) -> Point {
        self.tries = self.tries.saturating_sub(1);
        play(self.reference, self.domain, &trial);
        let gap = self.edge.gap(self.reference);
        self.note(&trial, gap);
        Point { trial, gap }
    }

    /// Walks from the best trial below to the best above, by halves: first over the places, then within the last one.
    fn bisect(&mut self) {
        let [Some(mut below), _, Some(mut above)] = self.nearest.clone() else { return };
        while self.tries > 0 {
            let differing: Vec<usize> =
                (0..below.trial.len()).filter(|&at| below.trial[at] != above.trial[at]).collect();
            let mut middle = below.trial.clone();
            match *differing.as_slice() {
                [at] if self.domain.type_at(at) != Type::Bipolar => middle[at] = (&middle[at] + &above.trial[at]) >> 1,
                _ => differing[..differing.len() / 2].iter().for_each(|&at| middle[at] = above.trial[at].clone()),
            }
            if middle == below.trial || middle == above.trial {
                return;
            }
            let middle = self.try_out(middle);
            let side = if middle.gap < 0.0 { &mut below } else { &mut above };
            *side = middle;
        }
    }

    /// A gap that is still worth aiming for: none, or one grain to either side.
    fn aim(&self, rng: &mut Rng) -> Option<f64> {
        let grain = self.grain.min(1.0);
        let [below, on, above] = self.nearest.each_ref().map(|point| point.as_ref().map(|point| point.gap));
        // Levels a grain apart on either side leave no room for one on the edge.
        let spanned = below.zip(above).is_some_and(|(below, above)| above - below <= grain);
        let is_far = |gap: Option<f64>| gap.is_none_or(|gap| gap.abs() > grain);
        let aims = [(is_far(below), -grain), (on.is_none() && !spanned, 0.0), (is_far(above), grain)];
        rng.choice(aims.into_iter().filter_map(|(open, aim)| open.then_some(aim)).collect::<Vec<_>>())
    }

    /// Nudges one place at a time, and uses the slopes that this measures to jump the rest of the gap.
    fn climb(&mut self, levers: &[usize], rng: &mut Rng) {
        let nearest = self.nearest.iter().flatten().min_by(|a, b| a.gap.abs().total_cmp(&b.gap.abs()));
        let Some(mut here) = nearest.cloned() else { return };
        let mut slopes: Vec<(usize, f64)> = Vec::new();
        while let (true, Some(aim), Some(&at)) = (self.tries > 0, self.aim(rng), rng.choice(levers)) {
            let (ty, value) = (self.domain.type_at(at), &here.trial[at]);
            let step = if *value == ty.low() || (*value != ty.high() && rng.bool()) { 1.0 } else { -1.0 };
            let nudged = self.try_out(self.moved(&here, &[(at, step)]));
            slopes.retain(|&(other, _)| other != at);
            if nudged.gap.is_finite() && nudged.gap != here.gap {
                slopes.insert(0, (at, (nudged.gap - here.gap) / step));
                slopes.truncate(SLOPES);
            }
            // A step the wrong way now and then gets the search out of a dead end.
            if (nudged.gap - aim).abs() <= (here.gap - aim).abs() || (nudged.gap.is_finite() && rng.u8(..6) == 0) {
                here = nudged;
            }
            if let Some(jump) = self.jump(&here, &slopes, aim) {
                let jumped = self.try_out(self.moved(&here, &jump));
                if (jumped.gap - aim).abs() < (here.gap - aim).abs() {
                    here = jumped;
                } else {
                    slopes.retain(|&(other, _)| other != jump[1].0);
                }
            }
        }
    }

    /// At most one step at one place and any number at another, if the slopes promise to come nearer the aim.
    fn jump(&self, here: &Point, slopes: &[(usize, f64)], aim: f64) -> Option<[(usize, f64); 2]> {
        let room = |&(at, slope): &(usize, f64)| {
            let ty = self.domain.type_at(at);
            let steps_to = |end: Int| ((end - &here.trial[at]) / stride(ty)).to_f64().value();
            (at, slope, steps_to(ty.low()), steps_to(ty.high()))
        };
        let places: Vec<_> = slopes.iter().map(room).collect();
        let (mut best, mut least) = (None, (aim - here.gap).abs());
        for &(first, slope, down, up) in &places {
            for step in [0.0, -1.0, 1.0].into_iter().filter(|step| (down..=up).contains(step)) {
                let rest = aim - here.gap - step * slope;
                for &(second, slope, down, up) in places.iter().filter(|place| step == 0.0 || place.0 != first) {
                    let steps = (rest / slope).round().clamp(down, up);
                    if (rest - steps * slope).abs() < least {
                        (best, least) = (Some([(first, step), (second, steps)]), (rest - steps * slope).abs());
                    }
                }
            }
        }
        best
    }

    fn moved(&self, from: &Point, moves: &[(usize, f64)]) -> Vec<Int> {
        let mut trial = from.trial.clone();
        for &(at, steps) in moves {
            let (ty, steps) = (self.domain.type_at(at), Number::try_from(steps).unwrap_or_default().trunc());
            trial[at] = (&trial[at] + steps * stride(ty)).clamp(ty.low(), ty.high());
        }
        trial
    }
}

fn stride(ty: Type) -> u8 {
    if ty == Type::Bipolar { 2 } else { 1 }
}
