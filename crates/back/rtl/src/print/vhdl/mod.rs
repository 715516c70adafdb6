//! VHDL-2008.

mod expression;

use itertools::Itertools;

use self::expression::{Expressions, Kind, hexadecimal};
use super::hierarchy::Hierarchy;
use super::layout::{Page, Phrase, column_width};
use crate::module::{Item, Role, Setting, Signal};
use crate::statement::Action;
use crate::{Expr, Memory, Module, SignalId, Statement, Storage};

/// What expressions need, and the IEEE's packages lack.
const FUNCTIONS: &str = include_str!("functions.vhd");
const LIBRARIES: [&str; 3] = ["library ieee;", "use ieee.std_logic_1164.all;", "use ieee.numeric_std.all;"];

pub fn file<'a>(hierarchy: &Hierarchy, modules: impl Iterator<Item = &'a Module>, banner: &str) -> String {
    let mut page = Page::new("--");
    page.comment(banner);
    let modules = modules.collect_vec();
    let is_models = modules.iter().all(|module| module.primitive.is_some());
    let package = format!("{}_{}_pkg", hierarchy.top.name, if is_models { "models" } else { "logic" });
    print_package(&mut page, &package);
    for module in modules {
        page.gap();
        LIBRARIES.into_iter().for_each(|line| page.line(line));
        page.line(format!("use work.{package}.all;"));
        page.gap();
        let printer = &mut Printer { page: &mut page, hierarchy, module, expressions: expressions(hierarchy, module) };
        printer.entity();
        printer.architecture();
    }
    page.text
}

fn expressions<'a>(hierarchy: &Hierarchy, module: &'a Module) -> Expressions<'a> {
    Expressions { module, is_public: module.primitive.is_some() || std::ptr::eq(module, hierarchy.top) }
}

fn print_package(page: &mut Page, name: &str) {
    page.gap();
    LIBRARIES.into_iter().for_each(|line| page.line(line));
    page.gap();
    page.line(format!("package {name} is"));
    let headings = FUNCTIONS.lines().filter_map(|line| line.strip_suffix(" is"));
    headings.for_each(|heading| page.line(format!("    {heading};")));
    ["ram_style", "rom_style", "keep_hierarchy"]
        .iter()
        .for_each(|name| page.line(format!("    attribute {name} : string;")));
    page.line("end package;");
    page.gap();
    page.line(format!("package body {name} is"));
    FUNCTIONS.lines().for_each(|line| page.line(format!("    {line}")));
    page.line("end package body;");
}

struct Printer<'a> {
    page: &'a mut Page,
    hierarchy: &'a Hierarchy<'a>,
    module: &'a Module,
    expressions: Expressions<'a>,
}

