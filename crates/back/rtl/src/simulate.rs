//! A two-state simulator that needs no compiler, so that tests can afford hundreds of designs.
//!
//! It is also the check of a module's wiring: it panics on a wire with no driver or two, and on a combinational loop.

use std::sync::Arc;

use fastrand::Rng;
use rustc_hash::FxHashMap;

use crate::expr::{Binary, Direction, Node, Unary};
use crate::module::{Item, Role};
use crate::statement::Action;
use crate::{Bits, Expr, Module, SignalId, Statement, Storage};

/// Registers and memories without contents start at random values.
pub struct Simulator<'a> {
    /// The top module's signals come first.
    names: FxHashMap<&'a str, usize>,
    values: Vec<Bits>,
    memories: Vec<Vec<Bits>>,
    /// Each after those that drive what it reads.
    assignments: Vec<Assignment>,
    /// The inputs of primitives that have several bits. One bit may depend on what the primitive makes of another, so
    /// these are repeated until they stay.
    feedback: Vec<Assignment>,
    processes: Vec<(Scope, &'a [Statement])>,
    /// Whether each memory is block RAM, whose word is undefined if it is read while it is written.
    is_block: Vec<bool>,
    is_settled: bool,
    rng: Rng,
}

/// Where an instance's signals and memories start among all.
#[derive(Clone, Copy, Default)]
struct Scope {
    signals: usize,
    memories: usize,
}

/// Bits of one of all the signals.
#[derive(Clone, Copy)]
struct Place {
    signal: usize,
    low: usize,
    width: usize,
    is_whole: bool,
}

struct Assignment {
    target: Place,
    scope: Scope,
    value: Expr,
}

/// What an edge changes.
#[derive(Default)]
struct Updates {
    loads: Vec<(usize, usize, usize, Bits)>,
    writes: Vec<(usize, usize, Bits)>,
    /// The loads that come straight from a memory, with that memory and address.
    reads: Vec<(usize, usize, usize)>,
}

impl<'a> Simulator<'a> {
    pub fn new(top: &'a Module, seed: u64) -> Self {
        let names = top.signals.iter().enumerate().map(|(at, signal)| (signal.name.as_str(), at)).collect();
        let (values, memories, assignments, feedback, processes, is_block) = Default::default();
        let rng = Rng::with_seed(seed);
        let mut simulator =
            Self { names, values, memories, assignments, feedback, processes, is_block, is_settled: false, rng };
        let mut signals = Vec::new();
        simulator.add(top, &mut signals);
        let inputs = top.signals.iter().enumerate().filter(|(_, signal)| signal.role == Role::Input);
        for (at, _) in inputs {
            (simulator.values[at], signals[at].1) = (Bits::ZERO, 0);
        }
        simulator.order(&signals);
        simulator
    }

