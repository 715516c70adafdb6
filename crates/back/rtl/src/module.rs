//! Modules, and how they are put together.

use std::ops::Index;
use std::sync::Arc;

use crate::expr::Node;
use crate::statement::{Action, flatten};
use crate::{Bits, Expr, Namer, Operand, SignalId, Statement, Type, index_bits};

/// A module's items are printed in the order in which they were added. Names are hints: each is made legal in every
/// language, and distinct. A module below the top one is printed as the top one's name, `_`, and its own.
#[derive(Clone, Debug, PartialEq)]
pub struct Module {
    pub name: String,
    /// The comment above it.
    pub description: String,
    /// Whether synthesis must leave its boundary alone.
    pub keeps_hierarchy: bool,
    /// For a vendor's primitive, its parameters. It keeps its name, and its items are only a model for simulation.
    pub primitive: Option<Vec<(String, Expr)>>,
    pub(crate) settings: Vec<Setting>,
    pub(crate) signals: Vec<Signal>,
    pub(crate) ports: Vec<SignalId>,
    pub(crate) memories: Vec<Memory>,
    pub(crate) items: Vec<Item>,
    pub(crate) clock: Option<SignalId>,
    reset: Option<SignalId>,
    pub(crate) names: Namer,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Signal {
    pub name: String,
    pub ty: Type,
    pub role: Role,
    /// The comment beside it.
    pub note: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    Input,
    Output,
    Wire,
    Register,
    Parameter,
}

/// A primitive's parameter that is text.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Setting {
    pub name: String,
    pub default: &'static str,
    pub value: &'static str,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Item {
    /// A comment that starts a paragraph.
    Comment(String),
    /// A register, or a wire with what drives it if that is known yet.
    Declare(SignalId, Option<Expr>),
    Memory(usize),
    Assign {
        target: Expr,
        value: Expr,
    },
    /// Drives a wire with whether the setting of this number has its default.
    IsDefault(SignalId, usize),
    Clocked(Vec<Statement>),
    /// With an expression for each of the module's ports, in order.
    Instance {
        name: String,
        module: Arc<Module>,
        connections: Vec<Expr>,
    },
}

/// Words that are read and written by address. Every address that is read must be below `depth`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Memory {
    pub name: String,
    pub width: usize,
    pub depth: usize,
    pub storage: Storage,
    /// The words at power-up: all of them, or none.
    pub contents: Vec<Bits>,
    /// A comment for each word, or none.
    pub notes: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Storage {
    /// Block RAM. It is read only into a register, and a word that is read while it is written is undefined.
    #[default]
    Block,
    /// LUTs and flip-flops.
    Logic,
}

/// A memory of one module.
#[derive(Clone, Copy, Debug)]
pub struct MemoryRef {
    index: usize,
    width: usize,
    address_bits: usize,
}

impl MemoryRef {
    #[track_caller]
    pub fn read(self, address: impl Operand) -> Expr {
        let address = Arc::new(address.typed(self.address_bits.into()));
        Expr { ty: self.width.into(), node: Node::Read { memory: self.index, address } }
    }

    #[track_caller]
    pub fn write(self, address: impl Operand, value: impl Operand) -> Statement {
        let (address, value) = (address.typed(self.address_bits.into()), value.typed(self.width.into()));
        Statement(Action::Write { memory: self.index, address, value })
    }
}

/// The wires that an instance drives, by the names of its ports.
#[derive(Clone, Debug)]
pub struct Outputs(Vec<(String, Expr)>);

impl Index<&str> for Outputs {
    type Output = Expr;
    #[track_caller]
    fn index(&self, port: &str) -> &Expr {
        let Some((_, wire)) = self.0.iter().find(|(name, _)| name == port) else { panic!("no output `{port}`") };
        wire
    }
}

impl Module {
    pub fn new(name: impl Into<String>) -> Self {
        let (name, mut names) = (name.into(), Namer::default());
        [name.as_str(), "clk", "rst"].into_iter().for_each(|name| names.bar(name));
        let (description, signals, ports, memories, items) = Default::default();
        let (keeps_hierarchy, primitive, settings, clock, reset) = Default::default();
        Self {
            name,
            description,
            keeps_hierarchy,
            primitive,
            settings,
            signals,
            ports,
            memories,
            items,
            clock,
            reset,
            names,
        }
    }

    pub fn described(self, description: impl Into<String>) -> Self {
        Self { description: description.into(), ..self }
    }

    pub fn names(&mut self) -> &mut Namer {
        &mut self.names
    }

    /// In order: each port's name, type and note, and whether it is an input.
    pub fn ports(&self) -> impl Iterator<Item = (&str, Type, &str, bool)> {
        let ports = self.ports.iter().map(|id| &self.signals[id.0]);
        ports.map(|port| (port.name.as_str(), port.ty, port.note.as_str(), port.role == Role::Input))
    }

