//! Finds weights with the least sum of magnitudes that fit every point with a margin of 1.
//!
//! The revised simplex method runs on the dual: maximise Σ λᵢ, where λ ≥ 0, Σ λᵢ·pointᵢ + slack = 0 and each slack is
//! within its weight's cost. So the basis has one row a weight however many points there are, and its prices are the
//! weights. An unbounded ray is a mix of points that sums to zero, which no weights can all make positive.

use super::field::Field;
use super::space::{Space, dot};

pub enum Outcome<F> {
    /// With the bias last.
    Weights(Vec<F>),
    /// The points of the ray.
    Impossible(Vec<usize>),
    Stalled,
}

#[derive(Clone, Copy)]
enum Variable {
    Point(usize),
    Slack(usize),
}

pub fn solve<F: Field>(space: &Space<F>) -> Outcome<F> {
    let mut simplex = Simplex::new(space);
    for _ in 0..1000 + 200 * space.dimensions() {
        let Some((entering, gain)) = simplex.most_gainful() else { return Outcome::Weights(simplex.weights) };
        if let Err(ray) = simplex.enter(entering, gain) {
            return Outcome::Impossible(ray);
        }
    }
    Outcome::Stalled
}

struct Simplex<'a, F> {
    points: &'a [Vec<(usize, F)>],
    costs: Vec<F>,
    basis: Vec<Variable>,
    /// The value of each variable of the basis.
    values: Vec<F>,
    inverse: Vec<Vec<F>>,
    /// The bound at which each slack outside the basis rests.
    resting: Vec<Option<F>>,
    weights: Vec<F>,
    next_point: usize,
}

impl<'a, F: Field> Simplex<'a, F> {
    fn new(space: &'a Space<F>) -> Self {
        let size = space.dimensions();
        // Costs that differ a little break the ties on which the method would stall. The bias is nearly free.
        let mut rng = fastrand::Rng::with_seed(0);
        let cost =
            |row| F::ratio(rng.i64(1_000_000..1_010_000), if row + 1 == size { 1_000_000_000 } else { 1_000_000 });
        let unit = |row| (0..size).map(|column| F::ratio((row == column).into(), 1)).collect();
        Self {
            points: &space.points,
            costs: (0..size).map(cost).collect(),
            basis: (0..size).map(Variable::Slack).collect(),
            values: vec![F::default(); size],
            inverse: (0..size).map(unit).collect(),
            resting: vec![None; size],
            weights: vec![F::default(); size],
            next_point: 0,
        }
    }

    /// A variable that can move with profit, and what a unit of it gains. Points are priced a stretch at a time.
    fn most_gainful(&mut self) -> Option<(Variable, F)> {
        let (mut best, mut most) = (None, F::NOISE * F::ratio(100, 1));
        for (slack, (bound, weight)) in self.resting.iter().zip(&self.weights).enumerate() {
            if bound.as_ref().is_some_and(|bound| bound.clone() * weight.clone() > F::default())
                && weight.magnitude() > most
            {
                (best, most) = (Some((Variable::Slack(slack), -weight.clone())), weight.magnitude());
            }
        }
        for priced in 0..self.points.len() {
            if best.is_some() && priced > 256 + 4 * self.basis.len() {
                break;
            }
            self.next_point = (self.next_point + 1) % self.points.len();
            let gain = F::ratio(1, 1) - dot(&self.points[self.next_point], &self.weights);
            if gain > most {
                (best, most) = (Some((Variable::Point(self.next_point), gain.clone())), gain);
            }
        }
        best
    }

    /// Moves the variable until it or another meets a bound. If none ever does, returns the points of the ray.
    fn enter(&mut self, entering: Variable, gain: F) -> Result<(), Vec<usize>> {
        let direction = F::ratio(if gain > F::default() { 1 } else { -1 }, 1);
        let column = |row: &Vec<F>| match entering {
            Variable::Point(point) => dot(&self.points[point], row),
            Variable::Slack(slack) => row[slack].clone(),
        };
        let column: Vec<F> = self.inverse.iter().map(column).collect();
        let falls: Vec<F> = column.iter().map(|entry| entry.clone() * direction.clone()).collect();

        let leaving = self.first_to_block(&falls);
        let (start, own_room) = match entering {
            Variable::Point(_) => (F::default(), None),
            Variable::Slack(slack) => {
                (self.resting[slack].take().unwrap_or_default(), Some(self.costs[slack].clone() * F::ratio(2, 1)))
            }
        };
        let leaving = leaving.filter(|(_, step)| own_room.as_ref().is_none_or(|room| step < room));
        let Some(step) = leaving.as_ref().map(|(_, step)| step.clone()).or(own_room) else {
            let rising =
                self.basis.iter().zip(&falls).filter(|(_, fall)| **fall < -F::NOISE).map(|(variable, _)| variable);
            let points = rising
                .chain([&entering])
                .filter_map(|variable| if let Variable::Point(point) = variable { Some(*point) } else { None });
            return Err(points.collect());
        };
        subtract(&mut self.values, &step, &falls);
        let value = start + step * direction;
        match (leaving, entering) {
            (Some((row, _)), _) => {
                if let Variable::Slack(slack) = self.basis[row] {
                    let cost = self.costs[slack].clone();
                    self.resting[slack] = Some(if falls[row] > F::default() { -cost } else { cost });
                }
                (self.basis[row], self.values[row]) = (entering, value);
                self.pivot(row, &column, gain);
            }
            (None, Variable::Slack(slack)) => self.resting[slack] = Some(value),
            (None, Variable::Point(_)) => unreachable!("a point has no bound of its own"),
        }
        Ok(())
    }

    /// Harris's ratio test: of the rows that block within rounding error of the first, the one with the largest pivot.
    fn first_to_block(&self, falls: &[F]) -> Option<(usize, F)> {
        let room = |(row, fall): (usize, &F)| {
            let (value, is_falling) = (self.values[row].clone(), *fall > F::default());
            let room = match self.basis[row] {
                Variable::Point(_) => is_falling.then_some(value)?,
                Variable::Slack(slack) => self.costs[slack].clone() + if is_falling { value } else { -value },
            };
            let room = if room < F::default() { F::default() } else { room };
            (fall.magnitude() > F::NOISE).then(|| (row, room, fall.magnitude()))
        };
        let rooms: Vec<_> = falls.iter().enumerate().filter_map(room).collect();
        let reach = rooms.iter().map(|(_, room, rate)| (room.clone() + F::NOISE / F::ratio(100, 1)) / rate.clone());
        let reach = reach.reduce(|a, b| if b < a { b } else { a })?;
        let near = rooms
            .into_iter()
            .map(|(row, room, rate)| (row, room / rate.clone(), rate))
            .filter(|(_, step, _)| *step <= reach);
        near.reduce(|a, b| if b.2 > a.2 { b } else { a }).map(|(row, step, _)| (row, step))
    }

    fn pivot(&mut self, row: usize, column: &[F], gain: F) {
        let pivot_row: Vec<F> = self.inverse[row].iter().map(|entry| entry.clone() / column[row].clone()).collect();
        for (other, factor) in self.inverse.iter_mut().zip(column).filter(|(_, factor)| **factor != F::default()) {
            subtract(other, factor, &pivot_row);
        }
        subtract(&mut self.weights, &-gain, &pivot_row);
        self.inverse[row] = pivot_row;
    }
}

fn subtract<F: Field>(from: &mut [F], factor: &F, row: &[F]) {
    for (entry, other) in from.iter_mut().zip(row) {
        *entry = std::mem::take(entry) - factor.clone() * other.clone();
    }
}
