//! Where values are kept: arrays in one struct. A layer's array is used again once its last reader is done.

use std::collections::HashMap;

use itertools::Itertools;
use nngen_layers::{Network, Range};
use nngen_spec::{Int, Ref, SignalId};

use crate::code::{Code, Integer, index};
use crate::error::Fault;

pub struct Memory<'a> {
    network: &'a Network,
    arrays: Vec<Array>,
    /// The array of each layer that has one. The present comes first, then each older sample.
    homes: HashMap<SignalId, usize>,
    /// The first values of the registers that scalar graphs keep.
    pub registers: Vec<Int>,
}

struct Array {
    ty: Integer,
    len: usize,
    is_free: bool,
}

/// Some values that lie end to end.
pub struct Gathered {
    pub pointer: String,
    pub ty: Integer,
    /// The array that they were copied to, if they did not lie so already.
    pub copy: Option<usize>,
}

impl<'a> Memory<'a> {
    pub fn new(network: &'a Network) -> Self {
        Self { network, arrays: Vec::new(), homes: HashMap::new(), registers: Vec::new() }
    }

    /// Gives a layer room for its present and for this many older samples.
    pub fn house(&mut self, id: SignalId, history: usize) -> Result<(), Fault> {
        let layer = &self.network[id];
        let initials = layer.initial.iter().filter(|_| history > 0).dedup().cloned().map(Range::only);
        let range = layer.ranges.iter().cloned().chain(initials).fold(Range::default(), Range::union);
        let array = self.take(Integer::holding(&range)?, (history + 1) * layer.len());
        self.homes.insert(id, array);
        Ok(())
    }

    pub fn vacate(&mut self, id: SignalId) {
        self.release(self.homes[&id]);
    }

    pub fn release(&mut self, array: usize) {
        self.arrays[array].is_free = true;
    }

    fn take(&mut self, ty: Integer, len: usize) -> usize {
        let free = self.arrays.iter().enumerate().filter(|(_, array)| array.is_free && array.ty == ty);
        let nearest = free.min_by_key(|(_, array)| array.len.abs_diff(len)).map(|(at, _)| at);
        let at = nearest.unwrap_or_else(|| {
            self.arrays.push(Array { ty, len, is_free: true });
            self.arrays.len() - 1
        });
        self.arrays[at] = Array { ty, len: len.max(self.arrays[at].len), is_free: false };
        at
    }

    pub fn array(&self, id: SignalId) -> String {
        name(self.homes[&id])
    }

    /// The statement that sets an element of a layer's array.
    pub fn assignment(&self, id: SignalId, at: impl std::fmt::Display, value: impl std::fmt::Display) -> String {
        format!("{}[{at}] = ({})({value});", self.array(id), self.arrays[self.homes[&id]].ty)
    }

    /// What a reference reads, apart from its inversion.
    pub fn element(&self, read: Ref) -> String {
        format!("{}[{}]", self.array(read.signal), self.place(read))
    }

    fn place(&self, read: Ref) -> usize {
        read.age * self.network[read.signal].len() + read.index
    }

    /// Lays what some references read end to end. The caller releases the copy.
    pub fn gather(&mut self, code: &mut Code, reads: &[Ref]) -> Result<Gathered, Fault> {
        let range =
            reads.iter().map(|&read| self.network.range(read)).reduce(Range::union).expect("there is a reference");
        let runs = reads.chunk_by(|a, b| (a.signal, a.inverted) == (b.signal, b.inverted)).collect_vec();
        let places = |run: &[Ref]| run.iter().map(|&read| self.place(read)).collect_vec();
        let is_straight = |places: &[usize]| places.iter().tuple_windows().all(|(a, b)| a + 1 == *b);
        if runs.len() == 1 && !reads[0].inverted && is_straight(&places(reads)) {
            let ty = self.arrays[self.homes[&reads[0].signal]].ty;
            return Ok(Gathered { pointer: format!("&{}", self.element(reads[0])), ty, copy: None });
        }
        let sources = runs.into_iter().map(|run| (run[0], places(run))).collect_vec();
        let ty = Integer::holding(&range)?;
        let (copy, mut first) = (self.take(ty, reads.len()), 0);
        for (read, places) in sources {
            code.each("element", places.len(), |code, at| {
                let place = match is_straight(&places) {
                    true => index(&[(at, 1)], places[0] as isize),
                    false => code.lookup(
                        "places",
                        &places.iter().map(|&place| place.into()).collect_vec().iter().collect_vec(),
                        at,
                    )?,
                };
                let (not, target) = (if read.inverted { "!" } else { "" }, index(&[(at, 1)], first as isize));
                code.line(format!("{}[{target}] = ({ty}){not}{}[{place}];", name(copy), self.array(read.signal)));
                Ok(())
            })?;
            first += places.len();
        }
        Ok(Gathered { pointer: name(copy), ty, copy: Some(copy) })
    }

    pub fn declare(&self, code: &mut Code) {
        for (at, Array { ty, len, .. }) in self.arrays.iter().enumerate() {
            code.line(format!("{ty} values{at}[{len}];"));
        }
        if !self.registers.is_empty() {
            code.line(format!("int64_t registers[{}];", self.registers.len()));
        }
    }
}

fn name(array: usize) -> String {
    format!("state->values{array}")
}
