//! A sum of feature maps, such as a residual. Each operand waits in a buffer, and all are read in step.

use itertools::{Itertools, iproduct};
use nngen_graph::Form;
use nngen_layers::{Add, Layer, Op, Range};
use nngen_spec::Int;

use super::built::{Built, Setting};
use super::kernel::Kernel;
use super::reader::Reader;
use super::stream::{Beats, Stream};
use crate::candidate::Map;
use crate::{Error, wires};

pub struct Elementwise<'a> {
    pub layer: &'a Layer,
    pub maps: &'a [Map],
    /// The channels that are added at once.
    pub lanes: usize,
    /// Each place is read this often and used once, which paces the sum like the layers around it and so keeps their
    /// buffers small.
    pub passes: usize,
}

/// Whether every channel is computed alike, so that they can take turns in one kernel.
pub fn is_uniform(add: &Add) -> bool {
    add.responses.iter().all_equal()
        && add.terms.iter().all(|term| term.weights.iter().all_equal() && term.rescale.iter().flatten().all_equal())
}

impl<'a> Elementwise<'a> {
    /// For operands that arrive in beats of these widths.
    pub fn readers(&self, arriving: impl IntoIterator<Item = usize>) -> Vec<Reader<'a>> {
        static NO_PADDING: Int = Int::ZERO;
        let (width, passes) = (self.lanes, self.passes);
        let reader =
            |(map, arriving)| Reader { map, arriving, width, passes, is_depthwise: false, pad_value: &NO_PADDING };
        self.maps.iter().zip(arriving).map(reader).collect()
    }

    pub fn kernel(&self, setting: Setting) -> Result<Kernel, Error> {
        let Op::Add(add) = &self.layer.op else { unreachable!("only a sum is added element by element") };
        let names = (1..=self.maps.len()).map(|number| format!("operand_{number}")).collect_vec();
        let of_lane =
            |map: &Map, lane: usize| map.ranges[lane..].iter().step_by(self.lanes).cloned().reduce(Range::union);
        let ranges = |map: &Map| (0..self.lanes).filter_map(|lane| of_lane(map, lane)).collect();
        let inputs = names.iter().zip(self.maps).map(|(name, map)| (name.as_str(), map.ty, ranges(map))).collect_vec();
        let sum = |builder: &mut nngen_graph::Builder, inputs: &[Vec<Form>], lane: usize| {
            builder.add_terms(add, lane, &inputs.iter().map(|operand| operand[lane].clone()).collect_vec())
        };
        Kernel::responding(
            self.layer,
            "kernel",
            &inputs,
            add.responses[..self.lanes].iter(),
            sum,
            setting.kernel_options,
        )
    }

    pub fn beats(&self, start: i64, kernel: &Kernel) -> Beats {
        let chunks = self.layer.channels.len() / self.lanes;
        let step = |(place, chunk): (usize, usize)| ((place + 1) * self.passes - 1) * chunks + chunk;
        let steps = iproduct!(0..self.maps[0].places(), 0..chunks).map(step);
        Beats { lanes: self.lanes, times: steps.map(|step| start + (step + 2 + kernel.latency) as i64).collect() }
    }

    /// Each reader comes with the depth of its buffer.
    pub fn build(&self, setting: Setting, readers: &[(Reader, usize)], kernel: &Kernel) -> Built {
        let (layer, lanes) = (self.layer, nngen_spec::counted(self.lanes, "channel"));
        let mut built = Built::new(&layer.name, format!("Layer {} ({}): {lanes} at a time.", layer.name, layer.kind));
        let start = built.module.input("start", 1);
        let streams = readers.iter().enumerate().map(|(at, (reader, _))| {
            Stream::input(&mut built.module, at, reader.arriving * wires::bits(reader.map.ty))
        });
        let mut readings = Vec::new();
        for (&(reader, depth), stream) in readers.iter().zip(streams.collect_vec()) {
            built.cost += reader.cost(depth, setting.family());
            built.buffer_bits += depth * reader.word_bits();
            built.limit(setting.mhz(3 * setting.timing().lut() + setting.timing().adder(nngen_rtl::index_bits(depth))));
            readings.push(reader.build(&mut built.module, depth, stream, &start));
        }
        built.module.comment("The sum.");
        let delay = nngen_blocks::PulseDelay { cycles: 2, interval: 1 };
        let valid = delay.build(&mut built.module, "values_valid", &(&readings[0].is_on & &readings[0].is_last_pass));
        let data =
            kernel.apply(&mut built, "kernel", readings.into_iter().map(|reading| reading.values).collect(), layer.ty);
        let valid = kernel.follow(&mut built, &valid);
        Stream { valid, data }.output(&mut built.module);
        built
    }
}
