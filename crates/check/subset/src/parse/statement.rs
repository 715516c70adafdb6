//! What stands inside `always`, `initial` and functions.

use super::Parser;
use crate::syntax::{Assignment, Expr, Loop, Number, Statement, Trigger};
use crate::{Result, refuse};

impl<'a> Parser<'a> {
    pub(super) fn statement(&mut self) -> Result<Statement<'a>> {
        self.attributes()?;
        self.nested(|parser| match parser.next.text {
            ";" => parser.advance().map(|_| Statement::Block(Vec::new(), Vec::new())),
            "begin" => parser.block(),
            "if" => parser.choice(),
            "case" | "casez" => parser.case(),
            "for" => Ok(Statement::For(parser.loop_header()?, Box::new(parser.statement()?))),
            _ => parser.procedural_assignment(),
        })
    }

    pub(super) fn trigger(&mut self) -> Result<Trigger<'a>> {
        self.expect("@")?;
        // `(*)` begins as an attribute does, or ends as one.
        if self.accept("*")? {
            return Ok(Trigger::Anything);
        } else if self.accept("(*")? {
            return self.expect(")").map(|()| Trigger::Anything);
        }
        self.expect("(")?;
        if self.accept("*)")? {
            return Ok(Trigger::Anything);
        } else if self.accept("*")? {
            return self.expect(")").map(|()| Trigger::Anything);
        }
        let (is_clocked, mut names) = (self.next.text == "posedge", Vec::new());
        while names.is_empty() || self.accept("or")? || self.accept(",")? {
            if is_clocked {
                self.expect("posedge")?;
            }
            names.push(self.name()?);
        }
        self.expect(")")?;
        Ok(if is_clocked { Trigger::RisingEdges(names) } else { Trigger::Signals(names) })
    }

    pub(super) fn loop_header(&mut self) -> Result<Box<Loop<'a>>> {
        self.expect("for")?;
        self.expect("(")?;
        let counter = self.name()?;
        self.expect("=")?;
        let start = self.expression()?;
        self.expect(";")?;
        let condition = self.expression()?;
        [";", counter.text, "="].into_iter().try_for_each(|text| self.expect(text))?;
        let next = self.expression()?;
        self.expect(")").map(|()| Box::new(Loop { counter, start, condition, next }))
    }

    /// `begin`, and its label if it has one.
    pub(super) fn begin(&mut self) -> Result<()> {
        self.expect("begin")?;
        if self.accept(":")? { self.name().map(drop) } else { Ok(()) }
    }

    fn block(&mut self) -> Result<Statement<'a>> {
        self.begin()?;
        let (mut declarations, mut statements) = (Vec::new(), Vec::new());
        while ["reg", "integer"].contains(&self.next.text) {
            declarations.push(self.declaration()?);
        }
        while !self.accept("end")? {
            statements.push(self.statement()?);
        }
        Ok(Statement::Block(declarations, statements))
    }

    fn choice(&mut self) -> Result<Statement<'a>> {
        self.expect("if")?;
        let (condition, then) = (self.parenthesised()?, self.statement()?);
        let otherwise = if self.accept("else")? { self.statement()? } else { Statement::Block(Vec::new(), Vec::new()) };
        Ok(Statement::If(condition, Box::new([then, otherwise])))
    }

    fn case(&mut self) -> Result<Statement<'a>> {
        let has_wildcards = self.advance()?.text == "casez";
        let (subject, mut arms) = (self.parenthesised()?, Vec::new());
        while !self.accept("endcase")? {
            let labels = if self.accept("default")? {
                self.accept(":").map(|_| Vec::new())?
            } else {
                let labels = self.list(Self::expression)?;
                self.expect(":").map(|()| labels)?
            };
            for label in &labels {
                if let (false, Expr::Number(Number { line, pattern: Some(_), .. })) = (has_wildcards, label) {
                    return refuse(*line, "wildcards need `casez`");
                }
            }
            arms.push((labels, self.statement()?));
        }
        Ok(Statement::Case(subject, arms))
    }

    fn procedural_assignment(&mut self) -> Result<Statement<'a>> {
        let (line, target) = (self.next.line, self.primary()?);
        let is_blocking = self.accept("=")?;
        if !is_blocking {
            self.expect("<=")?;
        }
        let assignment = Assignment { line, target, value: self.expression()? };
        self.expect(";")?;
        Ok(if is_blocking { Statement::Blocking(assignment) } else { Statement::NonBlocking(assignment) })
    }
}
