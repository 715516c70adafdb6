//! One column's work within one stage, and the moves that it can make.

use std::cmp::Reverse;

use itertools::Itertools;
use nngen_netlist::{Lit, Logic};
use nngen_target::Vendor;

use super::pool::{Operands, Pool};
use crate::adder::{Adder, Bit};
use crate::total::Step;

/// How many of the arriving chains are tried for each adder, so that a tall column takes linear time.
const CHAINS_TRIED: usize = 4;
/// How many LUTs each of those tries to absorb.
const LUTS_TRIED: usize = 4;

pub struct Column<'a> {
    pub logic: &'a mut Logic,
    pub steps: &'a mut Vec<Step>,
    /// The bits of each higher column.
    pub above: &'a mut [Vec<Bit>],
    pub index: usize,
    pub stage: u32,
    pub pool: Pool,
    /// The carries of the chains that arrive, and of those that go on.
    pub arriving: Vec<Lit>,
    pub leaving: Vec<Lit>,
    /// The third input of the column's half adder, until an adder takes it.
    pub constant: Option<Bit>,
    pub may_chain: bool,
    /// Nothing reads the sum of the last adder that this stage can make.
    pub drops_last_sum: bool,
}

#[derive(Clone, Copy, Debug)]
pub enum Move {
    /// An adder in the next cell of an arriving chain.
    ExtendChain(Operands),
    /// The same, in a cell that absorbs the LUT of one operand.
    AbsorbLut,
    /// Two adders: the next cell of an arriving chain absorbs the sum of the other.
    AbsorbAdder,
    /// No adder: the earliest arriving carry becomes an ordinary bit.
    EndChain,
    /// An adder in the first cell of a chain. Unless `at_any_price`, its carry-in must take no cell.
    StartChain { at_any_price: bool },
    /// An adder whose sum is formed in the spare inputs of its operands' LUTs.
    OneLut,
    /// An adder of a LUT for the sum and one for the carry.
    TwoLuts,
    /// The last adder, if only its carry is needed, in the spare inputs of an operand's LUT.
    CarryInSpares,
}

