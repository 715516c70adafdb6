//! The memory in which a block of rows is computed.

use std::ops::{Deref, DerefMut};

use crate::word::{SIDE, Tile, Word};

const CACHE_LINE: usize = 64;

/// Values that start on a cache line, so that vector loads do not straddle two.
pub struct Store<W> {
    values: Vec<W>,
    start: usize,
}

impl<W: Word> Store<W> {
    pub fn new(size: usize) -> Self {
        let mut values = vec![W::zero(); size + CACHE_LINE];
        let start = values.as_ptr().addr().wrapping_neg() % CACHE_LINE / size_of::<W>();
        values.truncate(start + size);
        Self { values, start }
    }

    /// Copies in rows of `width` values, each column to the places from `start(column)` on.
    pub fn fill_columns<T: Word>(&mut self, rows: &[T], width: usize, start: impl Fn(usize) -> usize) {
        let store = &mut **self;
        let narrow = |value: &T| value.convert::<W>().expect("an input fits its type");
        let height = rows.len().checked_div(width).unwrap_or(0);
        if width < SIDE || height < SIDE {
            for (row, values) in rows.chunks_exact(width.max(1)).enumerate() {
                values.iter().enumerate().for_each(|(column, value)| store[start(column) + row] = narrow(value));
            }
            return;
        }
        // The last tile in each direction overlaps the one before.
        let corners = |length: usize| (0..length).step_by(SIDE).map(move |corner| corner.min(length - SIDE));
        for left in corners(width) {
            let starts: [usize; SIDE] = std::array::from_fn(|column| start(left + column));
            for top in corners(height) {
                let mut tile: Tile<W> = std::array::repeat(std::array::repeat(W::zero()));
                for (row, narrowed) in tile.iter_mut().enumerate() {
                    let values = &rows[(top + row) * width + left..][..SIDE];
                    narrowed.iter_mut().zip(values).for_each(|(narrowed, value)| *narrowed = narrow(value));
                }
                for (start, column) in starts.iter().zip(&W::transpose(tile)) {
                    store[start + top..][..SIDE].clone_from_slice(column);
                }
            }
        }
    }
}

impl<W: Word> Clone for Store<W> {
    fn clone(&self) -> Self {
        let mut copy = Self::new(self.len());
        copy.clone_from_slice(self);
        copy
    }
}

impl<W> Deref for Store<W> {
    type Target = [W];
    fn deref(&self) -> &[W] {
        &self.values[self.start..]
    }
}

impl<W> DerefMut for Store<W> {
    fn deref_mut(&mut self) -> &mut [W] {
        &mut self.values[self.start..]
    }
}
