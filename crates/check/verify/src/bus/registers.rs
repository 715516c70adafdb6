//! The registers as the manual describes them, cycle by cycle. The core is only its timing and the reference's answers.

use nngen_design::{Control, Interface, Manifest, Register, RegisterMap, Status};
use nngen_spec::Window;

use crate::samples::Episode;

/// One word to or from an address.
#[derive(Clone, Copy, Debug)]
pub struct Request {
    pub address: usize,
    /// `None` for a read.
    pub data: Option<u32>,
    /// A bit for each byte that is written.
    pub strobes: u8,
}

/// What an access was told when it opened.
#[derive(Clone, Copy, Debug, Default)]
pub struct Answer {
    /// `None` if it is refused.
    pub register: Option<Register>,
    pub data: u32,
}

/// Every query is about the cycle that ends with the edge `now`, and every action takes effect on that edge.
pub struct Registers<'a> {
    manifest: &'a Manifest,
    map: RegisterMap,
    window: Window,
    pub now: u64,
    /// The samples that are written after a reset.
    pub episode: &'a Episode,
    pub core: Core,
    interrupts: bool,
    has_error: bool,
    restarts_at: Option<u64>,
}

/// What a restart clears.
#[derive(Default)]
pub struct Core {
    /// Whole samples since then.
    pub samples: usize,
    pub words_written: usize,
    words_unread: usize,
    /// The first edges that see the word gone to the core, the core through with the sample, and rested.
    fed_at: u64,
    pub through_at: u64,
    rested_at: u64,
}

impl Request {
    pub const WHOLE: u8 = 0b1111;

    pub fn read(register: Register) -> Self {
        Self { address: register as usize, data: None, strobes: Self::WHOLE }
    }

    pub fn write(register: Register, data: u32) -> Self {
        Self { data: Some(data), ..Self::read(register) }
    }
}

/// A word of a sample or result, with zeros past its end.
pub fn word(bytes: &[u8], map: RegisterMap, index: usize) -> u32 {
    let size = map.bus.word_bits() / 8;
    bytes.iter().skip(index * size).take(size).rev().fold(0, |word, &byte| word << 8 | u32::from(byte))
}

impl<'a> Registers<'a> {
    pub fn new(manifest: &'a Manifest, map: RegisterMap, window: Window, episode: &'a Episode) -> Self {
        let (now, core, interrupts, has_error, restarts_at) = Default::default();
        Self { manifest, map, window, now, episode, core, interrupts, has_error, restarts_at }
    }

    pub fn is_busy(&self) -> bool {
        self.now < self.core.through_at
    }

    /// Whether a result waits, or is on its way.
    pub fn gives_result(&self) -> bool {
        self.core.words_unread > 0
    }

    pub fn is_done(&self) -> bool {
        self.gives_result() && !self.is_busy()
    }

    pub fn is_ready(&self) -> bool {
        self.now >= self.core.rested_at && !self.is_busy() && !self.is_done()
    }

    pub fn may_open(&self) -> bool {
        self.now >= self.core.fed_at && self.restarts_at.is_none()
    }

    pub fn interrupt(&self) -> bool {
        self.interrupts && self.is_done()
    }

    /// `lane` counts the words that an SPI frame has had.
    pub fn open(&self, request: Request, lane: usize) -> Answer {
        use Register::*;
        let register =
            [Identity, Status, Control, Input, Output].into_iter().find(|&it| it as usize == request.address);
        let data = register.filter(|_| request.data.is_none() || request.strobes == Request::WHOLE).and_then(
            |register| match (register, request.data) {
                (Identity, None) => {
                    Some(word(&self.map.identity.to_le_bytes(), self.map, lane % (32 / self.map.bus.word_bits())))
                }
                (Status, None) => Some(self.status()),
                (Control, None) => Some(self.interrupts.into()),
                (Output, None) => self.is_done().then(|| {
                    let index = self.map.output_words - self.core.words_unread;
                    word(self.episode.outputs(self.core.samples - 1), self.map, index)
                }),
                (Control, Some(_)) => Some(0),
                (Input, Some(_)) => self.is_ready().then_some(0),
                (Input, None) | (Identity | Status | Output, Some(_)) => None,
            },
        );
        Answer { register: data.and(register), data: data.unwrap_or(0) }
    }

    fn status(&self) -> u32 {
        let flags = [
            (Status::Ready, self.is_ready()),
            (Status::Busy, self.is_busy()),
            (Status::Done, self.is_done()),
            (Status::Partial, self.core.words_written > 0),
            (Status::Error, self.has_error),
        ];
        flags.into_iter().map(|(bit, is_set)| u32::from(is_set) << bit as u32).sum()
    }

    pub fn commit(&mut self, request: Request, answer: Answer) {
        match (answer.register, request.data) {
            (None, _) => self.has_error = true,
            (Some(Register::Control), Some(data)) => {
                let sets = |bit: Control| data >> bit as u32 & 1 == 1;
                self.interrupts = sets(Control::Interrupt);
                self.has_error &= !sets(Control::ClearError) && !sets(Control::Restart);
                self.restarts_at = sets(Control::Restart).then_some(self.now + 1);
            }
            (Some(Register::Input), _) => self.take_word(),
            (Some(Register::Output), _) => self.core.words_unread -= 1,
            (Some(Register::Identity | Register::Status | Register::Control), _) => {}
        }
    }

    fn take_word(&mut self) {
        let (Manifest { ports, options, latency, interval, .. }, core) = (self.manifest, &mut self.core);
        let fed_at = self.now + self.map.feed_cycles(ports, options.interface, core.words_written) as u64 + 1;
        if options.interface == Interface::Serial {
            core.fed_at = fed_at;
        }
        core.words_written = (core.words_written + 1) % self.map.input_words;
        if core.words_written == 0 {
            core.through_at = fed_at + u64::from(*latency);
            core.rested_at = fed_at + u64::from(*interval).saturating_sub(ports.beats(options.interface) as u64);
            core.words_unread = if self.window.gives_result(core.samples) { self.map.output_words } else { 0 };
            core.samples += 1;
        }
    }

    /// Passes the edge.
    pub fn advance(&mut self, rst: bool) {
        if rst || self.restarts_at == Some(self.now) {
            (self.core, self.restarts_at) = Default::default();
        }
        if rst {
            (self.interrupts, self.has_error) = (false, false);
        }
        self.now += 1;
    }
}
