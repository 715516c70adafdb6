//! The last layer: scores with their scale, or a class.

use itertools::Itertools;
use nngen_spec::{Decode, Number};

use super::Lowering;
use super::chain::Chain;
use super::lattice::{self, whole};
use super::ramp::{Ramp, binary_fraction};
use super::units::{Row, Shape, Transfer, Wire};
use crate::flow::{Line, NodeId};
use crate::goal::Goal;
use crate::{Error, decimal};

pub struct Output {
    pub name: String,
    pub wires: Vec<Wire>,
    /// Whether the output is the index of the greatest wire, and not the wires.
    pub argmax: bool,
    pub lines: Vec<Line>,
    pub decode: Option<Decode>,
}

impl Lowering<'_> {
    pub(super) fn outputs(&mut self, mut names: Vec<String>) -> Result<Vec<Output>, Error> {
        // The last layers come after every ONNX node's.
        let origin = self.model.file.graph.nodes.len();
        match &self.model.goal {
            Goal::Scores { outputs, .. } => {
                let alone = outputs.len() == 1;
                let each = names.into_iter().zip(outputs).zip(origin..);
                each.map(|((name, (_, nodes)), origin)| self.scores(name, nodes, origin, alone)).collect()
            }
            Goal::Class { scores, names: classes } => {
                let name = names.remove(0);
                let numbered = |classes: &Vec<String>| classes.iter().zip(0..).all(|(name, i)| *name == format!("{i}"));
                let classes = classes.clone().filter(|classes| !numbered(classes));
                let decode = classes.map(|classes| Decode::Classes { column: name.clone(), classes });
                let (wires, argmax) = match scores.len() {
                    1 => (self.scores(name.clone(), scores, origin, true)?.wires, false),
                    _ => (self.contest(scores, origin)?, true),
                };
                Ok(vec![Output { name, wires, argmax, lines: vec![Line::IDENTITY], decode }])
            }
        }
    }

    fn scores(&mut self, name: String, nodes: &[NodeId], origin: usize, alone: bool) -> Result<Output, Error> {
        let rows: Vec<Row> = nodes.iter().map(|&id| self.row(id)).try_collect()?;
        let wires = rows.iter().map(Row::as_wire).collect::<Option<Vec<_>>>();
        let (wires, lines): (Vec<_>, Vec<_>) = match wires.filter(|wires| alone && self.is_layer(wires)) {
            Some(wires) => (wires, rows.iter().map(|row| row.line).collect()),
            None => rows.into_iter().map(|row| self.score(row.rising(), origin)).unzip(),
        };
        let shown = |line: &Line| {
            let scale = decimal::short(line.unit);
            // A value that is zero in the model has to print as zero.
            let offset = bias(*line).map_or_else(|| decimal::short(line.offset), |bias| &scale * Number::from(bias));
            (scale, offset)
        };
        let (scale, offset) = lines.iter().map(shown).unzip();
        let decode = lines.iter().any(|line| *line != Line::IDENTITY).then_some(Decode::Scaled { scale, offset });
        Ok(Output { name, wires, argmax: false, lines, decode })
    }

    /// Whether these wires are one whole layer, in order.
    fn is_layer(&self, wires: &[Wire]) -> bool {
        let first = &self.units[wires[0]];
        let layer = (0..self.units.len()).filter(|&wire| self.units[wire].origin == first.origin);
        let alike = wires.iter().all(|&wire| self.units[wire].transfer.shape() == first.transfer.shape());
        first.transfer.input().is_none() && alike && layer.eq(wires.iter().copied())
    }

    fn score(&mut self, row: Row, origin: usize) -> (Wire, Line) {
        let (bias, line) = bias(row.line).map_or((0, row.line), |bias| (bias, Line { offset: 0.0, ..row.line }));
        (self.last_unit(row, Transfer::plus(bias, Shape::Linear), origin), line)
    }

    /// No sum reads such a unit, so its range does not matter.
    fn last_unit(&mut self, row: Row, transfer: Transfer, origin: usize) -> Wire {
        self.unit(row.terms, transfer, (0, 0), origin)
    }

    /// Wires whose values are in the same order as the scores.
    fn contest(&mut self, scores: &[NodeId], origin: usize) -> Result<Vec<Wire>, Error> {
        let rows = match self.float_scores(scores)? {
            Some(rows) => rows,
            None => scores.iter().map(|&id| self.row(id).map(Row::rising)).try_collect()?,
        };
        let units = rows.iter().filter(|row| !row.terms.is_empty()).map(|row| row.line.unit);
        let factor = |row: &Row, unit: f64| if row.terms.is_empty() { 1.0 } else { (row.line.unit / unit).round() };
        let Some(unit) = lattice::unit(units.clone(), 255.0) else {
            // Each class has a scale of its own, so each takes a multiplication, to all the digits of a float.
            let unit = units.fold(0.0, f64::max) / f64::from(1 << 24);
            let scaled = |row: Row| {
                let scale = factor(&row, unit).max(1.0);
                let bias = binary_fraction((row.line.offset / unit / scale * f64::from(1 << 24)).round() as i128, 24);
                self.last_unit(row, Transfer::Dense(Ramp { scale: decimal::exact(scale), bias }, Shape::Linear), origin)
            };
            return Ok(rows.into_iter().map(scaled).collect());
        };
        let biases = ranked(&rows.iter().map(|row| row.line.offset / unit).collect_vec());
        let rows = rows.iter().map(|row| row.clone().times(factor(row, unit) as i64)).collect_vec();
        if let (Some(wires), true) = (rows.iter().map(Row::as_wire).collect(), biases.iter().all_equal()) {
            return Ok(wires);
        }
        let biased = |(row, bias)| self.last_unit(row, Transfer::plus(bias, Shape::Linear), origin);
        Ok(rows.into_iter().zip(biases).map(biased).collect())
    }

    /// Where the last weights are floating-point: all rounded to one step, so that the sums compare as they are.
    fn float_scores(&mut self, scores: &[NodeId]) -> Result<Option<Vec<Row>>, Error> {
        let (mut reals, mut float) = (Vec::new(), None);
        for &id in scores {
            let (source, nodes) = self.history(id)?;
            let line = Chain { flow: &self.model.flow, source, nodes: &nodes }.line();
            let (Some(line), None) = (line, &self.values[source]) else { return Ok(None) };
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

/// The line's offset in its own units, if that is a whole number.
fn bias(line: Line) -> Option<i64> {
    let bias = line.offset / line.unit;
    whole(bias, bias).filter(|bias| bias.abs() < 1e6).map(|bias| bias as i64)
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