impl Column<'_> {
    /// How many adders the bits that are ready still need.
    pub fn adders(&self) -> usize {
        (self.height() + usize::from(self.constant.is_some())).saturating_sub(1) / 2
    }

    /// About how many adders the next column will have in this stage, unless it is the top one.
    pub fn next_adders(&self) -> f32 {
        let [next, _, ..] = &self.above[..] else { return 0.0 };
        let ready = next.iter().filter(|bit| self.logic.time(bit.lit).stage <= self.stage).count();
        (ready + self.adders()) as f32 / 2.0
    }

    /// Whether the one adder that is left only has to give a carry.
    pub fn needs_only_carry(&self) -> bool {
        self.drops_last_sum && self.adders() == 1
    }

    /// Makes the first move that applies and is possible, again and again until the column is done or none is.
    pub fn repeat<const N: usize>(&mut self, moves: impl Fn(&Self) -> [(Move, bool); N]) {
        while self.adders() > 0 {
            // Until now the constant was kept back, to be the carry-in of a new chain.
            if let Some(constant) = self.constant.filter(|_| self.height() == 2) {
                self.constant = None;
                self.pool.push(self.logic, constant);
            }
            if !moves(self).into_iter().any(|(next, applies)| applies && self.make(next)) {
                return;
            }
        }
    }

    /// Ends the latest chains, for which there is no adder, and leaves the rest with the earliest last.
    pub fn end_surplus_chains(&mut self) {
        self.arriving.sort_by_key(|&carry| Reverse(self.logic.time(carry)));
        let surplus = self.arriving.len().saturating_sub(self.adders());
        self.arriving.drain(..surplus).collect_vec().into_iter().for_each(|carry| self.end_chain(carry));
    }

    /// Sets bits aside as the carry-ins of new chains, which from then on count as arriving. The constant is best.
    pub fn open_chains(&mut self, count: usize) {
        for _ in 0..count {
            let earliest = self.pool.earliest().next();
            let Some(bit) = self.constant.take().or_else(|| earliest.inspect(|&bit| self.pool.remove(bit))) else {
                return;
            };
            self.arriving.push(bit.lit);
        }
    }

    pub fn end_chains(&mut self) {
        std::mem::take(&mut self.arriving).into_iter().for_each(|carry| self.end_chain(carry));
    }

    /// Swaps the adder's operands for its results.
    pub fn record(&mut self, operands: &[Bit], adder: Adder, sum: Bit) {
        operands.iter().for_each(|&bit| self.pool.remove(bit));
        self.pool.push(self.logic, sum);
        if self.logic.is_carry(adder.carry) {
            self.leaving.push(adder.carry);
        } else if adder.carry != Lit::ZERO {
            self.above[0].push(Bit::of_new_lut(self.logic, adder.carry));
        }
        self.steps.push(Step { adder, column: self.index, negated: false });
    }

    fn height(&self) -> usize {
        self.pool.len() + self.arriving.len()
    }

    /// Returns whether the move was possible. If not, nothing has changed.
    pub fn make(&mut self, next: Move) -> bool {
        let made = match next {
            Move::ExtendChain(operands) => self.extend_chain(operands),
            Move::AbsorbLut => self.absorb_lut(),
            Move::AbsorbAdder => self.absorb_adder(),
            Move::EndChain => self.arriving.pop().map(|carry| self.end_chain(carry)),
            Move::StartChain { at_any_price } => self.start_chain(at_any_price),
            Move::OneLut => self.one_lut(),
            Move::TwoLuts => self.two_luts(),
            Move::CarryInSpares => self.carry_in_spares(),
        };
        made.is_some()
    }

    fn extend_chain(&mut self, operands: Operands) -> Option<()> {
        let mut earliest = self.arriving.iter().enumerate().rev().take(CHAINS_TRIED);
        let (at, ([a, b], bits)) =
            earliest.find_map(|(at, &carry)| Some((at, self.pool.operands(self.logic, carry, operands)?)))?;
        let carry = self.arriving.remove(at);
        self.chain_adder([a, b, carry], &bits);
        Some(())
    }

    fn absorb_lut(&mut self) -> Option<()> {
        let can_move = |bit: &Bit| self.logic[bit.lit.net()].as_lut().is_some_and(|lut| self.logic.is_free(lut));
        let luts = self.pool.private().filter(can_move).take(LUTS_TRIED).collect_vec();
        let chains = (0..self.arriving.len()).rev().take(CHAINS_TRIED);
        chains.cartesian_product(luts).find_map(|(at, absorbed)| {
            let (first, bit) = self.first_operand(self.arriving[at], &[absorbed])?;
            let adder = self.absorbing([first, absorbed.lit, self.arriving[at]])?;
            self.arriving.remove(at);
            self.record(&[bit, absorbed], adder, Bit::shared(adder.sum));
            Some(())
        })
    }

    fn absorb_adder(&mut self) -> Option<()> {
        let &carry = self.arriving.last()?;
        // A LUT of six inputs absorbs any sum. Others have room for two inputs, so a spare one must take the third.
        let is_wide = self.logic.vendor() == Vendor::Xilinx;
        let widened = if is_wide { None } else { Some(self.pool.fewest_spares()?) };
        let (first, bit) = self.first_operand(carry, widened.as_slice())?;
        let others = if is_wide { self.pool.by_time() } else { self.pool.in_time(self.logic).take(4).collect() };
        let others = others.into_iter().filter(|&other| other != bit && Some(other) != widened);
        let bits: [Bit; 3] = widened.into_iter().chain(others).next_array()?;
        let (mark, lits) = (self.logic.mark(), bits.map(|bit| bit.lit));
        let inner =
            if is_wide { Adder::in_two_luts(self.logic, lits) } else { Adder::with_narrow_sum(self.logic, lits) };
        let is_in_time = self.logic.time(inner.carry).stage <= self.stage;
        let Some(outer) = is_in_time.then(|| self.absorbing([first, inner.sum, carry])).flatten() else {
            self.logic.rewind(mark);
            return None;
        };
        self.arriving.pop();
        self.record(&bits, inner, Bit::shared(inner.sum));
        // The inner carry is the second output of the cell's LUT, so absorbing it elsewhere would save nothing.
        if let Some(shared) = self.above[0].last_mut().filter(|bit| is_wide && bit.lit == inner.carry) {
            shared.is_private = !carry.is_constant() && !self.logic.is_carry(carry);
        }
        self.record(&[bit, Bit::shared(inner.sum)], outer, Bit::shared(outer.sum));
        Some(())
    }

    /// A bit besides those `taken` for a chain's cell to add to `carry` as it is, and the wire to take it from.
    fn first_operand(&self, carry: Lit, taken: &[Bit]) -> Option<(Lit, Bit)> {
        let mut bits =
            self.pool.in_time(self.logic).take(16).filter(|bit| !taken.contains(bit) && !bit.lit.is_constant());
        bits.find_map(|bit| Some((self.logic.as_operand(bit.lit, carry, None)?, bit)))
    }

    /// A cell that absorbs the LUT of its second input, if this stage has time for it.
    fn absorbing(&mut self, inputs: [Lit; 3]) -> Option<Adder> {
        let mark = self.logic.mark();
        let adder = Adder::absorbing(self.logic, inputs, self.stage)?;
        if self.logic.time(adder.carry).stage > self.stage {
            self.logic.rewind(mark);
            return None;
        }
        Some(adder)
    }

    fn start_chain(&mut self, at_any_price: bool) -> Option<()> {
        let free = self.pool.free_carry_ins().chain(self.constant);
        let (carry_in, ([a, b], bits)) = free
            .chain(self.pool.earliest().take(2).filter(|_| at_any_price))
            .find_map(|bit| Some((bit, self.pool.operands(self.logic, bit.lit, Operands::WithoutSpares)?)))?;
        if self.constant.take_if(|constant| *constant == carry_in).is_none() {
            self.pool.remove(carry_in);
        }
        // The LUT that is to share the feeding cell must keep a pin free for the constant beside the fed bit.
        let reads_carry_in = |bit: &&mut Bit| self.logic[bit.lit.net()].reads().contains(&carry_in.lit.net());
        if let Some(reader) = self.above[0].iter_mut().rev().take(8).find(reads_carry_in) {
            reader.is_private = false;
        }
        self.chain_adder([a, b, carry_in.lit], &bits);
        Some(())
    }

    pub fn chain_adder(&mut self, inputs: [Lit; 3], operands: &[Bit]) {
        let adder = Adder::in_chain(self.logic, inputs, self.stage);
        self.record(operands, adder, Bit { is_private: self.logic.is_carry(adder.carry), ..Bit::shared(adder.sum) });
    }

    pub fn end_chain(&mut self, carry: Lit) {
        let end = Bit::shared(carry).as_wire(self.logic);
        self.pool.push(self.logic, end);
    }

    fn carry_in_spares(&mut self) -> Option<()> {
        let bits = self.pool.by_time().into_iter().collect_array::<3>().filter(|_| self.needs_only_carry())?;
        let adder = Adder::with_free_carry(self.logic, bits, self.stage)?;
        self.record(&bits, adder, Bit::shared(adder.sum));
        Some(())
    }

    fn one_lut(&mut self) -> Option<()> {
        let mut triples = self.pool.triples_with_spares();
        let (bits, adder) = triples.find_map(|bits| Some((bits, Adder::in_one_lut(self.logic, bits, self.stage)?)))?;
        self.record(&bits, adder, Bit { is_free_carry_in: true, ..Bit::shared(adder.sum) });
        Some(())
    }

    fn two_luts(&mut self) -> Option<()> {
        let bits = self.pool.in_time(self.logic).next_array::<3>()?;
        let adder = Adder::in_two_luts(self.logic, bits.map(|bit| bit.lit));
        self.record(&bits, adder, Bit::of_new_lut(self.logic, adder.sum));
        Some(())
    }
}
