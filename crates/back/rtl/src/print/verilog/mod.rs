//! Verilog-2005.

mod expression;

use itertools::Itertools;

use self::expression::{Expressions, hexadecimal};
use super::hierarchy::Hierarchy;
use super::layout::{Page, Phrase, column_width};
use crate::module::{Item, Role, Setting, Signal};
use crate::statement::Action;
use crate::{Expr, Memory, Module, SignalId, Statement, Storage};

/// One file holds many modules, names are the user's, and a port or a wide wire need not be read in full.
const LINT_WAIVERS: [&str; 3] = ["DECLFILENAME", "SYMRSVDWORD", "UNUSED"];
/// A wide port of a carry chain may feed itself from one bit to another, and texts of different lengths are compared.
const PRIMITIVE_WAIVERS: [&str; 2] = ["UNOPTFLAT", "WIDTH"];

pub fn file<'a>(hierarchy: &Hierarchy, modules: impl Iterator<Item = &'a Module>, banner: &str) -> String {
    let mut page = Page::new("//");
    page.comment(banner);
    page.gap();
    page.line("`default_nettype none");
    page.line("/* verilator lint_save */");
    let has_primitives = hierarchy.modules().any(|module| module.primitive.is_some());
    LINT_WAIVERS
        .iter()
        .chain(PRIMITIVE_WAIVERS.iter().filter(|_| has_primitives))
        .for_each(|waiver| page.line(format!("/* verilator lint_off {waiver} */")));
    for module in modules {
        page.gap();
        Printer { page: &mut page, hierarchy, module, expressions: Expressions(module) }.module();
    }
    page.gap();
    page.line("/* verilator lint_restore */");
    page.line("`default_nettype wire");
    page.text
}

struct Printer<'a> {
    page: &'a mut Page,
    hierarchy: &'a Hierarchy<'a>,
    module: &'a Module,
    expressions: Expressions<'a>,
}

