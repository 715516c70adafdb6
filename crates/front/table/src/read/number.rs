//! Cells as exact numbers and booleans.

use nngen_spec::{Int, Number};

/// The most digits in a number, and the greatest size of its exponent.
const MOST_DIGITS: usize = 4000;

const SAY_WHICH: &str = "name the decimal mark with --decimal point or --decimal comma";

/// digits · 10^exponent, which is a number to its first 18 digits.
#[derive(Clone, Copy)]
pub struct Simple {
    digits: i64,
    exponent: i32,
    /// No digit but zeros was dropped.
    exact: bool,
}

impl Simple {
    /// The number, if it is whole.
    #[inline]
    pub fn integer(self) -> Option<i64> {
        let power = 10i64.checked_pow(self.exponent.unsigned_abs()).filter(|_| self.exact)?;
        match self.exponent {
            0 => Some(self.digits),
            1.. => self.digits.checked_mul(power),
            _ => (self.digits % power == 0).then_some(self.digits / power),
        }
    }

    /// The number, with a relative error under 10^-15.
    #[inline]
    pub fn float(self) -> Option<f64> {
        const TENS: [f64; 23] = {
            let (mut tens, mut power) = ([1.0; 23], 1);
            while power < tens.len() {
                tens[power] = tens[power - 1] * 10.0;
                power += 1;
            }
            tens
        };
        let power = TENS.get(self.exponent.unsigned_abs() as usize)?;
        Some(if self.exponent < 0 { self.digits as f64 / power } else { self.digits as f64 * power })
    }
}

#[derive(Debug, thiserror::Error)]
pub enum NotANumber {
    #[error("is not a number; write digits with no unit or separator, as in -1234.5")]
    Malformed,
    #[error("has more than the limit of {MOST_DIGITS} digits")]
    TooLong,
    #[error("is ambiguous: its mark could be decimal or separate thousands; {SAY_WHICH}")]
    Ambiguous,
    #[error("makes the column ambiguous: the mark in the numbers above could separate thousands; {SAY_WHICH}")]
    AmongGrouped,
}

/// What `.` and `,` mean in a column's numbers.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Marks {
    /// The mark that is decimal even where it might separate thousands, as in `1.234`.
    pub certain: Option<u8>,
    /// The user named it, so the other one separates thousands.
    pub stated: bool,
    /// It was taken for decimal only because every number had it, so a number such as `950` reopens the question.
    pub assumed: bool,
}

impl Marks {
    pub const UNDECIDED: Self = Self { certain: None, stated: false, assumed: false };
    pub const POINT: Self = Self { certain: Some(b'.'), ..Self::UNDECIDED };
    pub const KINDS: u32 = 3;

    /// Tells apart the ways in which the columns of one table are read.
    pub fn kind(self) -> u32 {
        self.certain.map_or(0, |_| 1 + u32::from(self.assumed))
    }

    /// A number in the commonest forms, `-12.5`, `1.25e-3` and `12%`, quickly.
    #[inline]
    pub fn parse_simple(self, text: &[u8]) -> Option<Simple> {
        let negative = *text.first()? == b'-';
        let unsigned = &text[usize::from(negative)..];
        if !unsigned.first()?.is_ascii_digit() || text.len() > 40 {
            return None;
        }
        let (mut digits, mut exponent, mut exact, mut behind) = (0, 0, true, false);
        for (place, &byte) in unsigned.iter().enumerate() {
            match byte {
                b'0'..=b'9' if digits < 10i64.pow(17) => {
                    digits = digits * 10 + i64::from(byte - b'0');
                    exponent -= i32::from(behind);
                }
                b'0'..=b'9' if behind => exact &= byte == b'0',
                _ if Some(byte) == self.certain && !behind => behind = true,
                b'e' | b'E' => {
                    exponent += i32::from(str::from_utf8(&unsigned[place + 1..]).ok()?.parse::<i8>().ok()?);
                    break;
                }
                b'%' if place + 1 == unsigned.len() => exponent -= 2,
                _ => return None,
            }
        }
        if self.assumed && !behind {
            return None;
        }
        Some(Simple { digits: if negative { -digits } else { digits }, exponent, exact })
    }

    /// A percentage is so many hundredths, as in a spreadsheet.
    pub fn parse(self, text: &str) -> Result<Number, NotANumber> {
        match text.strip_suffix('%') {
            Some(hundredths) => Ok(self.parse_bare(hundredths.trim_end())? / Int::from(100)),
            None => self.parse_bare(text),
        }
    }

    fn parse_bare(self, text: &str) -> Result<Number, NotANumber> {
        let (negative, unsigned) = match text.strip_prefix(['-', '\u{2212}']) {
            Some(rest) => (true, rest),
            None => (false, text.strip_prefix('+').unwrap_or(text)),
        };
        let (whole, rest) = leading_digits(unsigned);
        let (mark, (fraction, rest)) = match rest.as_bytes() {
            &[mark @ (b'.' | b','), ..] => (Some(mark), leading_digits(&rest[1..])),
            _ => (None, ("", rest)),
        };
        if self.assumed && whole.len() == 3 && whole == unsigned {
            return Err(NotANumber::AmongGrouped);
        }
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
        let digits: Int = [whole, fraction].concat().parse().expect("these are digits");
        let (digits, exponent) = (if negative { -digits } else { digits }, exponent - fraction.len() as i32);
        let power = Int::from(10).pow(exponent.unsigned_abs() as usize);
        Ok(if exponent < 0 { Number::from_parts_signed(digits, power) } else { Number::from(digits * power) })
    }

    /// A number whose first thousands separator is at this place.
    fn parse_grouped(self, text: &str, place: usize) -> Result<Number, NotANumber> {
        let separator = char::from(text.as_bytes()[place]);
        let (whole, rest) = text.split_at(text.find(if separator == ',' { '.' } else { ',' }).unwrap_or(text.len()));
        if !whole.split(separator).skip(1).all(|group| group.len() == 3 && leading_digits(group).1.is_empty()) {
            return Err(NotANumber::Malformed);
        }
        self.parse_bare(&(whole.replace(separator, "") + rest))
    }
}

fn leading_digits(text: &str) -> (&str, &str) {
    text.split_at(text.bytes().position(|byte| !byte.is_ascii_digit()).unwrap_or(text.len()))
}

/// A cell's number, where the decimal mark is a point.
pub fn parse_number(text: &str) -> Option<Number> {
    Marks::POINT.parse(text).ok()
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
