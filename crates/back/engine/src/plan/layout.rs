//! Where each tensor lies in the memory for activations.

use std::cmp::Reverse;
use std::ops::RangeInclusive;

use itertools::Itertools;

use crate::kernel::{Element, INPUT, Kernel, Kernels, Tensor};

/// Addresses are in bytes.
#[derive(Clone, Debug)]
pub struct Layout {
    lanes: usize,
    tensors: Vec<Tensor>,
    starts: Vec<usize>,
    pub bytes: usize,
}

/// Memory that some tensors take turns in, and the kernels during which it is in use.
struct Block {
    tensors: Vec<usize>,
    bytes: usize,
    life: RangeInclusive<usize>,
}

impl Layout {
    pub fn new(Kernels { kernels, tensors, .. }: &Kernels, lanes: usize) -> Self {
        let mut layout = Self { lanes, tensors: tensors.clone(), starts: vec![0; tensors.len()], bytes: 0 };
        let mut blocks = layout.blocks(kernels);
        // Neither order is always the better.
        let in_time = place(&blocks);
        let by_time = blocks.iter().map(|block| block.tensors.clone()).collect_vec();
        blocks.sort_by_key(|block| Reverse(block.bytes));
        let by_size = blocks.iter().map(|block| block.tensors.clone()).collect_vec();
        let ((starts, bytes), order) =
            std::cmp::min_by_key((place(&blocks), by_size), (in_time, by_time), |way| way.0.1);
        for (start, tensors) in starts.into_iter().zip(order) {
            tensors.into_iter().for_each(|tensor| layout.starts[tensor] = start);
        }
        Self { bytes, ..layout }
    }

    fn blocks(&self, kernels: &[Kernel]) -> Vec<Block> {
        let read = kernels.iter().map(|kernel| kernel.sums.inputs.iter().map(|read| read.tensor).dedup().collect_vec());
        let (read, mut last_uses) = (read.collect_vec(), vec![0; self.tensors.len()]);
        for (at, kernel) in kernels.iter().enumerate() {
            let others = kernel.operand().into_iter().chain(kernel.target).map(|element| element.tensor);
            others.chain(read[at].iter().copied()).for_each(|tensor| last_uses[tensor] = at);
        }
        let block = |tensor: usize, life| Block {
            tensors: vec![tensor],
            bytes: self.sample_bytes(tensor) * (self.tensors[tensor].ages + 1),
            life,
        };
        let is_brief = |tensor: &usize| self.tensors[*tensor].ages == 0;
        let lasting = (0..self.tensors.len()).filter(|tensor| !is_brief(tensor));
        let mut blocks = lasting.map(|tensor| block(tensor, 0..=kernels.len())).collect_vec();
        blocks.push(block(INPUT, 0..=last_uses[INPUT]));
        for (at, kernel) in kernels.iter().enumerate() {
            let Some(target) = kernel.target.map(|first| first.tensor).filter(is_brief) else { continue };
            // Each word of an addition's operand is read once, just before the word of its result is written.
            let is_spent =
                |operand: &usize| is_brief(operand) && last_uses[*operand] == at && !read[at].contains(operand);
            let spent = kernel.operand().map(|first| first.tensor).filter(is_spent);
            match spent.and_then(|operand| blocks.iter_mut().find(|block| block.tensors.contains(&operand))) {
                Some(block) => {
                    block.tensors.push(target);
                    block.life = *block.life.start()..=last_uses[target];
                }
                None => blocks.push(block(target, at..=last_uses[target])),
            }
        }
        blocks
    }

    fn pitch(&self, tensor: usize) -> usize {
        self.tensors[tensor].pitch(self.lanes)
    }

    pub fn sample_bytes(&self, tensor: usize) -> usize {
        self.tensors[tensor].places * self.pitch(tensor)
    }

    /// The unused bytes before the input, which make its last element complete a word.
    pub fn lead(&self) -> usize {
        self.pitch(INPUT) - self.tensors[INPUT].channels
    }

    pub fn address(&self, element: Element) -> i64 {
        let lead = if element.tensor == INPUT { self.lead() } else { 0 };
        (self.starts[element.tensor] + lead + self.tensors[element.tensor].offset(element, self.lanes)) as i64
    }
}

/// Gives each block in turn the lowest start that is free for all its life. The second result is the bytes in all.
fn place(blocks: &[Block]) -> (Vec<usize>, usize) {
    let (mut starts, mut end) = (Vec::new(), 0);
    for block in blocks {
        let meets = |other: &Block| other.life.start() <= block.life.end() && block.life.start() <= other.life.end();
        let taken =
            blocks.iter().zip(&starts).filter(|(other, _)| meets(other)).map(|(other, &start)| (start, other.bytes));
        let past =
            |free: usize, (start, bytes)| if free + block.bytes <= start { free } else { free.max(start + bytes) };
        let start = taken.sorted().fold(0, past);
        starts.push(start);
        end = end.max(start + block.bytes);
    }
    (starts, end)
}
