//! The ports as structs, and as the bytes that a circuit's interfaces carry.

use nngen_layers::Range;
use nngen_spec::{SignalId, Spec, Type};

use crate::Error;
use crate::code::{Code, Counter, Integer, index};
use crate::names::Names;

pub struct Port<'a> {
    pub field: &'a str,
    pub ty: Type,
    pub integer: Integer,
    pub len: usize,
    is_vector: bool,
}

impl<'a> Port<'a> {
    pub fn new(spec: &Spec, id: SignalId, names: &'a Names) -> Result<Self, Error> {
        let (signal, ty) = (spec.signal(id), spec.port_type(id).expect("a port has a type"));
        let integer = Integer::holding(&Range::of(ty)).map_err(|fault| fault.of(&signal.name))?;
        Ok(Self { field: names.field(id), ty, integer, len: signal.len(), is_vector: signal.is_vector })
    }

    /// One element, in the struct that `holder` points to.
    pub fn element(&self, holder: &str, at: impl std::fmt::Display) -> String {
        if self.is_vector { format!("{holder}->{}[{at}]", self.field) } else { format!("{holder}->{}", self.field) }
    }
}

pub fn write(code: &mut Code, spec: &Spec, names: &Names) -> Result<(), Error> {
    let inputs = structure(code, spec, names, spec.inputs(), "inputs")?;
    let outputs = structure(code, spec, names, &spec.outputs, "outputs")?;
    let bytes = |ports: &[Port]| ports.iter().map(|port| port.len * port.ty.bits() as usize).sum::<usize>().div_ceil(8);
    let prefix = &names.prefix;
    code.line("\n/* The sizes of a packed sample and of a packed result. */");
    code.line(format!(
        "#define {prefix}_INPUT_BYTES {}\n#define {prefix}_OUTPUT_BYTES {}",
        bytes(&inputs),
        bytes(&outputs)
    ));

    let comment = "Packs a sample for the circuit: the first port in the lowest bits, and the lowest byte first.";
    code.function(comment, "void", &format!("pack(const {prefix}_inputs *inputs, uint8_t *bytes)"), |code| {
        code.line(format!("(void)inputs;\nfor (int32_t at = 0; at < {prefix}_INPUT_BYTES; at++) bytes[at] = 0;"));
        each_element(code, &inputs, |code, port, at, first| {
            let value = port.element("inputs", at) + if port.ty == Type::Bipolar { " > 0" } else { "" };
            each_bit(code, port, at, first, |code, bit| {
                code.line(format!("bytes[at / 8] |= (uint8_t)(((uint64_t)({value}) >> {bit} & 1) << at % 8);"));
            });
        });
    });
    let signature = format!("unpack(const uint8_t *bytes, {prefix}_outputs *outputs)");
    code.function("Unpacks a result from the circuit.", "void", &signature, |code| {
        each_element(code, &outputs, |code, port, at, first| {
            code.line("uint64_t wires = 0;");
            each_bit(code, port, at, first, |code, bit| {
                code.line(format!("wires |= (uint64_t)(bytes[at / 8] >> at % 8 & 1) << {bit};"))
            });
            let value = match port.ty {
                Type::Unsigned(_) => "wires".to_owned(),
                Type::Bipolar => "(wires ? 1 : -1)".to_owned(),
                Type::Signed(bits) => {
                    format!("(wires >> {} ? -(int64_t)(~wires & {}) - 1 : (int64_t)wires)", bits - 1, port.ty.high())
                }
            };
            code.line(format!("{} = ({}){value};", port.element("outputs", at), port.integer));
        });
    });
    Ok(())
}

fn structure<'a>(
    code: &mut Code,
    spec: &Spec,
    names: &'a Names,
    ids: &[SignalId],
    name: &str,
) -> Result<Vec<Port<'a>>, Error> {
    let ports: Vec<Port> = ids.iter().map(|&id| Port::new(spec, id, names)).collect::<Result<_, _>>()?;
    code.line(format!(
        "\n/* The values on the {name}. Each fits the type beside it, and a shape is in row-major order. */"
    ));
    code.enclosed("typedef struct {", &format!("}} {}_{name};", names.prefix), |code| {
        for (port, &id) in ports.iter().zip(ids) {
            let count = if port.is_vector { format!("[{}]", port.len) } else { String::new() };
            code.line(format!(
                "{} {}{count}; /* {} */",
                port.integer,
                port.field,
                spec.signal(id).shaped_type(port.ty)
            ));
        }
        if ports.is_empty() {
            code.line("uint8_t none; /* C has no empty struct */");
        }
    });
    Ok(ports)
}

/// `body` is also given the lowest bit of the port.
fn each_element(code: &mut Code, ports: &[Port], body: impl Fn(&mut Code, &Port, Counter, usize)) {
    let mut first = 0;
    for port in ports {
        code.scoped("element", port.len, |code, at| body(code, port, at, first));
        first += port.len * port.ty.bits() as usize;
    }
}

/// Sets `at` to the place of each bit of an element among all the bits.
fn each_bit(code: &mut Code, port: &Port, element: Counter, first: usize, body: impl FnOnce(&mut Code, Counter)) {
    let bits = port.ty.bits() as usize;
    code.each("bit", bits, |code, bit| {
        code.line(format!("const int32_t at = {};", index(&[(element, bits), (bit, 1)], first as isize)));
        body(code, bit);
    });
}
