//! Runs an engine in the RTL simulator, and holds its outputs, its timing and its probes to the reference.

use fastrand::Rng;
use itertools::{Itertools, iproduct};
use nngen_design::{Block, Interface, Ports, Probe};
use nngen_reference::Reference;
use nngen_rtl::{Bits, Simulator};
use nngen_spec::{Int, Spec, Type};

pub struct Bench<'a> {
    simulator: Simulator<'a>,
    block: &'a Block,
    ports: &'a Ports,
    interface: Interface,
    rng: Rng,
}

fn on_wires(value: Int, ty: Type) -> Bits {
    let value = if ty == Type::Bipolar { Int::from(value > Int::ZERO) } else { value };
    nngen_rtl::Type::from(ty.bits() as usize).bits_of(&value)
}

fn ensure(holds: bool, fault: impl FnOnce() -> String) -> Result<(), String> {
    if holds { Ok(()) } else { Err(fault()) }
}

impl<'a> Bench<'a> {
    pub fn new(block: &'a Block, ports: &'a Ports, interface: Interface, seed: u64) -> Self {
        let mut bench =
            Self { simulator: Simulator::new(&block.module, seed), block, ports, interface, rng: Rng::with_seed(seed) };
        if interface == Interface::Axis {
            bench.simulator.set("m_axis_tready", true);
        }
        bench.simulator.reset();
        if let Some((_, bytes)) = block.image.as_ref().filter(|(image, _)| !image.is_preloaded) {
            bench.load(bytes);
        }
        bench
    }

    pub fn load(&mut self, image: &[u8]) {
        let simulator = &mut self.simulator;
        for input in ["rst", "load"] {
            simulator.set(input, true);
            simulator.tick();
        }
        for &byte in image {
            simulator.set("load_data", byte);
            simulator.set("load_valid", true);
            simulator.tick();
            simulator.set("load_valid", false);
            (0..self.rng.u8(..16) / 14).for_each(|_| simulator.tick());
        }
        (0..8).for_each(|_| simulator.tick());
        simulator.set("load", false);
        simulator.reset();
    }

    fn names(&self) -> [&'static str; 3] {
        match self.interface {
            Interface::Axis => ["s_axis_tvalid", "s_axis_tready", "m_axis_tvalid"],
            Interface::Parallel | Interface::Serial => ["in_valid", "in_ready", "out_valid"],
        }
    }

    /// Sends a random sample, with gaps unless it is `hurried`.
    fn send(&mut self, is_hurried: bool) -> Result<Vec<Int>, String> {
        let types = self.ports.inputs.iter().flat_map(|port| vec![port.element_type(); port.elements]).collect_vec();
        let draw = |ty: &Type| match self.rng.u8(..if *ty == Type::Bipolar { 2 } else { 12 }) {
            0 => ty.low(),
            1 => ty.high(),
            _ => ty.low() + self.rng.u32(..1 << ty.bits()),
        };
        let (row, [valid, ready, _]) = (types.iter().map(draw).collect_vec(), self.names());
        let mut packed = Bits::from_le_bytes(&self.ports.pack_inputs(&row));
        for beat in 0..self.ports.beats(self.interface) {
            (0..if is_hurried { 0 } else { self.rng.u8(..3) }).for_each(|_| self.simulator.tick());
            match self.interface {
                Interface::Serial => self.simulator.set("in_data", on_wires(row[beat].clone(), types[beat])),
                Interface::Axis => self.simulator.set("s_axis_tdata", packed.clone()),
                Interface::Parallel => self.ports.inputs.iter().for_each(|port| {
                    self.simulator.set(&port.name, &packed & Bits::ones(port.bits()));
                    packed >>= port.bits();
                }),
            }
            ensure(self.simulator.is_high(ready), || "the input is not ready".to_owned())?;
            self.simulator.set(valid, true);
            self.simulator.tick();
            self.simulator.set(valid, false);
        }
        Ok(row)
    }

    /// Cuts a sample off with a reset, and then plays this many.
    pub fn play(&mut self, spec: &Spec, samples: usize) -> Result<(), String> {
        self.send(true)?;
        (0..self.rng.u32(..self.block.latency)).for_each(|_| self.simulator.tick());
        self.simulator.reset();
        let (mut reference, [_, _, done]) = (Reference::new(spec), self.names());
        let (latency, rest) =
            (self.block.latency as usize, self.block.interval as usize - self.ports.beats(self.interface));
        for sample in 0..samples {
            let row = self.send(sample % 3 < 2)?;
            let expected = Bits::from_le_bytes(&self.ports.pack_outputs(&reference.step(&row)));
            let (mut watched, mut outputs) = (vec![Vec::new(); self.block.probes.len()], Vec::new());
            for cycle in 1..=latency.max(rest) {
                for (probe, values) in self.block.probes.iter().zip(&mut watched) {
                    values
                        .extend(self.simulator.is_high(&probe.valid).then(|| self.simulator.get(&probe.data).clone()));
                }
                outputs.extend(self.simulator.is_high(done).then(|| (cycle, self.outputs())));
                if cycle <= rest {
                    self.simulator.tick();
                }
            }
            for (probe, values) in self.block.probes.iter().zip(watched) {
                let wanted = probed(spec, &reference, probe);
                ensure(values == wanted, || {
                    format!("sample {sample}: `{}` is {values:?}, not {wanted:?}", probe.signal)
                })?;
            }
            let wanted = [(latency, expected)];
            ensure(outputs == wanted, || format!("sample {sample}: the outputs are {outputs:?}, not {wanted:?}"))?;
        }
        Ok(())
    }

    fn outputs(&mut self) -> Bits {
        if self.interface == Interface::Axis {
            return self.simulator.get("m_axis_tdata").clone();
        }
        self.ports
            .outputs
            .iter()
            .rev()
            .fold(Bits::ZERO, |high, port| high << port.bits() | self.simulator.get(&port.name))
    }
}

fn probed(spec: &Spec, reference: &Reference, probe: &Probe) -> Vec<Bits> {
    let id = spec.ids().find(|&id| spec.signal(id).name == probe.signal).unwrap();
    let (shape, bits) = (spec.signal(id).shape(), probe.element_bits as u32);
    let (channels, ty) = (shape.last().copied().unwrap_or(1), spec.port_type(id).unwrap_or(Type::Signed(bits)));
    let runs =
        probe.channels.chunks(probe.run.unwrap()).flat_map(|run| iproduct!(0..spec.signal(id).len() / channels, run));
    runs.map(|(place, channel)| on_wires(reference.value(id, place * channels + channel.unwrap()).floor(), ty))
        .collect()
}
