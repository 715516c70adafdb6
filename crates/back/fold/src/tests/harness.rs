//! Plays samples through a module in the RTL simulator, and holds it to the reference on every cycle.

use std::collections::VecDeque;

use fastrand::Rng;
use itertools::Itertools;
use nngen_design::{Block, Interface, Ports};
use nngen_reference::Reference;
use nngen_rtl::{Bits, Simulator};
use nngen_spec::{Int, Spec, Type};

use crate::wires;

fn draw(rng: &mut Rng, ty: Type) -> Int {
    match rng.u8(..if ty == Type::Bipolar { 2 } else { 8 }) {
        0 => ty.low(),
        1 => ty.high(),
        2 => Int::from(rng.i8(-2..=2)).clamp(ty.low(), ty.high()),
        _ => ty.low() + Int::from(rng.u128(..)) % (ty.high() - ty.low() + 1),
    }
}

/// Half the samples come at full speed, and the rest with gaps. A reset cuts some off. Says what went wrong, if anything.
pub fn play(
    spec: &Spec,
    block: &Block,
    ports: &Ports,
    interface: Interface,
    samples: usize,
    seed: u64,
) -> Result<(), String> {
    let (mut rng, mut simulator, mut reference) =
        (Rng::with_seed(seed), Simulator::new(&block.module, seed), Reference::new(spec));
    let types = ports.inputs.iter().flat_map(|port| vec![port.element_type(); port.elements]).collect_vec();
    let [valid, ready, done] = match interface {
        Interface::Axis => ["s_axis_tvalid", "s_axis_tready", "m_axis_tvalid"],
        Interface::Parallel | Interface::Serial => ["in_valid", "in_ready", "out_valid"],
    };
    if interface == Interface::Axis {
        simulator.set("m_axis_tready", true);
    }
    simulator.reset();
    let (mut row, mut beat, mut accepted, mut rested_at) = (Vec::new(), 0, 0, 0);
    let (mut due, mut reset_at) = (VecDeque::new(), None);
    for cycle in 0.. {
        if accepted == samples && due.is_empty() {
            break;
        }
        if reset_at == Some(cycle) {
            simulator.reset();
            reference.reset();
            (beat, rested_at, due) = (0, 0, VecDeque::new());
            continue;
        }
        if beat == 0 {
            row = types.iter().map(|&ty| draw(&mut rng, ty)).collect();
        }
        let offers = accepted < samples && (accepted / 4 % 2 == 0 || rng.u8(..3) > 0);
        simulator.set(valid, offers);
        let packed = Bits::from_le_bytes(&ports.pack_inputs(&row));
        match interface {
            Interface::Axis => simulator.set("s_axis_tdata", packed),
            Interface::Serial if offers => simulator.set("in_data", bits_of(&row[beat], types[beat])),
            Interface::Serial => simulator.set("in_data", rng.bool()),
            Interface::Parallel => {
                let lows = ports.inputs.iter().scan(0, |low, port| Some(std::mem::replace(low, *low + port.bits())));
                ports
                    .inputs
                    .iter()
                    .zip(lows)
                    .for_each(|(port, low)| simulator.set(&port.name, (&packed >> low) & Bits::ones(port.bits())));
            }
        }
        let expected = due.pop_front_if(|(time, _)| *time == cycle).map(|(_, outputs)| outputs);
        let outputs = simulator.is_high(done).then(|| match interface {
            Interface::Axis => simulator.get("m_axis_tdata").clone(),
            Interface::Parallel | Interface::Serial => ports
                .outputs
                .iter()
                .rev()
                .fold(Bits::ZERO, |high, port| high << port.bits() | simulator.get(&port.name)),
        });
        if outputs != expected || simulator.is_high(ready) != (cycle >= rested_at) {
            return Err(format!("on cycle {cycle}, after {accepted} samples: {outputs:x?}, not {expected:x?}"));
        }
        if offers && cycle >= rested_at {
            beat = (beat + 1) % ports.beats(interface);
            if beat == 0 {
                due.push_back((
                    cycle + block.latency as usize,
                    Bits::from_le_bytes(&ports.pack_outputs(&reference.step(&row))),
                ));
                (accepted, rested_at) = (accepted + 1, cycle + 1 + block.interval as usize - ports.beats(interface));
                if accepted == samples / 2 {
                    reset_at = Some(cycle + rng.usize(1..=block.latency as usize));
                }
            }
        }
        simulator.tick();
    }
    Ok(())
}

fn bits_of(value: &Int, ty: Type) -> Bits {
    wires::pack(wires::constant(value, ty).as_constant().iter(), wires::bits(ty))
}
