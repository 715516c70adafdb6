//! VHDL expressions. A value of one bit is a `std_logic`, and any other is `unsigned` or `signed`.

use crate::expr::{Binary, Direction, Node, Relation, Unary};
use crate::module::{Role, Signal};
use crate::print::layout::Phrase;
use crate::{Bits, Expr, Module, Type};

/// The VHDL type of a value, without its range.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Logic,
    Unsigned,
    Signed,
    /// Only for the ports that other people's code meets.
    Vector,
}

impl Kind {
    fn of(ty: Type) -> Kind {
        if ty.width == 1 { Kind::Logic } else { Kind::of_number(ty) }
    }

    fn of_number(ty: Type) -> Kind {
        if ty.is_signed { Kind::Signed } else { Kind::Unsigned }
    }

    pub fn name(self) -> &'static str {
        match self {
            Kind::Logic => "std_logic",
            Kind::Unsigned => "unsigned",
            Kind::Signed => "signed",
            Kind::Vector => "std_logic_vector",
        }
    }

    /// The text of a value of this kind, as one of another.
    pub fn convert(self, text: Phrase, wanted: Kind) -> Phrase {
        match (self, wanted) {
            _ if self == wanted => text,
            (Kind::Logic, _) => Kind::Unsigned.convert(text.between("to_word(", ")"), wanted),
            (_, Kind::Logic) => self.convert(text, Kind::Unsigned).between("to_logic(", ")"),
            _ => text.between(&format!("{}(", wanted.name()), ")"),
        }
    }
}

#[derive(Clone, Copy)]
pub struct Expressions<'a> {
    pub module: &'a Module,
    /// Whether the module's ports are plain vectors.
    pub is_public: bool,
}

