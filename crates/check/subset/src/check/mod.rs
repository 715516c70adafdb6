//! Elaborates each module, with each set of parameters that it is given.

mod blocks;
mod connections;
mod procedure;
mod scope;
mod value;
mod wiring;

use std::rc::Rc;

use rustc_hash::FxHashMap;

use self::connections::{Overrides, check_names, connect, constant, overrides};
use self::procedure::Steps;
use self::scope::{Access, Bounds, Scope, Symbol};
use self::wiring::{Port, Role, Wiring};
use crate::syntax::{Assignment, Declaration, Direction, Expr, Instance, Item, Module, Name};
use crate::{Result, Widths, refuse};

const DEEPEST_INSTANCE: usize = 64;

pub fn modules<'t>(modules: &[Module<'t>], models: &[Module<'t>]) -> Result<Widths<'t>> {
    let mut library = Library::default();
    for module in models.iter().chain(modules) {
        if library.modules.insert(module.name.text, module).is_some() {
            return refuse(module.name.line, format!("the module `{}` is defined twice", module.name.text));
        }
    }
    let mut steps = Steps::default();
    for model in models {
        library.add_primitive(&mut steps, model)?;
    }
    modules.iter().try_for_each(|module| library.ports(&mut steps, module, Vec::new()).map(drop))?;
    let declared = modules.iter().flat_map(|module| module.items.iter().map(move |item| (module.name.text, item)));
    let names = declared.flat_map(|(module, item)| {
        let names = if let Item::Declaration(declaration) = item { declaration.names.as_slice() } else { &[] };
        names.iter().map(move |declared| (module, declared.name.text))
    });
    Ok(names.filter_map(|key| Some((key, *library.widths.get(&key)?))).collect())
}

#[derive(Default)]
struct Library<'a> {
    modules: FxHashMap<&'a str, &'a Module<'a>>,
    primitives: FxHashMap<&'a str, Rc<[Port<'a>]>>,
    done: FxHashMap<(&'a str, Overrides<'a>), Rc<[Port<'a>]>>,
    widths: Widths<'a>,
    depth: usize,
}

impl<'a> Library<'a> {
    /// A primitive has the same ports whatever its parameters. One of its output bits may feed the logic of another,
    /// as in a carry cell, so loops are followed only through those with one.
    fn add_primitive(&mut self, steps: &mut Steps, model: &'a Module) -> Result<()> {
        let mut ports = self.ports(steps, model, Vec::new())?.to_vec();
        let outputs = ports.iter_mut().filter(|port| port.direction == Direction::Output).collect::<Vec<_>>();
        if outputs.iter().map(|port| port.bits).sum::<u64>() > 1 {
            outputs.into_iter().for_each(|port| port.inputs = 0);
        }
        self.primitives.insert(model.name.text, ports.into());
        Ok(())
    }

    fn ports(&mut self, steps: &mut Steps, module: &'a Module, overrides: Overrides<'a>) -> Result<Rc<[Port<'a>]>> {
        let key = (module.name.text, overrides);
        if let Some(ports) = self.primitives.get(key.0).or_else(|| self.done.get(&key)) {
            return Ok(ports.clone());
        }
        if self.depth == DEEPEST_INSTANCE {
            return refuse(module.name.line, format!("modules are nested more than {DEEPEST_INSTANCE} deep"));
        }
        self.depth += 1;
        let mut scope = Scope { signals: Vec::new(), levels: vec![FxHashMap::default()] };
        let mut elaboration = Elaboration { library: self, wiring: Wiring::default() };
        elaboration.items(steps, &mut scope, &module.items, &key.1)?;
        let ports: Rc<[Port]> = elaboration.wiring.finish(&scope, &module.ports)?.into();
        self.depth -= 1;
        if key.1.is_empty() {
            let plain = scope.signals.iter().rev().filter(|signal| signal.shape.words.is_none());
            self.widths.extend(plain.map(|signal| ((key.0, signal.name.text), signal.shape.width())));
        }
        self.done.insert(key, ports.clone());
        Ok(ports)
    }
}

