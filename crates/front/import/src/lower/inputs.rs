//! The ports' types, and how the host turns the model's raw inputs into them.

use std::sync::Arc;

use itertools::Itertools;
use nngen_sensor::Sensor;
use nngen_spec::{Column, ColumnSource, Encoding, Number, Ref, Rounding, SignalId, Source, Type};

use super::chain::{Chain, Levels};
use super::units::{Role, Row, bounds, narrowest};
use super::{Lowering, MAX_CHAIN, Part};
use crate::flow::{Input, Line, NodeId, Op};
use crate::{Error, decimal};

/// One element of a port: the node that it stands for, as a line of its value.
#[derive(Clone)]
pub struct Element {
    pub node: NodeId,
    pub line: Line,
    pub range: (i64, i64),
    pub encoding: Encoding,
}

pub struct Port {
    pub ty: Type,
    pub elements: Vec<Element>,
    pub exact: bool,
}

impl Lowering<'_> {
    /// Adds the input ports, and gives the names that are left for the outputs.
    pub(super) fn inputs(&mut self) -> Result<Vec<String>, Error> {
        let flow = &self.model.flow;
        let mut names = self.model.port_names(&mut self.names);
        let output_names = names.split_off(flow.inputs.len());
        let mut sole_reader = vec![None; flow.nodes.len()];
        for (id, operand) in (0..flow.nodes.len()).filter_map(|id| Some((id, flow.map(id)?.0))) {
            if self.model.uses[id] > 0 && self.model.uses[operand] == 1 {
                sole_reader[operand] = Some(id);
            }
        }
        let sensors = self.model.sensors()?;
        for (input, name) in flow.inputs.iter().zip(names) {
            let port = if let Some(sensors) = sensors.get(input.elements.clone()) {
                sensed(input, sensors)
            } else if let Some(ty) = self.model.options.input_type.or(input.ty) {
                declared(input, ty, self.model.options.input_scale.as_ref())
            } else if let Some(port) = self.quantized(input, &sole_reader)? {
                port
            } else if input.elements.clone().all(|id| self.model.uses[id] == 0) {
                unread(input)
            } else {
                let float = || Error::FloatInput { name: input.name.clone() };
                let (bits, statistics) = self.round_off(Part::Inputs).ok_or_else(float)?;
                self.calibrated_port(input, bits, statistics)
            };
            self.add(input, name, port)?;
        }
        Ok(output_names)
    }

    fn add(&mut self, input: &Input, name: String, port: Port) -> Result<(), Error> {
        let mut signal = input.signal(name, port.ty);
        let id = SignalId(self.network.signals.len());
        let sources = self.model.sources.as_ref();
        let mut columns = Vec::new();
        for (index, Element { node, line, range, encoding }) in port.elements.into_iter().enumerate() {
            let wire = self.unit(Role::Input(Ref::now(id, index)), Vec::new(), range, 0);
            self.settle(node, Row::wire(wire, line, port.exact))?;
            let own = || ColumnSource::named(signal.element_name(index));
            let column = Column::new(sources.map_or_else(own, |all| all[wire].clone()), encoding);
            columns.push(Column { missing: input.fill[index].map(decimal::short), ..column });
        }
        if sources.is_some()
            || columns.iter().any(|column| column.encoding != Encoding::Plain || column.missing.is_some())
        {
            signal.source = Source::Input { ty: port.ty, columns: Some(columns) };
        }
        debug_assert_eq!(self.units.len(), input.elements.end, "inputs come first among nodes and among units");
        self.network.push(signal);
        Ok(())
    }

    /// The port of an input that goes straight into a quantizer, which the host then applies.
    fn quantized(&mut self, input: &Input, sole_reader: &[Option<NodeId>]) -> Result<Option<Port>, Error> {
        let flow = &self.model.flow;
        let path = |id: NodeId| std::iter::successors(sole_reader[id], |&id| sole_reader[id]).take(MAX_CHAIN);
        let paths = input.elements.clone().map(|source| (source, path(source).collect_vec())).collect_vec();
        let read = paths.iter().filter(|(source, _)| self.model.uses[*source] > 0);
        let quantizers = read.map(|(source, nodes)| first_quantizer(Chain { flow, source: *source, nodes }));
        let Some(quantizers) = quantizers.collect::<Option<Vec<_>>>() else { return Ok(None) };

        let mut found = Vec::new();
        for alike in quantizers.chunk_by(|(_, a), (_, b)| a.matches(b) && a.line == b.line) {
            let element = self.stepped(alike[0].0, &alike[0].1)?;
            found.extend(
                alike.iter().map(|(chain, _)| (chain.source, Element { node: chain.end(), ..element.clone() })),
            );
        }
        // An element that nothing reads is encoded like another.
        let Some((_, spare)) = found.first().cloned() else { return Ok(None) };
        let mut elements = input.elements.clone().map(|node| Element { node, ..spare.clone() }).collect_vec();
        found.into_iter().for_each(|(source, element)| elements[source - input.elements.start] = element);

        let ends = elements.iter().flat_map(|element| <[i64; 2]>::from(element.range));
        let (low, high) = ends.minmax().into_option().unwrap_or_default();
        let mut ty = Type::narrowest(&low.into(), &high.into());
        if elements.iter().all(|element| element.range == (0, 1) && element.line.at(0.5) == 0.0) {
            ty = Type::Bipolar;
            for element in &mut elements {
                (element.range, element.line) = ((-1, 1), Line { unit: element.line.unit / 2.0, offset: 0.0 });
            }
        }
        Ok(Some(Port { ty, elements, exact: true }))
    }

    fn stepped(&mut self, chain: Chain, levels: &Levels) -> Result<Element, Error> {
        // Doubles of one sign are in the order of their bits, so they can be searched like sums.
        let raw = |key: i64| f64::from_bits(key.unsigned_abs()).copysign(key as f64);
        let end = f64::INFINITY.to_bits() as i64;
        let sign = if levels.at(raw(-end)) > levels.at(raw(end)) { -1.0 } else { 1.0 };
        self.check_overflow(chain, [-end, end].into_iter().map(raw))?;
        let level = |key| sign * levels.at(raw(key));
        let steps = self.steps(level, -end, end, levels.head.end())?;
        // A negative number too small for the model's floats counts as zero there, but nobody writes one.
        let number = |key| decimal::exact(if (-1e-37..0.0).contains(&raw(key)) { 0.0 } else { raw(key) });
        let thresholds: Arc<[Number]> = steps.into_iter().map(number).collect();
        let (lowest, count) = (level(-end) as i64, thresholds.len() as i64);
        let line = Line { unit: sign, offset: sign * lowest as f64 }.then(levels.line);
        // The port holds the model's own integer, unless that would take more bits than counting from zero.
        let own = if line.unit == 1.0 && line.offset.fract() == 0.0 && line.offset.abs() < 1e9 {
            line.offset as i64
        } else {
            lowest
        };
        let bits = |first: i64| Type::narrowest(&first.into(), &(first + count).into()).bits();
        let (first, encoding) = match &thresholds[..] {
            [threshold] => (0, Encoding::AtLeast(threshold.clone())),
            _ => {
                let first = if bits(own) > bits(0) { 0 } else { own };
                (first, Encoding::Steps { first: first.into(), thresholds })
            }
        };
        let line = Line::plus(-first as f64).then(line);
        Ok(Element { node: levels.head.end(), line, range: (first, first + count), encoding })
    }
}

