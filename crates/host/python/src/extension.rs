//! The module `nngen._native`.

use std::path::PathBuf;

use numpy::{Element, PyArray1, PyArray2, PyArrayMethods, PyUntypedArray, PyUntypedArrayMethods};
use pyo3::exceptions::{PyException, PyTypeError};
use pyo3::prelude::*;

use crate::{Evaluator, Number};

pyo3::create_exception!(nngen, Error, PyException, "What nngen refused, in its own words.");

impl From<crate::Error> for PyErr {
    fn from(error: crate::Error) -> Self {
        Error::new_err(error.to_string())
    }
}

/// A spec that is read once, to be evaluated many times.
#[pyclass(frozen, module = "nngen")]
struct Spec(Evaluator);

type Outputs<'py> = PyResult<Bound<'py, PyArray2<i64>>>;

#[pymethods]
impl Spec {
    #[new]
    fn new(path: PathBuf) -> PyResult<Self> {
        Ok(Self(Evaluator::load(&path)?))
    }

    /// The name of each column that `evaluate` takes.
    #[pyo3(signature = (*, raw = false))]
    fn columns(&self, raw: bool) -> Vec<String> {
        self.0.columns(raw)
    }

    /// The name of each column that `evaluate` gives.
    fn outputs(&self) -> Vec<String> {
        self.0.outputs()
    }

    fn _evaluate<'py>(&self, rows: &Bound<'py, PyUntypedArray>, raw: bool) -> Outputs<'py> {
        let attempts = [
            Self::typed::<u8>,
            Self::typed::<i8>,
            Self::typed::<u16>,
            Self::typed::<i16>,
            Self::typed::<u32>,
            Self::typed::<i32>,
            Self::typed::<u64>,
            Self::typed::<i64>,
            Self::typed::<f32>,
            Self::typed::<f64>,
        ];
        attempts.iter().find_map(|attempt| attempt(self, rows, raw)).unwrap_or_else(|| {
            let (axes, dtype) = (rows.ndim(), rows.dtype());
            Err(PyTypeError::new_err(format!(
                "the rows must be a 2-d array of integers, float32 or float64, not a {axes}-d array of {dtype}"
            )))
        })
    }
}

impl Spec {
    /// `None` if the array holds another type.
    fn typed<'py, T: Number + Element>(&self, rows: &Bound<'py, PyUntypedArray>, raw: bool) -> Option<Outputs<'py>> {
        let array = rows.cast::<PyArray2<T>>().ok().filter(|array| array.is_c_contiguous())?.try_readonly().ok()?;
        let (values, shape, py) = (array.as_slice().ok()?, [rows.shape()[0], rows.shape()[1]], rows.py());
        let outputs = py.detach(|| self.0.evaluate(values, shape, raw)).map_err(PyErr::from);
        Some(outputs.and_then(|outputs| {
            let width = self.0.outputs().len();
            let results = outputs.len() / width;
            PyArray1::from_vec(py, outputs).reshape([results, width])
        }))
    }
}

#[pymodule]
fn _native(module: &Bound<PyModule>) -> PyResult<()> {
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    module.add("Error", module.py().get_type::<Error>())?;
    module.add_class::<Spec>()
}
