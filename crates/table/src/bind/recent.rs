//! Remembers what short cells became. There are few of them, and they recur, so most need no parsing or scaling.

use std::cell::Cell;

const SLOT_BITS: u32 = 13;

pub struct Recent(Vec<Cell<(Key, i32)>>);

/// A cell's bytes, and the number of the conversion that reads it.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Key(u64, u32);

impl Key {
    #[inline]
    pub fn new(cell: &[u8], conversion: u32) -> Option<Self> {
        // The leading 1 marks the length, and keeps every key apart from an empty slot.
        (cell.len() < 8).then(|| Self(cell.iter().fold(1, |key, &byte| key << 8 | u64::from(byte)), conversion))
    }
}

impl Recent {
    pub fn new() -> Self {
        Self(vec![Cell::default(); 1 << SLOT_BITS])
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
    fn slot(&self, Key(cell, conversion): Key) -> &Cell<(Key, i32)> {
        let mixed = (cell ^ u64::from(conversion) << 40).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        &self.0[(mixed >> (u64::BITS - SLOT_BITS)) as usize]
    }
}
