//! Where the handshake and the data of a cycle lie on the pins.
//!
//! The first byte in each direction has the handshake, and the data follows. A load port has a byte after the inputs.

use nngen_design::{Interface, Manifest, Port};

use crate::bench::{Observed, Pin, Pins, Step};
use crate::cycles::{Cycle, Load, in_bytes};

const READY: u8 = 1;
const VALID: u8 = 2;

pub fn pins(manifest: &Manifest) -> Pins {
    let (ports, is_clocked) = (&manifest.ports, manifest.latency > 0);
    let pin = |name: &str, low, bits| Pin { name: name.into(), low, bits };
    let flags = |names: &[&str]| names.iter().zip(0..).map(|(name, bit)| pin(name, bit, 1)).collect::<Vec<_>>();
    let handshake = |names: &[&str]| flags(if is_clocked { names } else { &[] });
    let results = || [handshake(&["in_ready", "out_valid"]), side_by_side(&ports.outputs)].concat();
    let (mut inputs, outputs) = match manifest.options.interface {
        Interface::Parallel => ([handshake(&["rst", "in_valid"]), side_by_side(&ports.inputs)].concat(), results()),
        Interface::Serial => {
            ([flags(&["rst", "in_valid"]), vec![pin("in_data", 8, ports.serial_bits())]].concat(), results())
        }
        Interface::Axis => {
            let data = [pin("s_axis_tdata", 8, 8 * in_bytes(manifest))];
            let result = [pin("m_axis_tdata", 8, ports.output_bits().next_multiple_of(8))];
            (
                [&flags(&["rst", "s_axis_tvalid", "m_axis_tready"])[..], &data].concat(),
                [&flags(&["s_axis_tready", "m_axis_tvalid"])[..], &result].concat(),
            )
        }
    };
    if manifest.image.is_some() {
        inputs.extend([pin("load", 3, 1), pin("load_valid", 4, 1), pin("load_data", 8 + 8 * in_bytes(manifest), 8)]);
    }
    Pins { is_clocked, inputs, outputs }
}

fn side_by_side(ports: &[Port]) -> Vec<Pin> {
    let place = |low: &mut usize, port: &Port| {
        *low += port.bits();
        Some(Pin { name: port.name.clone(), low: *low - port.bits(), bits: port.bits() })
    };
    ports.iter().scan(8, place).collect()
}

/// Turns cycles into steps.
pub struct Wires {
    driven: Vec<u8>,
    expected: Vec<u8>,
    /// The bits that count in a reset, without a result, and with one.
    masks: [Vec<u8>; 3],
}

impl Wires {
    pub fn new(pins: &Pins, checks_valid_in_reset: bool) -> Self {
        let mut all = vec![0; pins.observed_bytes()];
        pins.outputs.iter().flat_map(|pin| pin.low..pin.low + pin.bits).for_each(|bit| all[bit / 8] |= 1 << (bit % 8));
        let only = |flags: u8| [vec![flags], vec![0; all.len() - 1]].concat();
        let masks = [only(if checks_valid_in_reset { VALID } else { 0 }), only(all[0]), all.clone()];
        Self { driven: vec![0; pins.driven_bytes()], expected: vec![0; all.len()], masks }
    }

    pub fn step(&mut self, cycle: &Cycle) -> Step<'_> {
        let Load { is_open, is_valid, data } = cycle.load;
        let flags = [cycle.rst, cycle.in_valid, cycle.out_ready, is_open, is_valid];
        let flags = flags.iter().rev().fold(0, |byte, &flag| byte << 1 | u8::from(flag));
        let bytes = [flags].into_iter().chain(cycle.in_data.iter().copied()).chain([data]);
        self.driven.iter_mut().zip(bytes).for_each(|(place, byte)| *place = byte);
        self.expected[0] = u8::from(cycle.in_ready) * READY + u8::from(cycle.out_valid) * VALID;
        let due = cycle.oldest.filter(|_| cycle.out_valid);
        if let Some(due) = due {
            self.expected[1..].copy_from_slice(due.episode.outputs(due.index));
        }
        let mask = &self.masks[if cycle.rst { 0 } else { 1 + usize::from(due.is_some()) }];
        Step { cycles: cycle.count, driven: &self.driven, expected: &self.expected, mask }
    }
}

/// What the ports showed.
pub struct Shown<'a> {
    pub in_ready: bool,
    pub out_valid: bool,
    pub outputs: &'a [u8],
}

impl<'a> Shown<'a> {
    pub fn of(observed: &'a Observed, pins: &Pins) -> Self {
        let flag = |flag: u8| !pins.is_clocked || observed.outputs[0] & flag != 0;
        Self { in_ready: flag(READY), out_valid: flag(VALID), outputs: &observed.outputs[1..] }
    }
}
