//! A pool over a whole feature map: one running total, or running maximum, for each channel.

use itertools::Itertools;
use nngen_blocks::Counter;
use nngen_graph::Form;
use nngen_layers::{Layer, Op, Range};
use nngen_rtl::{Expr, when};
use nngen_spec::{Int, Type};
use nngen_target::Cost;

use super::built::{Built, Setting};
use super::kernel::Kernel;
use super::stream::{Beats, Packer, Stream};
use crate::candidate::Map;
use crate::{Error, wires};

pub struct Accumulating<'a> {
    layer: &'a Layer,
    map: &'a Map,
    /// Each channel's weight on its total. A maximum has none.
    weights: Option<Vec<Int>>,
}

impl<'a> Accumulating<'a> {
    /// None unless each channel has one window, of all its places with one weight.
    pub fn new(layer: &'a Layer, map: &'a Map) -> Option<Self> {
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
        (is_global && windows.count() == 1 && !map.has_padding()).then_some(Self { layer, map, weights })
    }

    /// The channels that it works on at once. They can take turns only if they are all finished alike.
    pub fn lanes(&self, arriving: usize) -> usize {
        let are_alike = self.layer.op.responses().iter().all_equal() && self.weights.iter().flatten().all_equal();
        if are_alike { arriving } else { self.map.windows.channels }
    }

    fn packer(&self, arriving: usize) -> Packer {
        Packer { from: arriving, to: self.lanes(arriving), element_bits: wires::bits(self.map.ty) }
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
        let (lanes, channels, bits) = (self.lanes(arriving), self.map.windows.channels, wires::bits(self.total_type()));
        let counters = Counter(channels / lanes).cost() + Counter(self.map.places()).cost() * 2;
        self.packer(arriving).cost() + counters + Cost::cells((channels + lanes) * bits + 2)
    }

    /// A guess at the kernel: a multiplier by a constant, for each lane.
    pub fn kernel_guess(&self, arriving: usize) -> Cost {
        Cost::cells(self.lanes(arriving) * 3 * wires::bits(self.total_type()))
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

    pub fn beats(&self, beats: &Beats, kernel: &Kernel) -> Beats {
        let Beats { lanes, times } = self.packer(beats.lanes).beats(beats);
        let last_place = &times[times.len() - self.map.windows.channels / lanes..];
        Beats { lanes, times: last_place.iter().map(|time| time + 1 + kernel.latency as i64).collect() }
    }

    pub fn build(&self, setting: Setting, arriving: usize, kernel: &Kernel) -> Built {
        let (Self { layer, map, .. }, lanes, ty) = (self, self.lanes(arriving), self.total_type());
        let what = if self.weights.is_some() { "total" } else { "maximum" };
        let description =
            format!("Layer {} ({}): each channel's {what} over {} places.", layer.name, layer.kind, map.places());
        let mut built = Built::new(&layer.name, description);
        built.cost = self.cost(arriving);
        let module = &mut built.module;
        let input = Stream::input(module, 0, arriving * wires::bits(map.ty));
        let input = self.packer(arriving).build(module, "pixel", input);

        module.comment(format!(
            "The running {what} of each channel. They rotate, so that those of this beat are the lowest."
        ));
        let beat = Counter(map.windows.channels / lanes).build(module, "beat", &input.valid);
        let place = Counter(map.places()).build(module, "place", &(&input.valid & beat.is_last));
        let is_first = module.wire("is_first_place", place.value.equals(0));
        let totals = module.register("totals", map.windows.channels * wires::bits(ty));
        let next = |(total, value): (Expr, Expr)| {
            let [total, value] =
                [total, wires::convert(&value, map.ty, ty)].map(|wires| wires.cast(matches!(ty, Type::Signed(_))));
            match self.weights {
                Some(_) => is_first.select(0, total) + value,
                None => (&is_first | value.is_above(&total)).select(value, total),
            }
        };
        let next = module.wire(
            "next_totals",
            Expr::concat(wires::split(&totals, ty).zip(wires::split(&input.data, map.ty)).map(next)),
        );
        module.clocked([when(&input.valid, [totals.load(totals.shifted_down(&next))])]);
        let reset = module.reset();
        let valid = module.delayed("totals_valid", !reset & input.valid & place.is_last);

        let data = kernel.apply(&mut built, "finish", vec![totals.above(totals.width() - next.width())], layer.ty);
        let valid = kernel.follow(&mut built, &valid);
        Stream { valid, data }.output(&mut built.module);
        built.limit(setting.mhz(3 * setting.timing().lut() + setting.timing().adder(wires::bits(ty))));
        built
    }
}
