//! What becomes of a kernel's sums: a division, a table, or only a bias.

use dashu_int::ops::{DivRemEuclid, Gcd};
use itertools::{Itertools, izip};
use nngen_layers::{Add, Function, Response, Term};
use nngen_spec::{Activation, Int, Number, Round};
use rayon::prelude::*;

use super::divide::Side;
use super::steps::{Steps, code, curve};
use super::sums::{Coded, Filter};
use super::{Coding, FRACTION_BITS, Line, Lookup, Requantizer, pairs};
use crate::Reason;

/// The responses to the sums of codes.
fn to_codes(filters: &[Filter], responses: &[Response]) -> Vec<Response> {
    izip!(filters, responses).map(|(filter, response)| response.after(&Number::ONE, &filter.constant.into())).collect()
}

/// The requantizer that gives each sum of values back, in this coding.
pub fn unchanged(filters: &[Filter], coding: Coding) -> Requantizer {
    let (pivot, side) = (coding.low + (coding.high - coding.low + 1) / 2, Side { divisor: 1, addend: 0 });
    let line = |filter: &Filter| Line::new(filter.reach, false, filter.constant - coding.offset - pivot, 0, [side; 2]);
    Requantizer { pivot, low: coding.low, high: coding.high, lines: filters.iter().map(line).collect() }
}

/// A division if one is exact, and otherwise a table of the sums.
pub fn codes(
    coded: &mut Coded,
    responses: &[Response],
    coding: Coding,
) -> Result<(Requantizer, Option<Lookup>), Reason> {
    let weights = coded.sums.weights.clone();
    let steps = |(filter, response): (&Filter, Response)| Steps::of(&response, filter.reach, coding);
    let steps: Option<Vec<Steps>> =
        coded.filters.par_iter().zip(to_codes(&coded.filters, responses)).map(steps).collect();
    if let Some(mut steps) = steps {
        for (steps, row) in izip!(&mut steps, &mut coded.sums.weights) {
            // No clamp holds such a constant, so it would need a divisor as large as its sums.
            if steps.thresholds.is_empty() && (coding.low + 1..coding.high).contains(&steps.first) {
                row.fill(0);
                (steps.sums, steps.flips) = ([0, 0], false);
            }
        }
        let zero = match &responses[0].function {
            Function::Finish(finish) => i32::try_from(&finish.zero_point[0]).map_or(0, i64::from),
            Function::Fires { .. } => 0,
        };
        if let Some(requantizer) = Requantizer::fit(&steps, coding, zero - coding.offset) {
            return Ok((requantizer, None));
        }
    }
    coded.sums.weights = weights;
    table(&coded.filters, responses, coding).ok_or(Reason::Activation)
}

fn table(filters: &[Filter], responses: &[Response], coding: Coding) -> Option<(Requantizer, Option<Lookup>)> {
    let response = responses.iter().all_equal_value().ok()?;
    let (low, high) =
        filters.iter().flat_map(|filter| filter.reach.map(|sum| sum + filter.constant)).minmax().into_option()?;
    let sums = Coding { offset: low + 128, low: -128, high: high - low - 128 };
    let curve = curve(response, [low, high]).filter(|_| sums.high <= 127)?;
    let own = by_bits(sums, &(low..=high).map(|sum| code(&curve, sum, coding) << FRACTION_BITS).collect_vec());
    let lookup = Lookup { own, other: vec![0; 256], operand: None, low: coding.low, high: coding.high, merged: None };
    Some((unchanged(filters, sums), Some(lookup)))
}

/// A table of the codes from the least up, in the order of their bits.
fn by_bits(coding: Coding, entries: &[i64]) -> Vec<i64> {
    let entry =
        |bits: u8| entries[(i64::from(bits.cast_signed()).clamp(coding.low, coding.high) - coding.low) as usize];
    (0..=u8::MAX).map(entry).collect()
}

