//! How each net of a schedule is read.

use crate::{Logic, Net, Schedule};

pub struct Usage {
    pub readers: Vec<Vec<Net>>,
    /// The pipeline registers after it.
    pub depth: Vec<u32>,
    /// How many cells and ports read it before any of those.
    pub direct: Vec<u32>,
}

impl Usage {
    pub fn of(schedule: &Schedule) -> Self {
        let (logic, nets) = (schedule.logic(), schedule.logic().nets().len());
        let mut usage = Self { readers: vec![Vec::new(); nets], depth: vec![0; nets], direct: vec![0; nets] };
        for net in schedule.nets() {
            for input in logic[net].reads() {
                usage.readers[input.index()].push(net);
                usage.read(input, schedule.stage(net) - schedule.stage(input));
            }
        }
        for net in logic.outputs().iter().filter(|lit| !lit.is_constant()).map(|lit| lit.net()) {
            usage.read(net, schedule.latency() - schedule.stage(net));
        }
        usage
    }

    fn read(&mut self, net: Net, depth: u32) {
        self.depth[net.index()] = self.depth[net.index()].max(depth);
        self.direct[net.index()] += u32::from(depth == 0);
    }

    /// Whether the first pipeline register shares the cell of the net's LUT. A cell has only one output.
    pub fn is_registered(&self, logic: &Logic, net: Net) -> bool {
        logic[net].as_lut().is_some() && self.direct[net.index()] == 0
    }
}
