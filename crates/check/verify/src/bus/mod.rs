//! Checks a design behind a bus.
//!
//! `firmware` makes requests, a `master` for the bus turns them into levels on `wires`, and `registers` says what the
//! design must answer.

mod axi_lite;
mod firmware;
mod master;
mod registers;
mod spi;
mod wires;
mod wishbone;

use std::ops::ControlFlow::{self, Break, Continue};

use fastrand::Rng;
use nngen_design::{Bus, Design, LOAD_PORTS, Manifest, Register, RegisterMap};
use nngen_spec::Window;

use crate::bench::{Observed, Pin, Pins, Step};
use crate::mismatch::{Difference, Mismatch};
use crate::samples::Episode;
use firmware::Firmware;
use master::Master;
use registers::{Registers, Request};
use wires::{Levels, Visitor, Wires};

/// Everything that happens on the bus. The same seed gives the same cycles.
#[derive(Clone, Copy)]
pub struct Traffic<'a> {
    pub design: &'a Design,
    pub map: RegisterMap,
    pub window: Window,
    pub pins: &'a Pins,
    pub episodes: &'a [Episode],
    pub seed: u64,
}

pub fn pins(manifest: &Manifest, bus: Bus) -> Pins {
    let of_bus = |is_input| {
        bus.ports().into_iter().filter(move |port| port.is_input == is_input).map(|port| (port.name, port.bits))
    };
    let load = manifest.image.iter().flat_map(|_| LOAD_PORTS);
    let place = |next: &mut usize, (name, bits): (&str, usize)| {
        Some(Pin { name: name.into(), low: std::mem::replace(next, *next + bits), bits })
    };
    let inputs = [("rst", 1)].into_iter().chain(of_bus(true)).chain(load).scan(0, place).collect();
    Pins { is_clocked: true, inputs, outputs: of_bus(false).scan(0, place).collect() }
}

/// About how long a sample takes, with the master's stalls and mistakes.
pub fn cycles_a_sample(manifest: &Manifest, map: RegisterMap) -> usize {
    let feeding = (0..map.input_words).map(|word| map.feed_cycles(&manifest.ports, manifest.options.interface, word));
    let transfers = match map.bus {
        Bus::Spi => 50 * map.input_words + 80 * map.output_words + 400,
        Bus::Wishbone | Bus::AxiLite => feeding.sum::<usize>() + 5 * (map.input_words + map.output_words) + 10,
    };
    transfers + manifest.latency.max(manifest.interval) as usize
}

impl Traffic<'_> {
    fn play(&self, visit: Visitor) {
        let (Self { design, map, window, pins, episodes, seed }, manifest) = (*self, &self.design.manifest);
        let master: Box<dyn Master> = match map.bus {
            Bus::Spi => Box::new(spi::Spi::default()),
            Bus::Wishbone => Box::new(wishbone::Wishbone),
            Bus::AxiLite => Box::new(axi_lite::AxiLite::default()),
        };
        let wires = Wires::new(pins, Registers::new(manifest, map, window, &episodes[0]), Rng::with_seed(seed), visit);
        let mut firmware = Firmware { wires, master, map, input_bits: manifest.ports.input_bits() };
        // It stops early only when the visitor says so.
        let _ = firmware.play(&design.image, episodes);
    }

    /// The cycles, with those that are alike as one step.
    pub fn steps(&self, visit: &mut dyn FnMut(&Step) -> ControlFlow<()>) {
        let (driven_bytes, observed_bytes) = (self.pins.driven_bytes(), self.pins.observed_bytes());
        let mut show = |(levels, cycles): (Levels, u32)| {
            let [driven, expected, mask] = [levels.driven, levels.expected, levels.mask].map(u128::to_le_bytes);
            let (expected, mask) = (&expected[..observed_bytes], &mask[..observed_bytes]);
            visit(&Step { cycles, driven: &driven[..driven_bytes], expected, mask })
        };
        let mut held: Option<(Levels, u32)> = None;
        self.play(&mut |levels, _, _| {
            match &mut held {
                Some((same, cycles)) if *same == levels => *cycles += 1,
                _ => {
                    held.take().map_or(Continue(()), &mut show)?;
                    held = Some((levels, 1));
                }
            }
            Continue(())
        });
        let _ = held.map(show);
    }

    pub fn explain(&self, observed: &Observed) -> Mismatch {
        let seen = observed.outputs.iter().rev().fold(0, |bits, &byte| bits << 8 | u128::from(byte));
        let mut mismatch = None;
        self.play(&mut |levels, registers, request| {
            if registers.now < observed.cycle {
                return Continue(());
            }
            let access = request.map(describe).unwrap_or_default();
            let difference = |pin: &Pin| {
                let bits = |all: u128| ((all & levels.mask) >> pin.low) & ((1 << pin.bits) - 1);
                let text = |all| if pin.bits > 2 { format!("{:#x}", bits(all)) } else { bits(all).to_string() };
                let (name, circuit, reference) = (format!("{}{access}", pin.name), text(seen), text(levels.expected));
                (circuit != reference).then_some(Difference { name, circuit, reference })
            };
            let differences = self.pins.outputs.iter().filter_map(difference).collect();
            let sample = registers.core.samples.checked_sub(1).map(|index| (registers.episode, index));
            mismatch = Some(Mismatch::new(&self.design.manifest, observed.cycle, differences, sample));
            Break(())
        });
        let mismatch = mismatch.expect("the bench stops only on a cycle that it was given");
        Mismatch { is_undefined: observed.is_undefined, ..mismatch }
    }
}

fn describe(request: Request) -> String {
    let register = Register::TABLE.iter().find(|register| register.1 == request.address);
    let register = register.map_or(format!("address {:#x}", request.address), |register| register.0.into());
    format!(", in a {} of {register}", if request.data.is_some() { "write" } else { "read" })
}
