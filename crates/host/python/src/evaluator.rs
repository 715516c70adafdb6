//! From rows of numbers to rows of outputs.

use std::path::Path;

use itertools::Itertools;
use nngen_reference::Reference;
use nngen_spec::{SignalId, Spec, Type};
use rayon::prelude::*;

use crate::Number;
use crate::measured::Measured;

/// About this many values are converted at a time, so that they are still in the cache when the reference reads them.
const BATCH_VALUES: usize = 1 << 14;
/// The reference is fastest on multiples of this many rows.
const BATCH_ROWS: usize = 128;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Spec(#[from] nngen_spec::Error),
    #[error(transparent)]
    Table(#[from] nngen_table::Error),
    #[error("`{name}` is of type {ty}, which an array of int64 cannot hold; `nngen eval` takes any width")]
    TooWide { name: String, ty: Type },
    #[error("a row has {given} values, and the spec takes {}: {}", wanted.len(), nngen_spec::listed(wanted.iter().cloned(), ", ", 8))]
    Width { given: usize, wanted: Vec<String> },
    #[error("rows[{row}, {column}]: {value} does not fit `{name}`, of type {ty}")]
    Misfit { row: usize, column: usize, value: String, name: String, ty: Type },
}

/// One value at a port.
struct Element {
    name: String,
    ty: Type,
    least: i64,
    greatest: i64,
}

pub struct Evaluator {
    spec: Spec,
    reference: Reference,
    inputs: Vec<Element>,
    outputs: Vec<Element>,
    measured: Option<Measured>,
}

impl Evaluator {
    pub fn load(path: &Path) -> Result<Self, Error> {
        let spec = nngen_spec::load(path)?;
        let (inputs, outputs) = (elements(&spec, spec.inputs())?, elements(&spec, &spec.outputs)?);
        let measured = Measured::of(&spec);
        Ok(Self { reference: Reference::new(&spec), spec, inputs, outputs, measured })
    }

    /// The names of a row's values. With `raw`, they are those of the ports.
    pub fn columns(&self, raw: bool) -> Vec<String> {
        match self.measured.as_ref().filter(|_| !raw) {
            Some(measured) => measured.columns.clone(),
            None => self.inputs.iter().map(|element| element.name.clone()).collect(),
        }
    }

    pub fn outputs(&self) -> Vec<String> {
        self.outputs.iter().map(|element| element.name.clone()).collect()
    }

    /// The outputs of consecutive samples, each of `width` values, laid end to end. With a window, only the samples
    /// that end one have outputs.
    pub fn evaluate<T: Number>(&self, values: &[T], [rows, width]: [usize; 2], raw: bool) -> Result<Vec<i64>, Error> {
        let measured = self.measured.as_ref().filter(|_| !raw);
        if width != measured.map_or(self.inputs.len(), |measured| measured.columns.len()) {
            return Err(Error::Width { given: width, wanted: self.columns(raw) });
        }
        let mut outputs = match measured {
            Some(measured) => self.run(&measured.convert(values)?, rows)?,
            None => self.run(values, rows)?,
        };
        if self.spec.window.length > 1 || self.spec.window.stride > 1 {
            let shown = outputs.chunks(self.outputs.len()).enumerate();
            outputs = shown
                .filter(|(row, _)| self.spec.window.gives_result(*row))
                .flat_map(|(_, row)| row)
                .copied()
                .collect();
        }
        Ok(outputs)
    }

    fn run<T: Number>(&self, values: &[T], rows: usize) -> Result<Vec<i64>, Error> {
        let (width, mut outputs) = (self.inputs.len(), vec![0; rows * self.outputs.len()]);
        let batch_rows = (BATCH_VALUES / width.max(1)).max(1).next_multiple_of(BATCH_ROWS);
        // The reference is quickest on 16 bits. It checks their ranges, but not that a bipolar value is not 0.
        let is_narrow = self.inputs.iter().chain(&self.outputs).all(|element| element.ty.bits() < 16);
        let bipolar = self.inputs.iter().positions(|element| element.ty == Type::Bipolar).collect_vec();
        let has_no_hole = |values: &&[i16]| {
            bipolar.is_empty()
                || !values.contains(&0)
                || values.chunks(width).all(|row| bipolar.iter().all(|&column| row[column] != 0))
        };
        let run_share = |(share, outputs): (usize, &mut [i64]), share_rows: usize| {
            let (mut reference, mut buffer) = (self.reference.clone(), Vec::new());
            for (batch, outputs) in outputs.chunks_mut(batch_rows * self.outputs.len()).enumerate() {
                let (first, rows) = (share * share_rows + batch * batch_rows, outputs.len() / self.outputs.len());
                let values = &values[first * width..][..rows * width];
                if width == 0 {
                    let results = (0..rows).flat_map(|_| reference.step(&[]));
                    outputs
                        .iter_mut()
                        .set_from(results.map(|value| value.try_into().expect("64 bits hold every port")));
                } else if is_narrow
                    && let Some(narrow) = narrowed(values, &mut buffer).filter(has_no_hole)
                    && let Some(results) = reference.try_run(narrow)
                {
                    outputs.iter_mut().zip(results).for_each(|(output, result)| *output = result.into());
                } else {
                    outputs.copy_from_slice(&reference.run(&self.checked(values, first)?));
                }
            }
            Ok(())
        };
        // Rows that read earlier ones cannot be shared among cores.
        let threads = rayon::current_num_threads();
        let shares = if self.spec.has_state() || threads == 1 { 1 } else { 4 * threads };
        let share_rows = rows.div_ceil(shares).max(1).next_multiple_of(batch_rows);
        let shares = outputs.par_chunks_mut(share_rows * self.outputs.len()).enumerate();
        let failure = shares.find_map_first(|share| run_share(share, share_rows).err());
        failure.map_or(Ok(outputs), Err)
    }

    /// The slow way, which takes any width and can say which value is wrong.
    fn checked<T: Number>(&self, values: &[T], first_row: usize) -> Result<Vec<i64>, Error> {
        let check = |(at, (value, element)): (usize, (&T, &Element))| {
            let (row, column) = (first_row + at / self.inputs.len(), at % self.inputs.len());
            let Element { name, ty, least, greatest } = element;
            let fits = |whole: &i64| (least..=greatest).contains(&whole) && (*ty != Type::Bipolar || *whole != 0);
            let misfit = || Error::Misfit { row, column, value: value.to_string(), name: name.clone(), ty: *ty };
            value.whole().filter(fits).ok_or_else(misfit)
        };
        values.iter().zip(self.inputs.iter().cycle()).enumerate().map(check).collect()
    }
}

fn elements(spec: &Spec, ports: &[SignalId]) -> Result<Vec<Element>, Error> {
    let mut elements = Vec::new();
    for &id in ports {
        let (signal, ty) = (spec.signal(id), spec.port_type(id).expect("a port has a type"));
        let too_wide = |_| Error::TooWide { name: signal.name.clone(), ty };
        let (least, greatest) = (ty.low().try_into().map_err(too_wide)?, ty.high().try_into().map_err(too_wide)?);
        elements.extend(signal.element_names().map(|name| Element { name, ty, least, greatest }));
    }
    Ok(elements)
}

/// The values in 16 bits, if those hold them all. Any that need converting are put into `buffer`.
fn narrowed<'a, T: Number>(values: &'a [T], buffer: &'a mut Vec<i16>) -> Option<&'a [i16]> {
    T::as_i16(values).or_else(|| {
        buffer.resize(values.len(), 0);
        let is_exact = pulp::Arch::new().dispatch(
            #[inline(always)]
            || {
                buffer.iter_mut().zip(values).fold(true, |is_exact, (narrow, value)| {
                    let (value, fits) = value.narrow();
                    *narrow = value;
                    is_exact & fits
                })
            },
        );
        is_exact.then_some(&buffer[..])
    })
}
