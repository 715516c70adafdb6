//! The last layer: scores with their scale, or a class.

use itertools::Itertools;
use nngen_spec::{Decode, Number, Type};

use super::Lowering;
use super::chain::Chain;
use super::lattice::{self, bias, whole};
use super::ramp::{Ramp, binary_fraction};
use super::units::{Form, Reach, Row, Transfer, Wire};
use crate::flow::{Kind, Line, NodeId};
use crate::goal::{self, Goal, Tail};
use crate::{Error, decimal};

pub struct Output {
    pub name: String,
    pub wires: Vec<Wire>,
    /// Whether the output is the index of the greatest wire, and not the wires.
    pub argmax: bool,
    /// The type that the port must have.
    pub ty: Option<Type>,
    pub lines: Vec<Line>,
    pub decode: Option<Decode>,
}

impl Lowering<'_> {
    pub(super) fn outputs(&mut self, mut names: Vec<String>) -> Result<Vec<Output>, Error> {
        // The last layers come after every operator's.
        let origin = self.model.operators.len();
        match &self.model.goal {
            Goal::Scores { outputs, .. } => {
                let each = names.into_iter().zip(outputs).zip(origin..);
                each.map(|((name, (_, nodes)), origin)| self.scores(name, nodes, origin)).collect()
            }
            Goal::Class { scores, names: class_names, tail, is_own } => {
                let name = names.remove(0);
                let decode = classes(&name, class_names);
                let (wires, argmax) = match scores.len() {
                    1 => (self.scores(name.clone(), scores, origin)?.wires, false),
                    _ => (self.contest(scores, tail, *is_own, origin)?, true),
                };
                Ok(vec![Output { name, wires, argmax, ty: None, lines: vec![Line::IDENTITY], decode }])
            }
        }
    }

    fn scores(&mut self, name: String, nodes: &[NodeId], origin: usize) -> Result<Output, Error> {
        let flow = &self.model.flow;
        let stored = nodes.iter().map(|&id| goal::stored(flow, id).filter(|_| self.model.keeps_types));
        let stored: Option<Vec<NodeId>> = stored.collect();
        let rows: Vec<Row> = match &stored {
            Some(stored) => {
                nodes.iter().zip(stored).map(|(&id, &stored)| self.own_integer(id, stored)).try_collect()?
            }
            None => nodes.iter().map(|&id| self.row(id)).try_collect()?,
        };
        let (wires, lines): (Vec<_>, Vec<_>) = match rows.iter().map(Row::as_wire).collect() {
            Some(wires) => (wires, rows.iter().map(|row| row.line).collect()),
            None => rows.into_iter().zip(nodes).map(|(row, &id)| self.score(row.rising(), id, origin)).try_collect()?,
        };
        let ty = stored.and_then(|stored| flow.nodes[stored[0]].ty.port());
        Ok(Output { name, wires, argmax: false, ty, decode: scaled(&lines), lines })
    }

    /// A score as a line of a wire that holds the integer which the model stores for it.
    fn own_integer(&mut self, score: NodeId, stored: NodeId) -> Result<Row, Error> {
        let (flow, value) = (&self.model.flow, self.value(stored)?);
        let lines = flow.lineage(score).take_while(|&id| id != stored).filter_map(|id| flow.map(id)?.1.line());
        let line = lines.fold(Line::IDENTITY, |later, line| line.then(later));
        Ok(Row::wire(self.onto(value.clone(), Line::IDENTITY, stored)?, line, value.exact))
    }

    fn score(&mut self, row: Row, id: NodeId, origin: usize) -> Result<(Wire, Line), Error> {
        let (bias, line) = bias(row.line).map_or((0, row.line), |bias| (bias, Line { offset: 0.0, ..row.line }));
        let (low, high) = self.range(&row.sum, id)?;
        Ok((self.neuron(row.sum, Transfer::plus(bias, Form::Linear), (low + bias, high + bias), origin), line))
    }

    /// Only the argmax reads such a unit, so its range does not matter.
    fn last_unit(&mut self, row: Row, transfer: Transfer, origin: usize) -> Wire {
        self.neuron(row.sum, transfer, (0, 0), origin)
    }

    /// Wires whose values are in the same order as the scores.
    fn contest(&mut self, scores: &[NodeId], tail: &Tail, is_own: bool, origin: usize) -> Result<Vec<Wire>, Error> {
        let rows = match self.float_scores(scores)? {
            Some(rows) => rows,
            None => scores.iter().map(|&id| self.weighted(id).map(Row::rising)).try_collect()?,
        };
        self.check_tail(scores, &rows, tail, is_own)?;
        let units = rows.iter().filter(|row| !row.is_constant()).map(|row| row.line.unit);
        let factor = |row: &Row, unit: f64| if row.is_constant() { 1.0 } else { (row.line.unit / unit).round() };
        let Some(unit) = lattice::unit(units.clone(), 255.0) else {
            // Each class has a scale of its own, so each takes a multiplication, to all the digits of a float.
            let unit = units.fold(0.0, f64::max) / f64::from(1 << 24);
            let scaled = |row: Row| {
                let scale = factor(&row, unit).max(1.0);
                let bias = binary_fraction((row.line.offset / unit / scale * f64::from(1 << 24)).round() as i128, 24);
                self.last_unit(row, Transfer::Dense(Ramp { scale: decimal::exact(scale), bias }, Form::Linear), origin)
            };
            return Ok(rows.into_iter().map(scaled).collect());
        };
        let biases = ranked(&rows.iter().map(|row| row.line.offset / unit).collect_vec());
        let rows = rows.iter().map(|row| row.clone().times(factor(row, unit) as i64)).collect_vec();
        if let (Some(wires), true) = (rows.iter().map(Row::as_wire).collect(), biases.iter().all_equal()) {
            return Ok(wires);
        }
        let biased = |(row, bias)| self.last_unit(row, Transfer::plus(bias, Form::Linear), origin);
        Ok(rows.into_iter().zip(biases).map(biased).collect())
    }

    /// A node's row, as a sum that has weights to scale.
    fn weighted(&mut self, id: NodeId) -> Result<Row, Error> {
        let row = self.row(id)?;
        if matches!(row.sum.reach, Reach::Pool(..)) { self.wired(row, id) } else { Ok(row) }
    }

    /// Where the last weights are floating-point: all rounded to one step, so that the sums compare as they are.
    fn float_scores(&mut self, scores: &[NodeId]) -> Result<Option<Vec<Row>>, Error> {
        let (mut reals, mut float) = (Vec::new(), None);
        for &id in scores {
            let (source, nodes) = self.history(id)?;
            let line = Chain { flow: &self.model.flow, source, nodes: &nodes }.line();
            let is_sum = matches!(self.model.flow.nodes[source].kind, Kind::Sum { .. } | Kind::Filter(_));
            let (Some(line), None, true) = (line, &self.values[source], is_sum) else { return Ok(None) };
            let real = self.real_row(source)?;
            if self.recover(&real, source).is_none_or(|row| !row.exact) {
                float = Some(source);
            }
            reals.push(real.then(line));
        }
        let Some(id) = float else { return Ok(None) };
        let mut rows = self.quantize(&reals, id)?;
        for Row { line, .. } in &mut rows {
            line.offset = (line.offset / line.unit).round() * line.unit;
        }
        Ok(Some(rows))
    }
}

