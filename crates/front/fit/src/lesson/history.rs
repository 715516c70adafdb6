//! The registers that a model needs in order to read the past of its inputs.

use itertools::{Itertools, izip};
use nngen_spec::Ref;

use super::Range;
use crate::model::Feature;

/// The share of an input's bits that a model tends to read, and so to keep.
const KEPT: f32 = 0.7;

/// For each port: the next younger one of the same element, and the cells that delay that one to this.
pub struct History(pub Vec<(Option<Feature>, f32)>);

impl History {
    pub fn of(features: &[Ref], ranges: &[Range]) -> Self {
        let mut links = vec![(None, 0.0); features.len()];
        let mut last: Option<Feature> = None;
        for port in (0..features.len()).sorted_by_key(|&port| features[port]) {
            let own = features[port];
            let younger = last.replace(port).filter(|&other| Ref { age: own.age, ..features[other] } == own);
            let samples = own.age - younger.map_or(0, |other| features[other].age);
            links[port] = (younger, samples as f32 * (KEPT * ranges[port].bits() as f32).max(1.0));
        }
        Self(links)
    }

    /// The cells for a model that reads these ports.
    pub fn cells(&self, is_read: &[bool]) -> f32 {
        let mut is_kept = vec![false; self.0.len()];
        for port in (0..self.0.len()).filter(|&port| is_read[port]) {
            let mut next = Some(port);
            while let Some(port) = next.filter(|&port| !is_kept[port]) {
                (is_kept[port], next) = (true, self.0[port].0);
            }
        }
        izip!(&self.0, is_kept).map(|(&(_, cells), is_kept)| if is_kept { cells } else { 0.0 }).sum()
    }
}
