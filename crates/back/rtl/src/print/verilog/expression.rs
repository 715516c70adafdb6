//! Verilog expressions.
//!
//! Every operand is as wide as its result, so Verilog's rules for widths change nothing. Its rules for signs then matter
//! only in comparisons, right shifts and whole products, where the sign is spelt out.

use dashu_int::ops::UnsignedAbs;

use crate::expr::{Binary, Direction, Node, Relation, Unary};
use crate::print::layout::Phrase;
use crate::{Bits, Expr, Int, Module, Type};

/// Tools limit the length of a number.
const LITERAL_BITS: usize = 1024;
/// Verilator has no signed multiplication beyond this width.
const WIDEST_SIGNED_PRODUCT: usize = 512;

#[derive(Clone, Copy)]
pub struct Expressions<'a>(pub &'a Module);

impl Expressions<'_> {
    /// The whole right side of an assignment, whose target gives a product its width.
    pub fn assigned(self, expr: &Expr) -> Phrase {
        let expr = uncast(expr);
        let Node::Binary(Binary::Multiply, pair) = &expr.node else { return self.value(expr) };
        let factors = pair.each_ref().map(|factor| match &uncast(factor).node {
            Node::Unary(Unary::Extend, narrow) if narrow.ty.is_signed == expr.ty.is_signed => &**narrow,
            _ => factor,
        });
        if expr.ty.is_signed && expr.width() > WIDEST_SIGNED_PRODUCT {
            return Phrase::filled(vec![self.bits(&pair[0]), self.bits(&pair[1]).between("* ", "")]);
        }
        Phrase::filled(vec![self.number(factors[0]), self.number(factors[1]).between("* ", "")])
    }

    pub fn value(self, expr: &Expr) -> Phrase {
        match &expr.node {
            Node::Constant(bits) => constant(bits, expr.ty),
            Node::Slice { signal, low } => {
                let signal = &self.0.signals[signal.0];
                match expr.width() {
                    width if width == signal.ty.width => signal.name.as_str().into(),
                    1 => format!("{}[{low}]", signal.name).into(),
                    width => format!("{}[{}:{low}]", signal.name, low + width - 1).into(),
                }
            }
            Node::Pick { signal, index } => {
                self.index(index).between(&format!("{}[", self.0.signals[signal.0].name), "]")
            }
            Node::Read { memory, address } => self.word(*memory, address),
            Node::Concat(parts) => {
                Phrase::filled(Phrase::commas(parts.iter().rev().map(|part| self.value(part)))).between("{", "}")
            }
            Node::Unary(operator, operand) => match operator {
                Unary::Not => self.operand(operand).between("~", ""),
                Unary::Negate => self.operand(operand).between("-", ""),
                Unary::All => self.operand(operand).between("&", ""),
                Unary::Any => self.operand(operand).between("|", ""),
                Unary::Repeat => self.value(operand).between(&format!("{{{}{{", expr.width()), "}}"),
                Unary::Extend => self.value(&operand.padded(expr.width())),
                Unary::Cast => self.value(operand),
            },
            Node::Binary(..) => Phrase::filled(self.chain(expr)),
            Node::Compare(relation, pair) => {
                let (symbol, is_ordered) = match relation {
                    Relation::Equal => ("== ", false),
                    Relation::Unequal => ("!= ", false),
                    Relation::Below => ("< ", true),
                    Relation::AtLeast => (">= ", true),
                    Relation::Above => ("> ", true),
                };
                let [left, right] =
                    pair.each_ref().map(|side| if is_ordered { self.number(side) } else { self.operand(side) });
                Phrase::filled(vec![left, right.between(symbol, "")])
            }
            Node::Shift(direction, pair) => {
                let symbol = match direction {
                    Direction::Left => "<< ",
                    Direction::Right if expr.ty.is_signed => ">>> ",
                    Direction::Right => ">> ",
                };
                // The braces keep what surrounds the shift from making it unsigned.
                Phrase::filled(vec![self.number(&pair[0]), self.operand(&pair[1]).between(symbol, "")])
                    .between("{", "}")
            }
            Node::Select(_) => {
                let (mut choices, mut rest) = (Vec::new(), expr);
                while let Node::Select(three) = &uncast(rest).node {
                    choices.push(Phrase::run([
                        self.choice(&three[0]),
                        " ? ".into(),
                        self.choice(&three[1]),
                        " :".into(),
                    ]));
                    rest = &three[2];
                }
                choices.push(self.value(rest));
                Phrase::stacked(choices)
            }
        }
    }

    pub fn word(self, memory: usize, address: &Expr) -> Phrase {
        self.index(address).between(&format!("{}[", self.0.memories[memory].name), "]")
    }

    /// Tools disagree on the width of arithmetic in an index, unless it is in braces.
    fn index(self, expr: &Expr) -> Phrase {
        let is_plain = matches!(expr.node, Node::Constant(_) | Node::Slice { .. } | Node::Concat(_));
        if is_plain && !self.is_signed(expr) { self.value(expr) } else { self.value(expr).between("{", "}") }
    }

    /// The operands of `a + b - c`, or of a row of one gate, each after its operator.
    fn chain(self, expr: &Expr) -> Vec<Phrase> {
        let Node::Binary(operator, pair) = &expr.node else { return vec![self.operand(expr)] };
        let continues =
            |operand: &Expr| matches!(uncast(operand).node, Node::Binary(inner, _) if inner.chains_with(*operator));
        let mut parts = if continues(&pair[0]) { self.chain(uncast(&pair[0])) } else { vec![self.operand(&pair[0])] };
        let symbol = match operator {
            Binary::And => "& ",
            Binary::Or => "| ",
            Binary::Xor => "^ ",
            Binary::Add => "+ ",
            Binary::Subtract => "- ",
            Binary::Multiply => "* ",
        };
        let is_gate = matches!(operator, Binary::And | Binary::Or | Binary::Xor);
        let right = if is_gate && continues(&pair[1]) { self.value(&pair[1]) } else { self.operand(&pair[1]) };
        parts.push(right.between(symbol, ""));
        parts
    }

    /// The value, in parentheses unless it binds tightly.
    fn operand(self, expr: &Expr) -> Phrase {
        let is_loose = match &uncast(expr).node {
            Node::Binary(..) | Node::Compare(..) | Node::Select(_) => true,
            Node::Unary(operator, _) => matches!(operator, Unary::Negate | Unary::All | Unary::Any),
            Node::Constant(_) => expr.as_constant().is_some_and(|value| value < Int::ZERO),
            Node::Slice { .. } | Node::Pick { .. } | Node::Read { .. } | Node::Concat(_) | Node::Shift(..) => false,
        };
        if is_loose { self.value(expr).between("(", ")") } else { self.value(expr) }
    }

    /// A condition, or a value before a `:`.
    fn choice(self, expr: &Expr) -> Phrase {
        if matches!(uncast(expr).node, Node::Compare(..) | Node::Constant(_)) {
            self.value(expr)
        } else {
            self.operand(expr)
        }
    }

    /// An operand that Verilog takes to be signed exactly if it is.
    fn number(self, expr: &Expr) -> Phrase {
        match (expr.ty.is_signed, self.is_signed(expr)) {
            (true, false) => self.value(expr).between("$signed(", ")"),
            (false, true) => self.value(expr).between("$unsigned(", ")"),
            _ if expr.as_constant().is_some() => self.value(expr),
            _ => self.operand(expr),
        }
    }

    fn bits(self, expr: &Expr) -> Phrase {
        self.number(&expr.unsigned())
    }

    /// Whether Verilog takes the text of the expression to be signed.
    fn is_signed(self, expr: &Expr) -> bool {
        match &expr.node {
            Node::Constant(_) => expr.ty.is_signed && expr.width() <= LITERAL_BITS,
            Node::Slice { signal, .. } => self.0.signals[signal.0].ty == Type::signed(expr.width()),
            Node::Unary(Unary::Not | Unary::Negate | Unary::Cast, operand) => self.is_signed(operand),
            Node::Binary(_, pair) => pair.iter().all(|operand| self.is_signed(operand)),
            Node::Select(three) => three[1..].iter().all(|choice| self.is_signed(choice)),
            Node::Unary(Unary::All | Unary::Any | Unary::Repeat | Unary::Extend, _)
            | Node::Pick { .. }
            | Node::Read { .. }
            | Node::Concat(_)
            | Node::Compare(..)
            | Node::Shift(..) => false,
        }
    }
}

