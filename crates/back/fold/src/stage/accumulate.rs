//! A pool over a whole feature map: one running total, or running maximum, for each channel.

use itertools::Itertools;
use nngen_blocks::Counter;
use nngen_graph::Form;
use nngen_layers::{Layer, Op, Range};
use nngen_rtl::{Expr, Module, when};
use nngen_spec::{Int, Type};
use nngen_target::Cost;

use super::built::{Built, Setting};
use super::kernel::Kernel;
use super::source::burst;
use super::stream::{Beats, Packer, Stream};
use crate::candidate::Map;
use crate::{Error, wires};

pub struct Accumulating<'a> {
    layer: &'a Layer,
    map: &'a Map,
    /// Each channel's weight on its total. A maximum has none.
    weights: Option<Vec<Int>>,
    /// Whether the totals leave one by one between two samples, so that one divider serves them all.
    drains: bool,
}

impl<'a> Accumulating<'a> {
    /// None unless each channel has one window, of all its places with one weight.
    pub fn new(layer: &'a Layer, map: &'a Map, drains: bool) -> Option<Self> {
        let windows = &map.windows;
        let is_global = windows.axes.iter().all(|axis| axis.kernel == axis.size && axis.span() == axis.size);
        let weights = match &layer.op {
            Op::Weighted(sums)
                if sums.groups == windows.channels
                    && sums.filters() == sums.groups
                    && !sums.windows.axes.is_empty() =>
            {
                Some(sums.weights.iter().map(|row| row.iter().all_equal_value().ok().cloned()).collect::<Option<_>>()?)
            }
            Op::Pool(_) => None,
            Op::Input
            | Op::Weighted(_)
            | Op::Products(_)
            | Op::Add(_)
            | Op::Gate(_)
            | Op::Discrete(_)
            | Op::Argmax(_) => return None,
        };
        let pool = Self { layer, map, weights, drains };
        let may_drain = pool.weights.is_some() && pool.is_uniform() && windows.channels > 1;
        (is_global && windows.count() == 1 && !map.has_padding() && (may_drain || !drains)).then_some(pool)
    }

    /// Whether all channels are finished alike, and so can take turns.
    fn is_uniform(&self) -> bool {
        self.layer.op.responses().iter().all_equal() && self.weights.iter().flatten().all_equal()
    }

    /// The channels that are added at once.
    fn width(&self, arriving: usize) -> usize {
        if self.is_uniform() && !self.drains { arriving } else { self.map.windows.channels }
    }

    /// The channels that are finished at once.
    pub fn lanes(&self, arriving: usize) -> usize {
        if self.drains { 1 } else { self.width(arriving) }
    }

    /// The cycles after the last place in which it can take no other.
    pub fn pause(&self) -> usize {
        if self.drains { self.map.windows.channels } else { 0 }
    }

    fn packer(&self, arriving: usize) -> Packer {
        Packer { from: arriving, to: self.width(arriving), element_bits: wires::bits(self.map.ty) }
    }

    fn total_range(&self) -> Range {
        let range = self.map.ranges.iter().cloned().reduce(Range::union).unwrap_or_default();
        let count = if self.weights.is_some() { self.map.places() } else { 1 };
        Range::of_sum([(&count.into(), &range)])
    }

    /// It holds the totals on the way too.
    fn total_type(&self) -> Type {
        self.total_range().union(Range::default()).ty()
    }

    /// Without the kernel.
    pub fn cost(&self, arriving: usize) -> Cost {
        let (width, channels, bits) = (self.width(arriving), self.map.windows.channels, wires::bits(self.total_type()));
        let counters = Counter(channels / self.lanes(arriving)).cost() + Counter(self.map.places()).cost();
        self.packer(arriving).cost() + counters + Cost::cells((channels + width) * bits + 5)
    }

    /// A guess at the kernel: for an average, a multiplier by a constant in each lane.
    pub fn kernel_guess(&self, arriving: usize) -> Cost {
        let adders = if self.weights.is_some() && !self.map.places().is_power_of_two() { 5 } else { 1 };
        Cost::cells(self.lanes(arriving) * adders * wires::bits(self.total_type()))
    }

    pub fn kernel(&self, setting: Setting, arriving: usize) -> Result<Kernel, Error> {
        let lanes = self.lanes(arriving);
        let inputs = [("totals", self.total_type(), vec![self.total_range(); lanes])];
        let sum = |_: &mut _, inputs: &[Vec<Form>], lane: usize| {
            Ok(Form::dot([self.weights.as_ref().map_or(&Int::ONE, |weights| &weights[lane])], [&inputs[0][lane]]))
        };
        Kernel::responding(
            self.layer,
            "finish",
            &inputs,
            self.layer.op.responses()[..lanes].iter(),
            sum,
            setting.kernel_options,
        )
    }

