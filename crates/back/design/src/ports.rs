//! The ports of a module, and how values sit on their wires.

use nngen_spec::{Int, SignalId, Spec, Type};
use serde::{Deserialize, Serialize};

use crate::{Interface, Namer};

/// The module's name and its data ports, as Verilog has them.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Ports {
    pub module: String,
    pub inputs: Vec<Port>,
    pub outputs: Vec<Port>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Port {
    /// The name in the spec.
    pub signal: String,
    /// The name in Verilog.
    pub name: String,
    /// As a spec writes it: `i4[3]`.
    #[serde(rename = "type")]
    pub ty: String,
    pub element_bits: u32,
    pub elements: usize,
}

impl Interface {
    /// The ports that the interface adds to the spec's own.
    pub fn control_ports(self) -> &'static [&'static str] {
        match self {
            Interface::Parallel => &["clk", "rst", "in_valid", "in_ready", "out_valid"],
            Interface::Serial => &["clk", "rst", "in_valid", "in_ready", "out_valid", "in_data"],
            Interface::Axis => &[
                "clk",
                "rst",
                "s_axis_tvalid",
                "s_axis_tready",
                "s_axis_tdata",
                "m_axis_tvalid",
                "m_axis_tready",
                "m_axis_tdata",
            ],
        }
    }
}

impl Ports {
    pub fn of(spec: &Spec) -> Self {
        Self::with_interface(spec, Interface::Parallel)
    }

    pub fn with_interface(spec: &Spec, interface: Interface) -> Self {
        let mut names = Namer::default();
        for control in Interface::Parallel.control_ports().iter().chain(interface.control_ports()) {
            names.reserve(control);
        }
        let module = names.claim(&spec.name);
        // Names that can stay are taken first, so that `reg` does not push a signal called `reg_` aside.
        let signals: Vec<SignalId> = spec.inputs().iter().chain(&spec.outputs).copied().collect();
        let kept: Vec<bool> = signals.iter().map(|&id| names.reserve(&spec.signal(id).name)).collect();
        let mut ports = signals.iter().zip(kept).map(|(&id, kept)| {
            let name = &spec.signal(id).name;
            Port::new(spec, id, if kept { name.clone() } else { names.claim(name) })
        });
        Self { module, inputs: ports.by_ref().take(spec.inputs().len()).collect(), outputs: ports.collect() }
    }

    /// A namer for the inside of the module, in which the module and all its ports are taken.
    pub fn namer(&self) -> Namer {
        let mut names = Namer::default();
        let controls = Interface::Serial.control_ports().iter().chain(Interface::Axis.control_ports()).copied();
        let data = self.inputs.iter().chain(&self.outputs).map(|port| port.name.as_str());
        for name in controls.chain(data).chain([self.module.as_str()]) {
            names.reserve(name);
        }
        names
    }

    pub fn input_bits(&self) -> usize {
        self.inputs.iter().map(Port::bits).sum()
    }

    pub fn output_bits(&self) -> usize {
        self.outputs.iter().map(Port::bits).sum()
    }

    /// How many values make a sample: the beats of the serial interface.
    pub fn input_elements(&self) -> usize {
        self.inputs.iter().map(|port| port.elements).sum()
    }

    /// The width of `in_data` on the serial interface.
    pub fn serial_bits(&self) -> usize {
        self.inputs.iter().map(|port| port.element_bits as usize).max().unwrap_or(1)
    }

    /// One value an element as one string of bits, least significant byte first, with the first port lowest.
    pub fn pack_inputs(&self, values: &[Int]) -> Vec<u8> {
        pack(&self.inputs, values)
    }

    pub fn pack_outputs(&self, values: &[Int]) -> Vec<u8> {
        pack(&self.outputs, values)
    }

    pub fn unpack_inputs(&self, bytes: &[u8]) -> Vec<Int> {
        unpack(&self.inputs, bytes)
    }

    pub fn unpack_outputs(&self, bytes: &[u8]) -> Vec<Int> {
        unpack(&self.outputs, bytes)
    }
}

impl Port {
    fn new(spec: &Spec, id: SignalId, name: String) -> Self {
        let signal = spec.signal(id);
        let (mut ty, element_bits) = match spec.port_type(id).expect("inputs and outputs have a type") {
            Type::Unsigned(1) => ("bit".to_owned(), 1),
            Type::Unsigned(bits) => (format!("u{bits}"), bits),
            Type::Signed(bits) => (format!("i{bits}"), bits),
            Type::Bipolar => ("bipolar".to_owned(), 1),
        };
        let elements = signal.initial.len();
        if signal.is_vector {
            ty += &format!("[{elements}]");
        }
        Self { signal: signal.name.clone(), name, ty, element_bits, elements }
    }

