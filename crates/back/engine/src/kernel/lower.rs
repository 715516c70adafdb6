//! From layers to kernels.

use itertools::{Itertools, iproduct};
use nngen_layers::{Add, Network, Op, Pool, Response, Term, Weighted};
use nngen_spec::{Int, Pooling, Ref, SignalId};

use super::coding::codings;
use super::gather::{Lowering, pointwise};
use super::sums::{Coded, Homes, Taps};
use super::{Coding, Element, INPUT, Kernel, Kernels, Purpose, Tensor, finish};
use crate::{Declined, Reason};

pub fn lower(network: &Network) -> Result<Kernels, Declined> {
    let needed = network.needed();
    if network.inputs.is_empty() {
        return Err(Declined { layer: network[needed[0]].name.clone(), reason: Reason::NoInputs });
    }
    let (mut ages, mut readers) = (vec![0; network.layers.len()], vec![Vec::new(); network.layers.len()]);
    for &id in &needed {
        for read in network[id].op.reads().dedup_by(|one, other| (one.signal, one.age) == (other.signal, other.age)) {
            ages[read.signal.0] = read.age.max(ages[read.signal.0]);
            readers[read.signal.0].push(id);
        }
    }
    // A layer that an argmax watches need not be stored for it.
    let watchers = needed.iter().copied().filter(|&id| watched(network, id).is_some()).collect_vec();
    let mut is_watched = vec![false; ages.len()];
    for (readers, is_watched) in readers.iter_mut().zip(&mut is_watched) {
        *is_watched = readers.extract_if(.., |reader| watchers.contains(reader)).count() > 0;
    }
    let homes = Homes { network, codings: codings(network, &ages), firsts: vec![None; ages.len()] };
    let elements = network.inputs.iter().map(|&id| network[id].len()).sum();
    let tensors = vec![Tensor { places: 1, channels: elements, ages: 0 }];
    let mut lowering = Lowering { network, homes, ages, readers, is_watched, tensors, kernels: Vec::new() };
    let declined = |id: SignalId| move |reason| Declined { layer: network[id].name.clone(), reason };
    for &id in network.inputs.iter().chain(&needed).unique() {
        lowering.house(id).map_err(declined(id))?;
    }
    needed.iter().try_for_each(|&id| lowering.layer(id).map_err(declined(id)))?;
    Ok(Kernels { kernels: lowering.kernels, tensors: lowering.tensors, codings: lowering.homes.codings })
}

/// The layer whose results an argmax can watch as they pass.
fn watched(network: &Network, id: SignalId) -> Option<SignalId> {
    let Op::Argmax(scores) = &network[id].op else { return None };
    let source = scores[0].0.signal;
    let is_vector = network[source].len() == network[source].ranges.len();
    let is_computed = !matches!(network[source].op, Op::Input | Op::Argmax(_));
    (is_vector && is_computed && scores.iter().map(|score| score.0).eq(network.elements(source))).then_some(source)
}

