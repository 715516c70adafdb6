//! The one register map that all buses share.

use serde::{Deserialize, Serialize};

use crate::{Bus, Interface, Ports};

/// Each has its byte address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Register {
    Identity = 0x00,
    Status = 0x04,
    Control = 0x08,
    Input = 0x0c,
    Output = 0x10,
}

/// The bits of [`Register::Status`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Ready,
    Busy,
    Done,
    Partial,
    Error,
}

/// The bits of [`Register::Control`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Control {
    Interrupt,
    Restart,
    ClearError,
}

/// A row of the tables that banners and headers show: a name, an address or a bit's number, and a meaning.
pub type Entry = (&'static str, usize, &'static str);

impl Register {
    pub const TABLE: [Entry; 5] = [
        ("IDENTITY", Self::Identity as usize, "read: a hash of the network"),
        ("STATUS", Self::Status as usize, "read"),
        ("CONTROL", Self::Control as usize, "read and write"),
        ("INPUT", Self::Input as usize, "write, while READY: the next word of a sample"),
        ("OUTPUT", Self::Output as usize, "read, while DONE: the next word of the result"),
    ];
}

impl Status {
    pub const TABLE: [Entry; 5] = [
        ("READY", Self::Ready as usize, "INPUT takes a word"),
        ("BUSY", Self::Busy as usize, "a sample is being computed"),
        ("DONE", Self::Done as usize, "a result waits in OUTPUT"),
        ("PARTIAL", Self::Partial as usize, "some words of a sample are in, and not all"),
        ("ERROR", Self::Error as usize, "an access was refused"),
    ];
}

impl Control {
    pub const TABLE: [Entry; 3] = [
        ("INTERRUPT", Self::Interrupt as usize, "irq follows DONE"),
        ("RESTART", Self::Restart as usize, "1 resets the core, and drops the sample, the result and ERROR"),
        ("CLEAR_ERROR", Self::ClearError as usize, "1 clears ERROR"),
    ];
}

/// What differs from one design's registers to another's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct RegisterMap {
    pub bus: Bus,
    pub identity: u32,
    /// The writes of [`Register::Input`] that make a sample.
    pub input_words: usize,
    /// The reads of [`Register::Output`] that make a result.
    pub output_words: usize,
}

impl RegisterMap {
    pub fn new(bus: Bus, identity: u32, ports: &Ports) -> Self {
        // A spec without inputs still needs a write for each sample.
        let words = |bits: usize| bits.div_ceil(bus.word_bits()).max(1);
        Self { bus, identity, input_words: words(ports.input_bits()), output_words: words(ports.output_bits()) }
    }

    /// For a serial core, the bits that move on from a word in each cycle: as many as divide both it and an element.
    pub fn step_bits(self, ports: &Ports) -> usize {
        1 << (self.bus.word_bits() | ports.serial_bits()).trailing_zeros()
    }

    /// The cycles for which a word of the sample is on its way to a core with this interface.
    pub fn feed_cycles(self, ports: &Ports, interface: Interface, word: usize) -> usize {
        let word_bits = self.bus.word_bits();
        match interface {
            Interface::Serial => (ports.input_bits() - word * word_bits).min(word_bits) / self.step_bits(ports),
            Interface::Parallel | Interface::Axis => 1,
        }
    }
}

impl std::fmt::Display for RegisterMap {
    /// The whole map in words, for a banner.
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let Self { bus, identity, input_words, output_words } = *self;
        writeln!(f, "Registers of {} bits on {bus}, by byte address:", bus.word_bits())?;
        for (name, address, meaning) in Register::TABLE {
            writeln!(f, "  {address:#04x} {name}: {meaning}")?;
        }
        for (register, bits) in [("STATUS", &Status::TABLE[..]), ("CONTROL", &Control::TABLE[..])] {
            writeln!(f, "The bits of {register}:")?;
            bits.iter().try_for_each(|(name, bit, meaning)| writeln!(f, "  {bit} {name}: {meaning}"))?;
        }
        let [sample, result] = [input_words, output_words].map(|words| nngen_spec::counted(words, "word"));
        write!(f, "A sample is {sample} and a result {result}, the lowest first. IDENTITY is {identity:#010x}.")
    }
}
