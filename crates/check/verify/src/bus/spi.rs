//! An SPI controller in modes 0 and 3, at and within the limits of the manual.

use std::collections::VecDeque;
use std::ops::ControlFlow::Continue;

use nngen_design::{Bus, Register};

use super::master::Master;
use super::registers::{Answer, Request};
use super::wires::{Flow, Wires};

/// The limits, in cycles: for a level of SCK and around a frame's edges, for a bit that is read, and between frames.
const LEVEL: u64 = 2;
const READ_PERIOD: u64 = Bus::SPI_CYCLES_A_BIT;
const GAP: u64 = 4;
/// The cycles until a byte's last rising edge commits it, and until the select's fall fixes the status.
const COMMIT_DELAY: u64 = 3;
const STATUS_DELAY: u64 = 1;

#[derive(Default)]
pub struct Spi {
    /// What is on its way through the synchronisers, with the cycle on which it arrives.
    pending: VecDeque<(u64, Event)>,
    /// For the byte that is being shifted.
    answer: Answer,
}

#[derive(Clone, Copy)]
enum Event {
    Open { request: Request, lane: usize },
    Commit(Request),
}

impl Spi {
    fn hold(&mut self, wires: &mut Wires, cycles: u64) -> Flow {
        for _ in 0..cycles {
            let due = self.pending.pop_front_if(|(cycle, _)| *cycle == wires.registers.now);
            wires.tick_with(|registers| match due {
                Some((_, Event::Open { request, lane })) => self.answer = registers.open(request, lane),
                Some((_, Event::Commit(request))) => registers.commit(request, self.answer),
                None => {}
            })?;
        }
        Continue(())
    }

    /// A frame that ends after this many bits.
    fn frame(&mut self, wires: &mut Wires, requests: &[Request], bits: usize) -> Flow {
        let (first, idles_high) = (requests[0], wires.rng.bool());
        // Most samples go in at the greatest speed, at which MISO cannot be read.
        let period = if first.data.is_some() && wires.stalls == 0 { 2 * LEVEL } else { READ_PERIOD };
        let high = wires.rng.u64(LEVEL..=period - LEVEL);
        wires.drive("spi_sck", idles_high);
        self.hold(wires, LEVEL)?;
        wires.drive("spi_cs_n", false);
        wires.request = Some(Request::read(Register::Status));
        let status = Event::Open { request: Request::read(Register::Status), lane: 0 };
        self.pending.push_back((wires.registers.now + STATUS_DELAY, status));
        self.hold(wires, if idles_high || bits == 0 { LEVEL } else { 0 })?;

        let command = first.address as u32 | first.data.map_or(0, |_| Bus::SPI_WRITE as u32);
        let mut sent = command;
        for at in 0..bits {
            let (byte, bit) = (at / 8, 7 - at % 8);
            if byte > 0 && bit == 7 {
                wires.request = Some(requests[byte - 1]);
                sent = requests[byte - 1].data.unwrap_or_else(|| wires.rng.u32(..));
            }
            wires.drive("spi_sck", false);
            wires.drive("spi_mosi", sent >> bit & 1);
            let low = if at == 0 { LEVEL } else { period - high } + u64::from(wires.hesitates());
            self.hold(wires, low - 1)?;
            // MISO is steady for a cycle on either side of the rising edge.
            for is_high in [false, true] {
                wires.drive("spi_sck", is_high);
                if is_high && bit == 0 {
                    let commits_at = wires.registers.now + COMMIT_DELAY;
                    self.pending.extend(byte.checked_sub(1).map(|last| (commits_at, Event::Commit(requests[last]))));
                    self.pending.extend(
                        requests.get(byte).map(|&request| (commits_at + 1, Event::Open { request, lane: byte })),
                    );
                }
                if period >= READ_PERIOD {
                    wires.expect("spi_miso", if at == 0 { 0 } else { self.answer.data >> bit & 1 });
                }
                self.hold(wires, 1)?;
            }
            self.hold(wires, if at + 1 == bits { LEVEL } else { high } - 1)?;
        }
        wires.drive("spi_sck", idles_high);
        wires.drive("spi_cs_n", true);
        wires.request = None;
        self.hold(wires, GAP - LEVEL)
    }

    /// Bits that are meant for nobody, or for another peripheral.
    fn noise(&mut self, wires: &mut Wires, bits: usize) -> Flow {
        for half in 0..2 * bits {
            wires.drive("spi_sck", half % 2 == 1);
            wires.drive_or_noise("spi_mosi", None);
            self.hold(wires, LEVEL)?;
        }
        Continue(())
    }
}

impl Master for Spi {
    fn transfer(&mut self, wires: &mut Wires, requests: &[Request]) -> Flow {
        if wires.hesitates() && wires.rng.u8(..4) == 0 {
            self.noise(wires, 17)?;
        }
        self.frame(wires, requests, 8 + 8 * requests.len())
    }

    fn abandon(&mut self, wires: &mut Wires, request: Request) -> Flow {
        let bits = wires.rng.usize(..16);
        self.frame(wires, &[request], bits)
    }

    fn idle(&mut self, wires: &mut Wires, cycles: u64) -> Flow {
        self.hold(wires, cycles)
    }

    /// The controller does not see it, and goes on with its frame.
    fn reset(&mut self, wires: &mut Wires) -> Flow {
        wires.reset()?;
        self.pending.clear();
        let bits = wires.rng.usize(..32);
        self.noise(wires, bits)?;
        wires.drive("spi_cs_n", true);
        wires.request = None;
        self.hold(wires, GAP - LEVEL)
    }
}
