//! Pools, and channels that are put together or padded: wherever several values have to be counted in the same steps.

use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::Lowering;
use super::chain::Chain;
use super::lattice::{self, whole};
use super::units::{Reach, Role, Row, Sum, Wire};
use crate::Error;
use crate::flow::{Cell, Line, NodeId, Op, Pooling, Window};

/// Into how many parts a step is cut for values that have no step in common, if they are exact and if they are not.
const EXACT_PARTS: f64 = 1_048_576.0;
const APPROXIMATE_PARTS: f64 = 4.0;

impl Lowering<'_> {
    pub(super) fn pool(
        &mut self,
        id: NodeId,
        operand: NodeId,
        window: &Arc<Window>,
        pooling: Pooling,
    ) -> Result<Row, Error> {
        let (mut value, mut pad_value) = (self.value(operand)?, None);
        if let Pooling::Mean(Some(pad)) = pooling {
            let (mut rows, pad) = self.pad(&[operand], pad)?;
            (value, pad_value) = (rows.remove(0), Some(pad.into()));
        }
        let total = if pooling == Pooling::Total { window.area() as f64 } else { 1.0 };
        let (line, exact) = (value.line.then(Line { unit: total, offset: 0.0 }), value.exact);
        let (kind, weight) = match pooling {
            _ if value.is_constant() => return Ok(Row { line, ..value }),
            Pooling::Max if line.unit < 0.0 => {
                self.values[operand] = Some(self.linear(value.rising(), 0, operand)?);
                return self.pool(id, operand, window, pooling);
            }
            Pooling::Max => (nngen_spec::Pooling::Max, Some(1)),
            Pooling::Mean(_) | Pooling::Total => {
                let mut divisors = window.divisors(pad_value.is_some()).into_iter().map(|divisor| divisor as i64);
                (nngen_spec::Pooling::Average { pad_value }, divisors.try_fold(1, lattice::common_multiple))
            }
        };
        let weight = weight.ok_or_else(|| self.fault(id, "a sum is past the limit of 52 bits"))?;
        let sum = Sum { reach: Reach::Pool(window.clone(), kind), ..value.sum };
        Ok(Row { sum, line, exact }.times(weight))
    }

    /// If the cells are settled values that all go through the same quantizer: those values, and the first one's way.
    pub(super) fn shared_chain(&self, cells: &[Cell]) -> Option<(Vec<Cell>, NodeId, Vec<NodeId>)> {
        let flow = &self.model.flow;
        let history = |cell: &Cell| match *cell {
            Cell::Live(id, _) if flow.places(id) == 1 && cells.len() > 1 => {
                self.history(id).ok().filter(|&(source, _)| self.values[source].is_some())
            }
            Cell::Live(..) | Cell::Known(_) => None,
        };
        let (source, nodes) = history(&cells[0])?;
        let first = Some(Chain { flow, source, nodes: &nodes }).filter(|chain| chain.ops().any(Op::is_step))?;
        first.levels(Line::IDENTITY, (f64::NEG_INFINITY, f64::INFINITY))?;
        let alike = |(source, nodes): (NodeId, Vec<NodeId>)| {
            first.matches(Chain { flow, source, nodes: &nodes }).then_some(Cell::Live(source, 0))
        };
        let sources = cells.iter().map(|cell| alike(history(cell)?)).collect::<Option<_>>()?;
        Some((sources, source, nodes))
    }

    pub(super) fn gather(&mut self, id: NodeId, cells: &[Cell], shape: &[usize]) -> Result<Row, Error> {
        if let Some((sources, source, nodes)) = self.shared_chain(cells) {
            let mut row = self.gather(id, &sources, shape)?;
            let mut chain = Chain { flow: &self.model.flow, source, nodes: &nodes };
            while let Some((head, rest)) = chain.split_after_neuron() {
                (row, chain) = (self.through(row, head)?, rest);
            }
            return self.through(row, chain);
        }
        // Each node or constant once, though it may fill many places.
        let key = |cell: &Cell| match *cell {
            Cell::Known(value) => Err(value.to_bits()),
            Cell::Live(id, _) => Ok(id),
        };
        let keys = cells.iter().map(key).unique().collect_vec();
        let row = |&key: &Result<NodeId, u64>| {
            key.map_or_else(|bits| Ok(Row::constant(f64::from_bits(bits))), |id| self.value(id))
        };
        let rows: Vec<Row> = keys.iter().map(row).try_collect()?;
        if let ([row], true) = (&rows[..], rows[0].is_constant()) {
            return Ok(row.clone());
        }
        let (line, exact) = (common_line(&rows), rows.iter().all(|row| row.exact));
        let wires: Vec<Wire> = rows.into_iter().map(|row| self.onto(row, line, id)).try_collect()?;
        wires.iter().for_each(|&wire| self.units[wire].role.stand_alone());
        let ends = wires.iter().flat_map(|&wire| <[i64; 2]>::from(self.units[wire].range));
        let range = ends.minmax().into_option().unwrap_or_default();
        let wires: FxHashMap<_, _> = keys.into_iter().zip(wires).collect();
        let place = |cell: &Cell| match (*cell, wires[&key(cell)]) {
            (Cell::Live(_, at), wire) if self.units[wire].places() > 1 => (wire, at as usize),
            (_, wire) => (wire, 0),
        };
        let view = Role::View(cells.iter().map(place).collect());
        Ok(Row::wire(self.unit(view, shape.into(), range, self.origin(id)), line, exact))
    }

    /// A wire whose line is this one, for the value of a settled row.
    pub(super) fn onto(&mut self, row: Row, line: Line, id: NodeId) -> Result<Wire, Error> {
        let (factor, bias) = ((row.line.unit / line.unit).round() as i64, line.solve(row.line.offset).round() as i64);
        if let (Some(wire), 1, 0) = (row.as_wire(), factor, bias) {
            return Ok(wire);
        }
        let row = Row { line: Line::plus(bias as f64).then(line), ..row.times(factor) };
        Ok(self.linear(row, bias, id)?.as_wire().expect("it was given one"))
    }

    /// Wires for channels that are padded with a value, and the one integer that stands for it in all of them.
    pub(super) fn pad(&mut self, channels: &[NodeId], pad: f64) -> Result<(Vec<Row>, i64), Error> {
        let rows: Vec<Row> = channels.iter().map(|&id| self.value(id)).try_collect()?;
        let level = |row: &Row| {
            let level = row.line.solve(pad);
            if row.exact { whole(level, level) } else { Some(level.round()) }
        };
        let common = rows.iter().filter(|row| !row.is_constant()).map(level).all_equal_value().ok().flatten();
        let common = common.filter(|level| level.abs() < 1e15);
        let sibling = rows.iter().find(|row| !row.is_constant()).cloned();
        let mut padded = Vec::new();
        for (row, &id) in rows.into_iter().zip(channels) {
            if common.is_some() && !row.is_constant() {
                padded.push(row);
                continue;
            }
            let like = sibling
                .clone()
                .filter(|_| row.is_constant())
                .map(|like| Row { line: Line { offset: pad, ..like.line }, ..like });
            let unit = common_line(&[row.clone(), Row::constant(pad)].into_iter().chain(like).collect_vec()).unit;
            let line = Line { unit, offset: pad - unit * common.unwrap_or(0.0) };
            let (exact, wire) = (row.exact, self.onto(row, line, id)?);
            padded.push(Row::wire(self.spread(wire, id), line, exact));
        }
        Ok((padded, common.unwrap_or(0.0) as i64))
    }

    /// The wire, repeated for each of the node's places if it is a constant.
    pub(super) fn spread(&mut self, wire: Wire, id: NodeId) -> Wire {
        match self.model.flow.places(id) {
            places if places == self.units[wire].places() => wire,
            places => {
                self.unit(Role::View(vec![(wire, 0); places]), vec![places], self.units[wire].range, self.origin(id))
            }
        }
    }
}

/// A line on which all the values of the rows lie, or nearly.
fn common_line(rows: &[Row]) -> Line {
    let wired = || rows.iter().filter(|row| !row.is_constant());
    let first = wired().next().unwrap_or(&rows[0]).line;
    let is_near = |row: &Row| {
        let lead = first.solve(row.line.offset);
        (row.is_constant() || row.line.unit == first.unit)
            && (whole(lead, lead).is_some() || wired().any(|row| !row.exact))
    };
    if wired().next().is_some() && rows.iter().all(is_near) {
        return first;
    }
    let units = wired().map(|row| row.line.unit.abs());
    let spacings = units.clone().chain(rows.iter().map(|row| row.line.offset - first.offset));
    let parts = if rows.iter().all(|row| row.exact) { EXACT_PARTS } else { APPROXIMATE_PARTS };
    let finest = units.reduce(f64::min).unwrap_or_else(|| spacings.clone().map(f64::abs).fold(0.0, f64::max));
    Line { unit: lattice::unit(spacings, 1024.0).unwrap_or(finest / parts), ..first }
}
