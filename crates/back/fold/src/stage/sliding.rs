//! A window that slides over a stream of pixels: line buffers, a register for each tap, and an unrolled kernel.
//!
//! Each pixel is one tick. A window is ready on the tick of its last tap; one that reaches past the right edge is ready
//! early in the next row, and one that reaches past the bottom on ticks that the stage adds after the last pixel.

use itertools::{Itertools, iproduct};
use nngen_blocks::{Counter, DelayLine};
use nngen_graph::Form;
use nngen_layers::{Layer, Op, Range};
use nngen_rtl::{Expr, index_bits, when};
use nngen_spec::{Axis, Int, Type};
use nngen_target::{Cost, Family, Price};

use super::built::{Built, Setting};
use super::kernel::Kernel;
use super::padding::is_outside;
use super::stream::{Beats, Packer, Stream};
use crate::candidate::Map;
use crate::{Error, wires};

pub struct Sliding<'a> {
    layer: &'a Layer,
    map: &'a Map,
    price: Price,
    rows: Axis,
    columns: Axis,
    /// The tick of the first window.
    first: usize,
}

impl<'a> Sliding<'a> {
    /// None if padding puts a window before the first pixel, or two windows on one tick.
    pub fn new(layer: &'a Layer, map: &'a Map, price: Price) -> Option<Self> {
        let [rows, columns] = map.windows.plane();
        let last_tap = (rows.span() - 1) * columns.size + columns.span() - 1;
        let first = last_tap.checked_sub(rows.padding[0] * columns.size + columns.padding[0])?;
        let rows_are_apart =
            rows.windows() == 1 || (columns.windows() - 1) * columns.stride < rows.stride * columns.size;
        rows_are_apart.then_some(Self { layer, map, price, rows, columns, first })
    }

    fn tick_of(&self, row: usize, column: usize) -> usize {
        self.first + row * self.rows.stride * self.columns.size + column * self.columns.stride
    }

    fn last(&self) -> usize {
        self.tick_of(self.rows.windows() - 1, self.columns.windows() - 1)
    }

    /// The ticks of one sample.
    pub fn ticks(&self) -> usize {
        self.map.places().max(self.last() + 1)
    }

    /// The ticks between one window and the next: in a row, from row to row, and from sample to sample.
    fn gaps(&self) -> [usize; 3] {
        let along = if self.columns.windows() > 1 { self.columns.stride - 1 } else { 0 };
        let down = if self.rows.windows() > 1 {
            self.tick_of(1, 0) - self.tick_of(0, self.columns.windows() - 1) - 1
        } else {
            0
        };
        [along, down, self.ticks() - 1 - self.last() + self.first]
    }

    /// What a tap outside the map reads, if there are such.
    fn pad_value(&self) -> Option<Int> {
        self.map.has_padding().then(|| match &self.layer.op {
            Op::Weighted(sums) => sums.pad_value.clone(),
            _ => self.map.ty.low(),
        })
    }

    fn tap_type(&self) -> Type {
        self.pad_value().map_or(self.map.ty, |value| wires::widened(self.map.ty, &value))
    }

    fn packer(&self, lanes: usize) -> Packer {
        Packer { from: lanes, to: self.map.windows.channels, element_bits: wires::bits(self.map.ty) }
    }

    /// All the rows above the newest, in one word.
    fn lines(&self, family: &'static Family) -> DelayLine {
        let length = if self.rows.kernel > 1 { self.rows.dilation * self.columns.size } else { 0 };
        DelayLine { length, width: (self.rows.kernel - 1) * self.map.pixel_bits(), family, price: self.price }
    }

    /// A kernel of one tap reads the pixel as it comes.
    fn has_window(&self) -> bool {
        self.map.windows.area() > 1 || self.map.has_padding()
    }

