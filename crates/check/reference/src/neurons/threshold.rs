//! Neurons that compare a sum with a threshold: `tlu`, `kobylarz-bradley` and `mcculloch-pitts`.

use nngen_spec::{Fires, Number};

use super::Unit;
use crate::form::Firing;
use crate::sum::Sum;
use crate::word::Word;

pub struct Threshold<W> {
    sum: Sum<W>,
    firing: Firing<W>,
    /// The value when it does not fire.
    quiet: W,
}

impl<W: Word> Threshold<W> {
    pub fn new(sum: Sum<W>, fires: Fires, threshold: &Number, bipolar: bool) -> Option<Self> {
        Some(Self { firing: sum.form.firing(fires, threshold)?, sum, quiet: W::from(-i16::from(bipolar)) })
    }
}

impl<W: Word> Unit<W> for Threshold<W> {
    fn fire(&self, store: &[W], values: &mut [W]) {
        self.sum.numerators(store, values);
        for value in values {
            *value = if self.firing.contains(value) { W::from(true) } else { self.quiet.clone() };
        }
    }

    fn level(&self, store: &[W]) -> Number {
        self.sum.value(store)
    }
}

pub struct McCullochPitts<W> {
    pub excited: Threshold<W>,
    pub inhibition: Sum<W>,
}

impl<W: Word> Unit<W> for McCullochPitts<W> {
    fn fire(&self, store: &[W], values: &mut [W]) {
        self.excited.fire(store, values);
        for (row, value) in values.iter_mut().enumerate() {
            if self.inhibition.numerator(&store[row..]) > W::zero() {
                *value = W::zero();
            }
        }
    }

    fn level(&self, store: &[W]) -> Number {
        self.excited.level(store)
    }
}
