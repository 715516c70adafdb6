//! From a flow of real numbers to a network of integers: exact where the model allows, and otherwise calibrated.

mod approximate;
mod chain;
mod exact;
mod inputs;
mod lattice;
mod layers;
mod outputs;
mod ramp;
mod sums;
mod units;

use std::collections::BTreeMap;

use chain::Chain;
use nngen_spec::{Names, Network, Spec};
use units::{Row, Shape, Transfer, Unit, Wire};

use crate::calibration::Statistics;
use crate::flow::{Kind, Line, NodeId};
use crate::{Error, Model, Precision};

/// The most functions in a row between two sums.
const MAX_CHAIN: usize = 200;
/// The greatest sum: a double must tell it from the next.
const MAX_SUM: i128 = 1 << 52;

/// A part of a model whose width is chosen by itself, with the index of its ONNX node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Part {
    Inputs,
    Weights(usize),
    Activations(usize),
}

pub type Widths = BTreeMap<Part, u32>;

/// What it takes to approximate.
#[derive(Clone, Copy)]
pub struct Calibrated<'a> {
    pub statistics: &'a Statistics,
    pub default: Precision,
    pub widths: &'a Widths,
}

pub struct Lowered {
    pub spec: Spec,
    /// For each output element, the model's value as a line of the port's.
    pub lines: Vec<Line>,
    /// Everything that was approximated.
    pub widths: Widths,
}

struct Lowering<'a> {
    model: &'a Model<'a>,
    calibrated: Option<Calibrated<'a>>,
    /// How often each node is read.
    uses: Vec<usize>,
    /// Each node that a sum reads, as a constant or as a line of one wire.
    values: Vec<Option<Row>>,
    units: Vec<Unit>,
    network: Network,
    names: Names,
    widths: Widths,
    /// The step of each layer's approximated activations.
    layer_steps: BTreeMap<usize, f64>,
    thresholds_found: usize,
}

pub fn lower(model: &Model, calibrated: Option<Calibrated>) -> Result<Lowered, Error> {
    let flow = &model.flow;
    let mut lowering = Lowering {
        model,
        calibrated,
        uses: flow.uses(&model.goal.nodes()),
        values: vec![None; flow.nodes.len()],
        units: Vec::new(),
        network: Network { name: nngen_spec::legal_name(&model.options.name), ..Network::default() },
        names: Names::default(),
        widths: Widths::new(),
        layer_steps: BTreeMap::new(),
        thresholds_found: 0,
    };
    let mut names = model.port_names(&mut lowering.names);
    let output_names = names.split_off(flow.inputs.len());
    lowering.inputs(names)?;

    let mut summed = vec![false; flow.nodes.len()];
    for (node, _) in flow.nodes.iter().zip(&lowering.uses).filter(|&(_, &uses)| uses > 0) {
        if let Kind::Sum { terms, .. } = &node.kind {
            terms.iter().for_each(|&(operand, _)| summed[operand] = true);
        }
    }
    for id in (0..flow.nodes.len()).filter(|&id| summed[id]) {
        let row = lowering.row(id)?;
        lowering.settle(id, row)?;
    }

    let outputs = lowering.outputs(output_names)?;
    let lines = outputs.iter().flat_map(|output| output.lines.clone()).collect();
    let Lowering { units, network, names, widths, .. } = lowering;
    let network = layers::assemble(network, names, &units, &outputs)?;
    let spec = Spec::new(network).map_err(|error| Error::Invalid(error.to_string()))?;
    Ok(Lowered { spec, lines, widths })
}

impl<'a> Lowering<'a> {
    fn fault(&self, id: NodeId, cause: impl Into<String>) -> Error {
        Error::Node { node: self.model.describe(self.model.flow.nodes[id].origin), cause: cause.into() }
    }

    /// The functions that lead to a node, from the last sum or settled value before it.
    fn history(&self, id: NodeId) -> Result<(NodeId, Vec<NodeId>), Error> {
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

    fn row(&mut self, id: NodeId) -> Result<Row, Error> {
        let (source, nodes) = self.history(id)?;
        let row = match self.values[source].clone() {
            Some(value) => value,
            None => self.sum(source)?,
        };
        self.through(row, Chain { flow: &self.model.flow, source, nodes: &nodes })
    }

    fn through(&mut self, row: Row, chain: Chain) -> Result<Row, Error> {
        let (low, high) = self.range(&row, chain.source)?;
        let result = if low == high {
            Row::constant(chain.apply(row.line.at(low as f64)))
        } else if let Some(line) = chain.line() {
            row.then(line)
        } else {
            // Where the sum is already approximate, a level for each of its values would only waste cells.
            let levels = chain.levels(row.line, (low as f64, high as f64));
            match levels.filter(|levels| row.exact || !levels.head.nodes.is_empty()) {
                Some(levels) => self.exact(row, chain, levels)?,
                None => self.approximate(row, chain)?,
            }
        };
        match result.line {
            Line { unit, offset } if !unit.is_finite() || !offset.is_finite() => {
                Err(self.fault(chain.end(), "a result is infinite"))
            }
            Line { unit, offset } if unit.abs() < 1e-100 => Ok(Row::constant(offset)),
            _ => Ok(result),
        }
    }

    fn range(&self, row: &Row, id: NodeId) -> Result<(i64, i64), Error> {
        let (low, high) = row.terms.iter().fold((0i128, 0i128), |(low, high), &(wire, weight)| {
            let [a, b] = <[i64; 2]>::from(self.units[wire].range).map(|end| i128::from(end) * i128::from(weight));
            (low + a.min(b), high + a.max(b))
        });
        if high.max(-low) > MAX_SUM {
            return Err(self.fault(id, "a sum is past the limit of 52 bits"));
        }
        Ok((low as i64, high as i64))
    }

    fn unit(&mut self, terms: Vec<(Wire, i64)>, transfer: Transfer, range: (i64, i64), origin: usize) -> Wire {
        self.units.push(Unit { terms, transfer, range, origin, mean: 0.0 });
        self.units.len() - 1
    }

    /// Gives a node's value a wire, for sums to read.
    fn settle(&mut self, id: NodeId, mut row: Row) -> Result<(), Error> {
        if !row.terms.is_empty() && row.as_wire().is_none() {
            let (range, origin) = (self.range(&row, id)?, self.model.flow.nodes[id].origin);
            row.terms = vec![(self.unit(row.terms, Transfer::plus(0, Shape::Linear), range, origin), 1)];
        }
        if let (Some(wire), Some(calibrated)) = (row.as_wire(), self.calibrated) {
            self.units[wire].mean = row.line.solve(calibrated.statistics.nodes[id].mean);
        }
        self.values[id] = Some(row);
        Ok(())
    }

    /// The width that a part would be given, if there are rows to calibrate on.
    fn width(&self, part: Part) -> Option<u32> {
        let Calibrated { default, widths, .. } = self.calibrated?;
        Some(*widths.get(&part).unwrap_or(match part {
            Part::Inputs => &default.inputs,
            Part::Weights(_) => &default.weights,
            Part::Activations(_) => &default.activations,
        }))
    }

    /// Records that a part is approximated. Nothing is, but through here.
    fn round_off(&mut self, part: Part) -> Option<(u32, &'a Statistics)> {
        let bits = self.width(part)?;
        self.widths.insert(part, bits);
        Some((bits, self.calibrated?.statistics))
    }
}
