//! Copies, for values that do not lie in memory as a kernel needs them.

use itertools::Itertools;
use nngen_layers::{Network, Range};
use nngen_spec::{Axis, Int, Ref, SignalId, Windows};

use super::sums::{Coded, Homes, Taps};
use super::{Coding, Element, INPUT, Kernel, Purpose, Tensor, finish};
use crate::Reason;

/// Windows of one tap, for an operation on each element.
pub fn pointwise(inputs: Vec<Ref>, channels: usize) -> Windows {
    Windows { axes: vec![Axis::new(inputs.len() / channels, 1)], inputs, channels }
}

/// The kernels and tensors so far.
pub struct Lowering<'a> {
    pub network: &'a Network,
    pub homes: Homes<'a>,
    /// For each layer, the greatest age at which it is read.
    pub ages: Vec<usize>,
    /// For each layer, those that read it from memory.
    pub readers: Vec<Vec<SignalId>>,
    /// For each layer, whether an argmax takes its results as they pass.
    pub is_watched: Vec<bool>,
    pub tensors: Vec<Tensor>,
    pub kernels: Vec<Kernel>,
}

impl Lowering<'_> {
    pub fn coding(&self, id: SignalId) -> Result<Coding, Reason> {
        self.homes.codings[id.0].ok_or(Reason::WideValues)
    }

    pub fn tensor(&mut self, elements: usize, channels: usize, ages: usize) -> Element {
        self.tensors.push(Tensor { places: elements / channels, channels, ages });
        Element { tensor: self.tensors.len() - 1, index: 0, age: 0 }
    }

    /// Inputs that lie unevenly, or have different codings, are first copied into one row.
    pub fn sums(&mut self, owner: SignalId, windows: &Windows, taps: Taps) -> Result<Coded, Reason> {
        if let Some(coded) = self.homes.sums(windows, taps, None).transpose()?
            && coded.sums.is_regular(&self.tensors)
        {
            return Ok(coded);
        }
        let values = self.values_of(&windows.inputs);
        let reach = match taps {
            Taps::Weighted { pad_value, .. } if windows.is_padded() => {
                values.clone().union(Range::only(pad_value.clone()))
            }
            Taps::Weighted { .. } | Taps::Greatest => values.clone(),
        };
        let coding = Coding::new(&values, &reach, false).ok_or(Reason::WideValues)?;
        let first = self.stored(owner, &windows.inputs, windows.inputs.len(), coding)?;
        self.homes.sums(windows, taps, Some((first, coding))).expect("a copy has one coding, which holds the padding")
    }

    /// A kernel that gives these values in this coding, and stores them nowhere.
    pub fn copy(
        &mut self,
        owner: SignalId,
        inputs: Vec<Ref>,
        channels: usize,
        coding: Coding,
    ) -> Result<Kernel, Reason> {
        let taps = Taps::Weighted { groups: channels, weights: &vec![vec![Int::ONE]; channels], pad_value: &Int::ZERO };
        let Coded { sums, filters } = self.sums(owner, &pointwise(inputs, channels), taps)?;
        let (requantizer, purpose) = (finish::unchanged(&filters, coding), Purpose::Gather);
        Ok(Kernel { owner, purpose, sums, requantizer, lookup: None, target: None, argmaxes: Vec::new() })
    }

    fn stored(&mut self, owner: SignalId, inputs: &[Ref], channels: usize, coding: Coding) -> Result<Element, Reason> {
        let kernel = self.copy(owner, inputs.to_vec(), channels, coding)?;
        let target = self.tensor(inputs.len(), channels, 0);
        self.kernels.push(Kernel { target: Some(target), ..kernel });
        Ok(target)
    }

    fn values_of(&self, inputs: &[Ref]) -> Range {
        inputs.iter().map(|&read| self.network.range(read)).reduce(Range::union).unwrap_or_default()
    }

    /// A coding for any of these values. It has their layer's offset, if they are of one.
    pub fn coding_of(&self, inputs: &[Ref]) -> Result<Coding, Reason> {
        let values = self.values_of(inputs);
        let own = inputs.iter().map(|read| (read.signal, read.inverted)).all_equal_value().ok().filter(|own| !own.1);
        let Some((id, _)) = own else { return Coding::new(&values, &values, false).ok_or(Reason::WideValues) };
        let coding = self.coding(id)?;
        Ok(Coding { low: coding.code(&values.low), high: coding.code(&values.high), ..coding })
    }

    /// The first of these values in a tensor that starts with them, and has these channels. They are copied to one if
    /// need be.
    pub fn gathered(&mut self, owner: SignalId, inputs: &[Ref], channels: usize) -> Result<Element, Reason> {
        let first = self.homes.element(inputs[0]);
        let is_next =
            |(index, &read): (usize, &Ref)| !read.inverted && self.homes.element(read) == Element { index, ..first };
        if first.tensor != INPUT
            && self.tensors[first.tensor].channels == channels
            && inputs.iter().enumerate().all(is_next)
        {
            return Ok(first);
        }
        self.stored(owner, inputs, channels, self.coding_of(inputs)?)
    }
}
