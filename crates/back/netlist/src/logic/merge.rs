//! Removes each LUT whose readers can do its work in their spare inputs.

use rustc_hash::FxHashSet;

use super::lut::inline;
use super::{Logic, Lut, Net, Node};

impl Logic {
    /// Every net keeps its value and its stage. This ends the construction.
    pub fn merge(&mut self) {
        self.known.clear();
        while self.merge_once() {}
    }

    fn merge_once(&mut self) -> bool {
        let live = self.live();
        let mut readers: Vec<Vec<Net>> = vec![Vec::new(); self.nodes.len()];
        for net in self.nets().filter(|net| live[net.index()]) {
            if let Node::Lut(lut) = &mut self.nodes[net.index()] {
                lut.cell = lut.cell.filter(|cell| live[cell.index()]);
            }
            self[net].reads().iter().for_each(|input| readers[input.index()].push(net));
        }
        self.outputs.iter().for_each(|output| readers[output.net().index()].push(Net(0)));
        // An absorbed LUT must keep the inputs that its cell was fitted to.
        let absorbed: FxHashSet<Net> =
            self.nodes.iter().zip(&live).filter_map(|(node, &live)| node.absorbed().filter(|_| live)).collect();
        let mut changed = false;
        for net in self.nets().filter(|net| live[net.index()]) {
            if readers[net.index()].iter().any(|reader| absorbed.contains(reader)) {
                continue;
            }
            let Some(merged) = self.merged_readers(net, &readers[net.index()]) else { continue };
            for (reader, lut) in std::mem::take(&mut readers[net.index()]).into_iter().zip(merged) {
                self.nodes[reader.index()] = Node::Lut(lut);
            }
            changed = true;
        }
        changed
    }

    /// What each reader becomes without the net. Inputs come first, so no reader list is stale when its turn comes.
    fn merged_readers(&self, net: Net, readers: &[Net]) -> Option<Vec<Lut>> {
        let inner = self[net].as_lut().filter(|inner| self.can_change(inner))?;
        let is_free = self.is_free(inner);
        if readers.is_empty() || !is_free && readers.len() > 1 {
            return None;
        }
        let merge = |&reader: &Net| {
            let outer = self[reader].as_lut().filter(|outer| outer.inputs.contains(&net) && self.can_change(outer))?;
            let in_step = self.time(reader.lit()).stage == self.time(net.lit()).stage;
            let merged = inline(outer, net, inner).filter(|_| in_step && (is_free || self.is_free(outer)))?;
            self.spare_pins(&merged.inputs, merged.cell).map(|_| merged)
        };
        readers.iter().map(merge).collect()
    }
}