    /// Without the kernel.
    pub fn cost(&self, lanes: usize, family: &'static Family) -> Cost {
        let window = if self.has_window() { self.rows.kernel * self.columns.span() * self.map.pixel_bits() } else { 0 };
        let masks = if self.map.has_padding() { self.map.windows.area() * (self.map.pixel_bits() + 1) } else { 0 };
        let flushing =
            if self.ticks() > self.map.places() { Counter(self.ticks()).cost() * 2 } else { Cost::default() };
        let waiting = self.gaps().into_iter().max().filter(|&gap| gap > 0).map_or(0, |gap| 3 * index_bits(gap + 1));
        self.packer(lanes).cost()
            + self.lines(family).cost()
            + Counter(self.rows.windows()).cost()
            + Counter(self.columns.windows()).cost()
            + flushing
            + Cost::cells(window + masks + waiting + 2)
    }

    pub fn kernel(&self, setting: Setting) -> Result<Kernel, Error> {
        let padded = |range: &Range| self.pad_value().map(Range::only).into_iter().fold(range.clone(), Range::union);
        let ranges = (0..self.map.windows.area()).flat_map(|_| self.map.ranges.iter().map(padded)).collect();
        let (op, channels) = (&self.layer.op, self.map.windows.channels);
        let sum = |builder: &mut nngen_graph::Builder, inputs: &[Vec<Form>], filter: usize| match op {
            Op::Add(add) => builder.add_terms(add, filter, &inputs[0][filter..=filter]),
            Op::Weighted(sums) => {
                let taps = inputs[0].chunks(channels).flat_map(|pixel| &pixel[sums.channels_of(filter)]);
                Ok(Form::dot(&sums.weights[filter], taps))
            }
            _ => Ok(builder.greatest(inputs[0][filter..].iter().step_by(channels).cloned().collect())),
        };
        Kernel::responding(
            self.layer,
            "kernel",
            &[("window", self.tap_type(), ranges)],
            op.responses().iter(),
            sum,
            setting.kernel_options,
        )
    }

    /// When each tick comes.
    fn tick_times(&self, beats: &Beats) -> Vec<i64> {
        let pixels = self.packer(beats.lanes).beats(beats);
        pixels.times.iter().copied().chain(pixels.last() + 1..).take(self.ticks()).collect()
    }

    /// Its own beats, and the cycles for which it is busy.
    pub fn beats(&self, beats: &Beats, kernel: &Kernel) -> (Beats, i64) {
        let (ticks, delay) = (self.tick_times(beats), kernel.latency as i64 + i64::from(self.has_window()));
        let windows = iproduct!(0..self.rows.windows(), 0..self.columns.windows());
        let times = windows.map(|(row, column)| ticks[self.tick_of(row, column)] + delay).collect();
        (Beats { lanes: self.layer.channels.len(), times }, ticks[ticks.len() - 1] - ticks[0] + 1)
    }

    pub fn build(&self, setting: Setting, lanes: usize, kernel: &Kernel) -> Built {
        let Self { layer, map, rows, columns, .. } = *self;
        let description = format!(
            "Layer {} ({}): a window of {} by {} slides over {} by {} pixels of {}, and its kernel is unrolled.",
            layer.name,
            layer.kind,
            rows.kernel,
            columns.kernel,
            rows.size,
            columns.size,
            nngen_spec::counted(map.windows.channels, "channel"),
        );
        let mut built = Built::new(&layer.name, description);
        built.cost = self.cost(lanes, setting.family());
        built.buffer_bits = self.lines(setting.family()).length * self.lines(setting.family()).width;
        let input = Stream::input(&mut built.module, 0, lanes * wires::bits(map.ty));
        let pixel = self.packer(lanes).build(&mut built.module, "pixel", input);
        let tick = self.tick(&mut built, &pixel.valid);
        let (is_ready, [row, column]) = self.count_windows(&mut built, &tick);
        let (valid, taps) = match self.has_window() {
            true => {
                let taps = self.window(&mut built, setting.family(), &tick, &pixel.data, [&row, &column]);
                let reset = built.module.reset();
                (built.module.delayed("window_valid", !reset & is_ready), taps)
            }
            false => (is_ready, pixel.data),
        };
        built.module.comment("The kernel, with every weight in its adders.");
        let data = kernel.apply(&mut built, "kernel", vec![taps], layer.ty);
        let valid = kernel.follow(&mut built, &valid);
        Stream { valid, data }.output(&mut built.module);
        let masking = if map.has_padding() { setting.timing().lut() } else { 0 };
        built.limit(1e6 / (1e6 / kernel.mhz + f64::from(masking) * setting.engine_options.part.slowness()));
        built.limit(setting.mhz(3 * setting.timing().lut() + setting.timing().adder(index_bits(self.ticks()))));
        built
    }

