//! The top column, which has no carries and so is only an XOR of its bits.

use std::ops::BitXor;

use itertools::Itertools;
use nngen_netlist::Lit;
use nngen_netlist::table::Table;

use super::column::Column;
use crate::adder::{Adder, Bit};

pub fn reduce(column: &mut Column) {
    column.end_chains();
    while column.pool.len() > 1 {
        let mut bits = column.pool.in_time(column.logic).take(4).collect_vec();
        // Spare inputs cost nothing, so they are used before any new LUT.
        let widened = column.pool.most_spares().filter(|widened| bits.iter().any(|bit| bit != widened));
        if let Some(widened) = widened {
            bits.retain(|bit| *bit != widened);
            bits.truncate(widened.spare_inputs(column.logic, column.stage));
            bits.insert(0, widened);
        } else if bits.len() < 2 {
            return;
        }
        let inputs: [Lit; 4] = std::array::from_fn(|at| bits.get(at).map_or(Lit::ZERO, |bit| bit.lit));
        let sum = match widened {
            Some(_) => Bit::private(column.logic.widen(inputs[0], &inputs[1..], Table::bitxor)),
            None => {
                let sum = column.logic.lut(inputs, |[a, b, c, d]| a ^ b ^ c ^ d);
                Bit::of_new_lut(column.logic, sum)
            }
        };
        column.record(&bits, Adder { inputs, sum: sum.lit, carry: Lit::ZERO }, sum);
    }
}
