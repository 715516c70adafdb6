//! Chooses how many bits each approximated part gets.

use crate::calibration::{Calibrator, Comparison};
use crate::lower::{Calibrated, Lowered, Widths, lower};
use crate::{Calibration, Error, Model, Precision};

pub fn quantize(model: &Model, calibration: &Calibration) -> Result<(Lowered, Comparison), Error> {
    let mut calibrator = Calibrator::new(model, &calibration.rows, &calibration.labels)?;
    let mut attempt = |widths: &Widths| -> Result<_, Error> {
        let calibrated = Calibrated { statistics: &calibrator.statistics, default: calibration.precision, widths };
        let lowered = lower(model, Some(calibrated))?;
        let comparison = calibrator.compare(&lowered)?;
        Ok((lowered, comparison))
    };
    let mut best = attempt(&Widths::new())?;
    let Some(target) = calibration.agreement else { return Ok(best) };

    while best.1.agreement < target {
        let wider = best.0.widths.iter().map(|(&part, &bits)| (part, (bits + 1).min(Precision::MAX_BITS))).collect();
        if wider == best.0.widths {
            return Err(Error::Disagrees { bits: Precision::MAX_BITS, reached: best.1.agreement });
        }
        best = attempt(&wider)?;
    }
    // One bit from each part in turn, so that no part spends all the slack; until none can spare one.
    let mut widths = best.0.widths.clone();
    loop {
        let before = widths.clone();
        for (&part, &bits) in before.iter().filter(|&(_, &bits)| bits > 1) {
            let mut narrower = widths.clone();
            narrower.insert(part, bits - 1);
            let tried = attempt(&narrower)?;
            if tried.1.agreement >= target {
                (best, widths) = (tried, narrower);
            }
        }
        if widths == before {
            return Ok(best);
        }
    }
}