    fn tick(&self, built: &mut Built, pixel_valid: &Expr) -> Expr {
        let (module, places) = (&mut built.module, self.map.places());
        if self.ticks() == places {
            return pixel_valid.clone();
        }
        module.comment(format!("After the last pixel, {} more ticks bring the padding by.", self.ticks() - places));
        let (reset, flushes) = (module.reset(), module.register("flushes", 1));
        let tick = module.wire("tick", pixel_valid | &flushes);
        let count = Counter(self.ticks()).build(module, "ticks", &tick);
        let will_flush = (&flushes | count.value.equals(places - 1)) & !count.is_last;
        module.clocked([when(&reset | &tick, [flushes.load(!reset & will_flush)])]);
        tick
    }

    /// Whether a tick completes a window, and that window's row and column.
    fn count_windows(&self, built: &mut Built, tick: &Expr) -> (Expr, [Expr; 2]) {
        let (module, gaps) = (&mut built.module, self.gaps());
        let longest = gaps.into_iter().max().unwrap_or(0);
        if longest == 0 && !self.map.has_padding() {
            return (tick.clone(), [Expr::zeros(1), Expr::zeros(1)]);
        }
        module.comment("Which window is next, and how many ticks pass before it is complete.");
        let wait = module.register("ticks_to_wait", index_bits(longest + 1));
        let is_due = module.wire("is_due", wait.equals(0));
        let is_ready = module.wire("completes_window", tick & &is_due);
        let column = Counter(self.columns.windows()).build(module, "column", &is_ready);
        let row = Counter(self.rows.windows()).build(module, "row", &(&is_ready & &column.is_last));
        let [along, down, around] = gaps.map(|gap| Expr::constant(gap, wait.width()));
        let next = is_due.select(column.is_last.select(row.is_last.select(around, down), along), &wait - 1);
        let reset = module.reset();
        module.clocked([when(reset, [wait.load(self.first)]).or_when(tick, [wait.load(next)])]);
        (is_ready, [row.value, column.value])
    }

    /// The taps, row by row, in the cycle after a tick.
    fn window(
        &self,
        built: &mut Built,
        family: &'static Family,
        tick: &Expr,
        pixel: &Expr,
        position: [&Expr; 2],
    ) -> Expr {
        let (module, width, height) = (&mut built.module, self.map.pixel_bits(), self.rows.kernel);
        module.comment(
            "The line buffers give the pixels above this one, and a shift register for each row those beside it.",
        );
        let column = module.declare_wire("pixel_column", height * width);
        module.note(&column, "the top row lowest");
        let above = self.lines(family).build(module, "lines", tick, &column.above(width));
        module.assign(&column, Expr::concat([above, pixel.clone()]));
        let lines = (0..height)
            .map(|row| module.register(&format!("window_row_{row}"), self.columns.span() * width))
            .collect_vec();
        let shifts =
            lines.iter().enumerate().map(|(row, line)| line.load(line.shifted_down(&column.field(row, width))));
        module.clocked([when(tick, shifts)]);

        let [outside_rows, outside_columns] = [(self.rows, "row", position[0]), (self.columns, "column", position[1])]
            .map(|(axis, name, at)| {
                (0..axis.kernel)
                    .map(|tap| module.delayed(&format!("pads_{name}_{tap}"), is_outside(axis, tap, at)))
                    .collect_vec()
            });
        let (ty, channels) = (self.tap_type(), self.map.windows.channels);
        let padding = Expr::concat(vec![wires::constant(&self.pad_value().unwrap_or_default(), ty); channels]);
        let tap = |(row, column): (usize, usize)| {
            let pixel = wires::convert_all(&lines[row].field(column * self.columns.dilation, width), self.map.ty, ty);
            (&outside_rows[row] | &outside_columns[column]).select(&padding, pixel)
        };
        module.wire("window", Expr::concat(iproduct!(0..height, 0..self.columns.kernel).map(tap)))
    }
}
