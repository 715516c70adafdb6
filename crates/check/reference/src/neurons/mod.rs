//! The kinds whose elements each have weights of their own.

mod argmax;
mod discrete;
mod finished;
mod threshold;

use nngen_spec::Number;

pub use self::argmax::Argmax;
pub use self::discrete::Discrete;
pub use self::finished::{dense, score};
pub use self::threshold::{kobylarz_bradley, mcculloch_pitts, tlu};
use crate::form::Form;
use crate::word::{Holds, Word};

/// One element of a neuron. Both methods are given the store from the row in question onward.
pub trait Unit<V>: Send + Sync + 'static {
    /// The form of its value, where that follows from its inputs and not from a type.
    fn open_form(&self) -> Option<&Form> {
        None
    }
    /// Computes consecutive rows, as numerators of its form.
    fn fire<W: Word>(&self, store: &[W], values: &mut [V])
    where
        V: Holds<W>;
    /// The quantity that decides the value.
    fn level<W: Word>(&self, store: &[W]) -> Number
    where
        V: Holds<W>;
}
