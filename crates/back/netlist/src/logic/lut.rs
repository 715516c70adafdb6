//! Making LUTs, and filling their spare inputs.

use arrayvec::ArrayVec;

use super::{Lit, Logic, Lut, Net, Node};
use crate::table::{self, Table, VARIABLES};

/// The inputs of a LUT in the making.
#[derive(Clone, Debug)]
pub(super) struct Support(pub ArrayVec<Net, 4>);

impl Support {
    /// The nets, unless there are more than four different ones.
    pub fn of(nets: impl IntoIterator<Item = Net>) -> Option<Self> {
        let mut support = ArrayVec::<Net, 4>::new();
        for net in nets {
            if net != Lit::ZERO.net() && !support.contains(&net) {
                support.try_push(net).ok()?;
            }
        }
        support.sort_unstable();
        Some(Self(support))
    }

    pub fn table(&self, lit: Lit) -> Table {
        let variable = self.0.iter().position(|&net| net == lit.net());
        variable.map_or(0, |at| VARIABLES[at]) ^ table::constant(lit.is_inverted())
    }

    /// The LUT's function, given the table of each of its inputs.
    pub fn apply(lut: &Lut, input: impl Fn(Net) -> Table) -> Table {
        table::compose(lut.table, &lut.inputs.iter().map(|&net| input(net)).collect::<ArrayVec<_, 4>>())
    }

    /// The LUT for a table over these nets, without those that it ignores.
    pub fn lut(&self, table: Table, cell: Option<Net>) -> Lut {
        let (inputs, table) = table::reduce(&self.0, table);
        Lut { inputs, table, cell }
    }
}

impl Logic {
    /// A function of up to four literals, none of them a carry.
    pub fn lut<const N: usize>(&mut self, lits: [Lit; N], function: impl FnOnce([Table; N]) -> Table) -> Lit {
        self.lut_of(&lits, |tables| function(std::array::from_fn(|at| tables[at])))
    }

    pub fn lut_of(&mut self, lits: &[Lit], function: impl FnOnce(&[Table]) -> Table) -> Lit {
        self.lut_in(None, lits, function)
    }

    /// How many more inputs the LUT that drives the literal could take; none if no LUT does.
    pub fn room(&self, lit: Lit) -> usize {
        let lut = self[lit.net()].as_lut().filter(|lut| self.can_change(lut));
        lut.map_or(0, |lut| self.spare_pins(&lut.inputs, lut.cell).unwrap_or(0))
    }

    /// Combines the literal with each of the others in the spare inputs of its own LUT, which must have
    /// [room](Logic::room). If that LUT is part of a chain, nothing else may read it.
    pub fn widen(&mut self, lit: Lit, others: &[Lit], combine: impl Fn(Table, Table) -> Table) -> Lit {
        self.widen_to(lit, others, |own, others| others.iter().copied().fold(own, combine))
    }

    /// As [`Logic::widen`], for any function of the literal and the others.
    pub fn widen_to(&mut self, lit: Lit, others: &[Lit], function: impl FnOnce(Table, &[Table]) -> Table) -> Lit {
        let lut = self[lit.net()].as_lut().expect("only a LUT has room");
        let nets = lut.inputs.iter().copied().chain(others.iter().map(|other| other.net()));
        let support = Support::of(nets).expect("the LUT has room");
        let own = Support::apply(lut, |net| support.table(net.lit())) ^ table::constant(lit.is_inverted());
        let table = function(own, &others.iter().map(|&other| support.table(other)).collect::<ArrayVec<_, 3>>());
        let (widened, fresh) = (support.lut(table, lut.cell), self.mark().next_net());
        let result = self.intern(widened);
        if result.net() == fresh {
            self.origins[fresh.index()] = self.origin(lit.net());
        }
        result
    }

    /// The same value from a LUT that does the work of those that it reads, as far as its inputs allow.
    pub fn fuse(&mut self, lit: Lit) -> Lit {
        let Some(mut lut) = self[lit.net()].as_lut().filter(|lut| self.is_free(lut)).cloned() else { return lit };
        while let Some(wider) = lut.inputs.iter().rev().find_map(|&input| {
            self[input].as_lut().filter(|inner| self.is_free(inner)).and_then(|inner| inline(&lut, input, inner))
        }) {
            lut = wider;
        }
        self.intern(lut) ^ lit.is_inverted()
    }

    /// Whether the LUT can go in any cell.
    pub fn is_free(&self, lut: &Lut) -> bool {
        lut.cell.is_none() && self.carry_input(lut).is_none()
    }

    /// Whether the LUT is a real one. After a chain of multiplexers, it stands for a fixed XOR.
    pub(super) fn can_change(&self, lut: &Lut) -> bool {
        !self.has_mux_chains() || self.is_free(lut)
    }

    /// The carry that the LUT reads.
    pub fn carry_input(&self, lut: &Lut) -> Option<Net> {
        lut.inputs.iter().copied().find(|net| self.is_carry(net.lit()))
    }

    /// The pins left for a LUT with these inputs, or `None` if they do not fit. A carry in the same cell takes a pin
    /// for each operand, and one for a carry-in that is not constant.
    pub(super) fn spare_pins(&self, inputs: &[Net], cell: Option<Net>) -> Option<usize> {
        let Some(operands) = cell.and_then(|cell| self[cell].as_carry()) else { return Some(4 - inputs.len()) };
        let others = inputs.iter().filter(|&&net| operands.iter().all(|operand| operand.net() != net)).count();
        (1 + usize::from(operands[2].is_constant())).checked_sub(others)
    }

    pub(super) fn lut_in(&mut self, cell: Option<Net>, lits: &[Lit], function: impl FnOnce(&[Table]) -> Table) -> Lit {
        let support = Support::of(lits.iter().map(|lit| lit.net())).expect("a LUT has four inputs");
        let tables: ArrayVec<Table, 4> = lits.iter().map(|&lit| support.table(lit)).collect();
        self.intern(support.lut(function(&tables), cell))
    }

    fn intern(&mut self, mut lut: Lut) -> Lit {
        let inverted = lut.table & 1 == 1;
        lut.table ^= table::constant(inverted);
        let lit = match lut.inputs[..] {
            [] => Lit::ZERO,
            [net] if !self.is_carry(net.lit()) => net.lit(),
            _ => self.lut_node(lut).lit(),
        };
        lit ^ inverted
    }

    pub(super) fn lut_node(&mut self, lut: Lut) -> Net {
        if let Some(&net) = self.known.get(&lut) {
            return net;
        }
        let node = Node::Lut(lut.clone());
        let mut time = self.ready(&node);
        if let Some(cell) = lut.cell {
            // A LUT shares the stage of its cell's carry.
            let is_fed = self.has_mux_chains() && self.fed_operands(&self[cell]).is_some();
            let delay = if is_fed { self.timing.operand() } else { self.timing.lut() };
            time = time.max(crate::Time { delay, ..self.time(cell.lit()) });
        }
        let net = self.add(node, time);
        if lut.cell.is_none() {
            self.known.insert(lut, net);
        }
        net
    }
}

/// `outer` with its input `net` computed by `inner`, if four inputs are enough for that.
pub(super) fn inline(outer: &Lut, net: Net, inner: &Lut) -> Option<Lut> {
    let support = Support::of(outer.inputs.iter().filter(|&&input| input != net).chain(&inner.inputs).copied())?;
    let value = Support::apply(inner, |input| support.table(input.lit()));
    let table = Support::apply(outer, |input| if input == net { value } else { support.table(input.lit()) });
    Some(support.lut(table, outer.cell.or(inner.cell)))
}
