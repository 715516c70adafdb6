//! Where the samples of a window are in a model's input.

use crate::Error;

#[derive(Clone, Copy, Debug)]
pub struct Layout {
    length: usize,
    channels: usize,
    /// How many elements apart two samples of a channel are.
    pitch: usize,
}

impl Layout {
    /// Time runs along the first axis of this length, oldest first. A flat input holds one whole sample after another.
    pub fn new(shape: &[usize], length: usize) -> Result<Self, Error> {
        let elements: usize = shape.iter().product();
        let is_flat = shape.iter().filter(|&&size| size > 1).count() <= 1 && elements.is_multiple_of(length);
        let pitch = match shape.iter().position(|&size| size == length) {
            Some(axis) => shape[axis + 1..].iter().product(),
            None if is_flat => elements / length,
            None => return Err(Error::NoTimeAxis { shape: shape.to_vec(), length }),
        };
        Ok(Self { length, channels: elements / length, pitch })
    }

    /// The samples in a window.
    pub fn length(&self) -> usize {
        self.length
    }

    /// The values in a sample.
    pub fn channels(&self) -> usize {
        self.channels
    }

    pub fn elements(&self) -> std::ops::Range<usize> {
        0..self.length * self.channels
    }

    /// How many samples ago an element of the input arrived, and in which channel.
    pub fn place(&self, element: usize) -> (usize, usize) {
        let (outer, inner) = (element / self.pitch, element % self.pitch);
        (self.length - 1 - outer % self.length, outer / self.length * self.pitch + inner)
    }
}
