//! The distinct values that the inputs take together.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::feature::Feature;
use crate::data::Data;
use crate::learn::Pattern;

pub struct Patterns {
    /// In the order of their first rows.
    pub distinct: Vec<Pattern>,
    /// For each example, an index into `distinct`.
    pub of_example: Vec<u32>,
}

impl Patterns {
    /// A pattern has every feature of the newest sample, then every feature of the one before, and so on.
    pub fn of<'a>(data: &Data, features: impl IntoIterator<Item = &'a Feature>) -> Self {
        let features = features.into_iter().collect_vec();
        let mut numbers = FxHashMap::<Pattern, u32>::default();
        let number = |row| {
            let ages = (0..data.window.length).cartesian_product(&features);
            let values = (0..).zip(ages).map(|(index, (age, feature))| (index, feature.at(data, row - age)));
            let next = numbers.len() as u32;
            *numbers.entry(values.filter(|&(_, value)| value != 0).collect()).or_insert(next)
        };
        let of_example = data.examples.iter().copied().map(number).collect();
        let distinct = numbers.into_iter().sorted_by_key(|&(_, number)| number).map(|(pattern, _)| pattern).collect();
        Self { distinct, of_example }
    }
}
