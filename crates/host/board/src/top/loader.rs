//! Brings a core's weights from the board's SPI flash at power-up.

use nngen_design::{Manifest, render};
use nngen_tools::cache::sha256;
use serde_json::json;

use super::bits_for;
use super::constraints::{Placement, set_io};
use crate::family::Family;
use crate::{Board, Choice, Error, Flash, Pin};

pub const CELLS: usize = 150;
/// CRC-32, from the highest bit down.
const POLYNOMIAL: u32 = 0x04c1_1db7;
/// This leaves a bit 40 ns from one edge of the clock, out to the flash and back, to the next.
const MOST_SPI_MHZ: f64 = 12.5;
/// The loader's time before the weights, and after them, in bytes.
const OVERHEAD: usize = 264;

/// What a top module has for its core's weights. Every name in it starts with the prefix that it was made with.
///
/// It needs the wires `clk` and `powering_up`, and declares `rst`, which lasts until the weights have been read, and
/// `weights_intact`, without which the core must stay in reset.
#[derive(Default)]
pub struct Loader {
    pub ports: Vec<String>,
    pub placements: Vec<Placement>,
    pub statements: String,
    /// For the core's load port.
    pub connections: Vec<String>,
    pub module: String,
}

/// Whether the core's weights come from the flash.
pub fn is_loaded(manifest: &Manifest) -> bool {
    manifest.image.as_ref().is_some_and(|image| !image.is_preloaded || manifest.options.reloadable)
}

pub fn flash(board: &Board) -> Result<&Flash, Error> {
    board.flash.as_ref().ok_or_else(|| Error::NoFlash { board: board.name.clone() })
}

/// The bytes for the flash: the weights, their CRC, and the low half of the spec's identity.
pub fn flash_image(manifest: &Manifest, weights: &[u8], design_id: u64) -> Vec<u8> {
    let step = |crc: u32, _| (crc << 1) ^ ((crc >> 31) * POLYNOMIAL);
    let crc = weights.iter().fold(seed(manifest), |crc, &byte| (0..8).fold(crc ^ u32::from(byte) << 24, step));
    [weights, &crc.to_be_bytes(), &(design_id as u32).to_be_bytes()].concat()
}

/// The cycles that loading takes at this clock.
pub fn cycles(manifest: &Manifest, mhz: f64) -> usize {
    manifest
        .image
        .iter()
        .filter(|_| is_loaded(manifest))
        .map(|image| 16 * half_period(mhz) * (image.bytes + OVERHEAD))
        .sum()
}

fn half_period(mhz: f64) -> usize {
    (mhz / (2.0 * MOST_SPI_MHZ)).ceil() as usize
}

/// Weights for another shape fail the check. It is never zero, or a flash that reads as zeros would pass.
fn seed(manifest: &Manifest) -> u32 {
    let shape = json!(manifest.image.as_ref().map(|image| &image.shape)).to_string();
    u32::from_str_radix(&sha256(shape)[..8], 16).expect("it is hexadecimal") | 1
}

/// An ECP5 reaches its flash's clock through a primitive, not a pin.
fn clock_has_pin(board: &Board) -> bool {
    board.family() != Family::Ecp5
}

/// The pins that carry the SPI, by their ports' names.
pub fn spi_pins<'a>(board: &Board, flash: &'a Flash) -> Vec<(&'static str, &'a Pin)> {
    let clock = clock_has_pin(board).then_some(("flash_clock", &flash.clock));
    [("flash_select", &flash.select), ("flash_mosi", &flash.mosi), ("flash_miso", &flash.miso)]
        .into_iter()
        .chain(clock)
        .collect()
}

impl Loader {
    pub fn new(board: &Board, choice: &Choice, top: &str, prefix: &str) -> Result<Self, Error> {
        let manifest = &choice.design.manifest;
        let context =
            json!({ "top": top, "p": prefix, "flash": is_loaded(manifest), "clock_has_pin": clock_has_pin(board) });
        let statements = render(include_str!("../../hdl-templates/board-weights.v.tera"), &context);
        let mut loader = Self { statements, ..Self::default() };
        let Some(image) = &manifest.image else { return Ok(loader) };
        if !is_loaded(manifest) {
            loader.connections = [".load(1'b0)", ".load_valid(1'b0)", ".load_data(8'd0)"].map(String::from).into();
            return Ok(loader);
        }
        loader.connections = ["load", "load_valid", "load_data"].map(|port| format!(".{port}({prefix}{port})")).into();
        let flash = flash(board)?;
        for (port, pin) in spi_pins(board, flash) {
            let direction = if *pin == flash.miso { "input " } else { "output" };
            loader.ports.push(format!("{direction} wire {prefix}{port}"));
            loader.placements.push(set_io(&format!("{prefix}{port}"), pin));
        }
        let half_period = half_period(choice.clocking.mhz());
        let context = json!({
            "top": top,
            "bytes": image.bytes,
            "offset": flash.offset,
            "count_bits": bits_for(image.bytes + OVERHEAD),
            "half_period": half_period,
            "phase_bits": bits_for(half_period - 1),
            "seed": seed(manifest),
            "polynomial": POLYNOMIAL,
        });
        Ok(Self { module: render(include_str!("../../hdl-templates/board-loader.v.tera"), &context), ..loader })
    }
}
