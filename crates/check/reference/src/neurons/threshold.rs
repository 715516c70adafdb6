//! Neurons that compare a sum with a threshold: `tlu`, `kobylarz-bradley` and `mcculloch-pitts`.

use nngen_spec::{Fires, KobylarzBradley, Number, Tlu};

use super::Unit;
use crate::form::Firing;
use crate::layout::Layout;
use crate::sum::Sum;
use crate::word::{Holds, Word};

pub fn tlu<V: Word>(tlu: &Tlu, row: usize, layout: &Layout) -> Option<Threshold<V>> {
    Threshold::new(Sum::row(&tlu.sums, row, layout)?, tlu.fires, &tlu.threshold[row], tlu.bipolar)
}

pub fn kobylarz_bradley<V: Word>(cell: &KobylarzBradley, layout: &Layout) -> Option<Threshold<V>> {
    Threshold::new(Sum::polynomial(&cell.terms, layout)?, cell.fires, &cell.threshold, false)
}

pub fn mcculloch_pitts<V: Word>(cell: &nngen_spec::McCullochPitts, layout: &Layout) -> Option<McCullochPitts<V>> {
    let excited = Threshold::new(Sum::total(&cell.excitatory, layout)?, Fires::AtLeast, &cell.threshold, false)?;
    Some(McCullochPitts { excited, inhibition: Sum::total(&cell.inhibitory, layout)? })
}

pub struct Threshold<V> {
    sum: Sum<V>,
    firing: Firing<V>,
    /// The value when it does not fire.
    quiet: V,
}

impl<V: Word> Threshold<V> {
    fn new(sum: Sum<V>, fires: Fires, threshold: &Number, bipolar: bool) -> Option<Self> {
        Some(Self { firing: sum.form.firing(fires, threshold)?, sum, quiet: V::from(-i16::from(bipolar)) })
    }
}

impl<V: Word> Unit<V> for Threshold<V> {
    fn fire<W: Word>(&self, store: &[W], values: &mut [V])
    where
        V: Holds<W>,
    {
        self.sum.numerators(store, values);
        for value in values {
            *value = if self.firing.contains(value) { V::from(true) } else { self.quiet.clone() };
        }
    }

    fn level<W: Word>(&self, store: &[W]) -> Number
    where
        V: Holds<W>,
    {
        self.sum.value(store)
    }
}

pub struct McCullochPitts<V> {
    excited: Threshold<V>,
    inhibition: Sum<V>,
}

impl<V: Word> Unit<V> for McCullochPitts<V> {
    fn fire<W: Word>(&self, store: &[W], values: &mut [V])
    where
        V: Holds<W>,
    {
        self.excited.fire(store, values);
        for (row, value) in values.iter_mut().enumerate() {
            if self.inhibition.numerator(&store[row..]) > V::zero() {
                *value = V::zero();
            }
        }
    }

    fn level<W: Word>(&self, store: &[W]) -> Number
    where
        V: Holds<W>,
    {
        self.excited.level(store)
    }
}
