//! How each layer's values become signed bytes.

use nngen_layers::{Network, Op, Range};
use nngen_spec::Int;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Coding {
    /// A value less its code.
    pub offset: i64,
    /// The least and the greatest code that the layer gives.
    pub low: i64,
    pub high: i64,
}

impl Coding {
    /// A coding for these values that also holds the `reach`. An offset of 0 or 128 costs no adder at a port, and
    /// follows from the type alone, so it survives retraining.
    pub fn new(values: &Range, reach: &Range, is_unsigned_byte: bool) -> Option<Self> {
        let (low, high) = (i32::try_from(&reach.low).ok()?, i32::try_from(&reach.high).ok()?);
        let (low, high) = (i64::from(low), i64::from(high));
        let offsets = [if is_unsigned_byte { 128 } else { 0 }, low + 128];
        let offset = offsets.into_iter().find(|offset| low - offset >= -128 && high - offset <= 127)?;
        let code = |value: &Int| i64::try_from(value).expect("the reach holds the values") - offset;
        Some(Self { offset, low: code(&values.low), high: code(&values.high) })
    }

    /// The code of a value within its reach.
    pub fn code(self, value: &Int) -> i64 {
        i64::try_from(value).expect("the value has a code") - self.offset
    }
}

/// For each layer, a coding that holds its values, its initial ones and what its readers pad it with.
pub fn codings(network: &Network, ages: &[usize]) -> Vec<Option<Coding>> {
    let values =
        network.layers.iter().map(|layer| layer.ranges.iter().cloned().reduce(Range::union).unwrap_or_default());
    let values: Vec<Range> = values.collect();
    let mut reaches = values.clone();
    let mut widen =
        |layer: usize, value: &Int| reaches[layer] = reaches[layer].clone().union(Range::only(value.clone()));
    for (at, (layer, sources)) in network.layers.iter().zip(network.sources()).enumerate() {
        if ages[at] > 0 {
            widen(at, &layer.initial[0]);
        }
        if let Op::Weighted(weighted) = &layer.op
            && weighted.windows.is_padded()
        {
            sources.into_iter().for_each(|source| widen(source, &weighted.pad_value));
        }
    }
    let coding = |at: usize| Coding::new(&values[at], &reaches[at], network.layers[at].ty.high() == Int::from(255));
    (0..values.len()).map(coding).collect()
}
