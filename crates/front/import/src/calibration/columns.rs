//! Which of a table's columns hold the model's inputs, and which its labels.

use itertools::Itertools;
use nngen_spec::{ColumnSource, counted, listed, parse_number};
use nngen_table::Table;

use crate::Error;
use crate::model::Model;
use crate::rows::{Labels, label_column};

pub struct Columns {
    pub inputs: Vec<usize>,
    pub label: Option<usize>,
    /// Whether the spec has to record the inputs' columns, to find them again.
    pub are_recorded: bool,
}

pub fn locate(model: &Model, table: &Table, labels: &Labels) -> Result<Columns, Error> {
    let own = model.own_sources();
    // Once one table has named the columns, another has to name them alike.
    let is_name = |source: &ColumnSource| matches!(source, ColumnSource::Name { .. });
    let known = model.sources.as_ref().filter(|sources| sources.iter().all(is_name));
    let wanted = known.unwrap_or(&own);
    let find = |source: &ColumnSource| table.find(source).filter(|&column| !table.is_ignored(column));
    let named = wanted.iter().filter_map(find).filter(|_| !table.by_position()).collect_vec();
    let label = label_column(table, labels, own.len(), &named)?;
    if named.len() == own.len() {
        return Ok(Columns { inputs: named, label, are_recorded: false });
    }

    let inputs = table.used().filter(|&column| Some(column) != label).collect_vec();
    let goes_by_name = table.header().is_some() && !table.by_position();
    let has_names = !named.is_empty() || known.is_some() || model.flow.inputs.len() > 1;
    let problem = if goes_by_name && table.header().into_iter().flatten().all(|name| parse_number(name).is_ok()) {
        "the first row is all numbers; if it is data, pass --no-header".into()
    } else if inputs.len() != own.len() && named.is_empty() {
        miscounted(model, inputs.len(), label.is_some())
    } else if let Some(ColumnSource::Name { name, .. }) = wanted.iter().find(|source| find(source).is_none())
        && goes_by_name
        && has_names
    {
        format!(
            "there is no column `{name}`; rename the columns, or pass --by-position if they are in the inputs' order"
        )
    } else if inputs.len() != own.len() {
        miscounted(model, inputs.len(), label.is_some())
    } else {
        return Ok(Columns { inputs, label, are_recorded: table.header().is_some() || label.is_some() });
    };
    Err(table.error(problem).into())
}

fn miscounted(model: &Model, columns: usize, has_label: bool) -> String {
    let (inputs, width) = (&model.flow.inputs, model.flow.input_width());
    let each = inputs.iter().map(|input| format!("{:?} has {}", input.name, input.elements.len()));
    let advice = match has_label {
        _ if columns < width && inputs.len() > 1 => {
            "; if an input is really a constant, as Keras exports a Normalization's mean, give its values with \
             --constant NAME=FILE"
        }
        _ if columns < width => "",
        false => "; name the label's with --label, and any others with --ignore",
        true => "; name the others with --ignore",
    };
    let (values, each) = (counted(width, "input value"), listed(each, ", ", 8));
    format!("the model has {values} ({each}), but the table has {} for them{advice}", counted(columns, "column"))
}