/// One module, as far as it has been read.
struct Elaboration<'a, 'l> {
    library: &'l mut Library<'a>,
    wiring: Wiring,
}

impl<'a> Elaboration<'a, '_> {
    fn items(
        &mut self,
        steps: &mut Steps,
        scope: &mut Scope<'a>,
        items: &'a [Item],
        overrides: &Overrides,
    ) -> Result<()> {
        items.iter().try_for_each(|item| declare(steps, scope, item, overrides))?;
        items.iter().try_for_each(|item| self.item(steps, scope, item))
    }

    fn generated(&mut self, steps: &mut Steps, scope: &mut Scope<'a>, items: &'a [Item]) -> Result<()> {
        scope.levels.push(FxHashMap::default());
        self.items(steps, scope, items, &Vec::new())?;
        scope.levels.pop();
        Ok(())
    }

    fn item(&mut self, steps: &mut Steps, scope: &mut Scope<'a>, item: &'a Item) -> Result<()> {
        match item {
            Item::Parameter { .. } | Item::Genvar(_) | Item::Function(_) => Ok(()),
            Item::Declaration(declaration) => declaration.names.iter().try_for_each(|declared| {
                declared.value.as_ref().map_or(Ok(()), |value| self.declared_value(scope, declared.name, value))
            }),
            Item::Assign(Assignment { line, target, value }) => {
                let mut reads = Vec::new();
                scope.evaluate(value, *line, &mut reads)?;
                self.drive(scope, *line, target, reads).map(drop)
            }
            Item::Always { line, trigger, body } => {
                blocks::always(steps, scope, &mut self.wiring, *line, trigger, body)
            }
            Item::Initial { line, body } => blocks::initial(steps, scope, &mut self.wiring, *line, body),
            Item::Instance(instance) => self.instance(steps, scope, instance),
            Item::For(header, body) => steps.unroll(scope, header, |steps, scope| self.generated(steps, scope, body)),
            Item::If(line, condition, [then, otherwise]) => {
                let taken = if scope.constant(condition, *line)? != 0 { then } else { otherwise };
                self.generated(steps, scope, taken)
            }
        }
    }

    /// `wire w = value` drives, and `reg r = value` initialises.
    fn declared_value(&mut self, scope: &Scope, name: Name, value: &Expr) -> Result<()> {
        let (whole, mut reads) = (scope.whole(name)?, Vec::new());
        let is_constant = scope.evaluate(value, name.line, &mut reads)?.is_constant;
        match scope.signals[whole.signal].is_variable() {
            false => self.wiring.add(scope, reads, &[whole], false),
            true if is_constant => self.wiring.initialise(scope, vec![whole]),
            true => refuse(name.line, format!("the initial value of `{}` must be a constant", name.text)),
        }
    }

    /// Drives wires from logic that reads `reads`, and gives their width.
    fn drive(&mut self, scope: &Scope, line: u32, target: &Expr, reads: Vec<Access>) -> Result<u64> {
        let mut writes = Vec::new();
        let width = scope.target(target, line, &mut Vec::new(), &mut writes)?;
        for (at, write) in writes.iter().enumerate() {
            let name = scope.name_of(write);
            let overlaps = |other: &Access| {
                other.addresses.start.max(write.addresses.start) < other.addresses.end.min(write.addresses.end)
            };
            if !write.is_fixed || scope.signals[write.signal].is_variable() {
                return refuse(line, format!("`{name}` must be a wire, with constant indices, to be driven here"));
            } else if writes[..at].iter().any(overlaps) {
                return refuse(line, format!("`{name}` has a second driver here"));
            }
        }
        self.wiring.add(scope, reads, &writes, false).map(|()| width)
    }

    fn instance(&mut self, steps: &mut Steps, scope: &Scope, instance: &Instance) -> Result<()> {
        let Name { text: name, line } = instance.module;
        let Some(&module) = self.library.modules.get(name) else {
            return refuse(line, format!("the module `{name}` is not in this file"));
        };
        let ports = self.library.ports(steps, module, overrides(scope, module, instance)?)?;
        let connected = || ports.iter().zip(connect(ports.iter().map(|port| port.name), &instance.ports));
        check_names(ports.iter().map(|port| port.name), &instance.ports, instance.module)?;
        let unequal = |port: &Port, bits: u64| {
            let Port { name, bits: wanted, .. } = port;
            refuse(
                line,
                format!("the port `{name}` is {wanted} wide and its connection {bits}; tools extend it differently"),
            )
        };
        let mut inputs: Vec<(u128, Access)> = Vec::new();
        for (port, value) in connected().filter(|(port, _)| port.direction == Direction::Input) {
            let mut reads = Vec::new();
            match value.map(|value| scope.evaluate(value, line, &mut reads)).transpose()? {
                Some(value) if value.bits != port.bits && value.known().is_none_or(|known| known < 0) => {
                    return unequal(port, value.bits);
                }
                None if port.role != Role::Unused => {
                    return refuse(line, format!("the input `{}` is not connected", port.name));
                }
                Some(_) | None => {}
            }
            match (port.role, value) {
                (Role::Unused | Role::Data, _) => {}
                (role, Some(Expr::Select(edge, _))) => self.wiring.add_edge(scope, *edge, role)?,
                _ => {
                    return refuse(
                        line,
                        format!("the edge of `{}` races with data; connect it to an input", port.name),
                    );
                }
            }
            if matches!(port.role, Role::Data | Role::AsynchronousReset) {
                inputs.extend(reads.into_iter().map(|read| (port.inputs, read)));
            }
        }
        for (port, target) in connected().filter(|(port, _)| port.direction == Direction::Output) {
            let reads = inputs.iter().filter(|(bit, _)| port.inputs & bit != 0).map(|(_, read)| read.clone()).collect();
            match target.map(|target| self.drive(scope, line, target, reads)).transpose()? {
                Some(bits) if bits != port.bits => return unequal(port, bits),
                Some(_) | None => {}
            }
        }
        self.wiring.add(scope, inputs.into_iter().map(|(_, read)| read).collect(), &[], true)
    }
}

