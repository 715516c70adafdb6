//! From a flow of real numbers to a network of integers: exact where the model allows, and otherwise calibrated.

mod approximate;
mod chain;
mod channels;
mod differences;
mod exact;
mod forest;
mod inputs;
mod lattice;
mod layers;
mod neurons;
mod outputs;
mod ramp;
mod ranges;
mod rescale;
mod state;
mod sums;
mod units;
mod walk;

use std::collections::{BTreeMap, BTreeSet};

use nngen_spec::{Names, Network, Pooling, Spec};
use rustc_hash::FxHashMap;
use units::{Form, Reach, Role, Row, Sum, Transfer, Unit, Wire};

use crate::calibration::Statistics;
use crate::flow::{Line, NodeId};
use crate::model::Model;
use crate::{Error, Precision};

/// The most functions in a row between two sums.
const MAX_CHAIN: usize = 200;
/// The greatest sum: a double must tell it from the next.
const MAX_SUM: i128 = 1 << 52;

/// A part of a model whose width is chosen by itself, with the index of its operator.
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
    /// Any other way in which the spec can differ from the model.
    pub differences: Vec<String>,
}

struct Lowering<'a> {
    model: &'a Model<'a>,
    calibrated: Option<Calibrated<'a>>,
    /// Each node that has been settled, as a constant or as a line of one wire.
    values: Vec<Option<Row>>,
    /// The nodes before this one can be settled.
    reached: NodeId,
    units: Vec<Unit>,
    /// For each convolution's origin, the wires of the channels that it reads, and what their padding reads.
    layer_inputs: FxHashMap<usize, (FxHashMap<NodeId, Row>, i64)>,
    /// The wires that stand for the past of nodes which have yet to be settled.
    awaited: Vec<(Wire, NodeId)>,
    network: Network,
    names: Names,
    widths: Widths,
    differences: BTreeMap<differences::Cause, String>,
    /// The step of each layer's approximated activations.
    layer_steps: BTreeMap<usize, f64>,
    thresholds_found: usize,
    /// The origins of layers with few levels of which a channel has a ramp, and of those of which one has uneven steps.
    ramped: BTreeSet<usize>,
    uneven: BTreeSet<usize>,
}

pub fn lower(model: &Model, calibrated: Option<Calibrated>) -> Result<Lowered, Error> {
    let mut lowering = Lowering::new(model, calibrated);
    let mut lines = lowering.run()?;
    // A layer is one neuron only if its channels are alike, so if one needs a staircase, all get one.
    if !lowering.ramped.is_disjoint(&lowering.uneven) {
        lowering = Lowering { uneven: lowering.uneven, ..Lowering::new(model, calibrated) };
        lines = lowering.run()?;
    }
    let Lowering { network, widths, differences, .. } = lowering;
    let spec = Spec::new(network).map_err(|error| Error::Invalid(error.to_string()))?;
    Ok(Lowered { spec, lines, widths, differences: differences.into_values().collect() })
}

impl<'a> Lowering<'a> {
    fn new(model: &'a Model, calibrated: Option<Calibrated<'a>>) -> Self {
        Lowering {
            model,
            calibrated,
            values: vec![None; model.flow.nodes.len()],
            reached: 0,
            units: Vec::new(),
            layer_inputs: FxHashMap::default(),
            awaited: Vec::new(),
            network: Network { name: nngen_spec::legal_name(&model.options.name), ..Network::default() },
            names: Names::default(),
            widths: Widths::new(),
            differences: BTreeMap::new(),
            layer_steps: BTreeMap::new(),
            thresholds_found: 0,
            ramped: BTreeSet::new(),
            uneven: BTreeSet::new(),
        }
    }

    /// Makes the network, and gives the outputs' lines.
    fn run(&mut self) -> Result<Vec<Line>, Error> {
        let output_names = self.inputs()?;
        if let Some(lines) = self.forest(&output_names)? {
            return Ok(lines);
        }
        self.settle_operands()?;
        let outputs = self.outputs(output_names)?;
        self.close_loops()?;
        layers::assemble(&mut self.network, &mut self.names, &self.units, &outputs)?;
        Ok(outputs.into_iter().flat_map(|output| output.lines).collect())
    }

    fn origin(&self, id: NodeId) -> usize {
        self.model.flow.nodes[id].origin
    }

    fn fault(&self, id: NodeId, cause: impl Into<String>) -> Error {
        Error::Node { node: self.model.describe(self.origin(id)), cause: cause.into() }
    }

