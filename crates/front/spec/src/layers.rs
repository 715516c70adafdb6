//! The geometry of convolutions, pools and additions: which inputs each element reads.

use itertools::{Itertools, iproduct};

use crate::{Add, Axis, Conv, Int, Number, Operand, Pool, Pooling, Ref, Windows, limits};

/// What one tap of a window lies on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tap {
    /// A place of the input, counted without its channels.
    Input(usize),
    Padding,
    /// Beyond the padding, with `ceil_mode`.
    Overhang,
}

impl Axis {
    /// A stride of 1, with no dilation or padding.
    pub fn new(size: usize, kernel: usize) -> Self {
        Self { size, kernel, stride: 1, dilation: 1, padding: [0, 0], ceil_mode: false }
    }

    /// Padded so that there is a window for each stride of the input. An odd place goes after, as in TensorFlow.
    pub fn padded_same(self) -> Self {
        let last_start = self.size.saturating_sub(1) / self.stride.max(1) * self.stride;
        let total = last_start.saturating_add(self.span()).saturating_sub(self.size);
        Self { padding: [total / 2, total - total / 2], ..self }
    }

    /// The places from a window's first tap to its last.
    pub fn span(&self) -> usize {
        self.kernel.saturating_sub(1).saturating_mul(self.dilation).saturating_add(1)
    }

    pub fn padded_size(&self) -> usize {
        self.size.saturating_add(self.padding[0]).saturating_add(self.padding[1])
    }

    /// How many windows there are.
    pub fn windows(&self) -> usize {
        let stride = self.stride.max(1);
        let room = self.padded_size().checked_sub(self.span());
        let whole = room.map_or(0, |room| room / stride + 1);
        // One more may hang over by less than a stride, if it starts before the padding at the end.
        let start = whole.saturating_mul(stride);
        let overhang = start.saturating_add(self.span()).saturating_sub(self.padded_size());
        whole + usize::from(self.ceil_mode && overhang < stride && start < self.size.saturating_add(self.padding[0]))
    }

    /// The taps of one window.
    pub fn taps(self, window: usize) -> impl Iterator<Item = Tap> + Clone {
        (0..self.kernel).map(move |tap| {
            let padded = window * self.stride + tap * self.dilation;
            match padded.checked_sub(self.padding[0]) {
                Some(place) if place < self.size => Tap::Input(place),
                _ if padded < self.padded_size() => Tap::Padding,
                _ => Tap::Overhang,
            }
        })
    }
}

impl Windows {
    /// The vertical and horizontal axes. A 1-D map is one place wide.
    pub fn plane(&self) -> [Axis; 2] {
        [0, 1].map(|axis| self.axes.get(axis).copied().unwrap_or(Axis::new(1, 1)))
    }

    pub fn input_shape(&self) -> Vec<usize> {
        self.axes.iter().map(|axis| axis.size).chain([self.channels]).collect()
    }

    pub fn output_shape(&self, channels: usize) -> Vec<usize> {
        self.axes.iter().map(Axis::windows).chain([channels]).collect()
    }

    /// How many windows there are.
    pub fn count(&self) -> usize {
        elements(self.axes.iter().map(Axis::windows))
    }

    /// How many taps a window has in each channel.
    pub fn area(&self) -> usize {
        elements(self.axes.iter().map(|axis| axis.kernel))
    }

    /// The taps of one window, row by row.
    pub fn taps(&self, window: usize) -> impl Iterator<Item = Tap> + use<> {
        let [rows, columns] = self.plane();
        let across = columns.windows();
        iproduct!(rows.taps(window / across), columns.taps(window % across)).map(move |taps| match taps {
            (Tap::Input(row), Tap::Input(column)) => Tap::Input(row * columns.size + column),
            (Tap::Overhang, _) | (_, Tap::Overhang) => Tap::Overhang,
            (Tap::Padding, _) | (_, Tap::Padding) => Tap::Padding,
        })
    }

    pub fn is_padded(&self) -> bool {
        self.axes.iter().any(|axis| axis.padding != [0, 0])
    }

    /// Checks that there is a window, and that no place is too far to count.
    pub(crate) fn check_axes(&self) -> Result<(), String> {
        if !(1..=2).contains(&self.axes.len()) || self.channels == 0 {
            return Err("a feature map has one or two axes, and at least one channel".into());
        }
        for axis in &self.axes {
            let sizes = [axis.size, axis.kernel, axis.stride, axis.dilation, axis.padded_size()];
            if !sizes.iter().all(|size| (1..=limits::ITEMS).contains(size)) {
                let most = limits::ITEMS;
                return Err(format!("a kernel, a stride, a dilation and a padded axis each take 1 to {most} places"));
            }
            if axis.windows() == 0 {
                let (span, size) = (axis.span(), axis.padded_size());
                return Err(format!("the kernel spans {span} places, but the input has only {size} with its padding"));
            }
        }
        Ok(())
    }

    /// The channels at one place.
    pub fn at(&self, place: usize) -> &[Ref] {
        &self.inputs[place * self.channels..][..self.channels]
    }
}

