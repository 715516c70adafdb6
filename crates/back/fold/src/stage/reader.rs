//! A ring buffer in block RAM that a stream fills, and from which windows are read a chunk of channels a cycle.
//!
//! It reads without a pause from its start. That start is the earliest at which it never overtakes the stream, and
//! the buffer is the smallest that the stream never overruns.

use itertools::{Itertools, iproduct};
use nngen_blocks::{Count, Counter};
use nngen_rtl::{Expr, Memory, Module, index_bits};
use nngen_spec::{Int, Tap, Type};
use nngen_target::{Cost, Family};

use super::padding::is_outside;
use super::stream::{Beats, Packer, Stream};
use crate::candidate::Map;
use crate::wires;

#[derive(Clone, Copy)]
pub struct Reader<'a> {
    pub map: &'a Map,
    /// The lanes of the stream.
    pub arriving: usize,
    /// The channels that are read at once.
    pub width: usize,
    /// How often each window is read.
    pub passes: usize,
    /// Whether each pass reads only its own chunk of the channels.
    pub is_depthwise: bool,
    pub pad_value: &'a Int,
}

/// What a reader gives.
pub struct Reading {
    /// High on each cycle on which a chunk is read.
    pub is_on: Expr,
    pub is_last_pass: Expr,
    /// The chunk, two cycles later, in the reader's [type](Reader::ty).
    pub values: Expr,
}

/// The loops, from the innermost out.
const LOOPS: [&str; 6] = ["chunk", "tap_column", "tap_row", "pass", "column", "row"];

