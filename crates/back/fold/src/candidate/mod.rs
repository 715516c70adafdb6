//! The layers that can be folded, as a datapath sees them.

mod coding;
mod finish;
mod group;
mod map;
mod matrix;
mod rows;
mod split;

use itertools::Itertools;
use nngen_graph::signed_digits;
use nngen_layers::{Network, Op};
use nngen_spec::{Int, Pooling, SignalId, Type};
use rayon::prelude::*;

pub use coding::{Digit, Invert};
pub use finish::Finish;
pub use group::Depths;
pub use map::{Map, Source};
pub use matrix::Matrix;
pub use rows::Operands;
use rows::Rows;

/// What an unrolled sum takes for each bit that it adds, after sharing.
const UNROLLED_CELLS_A_BIT: f64 = 0.8;

/// One layer, or several neurons that make one together.
pub struct Candidate {
    /// The channels are those of these layers, in order.
    pub signals: Vec<SignalId>,
    /// The feature maps that it can take a place at a time: one for each operand, or none.
    pub maps: Vec<Map>,
    /// Its weights for an engine, if it can have one.
    pub matrix: Option<Matrix>,
    /// A guess at the cells for one place of its result, unrolled.
    pub kernel_cells: usize,
    pub places: usize,
    pub channels: usize,
    pub output: Type,
}

/// A network with the same ports and results as the one given, and its layers that have at least `fewest_products`.
pub fn find(mut network: Network, fewest_products: usize) -> (Network, Vec<Candidate>) {
    let (candidates, awkward) = among(&network, fewest_products);
    if awkward.is_empty() {
        return (network, candidates);
    }
    awkward.iter().for_each(|&id| split::sums_from_responses(&mut network, id));
    let candidates = among(&network, fewest_products).0;
    (network, candidates)
}

/// The candidates, and the layers that lack a matrix only because no finish suits all their responses.
fn among(network: &Network, fewest_products: usize) -> (Vec<Candidate>, Vec<SignalId>) {
    let depths = Depths::of(network);
    let candidate = |signals: Vec<SignalId>| {
        let (first, is_in_loop) = (&network[signals[0]], depths.is_in_loop(signals[0]));
        let rows = Rows::of(network, &signals, !is_in_loop);
        let maps = match (&rows, &first.op) {
            (Some(rows), _) => Vec::from_iter(rows.map.clone()),
            _ if is_in_loop => Vec::new(),
            (None, Op::Pool(pool)) if pool.pooling == Pooling::Max => vec![Map::new(network, pool.windows.clone())],
            (None, Op::Add(add)) => add.terms.iter().map(|term| Map::of_places(network, &term.inputs, first)).collect(),
            (None, Op::Input | Op::Weighted(_) | Op::Products(_) | Op::Pool(_)) => Vec::new(),
            (None, Op::Gate(_) | Op::Discrete(_) | Op::Argmax(_)) => Vec::new(),
        };
        let channels: usize = signals.iter().map(|&id| network[id].channels.len()).sum();
        let places = first.len() / first.channels.len();
        let (operands, cells) = match &rows {
            Some(rows) => (rows.rows[0].weights.len(), sum_cells(rows)),
            None => {
                let taps = maps.iter().map(|map| map.windows.area() * map.ty.bits() as usize).sum::<usize>();
                (maps.iter().map(|map| map.windows.area()).sum(), 2 * taps * channels)
            }
        };
        if places * channels * operands < fewest_products.max(1) {
            return None;
        }
        let matrix = rows.map(|rows| Matrix::new(rows, first.ty));
        let awkward = if matches!(matrix, Some(None)) { signals.clone() } else { Vec::new() };
        let (matrix, kernel_cells) = (matrix.flatten(), cells + channels * first.bits());
        Some((Candidate { signals, maps, matrix, kernel_cells, places, channels, output: first.ty }, awkward))
    };
    let (mut candidates, awkward): (Vec<Candidate>, Vec<Vec<SignalId>>) =
        group::groups(network, &depths).into_par_iter().filter_map(candidate).unzip();
    candidates.retain(|candidate| candidate.matrix.is_some() || !candidate.maps.is_empty());
    (candidates, awkward.concat())
}

/// A guess at the cells that add up every row's products once.
fn sum_cells(rows: &Rows) -> usize {
    let weights = rows.rows.iter().flat_map(|row| &row.weights);
    let digits: usize = weights.filter(|weight| !Int::is_zero(weight)).map(|weight| signed_digits(weight).len()).sum();
    let gates = match &rows.operands {
        Operands::Products { terms, .. } => terms.len(),
        Operands::Elements(_) | Operands::Windows => 0,
    };
    (UNROLLED_CELLS_A_BIT * (digits * rows.operand_bits + gates) as f64) as usize
}

impl Candidate {
    pub fn unrolled_cells(&self) -> usize {
        self.places * self.kernel_cells
    }

    /// The names of its layers, for comments.
    pub fn title(&self, network: &Network) -> String {
        let names = self.signals.iter().map(|&id| network[id].name.as_str()).collect_vec();
        if names.len() > 3 { format!("{} to {}", names[0], names[names.len() - 1]) } else { names.join(", ") }
    }
}
