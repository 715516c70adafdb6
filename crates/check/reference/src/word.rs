//! The integer types in which a network can be computed.

use std::ops::{Add, AddAssign, Mul, Shl, Shr, Sub};

use dashu_int::ops::DivEuclid;
use nngen_spec::Int;

/// Runs a loop over words with the processor's widest vector instructions. Only what is inlined into it gains.
#[inline(always)]
pub fn vectorized<W: Word>(work: impl FnOnce()) {
    // Longer words gain nothing, so they are not compiled twice.
    if const { size_of::<W>() <= 8 } { pulp::Arch::new().dispatch(work) } else { work() }
}

/// Rows are turned into columns in squares of this many words.
pub const SIDE: usize = 8;
pub type Tile<W> = [[W; SIDE]; SIDE];

/// A word that holds every value of `W`.
pub trait Holds<W: Word>: Word {
    #[inline(always)]
    fn widen(value: &W) -> Self {
        value.narrow()
    }
}

impl<W: Word> Holds<W> for W {}
impl Holds<i16> for i64 {}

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

    /// The same values, if this is `i16`.
    #[inline(always)]
    fn as_i16(_: &[Self]) -> Option<&[i16]> {
        None
    }

    #[inline]
    fn transpose(tile: Tile<Self>) -> Tile<Self> {
        std::array::from_fn(|column| std::array::from_fn(|row| tile[row][column].clone()))
    }

    /// The value in another type that is known to hold it. Unlike `convert` it has no branch, so it vectorizes.
    fn narrow<To: Word>(&self) -> To;
    /// The low bits of a value.
    fn wrap(value: i128) -> Self;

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
        #[inline(always)]
        fn narrow<To: Word>(&self) -> To {
            To::wrap(*self as i128)
        }
        #[inline(always)]
        fn wrap(value: i128) -> Self {
            value as Self
        }
        fn move_down(values: &mut [Self], by: usize) {
            values.copy_within(by.., 0);
        }
    };
}

impl Word for i16 {
    primitive_methods!();

    #[inline(always)]
    fn as_i16(values: &[Self]) -> Option<&[i16]> {
        Some(values)
    }

    /// Interleaving the upper half of a tile with the lower, three times over, transposes it. Word by word, that would
    /// take longer than a small network does.
    #[cfg(target_arch = "x86_64")]
    #[inline(always)]
    fn transpose(tile: Tile<Self>) -> Tile<Self> {
        let simd = pulp::core_arch::x86::Sse2::try_new().expect("every x86-64 processor has SSE2");
        let interleave = |rows: [_; SIDE]| -> [_; SIDE] {
            std::array::from_fn(|row| match (row % 2, rows[row / 2], rows[row / 2 + SIDE / 2]) {
                (0, upper, lower) => simd._mm_unpacklo_epi16(upper, lower),
                (_, upper, lower) => simd._mm_unpackhi_epi16(upper, lower),
            })
        };
        interleave(interleave(interleave(tile.map(pulp::cast)))).map(pulp::cast)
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
    fn narrow<To: Word>(&self) -> To {
        self.convert().expect("the word holds the value")
    }
    fn wrap(value: i128) -> Self {
        value.into()
    }
    fn move_down(values: &mut [Self], by: usize) {
        values.rotate_left(by);
    }
}
