//! Expressions, by precedence climbing.

use super::Parser;
use crate::lex::{Class, Token};
use crate::syntax::{Binary, Expr, Index, Number, Unary};
use crate::{Result, refuse};

impl<'a> Parser<'a> {
    pub(super) fn expression(&mut self) -> Result<Expr<'a>> {
        self.nested(|parser| {
            let condition = parser.binary(0)?;
            if !parser.accept("?")? {
                return Ok(condition);
            }
            let then = parser.expression()?;
            parser.expect(":")?;
            Ok(Expr::Conditional(Box::new([condition, then, parser.expression()?])))
        })
    }

    pub(super) fn parenthesised(&mut self) -> Result<Expr<'a>> {
        self.expect("(")?;
        let inner = self.expression()?;
        self.expect(")").map(|()| inner)
    }

    /// `[left:right]`, if that comes next.
    pub(super) fn bounds(&mut self) -> Result<Option<[Expr<'a>; 2]>> {
        if !self.accept("[")? {
            return Ok(None);
        }
        let left = self.expression()?;
        self.expect(":")?;
        let right = self.expression()?;
        self.expect("]").map(|()| Some([left, right]))
    }

    fn binary(&mut self, weakest: u8) -> Result<Expr<'a>> {
        let (first, mut rest) = (self.unary()?, Vec::new());
        while let Some((strength, operator)) = binary(self.next.text).filter(|&(strength, _)| strength >= weakest) {
            self.advance()?;
            rest.push((operator, self.binary(strength + 1)?));
        }
        rest.shrink_to_fit();
        Ok(if rest.is_empty() { first } else { Expr::Binary(Box::new(first), rest) })
    }

    fn unary(&mut self) -> Result<Expr<'a>> {
        let operator = match self.next.text {
            "+" => Unary::Plus,
            "-" => Unary::Minus,
            "~" => Unary::Invert,
            "!" => Unary::Not,
            "&" | "|" | "^" | "~&" | "~|" | "~^" | "^~" => Unary::Reduce,
            "$signed" => Unary::Signed,
            "$unsigned" => Unary::Unsigned,
            "$clog2" => Unary::Clog2,
            _ => return self.primary(),
        };
        let is_call = self.advance()?.class == Class::Word;
        let operand = if is_call { self.parenthesised()? } else { self.nested(Self::unary)? };
        Ok(Expr::Unary(operator, Box::new(operand)))
    }

    /// This is also the form of an assignment's target.
    pub(super) fn primary(&mut self) -> Result<Expr<'a>> {
        if let Class::Number(number) = self.next.class {
            return self.advance().map(|_| Expr::Number(number));
        }
        if self.next.class == Class::String {
            let Token { text, line, .. } = self.advance()?;
            let bytes = text.trim_matches('"').bytes();
            let value = bytes.clone().try_fold(0u64, |value, byte| Some(value.checked_mul(256)? + u64::from(byte)));
            let bits = Some(8 * bytes.len().max(1) as u32);
            return Ok(Expr::Number(Number { line, bits, is_signed: false, value, pattern: None }));
        }
        match self.next.text {
            "(" => return self.parenthesised(),
            "{" => return self.braces(),
            _ if !self.at_name() => return self.unexpected("a value"),
            _ => {}
        }
        let name = self.name()?;
        if self.accept("(")? {
            let arguments = self.list(Self::expression)?;
            return self.expect(")").map(|()| Expr::Call(name, arguments.into()));
        }
        let mut indices = Vec::new();
        while self.accept("[")? {
            let first = self.expression()?;
            indices.push(match self.next.text {
                ":" => self.advance().and_then(|_| Ok(Index::Range(first, self.expression()?)))?,
                "+:" => self.advance().and_then(|_| Ok(Index::Up(first, self.expression()?)))?,
                "-:" => self.advance().and_then(|_| Ok(Index::Down(first, self.expression()?)))?,
                _ => Index::One(first),
            });
            self.expect("]")?;
        }
        Ok(Expr::Select(name, indices.into()))
    }

    fn braces(&mut self) -> Result<Expr<'a>> {
        let line = self.advance()?.line;
        let mut parts = self.list(Self::expression)?;
        let whole = if parts.len() == 1 && self.next.text == "{" {
            Expr::Replication(Box::new([parts.remove(0), self.nested(Self::braces)?]))
        } else if parts.iter().any(|part| matches!(part, Expr::Number(number) if number.bits.is_none())) {
            return refuse(line, "tools give an unsized number different widths in a concatenation; write its size");
        } else {
            Expr::Concatenation(parts)
        };
        self.expect("}").map(|()| whole)
    }
}

/// An operator, and how strongly it binds.
fn binary(symbol: &str) -> Option<(u8, Binary)> {
    Some(match symbol {
        "||" => (0, Binary::Either),
        "&&" => (1, Binary::Both),
        "|" => (2, Binary::Or),
        "^" => (3, Binary::Xor),
        "~^" | "^~" => (3, Binary::Xnor),
        "&" => (4, Binary::And),
        "==" => (5, Binary::Compare([false, true, false])),
        "!=" => (5, Binary::Compare([true, false, true])),
        "<" => (6, Binary::Compare([true, false, false])),
        "<=" => (6, Binary::Compare([true, true, false])),
        ">" => (6, Binary::Compare([false, false, true])),
        ">=" => (6, Binary::Compare([false, true, true])),
        "<<" | "<<<" => (7, Binary::ShiftLeft),
        ">>" | ">>>" => (7, Binary::ShiftRight),
        "+" => (8, Binary::Add),
        "-" => (8, Binary::Subtract),
        "*" => (9, Binary::Multiply),
        "/" => (9, Binary::Divide),
        "%" => (9, Binary::Remainder),
        "**" => (10, Binary::Power),
        _ => return None,
    })
}
