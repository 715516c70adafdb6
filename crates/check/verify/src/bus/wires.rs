//! The levels on a bus's ports, and the passing of cycles.

use std::ops::ControlFlow::{self, Break, Continue};

use fastrand::Rng;

use super::registers::{Registers, Request};
use crate::bench::{Pin, Pins};

/// The pins just before a rising edge.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Levels {
    pub driven: u128,
    pub expected: u128,
    /// The outputs that matter.
    pub mask: u128,
}

/// Why a master stops in mid-transfer.
pub enum Stop {
    /// The time for a reset has come.
    Cut,
    /// The visitor has seen enough.
    End,
}

pub type Flow<T = ()> = ControlFlow<Stop, T>;

/// Is shown each cycle, with the registers and the request that is on the bus.
pub type Visitor<'a> = &'a mut dyn FnMut(Levels, &Registers, Option<Request>) -> ControlFlow<()>;

pub struct Wires<'a> {
    pins: &'a Pins,
    levels: Levels,
    pub registers: Registers<'a>,
    pub request: Option<Request>,
    pub rng: Rng,
    /// The chance, in eighths, that a master hesitates.
    pub stalls: u8,
    /// The cycle on which whatever is going on is cut off.
    pub cut_at: Option<u64>,
    visit: Visitor<'a>,
}

/// A pin's bits, and a value in their place.
fn place(pins: &[Pin], name: &str, value: u32) -> (u128, u128) {
    let pin = pins.iter().find(|pin| pin.name == name).expect("the design has this port");
    let mask = ((1 << pin.bits) - 1) << pin.low;
    (mask, (u128::from(value) << pin.low) & mask)
}

impl<'a> Wires<'a> {
    pub fn new(pins: &'a Pins, registers: Registers<'a>, rng: Rng, visit: Visitor<'a>) -> Self {
        Self { pins, levels: Levels::default(), registers, request: None, rng, stalls: 0, cut_at: None, visit }
    }

    /// Sets an input, until it is set again.
    pub fn drive(&mut self, name: &str, value: impl Into<u32>) {
        let (mask, value) = place(&self.pins.inputs, name, value.into());
        self.levels.driven = self.levels.driven & !mask | value;
    }

    /// Sets an input to this value, or to noise where it should not matter.
    pub fn drive_or_noise(&mut self, name: &str, value: Option<u32>) {
        let value = value.unwrap_or_else(|| self.rng.u32(..));
        self.drive(name, value);
    }

    /// Holds an output to a value on the next edge.
    pub fn expect(&mut self, name: &str, value: impl Into<u32>) {
        let (mask, value) = place(&self.pins.outputs, name, value.into());
        self.levels.mask |= mask;
        self.levels.expected |= value;
    }

    pub fn hesitates(&mut self) -> bool {
        self.rng.u8(..8) < self.stalls
    }

    /// A cycle, on whose edge `act` happens to the registers.
    pub fn tick_with(&mut self, act: impl FnOnce(&mut Registers)) -> Flow {
        if self.cut_at.take_if(|cycle| *cycle <= self.registers.now).is_some() {
            (self.levels.expected, self.levels.mask) = (0, 0);
            return Break(Stop::Cut);
        }
        self.expect("irq", self.registers.interrupt());
        self.show()?;
        act(&mut self.registers);
        self.registers.advance(false);
        Continue(())
    }

    /// One cycle of reset, with the other inputs as they are.
    pub fn reset(&mut self) -> Flow {
        self.drive("rst", true);
        self.show()?;
        self.drive("rst", false);
        self.registers.advance(true);
        Continue(())
    }

    fn show(&mut self) -> Flow {
        (self.visit)(self.levels, &self.registers, self.request).map_break(|()| Stop::End)?;
        (self.levels.expected, self.levels.mask) = (0, 0);
        Continue(())
    }
}
