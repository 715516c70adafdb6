//! Judges a model on the rows that were held out.

use itertools::izip;
use ndarray::Array2;

use crate::lanes::moments;
use crate::model::{Answers, Model};
use crate::problem::Score;

pub struct Exam {
    /// The held-out rows, and then rows made up around them.
    columns: Vec<Vec<i64>>,
    right: Array2<f32>,
    /// The teacher's answers for the made-up rows.
    expected: Array2<f32>,
    deviation: f64,
}

impl Exam {
    pub fn new(columns: Vec<Vec<i64>>, right: Array2<f32>, expected: Array2<f32>, deviation: f64) -> Self {
        Self { columns, right, expected, deviation }
    }

    pub fn held_out_rows(&self) -> usize {
        self.right.nrows()
    }

    /// The score on the held-out rows, and a risk to choose by. A few hundred rows cannot tell close models apart, so
    /// half of the risk is the error on the made-up rows, as the teacher sees it.
    pub fn judge(&self, model: &Model) -> (Score, f64) {
        let answers = model.answers(&self.columns);
        let error = |first: usize, right: &Array2<f32>| {
            let errors = izip!(first.., right.rows()).map(|(row, right)| match &answers {
                Answers::Classes(classes) => right.fold(0.0, |most, &share| share.max(most)) - right[classes[row]],
                Answers::Quantities(values) => (values[row] - right[0]).powi(2),
            });
            errors.map(f64::from).sum::<f64>() / right.nrows() as f64
        };
        let (held_out, made_up) = (error(0, &self.right), error(self.held_out_rows(), &self.expected));
        let score = match answers {
            Answers::Classes(_) => Score::Accuracy(1.0 - held_out),
            Answers::Quantities(_) => {
                let (_, spread) = moments(self.right.iter().map(|&value| f64::from(value)));
                let explained = if spread > 0.0 { 1.0 - held_out / spread.powi(2) } else { 0.0 };
                Score::Error { rms: held_out.sqrt() * self.deviation, explained }
            }
        };
        (score, (held_out + made_up) / 2.0)
    }
}
