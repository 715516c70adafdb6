//! A function of two codes as the sum of two tables. TensorFlow Lite's Add is one, whatever its scales.

use itertools::iproduct;

/// Only the order of 256 fractions decides whether a sum carries, so 8 bits stand for fractions of any length.
pub const FRACTION_BITS: usize = 8;

/// Tables with `clamp((first[a] + second[b]) >> FRACTION_BITS) == results[a][b]`, where `low` and `high` are the ends
/// of the clamp.
///
/// Each result bounds the sum of two entries. Those are difference constraints, which Bellman-Ford solves.
pub fn tables(results: &[Vec<i64>], low: i64, high: i64) -> Option<[Vec<i64>; 2]> {
    let (mut first, mut second) = (vec![0; results.len()], vec![0; results[0].len()]);
    for _ in 0..=first.len().min(second.len()) + 1 {
        let mut has_moved = false;
        for (a, b) in iproduct!(0..first.len(), 0..second.len()) {
            let (result, sum) = (results[a][b], first[a] + second[b]);
            let (least, most) = (result << FRACTION_BITS, ((result + 1) << FRACTION_BITS) - 1);
            if result > low && sum < least {
                (first[a], has_moved) = (least - second[b], true);
            } else if result < high && sum > most {
                (second[b], has_moved) = (most - first[a], true);
            }
        }
        if !has_moved {
            return Some([first, second]);
        }
    }
    None
}
