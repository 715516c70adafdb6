//! Which columns are inputs, and which are targets.

use itertools::Itertools;
use nngen_sensor::Sensors;
use nngen_spec::{ColumnSource, Window, quoted};
use nngen_table::Table;

use super::column::Column;
use crate::Error;
use crate::start::Start;

/// Each entry is as [`Columns::select_all`](nngen_table::Columns::select_all) takes it.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    pub targets: Vec<String>,
    /// Columns whose numbers are only codes. `all` stands for every column.
    pub categorical: Vec<String>,
    /// Columns that are inputs even if they look like identifiers.
    pub keep: Vec<String>,
    /// Gives every input a value for missing cells, even if this table has none.
    pub fill: bool,
    /// Columns whose ports take a sensor's raw counts.
    pub sensors: Sensors,
    /// The rows are a recording, and an example is so many of them, with the targets of the last.
    pub window: Window,
}

/// Columns without their rows.
pub struct Selected {
    pub inputs: Vec<Column>,
    pub targets: Vec<Column>,
    /// The inputs that the user has asked for by name.
    pub wanted: Vec<ColumnSource>,
}

impl Selection {
    /// A spec to go on from brings its own columns.
    pub(super) fn columns(&self, table: &Table, from: Option<&Start>) -> Result<Selected, Error> {
        let targets = table.select_all(&self.targets)?;
        let is_all = self.categorical.iter().any(|entry| entry == "all") && table.select("all").is_err();
        let categorical = if is_all { Vec::new() } else { table.select_all(&self.categorical)? };
        let keep = table.select_all(&self.keep)?;
        for (places, role) in [(&targets, "a target"), (&keep, "kept")] {
            if let Some(&both) = places.iter().find(|&&place| table.is_ignored(place)) {
                return Err(table.error(format!("column {} is both {role} and ignored", table.label(both))).into());
            }
        }
        let sensors = self.sensors.named(table)?;
        let is_misplaced = |&place: &usize| {
            sensors[place].is_some()
                && (targets.contains(&place) || table.is_ignored(place) || categorical.contains(&place))
        };
        if let Some(place) = (0..table.width()).find(is_misplaced) {
            return Err(table
                .error(format!("column {} has a sensor, but is not an input of numbers", table.label(place)))
                .into());
        }
        let inputs = from.map(Start::input_sources).unwrap_or_else(|| {
            let places = table.used().chain(keep.iter().copied()).sorted().dedup();
            places.filter(|place| !targets.contains(place)).map(|place| table.source(place)).collect()
        });
        let known = from.map(Start::target_sources).unwrap_or_default();
        let added = targets.iter().filter(|&&place| known.iter().all(|source| table.find(source) != Some(place)));
        let targets = known.iter().cloned().chain(added.map(|&place| table.source(place))).collect_vec();
        if targets.is_empty() {
            return Err(table.error("name the column to learn with --target").into());
        }

        let column = |source: ColumnSource, is_all: bool| {
            let mut column = Column::new(source);
            column.is_categorical =
                is_all || table.find(&column.source).is_some_and(|place| categorical.contains(&place));
            column.sensor = table.find(&column.source).and_then(|place| sensors[place].clone());
            column.is_repeated = table.select(&column.title()).is_err();
            column
        };
        let inputs = inputs.into_iter().map(|source| column(source, is_all)).collect_vec();
        let targets = targets.into_iter().map(|source| column(source, false)).collect_vec();
        let target_places = targets.iter().map(|target| table.find(&target.source)).collect_vec();
        for input in &inputs {
            let problem = match table.find(&input.source) {
                None => "is missing from this table",
                Some(place) if table.is_ignored(place) => "cannot be ignored",
                place if target_places.contains(&place) => "cannot also be a target",
                Some(_) => continue,
            };
            let title = quoted(&input.title());
            return Err(table.error(format!("column {title}, an input of the spec, {problem}")).into());
        }
        let sensed = sensors.iter().positions(Option::is_some);
        let wanted = keep.into_iter().chain(categorical).chain(sensed).map(|place| table.source(place)).collect();
        Ok(Selected { inputs, targets, wanted })
    }
}
