//! The ports of a module, and how values sit on their wires.

use std::fmt;

use nngen_rtl::{Expr, Language, Module, Namer};
use nngen_spec::{Int, SignalId, Spec, Type};
use serde::{Deserialize, Serialize};

use crate::{Interface, Options};

/// The inputs that load a core's weights, and their bits.
pub const LOAD_PORTS: [(&str, usize); 3] = [("load", 1), ("load_valid", 1), ("load_data", 8)];

/// The module's name and its data ports, as its text has them.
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
    /// The name in Verilog or VHDL.
    pub name: String,
    #[serde(rename = "type")]
    pub ty: PortType,
    pub element_bits: u32,
    pub elements: usize,
}

/// It is written as in a spec: `i4[3]`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct PortType {
    pub element: Type,
    /// Empty for a single value.
    pub shape: Vec<usize>,
}

impl fmt::Display for PortType {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let sizes: Vec<String> = self.shape.iter().map(usize::to_string).collect();
        if sizes.is_empty() {
            self.element.fmt(formatter)
        } else {
            write!(formatter, "{}[{}]", self.element, sizes.join(","))
        }
    }
}

impl From<PortType> for String {
    fn from(ty: PortType) -> Self {
        ty.to_string()
    }
}

impl TryFrom<String> for PortType {
    type Error = String;
    fn try_from(text: String) -> Result<Self, String> {
        let mut parts = text.split_terminator(['[', ',', ']']);
        let element = parts.next().unwrap_or_default().parse()?;
        let shape = parts.map(str::parse).collect::<Result<_, _>>().map_err(|_| format!("`{text}` is not a type"))?;
        Ok(Self { element, shape })
    }
}

impl Ports {
    /// The ports for the default options.
    pub fn of(spec: &Spec) -> Self {
        Self::with_options(spec, &Options::default())
    }

    pub fn with_interface(spec: &Spec, interface: Interface) -> Self {
        Self::with_options(spec, &Options { interface, ..Options::default() })
    }

    pub fn with_options(spec: &Spec, options: &Options) -> Self {
        Self::with_load_port(spec, options, options.reloadable)
    }

    /// Only a design that has a load port keeps its names from the spec's signals.
    pub fn with_load_port(spec: &Spec, options: &Options, has_load_port: bool) -> Self {
        let typed = |&id: &SignalId| {
            let (signal, element) = (spec.signal(id), spec.port_type(id).expect("inputs and outputs have a type"));
            (
                signal.name.clone(),
                PortType { element, shape: if signal.is_vector { signal.shape() } else { Vec::new() } },
            )
        };
        let (inputs, outputs) = (spec.inputs().iter().map(typed).collect(), spec.outputs.iter().map(typed).collect());
        let mut taken = options.interface.control_ports().to_vec();
        taken.extend(options.bus.iter().flat_map(|bus| bus.ports()).map(|port| port.name));
        taken.extend(LOAD_PORTS.iter().filter(|_| has_load_port).map(|(name, _)| name));
        // In VHDL, the ports share a scope with the primitives too.
        let primitives = options.part.family().primitives;
        taken.extend(primitives.iter().filter(|_| options.language == Language::Vhdl));
        let module = options.language.port_names(primitives, &[&spec.name]).remove(0);
        Self::named(&module, inputs, outputs, &taken, options.language)
    }

    /// Ports for these signals, under names that are legal in the language, and not the interface's own.
    pub fn new(
        module: &str,
        inputs: Vec<(String, PortType)>,
        outputs: Vec<(String, PortType)>,
        interface: Interface,
        language: Language,
    ) -> Self {
        Self::named(module, inputs, outputs, interface.control_ports(), language)
    }

    fn named(
        module: &str,
        inputs: Vec<(String, PortType)>,
        outputs: Vec<(String, PortType)>,
        taken: &[&str],
        language: Language,
    ) -> Self {
        let controls = [Interface::Parallel.control_ports(), taken].concat();
        let module = language.port_names(&controls, &[module]).remove(0);
        let wanted: Vec<&str> = inputs.iter().chain(&outputs).map(|(signal, _)| signal.as_str()).collect();
        let mut names = language.port_names(&[&controls[..], &[&module]].concat(), &wanted).into_iter();
        let mut named = |signals: Vec<(String, PortType)>| {
            signals.into_iter().zip(&mut names).map(|((signal, ty), name)| Port::new(signal, name, ty)).collect()
        };
        Self { inputs: named(inputs), outputs: named(outputs), module }
    }