    /// Its own beats, and the cycles for which it is busy.
    pub fn beats(&self, beats: &Beats, kernel: &Kernel) -> (Beats, i64) {
        let (packed, channels, delay) =
            (self.packer(beats.lanes).beats(beats), self.map.windows.channels, 1 + kernel.latency as i64);
        let busy = packed.last() - packed.first() + 1 + self.pause() as i64;
        if self.drains {
            return (Beats::from(packed.last() + delay, channels, 1), busy);
        }
        let last_place = &packed.times[packed.times.len() - channels / packed.lanes..];
        (Beats { lanes: packed.lanes, times: last_place.iter().map(|time| time + delay).collect() }, busy)
    }

    pub fn build(&self, setting: Setting, arriving: usize, kernel: &Kernel) -> Built {
        let Self { layer, map, .. } = self;
        let what = if self.weights.is_some() { "total" } else { "maximum" };
        let description =
            format!("Layer {} ({}): each channel's {what} over {} places.", layer.name, layer.kind, map.places());
        let mut built = Built::new(&layer.name, description);
        built.cost = self.cost(arriving);
        let input = Stream::input(&mut built.module, 0, arriving * wires::bits(map.ty));
        let input = self.packer(arriving).build(&mut built.module, "pixel", input);
        let totals =
            if self.drains { self.draining(&mut built.module, input) } else { self.rotating(&mut built.module, input) };
        let data = kernel.apply(&mut built, "finish", vec![totals.data], layer.ty);
        let valid = kernel.follow(&mut built, &totals.valid);
        Stream { valid, data }.output(&mut built.module);
        built.limit(setting.mhz(3 * setting.timing().lut() + setting.timing().adder(wires::bits(self.total_type()))));
        built
    }

    /// The lowest totals, each with the value of a beat that goes into it.
    fn pairs(&self, totals: &Expr, beat: &Expr) -> Vec<[Expr; 2]> {
        let (ty, values) = (self.total_type(), wires::split(beat, self.map.ty));
        let pairs =
            wires::split(totals, ty).zip(values).map(|(total, value)| [total, wires::convert(&value, self.map.ty, ty)]);
        pairs.map(|pair| pair.map(|wires| wires.cast(matches!(ty, Type::Signed(_))))).collect()
    }

    fn rotating(&self, module: &mut Module, input: Stream) -> Stream {
        module.comment("The channels rotate, so that those of this beat are the lowest.");
        let beat = Counter(self.map.pixel_bits() / input.data.width()).build(module, "beat", &input.valid);
        let place = Counter(self.map.places()).build(module, "place", &(&input.valid & beat.is_last));
        let is_first = module.wire("is_first_place", place.value.equals(0));
        let totals = module.register("totals", self.map.windows.channels * wires::bits(self.total_type()));
        let next = |[total, value]: [Expr; 2]| match self.weights {
            Some(_) => is_first.select(0, total) + value,
            None => (&is_first | value.is_above(&total)).select(value, total),
        };
        let next = module.wire("next_totals", Expr::concat(self.pairs(&totals, &input.data).into_iter().map(next)));
        module.clocked([when(&input.valid, [totals.load(totals.shifted_down(&next))])]);
        let reset = module.reset();
        Stream {
            valid: module.delayed("totals_valid", !reset & input.valid & place.is_last),
            data: totals.above(totals.width() - next.width()),
        }
    }

    fn draining(&self, module: &mut Module, input: Stream) -> Stream {
        module.comment("After the last place the totals shift out, one a cycle, and leave zeros for the next sample.");
        let (channels, bits) = (self.map.windows.channels, wires::bits(self.total_type()));
        let place = Counter(self.map.places()).build(module, "place", &input.valid);
        let drains = burst(module, "drains", &(&input.valid & place.is_last), channels);
        let (reset, totals) = (module.reset(), module.register("totals", channels * bits));
        let sums = module.wire(
            "next_totals",
            Expr::concat(self.pairs(&totals, &input.data).into_iter().map(|[total, value]| total + value)),
        );
        let next = reset.select(0, drains.select(totals.shifted_down(&Expr::zeros(bits)), sums));
        module.clocked([when(reset | &drains | input.valid, [totals.load(next)])]);
        Stream { valid: drains, data: totals.slice(0, bits) }
    }
}
