//! What is known of an expression before it runs: enough to unroll loops and to bound indices.

use crate::syntax::{Binary, Number, Unary};

/// The least and the greatest.
pub type Span = (i128, i128);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Value {
    /// The width that the expression has by itself.
    pub bits: u64,
    pub is_signed: bool,
    /// Whether it reads no signal.
    pub is_constant: bool,
    /// Of the exact result, before it wraps to the width of its context.
    exact: Option<Span>,
}

impl Value {
    pub fn any(bits: u64, is_signed: bool, is_constant: bool) -> Self {
        Self { bits, is_signed, is_constant, exact: limits(bits, is_signed) }
    }

    pub fn integer(value: i128) -> Self {
        Self { bits: 32, is_signed: true, is_constant: true, exact: Some((value, value)) }
    }

    pub fn of(number: &Number) -> Self {
        let exact = number.value.map(|value| (value.into(), value.into()));
        let bits = number.bits.unwrap_or(32).into();
        Self { bits, is_signed: number.is_signed, is_constant: true, exact }.cast(bits, number.is_signed)
    }

    /// The values that it can have by itself.
    pub fn span(self) -> Option<Span> {
        self.unwrapped().or(limits(self.bits, self.is_signed))
    }

    pub fn known(self) -> Option<i128> {
        self.unwrapped().filter(|&(low, high)| self.is_constant && low == high).map(|(low, _)| low)
    }

    /// As it is once stored in this type.
    pub fn cast(self, bits: u64, is_signed: bool) -> Self {
        let exact = Self { bits, is_signed, ..self }.unwrapped().and(self.unwrapped());
        Self { bits, is_signed, exact: exact.or(limits(bits, is_signed)), ..self }
    }

    /// The exact span, if the width holds it. It is then the same in a wider context.
    fn unwrapped(self) -> Option<Span> {
        let (least, most) = limits(self.bits.min(100), self.is_signed)?;
        self.exact.filter(|&(low, high)| least <= low && high <= most)
    }

    fn natural(self) -> Option<Span> {
        self.unwrapped().filter(|&(low, _)| low >= 0)
    }

    fn truth(value: Option<bool>, is_constant: bool) -> Self {
        let any = Self::any(1, false, is_constant);
        Self { exact: value.map(|value| (value.into(), value.into())).or(any.exact), ..any }
    }

    /// The type that two operands share. Beside an unsigned one, a negative one changes its value.
    fn shared(self, other: Self) -> (Self, Option<(Span, Span)>) {
        let is_signed = self.is_signed && other.is_signed;
        let exact = |value: Self| if value.is_signed && !is_signed { value.natural() } else { value.exact };
        let is_constant = self.is_constant && other.is_constant;
        (Self { bits: self.bits.max(other.bits), is_signed, is_constant, exact: None }, exact(self).zip(exact(other)))
    }

    pub fn either(self, other: Self, condition: Self) -> Self {
        let (shared, spans) = self.shared(other);
        let exact = spans.map(|(a, b)| match condition.known() {
            Some(0) => b,
            Some(_) => a,
            None => (a.0.min(b.0), a.1.max(b.1)),
        });
        Self { exact, is_constant: shared.is_constant && condition.is_constant, ..shared }
    }

    /// `{self, low}`
    pub fn above(self, low: Self) -> Self {
        let [high, low] = [self, low].map(|part| part.cast(part.bits, false));
        let whole = Self::any(high.bits.saturating_add(low.bits), false, high.is_constant && low.is_constant);
        let spans = high.exact.zip(low.exact).filter(|_| whole.exact.is_some());
        Self { exact: spans.map(|(a, b)| (a.0 << low.bits | b.0, a.1 << low.bits | b.1)), ..whole }
    }

