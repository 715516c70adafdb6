//! From a table to the most accurate network, of any kind, whose circuit fits a budget.

use itertools::Itertools;
use nngen_fit::{Fitted, Point, Problem};
use nngen_spec::{Decode, Names, Source, Spec, quoted};
use nngen_table::Table;

use crate::Error;
use crate::data::{self, Column, Data, Missing, Selection, check_numbers};
use crate::encode::{Feature, Inputs, Style, Target, decode_for};
use crate::plan::Budget;

/// A recording gives windows between those of its stride, too, up to so many, and so many values in all.
const ENOUGH_WINDOWS: usize = 15_000;
const ENOUGH_VALUES: usize = 2_000_000;

pub struct Search<'a> {
    /// The spec's name.
    pub name: String,
    pub columns: Selection,
    /// Whether the target is a quantity, however few numbers it has.
    pub quantity: bool,
    /// The most bits for each column of numbers.
    pub bits: Option<u32>,
    /// Whether every input takes any number or category, and saturates.
    pub clamp: bool,
    pub budget: Budget<'a>,
    /// The work, as a multiple of the usual.
    pub effort: f64,
    pub seed: u64,
}

#[derive(serde::Serialize)]
pub struct Found {
    #[serde(skip)]
    pub spec: Spec,
    #[serde(flatten)]
    pub chosen: Point,
    /// The rows, or windows, that the score is from. They were not trained on, but the model was chosen by them.
    pub held_out_rows: usize,
    pub input_values: usize,
    /// The models that no smaller one is as good as, by rising cells.
    pub front: Vec<Point>,
    pub missing: Missing,
    pub notes: Vec<String>,
}

/// `progress` is told the share of the work that is done.
pub fn search(table: &mut Table, plan: &Search, progress: &(dyn Fn(f32) + Sync)) -> Result<Found, Error> {
    let mut data = data::read(table, &plan.columns, None, plan.clamp)?;
    if data.targets.len() > 1 {
        return Err(data.error("a search learns one target at a time; give the others to --ignore, or name a --kind"));
    }
    let mut names = Names::default();
    let output = names.fresh(&data.targets[0].stem());
    let inputs = Inputs::choose(&data, Style::Spread(plan.bits), plan.clamp, None, &mut names)?;
    let features = inputs.references();

    let (rows, window) = (data.lines.len(), data.window);
    let step = rows.div_ceil(ENOUGH_WINDOWS.min(ENOUGH_VALUES / features.len())).min(window.stride);
    data.take_windows(step);
    let column = |(age, feature): (usize, &Feature)| {
        data.examples.iter().map(|&row| feature.at(&data, row - age).into()).collect()
    };
    let columns = (0..window.length).cartesian_product(&inputs.features).map(column).collect();
    let (target, decode) = answers(&data, &data.targets[0], plan.quantity)?;
    let network = nngen_spec::Network { name: plan.name.clone(), ..inputs.network };
    let problem = Problem { network, features, columns, overlap: (window.length - 1) / step, target, output };

    let options = nngen_fit::Options { cells: plan.budget.cells, effort: plan.effort, seed: plan.seed };
    let Fitted { spec, chosen, held_out_rows, front } = nngen_fit::fit(&problem, &options, plan.budget.cost, progress)
        .map_err(|error| data.error(error).with_notes(&data.notes))?;
    let mut network = spec.into_network();
    if let (Some(classes), Source::Neuron { decode, .. }) = (decode, &mut network.signals[network.outputs[0].0].source)
    {
        *decode = decode_for(&classes, &problem.output);
    }
    let mut notes = data.notes.clone();
    notes.extend(data.targets[0].lookalikes());
    let (spec, input_values) = (Spec::new(network)?, problem.features.len());
    Ok(Found { spec, chosen, held_out_rows, input_values, front, missing: data.missing, notes })
}

/// The answer for each example, and how to show classes.
fn answers(data: &Data, column: &Column, is_quantity: bool) -> Result<(nngen_fit::Target, Option<Decode>), Error> {
    if !is_quantity && !column.is_quantity() {
        let target = Target::new(data, column, None)?;
        let labels = data.examples.iter().map(|&row| target.label(row).expect("an example has its target")).collect();
        let classes = nngen_fit::Target::Classes { count: target.names.len(), labels };
        return Ok((classes, Some(Decode::Classes { column: column.title(), classes: target.names })));
    }
    check_numbers(data, column, &column.values.iter().filter(|value| !value.is_blank()).collect_vec())?;
    let floats =
        column.values.iter().map(|value| value.number().map_or(0.0, |number| number.to_f64().value())).collect_vec();
    if floats.iter().any(|float| float.abs() > 1e30) {
        return Err(data.error(format!("the target {} has numbers past the limit of 1e30", quoted(&column.title()))));
    }
    Ok((
        nngen_fit::Target::Quantity(data.examples.iter().map(|&row| floats[column.codes[row] as usize]).collect()),
        None,
    ))
}
