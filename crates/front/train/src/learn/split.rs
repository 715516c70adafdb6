//! The best threshold for some values.

use std::cmp::Ordering;

use crate::learn::lesson::Example;

/// The examples with one value.
pub struct Level<T> {
    pub value: T,
    /// The weight of those that should fire, and of those that should not.
    pub on: usize,
    pub off: usize,
}

/// The distinct values, rising.
pub fn levels<T: Copy + PartialOrd>(values: &[T], examples: &[Example]) -> Vec<Level<T>> {
    let level = |(&value, example): (&T, &Example)| {
        let on = if example.fires { example.weight } else { 0 };
        Level { value, on, off: example.weight - on }
    };
    let mut levels: Vec<_> = values.iter().zip(examples).map(level).collect();
    levels.sort_unstable_by(|a, b| a.value.partial_cmp(&b.value).unwrap_or(Ordering::Equal));
    levels.dedup_by(|next, kept| {
        let same = next.value == kept.value;
        if same {
            (kept.on, kept.off) = (kept.on + next.on, kept.off + next.off);
        }
        same
    });
    levels
}

/// A threshold lies above `below` and at most at `above`; either is missing at an end.
pub struct Split<T> {
    pub errors: usize,
    pub below: Option<T>,
    pub above: Option<T>,
}

/// The split with the fewest errors, where the levels after it fire.
pub fn best<'a, T: Copy + 'a>(levels: impl Iterator<Item = &'a Level<T>> + Clone) -> Split<T> {
    let mut errors = levels.clone().map(|level| level.off).sum();
    let mut levels = levels.peekable();
    let mut best = Split { errors, below: None, above: levels.peek().map(|level| level.value) };
    while let Some(level) = levels.next() {
        errors = errors + level.on - level.off;
        if errors < best.errors {
            best = Split { errors, below: Some(level.value), above: levels.peek().map(|level| level.value) };
        }
    }
    best
}
