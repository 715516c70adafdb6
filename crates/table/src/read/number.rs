//! Cells as exact numbers and booleans.

use nngen_spec::{Int, Number};

use super::{DecimalMark, Delimiter};

/// The most digits in a number, and the greatest size of its exponent.
const MOST_DIGITS: usize = 4000;

/// digits · 10^exponent.
#[derive(Clone, Debug)]
pub enum Decimal {
    Short { digits: i64, exponent: i32 },
    Long(Number),
}

impl Decimal {
    pub fn exact(self) -> Number {
        match self {
            Decimal::Short { digits, exponent } => times_ten_to(digits.into(), exponent),
            Decimal::Long(number) => number,
        }
    }
}

fn times_ten_to(digits: Int, exponent: i32) -> Number {
    let power = Int::from(10).pow(exponent.unsigned_abs() as usize);
    if exponent < 0 { Number::from_parts_signed(digits, power) } else { Number::from(digits * power) }
}

#[derive(Debug, thiserror::Error)]
pub enum NotANumber {
    #[error("is not a number; write digits with no unit or separator, as in -1234.5")]
    Malformed,
    #[error("has more than the limit of {MOST_DIGITS} digits")]
    TooLong,
    #[error("could have a decimal mark or a thousands separator; say which with --decimal point or --decimal comma")]
    Ambiguous,
}

/// What `.` and `,` mean in a table's numbers.
#[derive(Clone, Copy, Debug)]
pub struct Marks {
    /// The mark that is decimal even where it might separate thousands, as in `1.234`.
    certain: Option<u8>,
    /// The user named it, so the other one separates thousands.
    stated: bool,
}

impl Marks {
    pub const POINT: Self = Self { certain: Some(b'.'), stated: false };

    pub fn new<'a>(stated: Option<DecimalMark>, delimiter: Delimiter, cells: impl Iterator<Item = &'a str>) -> Self {
        if let Some(mark) = stated {
            return Self { certain: Some(if mark == DecimalMark::Point { b'.' } else { b',' }), stated: true };
        }
        let undecided = Self { certain: None, stated: false };
        let (mut points, mut commas) = (false, false);
        for cell in cells.filter(|cell| cell.contains(['.', ',']) && undecided.parse(cell).is_ok()) {
            points |= cell.contains('.');
            commas |= cell.contains(',');
        }
        let certain = match (points, commas) {
            (true, true) => None,
            (false, true) => Some(b','),
            (false, false) if delimiter == Delimiter::Semicolon => Some(b','),
            _ => Some(b'.'),
        };
        Self { certain, stated: false }
    }

    pub fn parse(self, text: &str) -> Result<Decimal, NotANumber> {
        let (negative, unsigned) = match text.strip_prefix(['-', '\u{2212}']) {
            Some(rest) => (true, rest),
            None => (false, text.strip_prefix('+').unwrap_or(text)),
        };
        let (whole, rest) = leading_digits(unsigned);
        let (mark, (fraction, rest)) = match rest.as_bytes() {
            &[mark @ (b'.' | b','), ..] => (Some(mark), leading_digits(&rest[1..])),
            _ => (None, ("", rest)),
        };
        if mark.is_some() {
            let groups = (1..=3).contains(&whole.len()) && !whole.starts_with('0') && fraction.len() == 3;
            match (mark == self.certain, self.stated) {
                (true, _) => {}
                (false, true) if groups => return self.parse_grouped(text, text.len() - unsigned.len() + whole.len()),
                (false, true) => return Err(NotANumber::Malformed),
                (false, false) if groups && !rest.starts_with(['e', 'E']) => return Err(NotANumber::Ambiguous),
                (false, false) => {}
            }
        }
        let exponent: i32 = match rest.strip_prefix(['e', 'E']) {
            _ if whole.is_empty() && fraction.is_empty() => return Err(NotANumber::Malformed),
            Some(exponent) => exponent.parse().map_err(|_| NotANumber::Malformed)?,
            None if rest.is_empty() => 0,
            None => return Err(NotANumber::Malformed),
        };
        if whole.len() + fraction.len() > MOST_DIGITS || exponent.unsigned_abs() as usize > MOST_DIGITS {
            return Err(NotANumber::TooLong);
        }
        let fraction = fraction.trim_end_matches('0');
        let exponent = exponent - fraction.len() as i32;
        let append = |value: i64, digit: u8| value.checked_mul(10)?.checked_add(i64::from(digit - b'0'));
        Ok(match whole.bytes().try_fold(0, append).and_then(|whole| fraction.bytes().try_fold(whole, append)) {
            Some(digits) => Decimal::Short { digits: if negative { -digits } else { digits }, exponent },
            None => {
                let digits: Int = [whole, fraction].concat().parse().expect("these are digits");
                Decimal::Long(times_ten_to(if negative { -digits } else { digits }, exponent))
            }
        })
    }

    /// A number whose first thousands separator is at this place.
    fn parse_grouped(self, text: &str, place: usize) -> Result<Decimal, NotANumber> {
        let separator = char::from(text.as_bytes()[place]);
        let (whole, rest) = text.split_at(text.find(if separator == ',' { '.' } else { ',' }).unwrap_or(text.len()));
        if !whole.split(separator).skip(1).all(|group| group.len() == 3 && leading_digits(group).1.is_empty()) {
            return Err(NotANumber::Malformed);
        }
        self.parse(&(whole.replace(separator, "") + rest))
    }
}

fn leading_digits(text: &str) -> (&str, &str) {
    text.split_at(text.bytes().position(|byte| !byte.is_ascii_digit()).unwrap_or(text.len()))
}

/// A number as a spec would write it.
pub fn parse(text: &str) -> Option<Number> {
    Marks::POINT.parse(text).ok().map(Decimal::exact)
}

/// yes/no or true/false, in any case.
pub fn boolean(text: &str) -> Option<bool> {
    let words = [("yes", true), ("no", false), ("true", true), ("false", false)];
    words.iter().find(|(word, _)| text.eq_ignore_ascii_case(word)).map(|&(_, value)| value)
}

/// Whether a cell looks like data, and so not like a column's name.
pub fn is_value(text: &str) -> bool {
    boolean(text).is_some() || !matches!(Marks::POINT.parse(text), Err(NotANumber::Malformed))
}
