//! What goes into the ports, and what must come out of them, on every cycle.

use std::collections::VecDeque;
use std::ops::ControlFlow;

use fastrand::Rng;
use nngen_design::{Design, Interface, Manifest};
use nngen_spec::Window;

use crate::samples::Episode;

/// A longer wait is played in strides, each with the same noise throughout.
const LONGEST_FINE_WAIT: u64 = 64;
/// The cycles for which a load port stays open after its last byte.
const LOAD_TAIL: usize = 8;

/// The ports just before a rising edge, and before the next `count - 1` too.
pub struct Cycle<'a> {
    pub number: u64,
    pub count: u32,
    pub rst: bool,
    pub in_valid: bool,
    pub in_data: &'a [u8],
    pub out_ready: bool,
    pub load: Load,
    pub in_ready: bool,
    pub out_valid: bool,
    /// The oldest sample on its way: the one whose result is due, if one is.
    pub oldest: Option<Sample<'a>>,
}

/// The port through which a design gets its weights.
#[derive(Clone, Copy, Default)]
pub struct Load {
    pub is_open: bool,
    pub is_valid: bool,
    pub data: u8,
}

/// All that settles the cycles.
#[derive(Clone, Copy)]
pub struct Script<'a> {
    pub design: &'a Design,
    pub episodes: &'a [Episode],
    pub window: Window,
    pub seed: u64,
}

#[derive(Clone, Copy)]
pub struct Sample<'a> {
    pub episode: &'a Episode,
    pub index: usize,
    pub accepted: u64,
}

/// The width of the testbench's `in_data`.
pub fn in_bytes(manifest: &Manifest) -> usize {
    let ports = &manifest.ports;
    let bits = if manifest.options.interface == Interface::Serial { ports.serial_bits() } else { ports.input_bits() };
    bits.div_ceil(8).max(1)
}

/// Shows every cycle to `visit` until it breaks. Each episode of a clocked design starts with a run of resets.
pub fn play<B>(script: Script, visit: impl FnMut(&Cycle) -> ControlFlow<B>) -> ControlFlow<B> {
    let Script { design: Design { manifest, image, .. }, episodes, window, seed } = script;
    let ports = &manifest.ports;
    let widths = ports.inputs.iter().flat_map(|port| std::iter::repeat_n(port.element_bits as usize, port.elements));
    let mut player = Player {
        manifest,
        window,
        load: Load::default(),
        beats: if manifest.options.interface == Interface::Serial {
            widths.collect()
        } else {
            vec![ports.input_bits()]
        },
        rng: Rng::with_seed(seed),
        visit,
        now: 0,
        data: vec![0; in_bytes(manifest)],
        busy_until: 0,
        in_flight: VecDeque::new(),
        gaps: 0,
        stalls: 0,
    };
    // Weights that are there at power-up are used first, and then loaded over others.
    let loaded_before = manifest.image.as_ref().map(|image| if image.is_preloaded { episodes.len() / 2 } else { 0 });
    for (number, episode) in episodes.iter().enumerate() {
        if loaded_before == Some(number) {
            if number > 0 {
                player.load_weights(image.iter().map(|byte| !byte))?;
            }
            player.load_weights(image.iter().copied())?;
        }
        player.episode(episode)?;
    }
    // Nothing may follow the last result.
    player.idle(manifest.latency + manifest.interval)
}

struct Player<'a, V> {
    manifest: &'a Manifest,
    window: Window,
    load: Load,
    /// The bits of a sample that each beat carries.
    beats: Vec<usize>,
    rng: Rng,
    visit: V,
    now: u64,
    data: Vec<u8>,
    busy_until: u64,
    in_flight: VecDeque<Sample<'a>>,
    /// The chances, in eighths, of an idle cycle at the input and of a stall at the output.
    gaps: u8,
    stalls: u8,
}

impl<'a, B, V: FnMut(&Cycle) -> ControlFlow<B>> Player<'a, V> {
    fn episode(&mut self, episode: &'a Episode) -> ControlFlow<B> {
        let Manifest { latency, interval, .. } = *self.manifest;
        if latency > 0 {
            // One cycle of reset is enough, and it overrides a sample that is offered with it.
            let offered = self.rng.bool();
            self.rng.fill(&mut self.data);
            self.tick(1, true, offered, None)?;
            self.in_flight.clear();
            self.busy_until = 0;
        }
        for index in 0..episode.samples {
            if latency > 0 && (self.rng.u8(..16) == 0 || index == 0) {
                self.gaps = [0, 0, 0, 1, 4][self.rng.usize(..5)];
                self.stalls = [0, 0, 2, 4, 7][self.rng.usize(..5)];
                let pause = if self.rng.u8(..4) == 0 { self.rng.u32(..=latency + interval + 2) } else { 0 };
                self.idle(pause)?;
            }
            let is_cut_off = episode.interrupted && index + 1 == episode.samples && self.rng.bool();
            let beats = if is_cut_off { self.rng.usize(..self.beats.len()) } else { self.beats.len() };
            self.send(Sample { episode, index, accepted: 0 }, beats)?;
        }
        if episode.interrupted {
            let delay = if self.rng.bool() { 0 } else { self.rng.u32(..latency) };
            return self.idle(delay);
        }
        while !self.in_flight.is_empty() {
            self.idle(self.stride())?;
        }
        ControlFlow::Continue(())
    }

