//! One Kobylarz-Bradley neuron for each bit that is a function of few bits, learnt from its truth table.

use itertools::Itertools;
use nngen_reference::Reference;
use nngen_spec::{Network, Neuron, Number, Ref, Signal, SignalId, Source, Spec, Tlu, Type, quoted};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Converted, Rewriter, layer, runs};
use crate::Error;
use crate::learn::{Example, Lesson, Pattern, kb};

/// The most rows in a truth table, as a number of bits.
const MOST_BITS: u32 = 16;
/// The most values of an input that is not a bit.
const MOST_LEVELS: i64 = 256;
/// The most neurons behind a bit that are folded into it.
const MOST_FOLDED: usize = 1000;

/// Folds all the neurons behind each output into one, or else converts them one at a time. `compact` looks for few terms.
pub fn to_kobylarz_bradley(spec: &Spec, compact: bool) -> Result<Converted, Error> {
    let mut converter = Converter { spec, rewriter: Rewriter::new(spec), compact, steps: FxHashMap::default() };
    let (mut pending, mut seen) = (spec.outputs.clone(), FxHashSet::from_iter(spec.outputs.iter().copied()));
    let (mut unchanged, mut converted) = (Vec::new(), false);
    while let Some(id) = pending.pop() {
        let Some(neuron) = spec.signal(id).as_neuron() else { continue };
        let cone = [MOST_FOLDED, 1].into_iter().find_map(|most| Cone::behind(spec, id, most));
        let is_kb = matches!(neuron, Neuron::KobylarzBradley(_));
        let reads = match cone.filter(|cone| !is_kb || cone.neurons.len() > 1) {
            Some(cone) => {
                converter.convert(id, &cone)?;
                converted = true;
                cone.leaves.iter().map(|(leaf, _)| *leaf).collect_vec()
            }
            None => {
                unchanged.extend((!is_kb).then(|| spec.signal(id).name.clone()));
                neuron.refs().collect()
            }
        };
        pending.extend(reads.into_iter().map(|read| read.signal).filter(|&read| seen.insert(read)));
    }
    if !converted {
        let needs = format!("a neuron must give a bit, and depend on at most {MOST_BITS} bits");
        return Err(Error::Refused(match unchanged.first() {
            Some(name) => format!("cannot convert {}: {needs}", quoted(name)),
            None => "there is nothing to convert: every neuron is kobylarz-bradley already".into(),
        }));
    }
    let network = converter.rewriter.network;
    let is_live =
        |id: &SignalId| spec.signals.get(id.0).is_none_or(|signal| signal.as_neuron().is_none() || seen.contains(id));
    let live = network.ids().filter(is_live).collect_vec();
    let new_id = |id: SignalId| SignalId(live.partition_point(|&other| other < id));
    let signals = live
        .iter()
        .map(|&id| rewired(network.signal(id), |read| Ref { signal: new_id(read.signal), ..read }))
        .collect();
    let network = Network { signals, outputs: spec.outputs.iter().map(|&id| new_id(id)).collect(), ..network };
    Ok(Converted { spec: Spec::new(network)?, unchanged })
}

fn rewired(signal: &Signal, map: impl FnMut(Ref) -> Ref) -> Signal {
    let mut signal = signal.clone();
    if let Source::Neuron { neuron, .. } = &mut signal.source {
        neuron.map_refs(map);
    }
    signal
}

/// Some neurons, and the values from outside them that they read.
struct Cone {
    /// The one that gives the result is first.
    neurons: Vec<SignalId>,
    /// Each with the values that it can take.
    leaves: Vec<(Ref, Vec<i64>)>,
}

impl Cone {
    /// All that is behind a signal of bits if that is at most `most` neurons, or the signal alone if `most` is 1.
    fn behind(spec: &Spec, root: SignalId, most: usize) -> Option<Self> {
        spec.port_type(root).filter(|ty| matches!(*ty, Type::BIT | Type::Bipolar))?;
        let mut cone = Self { neurons: vec![root], leaves: Vec::new() };
        let (mut next, mut rows) = (0, 1);
        while let Some(&id) = cone.neurons.get(next) {
            next += 1;
            for read in spec.signal(id).as_neuron()?.refs().map(|read| Ref { inverted: false, ..read }).unique() {
                if most > 1 && read.age == 0 && spec.signal(read.signal).as_neuron().is_some() {
                    cone.neurons.extend((!cone.neurons.contains(&read.signal)).then_some(read.signal));
                } else if cone.leaves.iter().all(|(leaf, _)| *leaf != read) {
                    let levels = levels(spec, read)?;
                    rows *= levels.len();
                    cone.leaves.push((read, levels));
                }
                if rows > 1 << MOST_BITS || cone.neurons.len() > most {
                    return None;
                }
            }
        }
        cone.leaves.sort();
        Some(cone)
    }

