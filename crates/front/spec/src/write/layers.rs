//! The keys of finishes, convolutions, pools and additions.

use itertools::Itertools;

use super::neuron::Writer;
use super::reference::collapsed;
use super::text::{each, integer, list, number, row, string};
use crate::{
    Activation, Add, Axis, Conv, Finish, Int, Keyword, Number, Operand, Pool, Ref, Round, Windows, transposed,
};

impl Writer<'_> {
    pub fn finish(&mut self, finish: &Finish) {
        let word = finish.activation.word();
        self.text.set_some("activation", (finish.activation != Activation::Linear).then(|| string(word)));
        match &finish.activation {
            Activation::LeakyRelu { slope } => self.text.set("slope", number(slope)),
            Activation::Staircase { thresholds } => self.stairs(thresholds),
            Activation::Linear | Activation::Relu | Activation::Sigmoid | Activation::Tanh => {}
        }
        if matches!(finish.activation, Activation::Sigmoid | Activation::Tanh) {
            self.text.set("scale", each(&finish.scale, number));
        } else {
            self.text.numbers("scale", &finish.scale, &Number::ONE);
        }
        self.text.set_some("round", (finish.round != Round::Floor).then(|| string(finish.round.word())));
        let has_zero_point = !finish.zero_point.iter().all(Int::is_zero);
        self.text.set_some("zero_point", has_zero_point.then(|| each(&finish.zero_point, integer)));
        self.text.set_some("clamp", finish.clamp.as_ref().map(|(low, high)| row([low, high].map(integer))));
        self.text.set_some("output", finish.output.map(|ty| string(&ty.to_string())));
    }

    fn stairs(&mut self, thresholds: &[Vec<Number>]) {
        let differ = !thresholds.iter().all_equal();
        let is_matrix = differ && thresholds.iter().map(Vec::len).all_equal();
        // Format 1 has no files of thresholds.
        if !(is_matrix && self.format > 1 && self.set_file("thresholds", thresholds, &[thresholds[0].len()])) {
            self.matrix("thresholds", thresholds, differ, number);
        }
    }

    pub fn conv(&mut self, conv: &Conv) {
        self.windows(&conv.windows, |_| 1);
        self.text.set_some("pad_value", (!conv.pad_value.is_zero()).then(|| integer(&conv.pad_value)));
        self.text.set_some("groups", (conv.groups != 1).then(|| conv.groups.to_string()));
        let kernel = conv.windows.axes.iter().map(|axis| axis.kernel);
        if !self.set_file("weights", &conv.weights, &kernel.chain([conv.channels_of(0).len()]).collect_vec()) {
            self.matrix("weights", &conv.weights, true, number);
        }
        self.text.numbers("bias", &conv.bias, &Number::ZERO);
    }

    pub fn pool(&mut self, pool: &Pool) {
        self.windows(&pool.windows, |axis| axis.kernel);
        let ceil_modes = pool.windows.axes.iter().map(|axis| axis.ceil_mode).collect_vec();
        self.text.set_some("ceil_mode", ceil_modes.contains(&true).then(|| each(&ceil_modes, bool::to_string)));
        self.text.set_some("pad_value", pool.pad_value().map(integer));
        self.text.numbers("bias", &pool.bias, &Number::ZERO);
    }

    pub fn add(&mut self, add: &Add) {
        let operands = add.operands.iter().map(|operand| self.operand(operand, add.channels())).collect_vec();
        self.text.rows("operands", operands);
        self.text.set("shape", row(add.shape.iter().map(usize::to_string)));
        self.text.numbers("bias", &add.bias, &Number::ZERO);
    }

    fn operand(&self, operand: &Operand, channels: usize) -> String {
        let (mut inputs, channels_first) = self.feature_map(&operand.inputs, channels);
        let mut keys = Vec::from_iter(channels_first.then(|| "channels_first = true".to_owned()));
        if !operand.weight.iter().all(Number::is_one) {
            keys.push(format!("weight = {}", each(&operand.weight, number)));
        }
        if let Some(rescale) = &operand.rescale {
            keys.push(format!("zero_point = {}", integer(&rescale.zero_point)));
            keys.push(format!("scale = {}", number(&rescale.scale)));
            keys.push(format!("round = {}", string(rescale.round.word())));
        }
        if keys.is_empty() && inputs.len() == 1 {
            return inputs.remove(0);
        }
        format!("{{ {} }}", [format!("inputs = {}", list(inputs))].iter().chain(&keys).join(", "))
    }

    /// The references in the order that takes fewer, and whether that has channels first.
    fn feature_map(&self, inputs: &[Ref], channels: usize) -> (Vec<String>, bool) {
        let last = collapsed(self.network, inputs);
        if last.len() == 1 {
            return (last, false);
        }
        let first = collapsed(self.network, &transposed(inputs, inputs.len() / channels));
        if first.len() < last.len() { (first, true) } else { (last, false) }
    }

    fn windows(&mut self, windows: &Windows, usual_stride: fn(&Axis) -> usize) {
        let (inputs, channels_first) = self.feature_map(&windows.inputs, windows.channels);
        self.text.list("inputs", inputs);
        self.text.set_some("channels_first", channels_first.then(|| "true".into()));
        self.text.set("shape", row(windows.input_shape().iter().map(usize::to_string)));
        let axes = &windows.axes;
        let each_axis = |size: fn(&Axis) -> usize| row(axes.iter().map(|axis| size(axis).to_string()));
        self.text.set("kernel", each_axis(|axis| axis.kernel));
        let has_stride = axes.iter().any(|axis| axis.stride != usual_stride(axis));
        self.text.set_some("stride", has_stride.then(|| each_axis(|axis| axis.stride)));
        let is_dilated = axes.iter().any(|axis| axis.dilation != 1);
        self.text.set_some("dilation", is_dilated.then(|| each_axis(|axis| axis.dilation)));
        let sides = axes.iter().map(|axis| row(axis.padding.map(|places| places.to_string())));
        self.text.set_some("padding", windows.is_padded().then(|| row(sides)));
    }
}
