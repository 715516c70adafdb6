//! Exact decisions about irrational numbers.
//!
//! A value is enclosed between two bounds, which are tightened until both lead to the same answer. That ends,
//! because an irrational number is never on a rational edge, and the rational cases are taken first.

mod entropy;
mod squash;

pub use entropy::Entropy;
pub use squash::Squash;

/// Tries ever more bits of precision until one gives an answer.
fn refine<T>(attempt: impl FnMut(usize) -> Option<T>) -> T {
    (6..).map(|doublings| 1 << doublings).find_map(attempt).expect("the precisions do not run out")
}
