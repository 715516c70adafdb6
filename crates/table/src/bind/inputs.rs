//! Rows as a spec's inputs.

use std::sync::Arc;

use nngen_spec::{Column, ColumnSource, Encoding, Int, Source, Spec, Type};
use rustc_hash::FxHashMap;

use super::category::Categories;
use super::locate::{Wanted, locate};
use super::scale::{Scale, Steps};
use super::{Value, shown};
use crate::error::{Error, quoted};
use crate::read::{Decimal, Row, Table};

/// Turns the rows of one table into input values: every element of every input, in port order.
pub struct Inputs {
    elements: Vec<Element>,
    /// By column.
    categories: FxHashMap<usize, Categories>,
}

struct Element {
    column: usize,
    /// A cell that is an integer between these is the value as it stands.
    as_written: (i64, i64),
    conversion: Conversion,
    name: String,
    ty: Type,
    least: Int,
    greatest: Int,
}

enum Conversion {
    Plain,
    Scaled(Box<Scale>, Option<(Int, Int)>),
    AtLeast(Steps),
    /// Counted from this.
    Steps(Arc<Steps>, Int),
    /// The category's number in its column.
    Is(usize),
}

impl Inputs {
    /// Finds the columns. With `raw`, the spec's `[columns]` are passed over, and cells are the ports' own values.
    ///
    /// A spec that numbers all its columns comes from a table without a header, so the table is then read as one.
    pub fn bind(spec: &Spec, table: &mut Table, raw: bool) -> Result<Self, Error> {
        if spec.inputs().is_empty() {
            return Ok(Self { elements: Vec::new(), categories: FxHashMap::default() });
        }
        let (mut wanted, mut ports) = (Vec::new(), Vec::new());
        for signal in spec.inputs().iter().map(|&id| spec.signal(id)) {
            let Source::Input { ty, columns } = &signal.source else { unreachable!("these are inputs") };
            for index in 0..signal.len() {
                let name = signal.element_name(index);
                let recorded: Option<&Column> = columns.as_ref().filter(|_| !raw).map(|columns| &columns[index]);
                let own = || ColumnSource::named(&name);
                let source = recorded.map_or_else(own, |column| column.source.clone());
                wanted.push(Wanted { source, recorded: recorded.is_some() });
                ports.push((name, *ty, recorded.map_or(&Encoding::Plain, |column| &column.encoding)));
            }
        }
        let outputs: Vec<String> = shown::columns(spec, raw).into_iter().map(|column| column.name).collect();
        let has_ports = ports.iter().all(|(name, ..)| !table.named(name).is_empty());
        let columns = locate(table, &wanted, &outputs).map_err(|error| {
            if has_ports && !raw { error.or("pass --raw if it holds the ports' own values") } else { error }
        })?;

        let mut categories = FxHashMap::<usize, Categories>::default();
        let mut shared_steps = FxHashMap::default();
        let mut element = |column: usize, (name, ty, encoding): (String, Type, &Encoding)| {
            let conversion = match encoding.clone() {
                Encoding::Plain => Conversion::Plain,
                Encoding::Scaled { scale, offset, rounding, clamp } => {
                    Conversion::Scaled(Box::new(Scale::new(scale, offset, rounding)), clamp)
                }
                Encoding::AtLeast(edge) => Conversion::AtLeast(Steps::new(&[edge])),
                Encoding::Steps { first, thresholds } => {
                    let steps = shared_steps.entry(thresholds.as_ptr());
                    Conversion::Steps(steps.or_insert_with(|| Arc::new(Steps::new(&thresholds))).clone(), first)
                }
                Encoding::Is(category) => Conversion::Is(categories.entry(column).or_default().add(&category)),
            };
            let (least, greatest) = (ty.low(), ty.high());
            let as_written = match conversion {
                Conversion::Plain => (least.small().unwrap_or(i64::MIN), greatest.small().unwrap_or(i64::MAX)),
                _ => (1, 0),
            };
            Element { column, as_written, conversion, name, ty, least, greatest }
        };
        let elements = columns.into_iter().zip(ports).map(|(column, port)| element(column, port)).collect();
        Ok(Self { elements, categories })
    }

    /// The number of values in a row.
    pub fn width(&self) -> usize {
        self.elements.len()
    }

    /// Appends one row's values.
    pub fn read<T: Value>(&self, row: &Row, values: &mut Vec<T>) -> Result<(), Error> {
        // The inputs of one column's categories stand together, so its cell is looked up once.
        let mut category = (usize::MAX, None);
        for element in &self.elements {
            values.push(match element.as_written(row) {
                Some(value) => value.into(),
                None => {
                    T::try_from(self.convert(element, row, &mut category)?).ok().expect("the type holds every port")
                }
            });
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

    fn convert(&self, element: &Element, row: &Row, category: &mut (usize, Option<usize>)) -> Result<Int, Error> {
        let column = element.column;
        let value = match &element.conversion {
            Conversion::Plain => element.plain(row)?,
            Conversion::Scaled(scale, None) => scale.apply(row.decimal(column)?),
            Conversion::Scaled(scale, Some((least, greatest))) => {
                scale.apply(row.decimal(column)?).max(least.clone()).min(greatest.clone())
            }
            Conversion::AtLeast(edge) => element.bit(edge.reached(row.decimal(column)?) == 1),
            Conversion::Steps(steps, first) => first + steps.reached(row.decimal(column)?),
            Conversion::Is(number) => {
                if category.0 != column {
                    *category = (column, self.categories[&column].find(row, column));
                }
                element.bit(category.1 == Some(*number))
            }
        };
        if value < element.least || value > element.greatest || element.ty == Type::Bipolar && value.is_zero() {
            return Err(element.misfit(row, &value));
        }
        Ok(value)
    }
}

impl Element {
    #[inline]
    fn as_written(&self, row: &Row) -> Option<i64> {
        let (least, greatest) = self.as_written;
        let value = (least <= greatest).then(|| row.short_integer(self.column))??;
        ((least <= value) & (value <= greatest) & ((value != 0) | (self.ty != Type::Bipolar))).then_some(value)
    }

    fn plain(&self, row: &Row) -> Result<Int, Error> {
        if let (Type::Unsigned(1) | Type::Bipolar, Some(set)) = (self.ty, row.boolean(self.column)) {
            return Ok(self.bit(set));
        }
        let number = match row.decimal(self.column)? {
            Decimal::Short { digits, exponent: 0 } => return Ok(digits.into()),
            decimal => decimal.exact(),
        };
        if !number.is_int() {
            let (text, name) = (quoted(row.text(self.column)), &self.name);
            let remedy = "round it, or give the input a scale under [columns]";
            return Err(row.error(self.column, format!("{text} is not a whole number, as `{name}` must be; {remedy}")));
        }
        Ok(number.into_parts().0)
    }

    fn bit(&self, set: bool) -> Int {
        if set { Int::ONE } else { Int::from(-i8::from(self.ty == Type::Bipolar)) }
    }

    fn misfit(&self, row: &Row, value: &Int) -> Error {
        let Self { name, ty, least, greatest, .. } = self;
        let text = quoted(row.text(self.column));
        let cell = match self.conversion {
            Conversion::Plain => text,
            _ => format!("{text} scales to {}, which", quoted(&value.to_string())),
        };
        let between = if *ty == Type::Bipolar { "or" } else { "to" };
        let problem = format!("{cell} does not fit `{name}`, of type {ty} ({least} {between} {greatest})");
        row.error(self.column, problem + "; correct the cell, or change the type in the spec")
    }
}
