//! The image: everything that an engine reads from the start of its memory, in the order in which it does.

use nngen_rtl::Bits;

use super::Plan;
use crate::datapath::Datapath;

impl Plan<'_> {
    pub fn image(&self) -> Vec<u8> {
        let (datapath, mut image) = (&self.engine.datapath, Vec::new());
        for job in self.jobs.iter() {
            let kernel = self.kernel(job);
            self.header.write(&mut image, [datapath.header.pack(&Datapath::header(kernel))]);
            if let (Some(lookup), Some(format)) = (&kernel.lookup, &datapath.entries) {
                self.tables.write(&mut image, Datapath::entries(lookup).map(|entry| format.pack(&entry)));
            }
            for group in &job.groups {
                let lines = &kernel.requantizer.lines[group.filters.clone()];
                let parameters =
                    |lane: usize| lines.get(lane).map_or(Bits::ZERO, |line| datapath.parameters(kernel, line));
                self.parameters.write(&mut image, (0..self.lanes).map(parameters));
                let (alphabet, cache) = (self.weights.alphabet(job), self.weights.cache_of(job));
                let below =
                    |higher: Bits, weight: Option<i8>| higher << alphabet.bits() | alphabet.encode(weight.unwrap_or(0));
                let row = |row: usize| {
                    let weights =
                        group.filters.clone().flat_map(|filter| job.weights(&kernel.sums, group, filter, row));
                    weights.rev().fold(Bits::ZERO, below)
                };
                cache.write(&mut image, (0..job.rows()).map(row));
            }
        }
        image
    }
}