    /// Adds an instance. `signals` gets each signal's name, and how many of its bits need an assignment.
    fn add(&mut self, module: &'a Module, signals: &mut Vec<(&'a str, usize)>) -> Scope {
        let scope = Scope { signals: self.values.len(), memories: self.memories.len() };
        for signal in &module.signals {
            self.values.push(random(&mut self.rng, signal.ty.width));
            signals.push((&signal.name, if signal.role == Role::Register { 0 } else { signal.ty.width }));
        }
        for memory in &module.memories {
            let word = |at| memory.contents.get(at).cloned().unwrap_or_else(|| random(&mut self.rng, memory.width));
            self.memories.push((0..memory.depth).map(word).collect());
            self.is_block.push(memory.storage == Storage::Block);
        }
        for (name, value) in module.primitive.iter().flatten() {
            if let Some(at) = module.signals.iter().position(|signal| signal.name == *name) {
                self.assign((module, scope), &module.whole(SignalId(at)), scope, value.clone());
            }
        }
        for item in &module.items {
            match item {
                Item::Comment(_) | Item::Declare(_, None) | Item::Memory(_) => {}
                Item::Declare(id, Some(value)) => {
                    self.assign((module, scope), &module.whole(*id), scope, value.clone())
                }
                Item::Assign { target, value } => self.assign((module, scope), target, scope, value.clone()),
                &Item::IsDefault(id, at) => {
                    let is_default = Expr::truth(module.settings[at].value == module.settings[at].default);
                    self.assign((module, scope), &module.whole(id), scope, is_default);
                }
                Item::Clocked(statements) => self.processes.push((scope, statements)),
                Item::Instance { module: inner, connections, .. } => {
                    self.connect((module, scope), inner, connections, signals)
                }
            }
        }
        scope
    }

    fn connect(
        &mut self,
        outer: (&Module, Scope),
        module: &'a Arc<Module>,
        connections: &'a [Expr],
        signals: &mut Vec<(&'a str, usize)>,
    ) {
        let inside = self.add(module, signals);
        for (&port, wire) in module.ports.iter().zip(connections) {
            match module.signals[port.0].role {
                Role::Input => self.assign((module, inside), &module.whole(port), outer.1, wire.clone()),
                _ => self.assign(outer, wire, inside, module.whole(port)),
            }
            if module.primitive.is_some() && module.signals[port.0].role == Role::Input && wire.width() > 1 {
                self.feedback.extend(self.assignments.pop());
                signals[inside.signals + port.0].1 = 0;
            }
        }
    }

    fn assign(&mut self, (module, at): (&Module, Scope), target: &Expr, scope: Scope, value: Expr) {
        let Node::Slice { signal, low } = target.node else { panic!("only a signal is driven") };
        let (width, whole) = (target.width(), module.signals[signal.0].ty.width);
        let target = Place { signal: at.signals + signal.0, low, width, is_whole: width == whole };
        self.assignments.push(Assignment { target, scope, value });
    }

    /// Sorts the assignments, by Kahn's algorithm.
    fn order(&mut self, signals: &[(&str, usize)]) {
        let (mut driven, mut drivers) = (vec![Bits::ZERO; signals.len()], vec![0; signals.len()]);
        for Assignment { target, .. } in &self.assignments {
            let bits = Bits::ones(target.width) << target.low;
            assert!((&driven[target.signal] & &bits).is_zero(), "`{}` has two drivers", signals[target.signal].0);
            driven[target.signal] |= bits;
            drivers[target.signal] += 1;
        }
        for ((name, width), driven) in signals.iter().zip(driven) {
            assert!(driven == Bits::ones(*width), "`{name}` is not driven as its kind must be");
        }
        let (mut readers, mut awaited) = (vec![Vec::new(); signals.len()], vec![0; self.assignments.len()]);
        for (at, assignment) in self.assignments.iter().enumerate() {
            for SignalId(read) in assignment.value.reads() {
                readers[assignment.scope.signals + read].push(at);
                awaited[at] += drivers[assignment.scope.signals + read];
            }
        }
        let mut ready: Vec<usize> = (0..awaited.len()).filter(|&at| awaited[at] == 0).collect();
        let mut unsorted: Vec<_> = std::mem::take(&mut self.assignments).into_iter().map(Some).collect();
        while let Some(assignment) = ready.pop().and_then(|at| unsorted[at].take()) {
            for &reader in &readers[assignment.target.signal] {
                awaited[reader] -= 1;
                ready.extend((awaited[reader] == 0).then_some(reader));
            }
            self.assignments.push(assignment);
        }
        if let Some(stuck) = unsorted.iter().flatten().next() {
            panic!("`{}` depends on a combinational loop", signals[stuck.target.signal].0);
        }
    }

    /// Drives an input of the top module.
    pub fn set(&mut self, input: &str, value: impl Into<Bits>) {
        self.values[self.names[input]] = value.into();
        self.is_settled = false;
    }

    /// The present value of any signal of the top module.
    pub fn get(&mut self, signal: &str) -> &Bits {
        self.settle();
        &self.values[self.names[signal]]
    }

    pub fn is_high(&mut self, signal: &str) -> bool {
        self.get(signal).is_one()
    }

    /// One cycle with `rst` high.
    pub fn reset(&mut self) {
        self.set("rst", true);
        self.tick();
        self.set("rst", false);
    }

    /// A rising edge of the clock.
    pub fn tick(&mut self) {
        self.settle();
        let mut updates = Updates::default();
        self.processes.iter().for_each(|&(scope, statements)| self.run(scope, statements, &mut updates));
        for (load, memory, address) in updates.reads {
            if self.is_block[memory] && updates.writes.iter().any(|write| (write.0, write.1) == (memory, address)) {
                updates.loads[load].3 = random(&mut self.rng, updates.loads[load].2);
            }
        }
        for (signal, low, width, value) in updates.loads {
            insert(&mut self.values[signal], low, width, value);
        }
        for (memory, address, value) in updates.writes {
            if let Some(word) = self.memories[memory].get_mut(address) {
                *word = value;
            }
        }
        self.is_settled = false;
    }

    fn settle(&mut self) {
        if std::mem::replace(&mut self.is_settled, true) {
            return;
        }
        for _ in 0..=self.assignments.len() {
            for Assignment { target, scope, value } in &self.assignments {
                let value = self.evaluate(*scope, value);
                match target.is_whole {
                    true => self.values[target.signal] = value,
                    false => insert(&mut self.values[target.signal], target.low, target.width, value),
                }
            }
            let mut is_steady = true;
            for Assignment { target, scope, value } in &self.feedback {
                let value = self.evaluate(*scope, value);
                is_steady &= std::mem::replace(&mut self.values[target.signal], value) == self.values[target.signal];
            }
            if is_steady {
                return;
            }
        }
        panic!("a loop through a primitive does not settle");
    }

    fn run(&self, scope: Scope, statements: &[Statement], updates: &mut Updates) {
        for Statement(action) in statements {
            match action {
                Action::Load { target, value } => {
                    let Node::Slice { signal, low } = target.node else { unreachable!("only a register is loaded") };
                    if let Node::Read { memory, address } = &value.node {
                        updates.reads.push((updates.loads.len(), scope.memories + memory, self.index(scope, address)));
                    }
                    updates.loads.push((scope.signals + signal.0, low, target.width(), self.evaluate(scope, value)));
                }
                Action::Write { memory, address, value } => {
                    updates.writes.push((
                        scope.memories + memory,
                        self.index(scope, address),
                        self.evaluate(scope, value),
                    ));
                }
                Action::If(branches) => {
                    if let Some((_, body)) = branches.iter().find(|(test, _)| self.evaluate(scope, test).is_one()) {
                        self.run(scope, body, updates);
                    }
                }
            }
        }
    }

    fn index(&self, scope: Scope, expr: &Expr) -> usize {
        usize::try_from(self.evaluate(scope, expr)).expect("an index is narrow")
    }

    fn evaluate(&self, scope: Scope, expr: &Expr) -> Bits {
        let (ty, bits) = (expr.ty, |operand| self.evaluate(scope, operand));
        let number = |operand| Expr::ty(operand).value_of(&bits(operand));
        match &expr.node {
            Node::Constant(bits) => bits.clone(),
            Node::Slice { signal, low } => extract(&self.values[scope.signals + signal.0], *low, ty.width),
            Node::Pick { signal, index } => {
                extract(&self.values[scope.signals + signal.0], self.index(scope, index), 1)
            }
            Node::Read { memory, address } => {
                let words = &self.memories[scope.memories + memory];
                words.get(self.index(scope, address)).cloned().unwrap_or_else(|| Bits::ones(ty.width))
            }
            Node::Concat(parts) => parts.iter().rev().fold(Bits::ZERO, |high, part| high << part.width() | bits(part)),
            Node::Unary(operator, operand) => match operator {
                Unary::Not => bits(operand) ^ Bits::ones(ty.width),
                Unary::Negate => ty.bits_of(&-number(operand)),
                Unary::All => (bits(operand) == Bits::ones(operand.width())).into(),
                Unary::Any => (!bits(operand).is_zero()).into(),
                Unary::Repeat => bits(operand) * Bits::ones(ty.width),
                Unary::Extend => ty.bits_of(&number(operand)),
                Unary::Cast => bits(operand),
            },
            // Most of a circuit is gates, which need no sign and no mask.
            Node::Binary(Binary::And, pair) => bits(&pair[0]) & bits(&pair[1]),
            Node::Binary(Binary::Or, pair) => bits(&pair[0]) | bits(&pair[1]),
            Node::Binary(Binary::Xor, pair) => bits(&pair[0]) ^ bits(&pair[1]),
            Node::Binary(operator, pair) => ty.bits_of(&operator.apply(bits(&pair[0]).into(), bits(&pair[1]).into())),
            Node::Compare(relation, pair) => relation.holds(&number(&pair[0]), &number(&pair[1])).into(),
            Node::Shift(Direction::Left, pair) => ty.bits_of(&(number(&pair[0]) << self.index(scope, &pair[1]))),
            Node::Shift(Direction::Right, pair) => ty.bits_of(&(number(&pair[0]) >> self.index(scope, &pair[1]))),
            Node::Select(three) => bits(if bits(&three[0]).is_one() { &three[1] } else { &three[2] }),
        }
    }
}

fn extract(bits: &Bits, low: usize, width: usize) -> Bits {
    if width == 1 { dashu_int::ops::BitTest::bit(bits, low).into() } else { (bits >> low) & Bits::ones(width) }
}

fn insert(bits: &mut Bits, low: usize, width: usize, value: Bits) {
    *bits ^= (extract(bits, low, width) ^ value) << low;
}

fn random(rng: &mut Rng, width: usize) -> Bits {
    let bytes: Vec<u8> = (0..width.div_ceil(8)).map(|_| rng.u8(..)).collect();
    Bits::from_le_bytes(&bytes) & Bits::ones(width)
}
