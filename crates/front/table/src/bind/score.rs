//! How near a spec's outputs come to a table's answers.

use std::fmt;

use nngen_spec::counted;

/// A row is right if every class or integer that it gives is right.
#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize)]
pub struct Accuracy {
    pub rows: usize,
    pub errors: usize,
    pub accuracy: f64,
}

/// How far quantities are from their answers.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
pub struct Deviation {
    pub values: usize,
    pub mean_error: f64,
    pub rms_error: f64,
}

/// The sums behind both, over any number of rows.
#[derive(Clone, Copy, Debug, Default)]
pub struct Score {
    rows: usize,
    errors: usize,
    values: usize,
    distances: f64,
    squares: f64,
}

impl Accuracy {
    pub fn new(rows: usize, errors: usize) -> Self {
        Self { rows, errors, accuracy: (rows - errors) as f64 / rows as f64 }
    }
}

impl Score {
    pub(super) fn add_row(&mut self, is_right: bool) {
        self.rows += 1;
        self.errors += usize::from(!is_right);
    }

    pub(super) fn add_distance(&mut self, distance: f64) {
        self.values += 1;
        self.distances += distance.abs();
        self.squares += distance * distance;
    }

    /// `None` if no row gave a class or an integer.
    pub fn accuracy(&self) -> Option<Accuracy> {
        (self.rows > 0).then(|| Accuracy::new(self.rows, self.errors))
    }

    /// `None` if no row gave a quantity.
    pub fn deviation(&self) -> Option<Deviation> {
        let (values, count) = (self.values, self.values as f64);
        (values > 0).then(|| Deviation {
            values,
            mean_error: self.distances / count,
            rms_error: (self.squares / count).sqrt(),
        })
    }
}

impl std::ops::AddAssign for Score {
    fn add_assign(&mut self, other: Self) {
        self.rows += other.rows;
        self.errors += other.errors;
        self.values += other.values;
        self.distances += other.distances;
        self.squares += other.squares;
    }
}

impl fmt::Display for Accuracy {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        // Rounded down, so that only a perfect score shows as 100%.
        let percent = ((self.rows - self.errors) * 1000 / self.rows) as f64 / 10.0;
        write!(f, "{percent}% ({} of {} rows right)", self.rows - self.errors, self.rows)
    }
}

impl fmt::Display for Deviation {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let short = |error: f64| format!("{error:.3e}").parse().unwrap_or(error);
        let (mean, rms, values) = (short(self.mean_error), short(self.rms_error), counted(self.values, "value"));
        write!(f, "{mean} on average, {rms} root mean square ({values})")
    }
}
