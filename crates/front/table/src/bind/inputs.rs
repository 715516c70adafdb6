//! Rows as a spec's inputs.

use std::sync::Arc;

use nngen_spec::{Column, ColumnSource, Encoding, Int, Source, Spec, Type};
use rustc_hash::{FxHashMap, FxHashSet};

use super::category::Categories;
use super::element::{Conversion, Element};
use super::locate::{Wanted, locate};
use super::recent::Recent;
use super::shown;
use super::value::Value;
use crate::error::Error;
use crate::read::{Columns, Marks, Row, Rows, Table};

/// Marks a value that has yet to be read. A remembered cell with this very value is merely read again.
const UNKNOWN: i16 = i16::MIN;

/// Turns the rows of one table into input values: every element of every input, in port order.
#[derive(Clone)]
pub struct Inputs {
    elements: Vec<Element>,
    /// For each element, its column and the number of its conversion: all that a cell seen before needs.
    places: Vec<(usize, u32)>,
    recent: Recent,
}

impl Inputs {
    /// Finds the columns. With `raw`, the spec's `[columns]` are passed over, and cells are the ports' own values.
    ///
    /// A spec that numbers all its columns comes from a table without a header, so the table is then read as one.
    pub fn bind(spec: &Spec, table: &mut Table, raw: bool) -> Result<Self, Error> {
        let (mut wanted, mut ports) = (Vec::new(), Vec::new());
        for signal in spec.inputs().iter().map(|&id| spec.signal(id)) {
            let Source::Input { ty, columns } = &signal.source else { unreachable!("these are inputs") };
            for (index, name) in signal.element_names().enumerate() {
                let recorded = columns.as_ref().filter(|_| !raw).map(|columns| &columns[index]);
                let own = || Column::new(ColumnSource::named(&name), Encoding::Plain);
                let column = recorded.map_or_else(own, Column::clone);
                wanted.push(Wanted { source: column.source.clone(), recorded: recorded.is_some() });
                ports.push((name, *ty, column));
            }
        }
        // The elements of one vector have no names of their own, nor has a lone input with an exporter's stock name.
        let is_stock = |name: &str| name.eq_ignore_ascii_case("x") || name.contains("input");
        let is_nameless = matches!(spec.inputs(), &[id] if spec.signal(id).is_vector || is_stock(&spec.signal(id).name))
            && ports.iter().all(|(name, _, column)| column.source == ColumnSource::named(name));
        let outputs: Vec<String> = shown::columns(spec, raw).into_iter().map(|column| column.name).collect();
        let has_ports = ports.iter().all(|(name, ..)| !table.named(name).is_empty());
        let columns = locate(table, &wanted, &outputs, is_nameless).map_err(|error| {
            if has_ports && !raw { error.or("pass --raw if it holds the ports' own values") } else { error }
        })?;
        Ok(Self::new(table, columns, &ports))
    }

    fn new(table: &Columns, places: Vec<usize>, ports: &[(String, Type, Column)]) -> Self {
        let mut categories = FxHashMap::<usize, Arc<Categories>>::default();
        for (&place, (.., column)) in places.iter().zip(ports) {
            if let Encoding::Is(category) = &column.encoding {
                Arc::get_mut(categories.entry(place).or_default()).expect("nothing shares them yet").add(category);
            }
        }
        let mut inputs = Self { elements: Vec::new(), places: Vec::new(), recent: Recent::new() };
        let (mut previous, mut number, mut read) = (None, 0, FxHashSet::default());
        for (place, (name, ty, column)) in places.into_iter().zip(ports) {
            // Neighbours that are read alike share a conversion.
            let reading = (*ty, &column.encoding, &column.missing);
            let is_alike = previous.replace(reading) == Some(reading) && !matches!(column.encoding, Encoding::Is(_));
            let conversion = match inputs.elements.last() {
                Some(neighbour) if is_alike => neighbour.conversion.clone(),
                _ => Arc::new(Conversion::new(column, *ty, || categories[&place].clone())),
            };
            number += u32::from(!is_alike);
            // One cell can be a number in one column and ambiguous in the next.
            inputs.places.push((place, number * Marks::KINDS + table.marks(place).kind()));
            let is_first_reader = read.insert(place);
            inputs.elements.push(Element { column: place, name: name.clone(), ty: *ty, is_first_reader, conversion });
        }
        inputs
    }

    /// The columns that are read.
    pub(super) fn columns(&self) -> FxHashSet<usize> {
        self.places.iter().map(|place| place.0).collect()
    }

    /// The number of values in a row.
    pub fn width(&self) -> usize {
        self.elements.len()
    }

    /// Appends one row's values.
    pub fn read<T: Value>(&self, row: &Row, values: &mut Vec<T>) -> Result<(), Error> {
        let start = values.len();
        values.resize(start + self.width(), T::from(UNKNOWN));
        self.fill(row, &mut values[start..])
    }

    /// The values of the rows, laid end to end.
    pub fn read_rows<T: Value>(&self, rows: &mut Rows) -> Result<Vec<T>, Error> {
        let mut values = vec![T::from(UNKNOWN); rows.left() * self.width()];
        let mut rest = &mut values[..];
        while let Some(row) = rows.next_row()? {
            self.fill(&row, rest.split_off_mut(..self.width()).expect("each row has its place"))?;
        }
        Ok(values)
    }

    #[inline(always)]
    fn fill<T: Value>(&self, row: &Row, values: &mut [T]) -> Result<(), Error> {
        let record = row.record();
        let is_known = self.recent.recall(&self.places, |column| record.packed(column), values);
        if is_known { Ok(()) } else { self.read_unknown(row, values) }
    }

    #[inline(never)]
    fn read_unknown<T: Value>(&self, row: &Row, values: &mut [T]) -> Result<(), Error> {
        for ((element, &(column, conversion)), value) in self.elements.iter().zip(&self.places).zip(values) {
            if value.small() != Some(UNKNOWN.into()) {
                continue;
            }
            let read = match element.read_simple(row) {
                Some(simple) => T::try_from(simple).ok(),
                None => match element.filled(row) {
                    // It is not remembered, so that every such cell is counted.
                    Some(filled) => {
                        *value = T::try_from(filled).ok().expect("the type holds every port");
                        continue;
                    }
                    None => T::try_from(element.read(row)?).ok(),
                },
            };
            *value = read.expect("the type holds every port");
            if let (Some(cell), Some(Ok(small))) = (row.record().packed(column), value.small().map(i16::try_from)) {
                self.recent.set((cell, conversion), small);
            }
        }
        Ok(())
    }

    /// The values of all the remaining rows.
    pub fn read_all(&self, table: &mut Table) -> Result<Vec<Vec<Int>>, Error> {
        let mut rows = Vec::new();
        while let Some(row) = table.next_row()? {
            let mut values = Vec::with_capacity(self.width());
            self.read(&row, &mut values)?;
            rows.push(values);
        }
        Ok(rows)
    }
}
