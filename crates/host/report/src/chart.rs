//! The geometry of the charts of cells against speed.

use itertools::Itertools;
use nngen_design::Part;
use serde::Serialize;

use crate::text::{grouped, short};
use crate::ways::Way;

const LEFT: f64 = 76.0;
const RIGHT: f64 = 940.0;
const TOP: f64 = 28.0;
const BOTTOM: f64 = 340.0;

#[derive(Serialize)]
pub struct Chart {
    /// What is plotted against cells.
    measure: &'static str,
    left: f64,
    right: f64,
    top: f64,
    bottom: f64,
    x_ticks: Vec<Tick>,
    y_ticks: Vec<Tick>,
    /// The sizes of the parts.
    parts: Vec<Tick>,
    /// One for each way, in order.
    points: Vec<[f64; 2]>,
    /// Joins the ways that no smaller one beats.
    frontier: String,
}

#[derive(Serialize)]
struct Tick {
    at: f64,
    label: String,
}

impl Chart {
    pub fn of_rates(ways: &[Way]) -> Self {
        Self::new(ways, "samples per second", |way| way.samples_per_second, [BOTTOM, TOP])
    }

    pub fn of_delays(ways: &[Way]) -> Self {
        Self::new(ways, "nanoseconds to a result", |way| way.nanoseconds, [TOP, BOTTOM])
    }

    /// The least and the greatest measure go at `ends`, so that the better is higher.
    fn new(ways: &[Way], name: &'static str, measure: fn(&Way) -> f64, ends: [f64; 2]) -> Self {
        let x = Axis::spanning(ways.iter().map(|way| way.cells as f64), LEFT, RIGHT);
        let y = Axis::spanning(ways.iter().map(measure), ends[0], ends[1]);
        let points = ways.iter().map(|way| [x.place(way.cells as f64), y.place(measure(way))]).collect_vec();
        let mut highest = f64::INFINITY;
        let best = points.iter().filter(|&&[_, y]| {
            let is_best = y < highest;
            highest = highest.min(y);
            is_best
        });
        let parts = [("1K", Part::Hx1k), ("5K", Part::Up5k), ("8K", Part::Hx8k)].into_iter();
        let parts = parts.map(|(label, part)| Tick { at: x.place(part.cells() as f64), label: label.into() });
        Self {
            measure: name,
            left: LEFT,
            right: RIGHT,
            top: TOP,
            bottom: BOTTOM,
            x_ticks: x.ticks(|cells| grouped(cells as usize)),
            y_ticks: y.ticks(short),
            parts: parts.filter(|tick| (LEFT..=RIGHT).contains(&tick.at)).collect(),
            frontier: best.map(|[x, y]| format!("{x},{y}")).join(" "),
            points,
        }
    }
}

/// A logarithmic axis.
struct Axis {
    /// The logarithms at its ends.
    low: f64,
    high: f64,
    from: f64,
    to: f64,
}

impl Axis {
    fn spanning(values: impl Iterator<Item = f64>, from: f64, to: f64) -> Self {
        let (low, high) = values.map(logarithm).minmax().into_option().unwrap_or_default();
        // Wide enough for two ticks.
        let margin = ((0.8 - (high - low)) / 2.0).max(0.06 * (high - low));
        Self { low: low - margin, high: high + margin, from, to }
    }

    fn place(&self, value: f64) -> f64 {
        (self.from + (self.to - self.from) * (logarithm(value) - self.low) / (self.high - self.low)).round()
    }

    fn ticks(&self, label: impl Fn(f64) -> String) -> Vec<Tick> {
        let steps: &[f64] = if self.high - self.low > 3.5 { &[1.0] } else { &[1.0, 2.0, 5.0] };
        let values = (0..=self.high as i32).flat_map(|power| steps.iter().map(move |step| step * 10f64.powi(power)));
        let inside = values.filter(|&value| (self.low..=self.high).contains(&logarithm(value)));
        inside.map(|value| Tick { at: self.place(value), label: label(value) }).collect()
    }
}

fn logarithm(value: f64) -> f64 {
    value.clamp(1.0, 1e12).log10()
}
