//! Reads a table, and decides what its columns and its gaps mean.

use itertools::Itertools;
use nngen_spec::{ColumnSource, Number, Window, counted, format_number, quoted};
use nngen_table::{Table, is_missing};

use super::column::{Column, Meaning, Reading, Value};
use super::rows::Data;
use super::select::{Selected, Selection};
use super::{identifiers, reading, sensors};
use crate::Error;
use crate::start::Start;

pub fn read(table: &mut Table, selection: &Selection, from: Option<&Start>, clamp: bool) -> Result<Data, Error> {
    let Selected { inputs, targets, wanted } = selection.columns(table, from)?;
    let mut data = Data::new(table.name(), inputs, targets, selection.window);
    if let Some(kept) = from.and_then(|start| start.kept.as_ref()) {
        let sources = kept.inputs().chain(kept.targets()).collect_vec();
        let places =
            data.columns().map(|column| sources.iter().position(|source| *source == column.source)).collect_vec();
        data.append(&mut kept.table()?, &places, true)?;
    }
    let places = data.columns().map(|column| table.find(&column.source)).collect_vec();
    data.append(table, &places, false)?;
    data.notes = table.notes();
    data.columns_mut().for_each(Column::sort);
    data.targets.iter_mut().for_each(|target| blank_missing_answers(target, from));

    let answered = (0..data.lines.len()).filter(|&row| data.has_target(row)).collect_vec();
    if answered.iter().all(|&row| data.lines[row].is_none()) {
        return Err(data.error("there are no rows with a target to learn from"));
    }
    if header_is_data(&data) {
        return Err(data.error("the first row looks like data; pass --no-header, or add a header"));
    }
    if from.is_none() {
        if table.has_row_names() && !places.contains(&Some(0)) && !table.is_ignored(0) {
            data.notes.push("column 1 is left out, as it names the rows; --keep 1 makes it an input".into());
        }
        leave_out_identifiers(&mut data, table, &wanted)?;
    }
    data.missing.rows_without_target = data.lines.len() - answered.len();
    // In a recording, a row without a target is still a sample.
    if selection.window == Window::default() {
        data.retain(&answered);
    }
    data.take_windows(selection.window.stride);
    if data.examples.is_empty() {
        let rows = counted(data.lines.len(), "row");
        return Err(data.error(format!("no window of its {rows} ends at a row with a target; see --window")));
    }
    judge_inputs(&mut data, from, selection.fill)?;
    sensors::attach(&mut data, selection.sensors.general(), clamp)?;
    match data.targets.iter().find_map(|target| target.doubt.as_ref().filter(|_| !target.is_categorical)) {
        Some(doubt) => Err(Error::Refused(format!("{doubt}, or pass the column to --categorical"))),
        None => Ok(data),
    }
}

/// Makes a target blank wherever it is missing. A class that the spec has already stays one.
fn blank_missing_answers(target: &mut Column, from: Option<&Start>) {
    let title = target.title();
    let outputs = from.iter().flat_map(|start| &start.outputs).filter(|output| output.column == title);
    let known = outputs.flat_map(|output| [&output.class].into_iter().chain(&output.otherwise)).collect_vec();
    let has_words = target.values.iter().any(|value| value.level().is_none() && !value.may_be_missing());
    let is_gap = |value: &Value| {
        (if has_words { is_missing(&value.text) } else { value.may_be_missing() }) && !known.contains(&&value.text)
    };
    if !target.is_categorical {
        target.replace(is_gap, Meaning::Word(String::new()), String::new());
    }
}

fn header_is_data(data: &Data) -> bool {
    let columns = data.columns().filter(|column| !column.values.iter().all(Value::is_blank)).collect_vec();
    let name = |column: &Column| match &column.source {
        ColumnSource::Name { name, .. } => Some(name.clone()),
        ColumnSource::Number(_) => None,
    };
    let is_cell = |column: &&Column| {
        let is_number =
            |name: &str| nngen_spec::parse_number(&name.replace(',', ".")).is_ok() || is_missing(name) || name == "?";
        name(column).is_some_and(|name| {
            column.values.iter().any(|value| value.text == name || value.number().is_some() && is_number(&name))
        })
    };
    // pandas numbers the columns that have no names.
    let numbers = columns.iter().map(|column| name(column)?.parse::<usize>().ok()).sorted();
    let is_numbered = numbers.zip(0..).all(|(number, place)| number == Some(place));
    !is_numbered && columns.iter().all(is_cell)
}

