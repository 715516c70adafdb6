//! The integer types in which a network can be computed.

use std::ops::{Add, AddAssign, Mul, Shl, Shr, Sub};

use dashu_int::ops::DivEuclid;
use nngen_spec::Int;

pub const SIDE: usize = 8;
type Tile<W> = [[W; SIDE]; SIDE];

/// An integer type. A network runs in the narrowest one that holds every value met on the way, so none overflows.
pub trait Word:
    Clone
    + Ord
    + Send
    + Sync
    + 'static
    + From<bool>
    + From<i16>
    + Into<Int>
    + Add<Output = Self>
    + AddAssign
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Shl<usize, Output = Self>
    + Shr<usize, Output = Self>
    + DivEuclid<Output = Self>
{
    /// The value, if this type holds it.
    fn fit(value: &Int) -> Option<Self>;
    /// The value, if this type holds it.
    fn fit_small(value: i64) -> Option<Self>;
    /// The value, if 64 bits hold it.
    fn small(&self) -> Option<i64>;
    /// The nearest float.
    fn float(&self) -> f64;
    /// Moves values toward the start, leaving anything at the end.
    fn move_down(values: &mut [Self], by: usize);

    #[inline]
    fn zero() -> Self {
        false.into()
    }

    #[inline]
    fn transpose(tile: Tile<Self>) -> Tile<Self> {
        std::array::from_fn(|column| std::array::from_fn(|row| tile[row][column].clone()))
    }

    /// The value in another type, if that holds it.
    #[inline]
    fn convert<To: Word>(&self) -> Option<To> {
        match self.small() {
            Some(value) => To::fit_small(value),
            None => To::fit(&self.clone().into()),
        }
    }
}

macro_rules! primitive_methods {
    () => {
        fn fit(value: &Int) -> Option<Self> {
            value.try_into().ok()
        }
        #[inline]
        fn fit_small(value: i64) -> Option<Self> {
            value.try_into().ok()
        }
        #[inline]
        fn small(&self) -> Option<i64> {
            (*self).try_into().ok()
        }
        #[inline]
        fn float(&self) -> f64 {
            *self as f64
        }
        fn move_down(values: &mut [Self], by: usize) {
            values.copy_within(by.., 0);
        }
    };
}

impl Word for i16 {
    primitive_methods!();

    /// Interleaving the upper half of a tile with the lower, three times over, transposes it.
    #[cfg(target_arch = "x86_64")]
    #[inline]
    fn transpose(tile: Tile<Self>) -> Tile<Self> {
        use std::arch::x86_64::{__m128i, _mm_unpackhi_epi16, _mm_unpacklo_epi16};
        type Vectors = [__m128i; SIDE];
        // SAFETY: every x86-64 processor has these instructions, and both types are 128 plain bytes.
        unsafe {
            let interleave = |rows: Vectors| -> Vectors {
                std::array::from_fn(|row| match (row % 2, rows[row / 2], rows[row / 2 + SIDE / 2]) {
                    (0, upper, lower) => _mm_unpacklo_epi16(upper, lower),
                    (_, upper, lower) => _mm_unpackhi_epi16(upper, lower),
                })
            };
            let rows = std::mem::transmute::<Tile<i16>, Vectors>(tile);
            std::mem::transmute::<Vectors, Tile<i16>>(interleave(interleave(interleave(rows))))
        }
    }
}

impl Word for i32 {
    primitive_methods!();
}

impl Word for i64 {
    primitive_methods!();
}

impl Word for i128 {
    primitive_methods!();
}

impl Word for Int {
    fn fit(value: &Int) -> Option<Self> {
        Some(value.clone())
    }
    #[inline]
    fn fit_small(value: i64) -> Option<Self> {
        Some(value.into())
    }
    #[inline]
    fn small(&self) -> Option<i64> {
        self.try_into().ok()
    }
    #[inline]
    fn float(&self) -> f64 {
        self.to_f64().value()
    }
    fn move_down(values: &mut [Self], by: usize) {
        values.rotate_left(by);
    }
}
