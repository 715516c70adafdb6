//! A layer's sums over unsigned operands.
//!
//! An operand is a value's wires with any sign bit flipped: how far the value is above the lowest of its type.

use std::collections::{BTreeSet, HashMap};

use dashu_int::ops::Gcd;
use itertools::{Itertools, izip};
use nngen_layers::{Network, Op, Products, Range, Response, Weighted};
use nngen_spec::{Int, Number, Ref, SignalId, Type};

use super::map::Map;
use crate::wires;

/// What the weights multiply.
pub enum Operands {
    /// Distinct elements, never inverted, each in the type beside it.
    Elements(Vec<(Ref, Type)>),
    /// ANDs of literals.
    Products { literals: Vec<Ref>, terms: Vec<Vec<usize>> },
    /// The taps of each window of the map.
    Windows,
}

pub struct Rows {
    pub operands: Operands,
    pub operand_bits: usize,
    pub rows: Vec<Row>,
    /// The operands as windows of a feature map, if they are that.
    pub map: Option<Map>,
    /// Whether row i reads only channel i of the map, and so has one weight a tap.
    pub is_depthwise: bool,
    /// What the map's padding reads.
    pub pad_value: Int,
}

#[derive(Clone)]
pub struct Row {
    pub weights: Vec<Int>,
    /// To the sum of weights times operands.
    pub response: Response,
    /// Of that sum.
    pub range: Range,
}

/// A value is `slope · operand + intercept`.
fn meaning(ty: Type) -> (Int, Int) {
    (Int::from(1 + u8::from(ty == Type::Bipolar)), ty.low())
}

fn operand_range(range: Range, ty: Type) -> Range {
    let (slope, intercept) = meaning(ty);
    Range::new((range.low - &intercept) / &slope, (range.high - &intercept) / &slope)
}

impl Rows {
    /// None if the layers have no weight to fold. A map is looked for only if they `may_stream`.
    pub fn of(network: &Network, signals: &[SignalId], may_stream: bool) -> Option<Self> {
        let weighted = |&id: &SignalId| if let Op::Weighted(sums) = &network[id].op { Some(sums) } else { None };
        match &network[signals[0]].op {
            Op::Weighted(sums) if sums.windows.axes.is_empty() => {
                Self::of_dense(network, &signals.iter().filter_map(weighted).collect_vec(), may_stream)
            }
            Op::Weighted(sums) => may_stream.then(|| Self::of_windows(network, sums)),
            Op::Products(products) => Self::of_products(products),
            Op::Input | Op::Pool(_) | Op::Add(_) | Op::Gate(_) | Op::Discrete(_) | Op::Argmax(_) => None,
        }
    }

    fn of_dense(network: &Network, layers: &[&Weighted], may_stream: bool) -> Option<Self> {
        let plain = |read: Ref| Ref { inverted: false, ..read };
        let used = |sums: &&Weighted| {
            let inputs = sums.windows.inputs.iter().enumerate();
            inputs
                .filter(|&(at, _)| sums.weights.iter().any(|row| !row[at].is_zero()))
                .map(|(_, &read)| plain(read))
                .collect_vec()
        };
        let reads = layers.iter().flat_map(used).sorted().dedup().collect_vec();
        let map = Map::of_dense(network, &reads).filter(|_| may_stream);
        let columns: Vec<(Ref, Type)> = match &map {
            Some(map) => map.windows.inputs.iter().map(|&read| (read, map.ty)).collect(),
            None => reads.iter().map(|&read| (read, network[read.signal].ty)).collect(),
        };
        let operand_bits = columns.iter().map(|&(_, ty)| wires::bits(ty)).max()?;
        let ranges = columns.iter().map(|&(read, ty)| operand_range(network.range(read), ty)).collect_vec();
        let places: HashMap<Ref, usize> = columns.iter().map(|&(read, _)| read).zip(0..).collect();
        let mut rows = Vec::new();
        for sums in layers {
            let column = |&read: &Ref| {
                let column = *places.get(&plain(read))?;
                let (slope, intercept) = meaning(columns[column].1);
                Some(if read.inverted { (column, -slope, Int::ONE - intercept) } else { (column, slope, intercept) })
            };
            let meanings = sums.windows.inputs.iter().map(column).collect_vec();
            for (given, response) in izip!(&sums.weights, &sums.responses) {
                let (mut weights, mut constant) = (vec![Int::ZERO; columns.len()], Int::ZERO);
                for (weight, (column, slope, intercept)) in
                    izip!(given, &meanings).filter_map(|(w, m)| Some(w).zip(m.as_ref()))
                {
                    weights[*column] += weight * slope;
                    constant += weight * intercept;
                }
                rows.push(Row::new(weights, constant, response, &ranges));
            }
        }
        let operands = Operands::Elements(columns);
        Some(Self { operands, operand_bits, rows, map, is_depthwise: false, pad_value: Int::ZERO })
    }