/// The start of a chain, up to its first quantizer and the clipping that follows that.
fn first_quantizer(chain: Chain<'_>) -> Option<(Chain<'_>, Levels<'_>)> {
    let (quantizer, rest) = chain.split_after_node(chain.ops().position(Op::is_step)?);
    if !quantizer.ops().all(Op::is_monotone) {
        return None;
    }
    let clips = rest.ops().take_while(|op| matches!(op, Op::Clip(..))).count();
    let everything = (f64::NEG_INFINITY, f64::INFINITY);
    let starts = (0..=clips).rev().map(|clips| chain.split(quantizer.nodes.len() + clips).0);
    starts.into_iter().find_map(|start| Some((start, start.levels(Line::IDENTITY, everything)?)))
}

fn declared(input: &Input, ty: Type, unit: Option<&Number>) -> Port {
    let encoding = unit.map_or(Encoding::Plain, |unit| Encoding::Scaled {
        scale: Number::ONE / unit,
        offset: Number::ZERO,
        rounding: Rounding::HalfEven,
        clamp: None,
    });
    let line = Line { unit: unit.map_or(1.0, |unit| unit.to_f64().value()), offset: 0.0 };
    let element = |node| Element { node, line, range: bounds(ty), encoding: encoding.clone() };
    Port { ty, elements: input.elements.clone().map(element).collect(), exact: true }
}

fn sensed(input: &Input, sensors: &[Sensor]) -> Port {
    let ends = sensors.iter().flat_map(|sensor| <[i64; 2]>::from(bounds(sensor.ty)));
    let ty = narrowest(ends.minmax().into_option().unwrap_or_default());
    let element = |(node, sensor): (NodeId, &Sensor)| {
        let line = Line { unit: sensor.scale.to_f64().value(), offset: sensor.offset.to_f64().value() };
        Element { node, line, range: bounds(ty), encoding: sensor.encoding() }
    };
    Port { ty, elements: input.elements.clone().zip(sensors).map(element).collect(), exact: true }
}

/// A port for an input that the outputs do not depend on, so that the spec still takes the model's rows.
fn unread(input: &Input) -> Port {
    let element =
        |node| Element { node, line: Line::IDENTITY, range: (0, 1), encoding: Encoding::AtLeast(Number::ZERO) };
    Port { ty: Type::BIT, elements: input.elements.clone().map(element).collect(), exact: true }
}
