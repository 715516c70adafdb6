//! Remembers what short cells became. There are few of them, and they recur, so most need no parsing or scaling.

use std::cell::Cell;

const SLOT_BITS: u32 = 13;

#[derive(Clone)]
pub struct Recent(Box<[Cell<(u64, u32, i16)>; 1 << SLOT_BITS]>);

/// A packed cell, and the number of the conversion that reads it.
pub type Key = (u64, u32);

impl Recent {
    pub fn new() -> Self {
        Self(Box::new([const { Cell::new((0, 0, 0)) }; _]))
    }

    /// Fills in the values that it knows, given each one's column and conversion. True if it knows them all.
    #[inline]
    pub fn recall<T: From<i16>>(
        &self,
        places: &[(usize, u32)],
        cells: impl Fn(usize) -> Option<u64>,
        values: &mut [T],
    ) -> bool {
        let (slots, mut is_complete) = (&*self.0, true);
        for (&(column, conversion), value) in places.iter().zip(values) {
            match cells(column).map(|cell| (cell, slots[slot((cell, conversion))].get())) {
                Some((cell, known)) if (cell, conversion) == (known.0, known.1) => *value = known.2.into(),
                _ => is_complete = false,
            }
        }
        is_complete
    }

    pub fn set(&self, key: Key, value: i16) {
        self.0[slot(key)].set((key.0, key.1, value));
    }
}

#[inline]
fn slot((cell, conversion): Key) -> usize {
    let mixed = (cell ^ u64::from(conversion) << 40).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    (mixed >> (u64::BITS - SLOT_BITS)) as usize
}
