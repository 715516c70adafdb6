//! A window that slides over a channel.

use itertools::Itertools;
use nngen_spec::{Axis, Tap, Windows};

#[derive(Debug, PartialEq)]
pub struct Window {
    /// One or two.
    pub axes: Vec<Axis>,
}

impl Window {
    /// The same in a spec's terms, with nothing to read yet.
    pub fn geometry(&self) -> Windows {
        Windows { inputs: Vec::new(), axes: self.axes.clone(), channels: 1 }
    }

    pub fn input_shape(&self) -> Vec<usize> {
        self.axes.iter().map(|axis| axis.size).collect()
    }

    pub fn output_shape(&self) -> Vec<usize> {
        self.axes.iter().map(Axis::windows).collect()
    }

    /// The places of the result.
    pub fn count(&self) -> usize {
        self.axes.iter().map(Axis::windows).product()
    }

    pub fn area(&self) -> usize {
        self.axes.iter().map(|axis| axis.kernel).product()
    }

    pub fn is_padded(&self) -> bool {
        self.axes.iter().any(|axis| axis.padding != [0, 0])
    }

    /// The different numbers of taps that windows have on the input, or on the input and its padding.
    pub fn divisors(&self, with_padding: bool) -> Vec<usize> {
        let counts = |tap: &Tap| matches!(tap, Tap::Input(_)) || (with_padding && *tap == Tap::Padding);
        let along = |axis: &Axis| {
            (0..axis.windows()).map(|window| axis.taps(window).filter(counts).count()).unique().collect_vec()
        };
        self.axes.iter().map(along).multi_cartesian_product().map(|counts| counts.iter().product()).collect()
    }
}