impl Expressions<'_> {
    pub fn declared(self, signal: &Signal) -> Kind {
        let is_vector = self.is_public
            && matches!(signal.role, Role::Input | Role::Output | Role::Parameter)
            && signal.ty.width > 1;
        if is_vector { Kind::Vector } else { Kind::of(signal.ty) }
    }

    /// The value as one of this kind.
    pub fn value(self, expr: &Expr, wanted: Kind) -> Phrase {
        let (text, kind) = self.natural(expr);
        kind.convert(text, wanted)
    }

    /// The whole right side of an assignment, where `when` and `else` are allowed.
    pub fn assigned(self, expr: &Expr, wanted: Kind) -> Phrase {
        let (mut choices, mut rest) = (Vec::new(), expr);
        while let Node::Select(three) = &rest.node {
            let (then, condition) = (self.value(&three[1], wanted), self.condition(&three[0]));
            choices.push(Phrase::run([then, " when ".into(), condition, " else".into()]));
            rest = &three[2];
        }
        let last = self.value(rest, wanted);
        if choices.is_empty() { last } else { Phrase::stacked(choices.into_iter().chain([last]).collect()) }
    }

    /// A `boolean`, or a `std_logic`, which VHDL-2008 takes in its place.
    pub fn condition(self, expr: &Expr) -> Phrase {
        let Node::Compare(relation, pair) = &expr.node else { return self.value(expr, Kind::Logic) };
        let symbol = match relation {
            Relation::Equal => "= ",
            Relation::Unequal => "/= ",
            Relation::Below => "< ",
            Relation::AtLeast => ">= ",
            Relation::Above => "> ",
        };
        let kind = Kind::of_number(pair[0].ty);
        Phrase::filled(vec![self.operand(&pair[0], kind), self.numeral(&pair[1], kind).between(symbol, "")])
    }

    pub fn word(self, memory: usize, address: &Expr) -> Phrase {
        self.integer(address).between(&format!("{}(", self.module.memories[memory].name), ")")
    }

    fn integer(self, expr: &Expr) -> Phrase {
        match expr.as_constant() {
            Some(value) => value.to_string().into(),
            None => self.value(expr, Kind::Unsigned).between("to_integer(", ")"),
        }
    }

    /// The text, in whichever kind it falls out.
    pub fn natural(self, expr: &Expr) -> (Phrase, Kind) {
        let (kind, number, width) = (Kind::of(expr.ty), Kind::of_number(expr.ty), expr.width());
        match &expr.node {
            Node::Constant(bits) => (constant(bits, expr.ty), kind),
            Node::Slice { signal, low } => {
                let signal = &self.module.signals[signal.0];
                match width {
                    _ if width == signal.ty.width => (signal.name.as_str().into(), self.declared(signal)),
                    1 => (format!("{}({low})", signal.name).into(), Kind::Logic),
                    _ => (format!("{}({} downto {low})", signal.name, low + width - 1).into(), self.declared(signal)),
                }
            }
            Node::Pick { signal, index } => {
                (self.integer(index).between(&format!("{}(", self.module.signals[signal.0].name), ")"), Kind::Logic)
            }
            Node::Read { memory, address } => (self.word(*memory, address), Kind::Unsigned),
            Node::Concat(parts) => {
                let part = |(at, part): (usize, &Expr)| {
                    self.operand(part, Kind::of(part.width().into())).between(if at > 0 { "& " } else { "" }, "")
                };
                let parts = parts.iter().rev().enumerate().map(part).collect();
                (Phrase::filled(parts).between("unsigned'(", ")"), Kind::Unsigned)
            }
            Node::Unary(operator, operand) => match operator {
                Unary::Not => (self.operand(operand, kind).between("not ", ""), kind),
                Unary::Negate => (self.operand(operand, Kind::Signed).between("-", ""), Kind::Signed),
                Unary::All => (self.operand(operand, Kind::Unsigned).between("and ", ""), Kind::Logic),
                Unary::Any => (self.operand(operand, Kind::Unsigned).between("or ", ""), Kind::Logic),
                Unary::Repeat => {
                    let aggregate = format!("unsigned'({} downto 0 => ", width - 1);
                    (self.value(operand, Kind::Logic).between(&aggregate, ")"), Kind::Unsigned)
                }
                Unary::Extend => (self.value(operand, number).between("resize(", &format!(", {width})")), number),
                Unary::Cast => self.natural(operand),
            },
            Node::Binary(Binary::Multiply, pair) => self.product(pair, expr.ty),
            Node::Binary(Binary::Add | Binary::Subtract, _) => (Phrase::filled(self.chain(expr, number)), number),
            Node::Binary(Binary::And | Binary::Or | Binary::Xor, _) => (Phrase::filled(self.chain(expr, kind)), kind),
            Node::Compare(..) => (self.condition(expr).between("to_logic(", ")"), Kind::Logic),
            Node::Shift(direction, pair) => {
                let function = match direction {
                    Direction::Left => "shift_left(",
                    Direction::Right => "shift_right(",
                };
                let arguments = Phrase::commas([self.value(&pair[0], number), self.integer(&pair[1])]);
                (Phrase::filled(arguments).between(function, ")"), number)
            }
            Node::Select(three) => {
                let arguments =
                    [self.value(&three[0], Kind::Logic), self.value(&three[1], kind), self.value(&three[2], kind)];
                (Phrase::filled(Phrase::commas(arguments)).between("mux(", ")"), kind)
            }
        }
    }

    /// VHDL's product is as wide as both factors together.
    fn product(self, pair: &[Expr; 2], ty: Type) -> (Phrase, Kind) {
        let kind = Kind::of_number(ty);
        let factors = pair.each_ref().map(|factor| match &factor.node {
            Node::Unary(Unary::Extend, narrow) => &**narrow,
            _ => factor,
        });
        let product =
            Phrase::filled(vec![self.operand(factors[0], kind), self.operand(factors[1], kind).between("* ", "")]);
        // To cut a signed value, `resize` would keep its sign bit.
        let result = if factors[0].width() + factors[1].width() > ty.width { Kind::Unsigned } else { kind };
        (kind.convert(product, result).between("resize(", &format!(", {})", ty.width)), result)
    }

    /// The operands of `a + b - c`, or of a row of one gate, each after its operator.
    fn chain(self, expr: &Expr, kind: Kind) -> Vec<Phrase> {
        let Node::Binary(operator, pair) = &expr.node else { return vec![self.operand(expr, kind)] };
        let continues = matches!(pair[0].node, Node::Binary(inner, _) if inner.chains_with(*operator));
        let mut parts = if continues { self.chain(&pair[0], kind) } else { vec![self.operand(&pair[0], kind)] };
        parts.push(match operator {
            Binary::And => self.operand(&pair[1], kind).between("and ", ""),
            Binary::Or => self.operand(&pair[1], kind).between("or ", ""),
            Binary::Xor => self.operand(&pair[1], kind).between("xor ", ""),
            Binary::Add => self.numeral(&pair[1], kind).between("+ ", ""),
            Binary::Subtract => self.numeral(&pair[1], kind).between("- ", ""),
            Binary::Multiply => unreachable!("products are not chained"),
        });
        parts
    }

    /// An operand that may be a plain integer.
    fn numeral(self, expr: &Expr, kind: Kind) -> Phrase {
        match expr.as_constant().and_then(|value| i32::try_from(value).ok()) {
            Some(value @ 0..) => value.to_string().into(),
            _ => self.operand(expr, kind),
        }
    }

    /// The value, in parentheses unless it binds tightly.
    fn operand(self, expr: &Expr, wanted: Kind) -> Phrase {
        let (text, kind) = self.natural(expr);
        if kind == wanted && is_loose(expr) { text.between("(", ")") } else { kind.convert(text, wanted) }
    }
}

fn is_loose(expr: &Expr) -> bool {
    match &expr.node {
        Node::Unary(Unary::Cast, operand) => is_loose(operand),
        Node::Unary(operator, _) => matches!(operator, Unary::Not | Unary::Negate | Unary::All | Unary::Any),
        Node::Binary(operator, _) => *operator != Binary::Multiply,
        Node::Constant(_)
        | Node::Slice { .. }
        | Node::Pick { .. }
        | Node::Read { .. }
        | Node::Concat(_)
        | Node::Compare(..)
        | Node::Shift(..)
        | Node::Select(_) => false,
    }
}

fn constant(bits: &Bits, ty: Type) -> Phrase {
    let (kind, width) = (Kind::of(ty).name(), ty.width);
    match i32::try_from(ty.value_of(bits)) {
        _ if width == 1 => format!("'{bits}'").into(),
        Ok(value) if value > i32::MIN => format!("to_{kind}({value}, {width})").into(),
        _ => hexadecimal(bits, width).between(&format!("{kind}'("), ")"),
    }
}

pub fn hexadecimal(bits: &Bits, width: usize) -> Phrase {
    format!("{width}x\"{bits:00$x}\"", width.div_ceil(4)).into()
}