    /// The neurons as a spec of their own, whose inputs are the leaves. A leading input that nothing reads keeps rows from
    /// being empty.
    fn isolated(&self, spec: &Spec) -> Result<Spec, Error> {
        let mut network = Network::default();
        network.push(Signal::input("unread", Type::BIT, None));
        for (place, (leaf, _)) in self.leaves.iter().enumerate() {
            let ty = spec.port_type(leaf.signal).expect("a leaf is whole");
            network.push(Signal::input(format!("leaf{place}"), ty, None));
        }
        let first_neuron = network.signals.len();
        let inside = |read: Ref| match self.leaves.iter().position(|(leaf, _)| *leaf == Ref { inverted: false, ..read })
        {
            Some(place) => Ref { inverted: read.inverted, ..Ref::now(SignalId(1 + place), 0) },
            None => {
                let place = self.neurons.iter().position(|&id| id == read.signal).expect("it is in the cone");
                Ref { signal: SignalId(first_neuron + place), ..read }
            }
        };
        for (place, &id) in self.neurons.iter().enumerate() {
            let mut signal = Signal { name: format!("neuron{place}"), ..rewired(spec.signal(id), inside) };
            if let Source::Neuron { neuron, decode } = &mut signal.source {
                // A leaf's type can be wider than its range, which must not widen a bit.
                if let Some(finish) = neuron.finish_mut() {
                    finish.output = spec.port_type(id).filter(|ty| ty.bits() <= nngen_spec::limits::TYPE_BITS);
                }
                *decode = None;
            }
            network.push(signal);
        }
        Ok(Spec::new(Network { outputs: vec![SignalId(first_neuron)], ..network })?)
    }
}

fn levels(spec: &Spec, leaf: Ref) -> Option<Vec<i64>> {
    let ty = spec.port_type(leaf.signal)?;
    let (low, high) = match spec.range(leaf.signal, leaf.index) {
        _ if ty == Type::BIT => (0, 1),
        (low, high) => (i64::try_from(low.floor()).ok()?, i64::try_from(high.floor()).ok()?),
    };
    (high.checked_sub(low)? < MOST_LEVELS).then(|| (low..=high).filter(|&level| ty.contains(&level.into())).collect())
}

struct Converter<'a> {
    spec: &'a Spec,
    rewriter: Rewriter,
    compact: bool,
    /// The bits that stand for each leaf that is not one.
    steps: FxHashMap<Ref, Vec<Ref>>,
}

impl Converter<'_> {
    fn convert(&mut self, id: SignalId, cone: &Cone) -> Result<(), Error> {
        let signal = self.spec.signal(id);
        let inputs = cone.leaves.iter().flat_map(|(leaf, levels)| self.bits(*leaf, levels)).collect_vec();
        let (mut values, mut patterns) = (Vec::new(), Vec::new());
        for choice in cone.leaves.iter().map(|(_, levels)| 0..levels.len()).multi_cartesian_product() {
            let (mut pattern, mut first) = (Pattern::new(), 0);
            values.push(0);
            for (&level, (_, levels)) in choice.iter().zip(&cone.leaves) {
                values.push(levels[level]);
                pattern.extend((first..first + level).map(|bit| (bit as u32, 1)));
                first += levels.len() - 1;
            }
            patterns.push(pattern);
        }
        let outputs: Vec<i64> = Reference::new(&cone.isolated(self.spec)?).par_run(&values);
        let learn = |index: usize| {
            let example =
                |(row, pattern)| Example { pattern, fires: outputs[row * signal.len() + index] == 1, weight: 1, row };
            let lesson = Lesson {
                name: &signal.name,
                network: self.spec,
                inputs: inputs.clone(),
                examples: patterns.iter().map(Vec::as_slice).enumerate().map(example).collect(),
                place: &|row| row.to_string(),
                kept_rows: 0,
                start: &[],
                allow_errors: false,
                seed: 0,
            };
            kb::learn(&lesson, &kb::Options { compact: self.compact, ..kb::Options::default() }).neuron
        };
        let mut cells = (0..signal.len()).map(learn).collect_vec();
        let bipolar = self.spec.port_type(id) == Some(Type::Bipolar);
        let neuron = if signal.is_vector || bipolar {
            // A Kobylarz-Bradley neuron gives one plain bit, so a layer passes them on in the signal's own form.
            let add = |(index, cell)| Ref::now(self.rewriter.add(&format!("{}_bit{index}", signal.name), cell), 0);
            let bits = cells.into_iter().enumerate().map(add).collect();
            Neuron::Tlu(Tlu { bipolar, ..layer(bits, runs(signal.len(), 1)?.map(|row| (row, Number::ONE))) })
        } else {
            cells.remove(0)
        };
        self.rewriter.replace(id, neuron);
        Ok(())
    }

    /// A bit for each level above the least, which says that the leaf has reached it.
    fn bits(&mut self, leaf: Ref, levels: &[i64]) -> Vec<Ref> {
        if self.spec.port_type(leaf.signal) == Some(Type::BIT) {
            return vec![leaf];
        }
        let Self { spec, rewriter, steps, .. } = self;
        let add = || {
            let rows = levels[1..].iter().map(|&level| (vec![Number::ONE], level.into())).collect_vec();
            if rows.is_empty() {
                return Vec::new();
            }
            let id = rewriter.add(&format!("{} reaches", spec.ref_name(leaf)), Neuron::Tlu(layer(vec![leaf], rows)));
            rewriter.network.elements(id)
        };
        steps.entry(leaf).or_insert_with(add).clone()
    }
}
