//! The USB serial bridge: bytes to levels and back, on its own clock, with faults.

use std::collections::VecDeque;

use super::Fault;

/// In a cycle given to sim/board.cpp.
const RECONFIGURE: u8 = 2;

#[derive(Default)]
pub struct Bridge {
    faults: Vec<Fault>,
    board_hz: f64,
    /// The board's cycles in one of the bridge's bits.
    bit_cycles: f64,
    queue: VecDeque<u8>,
    sending: Option<Character>,
    receiving: Option<Character>,
    /// The part of a cycle by which the last character ran over.
    overshoot: f64,
    requests: u64,
    replies: u64,
}

struct Character {
    /// From the start bit up.
    levels: u16,
    /// The bit times that it takes, or has been sampled for.
    bits: u64,
    cycles: f64,
}

impl Bridge {
    pub fn new(board_mhz: f64, faults: &[Fault]) -> Self {
        let percent: f64 =
            faults.iter().map(|fault| if let Fault::Drift(percent) = fault { *percent } else { 0.0 }).sum();
        Self { faults: faults.into(), board_hz: board_mhz * 1e4 * (100.0 + percent), ..Self::default() }
    }

    pub fn accept(&mut self, bytes: &[u8], baud: u32) {
        self.bit_cycles = self.board_hz / f64::from(baud);
        self.queue.extend(bytes);
    }

    pub fn backlog(&self) -> usize {
        self.queue.len()
    }

    pub fn is_idle(&self) -> bool {
        self.queue.is_empty() && self.sending.is_none() && self.receiving.is_none()
    }

    pub fn is_unplugged(&self) -> bool {
        self.faults.iter().any(|fault| matches!(fault, Fault::Unplug(byte) if *byte <= self.requests))
    }

    /// The next cycle for the FPGA.
    pub fn drive(&mut self) -> u8 {
        let mut reconfigure = 0;
        if self.sending.is_none()
            && let Some(byte) = self.queue.pop_front()
        {
            self.requests += 1;
            let at = self.requests;
            let byte = self.damage(byte, at, Fault::LoseRequest, Fault::CorruptRequest);
            let levels = byte.map_or(u16::MAX, |byte| 0xfe00 | u16::from(byte) << 1);
            let pause =
                |fault: &Fault| if let Fault::Gaps(most) = fault { (at % 997).pow(2) % 997 % (most + 1) } else { 0 };
            let bits = 10 + self.faults.iter().map(pause).sum::<u64>();
            self.sending = Some(Character { levels, bits, cycles: self.overshoot });
            reconfigure = u8::from(self.faults.contains(&Fault::Reset(at))) * RECONFIGURE;
        }
        let Some(character) = &mut self.sending else { return 1 };
        let level = (character.levels >> ((character.cycles / self.bit_cycles) as u32).min(15)) & 1;
        character.cycles += 1.0;
        let overshoot = character.cycles - character.bits as f64 * self.bit_cycles;
        if overshoot >= 0.0 {
            (self.sending, self.overshoot) = (None, overshoot);
        }
        level as u8 | reconfigure
    }

    /// Takes a cycle of the FPGA's TX, and gives the byte that it completes.
    pub fn listen(&mut self, level: bool) -> Option<u8> {
        if !level && self.receiving.is_none() {
            self.receiving = Some(Character { levels: 0, bits: 0, cycles: 0.0 });
        }
        let character = self.receiving.as_mut()?;
        character.cycles += 1.0;
        if character.cycles > (character.bits as f64 + 0.5) * self.bit_cycles {
            character.levels |= u16::from(level) << character.bits;
            character.bits += 1;
        }
        let levels = self.receiving.take_if(|character| character.bits == 10)?.levels;
        self.replies += 1;
        self.damage((levels >> 1) as u8, self.replies, Fault::LoseReply, Fault::CorruptReply)
    }

    fn damage(&self, byte: u8, at: u64, lose: fn(u64) -> Fault, corrupt: fn(u64) -> Fault) -> Option<u8> {
        let flip = u8::from(self.faults.contains(&corrupt(at))) << (at % 8);
        (!self.faults.contains(&lose(at))).then_some(byte ^ flip)
    }
}
