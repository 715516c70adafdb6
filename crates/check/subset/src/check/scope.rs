//! The names of a module, and the meaning of expressions over them.
//!
//! Every bit of every signal has one address, so that what is read and written are plain ranges.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::value::{Span, Value};
use crate::syntax::{Binary, Declaration, Declared, Direction, Expr, Index, Kind, Name};
use crate::{Result, refuse};

const MOST_BOUND: i128 = 1 << 26;

#[derive(Clone, Copy, PartialEq)]
pub struct Bounds {
    left: i128,
    right: i128,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Shape {
    /// None for a scalar.
    pub bits: Option<Bounds>,
    pub words: Option<Bounds>,
    pub is_signed: bool,
}

pub struct Signal<'a> {
    pub name: Name<'a>,
    pub direction: Option<Direction>,
    pub kind: Option<Kind>,
    pub shape: Shape,
    pub addresses: Range<u64>,
}

#[derive(Clone, Copy)]
pub enum Symbol {
    Signal(usize),
    Constant(Value, Option<Bounds>),
    Genvar,
    Function(Shape),
}

/// A read or a write.
#[derive(Clone)]
pub struct Access {
    pub signal: usize,
    /// All that it may touch.
    pub addresses: Range<u64>,
    /// Whether it touches all of them, as it does with constant indices.
    pub is_fixed: bool,
    pub line: u32,
}

pub struct Scope<'a> {
    pub signals: Vec<Signal<'a>>,
    /// Innermost last.
    pub levels: Vec<FxHashMap<&'a str, Symbol>>,
}

impl Bounds {
    pub fn of_width(bits: u64) -> Self {
        Self { left: i128::from(bits) - 1, right: 0 }
    }

    fn count(self) -> u64 {
        self.left.abs_diff(self.right) as u64 + 1
    }
}

impl Shape {
    pub fn width(self) -> u64 {
        self.bits.map_or(1, Bounds::count)
    }
}

impl Signal<'_> {
    pub fn is_variable(&self) -> bool {
        matches!(self.kind, Some(Kind::Reg | Kind::Integer))
    }
}

impl<'a> Scope<'a> {
    pub fn find(&self, name: Name) -> Result<Symbol> {
        match self.levels.iter().rev().find_map(|level| level.get(name.text)) {
            Some(&symbol) => Ok(symbol),
            None => refuse(name.line, format!("`{}` is not declared", name.text)),
        }
    }

    pub fn define(&mut self, name: Name<'a>, symbol: Symbol) -> Result<()> {
        match self.levels.last_mut().expect("a module has a level").insert(name.text, symbol) {
            Some(_) => refuse(name.line, format!("`{}` is declared twice", name.text)),
            None => Ok(()),
        }
    }

    /// All of a signal, by its name.
    pub fn whole(&self, name: Name) -> Result<Access> {
        let Symbol::Signal(signal) = self.find(name)? else {
            return refuse(name.line, format!("`{}` is not a signal", name.text));
        };
        Ok(Access { signal, addresses: self.signals[signal].addresses.clone(), is_fixed: true, line: name.line })
    }