impl Lowering<'_> {
    /// Where an input arrives.
    fn arrival(&self, id: SignalId) -> Element {
        let earlier = self.network.inputs.iter().take_while(|&&other| other != id);
        Element { tensor: INPUT, index: earlier.map(|&other| self.network[other].len()).sum(), age: 0 }
    }

    /// Gives a layer its place in memory, and ages its past before any layer reads that.
    fn house(&mut self, id: SignalId) -> Result<(), Reason> {
        let (layer, ages) = (&self.network[id], self.ages[id.0]);
        if layer.op == Op::Input && ages == 0 {
            self.homes.firsts[id.0] = Some(self.arrival(id));
            return self.coding(id).map(drop);
        }
        if self.readers[id.0].is_empty() {
            return Ok(());
        }
        let (coding, first) = (self.coding(id)?, self.tensor(layer.len(), layer.ranges.len(), ages));
        self.homes.firsts[id.0] = Some(first);
        if ages > 0 {
            let initial = coding.code(layer.initial.iter().all_equal_value().map_err(|_| Reason::Initial)?);
            let past = (0..ages).rev().flat_map(|age| self.network.elements(id).map(move |read| Ref { age, ..read }));
            let coding = Coding { low: coding.low.min(initial), high: coding.high.max(initial), ..coding };
            let mut kernel = self.copy(id, past.collect(), layer.ranges.len(), coding)?;
            kernel.requantizer.lines.iter_mut().for_each(|line| line.reach = [-256, 255]);
            kernel.sums.pad = i8::try_from(initial).expect("the coding holds the initial value");
            self.kernels.push(Kernel { purpose: Purpose::Age, target: Some(Element { age: ages, ..first }), ..kernel });
        }
        Ok(())
    }

    fn layer(&mut self, id: SignalId) -> Result<(), Reason> {
        let kernel = match &self.network[id].op {
            Op::Input if self.ages[id.0] == 0 && !self.network.outputs.contains(&id) => return Ok(()),
            Op::Input => self.input(id)?,
            Op::Weighted(Weighted { windows, groups, weights, pad_value, responses }) => {
                let coded = self.sums(id, windows, Taps::Weighted { groups: *groups, weights, pad_value })?;
                self.finished(id, coded, responses)?
            }
            Op::Pool(pool) => self.pool(id, pool)?,
            Op::Add(add) => {
                let before = self.kernels.len();
                self.weighted_addition(id, add).or_else(|_| {
                    self.kernels.truncate(before);
                    self.looked_up_addition(id, add)
                })?
            }
            Op::Argmax(scores) => return self.argmax(id, scores),
            Op::Products(_) | Op::Gate(_) | Op::Discrete(_) => return Err(Reason::Kind),
        };
        let target = self.homes.firsts[id.0].filter(|first| first.tensor != INPUT);
        self.kernels.push(Kernel { owner: id, target, ..kernel });
        Ok(())
    }

    fn input(&mut self, id: SignalId) -> Result<Kernel, Reason> {
        let arrival = self.arrival(id);
        let home = self.homes.firsts[id.0].replace(arrival);
        let coding = self.coding(id)?;
        let kernel = self.copy(id, self.network.elements(id).collect(), self.network[id].ranges.len(), coding);
        self.homes.firsts[id.0] = home;
        Ok(Kernel { purpose: Purpose::Codes, ..kernel? })
    }

    fn finished(&self, owner: SignalId, mut coded: Coded, responses: &[Response]) -> Result<Kernel, Reason> {
        let is_stored = !self.readers[owner.0].is_empty();
        let purpose = if self.network.outputs.contains(&owner) { Purpose::Sums } else { Purpose::Ranks };
        let (purpose, (requantizer, lookup)) = match self.homes.codings[owner.0] {
            Some(coding) => (Purpose::Codes, finish::codes(&mut coded, responses, coding)?),
            None if is_stored => return Err(Reason::WideValues),
            None => {
                let plain = finish::plain(&mut coded, responses, purpose == Purpose::Ranks);
                (purpose, (plain.ok_or(Reason::WideValues)?, None))
            }
        };
        Ok(Kernel { owner, purpose, sums: coded.sums, requantizer, lookup, target: None, argmaxes: Vec::new() })
    }

    fn pool(&mut self, id: SignalId, Pool { windows, pooling, responses, .. }: &Pool) -> Result<Kernel, Reason> {
        match pooling {
            Pooling::Average { .. } => return Err(Reason::UnevenAverage),
            Pooling::Max => {}
        }
        // Only a lane that reads its own channel can keep a maximum.
        let copy = (self.gathered(id, &windows.inputs, windows.channels)?, self.coding_of(&windows.inputs)?);
        let coded = self.homes.sums(windows, Taps::Greatest, Some(copy)).expect("a copy has one coding")?;
        self.finished(id, coded, responses)
    }

    /// An addition as a depthwise layer with a tap for each term.
    fn weighted_addition(&mut self, id: SignalId, Add { terms, responses }: &Add) -> Result<Kernel, Reason> {
        if terms.iter().any(|term| term.rescale.is_some()) {
            return Err(Reason::Addition);
        }
        let groups = responses.len();
        let inputs = (0..self.network[id].len()).flat_map(|at| terms.iter().map(move |term| term.inputs[at])).collect();
        let weights = (0..groups).map(|at| terms.iter().map(|term| term.weights[at].clone()).collect()).collect_vec();
        let taps = Taps::Weighted { groups, weights: &weights, pad_value: &Int::ZERO };
        let windows = pointwise(inputs, groups * terms.len());
        let is_one_layer =
            |term: &Term| term.inputs.iter().all(|read| read.signal == term.inputs[0].signal && !read.inverted);
        let coded =
            match self.homes.sums(&windows, taps, None).filter(|_| terms.iter().all(is_one_layer)).transpose()? {
                // A copy of one layer keeps its coding, so the terms need only be brought into one layout.
                Some(mut coded) => {
                    let firsts: Vec<_> =
                        terms.iter().map(|term| self.gathered(id, &term.inputs, groups)).try_collect()?;
                    let elements =
                        iproduct!(0..self.network[id].len(), firsts).map(|(index, first)| Element { index, ..first });
                    coded.sums.inputs = elements.collect();
                    coded
                }
                None => self.sums(id, &windows, taps)?,
            };
        self.finished(id, coded, responses)
    }

    /// An addition by tables, on the results of the kernel that makes one of its terms if nothing else needs those.
    fn looked_up_addition(&mut self, id: SignalId, add: &Add) -> Result<Kernel, Reason> {
        let channels = add.responses.len();
        let maker = |inputs: &[Ref]| {
            let source = inputs[0].signal;
            let is_private =
                self.readers[source.0] == [id] && !self.is_watched[source.0] && !self.network.outputs.contains(&source);
            let is_whole = inputs.iter().copied().eq(self.network.elements(source));
            let suits = |kernel: &Kernel| {
                let is_free = kernel.lookup.is_none() && kernel.sums.filters() == channels;
                kernel.owner == source && kernel.purpose == Purpose::Codes && is_free
            };
            let is_once =
                add.terms.iter().filter(|term| term.inputs.iter().any(|read| read.signal == source)).count() == 1;
            self.kernels.iter().position(suits).filter(|_| is_private && is_whole && is_once)
        };
        let terms =
            add.terms.iter().map(|term| (maker(&term.inputs), term)).sorted_by_key(|term| term.0).rev().collect_vec();
        let coded: Vec<_> = terms.iter().map(|(_, term)| Ok((*term, self.coding_of(&term.inputs)?))).try_collect()?;
        let coding = self.coding(id)?;
        let mut lookup =
            (terms.len() <= 2).then(|| finish::addition(add, &coded, coding)).flatten().ok_or(Reason::Addition)?;
        lookup.operand = terms.get(1).map(|(_, term)| self.gathered(id, &term.inputs, channels)).transpose()?;
        let kernel = match terms[0] {
            (Some(at), _) => self.kernels.remove(at),
            (None, term) => self.copy(id, term.inputs.clone(), channels, coded[0].1)?,
        };
        lookup.merged = terms[0].0.map(|_| kernel.owner);
        Ok(Kernel { purpose: Purpose::Codes, lookup: Some(lookup), ..kernel })
    }

    fn argmax(&mut self, id: SignalId, scores: &[(Ref, Int)]) -> Result<(), Reason> {
        if !self.readers[id.0].is_empty() || !scores.iter().map(|score| &score.1).all_equal() {
            return Err(Reason::Kind);
        }
        let Some(source) = watched(self.network, id) else {
            let inputs = scores.iter().map(|score| score.0).collect_vec();
            let coding = self.coding_of(&inputs)?;
            let kernel = self.copy(id, inputs.clone(), inputs.len(), coding)?;
            self.kernels.push(Kernel { argmaxes: vec![id], ..kernel });
            return Ok(());
        };
        let gives =
            |kernel: &&mut Kernel| kernel.owner == source && !matches!(kernel.purpose, Purpose::Gather | Purpose::Age);
        self.kernels.iter_mut().find(gives).ok_or(Reason::Kind)?.argmaxes.push(id);
        Ok(())
    }
}