    /// The printed name of a signal.
    pub fn name_of(&self, signal: &Expr) -> &str {
        &self.signals[signal.as_signal().expect("only a signal has a name").0].name
    }

    /// Puts a comment beside a signal's declaration.
    pub fn note(&mut self, signal: &Expr, note: impl Into<String>) {
        self.signals[signal.as_signal().expect("only a signal has a note").0].note = note.into();
    }

    /// Starts a paragraph with a comment.
    pub fn comment(&mut self, text: impl Into<String>) {
        self.items.push(Item::Comment(text.into()));
    }

    #[track_caller]
    fn signal(&mut self, name: String, ty: Type, role: Role) -> SignalId {
        assert!(ty.width > 0, "`{name}` has no bits");
        self.signals.push(Signal { name, ty, role, note: String::new() });
        SignalId(self.signals.len() - 1)
    }

    pub(crate) fn whole(&self, id: SignalId) -> Expr {
        Expr::signal(id, self.signals[id.0].ty)
    }

    /// The port `clk`, which is added if it is missing. Clocked statements and instances do that by themselves.
    pub fn clock(&mut self) -> Expr {
        let id = self.clock.unwrap_or_else(|| self.control_port("clk", 0));
        self.clock = Some(id);
        self.whole(id)
    }

    /// Makes an input the module's clock, for a primitive whose clock has another name.
    pub fn clock_by(&mut self, input: &Expr) {
        self.clock = input.as_signal();
    }

    /// The port `rst`, synchronous and active high, which is added if it is missing.
    pub fn reset(&mut self) -> Expr {
        let id = self.reset.unwrap_or_else(|| self.control_port("rst", usize::from(self.clock.is_some())));
        self.reset = Some(id);
        self.whole(id)
    }

    fn control_port(&mut self, name: &str, position: usize) -> SignalId {
        let id = self.signal(name.to_owned(), Type::BIT, Role::Input);
        self.ports.insert(position, id);
        id
    }

    #[track_caller]
    fn port(&mut self, name: &str, ty: Type, role: Role) -> Expr {
        self.names.bar(name);
        let id = self.signal(name.to_owned(), ty, role);
        self.ports.push(id);
        self.whole(id)
    }

    /// A parameter of a primitive, for its model to read. It is 0 in an instance that does not give it. One model is
    /// printed for all primitives of one name, so their items must not depend on the value.
    pub fn parameter(&mut self, name: &str, value: Expr) -> Expr {
        self.names.bar(name);
        let id = self.signal(name.to_owned(), value.ty, Role::Parameter);
        self.primitive.get_or_insert_default().push((name.to_owned(), value));
        self.whole(id)
    }

    /// A parameter of a primitive that is text, and for its model, whether that is the vendor's default.
    pub fn setting(&mut self, name: &str, default: &'static str, value: &'static str) -> Expr {
        self.names.bar(name);
        let is_default = self.declare_wire(&format!("{name}_is_{default}").to_lowercase(), 1);
        self.items.push(Item::IsDefault(SignalId(self.signals.len() - 1), self.settings.len()));
        self.settings.push(Setting { name: name.to_owned(), default, value });
        is_default
    }

    /// A port of exactly this name, which must be legal, and which no wire may have taken yet.
    #[track_caller]
    pub fn input(&mut self, name: &str, ty: impl Into<Type>) -> Expr {
        self.port(name, ty.into(), Role::Input)
    }

    /// An output port, named as for [`Self::input`], that is [assigned](Self::assign) later.
    #[track_caller]
    pub fn declare_output(&mut self, name: &str, ty: impl Into<Type>) -> Expr {
        self.port(name, ty.into(), Role::Output)
    }

    /// An output port of exactly this name. A wire or register that has the name gives it up.
    #[track_caller]
    pub fn output(&mut self, name: &str, value: Expr) {
        let is_namesake = |signal: &Signal| {
            matches!(signal.role, Role::Wire | Role::Register) && signal.name.eq_ignore_ascii_case(name)
        };
        if let Some(at) = self.signals.iter().position(is_namesake) {
            self.signals[at].name = self.names.fresh(&format!("{name}_int"));
        }
        let port = self.declare_output(name, value.ty);
        self.assign(&port, value);
    }

    #[track_caller]
    fn declare(&mut self, name: String, ty: Type, role: Role, value: Option<Expr>) -> Expr {
        let id = self.signal(name, ty, role);
        self.items.push(Item::Declare(id, value));
        self.whole(id)
    }

    /// A wire that carries this value. A constant needs none, and is given back.
    #[track_caller]
    pub fn wire(&mut self, hint: &str, value: Expr) -> Expr {
        if value.as_constant().is_some() {
            return value;
        }
        let name = self.names.fresh(hint);
        self.declare(name, value.ty, Role::Wire, Some(value))
    }