/// `Σ weight · input + constant`: the sum of one element, written out.
#[derive(Clone, Debug, PartialEq)]
pub struct Affine {
    pub terms: Vec<(Ref, Number)>,
    pub constant: Number,
}

impl Conv {
    pub fn filters(&self) -> usize {
        self.weights.len()
    }

    /// The input channels that a filter reads.
    pub fn channels_of(&self, filter: usize) -> std::ops::Range<usize> {
        let depth = self.windows.channels / self.groups;
        let first = filter / (self.filters() / self.groups) * depth;
        first..first + depth
    }

    /// The inputs of one element, and their weights.
    pub fn terms(&self, element: usize) -> impl Iterator<Item = (Ref, &Number)> {
        let channels = self.channels_of(element % self.filters());
        self.weighted_taps(element).flat_map(move |(tap, weights)| {
            let inputs = match tap {
                Tap::Input(place) => &self.windows.at(place)[channels.clone()],
                Tap::Padding | Tap::Overhang => &[],
            };
            inputs.iter().copied().zip(weights)
        })
    }

    /// The sum of one element. Its padding is in the constant.
    pub fn sum(&self, element: usize) -> Affine {
        let padded =
            self.weighted_taps(element).filter(|(tap, _)| *tap == Tap::Padding).flat_map(|(_, weights)| weights);
        Affine {
            terms: self.terms(element).map(|(input, weight)| (input, weight.clone())).collect(),
            constant: padded
                .fold(self.bias[element % self.filters()].clone(), |sum, weight| sum + weight * &self.pad_value),
        }
    }

    fn weighted_taps(&self, element: usize) -> impl Iterator<Item = (Tap, &[Number])> {
        let weights = self.weights[element % self.filters()].chunks(self.windows.channels / self.groups);
        self.windows.taps(element / self.filters()).zip(weights)
    }
}

impl Pool {
    /// The inputs in one element's window.
    pub fn inputs_of(&self, element: usize) -> Vec<Ref> {
        let channels = self.windows.channels;
        let input = |tap| match tap {
            Tap::Input(place) => Some(self.windows.at(place)[element % channels]),
            Tap::Padding | Tap::Overhang => None,
        };
        self.windows.taps(element / channels).filter_map(input).collect()
    }

    /// What the padding counts as, if it counts.
    pub fn pad_value(&self) -> Option<&Int> {
        match &self.pooling {
            Pooling::Max => None,
            Pooling::Average { pad_value } => pad_value.as_ref(),
        }
    }

    /// Whether a tap takes part in the result.
    pub fn counts(&self, tap: Tap) -> bool {
        match tap {
            Tap::Input(_) => true,
            Tap::Padding => self.pad_value().is_some(),
            Tap::Overhang => false,
        }
    }

    /// What an average divides the total of one window by.
    pub fn divisor(&self, window: usize) -> usize {
        self.windows.taps(window).filter(|&tap| self.counts(tap)).count()
    }

    /// Every divisor that a window has, once each.
    pub fn divisors(&self) -> Vec<usize> {
        let along = |axis: Axis| {
            let counted = |window| axis.taps(window).filter(|&tap| self.counts(tap)).count();
            (0..axis.windows()).map(counted).unique().collect_vec()
        };
        let [rows, columns] = self.windows.plane().map(along);
        iproduct!(rows, columns).map(|(rows, columns)| rows * columns).sorted().dedup().collect()
    }

    /// The mean of one element's window, with its bias.
    pub fn mean(&self, element: usize) -> Affine {
        let (channels, inputs) = (self.windows.channels, self.inputs_of(element));
        let divisor = self.divisor(element / channels);
        let share = Number::ONE / Int::from(divisor);
        let padding = self.pad_value().map_or(Int::ZERO, |value| value * (divisor - inputs.len()));
        let constant = &share * padding + &self.bias[element % channels];
        Affine { terms: inputs.into_iter().map(|input| (input, share.clone())).collect(), constant }
    }
}

impl Add {
    pub fn channels(&self) -> usize {
        self.shape.last().copied().unwrap_or(1)
    }
}

impl Operand {
    /// What one input adds to its element's sum.
    pub fn term(&self, channel: usize, input: &Number) -> Number {
        let Some(rescale) = &self.rescale else { return input * &self.weight[channel] };
        let scaled = (input - &rescale.zero_point) * &self.weight[channel] * &rescale.scale;
        rescale.round.apply(&scaled, &rescale.scale).into()
    }
}

/// The elements in a shape. Too many to count come out as the greatest, to be refused by their own limit.
pub(crate) fn elements(shape: impl IntoIterator<Item = usize>) -> usize {
    shape.into_iter().fold(1, usize::saturating_mul)
}

/// The columns of a row-major matrix with this many rows, end to end. With a row for each channel, it turns
/// channels-first order into channels-last.
pub fn transposed<T: Clone>(items: &[T], rows: usize) -> Vec<T> {
    let columns = items.len() / rows;
    iproduct!(0..columns, 0..rows).map(|(column, row)| items[row * columns + column].clone()).collect()
}
