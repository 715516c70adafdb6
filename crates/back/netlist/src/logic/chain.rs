//! Making carry chains, and the inverters that they need.

use nngen_target::Vendor;

use super::{Lit, Logic, Lut, Net, Node};
use crate::Time;
use crate::table::{VARIABLES, majority};

impl Logic {
    pub fn is_carry(&self, lit: Lit) -> bool {
        matches!(self[lit.net()], Node::Carry { .. })
    }

    /// The operands of a carry that starts a chain with three nets, and so needs a cell to feed one of them in.
    pub fn fed_operands(&self, node: &Node) -> Option<[Lit; 3]> {
        match *node {
            Node::Carry { inputs: lits @ [.., carry], .. } if !carry.is_constant() && !self.is_carry(carry) => {
                Some(lits)
            }
            _ => None,
        }
    }

    /// The value as an ordinary net. If it is a carry, this ends its chain.
    pub fn tap(&mut self, lit: Lit) -> Lit {
        let tap = self.lut_in(None, &[lit], |tables| tables[0]);
        if self.has_mux_chains() {
            self.polarity.tie(tap, lit);
        }
        tap
    }

    /// The majority of the three, in the chain of `carry` if that is a carry and its stage has time, or else in a new
    /// chain no earlier than `stage`.
    pub fn carry(&mut self, a: Lit, b: Lit, carry: Lit, stage: u32) -> Lit {
        if a.net() == b.net() {
            return if a == b { a } else { carry };
        }
        match self.chain_cell([a, b, carry], false, stage) {
            Ok(cell) => cell.lit(),
            Err(lits) => self.lut(lits, |[a, b, c]| majority(a, b, c)),
        }
    }

    /// The sum and the carry of a full adder in one cell of a chain, placed as for [`Logic::carry`].
    pub fn chain_adder(&mut self, a: Lit, b: Lit, carry: Lit, stage: u32) -> (Lit, Lit) {
        match self.chain_cell([a, b, carry], false, stage) {
            Ok(cell) => (self.chain_sum(cell), cell.lit()),
            Err(lits) => (self.lut(lits, |[a, b, c]| a ^ b ^ c), self.lut(lits, |[a, b, c]| majority(a, b, c))),
        }
    }

    /// The sums and carries of a chain that adds the first three literals, and then two more in each column. Each adder
    /// comes with its inputs.
    pub fn ripple(&mut self, mut lits: Vec<Lit>) -> Vec<([Lit; 3], Lit, Lit)> {
        self.align(&mut lits);
        let stage = self.chain_stage(&lits);
        let mut carry = lits.remove(2);
        let add = |pair: &[Lit]| {
            let (sum, next) = self.chain_adder(pair[0], pair[1], carry, stage);
            ([pair[0], pair[1], std::mem::replace(&mut carry, next)], sum, next)
        };
        lits.chunks(2).map(add).collect()
    }

    /// The sum of a cell that has just been made.
    pub(super) fn chain_sum(&mut self, cell: Net) -> Lit {
        let inputs = self[cell].as_carry().expect("a chain's cell is a carry");
        let sum = self.lut_in(Some(cell), &inputs, |t| t[0] ^ t[1] ^ t[2]);
        if self.has_mux_chains() {
            self.polarity.tie(sum, cell.lit());
        }
        sum
    }

    /// The first stage with time for a whole chain that takes these operands, two in each cell.
    pub fn chain_stage(&self, operands: &[Lit]) -> u32 {
        let end = |(at, &lit): (usize, &Lit)| {
            let delay = self.timing.operand() + (operands.len() - at) as u32 / 2 * self.timing.link();
            self.timing.after(self.time(lit), delay.min(self.timing.budget)).stage
        };
        operands.iter().enumerate().map(end).max().unwrap_or(0)
    }

    /// The literal, or its inverter if there is one, as an operand to add to `carry`, and to the `first` if it is the second.
    pub fn as_operand(&self, lit: Lit, carry: Lit, first: Option<Lit>) -> Option<Lit> {
        let others = match (self.vendor(), first) {
            (Vendor::Ice40, Some(first)) => &[carry, first][..],
            (Vendor::Ice40 | Vendor::Gowin | Vendor::Xilinx, None) => &[carry],
            (Vendor::Ecp5, _) | (Vendor::Gowin | Vendor::Xilinx, Some(_)) => &[],
        };
        let agrees = |lit: &Lit| others.iter().all(|&other| self.polarity.agree(*lit, other));
        Some(lit).filter(agrees).or_else(|| self.inverter(lit).filter(agrees))
    }

