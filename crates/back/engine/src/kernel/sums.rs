//! From sums of values to sums of codes.

use itertools::{Itertools, izip};
use nngen_layers::Network;
use nngen_spec::{Int, Ref, Windows};

use super::{Coding, Element, Sums};
use crate::Reason;

/// Sums of codes, and how they stand to the layer's own.
pub struct Coded {
    pub sums: Sums,
    pub filters: Vec<Filter>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Filter {
    /// The sum of the values, less that of the codes.
    pub constant: i64,
    /// The least and the greatest sum of codes.
    pub reach: [i64; 2],
}

/// What a window does with its taps.
#[derive(Clone, Copy)]
pub enum Taps<'a> {
    Weighted { groups: usize, weights: &'a [Vec<Int>], pad_value: &'a Int },
    Greatest,
}

/// Where the layers' codes are.
pub struct Homes<'a> {
    pub network: &'a Network,
    pub codings: Vec<Option<Coding>>,
    /// For each layer that is stored, its first element.
    pub firsts: Vec<Option<Element>>,
}

/// One channel of a window. Its values are `offset + code`, or `offset - code` if it is inverted.
#[derive(Clone, Copy)]
struct Column {
    offset: i64,
    is_inverted: bool,
    codes: [i64; 2],
}

impl Homes<'_> {
    pub fn element(&self, read: Ref) -> Element {
        let first = self.firsts[read.signal.0].expect("what is read is stored");
        Element { tensor: first.tensor, index: first.index + read.index, age: read.age }
    }

    fn column(&self, windows: &Windows, column: usize, copy: Option<Coding>) -> Option<Column> {
        let one = |read: &Ref| {
            let is_inverted = read.inverted && copy.is_none();
            let coding = copy.or(self.codings[read.signal.0]).expect("what is stored has a coding");
            let values = self.network.range(Ref { inverted: read.inverted != is_inverted, ..*read });
            let offset = if is_inverted { 1 - coding.offset } else { coding.offset };
            Column { offset, is_inverted, codes: [coding.code(&values.low), coding.code(&values.high)] }
        };
        let mut all = windows.inputs.iter().skip(column).step_by(windows.channels).map(one);
        let first = all.next().expect("a window has a place");
        all.try_fold(first, |both, next| {
            let codes = [both.codes[0].min(next.codes[0]), both.codes[1].max(next.codes[1])];
            ((both.offset, both.is_inverted) == (next.offset, next.is_inverted)).then_some(Column { codes, ..both })
        })
    }

    /// Sums of the inputs where they are, or of a `copy` of them. None if their codings do not go together.
    pub fn sums(
        &self,
        windows: &Windows,
        taps: Taps,
        copy: Option<(Element, Coding)>,
    ) -> Option<Result<Coded, Reason>> {
        let column = |at: usize| self.column(windows, at, copy.map(|copy| copy.1));
        let mut columns: Vec<Column> = (0..windows.channels).map(column).collect::<Option<_>>()?;
        let element = |(index, &read)| copy.map_or_else(|| self.element(read), |(first, _)| Element { index, ..first });
        let inputs = windows.inputs.iter().enumerate().map(element).collect();
        let (axes, groups, weights) = (windows.plane(), windows.channels, Vec::new());
        let mut sums = Sums { axes, inputs, columns: groups, groups, weights, pad: i8::MIN, is_max: true };
        let Taps::Weighted { groups, weights, pad_value } = taps else {
            sums.weights = vec![vec![1; windows.area()]; windows.channels];
            let filters =
                columns.iter().map(|column| Filter { constant: column.offset, reach: column.codes }).collect();
            return Some(Ok(Coded { sums, filters }));
        };
        (sums.groups, sums.is_max, sums.pad) = (groups, false, 0);
        if windows.is_padded() {
            let pad = |column: &Column| (pad_value - column.offset) * if column.is_inverted { -1 } else { 1 };
            let pad: Int = columns.iter().map(pad).all_equal_value().ok()?;
            sums.pad = i8::try_from(pad).ok()?;
            let pad = i64::from(sums.pad);
            columns.iter_mut().for_each(|column| column.codes = [column.codes[0].min(pad), column.codes[1].max(pad)]);
        }
        Some(Coded::new(sums, &columns, weights))
    }
}

impl Coded {
    fn new(mut sums: Sums, columns: &[Column], weights: &[Vec<Int>]) -> Result<Self, Reason> {
        let (depth, mut filters) = (sums.depth(), Vec::new());
        for (at, row) in weights.iter().enumerate() {
            let own = &columns[at / (weights.len() / sums.groups) * depth..][..depth];
            let (mut filter, mut bytes) = (Filter { constant: 0, reach: [0, 0] }, Vec::with_capacity(row.len()));
            for (weight, column) in izip!(row, own.iter().cycle()) {
                let weight = i64::from(i16::try_from(weight).map_err(|_| Reason::WideWeights)?);
                let signed = if column.is_inverted { -weight } else { weight };
                let [one, other] = column.codes.map(|code| code * signed);
                filter.constant += weight * column.offset;
                filter.reach = [filter.reach[0] + one.min(other), filter.reach[1] + one.max(other)];
                bytes.push(i8::try_from(signed).map_err(|_| Reason::WideWeights)?);
            }
            sums.weights.push(bytes);
            filters.push(filter);
        }
        Ok(Coded { sums, filters })
    }
}