    /// A wire that is [assigned](Self::assign) later.
    #[track_caller]
    pub fn declare_wire(&mut self, hint: &str, ty: impl Into<Type>) -> Expr {
        let name = self.names.fresh(hint);
        self.declare(name, ty.into(), Role::Wire, None)
    }

    /// A register, which [clocked](Self::clocked) statements load. It has no value at power-up.
    #[track_caller]
    pub fn register(&mut self, hint: &str, ty: impl Into<Type>) -> Expr {
        let name = self.names.fresh(hint);
        self.declare(name, ty.into(), Role::Register, None)
    }

    /// A one-bit wire or register whose name starts with an [unused prefix](Namer::unused_prefix).
    pub fn net(&mut self, name: String, is_register: bool) -> Expr {
        self.declare(name, Type::BIT, if is_register { Role::Register } else { Role::Wire }, None)
    }

    /// A wider wire that is named as for [`Self::net`].
    pub fn bus(&mut self, name: String, width: usize) -> Expr {
        self.declare(name, width.into(), Role::Wire, None)
    }

    /// A register that holds this value one cycle later. A constant needs none, and is given back.
    #[track_caller]
    pub fn delayed(&mut self, hint: &str, value: Expr) -> Expr {
        if value.as_constant().is_some() {
            return value;
        }
        let register = self.register(hint, value.ty);
        self.clocked([register.load(value)]);
        register
    }

    /// Drives a wire or an output, or a slice of one.
    #[track_caller]
    pub fn assign(&mut self, target: &Expr, value: impl Operand) {
        let role = target.as_signal().map(|id| self.signals[id.0].role);
        assert!(matches!(role, Some(Role::Wire | Role::Output)), "only wires and outputs are assigned");
        self.items.push(Item::Assign { target: target.clone(), value: value.typed(target.ty) });
    }

    /// Statements for every rising edge. One call loads all of a register's bits that are ever loaded.
    pub fn clocked(&mut self, statements: impl IntoIterator<Item = Statement>) {
        let statements = flatten(statements);
        if !statements.is_empty() {
            self.clock();
            self.items.push(Item::Clocked(statements));
        }
    }

    #[track_caller]
    pub fn memory(&mut self, memory: Memory) -> MemoryRef {
        assert!(memory.contents.is_empty() || memory.contents.len() == memory.depth, "some words have no contents");
        let (index, width, address_bits) = (self.memories.len(), memory.width, index_bits(memory.depth));
        self.memories.push(Memory { name: self.names.fresh(&memory.name), ..memory });
        self.items.push(Item::Memory(index));
        MemoryRef { index, width, address_bits }
    }

    /// Whether any statement writes to the memory with this number.
    pub(crate) fn writes(&self, memory: usize) -> bool {
        let writes = |statements: &[Statement]| statements.iter().any(|statement| statement.writes(memory));
        self.items.iter().any(|item| matches!(item, Item::Clocked(statements) if writes(statements)))
    }

    /// An instance with these inputs, and a new wire `hint_port` for each output. Clock and reset are passed on.
    #[track_caller]
    pub fn instance<'a>(
        &mut self,
        hint: &str,
        module: &Arc<Module>,
        inputs: impl IntoIterator<Item = (&'a str, Expr)>,
    ) -> Outputs {
        let mut inputs: Vec<(&str, Expr)> = inputs.into_iter().collect();
        let (mut connections, mut outputs) = (Vec::new(), Vec::new());
        for &id in &module.ports {
            let Signal { name, ty, role, .. } = &module.signals[id.0];
            connections.push(match inputs.iter().position(|(port, _)| port == name) {
                Some(at) => inputs.swap_remove(at).1.typed(*ty),
                None if module.clock == Some(id) => self.clock(),
                None if module.reset == Some(id) => self.reset(),
                None => {
                    assert!(*role == Role::Output, "the input `{name}` of `{}` is not connected", module.name);
                    let wire = self.declare_wire(&format!("{hint}_{name}"), *ty);
                    outputs.push((name.clone(), wire.clone()));
                    wire
                }
            });
        }
        assert!(inputs.is_empty(), "`{}` has no port `{}`", module.name, inputs[0].0);
        // Verilator objects to an instance that is named like a signal inside it.
        let name = std::iter::repeat_with(|| self.names.fresh(&format!("u_{hint}")))
            .find(|name| !module.names.is_taken(name))
            .expect("names never run out");
        self.cell(name, module, connections);
        Outputs(outputs)
    }

    /// An instance of exactly this name, with an expression for each port in order.
    pub fn cell(&mut self, name: String, module: &Arc<Module>, connections: Vec<Expr>) {
        self.items.push(Item::Instance { name, module: module.clone(), connections });
    }
}
