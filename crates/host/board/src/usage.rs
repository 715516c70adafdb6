//! How much of a part a design takes, as nextpnr counts it.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::Family;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Usage {
    pub cells: usize,
    pub cells_available: usize,
    pub rams: usize,
    pub rams_available: usize,
    #[serde(default)]
    pub multipliers: usize,
    #[serde(default)]
    pub sprams: usize,
}

impl Usage {
    /// Reads lines such as `Info:  ICESTORM_LC:  184/ 5280  3%`.
    pub(crate) fn from_log(log: &str, family: Family) -> Option<Self> {
        let names = family.resources();
        let count = |kind: &str| {
            let (used, rest) = log.split_once(&format!("{kind}:"))?.1.split_once('%')?.0.split_once('/')?;
            Some((used.trim().parse().ok()?, rest.split_whitespace().next()?.parse().ok()?))
        };
        let ((cells, cells_available), (rams, rams_available)) = (count(names.cells)?, count(names.rams)?);
        let [multipliers, sprams] =
            [names.multipliers, "ICESTORM_SPRAM"].map(|kind| count(kind).map_or(0, |(used, _)| used));
        Some(Self { cells, cells_available, rams, rams_available, multipliers, sprams })
    }

    /// Of the cells or of the RAMs, whichever is fuller.
    pub(crate) fn share(&self) -> f64 {
        (self.cells as f64 / self.cells_available as f64).max(self.rams as f64 / self.rams_available as f64)
    }
}

impl fmt::Display for Usage {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { cells, cells_available, rams, rams_available, multipliers, sprams } = *self;
        write!(f, "{cells} of {cells_available} cells, {rams} of {rams_available} block RAMs")?;
        let mut blocks = [(multipliers, "multiplier"), (sprams, "SPRAM")].into_iter().filter(|&(count, _)| count > 0);
        blocks.try_for_each(|(count, kind)| write!(f, ", {}", nngen_spec::counted(count, kind)))
    }
}
