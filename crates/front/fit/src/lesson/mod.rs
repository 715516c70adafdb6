//! What the families learn from: the table's rows and many made-up ones, each with a teacher's answer.
//!
//! A small model that learns from so many rows spends no cells on the noise of a few.

mod bins;
mod exam;
mod forest;
mod history;
mod rows;
mod teacher;

use fastrand::Rng;
use itertools::{Itertools, izip};
use ndarray::{Array2, s};
use nngen_spec::Ref;

pub use self::bins::{BINS, Binned, Range};
pub use self::exam::Exam;
pub use self::history::History;
use crate::lanes::moments;
use crate::problem::{Error, Problem, Target, Teacher};

/// The widest port.
const MOST_BITS: u32 = 63;
/// The most numbers that a lesson holds, which bounds the memory.
const MOST_NUMBERS: usize = 10_000_000;
/// The rows of a lesson at the usual effort: at least, at most, and for each real one.
const ROWS: [usize; 3] = [16_384, 65_536, 6];
const MADE_UP_EXAM_ROWS: usize = 12_000;

pub struct Lesson {
    /// A column for each port. The real rows come first.
    pub columns: Vec<Vec<i64>>,
    pub binned: Vec<Binned>,
    /// The mean and the deviation of each port.
    pub moments: Vec<(f64, f64)>,
    /// A row for each row: the probability of each class, or the quantity in deviations from its mean.
    pub answers: Array2<f32>,
    /// That mean, and that deviation.
    pub scale: (f64, f64),
    pub history: History,
    /// The effort, less what a short table has no need of.
    pub work: f32,
}

/// Rows in the order: real ones to learn from, made-up ones, held-out ones, and those made up around the held-out.
struct Pool {
    columns: Vec<Vec<i64>>,
    binned: Vec<Binned>,
    moments: Vec<(f64, f64)>,
    /// The right answers for the real rows.
    taught: Array2<f32>,
    held_out: Array2<f32>,
    /// Where the held-out rows start.
    lesson_rows: usize,
}

impl Lesson {
    /// Without a teacher, one is trained.
    pub fn new(
        problem: &Problem,
        teacher: Option<&Teacher>,
        effort: f32,
        rng: &mut Rng,
    ) -> Result<(Self, Exam), Error> {
        let ranges = ranges(problem)?;
        let history = History::of(&problem.features, &ranges);
        let (mut taught, mut held_out) = rows::hold_out(&problem.target, problem.overlap, rng)?;
        let (outputs, scale) = match &problem.target {
            Target::Classes { count, .. } => (*count, (0.0, 1.0)),
            Target::Quantity(values) => (1, moments(values.iter().copied())),
        };
        let most_rows = MOST_NUMBERS / (ranges.len() + 2 * outputs);
        let usual = (taught.len() * ROWS[2]).clamp(ROWS[0], ROWS[1]) as f32;
        let lesson_rows = ((usual * effort.sqrt()) as usize).max(taught.len().min(2 * ROWS[1])).min(most_rows);
        taught.truncate(lesson_rows);
        held_out.truncate(most_rows / 4);
        let exam_rows = held_out.len() + MADE_UP_EXAM_ROWS.min(most_rows / 8);

        let pick = |column: &Vec<i64>, rows: &[usize]| rows.iter().map(|&row| column[row]).collect_vec();
        let real = problem.columns.iter().map(|column| pick(column, &taught)).collect_vec();
        if real.iter().all(|column| column.iter().all_equal()) {
            return Err(Error::ConstantInputs);
        }
        let moments = real.iter().map(|column| moments(column.iter().map(|&value| value as f64))).collect_vec();
        let neighbours = rows::Neighbours::new(&real, &moments, &ranges);
        let mut columns = neighbours.extended(real.clone(), lesson_rows, rng);
        let examined = problem.columns.iter().map(|column| pick(column, &held_out)).collect_vec();
        izip!(&mut columns, neighbours.extended(examined, exam_rows, rng)).for_each(|(all, more)| all.extend(more));

        let [taught, held_out] = [taught, held_out].map(|rows| {
            Array2::from_shape_fn((rows.len(), outputs), |(row, output)| match &problem.target {
                Target::Classes { labels, .. } => f32::from(labels[rows[row]] == output),
                Target::Quantity(values) => ((values[rows[row]] - scale.0) / scale.1) as f32,
            })
        });
        let binned = izip!(&columns, ranges).map(|(column, range)| Binned::learnt(column, range, &taught)).collect();
        let pool = Pool { columns, binned, moments, taught, held_out, lesson_rows };
        let answers = match teacher {
            Some(teacher) => teacher::given(&pool, teacher, scale)?,
            None => teacher::trained(&pool, effort, &mut rng.clone()),
        };
        Ok(pool.divide(answers, scale, history, effort * (usual / ROWS[1] as f32).sqrt()))
    }

    pub fn rows(&self) -> usize {
        self.answers.nrows()
    }

    /// The classes, or 1 for a quantity.
    pub fn outputs(&self) -> usize {
        self.answers.ncols()
    }

    /// A row for each row, in deviations from the mean.
    pub fn standardised(&self) -> Array2<f32> {
        standardised(&self.columns, &self.moments, 0..self.rows())
    }
}

fn standardised(columns: &[Vec<i64>], moments: &[(f64, f64)], rows: std::ops::Range<usize>) -> Array2<f32> {
    Array2::from_shape_fn((rows.len(), columns.len()), |(row, port)| {
        let (mean, deviation) = moments[port];
        if deviation > 0.0 { ((columns[port][rows.start + row] as f64 - mean) / deviation) as f32 } else { 0.0 }
    })
}

/// The range of each port's type.
fn ranges(problem: &Problem) -> Result<Vec<Range>, Error> {
    let range = |feature: &Ref| {
        let signal = problem.network.signal(feature.signal);
        let ty = signal.declared_type().filter(|ty| ty.bits() <= MOST_BITS);
        ty.map(Range::of).ok_or_else(|| Error::TooWide { input: signal.name.clone(), most: MOST_BITS })
    };
    problem.features.iter().map(range).collect()
}

impl Pool {
    fn rows(&self) -> usize {
        self.columns[0].len()
    }

    fn held_out_rows(&self) -> std::ops::Range<usize> {
        self.lesson_rows..self.lesson_rows + self.held_out.nrows()
    }

    fn divide(self, answers: Array2<f32>, scale: (f64, f64), history: History, work: f32) -> (Lesson, Exam) {
        let made_up = answers.slice(s![self.held_out_rows().end.., ..]).to_owned();
        let Self { mut columns, mut binned, moments, held_out, lesson_rows, .. } = self;
        let examined = columns.iter_mut().map(|column| column.split_off(lesson_rows)).collect();
        binned.iter_mut().for_each(|binned| binned.bins.truncate(lesson_rows));
        let answers = answers.slice(s![..lesson_rows, ..]).to_owned();
        (
            Lesson { columns, binned, moments, answers, scale, history, work },
            Exam::new(examined, held_out, made_up, scale.1),
        )
    }
}
