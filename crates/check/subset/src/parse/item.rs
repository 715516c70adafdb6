//! Modules, and what stands directly inside them.

use super::Parser;
use crate::Result;
use crate::syntax::{Assignment, Connection, Declaration, Declared, Direction, Function, Instance, Item, Kind, Module};

impl<'a> Parser<'a> {
    pub(super) fn module(&mut self) -> Result<Module<'a>> {
        self.attributes()?;
        self.expect("module")?;
        let (name, mut ports, mut items) = (self.name()?, Vec::new(), Vec::new());
        if self.accept("#")? {
            self.expect("(")?;
            let parameters = self.header_declarations(&["parameter"])?.into_iter().map(Box::new);
            items.extend(parameters.map(|declaration| Item::Parameter { declaration, is_local: false }));
            self.expect(")")?;
        }
        if self.accept("(")? && !self.accept(")")? {
            if self.at_name() {
                ports = self.list(Self::name)?;
            } else {
                for declaration in self.header_declarations(&["input", "output"])? {
                    ports.extend(declaration.names.iter().map(|declared| declared.name));
                    items.push(Item::Declaration(Box::new(declaration)));
                }
            }
            self.expect(")")?;
        }
        self.expect(";")?;
        while !self.accept("endmodule")? {
            self.item(&mut items)?;
        }
        Ok(Module { name, ports, items })
    }

    fn item(&mut self, items: &mut Vec<Item<'a>>) -> Result<()> {
        self.attributes()?;
        let (word, line) = (self.next.text, self.next.line);
        match word {
            "generate" | "endgenerate" | ";" => drop(self.advance()?),
            "input" | "output" | "wire" | "reg" | "integer" => {
                items.push(Item::Declaration(self.declaration()?.into()))
            }
            "parameter" | "localparam" => {
                items.push(Item::Parameter { declaration: self.declaration()?.into(), is_local: word == "localparam" })
            }
            "genvar" => items.extend(self.after_keyword(Self::name)?.into_iter().map(Item::Genvar)),
            "assign" => items.extend(self.after_keyword(Self::continuous_assignment)?.into_iter().map(Item::Assign)),
            "always" => {
                self.advance()?;
                items.push(Item::Always { line, trigger: self.trigger()?, body: self.statement()?.into() });
            }
            "initial" => {
                self.advance()?;
                items.push(Item::Initial { line, body: self.statement()?.into() });
            }
            "function" => items.push(Item::Function(self.function()?.into())),
            "for" => items.push(Item::For(self.loop_header()?, self.generated()?)),
            "if" => {
                self.advance()?;
                let (condition, then) = (self.parenthesised()?, self.generated()?);
                let otherwise = if self.accept("else")? { self.generated()? } else { Vec::new() };
                items.push(Item::If(line, condition, [then, otherwise]));
            }
            _ if self.at_name() => items.push(Item::Instance(self.instance()?)),
            _ => return self.unexpected("a declaration, `assign`, `always` or an instance"),
        }
        Ok(())
    }

    fn after_keyword<T>(&mut self, each: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        self.advance()?;
        let list = self.list(each)?;
        self.expect(";").map(|()| list)
    }

    /// The body of a `for` or `if` among items.
    fn generated(&mut self) -> Result<Vec<Item<'a>>> {
        self.nested(|parser| {
            let mut items = Vec::new();
            if parser.next.text != "begin" {
                return parser.item(&mut items).map(|()| items);
            }
            parser.begin()?;
            while !parser.accept("end")? {
                parser.item(&mut items)?;
            }
            Ok(items)
        })
    }

    fn continuous_assignment(&mut self) -> Result<Assignment<'a>> {
        let (line, target) = (self.next.line, self.primary()?);
        self.expect("=")?;
        Ok(Assignment { line, target, value: self.expression()? })
    }

    pub(super) fn declaration(&mut self) -> Result<Declaration<'a>> {
        let declaration = Declaration { names: Vec::new(), ..self.declared_type()? };
        let names = self.list(Self::declared)?;
        self.expect(";").map(|()| Declaration { names, ..declaration })
    }

    /// Declarations with only commas between them, each starting with one of `keywords`.
    fn header_declarations(&mut self, keywords: &[&str]) -> Result<Vec<Declaration<'a>>> {
        let mut declarations: Vec<Declaration> = Vec::new();
        self.list(|parser| {
            parser.attributes()?;
            if keywords.contains(&parser.next.text) {
                declarations.push(parser.declared_type()?);
            }
            let Some(declaration) = declarations.last_mut() else { return parser.unexpected(keywords[0]) };
            parser.declared().map(|declared| declaration.names.push(declared))
        })?;
        Ok(declarations)
    }

    fn declared_type(&mut self) -> Result<Declaration<'a>> {
        let direction = self.one_of([("input", Direction::Input), ("output", Direction::Output)])?;
        self.one_of([("parameter", ()), ("localparam", ())])?;
        let kind = self.one_of([("wire", Kind::Wire), ("reg", Kind::Reg), ("integer", Kind::Integer)])?;
        Ok(Declaration { direction, kind, is_signed: self.accept("signed")?, bits: self.bounds()?, names: Vec::new() })
    }

    fn one_of<T, const N: usize>(&mut self, choices: [(&str, T); N]) -> Result<Option<T>> {
        let found = choices.into_iter().find(|(word, _)| *word == self.next.text);
        found.map(|(_, choice)| self.advance().map(|_| choice)).transpose()
    }

    fn declared(&mut self) -> Result<Declared<'a>> {
        let (name, words) = (self.name()?, self.bounds()?.map(Box::new));
        let value = if self.accept("=")? { Some(Box::new(self.expression()?)) } else { None };
        Ok(Declared { name, words, value })
    }

    fn function(&mut self) -> Result<Function<'a>> {
        self.expect("function")?;
        self.accept("automatic")?;
        let (mut result, mut declarations) = (self.declared_type()?, Vec::new());
        result.names.push(Declared { name: self.name()?, words: None, value: None });
        if self.accept("(")? {
            declarations = self.header_declarations(&["input"])?;
            self.expect(")")?;
        }
        self.expect(";")?;
        while ["input", "reg", "integer"].contains(&self.next.text) {
            declarations.push(self.declaration()?);
        }
        let body = self.statement()?;
        self.expect("endfunction").map(|()| Function { result, declarations, body })
    }

    fn instance(&mut self) -> Result<Instance<'a>> {
        let module = self.name()?;
        let parameters = if self.accept("#")? { self.connections()? } else { Vec::new() };
        self.name()?;
        let ports = self.connections()?;
        self.expect(";").map(|()| Instance { module, parameters, ports })
    }

    fn connections(&mut self) -> Result<Vec<Connection<'a>>> {
        self.expect("(")?;
        let is_by_name = self.next.text == ".";
        let connections = self.list(|parser| {
            let value = |parser: &mut Self| (![",", ")"].contains(&parser.next.text)).then(|| parser.expression());
            if !is_by_name {
                return Ok(Connection { name: None, value: value(parser).transpose()? });
            }
            parser.expect(".")?;
            let name = Some(parser.name()?.text);
            parser.expect("(")?;
            let value = value(parser).transpose()?;
            parser.expect(")").map(|()| Connection { name, value })
        })?;
        self.expect(")").map(|()| connections)
    }
}
