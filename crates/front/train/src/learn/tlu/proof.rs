//! Proves in integers that no weights fit some examples.

use nngen_spec::Int;
use rustc_hash::FxHashMap;

use crate::learn::lesson::Example;

/// Whether a mix of the examples that fire equals a mix of those that do not, so that no plane lies between them.
pub fn is_inseparable(examples: &[Example]) -> bool {
    let mut equations = FxHashMap::<u32, Vec<Int>>::default();
    for (column, example) in examples.iter().enumerate() {
        for &(input, value) in example.pattern.iter().chain(&[(u32::MAX, 1)]) {
            let equation = equations.entry(input).or_insert_with(|| vec![Int::ZERO; examples.len()]);
            equation[column] = if example.fires { value.into() } else { -Int::from(value) };
        }
    }
    // Gauss-Jordan elimination without fractions, after Bareiss: every pivot so far equals `scale`.
    let mut rows: Vec<_> = equations.into_values().collect();
    let mut scale = Int::ONE;
    for column in 0..examples.len() {
        let Some(found) = (column..rows.len()).find(|&row| !rows[row][column].is_zero()) else {
            // This example is a mix of those before it, and each of their shares must have the other sign.
            return rows.iter().take(column).all(|row| &row[column] * &scale <= Int::ZERO);
        };
        rows.swap(column, found);
        let pivot = std::mem::take(&mut rows[column]);
        for row in rows.iter_mut().filter(|row| !row.is_empty()) {
            for later in column + 1..examples.len() {
                row[later] = (&row[later] * &pivot[column] - &row[column] * &pivot[later]) / &scale;
            }
        }
        scale = pivot[column].clone();
        rows[column] = pivot;
    }
    false
}
