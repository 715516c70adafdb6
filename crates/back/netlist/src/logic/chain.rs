//! Making carry chains, and the inverters that they need.

use super::{Lit, Logic, Lut, Net, Node};
use crate::Time;
use crate::table::{VARIABLES, majority};

impl Logic {
    pub fn is_carry(&self, lit: Lit) -> bool {
        matches!(self[lit.net()], Node::Carry(_))
    }

    /// The operands of a carry that starts a chain with three nets, and so needs a cell to feed one of them in.
    pub fn fed_operands(&self, node: &Node) -> Option<[Lit; 3]> {
        match *node {
            Node::Carry(lits @ [.., carry]) if !carry.is_constant() && !self.is_carry(carry) => Some(lits),
            _ => None,
        }
    }

    /// The value as an ordinary net. If it is a carry, this ends its chain.
    pub fn tap(&mut self, lit: Lit) -> Lit {
        self.lut_in(None, &[lit], |tables| tables[0])
    }

    /// The majority of the three, in the chain of `carry` if that is a carry and its stage has time, or else in a new
    /// chain no earlier than `stage`.
    pub fn carry(&mut self, a: Lit, b: Lit, carry: Lit, stage: u32) -> Lit {
        if a.net() == b.net() {
            return if a == b { a } else { carry };
        }
        match self.chain_cell([a, b, carry], stage) {
            Ok(cell) => cell.lit(),
            Err(lits) => self.lut(lits, |[a, b, c]| majority(a, b, c)),
        }
    }

    /// The sum and the carry of a full adder in one cell of a chain, placed as for [`Logic::carry`].
    pub fn chain_adder(&mut self, a: Lit, b: Lit, carry: Lit, stage: u32) -> (Lit, Lit) {
        match self.chain_cell([a, b, carry], stage) {
            Ok(cell) => {
                let Node::Carry(lits) = self[cell] else { unreachable!("a chain's cell is a carry") };
                (self.lut_in(Some(cell), &lits, |t| t[0] ^ t[1] ^ t[2]), cell.lit())
            }
            Err(lits) => (self.lut(lits, |[a, b, c]| a ^ b ^ c), self.lut(lits, |[a, b, c]| majority(a, b, c))),
        }
    }

    /// The first stage with time for a whole chain that takes these operands, two in each cell.
    pub fn chain_stage(&self, operands: &[Lit]) -> u32 {
        let end = |(at, &lit): (usize, &Lit)| {
            let delay = self.timing.operand() + (operands.len() - at) as u32 / 2 * self.timing.link();
            self.timing.after(self.time(lit), delay.min(self.timing.budget)).stage
        };
        operands.iter().enumerate().map(end).max().unwrap_or(0)
    }

    /// The literal, or its inverter if there is one, as an operand for the same chain as `others`.
    pub fn agreeing(&self, lit: Lit, others: &[Lit]) -> Option<Lit> {
        let agrees = |lit: &Lit| others.iter().all(|&other| self.polarity.agree(*lit, other));
        Some(lit).filter(agrees).or_else(|| self.inverter(lit).filter(agrees))
    }

    /// Passes the fewest literals through inverters so that all can be operands of one chain, and ties them so.
    pub fn align(&mut self, lits: &mut [Lit]) {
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
    fn chain_cell(&mut self, mut lits: [Lit; 3], stage: u32) -> Result<Net, [Lit; 3]> {
        let repeats = |[a, b, c]: [Lit; 3]| a.net() == b.net() || a.net() == c.net() || b.net() == c.net();
        if !repeats(lits) {
            self.align(&mut lits);
            let has_time = self.ready(&Node::Carry(lits)).stage == self.time(lits[2]).stage;
            if self.is_carry(lits[2]) && !has_time {
                lits[2] = self.tap(lits[2]);
                self.align(&mut lits);
            }
        }
        if repeats(lits) {
            return Err([lits[0], lits[1], self.tap(lits[2])]);
        }
        // A constant is best as the carry-in of a new chain, which then needs no cell to feed it.
        let is_link = self.is_carry(lits[2]);
        lits[..if is_link { 2 } else { 3 }].sort_by_key(|lit| lit.is_constant());
        let node = Node::Carry(lits);
        let earliest =
            Time { stage: if is_link { 0 } else { stage }, delay: self.delay(self.timing, lits[0].net(), &node) };
        let time = self.ready(&node).max(earliest);
        let cell = self.add(node, time);
        self.polarity.tie(cell.lit(), lits[0]);
        Ok(cell)
    }
}

fn copy(net: Net) -> Lut {
    Lut { inputs: [net].into_iter().collect(), table: VARIABLES[0], cell: None }
}