    /// Passes the fewest literals through inverters so that all can be operands of one chain, and ties them so.
    /// A chain of multiplexers needs none of that, since its LUTs can invert.
    pub fn align(&mut self, lits: &mut [Lit]) {
        if self.has_mux_chains() {
            return;
        }
        let price = |lit: Lit| match self.inverter(lit) {
            _ if self.is_carry(lit) => 1 << 20,
            Some(_) => 1,
            None => 16,
        };
        for at in self.polarity.cheapest_to_invert(lits, price) {
            lits[at] = self.invert(lits[at]);
        }
        let mut wires = lits.iter().filter(|lit| !lit.is_constant());
        if let Some(&first) = wires.next() {
            wires.for_each(|&lit| self.polarity.tie(first, lit));
        }
    }

    /// Gives a cell's inputs the polarities that it needs. In a chain of multiplexers, only the first operand has to lie
    /// like the carry, to reach the multiplexer past the LUT. Only a Gowin ALU has no other way.
    fn orient(&mut self, lits: &mut [Lit; 3], may_swap: bool) {
        match self.vendor() {
            Vendor::Ice40 => self.align(lits),
            Vendor::Ecp5 => {}
            Vendor::Gowin | Vendor::Xilinx if lits.iter().any(|lit| lit.is_constant()) && !self.is_carry(lits[2]) => {}
            Vendor::Gowin | Vendor::Xilinx if lits[0].is_constant() || lits[1].is_constant() => {}
            vendor @ (Vendor::Gowin | Vendor::Xilinx) => {
                if may_swap && !self.polarity.agree(lits[0], lits[2]) {
                    lits.swap(0, 1);
                }
                if vendor == Vendor::Gowin && !self.polarity.agree(lits[0], lits[2]) {
                    lits[0] = self.invert(lits[0]);
                }
                self.polarity.tie(lits[0], lits[2]);
            }
        }
    }

    /// The literal's value on a wire of the other polarity, if that has been made.
    pub fn inverter(&self, lit: Lit) -> Option<Lit> {
        self.known.get(&copy(lit.net())).map(|net| net.lit() ^ lit.is_inverted())
    }

    pub(super) fn invert(&mut self, lit: Lit) -> Lit {
        let inverter = self.lut_node(copy(lit.net())).lit();
        self.polarity.tie(inverter, !lit.net().lit());
        inverter ^ lit.is_inverted()
    }

    /// A new carry, or the three as ordinary nets if they are not distinct. One net on both operands of a carry would
    /// stall nextpnr's router.
    pub(super) fn chain_cell(&mut self, mut lits: [Lit; 3], absorbs: bool, stage: u32) -> Result<Net, [Lit; 3]> {
        let repeats = |[a, b, c]: [Lit; 3]| a.net() == b.net() || a.net() == c.net() || b.net() == c.net();
        if !repeats(lits) {
            self.orient(&mut lits, !absorbs);
            let has_time = self.ready(&Node::Carry { inputs: lits, absorbs }).stage == self.time(lits[2]).stage;
            if self.is_carry(lits[2]) && !has_time {
                lits[2] = self.tap(lits[2]);
                self.orient(&mut lits, !absorbs);
            }
        }
        if repeats(lits) {
            return Err([lits[0], lits[1], self.tap(lits[2])]);
        }
        // A constant is best as the carry-in of a new chain, which then needs no cell to feed it.
        let is_link = self.is_carry(lits[2]);
        lits[..if is_link { 2 } else { 3 }].sort_by_key(|lit| lit.is_constant());
        let node = Node::Carry { inputs: lits, absorbs };
        let earliest =
            Time { stage: if is_link { 0 } else { stage }, delay: self.delay(self.timing, lits[0].net(), &node) };
        let time = self.ready(&node).max(earliest);
        let cell = self.add(node, time);
        self.polarity.tie(cell.lit(), if lits[2].is_constant() { lits[0] } else { lits[2] });
        Ok(cell)
    }
}

fn copy(net: Net) -> Lut {
    Lut { inputs: [net].into_iter().collect(), table: VARIABLES[0], cell: None }
}
