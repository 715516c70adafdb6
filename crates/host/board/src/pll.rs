//! The settings of each family's PLL.

use std::ops::RangeInclusive;

use itertools::iproduct;
use serde::{Deserialize, Serialize};

use crate::family::Family;

/// What every family can give.
pub const OUTPUT_MHZ: RangeInclusive<f64> = 16.0..=275.0;

/// The fields are the primitives' parameters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Pll {
    /// `SB_PLL40`, with simple feedback.
    Ice40 { divr: u32, divf: u32, divq: u32, filter_range: u32 },
    /// `EHXPLLL`, with feedback from its output.
    Ecp5 { clki_div: u32, clkfb_div: u32, clkop_div: u32 },
    /// `rPLL`
    Gowin { idiv_sel: u32, fbdiv_sel: u32, odiv_sel: u32 },
}

impl Pll {
    /// Every setting within the limits of the phase detector, the VCO and the output.
    pub(crate) fn all(family: Family, input_mhz: f64) -> Vec<Self> {
        let mut settings: Vec<Self> = match family {
            Family::Ice40 => iproduct!(0..16, 0..128, 1..7).filter_map(|dividers| ice40(input_mhz, dividers)).collect(),
            Family::Ecp5 => iproduct!(1..129, 1..81).filter_map(|dividers| ecp5(input_mhz, dividers)).collect(),
            Family::Gowin => iproduct!(0..64, 0..64).filter_map(|dividers| gowin(input_mhz, dividers)).collect(),
        };
        settings.retain(|pll| OUTPUT_MHZ.contains(&pll.output(input_mhz)));
        settings
    }

    pub(crate) fn output(self, input_mhz: f64) -> f64 {
        let (times, over) = match self {
            Pll::Ice40 { divr, divf, divq, .. } => (divf + 1, (divr + 1) << divq),
            Pll::Ecp5 { clki_div, clkfb_div, .. } => (clkfb_div, clki_div),
            Pll::Gowin { idiv_sel, fbdiv_sel, .. } => (fbdiv_sel + 1, idiv_sel + 1),
        };
        input_mhz * f64::from(times) / f64::from(over)
    }
}

fn ice40(input_mhz: f64, (divr, divf, divq): (u32, u32, u32)) -> Option<Pll> {
    let detector = input_mhz / f64::from(divr + 1);
    let filter_range = 1 + [17.0, 26.0, 44.0, 66.0, 101.0].iter().filter(|&&edge| detector >= edge).count() as u32;
    let is_legal = (10.0..=133.0).contains(&detector) && (533.0..=1066.0).contains(&(detector * f64::from(divf + 1)));
    is_legal.then_some(Pll::Ice40 { divr, divf, divq, filter_range })
}

/// Its VCO runs from 400 to 800 MHz, and the middle is taken.
fn ecp5(input_mhz: f64, (clki_div, clkfb_div): (u32, u32)) -> Option<Pll> {
    let detector = input_mhz / f64::from(clki_div);
    let clkop_div = (600.0 / (detector * f64::from(clkfb_div))).round() as u32;
    (3.125..=400.0).contains(&detector).then_some(Pll::Ecp5 { clki_div, clkfb_div, clkop_div })
}

/// The range of the VCO is what the GW1N-9 and the GW2A share.
fn gowin(input_mhz: f64, (idiv_sel, fbdiv_sel): (u32, u32)) -> Option<Pll> {
    let detector = input_mhz / f64::from(idiv_sel + 1);
    let suits = |&odiv: &u32| (500.0..1200.0).contains(&(detector * f64::from((fbdiv_sel + 1) * odiv)));
    let odiv_sel = [2, 4, 8, 16, 32, 48, 64].into_iter().find(suits)?;
    (3.0..=400.0).contains(&detector).then_some(Pll::Gowin { idiv_sel, fbdiv_sel, odiv_sel })
}