    /// A namer for the inside of the module, in which the module and all its ports are taken.
    pub fn namer(&self) -> Namer {
        let mut names = Namer::default();
        let controls = Interface::Serial.control_ports().iter().chain(Interface::Axis.control_ports()).copied();
        let data = self.inputs.iter().chain(&self.outputs).map(|port| port.name.as_str());
        controls.chain(data).chain([self.module.as_str()]).for_each(|name| names.bar(name));
        names
    }

    /// The module with no ports yet, but with their names kept free.
    pub(crate) fn empty_module(&self) -> Module {
        let mut module = Module::new(&self.module);
        *module.names() = self.namer();
        module
    }

    pub(crate) fn add_inputs(&self, module: &mut Module) -> Vec<Expr> {
        self.inputs.iter().map(|port| port.add(module, |module, name, bits| module.input(name, bits))).collect()
    }

    pub(crate) fn add_outputs(&self, module: &mut Module) -> Vec<Expr> {
        let declare = |module: &mut Module, name: &str, bits: usize| module.declare_output(name, bits);
        self.outputs.iter().map(|port| port.add(module, declare)).collect()
    }

    /// Each input's name, and its wires in a sample that has them side by side.
    pub fn split_inputs(&self, sample: &Expr) -> Vec<(&str, Expr)> {
        let lows = self.inputs.iter().scan(0, |next, port| Some(std::mem::replace(next, *next + port.bits())));
        self.inputs.iter().zip(lows).map(|(port, low)| (port.name.as_str(), sample.slice(low, port.bits()))).collect()
    }

    /// The cycles that it takes to send a sample.
    pub fn beats(&self, interface: Interface) -> usize {
        match interface {
            Interface::Serial => self.input_elements(),
            Interface::Parallel | Interface::Axis => 1,
        }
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
    pub fn new(signal: String, name: String, ty: PortType) -> Self {
        Self { signal, name, element_bits: ty.element.bits(), elements: ty.shape.iter().product(), ty }
    }

    fn add(&self, module: &mut Module, declare: impl Fn(&mut Module, &str, usize) -> Expr) -> Expr {
        let port = declare(module, &self.name, self.bits());
        module.note(&port, self.ty.to_string());
        port
    }

    pub fn bits(&self) -> usize {
        self.element_bits as usize * self.elements
    }

    pub fn element_type(&self) -> Type {
        self.ty.element
    }

    /// The name of an element's column in a table: `fever`, `trend[0]`.
    pub fn column(&self, element: usize) -> String {
        if self.ty.shape.is_empty() { self.signal.clone() } else { format!("{}[{element}]", self.signal) }
    }

    /// The name of one bit of an element in a file of pins. A port of one bit has no index.
    pub fn bit(&self, element: usize, bit: u32) -> String {
        let index = element * self.element_bits as usize + bit as usize;
        if self.bits() == 1 { self.name.clone() } else { format!("{}[{index}]", self.name) }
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

    fn port(ty: &str) -> Port {
        Port::new("x".into(), "x".into(), ty.to_owned().try_into().unwrap())
    }

    #[test]
    fn values_sit_from_the_lowest_bit_up() {
        let ports = [port("bipolar[2]"), port("i4[2,1]"), port("u6")];
        let values = [-1, 1, -8, 7, 63].map(Int::from);
        assert_eq!(pack(&ports, &values), [0b1110_0010, 0b1111_1101]);
        assert_eq!(unpack(&ports, &[0b1110_0010, 0b1111_1101]), values);
    }

    #[test]
    fn values_wider_than_a_word_come_back() {
        let ports = [port("i100[3]")];
        let values = [-(Int::ONE << 99), Int::from(-3), (Int::ONE << 80) + 5];
        assert_eq!(unpack(&ports, &pack(&ports, &values)), values);
    }
}
