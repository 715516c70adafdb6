//! Remembers what short cells became. There are few of them, and they recur, so most need no parsing or scaling.

use std::cell::Cell;

const SLOT_BITS: u32 = 13;
/// Stands for a cell that has to be read. A cell with this very value is simply read each time.
pub const UNKNOWN: i16 = i16::MIN;

pub struct Recent(Box<[Cell<(u64, u32, i16)>; 1 << SLOT_BITS]>);

/// A packed cell, and the number of the conversion that reads it.
pub type Key = (u64, u32);

impl Recent {
    pub fn new() -> Self {
        Self(Box::new([const { Cell::new((0, 0, 0)) }; _]))
    }

    /// The value, or [`UNKNOWN`].
    #[inline]
    pub fn get(&self, key: Key) -> i16 {
        let (cell, conversion, value) = self.slot(key).get();
        if (cell == key.0) & (conversion == key.1) { value } else { UNKNOWN }
    }

    pub fn set(&self, key: Key, value: i16) {
        self.slot(key).set((key.0, key.1, value));
    }

    #[inline]
    fn slot(&self, (cell, conversion): Key) -> &Cell<(u64, u32, i16)> {
        let mixed = (cell ^ u64::from(conversion) << 40).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        &self.0[(mixed >> (u64::BITS - SLOT_BITS)) as usize]
    }
}
