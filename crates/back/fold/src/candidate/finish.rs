//! From a row's finished sum to its value, by hardware that all rows share.

use itertools::Itertools;
use nngen_graph::{Curve, Scaling, signed_digits, width};
use nngen_layers::{Function, Range, Response, whole};
use nngen_spec::{Activation, Int, Type, common_step};

use super::coding::Coding;
use super::rows::Row;

/// Up to this many output bits, a search is cheaper than anything else.
const ALWAYS_SEARCHED_BITS: u32 = 2;
/// From this many, a multiplier is cheaper than the tables of a search.
const SCALED_BITS: u32 = 5;
const MOST_THRESHOLDS: usize = 1 << 18;
/// Past this many bits of thresholds, an activation that is a formula is better left unrolled.
const MOST_TABLE_BITS: usize = 1 << 16;

pub enum Finish {
    /// A binary search, one output bit a stage. The first bit is the accumulator's top bit; each further stage has a
    /// table of thresholds, by row and then by the bits found so far.
    Search(Vec<Vec<Vec<Int>>>),
    /// The same response for every row, to an accumulator that is at most `greatest`.
    Shared { response: Box<Response>, greatest: Int },
    /// A multiplier and an addend for each row, then a shift and a clamp.
    Scaled(Scaling),
}

pub struct Finished {
    pub weights: Vec<Vec<Int>>,
    pub spread: Int,
    /// The accumulator ends at `spread * Σ weight * operand + offset`, which fits `sum_bits` without a sign.
    pub offsets: Vec<Int>,
    pub sum_bits: usize,
    pub finish: Finish,
}

/// The finishes are tried from the cheapest: for narrow values a search, which is then one or two comparisons; else one
/// function, which needs no table; else a multiplier, whose table has a word a row; and last a search, whose tables
/// have a word for every value of every row.
pub fn choose(mut rows: Vec<Row>, output: Type) -> Option<Finished> {
    let is_table = rows.iter_mut().fold(false, |any, row| start_stairs_at_zero(&mut row.response) | any);
    let stairs = || Stairs::new(&rows, output);
    if output.bits() <= ALWAYS_SEARCHED_BITS
        && let Some(stairs) = stairs()
    {
        return Some(stairs.search());
    }
    shared(&rows).or_else(|| {
        let stairs = stairs()?;
        let scaled = (output.bits() >= SCALED_BITS).then(|| stairs.scaled(output)).flatten();
        let is_small = |found: &Finished| is_table || (found.sum_bits * rows.len()) << output.bits() <= MOST_TABLE_BITS;
        scaled.or_else(|| Some(stairs.search()).filter(is_small))
    })
}

/// Moves a staircase's first threshold into the offset, so that rows can be alike. Says whether it is a staircase.
fn start_stairs_at_zero(response: &mut Response) -> bool {
    let Function::Finish(finish) = &mut response.function else { return false };
    let Activation::Staircase { thresholds } = &mut finish.activation else { return false };
    let stairs = &mut thresholds[0];
    stairs.sort();
    let first = stairs.first().cloned().unwrap_or_default();
    stairs.iter_mut().for_each(|threshold| *threshold -= &first);
    response.offset -= first;
    true
}

/// Rows with one function, whose arguments lie on one grid.
fn shared(rows: &[Row]) -> Option<Finished> {
    let first = &rows[0].response;
    let (weight_unit, factors) = whole(&rows.iter().map(|row| row.response.gain.clone()).collect_vec());
    if weight_unit.is_zero() || rows.iter().any(|row| row.response.function != first.function) {
        return None;
    }
    let lifts = rows.iter().map(|row| &row.response.offset - &first.offset).collect_vec();
    let unit = lifts.iter().fold(weight_unit.clone(), |unit, lift| common_step(&unit, lift));
    let spread = (weight_unit / &unit).floor();
    let scaled = rows.iter().zip(&factors).map(|(row, factor)| row.times(factor)).collect_vec();
    let weights = scaled.iter().map(|row| row.weights.clone()).collect_vec();
    let own_bits = Coding::of(&rows.iter().map(|row| row.weights.clone()).collect_vec(), true).bits();
    let spread_is_cheap = spread < Int::from(256) || signed_digits(&spread).len() == 1;
    if Coding::of(&weights, true).bits() > own_bits + 2 || !spread_is_cheap {
        return None;
    }
    let offsets = lifts.iter().map(|lift| (lift / &unit).floor()).collect_vec();
    let reach =
        |(row, offset): (&Row, &Int)| Range::new(&row.range.low * &spread + offset, &row.range.high * &spread + offset);
    let range = scaled.iter().zip(&offsets).map(reach).reduce(Range::union)?;
    let offset = &first.offset + &unit * &range.low;
    let response = Box::new(Response { gain: unit, offset, function: first.function.clone() });
    let offsets = offsets.iter().map(|offset| offset - &range.low).collect();
    let (sum_bits, greatest) = (width(&Int::ZERO, &range.span()), range.span());
    Some(Finished { weights, spread, offsets, sum_bits, finish: Finish::Shared { response, greatest } })
}

