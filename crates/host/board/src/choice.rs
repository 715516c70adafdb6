//! A core and its clock.

use nngen_design::Design;

use crate::Clocking;

#[derive(Clone, Debug)]
pub struct Choice {
    pub design: Design,
    pub clocking: Clocking,
}

impl Choice {
    /// Millions of samples a second.
    pub fn rate(&self) -> f64 {
        self.clocking.mhz() / f64::from(self.design.manifest.interval.max(1))
    }

    pub(crate) fn better(self, other: Self) -> Self {
        let merit = |choice: &Self| (choice.rate(), std::cmp::Reverse(choice.design.manifest.estimated_cells));
        if merit(&other) > merit(&self) { other } else { self }
    }

    /// Whether routing this could show anything that routing the other did not.
    pub(crate) fn differs_from(&self, other: &Self) -> bool {
        let shape = |choice: &Self| {
            let manifest = &choice.design.manifest;
            (choice.clocking, manifest.estimated_cells, manifest.estimated_mhz, manifest.latency, manifest.interval)
        };
        shape(self) != shape(other)
    }
}