/// How a class is shown, if its names are more than its index.
pub fn classes(column: &str, names: &Option<Vec<String>>) -> Option<Decode> {
    let is_numbered = |names: &Vec<String>| names.iter().zip(0..).all(|(name, i)| *name == format!("{i}"));
    let classes = names.clone().filter(|names| !is_numbered(names))?;
    Some(Decode::Classes { column: column.into(), classes })
}

/// How scores are shown, if they are more than their ports' integers.
pub fn scaled(lines: &[Line]) -> Option<Decode> {
    let shown = |line: &Line| {
        let scale = decimal::short(line.unit);
        // A value that is zero in the model has to print as zero.
        let offset = bias(*line).map_or_else(|| decimal::short(line.offset), |bias| &scale * Number::from(bias));
        (scale, offset)
    };
    let (scale, offset) = lines.iter().map(shown).unzip();
    lines.iter().any(|line| *line != Line::IDENTITY).then_some(Decode::Scaled { scale, offset })
}

/// Biases that order any integer sums as these do. Only the order of their fractions matters, so those are made short.
fn ranked(biases: &[f64]) -> Vec<Number> {
    // Relative to the first, a bias that all share vanishes.
    let split = |&bias: &f64| {
        let (lead, magnitude) = (bias - biases[0], bias.abs().max(biases[0].abs()));
        whole(lead, magnitude).map_or((lead.floor(), lead - lead.floor()), |whole| (whole, 0.0))
    };
    let parts = biases.iter().map(split).collect_vec();
    let fractions = parts.iter().map(|&(_, fraction)| fraction).sorted_by(f64::total_cmp).dedup().collect_vec();
    let places = fractions.len().next_power_of_two().ilog2();
    let rank = |fraction: f64| fractions.partition_point(|&other| other < fraction) as i128;
    parts.iter().map(|&(whole, fraction)| decimal::exact(whole) + binary_fraction(rank(fraction), places)).collect()
}
