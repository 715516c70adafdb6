//! The types of an array's elements.

use std::fmt::Display;

pub trait Number: Copy + Display + Send + Sync {
    /// The value, if it is whole and 64 bits hold it.
    fn whole(self) -> Option<i64>;

    /// The value in 16 bits, and whether that is exact. Nothing branches, so a loop over this uses vector instructions.
    fn narrow(self) -> (i16, bool);

    /// The same values, if they have 16 bits and a sign.
    fn as_i16(_: &[Self]) -> Option<&[i16]> {
        None
    }
}

macro_rules! integers {
    ($($ty:ty),*) => {$(
        impl Number for $ty {
            fn whole(self) -> Option<i64> {
                i128::from(self).try_into().ok()
            }

            #[inline(always)]
            fn narrow(self) -> (i16, bool) {
                (self as i16, i16::try_from(self).is_ok())
            }
        }
    )*};
}
integers!(u8, i8, u16, u32, i32, u64, i64);

impl Number for i16 {
    fn whole(self) -> Option<i64> {
        Some(self.into())
    }

    fn narrow(self) -> (i16, bool) {
        (self, true)
    }

    fn as_i16(values: &[Self]) -> Option<&[i16]> {
        Some(values)
    }
}

macro_rules! floats {
    ($($ty:ty),*) => {$(
        impl Number for $ty {
            fn whole(self) -> Option<i64> {
                i64::try_from(self as i128).ok().filter(|&whole| whole as $ty == self)
            }

            #[inline(always)]
            fn narrow(self) -> (i16, bool) {
                // Adding this leaves a small whole number in the lowest bits, without the slow saturating cast.
                const SHIFTER: $ty = (3_u64 << (<$ty>::MANTISSA_DIGITS - 2)) as $ty;
                let narrow = (self + SHIFTER).to_bits() as i16;
                (narrow, <$ty>::from(narrow) == self)
            }
        }
    )*};
}
floats!(f32, f64);
