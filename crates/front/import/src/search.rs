//! Chooses how many bits each approximated part gets.

use itertools::Itertools;
use nngen_spec::listed;

use crate::calibration::{Comparison, Judge, Sample, Statistics, outliers};
use crate::lower::{Calibrated, Lowered, Part, Widths, lower};
use crate::model::Model;
use crate::{Calibration, Error, Precision};

/// The share of rows that must agree where neither that nor any bits are given.
const DEFAULT_AGREEMENT: f64 = 0.99;
/// A search holds out a quarter of the rows, and needs at least so many in all.
const LEAST_ROWS: usize = 8;

pub struct Quantized {
    pub lowered: Lowered,
    pub comparison: Comparison,
    pub notes: Vec<String>,
}

pub fn quantize(model: &Model, sample: &Sample, calibration: &Calibration) -> Result<Quantized, Error> {
    let (is_outlier, outlier_note) = outliers(sample);
    let usual = is_outlier.iter().positions(|outlier| !outlier).collect_vec();
    let target = calibration.agreement.or(calibration.precision.is_none().then_some(DEFAULT_AGREEMENT));
    let holds_out = target.is_some() && usual.len() >= LEAST_ROWS;
    // The golden ratio spreads the choice evenly, in step with no pattern that the rows may have.
    let (held_out, ranging): (Vec<usize>, Vec<usize>) =
        usual.iter().partition(|&&row| holds_out && ((row + 1) as f64 * 0.618_033_988_749_895).fract() < 0.25);
    let mut is_chosen = vec![false; is_outlier.len()];
    ranging.iter().for_each(|&row| is_chosen[row] = true);

    let (statistics, results) = Statistics::gather(model, sample, &is_chosen)?;
    let (mut judge, default) =
        (Judge::new(&model.goal, sample, results, &is_outlier), calibration.precision.unwrap_or_default());
    let mut attempt = |widths: &Widths| -> Result<Attempt, Error> {
        let lowered = lower(model, Some(Calibrated { statistics: &statistics, default, widths }))?;
        let ours = judge.run(&lowered.spec, &lowered.lines)?;
        if lowered.widths.is_empty() {
            return Ok(Attempt {
                lowered,
                seen: judge.compare(&ours, &(0..ours.len()).collect_vec(), true),
                unseen: None,
            });
        }
        let unseen = (!held_out.is_empty()).then(|| judge.compare(&ours, &held_out, true));
        Ok(Attempt { lowered, seen: judge.compare(&ours, &ranging, false), unseen })
    };
    let mut best = attempt(&Widths::new())?;
    if let Some(target) = target.filter(|_| !best.lowered.widths.is_empty()) {
        if best.unseen.is_none() {
            let name = &sample.table.name;
            let problem =
                format!("{name} has too few rows to hold some out and choose the bits by; give more, or --bits alone");
            return Err(Error::Invalid(problem));
        }
        let least = |part| if calibration.agreement.is_some() { 1 } else { default.of(part) };
        best = search(best, target, least, attempt)?;
    }

    let mut notes = Vec::from_iter(outlier_note.filter(|_| !best.lowered.widths.is_empty()));
    let is_constant =
        |&input: &usize| model.uses[input] > 0 && statistics.inputs[input].low == statistics.inputs[input].high;
    let constant = (0..statistics.inputs.len())
        .filter(is_constant)
        .map(|input| format!("{:?}", sample.column_name(input)))
        .collect_vec();
    if !constant.is_empty() && best.lowered.widths.contains_key(&Part::Inputs) {
        let (name, columns) = (&sample.table.name, listed(constant, ", ", 8));
        notes.push(format!("{name}: these columns never vary, so their ranges follow the other columns': {columns}."));
    }
    Ok(Quantized { lowered: best.lowered, comparison: best.unseen.unwrap_or(best.seen), notes })
}

struct Attempt {
    lowered: Lowered,
    /// On the rows that set the ranges, and on the others.
    seen: Comparison,
    unseen: Option<Comparison>,
}

impl Attempt {
    fn worst(&self) -> &Comparison {
        self.unseen.as_ref().filter(|unseen| unseen.agreement <= self.seen.agreement).unwrap_or(&self.seen)
    }
}

/// Raises all the widths until the target is met, and then lowers each as far as it can go.
fn search(
    mut best: Attempt,
    target: f64,
    least: impl Fn(Part) -> u32,
    mut attempt: impl FnMut(&Widths) -> Result<Attempt, Error>,
) -> Result<Attempt, Error> {
    let mut widths = best.lowered.widths.clone();
    while best.worst().agreement < target {
        if widths.values().all(|&bits| bits == Precision::MAX_BITS) {
            let Comparison { agreement, rows, table, held_out, .. } = best.worst();
            let rows = format!("{rows} {}rows of {table}", if *held_out { "held-out " } else { "" });
            return Err(Error::Disagrees { bits: Precision::MAX_BITS, reached: *agreement, rows });
        }
        widths.values_mut().for_each(|bits| *bits = (*bits + 1).min(Precision::MAX_BITS));
        best = attempt(&widths)?;
        widths.extend(&best.lowered.widths);
    }
    // One bit from each part in turn, so that no part spends all the slack. A part that cannot spare one is done.
    let mut open = widths.keys().copied().collect_vec();
    while !open.is_empty() {
        for part in std::mem::take(&mut open) {
            if widths[&part] > least(part) {
                let mut narrower = widths.clone();
                narrower.insert(part, widths[&part] - 1);
                let tried = attempt(&narrower)?;
                if tried.worst().agreement >= target {
                    (best, widths) = (tried, narrower);
                    open.push(part);
                }
            }
        }
    }
    Ok(best)
}