impl Reader<'_> {
    /// It holds the padding too.
    pub fn ty(self) -> Type {
        if self.map.has_padding() { wires::widened(self.map.ty, self.pad_value) } else { self.map.ty }
    }

    fn chunks(self) -> usize {
        self.map.windows.channels / self.width
    }

    /// A word is one chunk if whole beats make one, and otherwise a whole pixel.
    fn packer(self) -> Packer {
        let to = if self.width.is_multiple_of(self.arriving) { self.width } else { self.map.windows.channels };
        Packer { from: self.arriving, to, element_bits: wires::bits(self.map.ty) }
    }

    fn words_a_pixel(self) -> usize {
        self.map.windows.channels / self.packer().to
    }

    pub fn word_bits(self) -> usize {
        self.packer().to * wires::bits(self.map.ty)
    }

    pub fn words(self) -> usize {
        self.map.places() * self.words_a_pixel()
    }

    /// For each of the [`LOOPS`], its count and how many words a turn moves on.
    fn loops(self) -> [(usize, usize); 6] {
        let ([rows, columns], pixel) = (self.map.windows.plane(), self.words_a_pixel());
        let (line, chunk) = (columns.size * pixel, usize::from(pixel > 1));
        [
            (if self.is_depthwise { 1 } else { self.chunks() }, chunk),
            (columns.kernel, columns.dilation * pixel),
            (rows.kernel, rows.dilation * line),
            (self.passes, if self.is_depthwise { chunk } else { 0 }),
            (columns.windows(), columns.stride * pixel),
            (rows.windows(), rows.stride * line),
        ]
    }

    /// With a buffer of this many words.
    pub fn cost(self, depth: usize, family: &Family) -> Cost {
        let counters: Cost = self.loops().iter().map(|&(count, _)| Counter(count).cost()).sum();
        let chunk_bits = self.width * wires::bits(self.ty());
        let choosing = family.multiplexer(self.packer().to / self.width, chunk_bits).cells.max(chunk_bits);
        let padding = if self.map.has_padding() {
            3 * self.map.windows.plane().iter().map(|axis| axis.kernel).sum::<usize>()
        } else {
            0
        };
        let logic = Cost::cells(choosing + padding + 3 * index_bits(depth) + 8);
        self.packer().cost() + family.block(depth, self.word_bits()) + counters + logic
    }

    /// For each word that is read, the first and the last step that reads it.
    fn lifetimes(self) -> Vec<Option<(i64, i64)>> {
        let (windows, [(chunks, chunk_stride), .., (_, pass_stride), _, _]) = (&self.map.windows, self.loops());
        let (mut lifetimes, mut step) = (vec![None; self.words()], 0);
        for window in 0..windows.count() {
            let taps = windows.taps(window).collect_vec();
            for (pass, tap, chunk) in iproduct!(0..self.passes, &taps, 0..chunks) {
                if let Tap::Input(place) = tap {
                    let word = place * self.words_a_pixel() + chunk * chunk_stride + pass * pass_stride;
                    lifetimes[word].get_or_insert((step, step)).1 = step;
                }
                step += 1;
            }
        }
        lifetimes
    }

    pub fn earliest_start(self, beats: &Beats) -> i64 {
        let written = self.packer().beats(beats).times;
        let waits = written.iter().zip(self.lifetimes()).filter_map(|(time, lifetime)| Some(time + 1 - lifetime?.0));
        waits.fold(0, i64::max)
    }

    /// The words of the smallest buffer, when samples come `interval` cycles apart.
    pub fn depth(self, beats: &Beats, start: i64, interval: usize) -> usize {
        let (written, lifetimes) = (self.packer().beats(beats).times, self.lifetimes());
        let time = |word: usize| written[word % written.len()] + (word / written.len() * interval) as i64;
        let lasts = |depth: usize| {
            lifetimes
                .iter()
                .enumerate()
                .all(|(word, life)| life.is_none_or(|(_, last)| time(word + depth) > start + last))
        };
        (1..)
            .map(|bits| 1 << bits)
            .find(|&depth| lasts(depth))
            .expect("a deep enough buffer holds every sample on its way")
    }

    pub fn build(self, module: &mut Module, depth: usize, stream: Stream, start: &Expr) -> Reading {
        let words = self.packer().build(module, "word", stream);
        module.comment("The stream fills a ring buffer.");
        let buffer =
            module.memory(Memory { name: "ring".to_owned(), width: self.word_bits(), depth, ..Memory::default() });
        let write = Counter(depth).build(module, "write_address", &words.valid).value;
        module.clocked([nngen_rtl::when(&words.valid, [buffer.write(write, &words.data)])]);

        module.comment("Nested counters go through the windows, their passes, their taps and the chunks of channels.");
        let (reset, is_busy) = (module.reset(), module.register("is_reading", 1));
        let is_on = module.wire("reads", start | &is_busy);
        let (mut counts, mut carry) = (Vec::<Count>::new(), is_on.clone());
        for (name, (count, _)) in LOOPS.into_iter().zip(self.loops()) {
            counts.push(Counter(count).build(module, &format!("read_{name}"), &carry));
            if count > 1 {
                carry = module.wire(&format!("read_{name}_wraps"), carry & &counts[counts.len() - 1].is_last);
            }
        }
        module.clocked([is_busy.load(!&reset & &is_on & !carry)]);
        let address = self.address(module, depth, &is_on, &counts);
        let word = module.delayed("read_word", buffer.read(address));

        let [chunk, tap_column, tap_row, pass, column, row] = &counts[..] else { unreachable!("there are six loops") };
        let chunk_bits = self.width * wires::bits(self.map.ty);
        let chunks = (0..word.width() / chunk_bits).map(|at| word.field(at, chunk_bits)).collect_vec();
        let values = match &chunks[..] {
            [only] => only.clone(),
            _ => {
                let chosen = module.delayed("chosen_chunk", if self.is_depthwise { pass } else { chunk }.value.clone());
                module.wire("read_values", chosen.choose(&chunks))
            }
        };
        let axes = self.map.windows.plane().into_iter().zip([(tap_row, row), (tap_column, column)]);
        let outside = axes.flat_map(|(axis, (tap, window))| {
            (0..axis.kernel).map(move |at| tap.value.equals(at) & is_outside(axis, at, &window.value))
        });
        let is_padding = match self.map.has_padding() {
            true => module.delayed("is_padding", outside.fold(Expr::truth(false), |any, is_outside| any | is_outside)),
            false => Expr::truth(false),
        };
        let padding = Expr::concat(vec![wires::constant(self.pad_value, self.ty()); self.width]);
        let values = is_padding.select(padding, wires::convert_all(&values, self.map.ty, self.ty()));
        Reading { is_on, is_last_pass: pass.is_last.clone(), values: module.delayed("values", values) }
    }

    /// The address moves by a constant for each loop that can turn, which also undoes the loops inside it.
    fn address(self, module: &mut Module, depth: usize, is_on: &Expr, counts: &[Count]) -> Expr {
        let (reset, address) = (module.reset(), module.register("read_address", index_bits(depth)));
        let constant = |value: i64| Expr::constant(value, address.width());
        let (mut jumps, mut undone) = (Vec::new(), 0);
        for (count, stride) in self.loops() {
            jumps.push(constant(stride as i64 - undone));
            undone += ((count - 1) * stride) as i64;
        }
        let to_next_sample = constant(self.words() as i64 - undone);
        let jump = counts
            .iter()
            .zip(jumps)
            .rev()
            .fold(to_next_sample, |outer, (count, jump)| (!&count.is_last).select(jump, outer));
        let [rows, columns] = self.map.windows.plane();
        let first = constant(-(((rows.padding[0] * columns.size + columns.padding[0]) * self.words_a_pixel()) as i64));
        let jump = module.wire("read_jump", jump);
        module.clocked([nngen_rtl::when(reset, [address.load(first)]).or_when(is_on, [address.load(&address + jump)])]);
        address
    }
}
