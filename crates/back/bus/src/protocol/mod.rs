//! Each bus's signals, as accesses of the registers.

mod axi_lite;
mod spi;
mod wishbone;

use std::ops::Index;

use nngen_design::{Bus, BusPort};
use nngen_rtl::{Expr, Module};

use crate::registers::{Access, Reply};

/// A bus's ports, by name.
pub struct Pins(Vec<(&'static str, Expr)>);

impl Pins {
    pub fn add(module: &mut Module, bus: Bus) -> Self {
        let add = |BusPort { name, bits, is_input }| {
            (name, if is_input { module.input(name, bits) } else { module.declare_output(name, bits) })
        };
        Self(bus.ports().into_iter().map(add).collect())
    }
}

impl Index<&str> for Pins {
    type Output = Expr;
    fn index(&self, port: &str) -> &Expr {
        &self.0.iter().find(|(name, _)| *name == port).expect("the bus has this port").1
    }
}

pub fn build(module: &mut Module, bus: Bus, pins: &Pins, reply: &Reply) -> Access {
    match bus {
        Bus::Spi => spi::build(module, pins, reply),
        Bus::Wishbone => wishbone::build(module, pins, reply),
        Bus::AxiLite => axi_lite::build(module, pins, reply),
    }
}