/// Rows turned so that their values rise with their sums, with the point at which each reaches each value.
struct Stairs {
    rows: Vec<Row>,
    /// For every value of the type but the lowest, how far above its least a sum must be to give that value or more.
    thresholds: Vec<Vec<Int>>,
}

impl Stairs {
    fn new(rows: &[Row], output: Type) -> Option<Self> {
        let is_small = output.bits() < 18 && rows.len() << output.bits() <= MOST_THRESHOLDS;
        if !is_small || !rows.iter().all(|row| row.response.is_monotone()) {
            return None;
        }
        let measure = |row: &Row| {
            let mut curve = Curve::new(&row.response, row.range.clone()).ok()?;
            let row = row.times(&Int::from(if curve.falls() { -1 } else { 1 }));
            if curve.falls() {
                curve = Curve::new(&row.response, row.range.clone()).ok()?;
            }
            let thresholds = curve.thresholds(output).into_iter().map(|sum| sum - &row.range.low).collect_vec();
            Some((row, thresholds))
        };
        let (rows, thresholds) = rows.iter().map(measure).collect::<Option<_>>()?;
        Some(Self { rows, thresholds })
    }

    fn search(&self) -> Finished {
        let levels = self.thresholds[0].len() + 1;
        let middle = |row: &[Int]| row[levels / 2 - 1].clone();
        let rows = || self.rows.iter().zip(&self.thresholds);
        let reach = |(row, thresholds): (&Row, &Vec<Int>)| {
            let greatest = row.range.span().max(thresholds[levels - 2].clone());
            // No threshold may land on zero, which has no negative to add.
            let least = (-middle(thresholds)).min(&thresholds[0] - middle(thresholds) - 1);
            width(&least, &(greatest - middle(thresholds)))
        };
        let sum_bits = rows().map(reach).max().unwrap_or(1);
        // The middle threshold is put at the top bit.
        let shift = |thresholds: &[Int]| (Int::ONE << (sum_bits - 1)) - middle(thresholds);
        let table = |found_bits: u32| {
            let step = levels >> found_bits;
            let row = |row: &Vec<Int>| row[step / 2 - 1..].iter().step_by(step).map(|at| at + shift(row)).collect();
            self.thresholds.iter().map(row).collect()
        };
        let offsets = rows().map(|(row, thresholds)| shift(thresholds) - &row.range.low).collect();
        self.finished(offsets, sum_bits, Finish::Search((1..levels.ilog2()).map(table).collect()))
    }

    fn scaled(&self, output: Type) -> Option<Finished> {
        let spans = self.rows.iter().map(|row| row.range.span()).collect_vec();
        let sum_bits = width(&Int::ZERO, spans.iter().max()?);
        let scaling = Scaling::fit(&self.thresholds, &spans, sum_bits, output)?;
        Some(self.finished(self.rows.iter().map(|row| -&row.range.low).collect(), sum_bits, Finish::Scaled(scaling)))
    }

    fn finished(&self, offsets: Vec<Int>, sum_bits: usize, finish: Finish) -> Finished {
        let weights = self.rows.iter().map(|row| row.weights.clone()).collect();
        Finished { weights, spread: Int::ONE, offsets, sum_bits, finish }
    }
}
