//! The chains of multiplexers in a netlist, as they lie on the chip.

use nngen_target::Vendor;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{Function, Kind, MuxAdder, Netlist, Wire};

/// Where a chain goes on from the end of another, with which it has nothing else to do.
#[derive(Clone, Copy, Debug)]
pub struct Joint {
    /// The other's last carry.
    pub after: Wire,
    /// Whether one place both ends the other and feeds this one.
    pub is_one_place: bool,
}

/// Adders that each take the carry of the one before.
#[derive(Default)]
pub(crate) struct Chain {
    /// Each with its carry.
    pub adders: Vec<(Wire, MuxAdder)>,
    /// The last carry as an ordinary wire, unless the last adder gives it as its sum.
    pub tap: Option<Wire>,
}

impl Chain {
    fn last(&self) -> Wire {
        self.adders[self.adders.len() - 1].0
    }

    /// Adds a place that passes nothing on. Its sum is the tap, and its carry is `next`, on the wire before `cell`.
    fn seal(&mut self, cell: Wire, next: Wire) -> Wire {
        let Wire::Net(net, _) = cell else { unreachable!("a chain's cells drive nets") };
        let [propagate, generate] = [Wire::Constant(false), next].map(|wire| Function::literal(wire, false));
        let adder = MuxAdder { propagate, generate, carry_in: self.last(), sum: self.tap.take() };
        self.adders.push((Wire::Feed(net), adder));
        Wire::Feed(net)
    }

    fn end_in_a_sum(&mut self) {
        if let Some(tap) = self.tap {
            self.seal(tap, Wire::Constant(false));
        }
    }

    fn append(&mut self, mut other: Chain, joint: Joint) {
        if !joint.is_one_place {
            self.end_in_a_sum();
        }
        let (first, adder) = &mut other.adders[0];
        adder.carry_in = self.seal(*first, adder.carry_in);
        self.adders.append(&mut other.adders);
        self.tap = other.tap;
    }
}

impl Netlist {
    /// Each by its first carry.
    pub(crate) fn chains(&self) -> FxHashMap<Wire, Chain> {
        let mut by_last: FxHashMap<Wire, Chain> = FxHashMap::default();
        for cell in &self.cells {
            if let Kind::Adder(adder) = &cell.kind {
                let mut chain = by_last.remove(&adder.carry_in).unwrap_or_default();
                chain.adders.push((cell.output, (**adder).clone()));
                by_last.insert(cell.output, chain);
            } else if let Kind::Tap(carry) = cell.kind {
                by_last.get_mut(&carry).expect("a tap ends a chain").tap = Some(cell.output);
            }
        }
        let (mut followers, mut chains) = (FxHashMap::default(), FxHashMap::default());
        for chain in by_last.into_values() {
            match self.joints.get(&chain.adders[0].0) {
                Some(&joint) => followers.extend([(joint.after, (chain, joint))]),
                None => chains.extend([(chain.adders[0].0, chain)]),
            }
        }
        let carry_ins: FxHashSet<Wire> = chains.values().map(|chain| chain.adders[0].1.carry_in).collect();
        for chain in chains.values_mut() {
            while let Some((follower, joint)) = followers.remove(&chain.last()) {
                chain.append(follower, joint);
            }
            let is_tap_a_sum = match self.vendor {
                // Half a CCU2C is free after an odd number. A carry-out on another's carry-in would join the two.
                Vendor::Ecp5 => chain.adders.len() % 2 == 1 || chain.tap.is_some_and(|tap| carry_ins.contains(&tap)),
                Vendor::Ice40 | Vendor::Gowin => true,
                Vendor::Xilinx => false,
            };
            if is_tap_a_sum {
                chain.end_in_a_sum();
            }
        }
        chains
    }

    /// Counts the LUTs of a family with chains of multiplexers, as nextpnr packs them.
    pub(crate) fn counted(mut self) -> Self {
        let (chains, mut counts) = (self.chains(), self.cells_by_section.clone());
        let partners: FxHashSet<&Wire> = self.partners.values().collect();
        for cell in &self.cells {
            let places = chains.get(&cell.output).map(|chain| chain.adders.len());
            counts[cell.section as usize] += match (places, self.vendor) {
                // nextpnr puts a CCU2C at each end of every chain.
                (Some(places), Vendor::Ecp5) => places.next_multiple_of(2) + 4,
                // It puts an ALU before every chain, and ALUs come in pairs.
                (Some(places), Vendor::Gowin) => (1 + places).next_multiple_of(2),
                (Some(places), Vendor::Ice40 | Vendor::Xilinx) => places,
                (None, _) => usize::from(cell.as_lut().is_some() && !partners.contains(&cell.output)),
            };
        }
        self.cells_by_section = counts;
        self
    }
}
