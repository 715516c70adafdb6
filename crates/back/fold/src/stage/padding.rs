//! Where a window's taps lie outside the map.

use itertools::Itertools;
use nngen_rtl::Expr;
use nngen_spec::{Axis, Tap};

/// Whether a tap lies outside, given the number of the window along that axis.
pub fn is_outside(axis: Axis, tap: usize, window: &Expr) -> Expr {
    let inside = (0..axis.windows()).filter(|&window| matches!(axis.taps(window).nth(tap), Some(Tap::Input(_))));
    let Some((first, last)) = inside.minmax().into_option() else { return Expr::truth(true) };
    let is_before = if first == 1 { window.equals(0) } else { window.is_below(first) };
    is_before
        | match axis.windows() - 1 - last {
            0 => Expr::truth(false),
            1 => window.equals(last + 1),
            _ => window.is_above(last),
        }
}
