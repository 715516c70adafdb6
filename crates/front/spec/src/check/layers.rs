//! Checks of finishes, convolutions, pools and additions.

use std::iter::once;

use super::shape::Shape;
use super::{Fault, Place};
use crate::layers::elements;
use crate::phrase::counted;
use crate::{Activation, Add, Conv, Finish, Int, Number, Pool, Round, Tap, Type, Windows, limits};

impl Shape<'_> {
    pub fn finish(&self, finish: &Finish, channels: usize) -> Result<(), Fault> {
        let fault = |key, message: String| self.fault(Place::Key(key), message);
        self.number_each("scale", &finish.scale, channels)?;
        self.length("zero_point", finish.zero_point.len(), channels)?;
        self.integers("zero_point", &finish.zero_point)?;
        match (finish.output, &finish.clamp) {
            (None, Some(_)) => return Err(fault("clamp", "`clamp` needs an `output` type".into())),
            (None, None) if !finish.zero_point.iter().all(Int::is_zero) => {
                return Err(fault("zero_point", "`zero_point` needs an `output` type".into()));
            }
            (Some(Type::Bipolar), Some(_)) => return Err(fault("clamp", "a bipolar value has no `clamp`".into())),
            (Some(ty), Some((low, high))) if low > high || *low < ty.low() || *high > ty.high() => {
                return Err(fault("clamp", format!("`clamp` must be a rising range within `{ty}`")));
            }
            (None | Some(_), None) | (Some(_), Some(_)) => {}
        }
        let word = finish.activation.word();
        match &finish.activation {
            Activation::Sigmoid | Activation::Tanh => match (finish.output, finish.round) {
                (None, _) => Err(fault("activation", format!("`{word}` needs an `output` type"))
                    .help("its value must be rounded: add a type, such as `output = \"i8\"`")),
                (Some(_), Round::Floor | Round::Nearest) => Ok(()),
                (Some(_), Round::HalfAwayFromZero | Round::Double) => {
                    Err(fault("round", format!("`{word}` is rounded by `floor` or `nearest`")))
                }
            },
            Activation::Staircase { thresholds } => {
                self.length("thresholds", thresholds.len(), channels)?;
                self.numbers("thresholds", thresholds.iter().flatten())
            }
            Activation::LeakyRelu { slope } => self.numbers("slope", [slope]),
            Activation::Linear | Activation::Relu => Ok(()),
        }
    }

    pub fn conv(&self, conv: &Conv) -> Result<(), Fault> {
        let (windows, filters) = (&conv.windows, conv.filters());
        self.windows(windows, filters)?;
        if windows.axes.iter().any(|axis| axis.ceil_mode) {
            return Err(self.fault(Place::Name, "only a pool has `ceil_mode`"));
        }
        if !windows.channels.is_multiple_of(conv.groups) || !filters.is_multiple_of(conv.groups) {
            let (channels, filters) = (counted(windows.channels, "input channel"), counted(filters, "filter"));
            return Err(self.fault(Place::Key("groups"), format!("`groups` must divide both {channels} and {filters}")));
        }
        let (area, depth) = (windows.area(), windows.channels / conv.groups);
        if let Some(filter) = conv.weights.iter().position(|row| row.len() != area.saturating_mul(depth)) {
            let has = counted(conv.weights[filter].len(), "number");
            let (taps, channels) = (counted(area, "tap"), counted(depth, "channel"));
            let message = format!("filter {} has {has}, but its kernel has {taps} of {channels}", filter + 1);
            return Err(self
                .fault(Place::Key("weights"), message)
                .help("`weights` is a list of filters, each in the order height, width, channels"));
        }
        self.numbers("weights", conv.weights.iter().flatten())?;
        self.integers("pad_value", [&conv.pad_value])?;
        self.number_each("bias", &conv.bias, filters)?;
        self.finish(&conv.finish, filters)
    }

    pub fn pool(&self, pool: &Pool) -> Result<(), Fault> {
        let channels = pool.windows.channels;
        self.windows(&pool.windows, channels)?;
        if elements([self.0.len(), pool.windows.area()]) > limits::PRODUCTS {
            return Err(self.fault(Place::Name, limits::too_many_products()));
        }
        for axis in &pool.windows.axes {
            if !(0..axis.windows()).all(|window| axis.taps(window).any(|tap: Tap| pool.counts(tap))) {
                return Err(self
                    .fault(Place::Key("padding"), "a window lies wholly on the padding, so it has no value")
                    .help("pad by less than the kernel"));
            }
        }
        self.integers("pad_value", pool.pad_value())?;
        self.number_each("bias", &pool.bias, channels)?;
        self.finish(&pool.finish, channels)
    }

    pub fn add(&self, add: &Add) -> Result<(), Fault> {
        self.has_shape(&add.shape)?;
        if add.operands.is_empty() || add.operands.iter().any(|operand| operand.inputs.len() != self.0.len()) {
            let message = format!("it needs at least one operand, each of the shape {:?}", add.shape);
            return Err(self.fault(Place::Key("operands"), message));
        }
        for operand in &add.operands {
            self.number_each("weight", &operand.weight, add.channels())?;
            self.numbers("operands", operand.rescale.iter().map(|rescale| &rescale.scale))?;
            self.integers("operands", operand.rescale.iter().map(|rescale| &rescale.zero_point))?;
        }
        self.number_each("bias", &add.bias, add.channels())?;
        self.finish(&add.finish, add.channels())
    }

    fn windows(&self, windows: &Windows, output_channels: usize) -> Result<(), Fault> {
        windows.check_axes().map_err(|message| self.fault(Place::Key("kernel"), message))?;
        let shape = windows.input_shape();
        if windows.inputs.len() != elements(shape.iter().copied()) {
            let message =
                format!("`inputs` gives {}, but the shape is {shape:?}", counted(windows.inputs.len(), "value"));
            return Err(self.fault(Place::Key("shape"), message));
        }
        self.has_shape(&windows.output_shape(output_channels))
    }

    fn has_shape(&self, shape: &[usize]) -> Result<(), Fault> {
        if self.0.shape() == shape {
            return Ok(());
        }
        Err(self.fault(Place::Name, format!("it gives the shape {shape:?}, not {:?}", self.0.shape())))
    }

    fn integers<'n>(&self, key: &'static str, integers: impl IntoIterator<Item = &'n Int>) -> Result<(), Fault> {
        integers.into_iter().try_for_each(|integer| self.numbers(key, once(&Number::from(integer.clone()))))
    }
}
