//! Discrete perceptrons: a search for shifts, each choice of which gets its best threshold.

mod landscape;
mod search;
mod statistic;
mod surface;

use itertools::Itertools;
use nngen_spec::{Discrete, Fires, Keyword, Neuron, Number, Statistic, counted, exact_float, quoted};

use self::landscape::{Fit, Landscape, REFERENCE};
use self::search::Searcher;
use crate::Error;
use crate::decimal::between;
use crate::learn::lesson::{Learnt, Lesson};

/// The states that a search may read by default.
const WORK: usize = 100_000_000;
/// A search looks at no more examples than this. The threshold is then fitted to all.
const MOST_EXAMPLES: usize = 4096;
/// The most bits for a column of numbers.
pub const MOST_BITS: u32 = 12;

#[derive(Clone, Debug)]
pub struct Options {
    pub statistic: Statistic,
    pub search: Search,
    /// The choices of shifts that each search may try; by default, more for a smaller table.
    pub steps: Option<usize>,
    /// How far from zero a shift may put an input's least value.
    pub max_shift: Option<u16>,
    /// Draws the error surface over the shifts of these two inputs, or of the first two if none are named.
    pub plot: Option<Vec<String>>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Search {
    /// Exhaustive where that is small; otherwise annealing, and then the genetic search.
    #[default]
    Auto,
    Exhaustive,
    Annealing,
    Genetic,
}

impl Keyword for Search {
    const ALL: &[(&str, Self)] = &[
        ("auto", Self::Auto),
        ("exhaustive", Self::Exhaustive),
        ("annealing", Self::Annealing),
        ("genetic", Self::Genetic),
    ];
}

pub(crate) fn learn(lesson: &Lesson, options: &Options) -> Result<Learnt, Error> {
    let axes = options.plot.as_ref().map(|names| axes(lesson, names)).transpose()?;
    let mut landscape = Landscape::new(&lesson.examples, lesson.inputs.len(), options.statistic, options.max_shift);
    let (shifts, is_exhaustive) = search(lesson, &landscape, options)?;
    let fit = landscape.fit(&shifts);
    if fit.split.errors > 0 && !lesson.allow_errors {
        let (name, rows) = (quoted(lesson.name), counted(fit.split.errors, "row"));
        let finding = match is_exhaustive {
            true => format!(
                "no shifts within {} fit {name}; the best get {rows} wrong\ntry another --statistic",
                landscape.reach
            ),
            false => {
                format!("the best shifts found for {name} get {rows} wrong\ntry more --steps or another --statistic")
            }
        };
        return Err(Error::Refused(format!("{finding}, pass --allow-errors, or use --kind kobylarz-bradley")));
    }
    let neuron = Discrete {
        inputs: lesson.inputs.clone(),
        shifts: vec![shifts.iter().map(|&shift| shift.into()).collect()],
        reference: Some(vec![REFERENCE.into()]),
        statistic: options.statistic,
        threshold: vec![threshold(&fit, shifts.len() + 1)],
        fires: fit.fires,
    };
    let surface = axes.map(|axes| surface::svg(lesson, &mut landscape, &neuron, &shifts, axes));
    Ok(Learnt { surface, ..Neuron::Discrete(neuron).into() })
}

/// Returns the best shifts, and whether every choice was tried on every example.
fn search(lesson: &Lesson, whole: &Landscape, options: &Options) -> Result<(Vec<i32>, bool), Error> {
    let mut sample = lesson.examples.clone();
    fastrand::Rng::with_seed(lesson.seed).shuffle(&mut sample);
    sample.truncate(MOST_EXAMPLES);
    let landscape = whole.on(&sample);
    let steps = options.steps.unwrap_or((WORK / landscape.work()).clamp(500, 400_000));
    let all = match options.search {
        Search::Auto => landscape.all_shifts(2 * steps),
        Search::Exhaustive => Some(landscape.all_shifts(options.steps.unwrap_or(20 * steps)).ok_or_else(|| {
            let choices = format!("{}^{}", 2 * landscape.reach + 1, lesson.inputs.len());
            Error::Refused(format!(
                "{choices} choices of shifts are too many to try; lower --max-shift, or raise --steps"
            ))
        })?),
        Search::Annealing | Search::Genetic => None,
    };
    let is_exhaustive = all.is_some() && sample.len() == lesson.examples.len();
    let mut searcher = Searcher::new(landscape, lesson.seed);
    match (all, options.search) {
        (Some(all), _) => all.for_each(|shifts| _ = searcher.cost(&shifts)),
        (None, Search::Annealing) => searcher.anneal(steps),
        (None, Search::Genetic) => searcher.evolve(steps),
        (None, _) => {
            searcher.anneal(steps);
            searcher.evolve(steps);
        }
    }
    Ok((searcher.best, is_exhaustive))
}

fn threshold(fit: &Fit, states: usize) -> Number {
    let [below, above] = [fit.split.below, fit.split.above].map(|value| value.and_then(exact_float));
    let rising = |below: Option<Number>, above: Option<Number>| match (below, above) {
        // Whole values are exact, so the threshold can be one of them.
        (Some(below), Some(above)) if below.is_int() && above.is_int() => between(&below, &above),
        (Some(below), Some(above)) => {
            let clearance = (&above - &below) / Number::from(8);
            between(&(below + &clearance), &(above - clearance))
        }
        (Some(below), None) => (below.floor() + 2u8).into(),
        (None, above) => (above.unwrap_or_default().floor() - 1u8).into(),
    };
    match fit.fires {
        Fires::Equal => {
            let denominator = Number::from(2 * states * states);
            (above.unwrap_or_default() * &denominator).round() / denominator
        }
        Fires::AtMost => -rising(below.map(|value| -value), above.map(|value| -value)),
        _ => rising(below, above),
    }
}

fn axes(lesson: &Lesson, names: &[String]) -> Result<[usize; 2], Error> {
    let known = lesson.inputs.iter().map(|&input| lesson.network.ref_name(input)).collect_vec();
    let chosen = if names.is_empty() { &known[..known.len().min(2)] } else { names };
    let places = chosen.iter().map(|name| known.iter().position(|known| known == name)).unique().collect_vec();
    match places[..] {
        [Some(x), Some(y)] => Ok([x, y]),
        _ => Err(Error::Refused(format!("a plot needs two of the inputs: {}", crate::error::listed(known, ", ")))),
    }
}
