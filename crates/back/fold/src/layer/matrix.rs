//! A neuron's sums over unsigned operands.

use std::collections::BTreeSet;

use itertools::Itertools;
use nngen_spec::{Dense, Int, KobylarzBradley, Neuron, Number, Ref, Spec, Sums, Tlu, Type, common_step};

/// What the weights multiply.
pub enum Operands {
    /// Distinct elements, in order and never inverted. The operand is the wire, with a sign bit flipped.
    Elements(Vec<Ref>),
    /// ANDs of literals.
    Products { literals: Vec<Ref>, terms: Vec<Vec<usize>> },
}

impl Operands {
    pub fn reads(&self) -> &[Ref] {
        match self {
            Self::Elements(reads) | Self::Products { literals: reads, .. } => reads,
        }
    }
}

pub struct Matrix {
    pub operands: Operands,
    pub operand_bits: usize,
    pub rows: Vec<Row>,
}

/// The neuron's sum is `unit * s + base`, where `s` is the sum of weights times operands and lies in `low..=high`.
#[derive(Clone)]
pub struct Row {
    pub weights: Vec<Int>,
    /// Zero if every weight is.
    pub unit: Number,
    pub base: Number,
    pub low: Int,
    pub high: Int,
}

impl Matrix {
    /// None if no weight is left to fold.
    pub fn new(spec: &Spec, neuron: &Neuron) -> Option<Self> {
        let matrix = match neuron {
            Neuron::Tlu(Tlu { sums, .. }) | Neuron::Dense(Dense { sums, .. }) => Self::of_sums(spec, sums),
            Neuron::KobylarzBradley(cell) => Self::of_terms(cell),
            _ => return None,
        };
        (!matrix.operands.reads().is_empty()).then_some(matrix)
    }

    fn of_sums(spec: &Spec, sums: &Sums) -> Self {
        let plain = |read: Ref| Ref { inverted: false, ..read };
        let ty = |read: &Ref| spec.port_type(read.signal).expect("every signal is whole by now");
        let stride = |read: &Ref| Int::from(1 + u8::from(ty(read) == Type::Bipolar));
        let used: Vec<usize> =
            (0..sums.inputs.len()).filter(|&at| sums.weights.iter().any(|row| !row[at].is_zero())).collect();
        let elements: Vec<Ref> = used.iter().map(|&at| plain(sums.inputs[at])).sorted().dedup().collect();
        let range = |read: &Ref| {
            let (low, high) = spec.range(read.signal, read.index);
            [low, high].map(|end| (end.floor() - ty(read).low()) / stride(read))
        };
        let ranges: Vec<[Int; 2]> = elements.iter().map(range).collect();
        // What each input is, as `slope * operand + intercept`.
        let meaning = |&at: &usize| {
            let read = sums.inputs[at];
            let (slope, intercept) =
                if read.inverted { (Int::NEG_ONE, Int::ONE) } else { (stride(&read), ty(&read).low()) };
            (at, elements.partition_point(|&element| element < plain(read)), slope, intercept)
        };
        let meanings: Vec<_> = used.iter().map(meaning).collect();
        let row = |(given, bias): (&Vec<Number>, &Number)| {
            let (mut weights, mut base) = (vec![Number::ZERO; elements.len()], bias.clone());
            for (at, column, slope, intercept) in &meanings {
                weights[*column] += &given[*at] * slope;
                base += &given[*at] * intercept;
            }
            Row::new(&weights, base, &ranges)
        };
        let rows = sums.weights.iter().zip(&sums.bias).map(row).collect();
        let operand_bits = elements.iter().map(|read| ty(read).bits() as usize).max().unwrap_or(1);
        Self { operands: Operands::Elements(elements), operand_bits, rows }
    }

    fn of_terms(cell: &KobylarzBradley) -> Self {
        let (constants, terms): (Vec<_>, Vec<_>) =
            cell.terms.iter().filter(|term| !term.weight.is_zero()).partition(|term| term.bits.is_empty());
        let literals = Vec::from_iter(terms.iter().flat_map(|term| &term.bits).copied().collect::<BTreeSet<Ref>>());
        let weights: Vec<Number> = terms.iter().map(|term| term.weight.clone()).collect();
        let base = constants.iter().fold(Number::ZERO, |sum, term| sum + &term.weight);
        let row = Row::new(&weights, base, &vec![[Int::ZERO, Int::ONE]; terms.len()]);
        let place = |bit: &Ref| literals.partition_point(|literal| literal < bit);
        let terms = terms.iter().map(|term| term.bits.iter().map(place).unique().collect()).collect();
        Self { operands: Operands::Products { literals, terms }, operand_bits: 1, rows: vec![row] }
    }
}

impl Row {
    fn new(weights: &[Number], base: Number, ranges: &[[Int; 2]]) -> Self {
        let (unit, weights) = whole(weights);
        let (mut low, mut high) = (Int::ZERO, Int::ZERO);
        for (weight, ends) in weights.iter().zip(ranges) {
            let is_negative = *weight < Int::ZERO;
            low += weight * &ends[usize::from(is_negative)];
            high += weight * &ends[usize::from(!is_negative)];
        }
        Self { weights, unit, base, low, high }
    }

    /// The same sum, with every weight this many times greater.
    pub fn times(&self, factor: &Int) -> Self {
        let (low, high) = (&self.low * factor, &self.high * factor);
        Self {
            weights: self.weights.iter().map(|weight| weight * factor).collect(),
            unit: if factor.is_zero() { Number::ZERO } else { &self.unit / factor },
            base: self.base.clone(),
            low: low.clone().min(high.clone()),
            high: high.max(low),
        }
    }
}

/// The greatest unit in which all the numbers are whole, and the numbers in that unit.
pub fn whole(numbers: &[Number]) -> (Number, Vec<Int>) {
    let unit = numbers.iter().fold(Number::ZERO, |unit, number| common_step(&unit, number));
    let count = |number: &Number| if unit.is_zero() { Int::ZERO } else { (number / &unit).floor() };
    (unit.clone(), numbers.iter().map(count).collect())
}
