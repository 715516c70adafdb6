//! Searches for shifts. The errors jump about, so there is no gradient to follow.

use fastrand::Rng;
use itertools::Itertools;
use nngen_spec::Fires;

use super::landscape::{Fit, Landscape, REFERENCE};

pub struct Searcher<'a> {
    landscape: Landscape<'a>,
    rng: Rng,
    pub best: Vec<i32>,
    /// Fewer errors first, then the paper's `>=`, then smaller shifts.
    best_rank: (usize, bool, bool, u64),
}

impl<'a> Searcher<'a> {
    pub fn new(landscape: Landscape<'a>, seed: u64) -> Self {
        let best = landscape.ranges.iter().map(|(low, _)| -low).collect_vec();
        let mut searcher =
            Self { landscape, rng: Rng::with_seed(seed), best: best.clone(), best_rank: (usize::MAX, true, true, 0) };
        searcher.cost(&best);
        searcher
    }

    fn is_solved(&self) -> bool {
        self.best_rank.0 == 0
    }

    /// Tries the shifts, and remembers them if they are the best yet.
    pub fn cost(&mut self, shifts: &[i32]) -> f64 {
        let Fit { fires, split, cost } = self.landscape.fit(shifts);
        let size = shifts.iter().map(|shift| u64::from(shift.unsigned_abs())).sum();
        let rank = (split.errors, fires == Fires::Equal, fires == Fires::AtMost, size);
        if rank < self.best_rank {
            (self.best, self.best_rank) = (shifts.to_vec(), rank);
        }
        cost
    }

    /// Simulated annealing, in several runs from a fresh start.
    pub fn anneal(&mut self, steps: usize) {
        const HOT: f64 = 0.05;
        const COLD: f64 = 0.01;
        let runs = (steps / (150 * self.best.len())).max(1);
        for _ in 0..runs {
            let mut shifts = self.random_shifts();
            let mut cost = self.cost(&shifts);
            for step in 0..steps / runs {
                if self.is_solved() {
                    return;
                }
                let temperature = HOT * (COLD / HOT).powf((step * runs) as f64 / steps as f64);
                let next = self.mutated(shifts.clone());
                let next_cost = self.cost(&next);
                if self.rng.f64() < ((cost - next_cost) / temperature).exp() {
                    (shifts, cost) = (next, next_cost);
                }
            }
        }
    }

    /// A genetic search, in which a child of two good parents replaces the worst of the population.
    pub fn evolve(&mut self, steps: usize) {
        const POPULATION: usize = 16;
        let runs = (steps / (200 * self.best.len())).max(1);
        for run in 0..runs {
            let founder = |index| {
                let shifts = if (run, index) == (0, 0) { self.best.clone() } else { self.random_shifts() };
                (self.cost(&shifts), shifts)
            };
            let mut population = (0..POPULATION).map(founder).sorted_by(|a, b| a.0.total_cmp(&b.0)).collect_vec();
            for _ in 0..steps / runs {
                if self.is_solved() {
                    return;
                }
                let [mother, father] =
                    [(); 2].map(|()| &population[self.rng.usize(..POPULATION).min(self.rng.usize(..POPULATION))].1);
                let child = mother.iter().zip(father).map(|(&a, &b)| if self.rng.bool() { a } else { b }).collect();
                let child = self.mutated(child);
                let cost = self.cost(&child);
                // One of each cost keeps the population varied.
                match population.binary_search_by(|(other, _)| other.total_cmp(&cost)) {
                    Ok(place) => population[place].1 = child,
                    Err(place) => population.insert(place, (cost, child)),
                }
                population.truncate(POPULATION);
            }
        }
    }

    fn random_shifts(&mut self) -> Vec<i32> {
        // States matter only where they can meet, so most starts are crowded.
        let reach = self.rng.i32(0..=self.landscape.reach);
        let reach = self.rng.i32(0..=reach);
        self.landscape.ranges.iter().map(|(low, _)| self.rng.i32(-reach..=reach) - low).collect()
    }

    /// Mostly moves one input: a step, or to anywhere, or to where it can meet another state. Sometimes another follows.
    fn mutated(&mut self, mut shifts: Vec<i32>) -> Vec<i32> {
        let (rng, landscape) = (&mut self.rng, &self.landscape);
        if rng.u8(..6) == 0 {
            // Inputs whose states meet are worth moving together: all those on one side of a place.
            let place = |shifts: &[i32], input: usize| shifts[input] + landscape.ranges[input].0;
            let (edge, side) = (place(&shifts, rng.usize(..shifts.len())), if rng.bool() { 1 } else { -1 });
            let step = [-2, -1, 1, 2][rng.usize(..4)];
            for input in 0..shifts.len() {
                if (place(&shifts, input) - edge) * side >= 0
                    && landscape.bounds(input).contains(&(shifts[input] + step))
                {
                    shifts[input] += step;
                }
            }
            return shifts;
        }
        loop {
            let (input, other) = (rng.usize(..shifts.len()), rng.usize(..=shifts.len()));
            let bounds = landscape.bounds(input);
            let value = |rng: &mut Rng, input: usize| rng.i32(landscape.ranges[input].0..=landscape.ranges[input].1);
            let shift = match rng.u8(..4) {
                0 => shifts[input] + if rng.bool() { 1 } else { -1 },
                1 => rng.i32(bounds.clone()),
                _ => shifts.get(other).map_or(REFERENCE, |shift| shift + value(rng, other)) - value(rng, input),
            };
            shifts[input] = shift.clamp(*bounds.start(), *bounds.end());
            if rng.u8(..4) > 0 {
                return shifts;
            }
        }
    }
}