    fn range(&self, sum: &Sum, id: NodeId) -> Result<(i64, i64), Error> {
        let pad = match &sum.reach {
            Reach::Kernel(window, pad) => window.is_padded().then_some(*pad),
            Reach::Pool(_, Pooling::Average { pad_value: Some(pad) }) => i64::try_from(pad).ok(),
            Reach::Pool(_, Pooling::Average { pad_value: None } | Pooling::Max) | Reach::Place => None,
        };
        let (low, high) = sum.terms.iter().fold((0i128, 0i128), |(low, high), &(wire, weight)| {
            let (least, greatest) = self.units[wire].range;
            let ends = pad.map_or([least, greatest], |pad| [least.min(pad), greatest.max(pad)]);
            let [a, b] = ends.map(|end| i128::from(end) * i128::from(weight));
            (low.saturating_add(a.min(b)), high.saturating_add(a.max(b)))
        });
        if high > MAX_SUM || low < -MAX_SUM {
            return Err(self.fault(id, "a sum is past the limit of 52 bits"));
        }
        Ok((low as i64, high as i64))
    }

    /// How the places of a sum are laid out.
    fn shape(&self, sum: &Sum) -> Vec<usize> {
        match &sum.reach {
            Reach::Kernel(window, _) | Reach::Pool(window, _) => window.output_shape(),
            Reach::Place => {
                let shapes = sum.terms.iter().map(|&(wire, _)| &self.units[wire]).filter(|unit| unit.places() > 1);
                shapes.map(|unit| &unit.shape).max_by_key(|shape| shape.len()).cloned().unwrap_or_default()
            }
        }
    }

    /// Whether a sum is one channel of a layer that has to be one neuron, so that it can be streamed.
    fn is_channel(&self, sum: &Sum) -> bool {
        !self.shape(sum).is_empty()
    }

    fn unit(&mut self, role: Role, shape: Vec<usize>, range: (i64, i64), origin: usize) -> Wire {
        self.units.push(Unit { role, shape, range, origin, mean: 0.0, variance: 0.0 });
        self.units.len() - 1
    }

    fn neuron(&mut self, mut sum: Sum, transfer: Transfer, range: (i64, i64), origin: usize) -> Wire {
        // A pool has no weight of its own to negate.
        if let (Reach::Pool(..), &[(wire, weight @ ..0)]) = (&sum.reach, &sum.terms[..]) {
            let pooled = Sum { terms: vec![(wire, weight.saturating_neg())], ..sum };
            let range = self.range(&pooled, 0).expect("its negative is within the limit");
            sum = Sum::of(vec![(self.neuron(pooled, Transfer::plus(0, Form::Linear), range, origin), -1)]);
        }
        // Only a term that is added as it is can be part of its reader.
        for &(wire, _) in sum.terms.iter().filter(|&&(_, weight)| weight != 1 || sum.reach != Reach::Place) {
            self.units[wire].role.stand_alone();
        }
        let shape = self.shape(&sum);
        self.unit(Role::Neuron(sum, transfer), shape, range, origin)
    }

    /// A wire for the row's sum plus a bias.
    fn linear(&mut self, row: Row, bias: i64, id: NodeId) -> Result<Row, Error> {
        let (low, high) = self.range(&row.sum, id)?;
        if i128::from(bias).abs() > MAX_SUM {
            return Err(self.fault(id, "a sum is past the limit of 52 bits"));
        }
        let wire = self.neuron(row.sum, Transfer::plus(bias, Form::Linear), (low + bias, high + bias), self.origin(id));
        Ok(self.observed(Row::wire(wire, Line::plus(-bias as f64).then(row.line), row.exact), id))
    }

    /// Notes on the row's wire what the node's values were on the calibration rows.
    fn observed(&mut self, row: Row, id: NodeId) -> Row {
        if let (Some(wire), Some(calibrated)) = (row.as_wire(), self.calibrated) {
            let (seen, unit) = (&calibrated.statistics.nodes[id], &mut self.units[wire]);
            (unit.mean, unit.variance) = (row.line.solve(seen.mean), seen.variance / row.line.unit.powi(2));
        }
        row
    }

    /// The width that a part would be given, if there are rows to calibrate on.
    fn width(&self, part: Part) -> Option<u32> {
        let Calibrated { default, widths, .. } = self.calibrated?;
        Some(widths.get(&part).copied().unwrap_or(default.of(part)))
    }

    /// Records that a part is approximated. Nothing is, but through here.
    fn round_off(&mut self, part: Part) -> Option<(u32, &'a Statistics)> {
        let bits = self.width(part)?;
        self.widths.insert(part, bits);
        Some((bits, self.calibrated?.statistics))
    }
}

impl Precision {
    pub(crate) fn of(self, part: Part) -> u32 {
        match part {
            Part::Inputs => self.inputs,
            Part::Weights(_) => self.weights,
            Part::Activations(_) => self.activations,
        }
    }
}