    fn load_weights(&mut self, image: impl Iterator<Item = u8>) -> ControlFlow<B> {
        let open = Load { is_open: true, ..Load::default() };
        let bytes = image.map(|data| Load { is_valid: true, data, ..open });
        for load in [Load::default(), open].into_iter().chain(bytes).chain([open; LOAD_TAIL]) {
            while load.is_valid && self.rng.u8(..8) == 0 {
                self.load = Load { data: self.rng.u8(..), ..open };
                self.tick(1, true, false, None)?;
            }
            self.load = load;
            self.tick(1, true, false, None)?;
        }
        self.load = Load::default();
        ControlFlow::Continue(())
    }

    /// Sends the first `beats` beats of a sample.
    fn send(&mut self, sample: Sample<'a>, beats: usize) -> ControlFlow<B> {
        let mut low = 0;
        for beat in 0..beats {
            while self.rng.u8(..8) < self.gaps {
                self.idle(1)?;
            }
            // AXI4-Stream holds its data while it waits. Otherwise, inputs matter only on the accepting edge.
            let holds = self.manifest.options.interface == Interface::Axis;
            while !holds && !self.is_ready() {
                self.rng.fill(&mut self.data);
                let offered = self.rng.bool();
                self.tick(self.stride(), false, offered, None)?;
            }
            self.offer(sample.episode.inputs(sample.index), low, self.beats[beat]);
            low += self.beats[beat];
            while !self.is_ready() {
                self.tick(self.stride(), false, true, None)?;
            }
            let accepted = (beat + 1 == self.beats.len()).then_some(Sample { accepted: self.now, ..sample });
            self.tick(1, false, true, accepted)?;
        }
        ControlFlow::Continue(())
    }

    /// Puts some bits of a sample on `in_data`, with noise in the bits above them.
    fn offer(&mut self, sample: &[u8], low: usize, bits: usize) {
        self.rng.fill(&mut self.data);
        let whole = if low.is_multiple_of(8) { bits / 8 } else { 0 };
        self.data[..whole].copy_from_slice(&sample[low / 8..][..whole]);
        for at in 8 * whole..bits {
            let bit = (sample[(low + at) / 8] >> ((low + at) % 8)) & 1;
            self.data[at / 8] = (self.data[at / 8] & !(1 << (at % 8))) | (bit << (at % 8));
        }
    }

    fn is_ready(&self) -> bool {
        let is_full =
            self.manifest.options.interface == Interface::Axis && self.in_flight.len() >= self.manifest.capacity();
        self.now >= self.busy_until && !is_full
    }

    /// For how many cycles the ports can stay as they are: a share of those until one of them must change.
    fn stride(&self) -> u32 {
        let due = self.in_flight.front().map(|sample| sample.accepted + u64::from(self.manifest.latency));
        let change = due.into_iter().chain((self.busy_until > self.now).then_some(self.busy_until)).min();
        match change.map_or(u64::from(self.manifest.latency), |change| change.saturating_sub(self.now)) {
            ..=LONGEST_FINE_WAIT => 1,
            wait => (wait / 8) as u32,
        }
    }

    fn idle(&mut self, mut cycles: u32) -> ControlFlow<B> {
        while cycles > 0 {
            let count = self.stride().min(cycles);
            self.rng.fill(&mut self.data);
            self.tick(count, false, false, None)?;
            cycles -= count;
        }
        ControlFlow::Continue(())
    }

    fn tick(&mut self, count: u32, rst: bool, in_valid: bool, accepted: Option<Sample<'a>>) -> ControlFlow<B> {
        let in_ready = self.is_ready();
        if let Some(sample) = accepted {
            self.in_flight.extend(self.window.gives_result(sample.index).then_some(sample));
            self.busy_until = self.now + 1 + u64::from(self.manifest.interval).saturating_sub(self.beats.len() as u64);
        }
        let oldest = self.in_flight.front().copied();
        let is_due = |sample: Sample| sample.accepted + u64::from(self.manifest.latency) <= self.now;
        let out_valid = !rst && oldest.is_some_and(is_due);
        let out_ready = self.manifest.options.interface != Interface::Axis || self.rng.u8(..8) >= self.stalls;
        let (number, in_data, load) = (self.now, &self.data, self.load);
        (self.visit)(&Cycle { number, count, rst, in_valid, in_data, out_ready, load, in_ready, out_valid, oldest })?;
        self.in_flight.pop_front_if(|_| out_valid && out_ready);
        self.now += u64::from(count);
        ControlFlow::Continue(())
    }
}
