//! Ports for floating-point inputs, from the range of the calibration rows.

use itertools::Itertools;
use nngen_spec::{Encoding, Rounding, Type};

use super::Lowering;
use super::inputs::{Element, Port};
use super::units::{bounds, narrowest};
use crate::calibration::{Extent, Statistics};
use crate::decimal;
use crate::flow::{Input, Kind, Line};
use crate::stream::Stream;

/// How many times wider than the rows' own a range of so many steps is made. New rows go further, so from 8 bits on,
/// a quarter of each bit is spent on room.
pub fn headroom(steps: f64) -> f64 {
    (steps / 128.0).powf(0.25).max(1.0)
}

impl Lowering<'_> {
    pub(super) fn calibrated_port(&self, input: &Input, bits: u32, statistics: &Statistics) -> Port {
        // Bits that a search has added are there for what the rows did not show.
        let trusts_rows = self.calibrated.is_some_and(|calibrated| bits <= calibrated.default.inputs);
        let all = Extent::joined(&statistics.inputs[input.elements.clone()]);
        let integers = narrowest((all.low as i64, all.high as i64));
        let as_they_are = trusts_rows && all.whole && integers.bits() <= bits;
        let ty = if as_they_are { integers } else { Type::Unsigned(bits) };
        let (range, (extents, typical)) = (bounds(ty), self.extents(input, statistics));

        let element = |(node, extent): (usize, Extent)| {
            let (mut low, mut high) = (extent.low, extent.high);
            let margin = if high > low { (high - low) * (headroom(range.1 as f64) - 1.0) / 2.0 } else { typical / 2.0 };
            let is_end = |rests: bool| rests && trusts_rows && extent.high > extent.low;
            low -= if is_end(extent.rests_low) { 0.0 } else { margin };
            high += if is_end(extent.rests_high) { 0.0 } else { margin };
            let steps = if as_they_are { 1.0 } else { range.1 as f64 / (high - low) };
            let scale = decimal::rounded(steps, 3 + bits as usize / 4);
            let factor = scale.to_f64().value();
            let offset = if as_they_are { 0.0 } else { -(low * factor).round() };
            let clamp = Some((ty.low(), ty.high()));
            let encoding =
                Encoding::Scaled { scale, offset: decimal::exact(offset), rounding: Rounding::HalfUp, clamp };
            Element { node, line: Line { unit: 1.0 / factor, offset: -offset / factor }, range, encoding }
        };
        Port { ty, elements: input.elements.clone().zip(extents).map(element).collect(), exact: false }
    }

    /// The range to cover for each element, and the width of a typical one.
    fn extents(&self, input: &Input, statistics: &Statistics) -> (Vec<Extent>, f64) {
        let (flow, mut extents) = (&self.model.flow, statistics.inputs[input.elements.clone()].to_vec());
        let mut join = |places: Vec<usize>| {
            let joined = Extent::joined(&places.iter().map(|&place| extents[place]).collect_vec());
            places.into_iter().for_each(|place| extents[place] = joined);
        };
        // The samples of one port in a window share a range.
        if let Some(Stream { layout, .. }) = &self.model.stream {
            layout.elements().into_group_map_by(|&element| layout.place(element).1).into_values().for_each(&mut join);
        }
        // So do the places of a channel, since they share their weights.
        for node in flow.nodes.iter().filter(|node| matches!(node.kind, Kind::Gather { .. })) {
            let present = |id: usize| match flow.nodes[id].kind {
                Kind::Past { of, .. } => Some(of),
                _ => flow.map(id).map(|(operand, _)| operand),
            };
            let root = |id| std::iter::successors(Some(id), |&id| present(id)).take(super::MAX_CHAIN).last();
            let roots = node.kind.operands().into_iter().filter_map(root).filter(|id| input.elements.contains(id));
            join(roots.map(|id| id - input.elements.start).collect());
        }
        let all = Extent::joined(&extents);
        let spans = extents.iter().map(|own| own.high - own.low).filter(|&span| span > 0.0).sorted_by(f64::total_cmp);
        let typical = spans.as_slice().get(spans.len() / 2).copied().unwrap_or(all.high.abs().max(1.0));
        // So do columns that are many and alike, as pixels are: the rows cannot have shown all of each one's.
        if extents.len() > 16 && typical >= (all.high - all.low) / 2.0 {
            return (vec![all; extents.len()], typical);
        }
        (extents, typical)
    }
}
