//! What a user can say about an import.

use nngen_sensor::Sensors;
use nngen_spec::{Number, Spec, Type, Window};

use crate::Error;
use crate::rows::{Labels, Rows};

#[derive(Default)]
pub struct Options {
    /// The spec's name.
    pub name: String,
    /// The one output to import.
    pub head: Option<String>,
    /// End in the index of the greatest score.
    pub classify: bool,
    /// The type of the input ports, in place of what the model says. At most 32 bits.
    pub input_type: Option<Type>,
    /// What 1 on such a port is to the model.
    pub input_scale: Option<Number>,
    /// What the ports' integers are to the model, input by input. They take the place of `input_type`.
    pub sensors: Sensors,
    /// The samples that the model's one input holds. The tables are then recordings.
    pub window: Window,
    pub constants: Vec<Constant>,
    /// Without it, a model that cannot be imported exactly is refused.
    pub calibration: Option<Calibration>,
    /// Rows to compare the finished spec with the model on.
    pub test: Option<Rows>,
    /// Those in a table of their own are for the calibration rows, if there are any.
    pub labels: Labels,
}

/// The values of an input that never changes.
pub struct Constant {
    pub input: String,
    pub values: Vec<f64>,
}

pub struct Calibration {
    pub rows: Rows,
    /// Without it or `agreement`, the bits are raised from 8 until 99% of the rows agree.
    pub precision: Option<Precision>,
    /// Search from `precision` for the fewest bits at which this share of the rows agree.
    pub agreement: Option<f64>,
    /// Replace the model by the best imitation of it that fits.
    pub budget: Option<Budget>,
}

/// The cells that a spec takes, if it compiles.
pub type Cost = dyn Fn(&Spec) -> Option<usize> + Sync + Send;

pub struct Budget {
    pub cells: usize,
    pub cost: Box<Cost>,
}

/// Bits for whatever is floating-point, each from 1 to [`Precision::MAX_BITS`].
#[derive(Clone, Copy, Debug)]
pub struct Precision {
    pub inputs: u32,
    pub weights: u32,
    pub activations: u32,
}

impl Precision {
    pub const MAX_BITS: u32 = 16;
    pub const DEFAULT_BITS: u32 = 8;
}

impl Default for Precision {
    fn default() -> Self {
        Self { inputs: Self::DEFAULT_BITS, weights: Self::DEFAULT_BITS, activations: Self::DEFAULT_BITS }
    }
}

impl Constant {
    /// From a table of nothing but numbers, row by row.
    pub fn read(input: &str, rows: &Rows) -> Result<Self, Error> {
        let (mut table, mut values) = (rows.open()?, Vec::new());
        let width = table.width();
        while let Some(row) = table.next_row()? {
            for column in 0..width {
                values.push(row.number(column)?.to_f64().value());
            }
        }
        Ok(Self { input: input.into(), values })
    }
}

impl Options {
    pub(crate) fn check(&self) -> Result<(), Error> {
        let precision = self.calibration.as_ref().and_then(|calibration| calibration.precision).unwrap_or_default();
        let widths = [precision.inputs, precision.weights, precision.activations];
        let problem = if widths.iter().any(|bits| !(1..=Precision::MAX_BITS).contains(bits)) {
            "a width must be from 1 to 16 bits"
        } else if self.input_type.is_some_and(|ty| !(1..=32).contains(&ty.bits())) {
            "the input's type must have from 1 to 32 bits"
        } else if self.input_scale.as_ref().is_some_and(|scale| !scale.to_f32().value().is_normal()) {
            "the input's scale must be within the range of a float, and not zero"
        } else {
            return Ok(());
        };
        Err(Error::Invalid(problem.into()))
    }
}
