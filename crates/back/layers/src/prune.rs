//! Drops the channels that are constant, or that nothing reads.

use itertools::{Itertools, izip};
use nngen_spec::{Int, Number, Ref, SignalId, Windows};

use crate::{Add, Layer, Network, Op, Pool, Term, Weighted, whole};

/// A layer's number, and one of its channels.
type Channel = (usize, usize);

impl Network {
    /// The same layers under the same numbers, without their constant and unread channels. A constant moves into its
    /// readers' responses, unless one pads it with another value.
    ///
    /// Inputs and outputs keep every channel, and every layer keeps one. What read a whole layer in order still does,
    /// so a depthwise layer, a pool or an addition keeps the same channels as its inputs.
    pub fn pruned(&self) -> Network {
        let mut pruning = Pruning::new(self);
        for &id in self.inputs.iter().chain(&self.outputs) {
            (0..self[id].ranges.len()).for_each(|channel| pruning.keep((id.0, channel)));
        }
        for &id in self.order.iter().rev() {
            if !pruning.is_kept[id.0].contains(&true) {
                pruning.keep((id.0, 0));
            }
            if let Op::Weighted(weighted) = &self[id].op
                && pruning.columns(&weighted.windows).is_empty()
            {
                pruning.keep(self.channel_of(weighted.windows.inputs[0]));
            }
        }
        let numbers = pruning.is_kept.iter().map(|kept| numbered(kept)).collect();
        let survivors = Survivors { pruning, numbers };
        let layers = self.ids().map(|id| survivors.layer(id)).collect();
        let (inputs, outputs, order) = (self.inputs.clone(), self.outputs.clone(), self.order.clone());
        Network { name: self.name.clone(), layers, inputs, outputs, order }
    }

    fn channel_of(&self, read: Ref) -> Channel {
        (read.signal.0, read.index % self[read.signal].ranges.len())
    }

    /// What every tap reads in one channel of a layer's windows, if that is always the same.
    fn constant_column(&self, weighted: &Weighted, column: usize) -> Option<Int> {
        let mut values = column_of(&weighted.windows.inputs, weighted.windows.channels, column)
            .map(|read| self.range(read).as_constant().cloned());
        let first = values.next()??;
        let suits_padding = !weighted.windows.is_padded() || first == weighted.pad_value;
        (suits_padding && values.all(|value| value.as_ref() == Some(&first))).then_some(first)
    }
}

fn column_of(inputs: &[Ref], channels: usize, column: usize) -> impl Iterator<Item = Ref> {
    inputs.iter().copied().skip(column).step_by(channels)
}

/// For each item, how many before it are kept, and then how many are kept in all.
fn numbered(is_kept: &[bool]) -> Vec<usize> {
    let counts = is_kept.iter().scan(0, |count, &is_kept| {
        *count += usize::from(is_kept);
        Some(*count)
    });
    [0].into_iter().chain(counts).collect()
}

struct Pruning<'a> {
    network: &'a Network,
    is_kept: Vec<Vec<bool>>,
    /// For each channel, those that must stay if it does.
    needs: Vec<Vec<Vec<Channel>>>,
}

impl<'a> Pruning<'a> {
    fn new(network: &'a Network) -> Self {
        let is_kept = network.layers.iter().map(|layer| vec![false; layer.ranges.len()]).collect();
        let needs = network.layers.iter().map(|layer| vec![Vec::new(); layer.ranges.len()]).collect();
        let mut pruning = Self { network, is_kept, needs };
        network.ids().for_each(|id| pruning.add_needs(id));
        pruning
    }

