//! Remembers what short cells became. There are few of them, and they recur, so most need no parsing or scaling.

use std::cell::Cell;

const SLOT_BITS: u32 = 13;

pub struct Recent(Box<[Cell<(Key, i32)>; 1 << SLOT_BITS]>);

/// A packed cell, and the number of the conversion that reads it.
pub type Key = (u64, u32);

impl Recent {
    pub fn new() -> Self {
        Self(Box::new([const { Cell::new(((0, 0), 0)) }; _]))
    }

    #[inline]
    pub fn get(&self, key: Key) -> Option<i32> {
        let (stored, value) = self.slot(key).get();
        (stored == key).then_some(value)
    }

    pub fn set(&self, key: Key, value: i32) {
        self.slot(key).set((key, value));
    }

    #[inline]
    fn slot(&self, (cell, conversion): Key) -> &Cell<(Key, i32)> {
        let mixed = (cell ^ u64::from(conversion) << 40).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        &self.0[(mixed >> (u64::BITS - SLOT_BITS)) as usize]
    }
}
