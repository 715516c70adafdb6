//! An engine's table of weights.

use dashu_int::ops::BitTest;
use itertools::iproduct;
use nngen_blocks::Table;
use nngen_rtl::{Bits, index_bits};
use nngen_target::Family;

use super::shape::{Feed, Shape};
use crate::candidate::{Matrix, Operands};

/// For each step: each lane's weights, as one plane for each of their bits, and then each slot's pattern.
pub fn table(matrix: &Matrix, shape: Shape, family: &'static Family) -> Table {
    let (weight_bits, padding) = (matrix.coding.bits(), shape.padding(matrix));
    let word = |(pass, chunk): (usize, usize)| {
        let (mut word, first_row) = (Bits::ZERO, pass * shape.lanes);
        let rows = &matrix.weights[first_row..matrix.rows().min(first_row + shape.lanes)];
        for slot in 0..shape.slots {
            let column = (chunk * shape.slots + slot).checked_sub(padding);
            for (column, (lane, row)) in iproduct!(column, rows.iter().enumerate()) {
                let code = matrix.coding.encode(&row[column]);
                let planes = (0..weight_bits).filter(|&plane| code.bit(plane));
                planes.for_each(|plane| word.set_bit((lane * weight_bits + plane) * shape.slots + slot));
            }
            if let Operands::Products { terms, .. } = &matrix.operands {
                let low = shape.lanes * weight_bits * shape.slots + slot * shape.pattern_bits(matrix);
                word |= pattern(matrix, shape, column.map_or(&[], |column| &terms[column])) << low;
            }
        }
        let span = |noun: &str, first: usize, last: usize| {
            if first == last { format!("{noun} {first}") } else { format!("{noun}s {first} to {last}") }
        };
        let (first, last) = ((chunk * shape.slots).saturating_sub(padding), (chunk + 1) * shape.slots - 1 - padding);
        (word, format!("{}, {}", span("row", first_row, first_row + rows.len() - 1), span("column", first, last)))
    };
    let (words, notes) = iproduct!(0..shape.passes, 0..shape.chunks).map(word).unzip();
    Table { width: shape.word_bits(matrix), words, notes, family, price: shape.price }
}

/// Which literals a product has. Where those are numbered, it is filled up with one that is always true.
fn pattern(matrix: &Matrix, shape: Shape, term: &[usize]) -> Bits {
    let literals = matrix.literals();
    match shape.feed {
        Feed::Indices { degree } => {
            let number =
                |at: usize| Bits::from(term.get(at).copied().unwrap_or(literals)) << (at * index_bits(literals + 1));
            (0..degree).map(number).sum()
        }
        Feed::Masks | Feed::Register | Feed::Buffer | Feed::Windows => {
            term.iter().map(|&literal| Bits::ONE << literal).sum()
        }
    }
}

/// How to read the table.
pub fn explanation(matrix: &Matrix, shape: Shape) -> String {
    let columns = match matrix.operands {
        Operands::Elements(_) => "an input that has weights",
        Operands::Products { .. } => "a term",
        Operands::Windows if matrix.is_depthwise => "a tap, row by row",
        Operands::Windows => "a channel of a tap, row by row",
    };
    let patterns = match shape.feed {
        Feed::Masks => " Above the weights, each slot has a mask of the literals in its term.",
        Feed::Indices { .. } => " Above the weights, each slot has the numbers of the literals in its term.",
        Feed::Register | Feed::Buffer | Feed::Windows => "",
    };
    format!(
        "The weights, one word for each step. A row is a channel of the result, scaled to whole numbers, and a column is {columns}. \
         A weight is {}. Bit b of the weight for lane l and slot s is bit (l * {} + b) * {} + s of the word.{patterns}",
        matrix.coding.describe(),
        matrix.coding.bits(),
        shape.slots
    )
}