    fn add_needs(&mut self, id: SignalId) {
        let (network, channels) = (self.network, self.network[id].ranges.len());
        let sources = |inputs: &[Ref], columns: usize, column: usize| {
            column_of(inputs, columns, column).map(|read| network.channel_of(read)).dedup().collect_vec()
        };
        match &network[id].op {
            Op::Input => {}
            Op::Weighted(weighted @ Weighted { windows, groups: 1, .. }) => {
                for column in 0..windows.channels {
                    let sources = sources(&windows.inputs, windows.channels, column);
                    let (first, is_constant) = (sources[0], network.constant_column(weighted, column).is_some());
                    self.tie(sources);
                    for (filter, row) in weighted.weights.iter().enumerate().filter(|_| !is_constant) {
                        if row.iter().skip(column).step_by(windows.channels).any(|weight| !weight.is_zero()) {
                            self.needs[id.0][filter].push(first);
                        }
                    }
                }
            }
            Op::Weighted(weighted @ Weighted { windows, groups, .. }) => {
                for first in (0..channels).step_by(channels / groups) {
                    let filters = (first..first + channels / groups).map(|filter| (id.0, filter));
                    let inputs =
                        weighted.channels_of(first).flat_map(|at| sources(&windows.inputs, windows.channels, at));
                    self.tie(filters.chain(inputs).collect());
                }
            }
            Op::Pool(Pool { windows, .. }) => {
                (0..channels)
                    .for_each(|at| self.tie([vec![(id.0, at)], sources(&windows.inputs, channels, at)].concat()));
            }
            Op::Add(add) => {
                for at in 0..channels {
                    let inputs = add.terms.iter().flat_map(|term| sources(&term.inputs, channels, at));
                    self.tie(inputs.chain([(id.0, at)]).collect());
                }
            }
            op @ (Op::Products(_) | Op::Gate(_) | Op::Discrete(_) | Op::Argmax(_)) => {
                let own = (0..channels).map(|at| (id.0, at)).collect();
                self.needs[id.0][0].extend(op.reads().map(|read| network.channel_of(read)));
                self.tie(own);
            }
        }
    }

    /// These channels stay or go together.
    fn tie(&mut self, channels: Vec<Channel>) {
        for ((layer, channel), next) in channels.into_iter().circular_tuple_windows() {
            self.needs[layer][channel].push(next);
        }
    }

    fn keep(&mut self, channel: Channel) {
        let mut pending = vec![channel];
        while let Some((layer, channel)) = pending.pop() {
            if !std::mem::replace(&mut self.is_kept[layer][channel], true) {
                pending.extend(&self.needs[layer][channel]);
            }
        }
    }

    fn keeps(&self, read: Ref) -> bool {
        let (layer, channel) = self.network.channel_of(read);
        self.is_kept[layer][channel]
    }

    /// The channels of these windows that stay.
    fn columns(&self, windows: &Windows) -> Vec<usize> {
        (0..windows.channels).filter(|&column| self.keeps(windows.inputs[column])).collect()
    }
}

struct Survivors<'a> {
    pruning: Pruning<'a>,
    /// For each layer, the new number of each channel, and then their count.
    numbers: Vec<Vec<usize>>,
}