impl Printer<'_> {
    fn module(&mut self) {
        let module = self.module;
        self.page.comment(&module.description);
        if module.keeps_hierarchy {
            self.page.line("(* keep_hierarchy *)");
        }
        let parameters = parameters(
            module,
            |name, value| format!("parameter [{}:0] {name} = 0", value.width() - 1).into(),
            |Setting { name, default, .. }| format!("parameter {name} = \"{default}\""),
        );
        self.page.line(parameters.between(&format!("module {} ", self.hierarchy.name(module)), "("));
        self.page.depth += 1;
        self.ports();
        self.page.depth -= 1;
        self.page.line(");");
        self.page.depth += 1;
        let same_run = |a: &Item, b: &Item| matches!((a, b), (Item::Declare(..), Item::Declare(..)));
        for (at, run) in module.items.chunk_by(same_run).enumerate() {
            match &run[0] {
                Item::Comment(text) => {
                    if at > 0 {
                        self.page.gap();
                    }
                    self.page.comment(text);
                }
                Item::Declare(..) => self.declarations(run),
                Item::Memory(index) => self.memory(*index, &module.memories[*index]),
                Item::Assign { target, value } => {
                    let (target, value) = (self.expressions.value(target), self.expressions.assigned(value));
                    self.page.line(Phrase::run([target.between("assign ", " = "), value, ";".into()]));
                }
                &Item::IsDefault(SignalId(id), at) => {
                    let Setting { name, default, .. } = &module.settings[at];
                    self.page.line(format!("assign {} = {name} == \"{default}\";", module.signals[id].name));
                }
                Item::Clocked(statements) => {
                    let clock = &module.signals[module.clock.expect("a clocked module has a clock").0].name;
                    self.body(format!("always @(posedge {clock})").into(), statements, true);
                }
                Item::Instance { name, module, connections } => self.instance(name, module, connections),
            }
        }
        self.page.depth -= 1;
        self.page.line("endmodule");
    }

    fn ports(&mut self) {
        let ports = self.module.ports.iter().map(|id| &self.module.signals[id.0]).collect_vec();
        let kind_width = column_width(ports.iter().map(|port| kind(port).len()));
        let name_width = column_width(ports.iter().map(|port| port.name.len() + 1));
        for (at, port) in ports.iter().enumerate() {
            let name = if at + 1 < ports.len() { format!("{},", port.name) } else { port.name.clone() };
            self.page.noted(format!("{:kind_width$} {name:name_width$}", kind(port)), &port.note);
        }
    }

    /// Declarations in columns. Bare ones of one kind share their lines.
    fn declarations(&mut self, run: &[Item]) {
        let declared = run.iter().filter_map(|item| match item {
            Item::Declare(SignalId(id), value) => Some((&self.module.signals[*id], value.as_ref())),
            _ => None,
        });
        let declared = declared.collect_vec();
        let is_bare = |(signal, value): &(&Signal, Option<&Expr>)| value.is_none() && signal.note.is_empty();
        let alike = |a: &_, b: &_| is_bare(a) && is_bare(b) && (a.0.role, a.0.ty) == (b.0.role, b.0.ty);
        let kind_width = column_width(declared.chunk_by(alike).map(|group| kind(group[0].0).len()));
        let name_width =
            column_width(declared.iter().filter(|(_, value)| value.is_some()).map(|(signal, _)| signal.name.len()));
        for group in declared.chunk_by(alike) {
            let (signal, value) = group[0];
            let rest = match value {
                Some(value) => self.expressions.assigned(value).between(&format!("{:name_width$} = ", signal.name), ""),
                None => Phrase::filled(Phrase::commas(group.iter().map(|(signal, _)| signal.name.as_str().into()))),
            };
            self.page.noted(rest.between(&format!("{:kind_width$} ", kind(signal)), ";"), &signal.note);
        }
    }

    fn memory(&mut self, index: usize, memory: &Memory) {
        let Memory { name, width, depth, storage, contents, notes } = memory;
        let attributes = match (self.module.writes(index), storage) {
            (true, Storage::Block) => r#"ram_style = "block", no_rw_check"#,
            (true, Storage::Logic) => r#"ram_style = "logic""#,
            (false, Storage::Block) => r#"rom_style = "block""#,
            (false, Storage::Logic) => r#"rom_style = "logic""#,
        };
        self.page.line(format!("(* {attributes} *) reg [{}:0] {name} [0:{}];", width - 1, depth - 1));
        // One `initial` for each word, since Yosys takes a long block in quadratic time.
        for (address, word) in contents.iter().enumerate() {
            let line = hexadecimal(word, *width).between(&format!("initial {name}[{address}] = "), ";");
            self.page.noted(line, notes.get(address).map_or("", String::as_str));
        }
    }

    /// Statements after their `always`, `if` or `else`. `is_last` says that no `else` follows.
    fn body(&mut self, head: Phrase, statements: &[Statement], is_last: bool) -> bool {
        if let [Statement(action)] = statements
            && let Some(simple) = self.simple(action)
        {
            self.page.line(Phrase::filled(vec![head, simple]));
            return false;
        }
        self.page.line(head.between("", " begin"));
        self.page.depth += 1;
        statements.iter().for_each(|statement| self.statement(statement));
        self.page.depth -= 1;
        if is_last {
            self.page.line("end");
        }
        !is_last
    }

    fn simple(&self, action: &Action) -> Option<Phrase> {
        let (target, value) = match action {
            Action::Load { target, value } => (self.expressions.value(target), value),
            Action::Write { memory, address, value } => (self.expressions.word(*memory, address), value),
            Action::If(_) => return None,
        };
        Some(Phrase::run([target, " <= ".into(), self.expressions.assigned(value), ";".into()]))
    }

    fn statement(&mut self, Statement(action): &Statement) {
        let Action::If(branches) = action else {
            let simple = self.simple(action).expect("only an `if` has parts");
            return self.page.line(simple);
        };
        let mut is_open = false;
        for (at, (condition, body)) in branches.iter().enumerate() {
            let lead = [if is_open { "end " } else { "" }, if at > 0 { "else" } else { "" }].concat();
            let head = match condition.as_constant() {
                Some(_) => lead.into(),
                None => self.expressions.value(condition).between(format!("{lead} if (").trim_start(), ")"),
            };
            is_open = self.body(head, body, at + 1 == branches.len());
        }
    }

    fn instance(&mut self, name: &str, module: &Module, connections: &[Expr]) {
        let connection = |(port, value): (&SignalId, &Expr)| {
            self.expressions.value(value).between(&format!(".{}(", module.signals[port.0].name), ")")
        };
        let connections = Phrase::stacked(Phrase::commas(module.ports.iter().zip(connections).map(connection)));
        let parameters = parameters(
            module,
            |name, value| self.expressions.value(value).between(&format!(".{name}("), ")"),
            |Setting { name, value, .. }| format!(".{name}(\"{value}\")"),
        );
        let head = parameters.between(&format!("{} ", self.hierarchy.name(module)), &format!("{name} ("));
        self.page.line(Phrase::run([head, connections, ");".into()]));
    }
}

/// `#(...) `, if the module is a primitive with parameters.
fn parameters(module: &Module, number: impl Fn(&str, &Expr) -> Phrase, text: impl Fn(&Setting) -> String) -> Phrase {
    let numbers = module.primitive.iter().flatten().map(|(name, value)| number(name, value));
    let parameters = Phrase::commas(numbers.chain(module.settings.iter().map(|setting| text(setting).into())));
    if parameters.is_empty() { "".into() } else { Phrase::filled(parameters).between("#(", ") ") }
}

/// What stands before a signal's name where it is declared.
fn kind(signal: &Signal) -> String {
    let role = match signal.role {
        Role::Input => "input  wire",
        Role::Output => "output wire",
        Role::Wire => "wire",
        Role::Register => "reg",
        Role::Parameter => "parameter",
    };
    let sign = if signal.ty.is_signed { " signed" } else { "" };
    if signal.ty.width > 1 { format!("{role}{sign} [{}:0]", signal.ty.width - 1) } else { format!("{role}{sign}") }
}
