//! Threshold logic units: an exact method, and the classic learning rules.

mod field;
mod options;
mod plane;
mod proof;
mod rules;
mod simplex;
mod space;

use itertools::Itertools;
use nngen_spec::{Fires, Keyword, Neuron, Number, Sums, Tlu, counted, exact_float, quoted};

use self::field::Field;
pub use self::options::{Options, Rule};
use self::plane::Plane;
use self::simplex::Outcome;
use self::space::Space;
use crate::Error;
use crate::error::listed;
use crate::learn::lesson::{Example, Lesson};

pub(crate) fn learn(lesson: &Lesson, options: &Options) -> Result<Neuron, Error> {
    // Where the rows are tied, either answer is as good.
    let examples = lesson.examples.iter().copied().filter(|example| example.weight > 0).collect_vec();
    let width = lesson.inputs.len();
    let plane = match options.rule {
        Rule::Exact => match separate(&examples, width) {
            Ok(plane) => plane,
            Err(_) if lesson.allow_errors => {
                rules::train(&examples, width, options, lesson.seed).improved(&examples, lesson.seed)
            }
            Err(witnesses) => settle(lesson, &examples, witnesses)?,
        },
        rule => {
            let plane = rules::train(&examples, width, options, lesson.seed);
            if plane.errors > 0 && !lesson.allow_errors {
                separate(&examples, width).or_else(|witnesses| settle(lesson, &examples, witnesses))?;
                let (name, rule, rows) = (quoted(lesson.name), rule.word(), counted(plane.errors, "row"));
                return Err(Error::Refused(format!(
                    "the {rule} rule leaves {rows} of {name} wrong, though weights that fit exist; leave out --rule to \
                     find them, raise --epochs, or pass --allow-errors"
                )));
            }
            plane
        }
    };
    // A neuron reads only the inputs that it weighs, but at least one.
    let mut used = (0..width).filter(|&input| plane.weights[input] != 0).collect_vec();
    used.resize(used.len().max(1), 0);
    let (inputs, weights) =
        used.into_iter().map(|input| (lesson.inputs[input], Number::from(plane.weights[input]))).unzip();
    let sums = Sums { inputs, weights: vec![weights], bias: vec![Number::ZERO] };
    Ok(Neuron::Tlu(Tlu { sums, threshold: vec![plane.threshold.into()], fires: Fires::AtLeast, bipolar: false }))
}

/// Small integer weights that are checked on every example, or else the examples that seem to rule them out, if any.
pub(super) fn separate(examples: &[Example], width: usize) -> Result<Plane, Vec<usize>> {
    solve(examples, width, |weight: f64| exact_float(weight).unwrap_or_default())
}

fn solve<F: Field>(examples: &[Example], width: usize, exact: fn(F) -> Number) -> Result<Plane, Vec<usize>> {
    let space = Space::<F>::new(examples, width);
    match simplex::solve(&space) {
        Outcome::Weights(weights) => {
            let weights = space.unscaled(&weights).into_iter().map(exact).collect_vec();
            Plane::separating(&weights, examples).ok_or_else(Vec::new)
        }
        Outcome::Impossible(witnesses) => Err(witnesses),
        Outcome::Stalled => Err(Vec::new()),
    }
}

/// Floating point found no weights. This proves that in integers, or else solves the problem again in fractions.
fn settle(lesson: &Lesson, examples: &[Example], mut witnesses: Vec<usize>) -> Result<Plane, Error> {
    /// Exact arithmetic takes too long beyond these.
    const MOST_WITNESSES: usize = 260;
    const MOST_INPUTS: usize = 64;
    let is_proof = |witnesses: &[usize]| {
        witnesses.len() <= MOST_WITNESSES
            && proof::is_inseparable(&witnesses.iter().map(|&index| examples[index]).collect_vec())
    };
    let mut is_proved = is_proof(&witnesses);
    if !is_proved && lesson.inputs.len() <= MOST_INPUTS {
        witnesses = match solve(examples, lesson.inputs.len(), |weight: Number| weight) {
            Ok(plane) => return Ok(plane),
            Err(witnesses) => witnesses,
        };
        is_proved = is_proof(&witnesses);
    }
    let rows = listed(witnesses.iter().map(|&index| examples[index].row).sorted().map(lesson.place), ", ");
    let finding = match is_proved {
        true => format!("is not linearly separable: no weights fit all of {rows}"),
        false => "is not linearly separable as far as floating point can tell; it is too large to prove so".into(),
    };
    let remedy = "--kind kobylarz-bradley can learn it, or pass --allow-errors for the best fit";
    Err(Error::Unlearnable(format!("{} {finding}\n{remedy}", quoted(lesson.name))))
}