impl Printer<'_> {
    fn indented(&mut self, print: impl FnOnce(&mut Self)) {
        self.page.depth += 1;
        print(self);
        self.page.depth -= 1;
    }

    fn entity(&mut self) {
        self.page.comment(&self.module.description);
        self.page.line(format!("entity {} is", self.hierarchy.name(self.module)));
        self.indented(|printer| printer.interface(printer.module));
        self.page.line("end entity;");
        self.page.gap();
    }

    /// The generics and ports of an entity or a component.
    fn interface(&mut self, module: &Module) {
        let generics = module.primitive.iter().flatten().map(|(name, value)| {
            let kind = if value.width() == 1 { Kind::Logic } else { Kind::Vector };
            (format!("{name} : {}", subtype(kind, value.width())), "")
        });
        let settings = module.settings.iter().map(|setting| (format!("{} : string", setting.name), ""));
        self.clause("generic", generics.chain(settings).collect());
        let ports = module.ports.iter().map(|id| &module.signals[id.0]).collect_vec();
        let (expressions, width) =
            (expressions(self.hierarchy, module), column_width(ports.iter().map(|port| port.name.len())));
        let ports = ports.iter().map(|port| {
            let mode = if port.role == Role::Input { "in " } else { "out" };
            let subtype = subtype(expressions.declared(port), port.ty.width);
            (format!("{:width$} : {mode} {subtype}", port.name), port.note.as_str())
        });
        self.clause("port", ports.collect());
    }

    fn clause(&mut self, keyword: &str, lines: Vec<(String, &str)>) {
        if lines.is_empty() {
            return;
        }
        self.page.line(format!("{keyword} ("));
        for (at, (line, note)) in lines.iter().enumerate() {
            self.page.noted(format!("    {line}{}", if at + 1 < lines.len() { ";" } else { "" }), note);
        }
        self.page.line(");");
    }

    fn architecture(&mut self) {
        self.page.line(format!("architecture rtl of {} is", self.hierarchy.name(self.module)));
        self.indented(Self::declarations);
        self.page.line("begin");
        self.indented(Self::statements);
        self.page.line("end architecture;");
    }

    fn declarations(&mut self) {
        let module = self.module;
        if module.keeps_hierarchy {
            self.page.line(r#"attribute keep_hierarchy of rtl : architecture is "yes";"#);
        }
        let primitives = module.items.iter().filter_map(|item| match item {
            Item::Instance { module, .. } if module.primitive.is_some() => Some(module),
            _ => None,
        });
        for primitive in primitives.unique_by(|primitive| &primitive.name) {
            self.page.line(format!("component {} is", primitive.name));
            self.indented(|printer| printer.interface(primitive));
            self.page.line("end component;");
        }
        let signals = module.signals.iter().filter(|signal| matches!(signal.role, Role::Wire | Role::Register));
        let alike = |a: &&Signal, b: &&Signal| a.ty == b.ty && a.note.is_empty() && b.note.is_empty();
        for group in signals.collect_vec().chunk_by(alike) {
            let names = Phrase::filled(Phrase::commas(group.iter().map(|signal| signal.name.as_str().into())));
            let subtype = subtype(self.expressions.declared(group[0]), group[0].ty.width);
            self.page.noted(names.between("signal ", &format!(" : {subtype};")), &group[0].note);
        }
        let mut names = module.names.clone();
        for (index, memory) in module.memories.iter().enumerate() {
            self.memory(memory, &names.fresh(&format!("{}_type", memory.name)), module.writes(index));
        }
    }

    fn memory(&mut self, memory: &Memory, array: &str, is_written: bool) {
        let Memory { name, width, depth, storage, contents, notes } = memory;
        self.page.line(format!("type {array} is array (0 to {}) of unsigned({} downto 0);", depth - 1, width - 1));
        if contents.is_empty() {
            self.page.line(format!("signal {name} : {array};"));
        } else {
            self.page.line(format!("signal {name} : {array} := ("));
            for (address, word) in contents.iter().enumerate() {
                let comma = if address + 1 < *depth { "," } else { "" };
                let line = hexadecimal(word, *width).between(&format!("    {address} => "), comma);
                self.page.noted(line, notes.get(address).map_or("", String::as_str));
            }
            self.page.line(");");
        }
        let style = match storage {
            Storage::Block => "block",
            Storage::Logic => "logic",
        };
        let attribute = if is_written { "ram_style" } else { "rom_style" };
        self.page.line(format!("attribute {attribute} of {name} : signal is \"{style}\";"));
    }

    fn statements(&mut self) {
        let module = self.module;
        for (at, item) in module.items.iter().enumerate() {
            match item {
                Item::Comment(text) => {
                    if at > 0 {
                        self.page.gap();
                    }
                    self.page.comment(text);
                }
                Item::Declare(_, None) | Item::Memory(_) => {}
                Item::Declare(id, Some(value)) => self.assignment(&module.whole(*id), value),
                Item::Assign { target, value } => self.assignment(target, value),
                &Item::IsDefault(SignalId(id), at) => {
                    let (wire, Setting { name, default, .. }) = (&module.signals[id].name, &module.settings[at]);
                    self.page.line(format!("{wire} <= '1' when {name} = \"{default}\" else '0';"));
                }
                Item::Clocked(statements) => {
                    let clock = &module.signals[module.clock.expect("a clocked module has a clock").0].name;
                    self.page.line(format!("process ({clock}) begin"));
                    self.indented(|printer| {
                        printer.page.line(format!("if rising_edge({clock}) then"));
                        printer.sequence(statements);
                        printer.page.line("end if;");
                    });
                    self.page.line("end process;");
                }
                Item::Instance { name, module, connections } => self.instance(name, module, connections),
            }
        }
    }

    fn assignment(&mut self, target: &Expr, value: &Expr) {
        let (target, kind) = self.expressions.natural(target);
        self.page.line(Phrase::run([target, " <= ".into(), self.expressions.assigned(value, kind), ";".into()]));
    }

    fn sequence(&mut self, statements: &[Statement]) {
        self.indented(|printer| statements.iter().for_each(|statement| printer.statement(statement)));
    }

    fn statement(&mut self, Statement(action): &Statement) {
        match action {
            Action::Load { target, value } => self.assignment(target, value),
            Action::Write { memory, address, value } => {
                let (word, value) =
                    (self.expressions.word(*memory, address), self.expressions.assigned(value, Kind::Unsigned));
                self.page.line(Phrase::run([word, " <= ".into(), value, ";".into()]));
            }
            Action::If(branches) => {
                for (at, (condition, body)) in branches.iter().enumerate() {
                    self.page.line(match condition.as_constant() {
                        Some(_) => "else".into(),
                        None => self
                            .expressions
                            .condition(condition)
                            .between(if at > 0 { "elsif " } else { "if " }, " then"),
                    });
                    self.sequence(body);
                }
                self.page.line("end if;");
            }
        }
    }

    fn instance(&mut self, name: &str, module: &Module, connections: &[Expr]) {
        let inner = expressions(self.hierarchy, module);
        let association = |(port, value): (&SignalId, &Expr)| {
            let port = &module.signals[port.0];
            let (formal, kind) = (Phrase::from(port.name.as_str()), inner.declared(port));
            if port.role == Role::Input {
                return Phrase::run([formal, " => ".into(), self.expressions.value(value, kind)]);
            }
            let (actual, wanted) = self.expressions.natural(value);
            Phrase::run([kind.convert(formal, wanted), " => ".into(), actual])
        };
        let ports = Phrase::stacked(Phrase::commas(module.ports.iter().zip(connections).map(association)));
        let head = match &module.primitive {
            None => format!("entity work.{} ", self.hierarchy.name(module)).into(),
            Some(generics) if generics.is_empty() && module.settings.is_empty() => format!("{} ", module.name).into(),
            Some(generics) => {
                let generic = |(name, value): &(String, Expr)| {
                    let kind = if value.width() == 1 { Kind::Logic } else { Kind::Vector };
                    self.expressions.value(value, kind).between(&format!("{name} => "), "")
                };
                let settings =
                    module.settings.iter().map(|Setting { name, value, .. }| format!("{name} => \"{value}\"").into());
                let generics = Phrase::filled(Phrase::commas(generics.iter().map(generic).chain(settings)));
                generics.between(&format!("{} generic map (", module.name), ") ")
            }
        };
        self.page.line(Phrase::run([Phrase::between(head, &format!("{name} : "), "port map ("), ports, ");".into()]));
    }
}

fn subtype(kind: Kind, width: usize) -> String {
    if kind == Kind::Logic { kind.name().to_owned() } else { format!("{}({} downto 0)", kind.name(), width - 1) }
}