    pub fn unary(self, operator: Unary) -> Self {
        match operator {
            Unary::Plus => self,
            Unary::Minus => {
                Self { exact: self.exact.and_then(|span| corners((0, 0), span, i128::checked_sub)), ..self }
            }
            Unary::Invert => {
                Self { exact: self.exact.and_then(|span| corners((-1, -1), span, i128::checked_sub)), ..self }
            }
            Unary::Not => Self::truth(self.known().map(|value| value == 0), self.is_constant),
            Unary::Reduce => Self::truth(None, self.is_constant),
            Unary::Signed => self.cast(self.bits, true),
            Unary::Unsigned => self.cast(self.bits, false),
            Unary::Clog2 => match self.known().and_then(|value| u128::try_from(value).ok()) {
                Some(value) => Self::integer(value.next_power_of_two().ilog2().into()),
                None => Self::any(32, true, self.is_constant),
            },
        }
    }

    pub fn binary(self, operator: Binary, right: Self) -> Self {
        let (shared, spans) = self.shared(right);
        // Sums and products commute with wrapping. The others need operands that have not wrapped.
        let modular = |apply: fn(i128, i128) -> Option<i128>| Self {
            exact: spans.and_then(|(a, b)| corners(a, b, apply)),
            ..shared
        };
        let natural = self.natural().zip(right.natural());
        let known = self.known().zip(right.known()).filter(|_| spans.is_some());
        let bitwise = |apply: fn(i128, i128) -> i128| {
            let up_to_ones = natural.map(|(a, b)| (0, ((a.1 | b.1) as u128 + 1).next_power_of_two() as i128 - 1));
            Self { exact: known.map(|(a, b)| (apply(a, b), apply(a, b))).or(up_to_ones), ..shared }
        };
        let like_left = |exact| Self { exact, is_constant: shared.is_constant, ..self };
        let count = |value: i128| u32::try_from(value).ok();
        match operator {
            Binary::Add => modular(i128::checked_add),
            Binary::Subtract => modular(i128::checked_sub),
            Binary::Multiply => modular(i128::checked_mul),
            Binary::Divide => Self { exact: natural.and_then(|(a, b)| corners(a, b, i128::checked_div)), ..shared },
            Binary::Remainder => {
                let exact = known.and_then(|(a, b)| a.checked_rem(b)).map(|rest| (rest, rest));
                Self { exact: exact.or(natural.map(|(_, b)| (0, b.1 - 1))), ..shared }
            }
            Binary::Power => like_left(natural.and_then(|(a, b)| corners(a, b, |a, b| a.checked_pow(count(b)?)))),
            Binary::ShiftLeft => {
                let scale = |a: i128, b| a.checked_mul(2i128.checked_pow(count(b)?)?);
                like_left(self.exact.zip(right.natural()).and_then(|(a, b)| corners(a, b, scale)))
            }
            Binary::ShiftRight => like_left(natural.and_then(|(a, b)| corners(a, b, |a, b| Some(a >> b.min(127))))),
            Binary::And if known.is_none() => {
                let most = [self, right].into_iter().filter_map(Self::natural).map(|(_, high)| high).min();
                Self { exact: most.map(|most| (0, most)), ..shared }
            }
            Binary::And => bitwise(|a, b| a & b),
            Binary::Or => bitwise(|a, b| a | b),
            Binary::Xor => bitwise(|a, b| a ^ b),
            Binary::Xnor => shared,
            Binary::Compare(holds) => {
                Self::truth(known.map(|(a, b)| holds[(a.cmp(&b) as i8 + 1) as usize]), shared.is_constant)
            }
            Binary::Both => Self::truth(known.map(|(a, b)| a != 0 && b != 0), shared.is_constant),
            Binary::Either => Self::truth(known.map(|(a, b)| a != 0 || b != 0), shared.is_constant),
        }
    }
}

fn limits(bits: u64, is_signed: bool) -> Option<Span> {
    let count = (bits <= 100).then(|| 1i128 << bits)?;
    Some(if is_signed { (-count / 2, count / 2 - 1) } else { (0, count - 1) })
}

/// The span of a function that is monotonic in each argument.
fn corners(a: Span, b: Span, apply: impl Fn(i128, i128) -> Option<i128>) -> Option<Span> {
    let all = [apply(a.0, b.0)?, apply(a.0, b.1)?, apply(a.1, b.0)?, apply(a.1, b.1)?];
    all.into_iter().min().zip(all.into_iter().max())
}