/// Names may be used before their declarations, so these go first.
fn declare<'a>(steps: &mut Steps, scope: &mut Scope<'a>, item: &Item<'a>, overrides: &Overrides) -> Result<()> {
    match item {
        Item::Declaration(declaration) => declaration.names.iter().try_for_each(|declared| {
            // Above its declaration, some tools take a name for the outer one.
            if scope.levels.len() > 1 && scope.find(declared.name).is_ok() {
                return refuse(declared.name.line, format!("`{}` hides another declaration", declared.name.text));
            }
            scope.declare(declaration, declared)
        }),
        Item::Parameter { declaration, .. } => declare_parameters(scope, declaration, overrides),
        Item::Genvar(name) => scope.define(*name, Symbol::Genvar),
        Item::Function(function) => blocks::function(steps, scope, function),
        Item::Assign(_)
        | Item::Always { .. }
        | Item::Initial { .. }
        | Item::Instance(_)
        | Item::For(..)
        | Item::If(..) => Ok(()),
    }
}

fn declare_parameters<'a>(scope: &mut Scope<'a>, declaration: &Declaration<'a>, overrides: &Overrides) -> Result<()> {
    for declared in &declaration.names {
        let (name, shape) = (declared.name, scope.shape(declaration, declared)?);
        let default = constant(scope, declared.value.as_deref(), name.line)?;
        let value = overrides.iter().find(|(other, _)| *other == name.text).map_or(default, |&(_, value)| value);
        let (bits, is_signed) = match shape.bits {
            Some(_) => (shape.width(), shape.is_signed),
            None => (value.bits, shape.is_signed || value.is_signed),
        };
        scope
            .define(name, Symbol::Constant(value.cast(bits, is_signed), shape.bits.or(Some(Bounds::of_width(bits)))))?;
    }
    Ok(())
}
