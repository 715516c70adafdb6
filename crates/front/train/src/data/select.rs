//! Which columns are inputs, and which are targets.

use itertools::Itertools;
use nngen_spec::{ColumnSource, Spec, quoted};
use nngen_table::Table;

use super::Column;
use crate::{Error, resume};

/// Each entry is a column's name or number, a range such as `2-7`, or several of those with commas between.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    pub targets: Vec<String>,
    pub ignore: Vec<String>,
    /// Columns whose numbers are only codes. `all` stands for every column.
    pub categorical: Vec<String>,
}

impl Selection {
    /// The empty input and target columns. A spec to go on from brings its own.
    pub(super) fn columns(&self, table: &Table, from: Option<&Spec>) -> Result<(Vec<Column>, Vec<Column>), Error> {
        let (targets, ignored) = (places(table, &self.targets)?, places(table, &self.ignore)?);
        let categorical = match self.categorical.iter().any(|entry| entry == "all") && table.select("all").is_err() {
            true => (0..table.width()).collect(),
            false => places(table, &self.categorical)?,
        };
        if let Some(&both) = targets.iter().find(|place| ignored.contains(place)) {
            return Err(table.error(format!("column {} is both a target and ignored", table.label(both))).into());
        }
        let inputs = match from {
            Some(spec) => resume::input_sources(spec),
            None => {
                let is_input = |place: &usize| !targets.contains(place) && !ignored.contains(place);
                (0..table.width()).filter(is_input).map(|place| table.source(place)).collect()
            }
        };
        let kept = from.and_then(Spec::training).map_or(&[][..], |training| &training.targets);
        let added = targets.iter().filter(|&&place| kept.iter().all(|source| table.find(source) != Some(place)));
        let targets = kept.iter().cloned().chain(added.map(|&place| table.source(place))).collect_vec();
        if targets.is_empty() {
            return Err(table.error("name the column to learn with --target").into());
        }

        let column = |source: ColumnSource| {
            let mut column = Column::new(source);
            column.is_categorical = table.find(&column.source).is_some_and(|place| categorical.contains(&place));
            column.is_repeated = table.select(&column.title()).is_err();
            column
        };
        let [inputs, targets] = [inputs, targets].map(|sources| sources.into_iter().map(column).collect_vec());
        let target_places = targets.iter().map(|target| table.find(&target.source)).collect_vec();
        for input in &inputs {
            let problem = match table.find(&input.source) {
                None => "is missing from this table",
                place if target_places.contains(&place) => "cannot also be a target",
                Some(_) => continue,
            };
            return Err(table
                .error(format!("column {}, an input of the spec, {problem}", quoted(&input.title())))
                .into());
        }
        Ok((inputs, targets))
    }
}

fn places(table: &Table, entries: &[String]) -> Result<Vec<usize>, Error> {
    // A column's own name may hold a comma or a hyphen, so it is tried whole first.
    let range = |text: &str| {
        table.select(text).map(|place| place..=place).or_else(|error| {
            let ends = text.split_once('-').and_then(|(a, b)| Some(table.select(a).ok()?..=table.select(b).ok()?));
            ends.filter(|ends| !ends.is_empty()).ok_or(error)
        })
    };
    let mut places = Vec::new();
    for entry in entries {
        match range(entry) {
            Ok(whole) => places.extend(whole),
            Err(_) => entry.split(',').try_for_each(|part| range(part).map(|part| places.extend(part)))?,
        }
    }
    Ok(places.into_iter().unique().collect())
}