    pub fn bits(&self) -> usize {
        self.element_bits as usize * self.elements
    }

    pub fn element_type(&self) -> Type {
        if self.ty.starts_with("bipolar") {
            Type::Bipolar
        } else if self.ty.starts_with('i') {
            Type::Signed(self.element_bits)
        } else {
            Type::Unsigned(self.element_bits)
        }
    }

    /// The name of an element's column in a table: `fever`, `trend[0]`.
    pub fn column(&self, element: usize) -> String {
        if self.ty.ends_with(']') { format!("{}[{element}]", self.signal) } else { self.signal.clone() }
    }

    /// The Verilog for one bit of an element. A port of one bit is a scalar, which may not be indexed.
    pub fn bit(&self, element: usize, bit: u32) -> String {
        self.slice(element * self.element_bits as usize + bit as usize, 1)
    }

    /// The Verilog for one element, which is unsigned whatever its type.
    pub fn element(&self, element: usize) -> String {
        self.slice(element * self.element_bits as usize, self.element_bits as usize)
    }

    fn slice(&self, low: usize, bits: usize) -> String {
        match bits {
            _ if bits == self.bits() => self.name.clone(),
            1 => format!("{}[{low}]", self.name),
            _ => format!("{}[{}:{low}]", self.name, low + bits - 1),
        }
    }
}

/// The type, width and lowest bit of each element.
fn layout(ports: &[Port]) -> impl Iterator<Item = (Type, usize, usize)> {
    let elements =
        ports.iter().flat_map(|p| std::iter::repeat_n((p.element_type(), p.element_bits as usize), p.elements));
    elements.scan(0, |next, (ty, bits)| Some((ty, bits, std::mem::replace(next, *next + bits))))
}

fn pack(ports: &[Port], values: &[Int]) -> Vec<u8> {
    let mut bytes = vec![0; ports.iter().map(Port::bits).sum::<usize>().div_ceil(8)];
    for ((ty, bits, low), value) in layout(ports).zip(values) {
        let small = i64::try_from(value).ok();
        for bit in 0..bits {
            let high = match (ty, small) {
                (Type::Bipolar, _) => *value > Int::ZERO,
                (_, Some(small)) => (small >> bit.min(63)) & 1 == 1,
                (_, None) => (value >> bit) & Int::ONE == Int::ONE,
            };
            bytes[(low + bit) / 8] |= u8::from(high) << ((low + bit) % 8);
        }
    }
    bytes
}

fn unpack(ports: &[Port], bytes: &[u8]) -> Vec<Int> {
    let bit = |at: usize| (bytes[at / 8] >> (at % 8)) & 1;
    let element = |(ty, bits, low): (Type, usize, usize)| {
        let unsigned = (low..low + bits).rev().fold(Int::ZERO, |value, at| (value << 1) + bit(at));
        match ty {
            Type::Bipolar => (unsigned << 1) - Int::ONE,
            Type::Signed(_) if bit(low + bits - 1) == 1 => unsigned - (Int::ONE << bits),
            _ => unsigned,
        }
    };
    layout(ports).map(element).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn port(ty: &str, element_bits: u32, elements: usize) -> Port {
        Port { signal: "x".into(), name: "x".into(), ty: ty.into(), element_bits, elements }
    }

    #[test]
    fn values_sit_from_the_lowest_bit_up() {
        let ports = [port("bipolar[2]", 1, 2), port("i4[2]", 4, 2), port("u6", 6, 1)];
        let values = [-1, 1, -8, 7, 63].map(Int::from);
        assert_eq!(pack(&ports, &values), [0b1110_0010, 0b1111_1101]);
        assert_eq!(unpack(&ports, &[0b1110_0010, 0b1111_1101]), values);
    }

    #[test]
    fn values_wider_than_a_word_come_back() {
        let ports = [port("i100[3]", 100, 3)];
        let values = [-(Int::ONE << 99), Int::from(-3), (Int::ONE << 80) + 5];
        assert_eq!(unpack(&ports, &pack(&ports, &values)), values);
    }
}