impl Survivors<'_> {
    /// The items, one for each channel or element of a layer, of the channels that stay.
    fn kept<T: Clone>(&self, id: SignalId, items: &[T]) -> Vec<T> {
        let is_kept = self.pruning.is_kept[id.0].iter().cycle();
        izip!(items, is_kept).filter(|(_, is_kept)| **is_kept).map(|(item, _)| item.clone()).collect()
    }

    fn moved(&self, read: Ref) -> Ref {
        let numbers = &self.numbers[read.signal.0];
        let channels = numbers.len() - 1;
        Ref { index: read.index / channels * numbers[channels] + numbers[read.index % channels], ..read }
    }

    fn reads(&self, reads: &[Ref]) -> Vec<Ref> {
        reads.iter().filter(|&&read| self.pruning.keeps(read)).map(|&read| self.moved(read)).collect()
    }

    fn windows(&self, windows: &Windows) -> Windows {
        let channels = self.pruning.columns(windows).len();
        Windows { inputs: self.reads(&windows.inputs), axes: windows.axes.clone(), channels }
    }

    fn layer(&self, id: SignalId) -> Layer {
        let layer = &self.pruning.network[id];
        let channels = self.kept(id, &layer.channels);
        Layer {
            name: layer.name.clone(),
            kind: layer.kind.clone(),
            shape: [&layer.shape[..layer.shape.len() - 1], &[channels.len()]].concat(),
            unit: layer.unit.clone(),
            initial: self.kept(id, &layer.initial),
            ranges: self.kept(id, &layer.ranges),
            channels,
            op: self.op(id, &layer.op),
            ..*layer
        }
    }

    fn op(&self, id: SignalId, op: &Op) -> Op {
        let move_all = |reads: &mut Vec<Ref>| reads.iter_mut().for_each(|read| *read = self.moved(*read));
        match op {
            Op::Input => Op::Input,
            Op::Weighted(weighted) => Op::Weighted(self.weighted(id, weighted)),
            Op::Pool(pool) => Op::Pool(Pool {
                windows: self.windows(&pool.windows),
                pooling: pool.pooling.clone(),
                parts: pool.parts.clone(),
                responses: self.kept(id, &pool.responses),
            }),
            Op::Add(add) => {
                let term = |term: &Term| Term {
                    inputs: self.reads(&term.inputs),
                    rescale: term.rescale.as_ref().map(|responses| self.kept(id, responses)),
                    weights: self.kept(id, &term.weights),
                };
                Op::Add(Add { terms: add.terms.iter().map(term).collect(), responses: self.kept(id, &add.responses) })
            }
            Op::Products(products) => {
                let mut products = products.clone();
                products.terms.iter_mut().for_each(|(_, bits)| move_all(bits));
                Op::Products(products)
            }
            Op::Gate(gate) => {
                let mut gate = gate.clone();
                [&mut gate.excitatory, &mut gate.inhibitory].into_iter().for_each(move_all);
                Op::Gate(gate)
            }
            Op::Discrete(discrete) => {
                let mut discrete = discrete.clone();
                move_all(&mut discrete.inputs);
                Op::Discrete(discrete)
            }
            Op::Argmax(scores) => {
                Op::Argmax(scores.iter().map(|(read, factor)| (self.moved(*read), factor.clone())).collect())
            }
        }
    }

    fn weighted(&self, id: SignalId, weighted: &Weighted) -> Weighted {
        let (windows, depth) = (self.windows(&weighted.windows), weighted.windows.channels / weighted.groups);
        let (weights, responses) = (self.kept(id, &weighted.weights), self.kept(id, &weighted.responses));
        let pad_value = weighted.pad_value.clone();
        if weighted.groups > 1 || windows.channels == depth {
            return Weighted { groups: windows.channels / depth, windows, weights, pad_value, responses };
        }
        // What a column that goes is worth. One that is not constant has no weight in a filter that stays.
        let dropped = |column| {
            let goes = !self.pruning.keeps(weighted.windows.inputs[column]);
            goes.then(|| self.pruning.network.constant_column(weighted, column).unwrap_or_default())
        };
        let dropped = (0..depth).map(dropped).collect_vec();
        let filter = |(row, response): (Vec<Int>, crate::Response)| {
            let (mut rest, mut constant) = (Vec::new(), Int::ZERO);
            for (weight, value) in row.into_iter().zip(dropped.iter().cycle()) {
                match value {
                    Some(value) => constant += weight * value,
                    None => rest.push(Number::from(weight)),
                }
            }
            let (factor, rest) = whole(&rest);
            (rest, response.after(&factor, &constant.into()))
        };
        let (weights, responses) = izip!(weights, responses).map(filter).unzip();
        Weighted { windows, groups: 1, weights, pad_value, responses }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pruned(neurons: &str) -> Network {
        let text = format!("outputs = ['y']\ninputs.x = 'u2[3,1]'\n{neurons}");
        Network::of(&nngen_spec::parse(&text, "net.toml").unwrap()).pruned()
    }

    #[test]
    fn a_constant_goes_into_its_reader_unless_the_padding_differs() {
        for (pad_value, channels, offset) in [(5, vec![0], 35), (0, vec![0, 1], 0)] {
            let network = pruned(&format!(
                "neurons.h = {{ kind = 'conv', inputs = ['x'], kernel = [1], weights = [[1], [0], [1]], bias = [0, 5, 1] }}
                neurons.y = {{ kind = 'conv', inputs = ['h'], kernel = [2], padding = 'same', pad_value = {pad_value}, \
                weights = [[1, 3, 0, 2, 4, 0]] }}"
            ));
            let Op::Weighted(reader) = &network.layers[2].op else { panic!("it has weights") };
            assert_eq!((&network.layers[1].channels, &reader.responses[0].offset), (&channels, &Number::from(offset)));
            assert!(reader.windows.inputs.iter().copied().eq(network.elements(SignalId(1))));
        }
    }
}