/// The tables of an addition of one term or two, the requantizer's first, whose codes are in these codings.
pub fn addition(add: &Add, terms: &[(&Term, Coding)], coding: Coding) -> Option<Lookup> {
    let values = |&(term, coding): &(&Term, Coding)| {
        let weight = term.weights.iter().all_equal_value().ok()?;
        let rescale = term.rescale.as_ref().map(|responses| responses.iter().all_equal_value()).transpose().ok()?;
        let inputs = [coding.low, coding.high].map(|code| code + coding.offset);
        let rescale = match rescale {
            Some(response) => Some(curve(response, inputs)?),
            None => None,
        };
        let one = |input: Int| {
            let term = rescale.as_ref().map_or(input.clone(), |curve| curve.at(&input)) * weight;
            i64::try_from(term).ok().filter(|term| term.unsigned_abs() < 1 << 60)
        };
        (inputs[0]..=inputs[1]).map(Int::from).map(one).collect::<Option<Vec<i64>>>()
    };
    let (own, other) = (values(&terms[0])?, terms.get(1).map_or(Some(vec![0]), values)?);
    let response = add.responses.iter().all_equal_value().ok()?;
    let (low, high) = own.iter().cartesian_product(&other).map(|(own, other)| own + other).minmax().into_option()?;
    let (steps, curve) = (Steps::of(response, [low, high], coding), curve(response, [low, high])?);
    let result = |sum: i64| steps.as_ref().map_or_else(|| code(&curve, sum, coding), |steps| steps.code(sum));
    let row = |own: &i64| other.iter().map(|other| result(own + other)).collect();
    let [first, second] = pairs::tables(&own.iter().map(row).collect_vec(), coding.low, coding.high)?;
    let other = terms.get(1).map_or_else(|| vec![second[0]; 256], |term| by_bits(term.1, &second));
    Some(Lookup {
        own: by_bits(terms[0].1, &first),
        other,
        operand: None,
        low: coding.low,
        high: coding.high,
        merged: None,
    })
}

/// Makes the sums the values themselves. If only their order matters, a factor that all channels share is left out,
/// and the rank of each channel's remainder stands below the sum.
pub fn plain(coded: &mut Coded, responses: &[Response], only_order: bool) -> Option<Requantizer> {
    let lines = izip!(&coded.filters, to_codes(&coded.filters, responses))
        .map(|(filter, response)| affine(&response, filter.reach));
    let lines: Vec<(Int, Int)> = lines.collect::<Option<_>>()?;
    let gains = lines.iter().map(|(gain, _)| gain).filter(|gain| only_order && !gain.is_zero());
    let unit = gains.fold(Int::ZERO, |unit, gain| (&unit).gcd(gain).into()).max(Int::ONE);
    let remainders = lines.iter().map(|(_, offset)| offset.div_rem_euclid(&unit).1).sorted().dedup().collect_vec();
    let fraction = if remainders.len() > 1 { nngen_rtl::index_bits(lines.len()) } else { 0 };
    let line = |((gain, offset), filter, row): (&(Int, Int), &Filter, &mut Vec<i8>)| {
        let (gain, (shift, remainder)) = (i8::try_from(gain / &unit).ok()?, offset.div_rem_euclid(&unit));
        let side = Side { divisor: 1, addend: remainders.binary_search(&remainder).ok()? as i128 };
        let (flips, size) = (gain < 0, gain.checked_abs()?);
        row.iter_mut().try_for_each(|weight| weight.checked_mul(size).map(|product| *weight = product))?;
        let [low, high] = filter.reach.map(|sum| sum * i64::from(size));
        let (sums, shift) = (if flips { [!high, !low] } else { [low, high] }, i64::from(i32::try_from(shift).ok()?));
        Some(Line::new(sums, flips, shift + i64::from(flips), fraction, [side; 2]))
    };
    let lines = izip!(&lines, &coded.filters, &mut coded.sums.weights).map(line).collect::<Option<_>>()?;
    Some(Requantizer { pivot: 0, low: 0, high: 0, lines })
}

/// The gain and the offset, both whole, if a response is no more than that over these sums.
fn affine(response: &Response, [low, high]: [i64; 2]) -> Option<(Int, Int)> {
    let Function::Finish(finish) = &response.function else { return None };
    let gain = &response.gain * &finish.scale[0];
    let rounds_evenly =
        matches!(finish.round, Round::Floor | Round::Nearest) || (&response.offset * &finish.scale[0]).is_int();
    let gain = (finish.activation == Activation::Linear && gain.is_int() && rounds_evenly).then(|| gain.floor())?;
    let curve = curve(response, [low, high])?;
    let offset = curve.at(&low.into()) - &gain * low;
    // A clamp would make it rise by less.
    (curve.at(&high.into()) == &gain * high + &offset).then_some((gain, offset))
}
