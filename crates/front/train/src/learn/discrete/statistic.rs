//! The statistics of states in floating point, which is quick enough to search with.

use nngen_spec::Statistic;

#[derive(Clone)]
pub struct Meter {
    statistic: Statistic,
    /// How often each state occurs; all zero between calls.
    counts: Vec<u32>,
    /// c·log₂ c for each count c, in fixed point so that the order of adding does not matter.
    information: Vec<i64>,
}

const UNIT: f64 = (1u64 << 40) as f64;

impl Meter {
    /// For at most `count` states at a time, which lie fewer than `spread` apart.
    pub fn new(statistic: Statistic, count: usize, spread: usize) -> Self {
        let information = (0..=count as i64).map(|c| c * ((c.max(1) as f64).log2() * UNIT).round() as i64).collect();
        Self { statistic, counts: vec![0; spread.next_power_of_two()], information }
    }

    /// May reorder the states.
    pub fn measure(&mut self, states: &mut [i32]) -> f64 {
        let n = states.len();
        match self.statistic {
            Statistic::Unique => self.fold_counts(states, 0, |unique, _, _| unique + 1) as f64,
            Statistic::Mean => total(states) as f64 / n as f64,
            Statistic::Variance => moment(states, 2),
            Statistic::Deviation => moment(states, 2).sqrt(),
            Statistic::Moment { order } => moment(states, order),
            Statistic::Median => {
                let mut nth = |place| f64::from(*states.select_nth_unstable(place).1);
                (nth(n / 2) + nth((n - 1) / 2)) / 2.0
            }
            Statistic::Mode => {
                f64::from(-self.fold_counts(states, (0, 0), |best, state, count| best.max((count, -state))).1)
            }
            Statistic::Entropy => {
                let information = std::mem::take(&mut self.information);
                let sum = self.fold_counts(states, information[n], |sum, _, count| sum - information[count as usize]);
                self.information = information;
                sum as f64 / UNIT / n as f64
            }
        }
    }

    /// Folds over the distinct states and how often each occurs.
    fn fold_counts<T>(&mut self, states: &[i32], start: T, fold: impl Fn(T, i32, u32) -> T) -> T {
        let mask = self.counts.len() - 1;
        states.iter().for_each(|&state| self.counts[state as usize & mask] += 1);
        states.iter().fold(start, |sum, &state| match std::mem::take(&mut self.counts[state as usize & mask]) {
            0 => sum,
            count => fold(sum, state, count),
        })
    }
}

fn total(states: &[i32]) -> i64 {
    states.iter().map(|&state| i64::from(state)).sum()
}

/// The powers are of whole numbers, so that equal moments come out equal.
fn moment(states: &[i32], order: u32) -> f64 {
    let (n, total) = (states.len() as i64, total(states));
    let sum: f64 = states.iter().map(|&state| ((n * i64::from(state) - total) as f64).powi(order as i32)).sum();
    Some(sum / (n as f64).powi(order as i32 + 1)).filter(|moment| moment.is_finite()).unwrap_or(f64::MAX)
}
