//! Holds the values that passed the probes inside a design to the reference's, layer by layer.

use std::ops::Range;

use nngen_design::{Manifest, Probe};
use nngen_reference::Reference;
use nngen_spec::{SignalId, Spec, Type};

use crate::Error;
use crate::bench::Beats;
use crate::mismatch::{Difference, Mismatch};
use crate::samples::Episode;

struct Layer<'a> {
    probe: &'a Probe,
    signal: SignalId,
    beats: &'a Beats,
    /// The element on each lane of each beat of a sample.
    order: Vec<Option<usize>>,
    is_compared: bool,
}

/// `spans` has the cycles of each episode, from the end of its reset to the start of the next.
pub fn compare(
    spec: &Spec,
    manifest: &Manifest,
    watched: (&[Probe], &[Beats]),
    episodes: &[Episode],
    spans: &[Range<u64>],
) -> Result<(), Error> {
    let mut layers: Vec<Layer> =
        watched.0.iter().zip(watched.1).filter_map(|(probe, beats)| Layer::new(spec, probe, beats)).collect();
    let mut reference = Reference::new(spec);
    for (episode, span) in episodes.iter().zip(spans) {
        reference.reset();
        let between =
            |cycles: &[u64]| cycles.partition_point(|&at| at < span.start)..cycles.partition_point(|&at| at < span.end);
        let mut left: Vec<Range<usize>> = layers.iter().map(|layer| between(&layer.beats.cycles)).collect();
        for sample in 0..episode.samples {
            if left.iter().all(Range::is_empty) {
                break;
            }
            reference.step(&manifest.ports.unpack_inputs(episode.inputs(sample)));
            for (layer, left) in layers.iter_mut().zip(&mut left) {
                let Some(values) = reference.integers(layer.signal) else { continue };
                if let Some((cycle, differences)) = layer.compare(spec, &values, left) {
                    let mismatch =
                        Mismatch::in_layer(manifest, &layer.probe.signal, cycle, differences, (episode, sample));
                    return Err(Error::Mismatch(mismatch.into()));
                }
            }
        }
    }
    layers
        .iter()
        .find(|layer| !layer.is_compared)
        .map_or(Ok(()), |layer| Err(Error::Unseen(layer.probe.signal.clone())))
}

impl<'a> Layer<'a> {
    fn new(spec: &Spec, probe: &'a Probe, beats: &'a Beats) -> Option<Self> {
        let signal = spec.ids().find(|&id| spec.signal(id).name == probe.signal)?;
        let channels = spec.signal(signal).shape().last().copied().unwrap_or(1);
        let (places, mut order) = (spec.signal(signal).len() / channels, Vec::new());
        if probe.channels.is_empty() {
            order.extend((0..places * channels).map(Some));
        }
        for run in probe.channels.chunks(probe.run.unwrap_or(probe.channels.len()).max(1)) {
            let is_one_beat = probe.lanes == places * run.len();
            for place in 0..places {
                order.extend(
                    run.iter().map(|channel| channel.filter(|&at| at < channels).map(|at| place * channels + at)),
                );
                if !is_one_beat {
                    order.resize(order.len().next_multiple_of(probe.lanes), None);
                }
            }
        }
        Some(Self { probe, signal, beats, order, is_compared: false })
    }

    /// Takes one sample's beats from `left`, and gives the first that differs.
    fn compare(&mut self, spec: &Spec, values: &[i64], left: &mut Range<usize>) -> Option<(u64, Vec<Difference>)> {
        let Probe { lanes, element_bits, .. } = *self.probe;
        let ty = spec.port_type(self.signal);
        let counted = if ty == Some(Type::Bipolar) || element_bits >= 64 { -1 } else { (1 << element_bits) - 1 };
        for (elements, beat) in self.order.chunks(lanes).zip(left) {
            self.is_compared = true;
            let bytes = (lanes * element_bits).div_ceil(8);
            let data = &self.beats.data[beat * bytes..][..bytes];
            let lanes = elements.iter().enumerate().filter_map(|(lane, element)| Some((lane, (*element)?)));
            let found = lanes.map(|(lane, element)| (element, read(data, lane * element_bits, element_bits, ty)));
            let wrong =
                found.filter(|&(element, found)| (found ^ values[element]) & counted != 0).map(|(element, found)| {
                    Difference {
                        name: element_name(spec, self.signal, element),
                        circuit: found.to_string(),
                        reference: values[element].to_string(),
                    }
                });
            let differences: Vec<_> = wrong.collect();
            if !differences.is_empty() {
                return Some((self.beats.cycles[beat], differences));
            }
        }
        None
    }
}

/// A value as it would lie on a port.
fn read(data: &[u8], low: usize, bits: usize, ty: Option<Type>) -> i64 {
    let bit = |at: usize| i64::from(data[at / 8] >> (at % 8) & 1);
    let above = if matches!(ty, Some(Type::Signed(_))) { -bit(low + bits - 1) } else { 0 };
    let value = (low..low + bits).rev().fold(above, |value, at| value << 1 | bit(at));
    if ty == Some(Type::Bipolar) { 2 * value - 1 } else { value }
}

/// `conv[2][0][5]`
fn element_name(spec: &Spec, signal: SignalId, element: usize) -> String {
    let (mut rest, mut indices) = (element, String::new());
    for size in spec.signal(signal).shape().iter().rev() {
        indices = format!("[{}]{indices}", rest % size);
        rest /= size;
    }
    format!("{}{indices}", spec.signal(signal).name)
}
