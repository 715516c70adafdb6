//! The values of a formula, and where it turns.

use itertools::Itertools;

use super::op::{Binary, Formula, Op, Steps};

/// A smooth activation turns once, or twice if it is cut off; more suggests that sampling has missed some.
const MOST_TURNS: usize = 2;

impl Formula {
    pub fn new(binary: Binary, sides: [Steps; 2]) -> Self {
        let formula = Self { binary, sides, turns: None };
        Self { turns: formula.find_turns(), ..formula }
    }

    pub fn apply(&self, x: f64) -> f64 {
        let [a, b] = self.sides.each_ref().map(|side| side.iter().fold(x, |x, (op, ty)| ty.store(op.apply(x))));
        self.binary.apply(a, b)
    }

    /// How many functions it is made of.
    pub fn size(&self) -> usize {
        let size = |(op, _): &(Op, _)| if let Op::Formula(inner) = op { inner.size() } else { 1 };
        1 + self.sides.iter().flatten().map(size).sum::<usize>()
    }

    /// Both sides, without the noise of their types.
    fn ideal_sides(&self, x: f64) -> [f64; 2] {
        let ideal = |x, (op, _): &(Op, _)| if let Op::Formula(inner) = op { inner.ideal(x) } else { op.apply(x) };
        self.sides.each_ref().map(|side| side.iter().fold(x, ideal))
    }

    fn ideal(&self, x: f64) -> f64 {
        let [a, b] = self.ideal_sides(x);
        self.binary.apply(a, b)
    }

    fn find_turns(&self) -> Option<Vec<f64>> {
        if self.sides.iter().flatten().any(|(op, _)| op.is_step() || op.turns().is_none()) {
            return None;
        }
        // Dense around zero, and out to ten billion.
        let places = (-6000..=6000).map(|i| (f64::from(i) / 200.0).sinh() / 512.0).collect_vec();
        let has_pole = || !places.iter().map(|&x| self.ideal_sides(x)[1] > 0.0).all_equal();
        if self.binary == Binary::Div && has_pole() {
            return None;
        }
        let (mut turns, mut direction, mut before) = (Vec::new(), 0.0, places[0]);
        for (&from, &to) in places.iter().tuple_windows() {
            let (a, b) = (self.ideal(from), self.ideal(to));
            if !(b - a).is_finite() {
                return None;
            }
            if (b - a).abs() > 1e-12 * a.abs().max(1.0) {
                if direction * (b - a) < 0.0 {
                    turns.push(self.peak(before, to, direction));
                }
                (direction, before) = ((b - a).signum(), from);
            }
        }
        (turns.len() <= MOST_TURNS).then_some(turns)
    }

    /// Where it is greatest between two operands, or least for a negative sign.
    fn peak(&self, mut low: f64, mut high: f64, sign: f64) -> f64 {
        for _ in 0..100 {
            let third = (high - low) / 3.0;
            if sign * self.ideal(low + third) < sign * self.ideal(high - third) { low += third } else { high -= third }
        }
        low
    }
}
