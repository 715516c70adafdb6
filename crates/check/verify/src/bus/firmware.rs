//! Sends the samples and fetches their results, as careless firmware would: with every mistake that must do no harm.

use std::ops::ControlFlow::{Break, Continue};

use nngen_design::{Bus, Control, Register, RegisterMap};

use super::master::Master;
use super::registers::{Request, word};
use super::wires::{Flow, Stop, Wires};
use crate::samples::Episode;

pub struct Firmware<'a> {
    pub wires: Wires<'a>,
    pub master: Box<dyn Master>,
    pub map: RegisterMap,
    pub input_bits: usize,
}

impl<'a> Firmware<'a> {
    /// `image` is for the load port, if the design has one.
    pub fn play(&mut self, image: &[u8], episodes: &'a [Episode]) -> Flow {
        if !image.is_empty() {
            self.load(image)?;
        }
        let mut needs_reset = true;
        for episode in episodes {
            needs_reset = match self.episode(episode, needs_reset) {
                Break(Stop::End) => return Break(Stop::End),
                Break(Stop::Cut) => true,
                Continue(()) => self.wires.rng.u8(..4) == 0,
            };
        }
        Continue(())
    }

    fn load(&mut self, image: &[u8]) -> Flow {
        self.wires.reset()?;
        self.wires.drive("load", true);
        self.wires.reset()?;
        for &byte in image {
            self.wires.drive("load_valid", true);
            self.wires.drive("load_data", byte);
            self.wires.reset()?;
        }
        self.wires.drive("load_valid", false);
        (0..8).try_for_each(|_| self.wires.reset())?;
        self.wires.drive("load", false);
        Continue(())
    }

    fn episode(&mut self, episode: &'a Episode, needs_reset: bool) -> Flow {
        self.wires.cut_at = None;
        if needs_reset {
            self.master.reset(&mut self.wires)?;
        } else {
            self.control(true)?;
            self.master.idle(&mut self.wires, 1)?;
        }
        self.wires.registers.episode = episode;
        let mut sample_cycles = 1;
        for index in 0..episode.samples {
            if index == 0 || self.wires.rng.u8(..4) == 0 {
                self.wires.stalls = [0, 0, 0, 0, 1, 4][self.wires.rng.usize(..6)];
            }
            let (began, is_cut_off) = (self.wires.registers.now, episode.interrupted && index + 1 == episode.samples);
            if is_cut_off && self.wires.rng.bool() {
                // The next episode restarts a core that has part of a sample, or is busy, or holds a result.
                let words = self.wires.rng.usize(..=2 * self.map.input_words).min(self.map.input_words);
                return self.send(episode.inputs(index), words);
            }
            self.wires.cut_at = is_cut_off.then(|| began + self.wires.rng.u64(..sample_cycles));
            self.send(episode.inputs(index), self.map.input_words)?;
            self.receive()?;
            sample_cycles = self.wires.registers.now - began;
        }
        Continue(())
    }

    /// Writes the first words of a sample, with noise in its padding.
    fn send(&mut self, sample: &[u8], words: usize) -> Flow {
        while !self.wires.registers.is_ready() {
            self.master.idle(&mut self.wires, 1)?;
        }
        let (word_bits, noise) = (self.map.bus.word_bits(), self.wires.rng.u64(..));
        let request = |index: usize| {
            let used = (self.input_bits - index * word_bits).min(word_bits);
            Request::write(Register::Input, word(sample, self.map, index) | (noise << used) as u32)
        };
        self.in_pieces(&(0..words).map(request).collect::<Vec<_>>())
    }

    fn receive(&mut self) -> Flow {
        while self.wires.registers.is_busy() {
            // Each wait halves what is left, so polls gather around the cycle on which the flags change.
            let left = self.wires.registers.core.through_at - self.wires.registers.now;
            let pause = self.wires.rng.u64(left / 2..=left);
            self.master.idle(&mut self.wires, pause)?;
            self.distract()?;
        }
        if self.wires.registers.is_done() {
            self.distract()?;
            self.in_pieces(&vec![Request::read(Register::Output); self.map.output_words])?;
        }
        self.distract()
    }

    /// The requests, with distractions between them at times.
    fn in_pieces(&mut self, mut requests: &[Request]) -> Flow {
        while let Some(&next) = requests.first() {
            if self.wires.hesitates() {
                self.master.abandon(&mut self.wires, next)?;
            }
            let count = if self.wires.hesitates() { self.wires.rng.usize(1..=requests.len()) } else { requests.len() };
            self.master.transfer(&mut self.wires, requests.split_off(..count).expect("there are that many"))?;
            if !requests.is_empty() {
                self.distract()?;
            }
        }
        Continue(())
    }

    /// At times, an access that moves neither the sample nor the result on.
    fn distract(&mut self) -> Flow {
        if self.wires.stalls == 0 && self.wires.rng.u8(..8) != 0 {
            return Continue(());
        }
        let Wires { rng, registers, .. } = &mut self.wires;
        let (noise, is_spi) = (rng.u32(..), self.map.bus == Bus::Spi);
        let (request, most) = match rng.u8(..10) {
            0 => (Request::read(Register::Identity), 6),
            1 => (Request::read(Register::Control), 1),
            2 => return self.control(false),
            // Time alone ends neither of these refusals.
            3 if registers.gives_result() => (Request::write(Register::Input, noise), 2),
            3 => (Request::read(Register::Output), 2),
            4 => (Request::read(Register::Input), 1),
            5 => (Request::write([Register::Identity, Register::Status, Register::Output][rng.usize(..3)], noise), 1),
            6 => {
                // One bit away from a register is where a decoder that is too lax would answer.
                let (register, bit) =
                    (Register::TABLE[rng.usize(..5)].1, rng.usize(..if is_spi { 7 } else { Bus::ADDRESS_BITS }));
                let address = register ^ (1 << bit);
                if Register::TABLE.iter().any(|register| register.1 == address) {
                    return Continue(());
                }
                (Request { address, data: rng.bool().then_some(noise), strobes: Request::WHOLE }, 2)
            }
            7 if !is_spi => {
                let register = if rng.bool() { Register::Input } else { Register::Control };
                (Request { strobes: rng.u8(..Request::WHOLE), ..Request::write(register, noise) }, 1)
            }
            8 => return self.master.abandon(&mut self.wires, Request::write(Register::Control, noise)),
            _ => (Request::read(Register::Status), 3),
        };
        let requests = vec![request; rng.usize(1..=most)];
        self.master.transfer(&mut self.wires, &requests)
    }

    fn control(&mut self, restarts: bool) -> Flow {
        let restart = 1 << Control::Restart as u32;
        let bits = self.wires.rng.u32(..) & !restart | if restarts { restart } else { 0 };
        self.master.transfer(&mut self.wires, &[Request::write(Register::Control, bits)])
    }
}
