//! Takes each sum through the functions that follow it.

use super::chain::Chain;
use super::units::{Reach, Row};
use super::{Lowering, MAX_CHAIN, lattice};
use crate::Error;
use crate::flow::{Kind, Line, NodeId, Op};

impl Lowering<'_> {
    /// Settles, in order, every node that something other than a function of one value reads.
    pub(super) fn settle_operands(&mut self) -> Result<(), Error> {
        let (flow, uses) = (&self.model.flow, &self.model.uses);
        let mut wanted = vec![false; flow.nodes.len()];
        for (_, node) in flow.nodes.iter().enumerate().filter(|&(id, _)| uses[id] > 0) {
            match &node.kind {
                Kind::Gather { cells, .. } if self.shared_chain(cells).is_some() => {}
                Kind::Sum { .. } | Kind::Filter(_) | Kind::Pool(..) | Kind::Gather { .. } => {
                    node.kind.operands().into_iter().for_each(|operand| wanted[operand] = true);
                }
                Kind::Input | Kind::Past { .. } | Kind::Map(..) | Kind::Forest(..) | Kind::Softmax { .. } => {}
            }
        }
        // The past waits for its reader, since the present that it follows often comes between the two.
        for id in (0..flow.nodes.len()).filter(|&id| wanted[id] && !matches!(flow.nodes[id].kind, Kind::Past { .. })) {
            self.reached = id;
            self.value(id)?;
        }
        self.reached = flow.nodes.len();
        Ok(())
    }

    /// A node as a constant, or as a line of one wire.
    pub(super) fn value(&mut self, id: NodeId) -> Result<Row, Error> {
        match self.values[id].clone() {
            Some(value) => Ok(value),
            None => {
                let row = self.row(id)?;
                let row = self.narrowed(row, id)?;
                self.settle(id, row)
            }
        }
    }

    pub(super) fn settle(&mut self, id: NodeId, row: Row) -> Result<Row, Error> {
        let row = self.wired(row, id)?;
        let row = self.observed(row, id);
        Ok(self.values[id].insert(row).clone())
    }

    /// Gives a row that is no constant a wire.
    pub(super) fn wired(&mut self, row: Row, id: NodeId) -> Result<Row, Error> {
        if row.is_constant() || row.as_wire().is_some() {
            return Ok(row);
        }
        // Channels that hold zero as zero can share their padding.
        let has_sum = !matches!(row.sum.reach, Reach::Pool(..)) && self.is_channel(&row.sum);
        let bias = lattice::bias(row.line).filter(|_| has_sum);
        self.linear(row, bias.unwrap_or(0), id)
    }

    /// The functions that lead to a node, from the last sum or settled value before it.
    pub(super) fn history(&self, id: NodeId) -> Result<(NodeId, Vec<NodeId>), Error> {
        let (mut source, mut nodes) = (id, Vec::new());
        while let (None, Some((operand, _))) = (&self.values[source], self.model.flow.map(source)) {
            if nodes.len() == MAX_CHAIN {
                return Err(self.fault(id, format!("past the limit of {MAX_CHAIN} operations between two sums")));
            }
            nodes.push(source);
            source = operand;
        }
        nodes.reverse();
        Ok((source, nodes))
    }

    pub(super) fn row(&mut self, id: NodeId) -> Result<Row, Error> {
        let flow = &self.model.flow;
        let (source, nodes) = self.history(id)?;
        let mut row = match &flow.nodes[source].kind {
            _ if let Some(value) = &self.values[source] => value.clone(),
            Kind::Sum { .. } | Kind::Filter(_) => self.sum(source)?,
            Kind::Pool(operand, window, pooling) => self.pool(source, *operand, window, *pooling)?,
            Kind::Gather { cells, shape } => {
                self.gather(source, cells, shape).and_then(|row| self.settle(source, row))?
            }
            Kind::Past { .. } => self.past(source).and_then(|row| self.settle(source, row))?,
            Kind::Forest(..) => {
                return Err(self
                    .fault(source, "trees are supported only where their class, or all their scores, are the output"));
            }
            Kind::Softmax { .. } => {
                return Err(self.fault(source, "a softmax is supported only at the end of the model, and whole"));
            }
            Kind::Input | Kind::Map(..) => unreachable!("inputs are settled first, and a history passes functions"),
        };
        // Each neuron's result is settled, so that other readers share it.
        let mut chain = Chain { flow, source, nodes: &nodes };
        while let Some((head, rest)) = chain.split_after_neuron() {
            row = self.through(row, head)?;
            (row, chain) = (self.settle(head.end(), row)?, rest);
        }
        self.through(row, chain)
    }

    pub(super) fn through(&mut self, row: Row, chain: Chain) -> Result<Row, Error> {
        let (low, high) = self.range(&row.sum, chain.source)?;
        self.note_rounding(&row, (low, high), chain);
        let result = match chain.ops().next_back() {
            Some(Op::Rescale(rescale)) => self.rescaled(row, chain, rescale)?,
            _ if let Some(quantizer) = chain.quantizer_before_turn() => {
                let (head, rest) = chain.split(quantizer);
                let between = self.through(row, head)?;
                self.through(between, rest)?
            }
            _ => self.finish(row, (low, high), chain)?,
        };
        match result.line {
            Line { unit, offset } if !unit.is_finite() || !offset.is_finite() => {
                Err(self.fault(chain.end(), "a result is infinite"))
            }
            Line { unit, offset } if unit.abs() < 1e-100 => Ok(Row::constant(offset)),
            Line { .. } => Ok(result),
        }
    }

    pub(super) fn finish(&mut self, row: Row, (low, high): (i64, i64), chain: Chain) -> Result<Row, Error> {
        let breaks = chain.breaks(row.line, (low, high)).map_err(|cause| self.fault(chain.end(), cause))?;
        self.check_overflow(chain, breaks.iter().map(|&sum| row.line.at(sum as f64)))?;
        // Where the sum is already approximate, a level for each of its values would only waste cells.
        let levels = || {
            let levels = chain.levels(row.line, (low as f64, high as f64));
            levels.filter(|levels| row.exact || !levels.head.nodes.is_empty())
        };
        let is_constant = row.is_constant() || (low == high && row.as_wire().is_none() && !self.is_channel(&row.sum));
        match chain.line() {
            Some(line) if !is_constant => Ok(row.then(line)),
            None if !is_constant && let Some(levels) = levels() => self.exact(row, chain, levels),
            None if low < high => self.approximate(row, chain),
            _ => Ok(Row { exact: row.exact, ..Row::constant(chain.apply(row.line.at(low as f64))) }),
        }
    }

    /// Refuses a chain in which an integer leaves its type for one of these operands.
    pub(super) fn check_overflow(&self, chain: Chain, operands: impl Iterator<Item = f64>) -> Result<(), Error> {
        for (id, value) in operands.flat_map(|operand| chain.values(operand)) {
            let node = &self.model.flow.nodes[id];
            let is_new = self.values[id].is_none() && !matches!(node.kind, Kind::Input);
            if is_new && node.ty.is_integer() && !node.ty.holds(value) {
                return Err(self.fault(id, format!("a result can be {value}, which overflows its type, {}", node.ty)));
            }
        }
        Ok(())
    }
}