    /// A grouped convolution that is not plainly depthwise gets zeros for the channels outside each group.
    fn of_windows(network: &Network, sums: &Weighted) -> Self {
        let (map, channels) = (Map::new(network, sums.windows.clone()), sums.windows.channels);
        let is_depthwise = channels > 1 && sums.groups == channels && sums.filters() == channels;
        let pad_value = if map.has_padding() { sums.pad_value.clone() } else { map.ranges[0].low.clone() };
        let ty = wires::widened(map.ty, &pad_value);
        let padded = |range: &Range| {
            if map.has_padding() { range.clone().union(Range::only(pad_value.clone())) } else { range.clone() }
        };
        let ranges = map.ranges.iter().map(|range| operand_range(padded(range), ty)).collect_vec();
        let (slope, intercept) = meaning(ty);
        let row = |(filter, given): (usize, &Vec<Int>)| {
            let (own, constant) = (sums.channels_of(filter), given.iter().sum::<Int>() * &intercept);
            let stored = if is_depthwise { own.clone() } else { 0..channels };
            let taps = given.chunks(own.len()).cartesian_product(stored.clone());
            let weight = |(tap, channel): (&[Int], usize)| {
                if own.contains(&channel) { &tap[channel - own.start] * &slope } else { Int::ZERO }
            };
            Row::new(taps.map(weight).collect(), constant, &sums.responses[filter], &ranges[stored])
        };
        let rows = sums.weights.iter().enumerate().map(row).collect();
        Self {
            operands: Operands::Windows,
            operand_bits: wires::bits(ty),
            rows,
            map: Some(map),
            is_depthwise,
            pad_value,
        }
    }

    fn of_products(products: &Products) -> Option<Self> {
        let terms = products.terms.iter().filter(|(weight, _)| !weight.is_zero()).collect_vec();
        let literals = Vec::from_iter(terms.iter().flat_map(|(_, bits)| bits).copied().collect::<BTreeSet<Ref>>());
        let weights = terms.iter().map(|(weight, _)| weight.clone()).collect();
        let rows = vec![Row::new(weights, Int::ZERO, &products.response, &[Range::new(0, 1)])];
        let place = |bit: &Ref| literals.partition_point(|literal| literal < bit);
        let terms = terms.iter().map(|(_, bits)| bits.iter().map(place).unique().collect()).collect_vec();
        (!terms.is_empty()).then(|| {
            let operands = Operands::Products { literals, terms };
            Self { operands, operand_bits: 1, rows, map: None, is_depthwise: false, pad_value: Int::ZERO }
        })
    }
}

impl Row {
    /// The response is to `Σ weight · operand + constant`. The operands' ranges repeat if there are too few.
    fn new(mut weights: Vec<Int>, constant: Int, response: &Response, ranges: &[Range]) -> Self {
        let nonzero = weights.iter().filter(|weight| !weight.is_zero());
        let factor =
            nonzero.fold(Int::ZERO, |factor, weight| if factor.is_one() { factor } else { factor.gcd(weight).into() });
        if factor > Int::ONE {
            weights.iter_mut().for_each(|weight| *weight /= &factor);
        }
        let range = Range::of_sum(weights.iter().zip(ranges.iter().cycle()));
        Self { weights, response: response.after(&factor.into(), &constant.into()), range }
    }

    /// The same value, from weights that are this many times greater.
    pub fn times(&self, factor: &Int) -> Self {
        let inverse = if factor.is_zero() { Number::ZERO } else { Number::ONE / factor };
        Self {
            weights: self.weights.iter().map(|weight| weight * factor).collect(),
            response: self.response.after(&inverse, &Number::ZERO),
            range: Range::of_sum([(factor, &self.range)]),
        }
    }
}