/// Leaves out the inputs that are empty or only tell the rows apart, unless they are `wanted`.
fn leave_out_identifiers(data: &mut Data, table: &Table, wanted: &[ColumnSource]) -> Result<(), Error> {
    let label = |column: &Column| table.label(table.find(&column.source).expect("the table gave the column"));
    for empty in data.inputs.extract_if(.., |column| column.values.iter().all(|value| is_missing(&value.text))) {
        // A trailing comma makes a column with nothing in it, not even a name.
        if matches!(&empty.source, ColumnSource::Name { name, .. } if !name.is_empty()) {
            data.notes.push(format!("column {} is left out, as it has no values", label(&empty)));
        }
    }
    let suspicion = |column: &Column| identifiers::suspicion(column).filter(|_| !wanted.contains(&column.source));
    let suspicions = data.inputs.iter().map(suspicion).collect_vec();
    let has_others = suspicions.iter().any(Option::is_none);
    let mut left_out = Vec::new();
    for (column, suspicion) in std::mem::take(&mut data.inputs).into_iter().zip(suspicions) {
        match suspicion.filter(|suspicion| has_others || !suspicion.is_slight) {
            Some(suspicion) => left_out.push(format!(
                "column {} is left out, as it {}; --keep makes it an input",
                label(&column),
                suspicion.reason
            )),
            None => data.inputs.push(column),
        }
    }
    if data.inputs.is_empty() {
        let cause = left_out.first().map_or("see --delimiter and --ignore", String::as_str);
        return Err(data.error(format!("no column is left as an input; {cause}")));
    }
    data.notes.extend(left_out);
    Ok(())
}

/// Decides what each input holds, and fills its gaps. A table with any gap promises more, so then every input gets a
/// value for them.
fn judge_inputs(data: &mut Data, from: Option<&Start>, fill: bool) -> Result<(), Error> {
    let known = from.iter().flat_map(|start| start.columns()).into_group_map_by(|column| column.source.clone());
    let mut notes = Vec::new();
    for place in 0..data.inputs.len() {
        let column = &data.inputs[place];
        let recorded = known.get(&column.source).map(|columns| &columns[0]);
        let reading = reading::judge(data, column, recorded.map(|recorded| &recorded.encoding), &mut notes)?;
        let column = &mut data.inputs[place];
        column.reading = reading;
        if reading == Reading::Categories {
            column.fill = Some(Number::ZERO);
            let is_gap = |row: &usize| is_missing(&column.value(*row).text) && data.lines[*row].is_some();
            data.missing.category_cells += (0..data.lines.len()).filter(is_gap).count();
            continue;
        }
        let number = recorded.and_then(|recorded| recorded.missing.clone()).unwrap_or_else(|| median(column));
        let (like, title) =
            (column.values.iter().find(|value| value.level().as_ref() == Some(&number)), column.title());
        let (meaning, text) = like.map_or_else(
            || (Meaning::Number(number.clone()), format_number(&number)),
            |value| (value.meaning.clone(), value.text.clone()),
        );
        let rows = column.replace(Value::may_be_missing, meaning, text.clone());
        column.fill = Some(number);
        if !rows.is_empty() {
            notes.push(format!(
                "column {} has {}, read as {text}",
                quoted(&title),
                counted(rows.len(), "missing cell")
            ));
        }
        data.missing.filled_cells += rows.len();
        data.incomplete.extend(rows);
    }
    data.incomplete = data.incomplete.iter().copied().sorted_unstable().dedup().collect();
    data.notes.extend(notes);
    let had_gaps = known.values().flatten().any(|column| column.missing.is_some());
    if !fill && !had_gaps && data.missing.filled_cells + data.missing.category_cells == 0 {
        data.inputs.iter_mut().for_each(|column| column.fill = None);
    }
    Ok(())
}

/// The lower of the middle two, so that it is a value that the column has.
fn median(column: &Column) -> Number {
    let given = column.values.iter().zip(column.counts()).filter_map(|(value, count)| Some((value.level()?, count)));
    let given = given.sorted().collect_vec();
    let mut below = given.iter().map(|(_, count)| count).sum::<usize>().div_ceil(2);
    let middle = given.into_iter().find(|(_, count)| {
        below = below.saturating_sub(*count);
        below == 0
    });
    middle.map(|(number, _)| number).unwrap_or_default()
}