    pub fn name_of(&self, access: &Access) -> &'a str {
        self.signals[access.signal].name.text
    }

    pub fn shape(&self, declaration: &Declaration, declared: &Declared) -> Result<Shape> {
        let line = declared.name.line;
        let bounds =
            |[left, right]: &[Expr; 2]| Ok(Bounds { left: self.bound(left, line)?, right: self.bound(right, line)? });
        let is_integer = declaration.kind == Some(Kind::Integer);
        Ok(Shape {
            bits: declaration.bits.as_ref().map(bounds).transpose()?.or(is_integer.then_some(Bounds::of_width(32))),
            words: declared.words.as_deref().map(bounds).transpose()?,
            is_signed: declaration.is_signed || is_integer,
        })
    }

    pub fn declare(&mut self, declaration: &Declaration, declared: &Declared<'a>) -> Result<()> {
        let (name, shape) = (declared.name, self.shape(declaration, declared)?);
        let &Declaration { direction, kind, .. } = declaration;
        // `output y; reg y;` is one signal. Where the two differ, tools disagree on which counts.
        if let Some(&Symbol::Signal(port)) = self.levels.last().and_then(|level| level.get(name.text))
            && let port @ Signal { direction: Some(_), kind: None, .. } = &mut self.signals[port]
            && direction.is_none()
            && port.shape == shape
        {
            port.kind = kind;
            return Ok(());
        }
        // The gap keeps the ranges of two signals from merging.
        let start = self.signals.last().map_or(0, |last| last.addresses.end + 1);
        let Some(end) = start.checked_add(shape.width() * shape.words.map_or(1, Bounds::count)) else {
            return refuse(name.line, "this module has too many bits");
        };
        self.signals.push(Signal { name, direction, kind, shape, addresses: start..end });
        self.define(name, Symbol::Signal(self.signals.len() - 1))
    }

    pub fn constant(&self, expression: &Expr, line: u32) -> Result<i128> {
        match self.evaluate(expression, line, &mut Vec::new())?.known() {
            Some(value) => Ok(value),
            None => refuse(line, "this needs a constant that fits its width, made of numbers and parameters"),
        }
    }

    fn bound(&self, expression: &Expr, line: u32) -> Result<i128> {
        let value = self.constant(expression, line)?;
        if value.abs() < MOST_BOUND { Ok(value) } else { refuse(line, format!("{value} is too large for a size")) }
    }

    /// Adds what the expression reads to `reads`.
    pub fn evaluate(&self, expression: &Expr, line: u32, reads: &mut Vec<Access>) -> Result<Value> {
        Ok(match expression {
            Expr::Number(number) if number.pattern.is_some() => {
                return refuse(number.line, "each tool makes its own of z, outside the labels of a `casez`");
            }
            Expr::Number(number) => Value::of(number),
            Expr::Select(name, indices) => {
                let (value, access) = self.select(*name, indices, reads)?;
                reads.extend(access);
                value
            }
            Expr::Unary(operator, operand) => self.evaluate(operand, line, reads)?.unary(*operator),
            Expr::Binary(first, rest) => {
                let mut left = self.evaluate(first, line, reads)?;
                for (operator, right) in rest {
                    let right = self.evaluate(right, line, reads)?;
                    check_defined(*operator, right, line)?;
                    left = left.binary(*operator, right);
                }
                left
            }
            Expr::Conditional(parts) => {
                let [condition, then, otherwise] = parts.each_ref().map(|part| self.evaluate(part, line, reads));
                then?.either(otherwise?, condition?)
            }
            Expr::Concatenation(parts) => {
                let join = |high: Value, part| Ok(high.above(self.evaluate(part, line, reads)?));
                parts.iter().try_fold(Value::any(0, false, true), join)?
            }
            Expr::Replication(parts) => {
                let (count, part) = (self.bound(&parts[0], line)?, self.evaluate(&parts[1], line, reads)?);
                if count < 1 {
                    return refuse(line, "tools disagree on a replication of less than one");
                }
                match part.known() {
                    Some(0) => part.cast(part.bits.saturating_mul(count as u64), false),
                    _ => Value::any(part.bits.saturating_mul(count as u64), false, part.is_constant),
                }
            }
            Expr::Call(name, arguments) => {
                let Symbol::Function(shape) = self.find(*name)? else {
                    return refuse(
                        name.line,
                        format!("`{}` is not a function that is declared before this", name.text),
                    );
                };
                let before = reads.len();
                arguments.iter().try_for_each(|argument| self.evaluate(argument, line, reads).map(drop))?;
                Value::any(shape.width(), shape.is_signed, reads.len() == before)
            }
        })
    }

    /// Adds what an assignment's target writes to `writes`, and what its indices read to `reads`. Gives its width.
    pub fn target(&self, target: &Expr, line: u32, reads: &mut Vec<Access>, writes: &mut Vec<Access>) -> Result<u64> {
        if let Expr::Concatenation(parts) = target {
            return parts.iter().map(|part| self.target(part, line, reads, writes)).sum();
        } else if let Expr::Select(name, indices) = target
            && let (value, Some(access)) = self.select(*name, indices, reads)?
        {
            writes.push(access);
            return Ok(value.bits);
        }
        refuse(line, "only a signal can be assigned, and not a loop's counter inside its loop")
    }

    fn select(&self, name: Name, indices: &[Index], reads: &mut Vec<Access>) -> Result<(Value, Option<Access>)> {
        let (shape, whole) = match self.find(name)? {
            Symbol::Constant(value, _) if indices.is_empty() => return Ok((value, None)),
            Symbol::Constant(value, bits) => (Shape { bits, words: None, is_signed: value.is_signed }, None),
            Symbol::Signal(signal) => (self.signals[signal].shape, Some(self.whole(name)?)),
            Symbol::Genvar | Symbol::Function(_) => {
                return refuse(name.line, format!("`{}` has no value here", name.text));
            }
        };
        let before = reads.len();
        let (words, indices) = match (shape.words, indices) {
            (None, _) => (0..1, indices),
            (Some(bounds), [word @ Index::One(_), rest @ ..]) => (self.positions(name, bounds, word, reads)?.0, rest),
            (Some(_), _) => return refuse(name.line, format!("`{}` is an array, and needs an index", name.text)),
        };
        let (bits, width) = match (shape.bits, indices) {
            (_, []) => (0..shape.width(), shape.width()),
            (Some(bounds), [index]) => self.positions(name, bounds, index, reads)?,
            _ => return refuse(name.line, format!("`{}` has too many indices", name.text)),
        };
        let is_fixed = reads.len() == before;
        let value = Value::any(width, shape.is_signed && indices.is_empty(), is_fixed && whole.is_none());
        let access = whole.map(|whole| {
            let address = |word: u64, bit: u64| whole.addresses.start + word * shape.width() + bit;
            Access { addresses: address(words.start, bits.start)..address(words.end - 1, bits.end), is_fixed, ..whole }
        });
        Ok((value, access))
    }

    /// The positions that an index may reach, counted from the lesser bound, and how many it takes at once.
    fn positions(
        &self,
        name: Name,
        bounds: Bounds,
        index: &Index,
        reads: &mut Vec<Access>,
    ) -> Result<(Range<u64>, u64)> {
        let (line, before) = (name.line, reads.len());
        let mut span =
            |index| Ok(self.evaluate(index, line, reads)?.span().unwrap_or((i64::MIN.into(), i64::MAX.into())));
        let (lowest, count): (Span, i128) = match index {
            Index::One(index) => (span(index)?, 1),
            Index::Up(base, count) => (span(base)?, self.bound(count, line)?),
            Index::Down(base, count) => {
                let ((low, high), count) = (span(base)?, self.bound(count, line)?);
                ((low - count + 1, high - count + 1), count)
            }
            Index::Range(left, right) => {
                let (left, right) = (self.bound(left, line)?, self.bound(right, line)?);
                let count = if bounds.left >= bounds.right { left - right } else { right - left } + 1;
                ((left.min(right), left.min(right)), count)
            }
        };
        if count < 1 {
            return refuse(line, format!("this range runs against that of `{}`", name.text));
        }
        let (first, size) = (bounds.left.min(bounds.right), bounds.count());
        let (low, high) = (lowest.0, lowest.1 + count - 1);
        // Up to the next power of two, Verilator gives an unknown value as the others do. Beyond that it wraps.
        let reach = if reads.len() > before && first == 0 { size.next_power_of_two().max(2) } else { size };
        if low < first || high >= first + i128::from(reach) || low >= first + i128::from(size) {
            let (name, last) = (name.text, first + i128::from(size) - 1);
            let beyond = if low < first { low } else { high };
            return refuse(line, format!("this index can be {beyond}, and `{name}` has only {first} to {last}"));
        }
        Ok(((low - first) as u64..size.min((high - first) as u64 + 1), count as u64))
    }
}

fn check_defined(operator: Binary, right: Value, line: u32) -> Result<()> {
    let may_be_zero = right.span().is_none_or(|(low, high)| low <= 0 && 0 <= high);
    if matches!(operator, Binary::Divide | Binary::Remainder) && may_be_zero {
        refuse(line, "this divisor can be zero, of which each tool makes its own")
    } else if matches!(operator, Binary::Power) && right.span().is_none_or(|(low, _)| low < 0) {
        refuse(line, "this power can be negative, of which each tool makes its own")
    } else {
        Ok(())
    }
}
