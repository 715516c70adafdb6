//! Examples as points of a size near 1, on which arithmetic and learning rules behave.

use super::field::Field;
use crate::learn::lesson::{Example, ranges};

pub struct Space<F> {
    /// Each example's coordinates that are not zero, the bias's 1 last, all negated if it should not fire.
    /// So weights fit an example where their product with it is positive.
    pub points: Vec<Vec<(usize, F)>>,
    spans: Vec<F>,
}

impl<F: Field> Space<F> {
    pub fn new(examples: &[Example], width: usize) -> Self {
        // The origin is the value nearest zero, so that a zero stays one.
        let frame = |(low, high): (i32, i32)| {
            let origin = i64::from(0.clamp(low.min(high), high.max(low)));
            (origin, (i64::from(high) - origin).max(origin - i64::from(low)).max(1))
        };
        let frames: Vec<_> = ranges(examples, width).into_iter().map(frame).collect();
        let point = |example: &Example| {
            let sign = if example.fires { 1 } else { -1 };
            let coordinate = |&(input, value): &(u32, i32)| {
                let (origin, span) = frames[input as usize];
                (input as usize, F::ratio(sign * (i64::from(value) - origin), span))
            };
            example.pattern.iter().map(coordinate).chain([(width, F::ratio(sign, 1))]).collect()
        };
        Self {
            points: examples.iter().map(point).collect(),
            spans: frames.iter().map(|&(_, span)| F::ratio(span, 1)).collect(),
        }
    }

    /// The inputs and the bias.
    pub fn dimensions(&self) -> usize {
        self.spans.len() + 1
    }

    /// The weights on the inputs as they were, without the bias.
    pub fn unscaled(&self, weights: &[F]) -> Vec<F> {
        weights.iter().zip(&self.spans).map(|(weight, span)| weight.clone() / span.clone()).collect()
    }
}

pub fn dot<F: Field>(point: &[(usize, F)], weights: &[F]) -> F {
    point.iter().fold(F::default(), |sum, (input, value)| sum + value.clone() * weights[*input].clone())
}
