//! The types of an array's elements.

use std::fmt::Display;

pub trait Number: Copy + Display + Send + Sync {
    /// The value, if it is whole and 64 bits hold it.
    fn whole(self) -> Option<i64>;

    /// The value in 16 bits, and bits that are all low only if that is exact. Nothing branches, so a loop over this
    /// uses vector instructions.
    fn narrow(self) -> (i16, u32);
}

macro_rules! integers {
    ($($ty:ty),*) => {$(
        impl Number for $ty {
            fn whole(self) -> Option<i64> {
                i128::from(self).try_into().ok()
            }

            #[inline(always)]
            fn narrow(self) -> (i16, u32) {
                let beyond = (self as u64).wrapping_add(if <$ty>::MIN == 0 { 0 } else { 1 << 15 });
                let beyond = beyond >> if <$ty>::MIN == 0 { 15 } else { 16 };
                (self as i16, beyond as u32 | (beyond >> 32) as u32)
            }
        }
    )*};
}
integers!(u8, i8, u16, i16, u32, i32, u64, i64);

macro_rules! floats {
    ($($ty:ty),*) => {$(
        impl Number for $ty {
            fn whole(self) -> Option<i64> {
                i64::try_from(self as i128).ok().filter(|&whole| whole as $ty == self)
            }

            #[inline(always)]
            fn narrow(self) -> (i16, u32) {
                // Adding this leaves a small whole number in the lowest bits, without the slow saturating cast.
                const SHIFTER: $ty = (3_u64 << (<$ty>::MANTISSA_DIGITS - 2)) as $ty;
                let narrow = (self + SHIFTER).to_bits() as i16;
                (narrow, u32::from(<$ty>::from(narrow) != self))
            }
        }
    )*};
}
floats!(f32, f64);