/// A cast changes no bit, and is not printed.
fn uncast(expr: &Expr) -> &Expr {
    if let Node::Unary(Unary::Cast, operand) = &expr.node { operand } else { expr }
}

fn constant(bits: &Bits, ty: Type) -> Phrase {
    let (width, value) = (ty.width, ty.value_of(bits));
    let (minus, sign) = (if value < Int::ZERO { "-" } else { "" }, if ty.is_signed { "s" } else { "" });
    match width {
        1 => format!("1'{sign}b{bits}").into(),
        2..=32 => format!("{minus}{width}'{sign}d{}", value.unsigned_abs()).into(),
        33..=LITERAL_BITS => format!("{width}'{sign}h{bits:x}").into(),
        _ => hexadecimal(bits, width),
    }
}

pub fn hexadecimal(bits: &Bits, width: usize) -> Phrase {
    let piece = |low: usize| {
        let width = (width - low).min(LITERAL_BITS);
        Phrase::from(format!("{width}'h{:01$x}", (bits >> low) & Bits::ones(width), width.div_ceil(4)))
    };
    if width <= LITERAL_BITS {
        return piece(0);
    }
    Phrase::filled(Phrase::commas((0..width).step_by(LITERAL_BITS).rev().map(piece))).between("{", "}")
}
