//! A layer as an engine stores and computes it.

use nngen_spec::{Int, Ref, Type};

use super::coding::Coding;
use super::finish::{self, Finish, Finished};
use super::rows::{Operands, Rows};

pub struct Matrix {
    pub operands: Operands,
    pub operand_bits: usize,
    pub is_depthwise: bool,
    /// What padding reads.
    pub pad_value: Int,
    pub coding: Coding,
    pub weights: Vec<Vec<Int>>,
    /// The accumulator takes this many times the sum of the products.
    pub spread: Int,
    /// What each row's accumulator starts from.
    pub starts: Vec<Int>,
    pub sum_bits: usize,
    pub finish: Finish,
    pub output: Type,
}

impl Matrix {
    /// None if the rows' responses cannot share their hardware.
    pub fn new(rows: Rows, output: Type) -> Option<Self> {
        let Rows { operands, operand_bits, rows, is_depthwise, pad_value, .. } = rows;
        let Finished { weights, spread, offsets, sum_bits, finish } = finish::choose(rows, output)?;
        // The last chunk of products is padded with empty ones, which are true, so their weight must be zero.
        let coding = Coding::of(&weights, matches!(operands, Operands::Products { .. }));
        let all_ones = (Int::ONE << operand_bits) - 1;
        let start = |(row, offset): (&Vec<Int>, Int)| {
            offset - row.iter().map(|weight| coding.excess(weight)).sum::<Int>() * &all_ones * &spread
        };
        let starts = weights.iter().zip(offsets).map(start).collect();
        Some(Self {
            operands,
            operand_bits,
            is_depthwise,
            pad_value,
            coding,
            weights,
            spread,
            starts,
            sum_bits,
            finish,
            output,
        })
    }

    pub fn rows(&self) -> usize {
        self.weights.len()
    }

    pub fn columns(&self) -> usize {
        self.weights[0].len()
    }

    /// What it reads if it takes all its operands at once.
    pub fn reads(&self) -> Vec<Ref> {
        match &self.operands {
            Operands::Elements(columns) => columns.iter().map(|&(read, _)| read).collect(),
            Operands::Products { literals, .. } => literals.clone(),
            Operands::Windows => Vec::new(),
        }
    }

    pub fn literals(&self) -> usize {
        if let Operands::Products { literals, .. } = &self.operands { literals.len() } else { 0 }
    }
}
