//! Splits the text into tokens, and refuses the directives and comments that change its meaning.

use crate::syntax::{Number, Pattern};
use crate::{Result, refuse};

/// Longest first. Some are here only so that the parser refuses them whole: `a--b` is not `a - -b` to SystemVerilog.
const LONG_SYMBOLS: [&str; 24] = [
    "<<<", ">>>", "===", "!==", "&&&", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||", "**", "~&", "~|", "~^", "^~",
    "+:", "-:", "++", "--", "(*", "*)",
];
/// A comment that starts with one of these speaks to a tool if it also has one of the `ORDERS`.
const VENDORS: [&str; 13] = [
    "synthesis",
    "synopsys",
    "synplify",
    "pragma",
    "cadence",
    "ambit",
    "exemplar",
    "altera",
    "quartus",
    "xilinx",
    "lattice",
    "rtl_synthesis",
    "leda",
];
const ORDERS: [&str; 11] = [
    "translate",
    "_case",
    "attribute",
    "syn_",
    "_off",
    "_on",
    "read_comments",
    "black_box",
    "dc_script",
    "protect",
    "state_machine",
];
const LINT_ORDERS: [&str; 4] = ["lint_off", "lint_on", "lint_save", "lint_restore"];
const MOST_NUMBER_BITS: u32 = 1 << 24;

#[derive(Clone, Copy, PartialEq)]
pub enum Class {
    /// A name, a keyword or a system function.
    Word,
    Symbol,
    Number(Number),
    String,
    End,
}

#[derive(Clone, Copy)]
pub struct Token<'a> {
    pub class: Class,
    pub text: &'a str,
    pub line: u32,
}

pub struct Lexer<'a> {
    rest: &'a str,
    line: u32,
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { rest: text, line: 1 }
    }

    pub fn token(&mut self) -> Result<Token<'a>> {
        self.skip_to_token()?;
        let (start, line) = (self.rest, self.line);
        let class = match start.chars().next() {
            None => Class::End,
            Some('0'..='9' | '\'') => Class::Number(self.number()?),
            Some(first) if is_in_word(first) => {
                self.take_while(is_in_word);
                Class::Word
            }
            Some('"') => {
                self.take(1);
                self.take_while(|c| is_in_word(c) || c == ' ');
                if !self.take_prefix("\"") {
                    return refuse(line, "a string may hold only plain words");
                }
                Class::String
            }
            Some(first) if first.is_ascii_punctuation() => {
                let may_be_long = start.as_bytes().get(1).is_some_and(u8::is_ascii_punctuation);
                let long = LONG_SYMBOLS.iter().find(|&symbol| may_be_long && start.starts_with(symbol));
                self.take(long.map_or(1, |symbol| symbol.len()));
                Class::Symbol
            }
            Some(other) => return refuse(line, format!("the character {other:?} is not Verilog")),
        };
        Ok(Token { class, text: &start[..start.len() - self.rest.len()], line })
    }

    fn skip_to_token(&mut self) -> Result<()> {
        loop {
            self.take_while(|c| c.is_ascii_whitespace());
            let line = self.line;
            if self.take_prefix("//") {
                let comment = self.take_while(|c| c != '\n');
                if comment.trim_end().contains('\r') {
                    return refuse(line, "a lone carriage return ends this comment for some tools only");
                }
                check_comment(comment, line)?;
            } else if self.take_prefix("/*") {
                let Some(length) = self.rest.find("*/") else { return refuse(line, "this comment never ends") };
                check_comment(&self.take(length + 2)[..length], line)?;
            } else if self.take_prefix("`") {
                self.directive()?;
            } else {
                return Ok(());
            }
        }
    }

    fn directive(&mut self) -> Result<()> {
        let name = self.take_while(is_in_word);
        self.take_while(is_blank);
        let is_harmless = match name {
            "default_nettype" => ["none", "wire"].contains(&self.take_while(is_in_word)),
            // It has no body, and nothing in the subset can test it.
            "define" => {
                !self.take_while(is_in_word).is_empty()
                    && self.rest.lines().next().is_none_or(|rest| rest.trim().is_empty())
            }
            "timescale" => self.time() && self.take_prefix("/") && self.time(),
            _ => name == "resetall",
        };
        match is_harmless {
            true => Ok(()),
            false => {
                refuse(self.line, format!("`{name} can give each tool a different text; write out what it stands for"))
            }
        }
    }

    fn time(&mut self) -> bool {
        self.take_while(|c| is_blank(c) || c.is_ascii_digit());
        let unit = self.take_while(is_in_word);
        self.take_while(is_blank);
        ["s", "ms", "us", "ns", "ps", "fs"].contains(&unit)
    }

    fn number(&mut self) -> Result<Number> {
        let line = self.line;
        let size = self.take_while(|c| c.is_ascii_digit() || c == '_');
        let (bits, is_signed, radix, digits) = if self.rest.trim_start_matches(is_blank).starts_with('\'') {
            self.take_while(|c| is_blank(c) || c == '\'');
            let is_signed = self.take_prefix("s") || self.take_prefix("S");
            let radix = match self.rest.bytes().next().map(|base| base.to_ascii_lowercase()) {
                Some(b'b') => 2,
                Some(b'o') => 8,
                Some(b'd') => 10,
                Some(b'h') => 16,
                _ => return refuse(line, "a number needs a base after its `'`, as in 4'b0000"),
            };
            self.take(1);
            self.take_while(is_blank);
            let bits = value(size, 10).and_then(|bits| u32::try_from(bits).ok());
            if !size.is_empty() && !bits.is_some_and(|bits| (1..=MOST_NUMBER_BITS).contains(&bits)) {
                return refuse(line, format!("a number cannot have {size} bits"));
            }
            (bits.filter(|_| !size.is_empty()), is_signed, radix, self.take_while(|c| is_in_word(c) || c == '?'))
        } else if self.rest.starts_with(|c| is_in_word(c) || c == '.') {
            return refuse(line, "only whole numbers are read alike by all tools");
        } else {
            (None, true, 10, size)
        };
        let is_wild = |c| matches!(c, '?' | 'z' | 'Z') && radix != 10 && bits.is_some();
        if digits.is_empty() || !digits.chars().all(|c| c.is_digit(radix) || c == '_' || is_wild(c)) {
            return refuse(line, format!("`{digits}` is no definite value: each tool makes its own of x and z"));
        }
        if digits.contains(is_wild) {
            return Ok(Number { line, bits, is_signed, value: None, pattern: Some(pattern(digits, radix)) });
        }
        let value = value(digits, radix);
        if bits.is_none() && value.is_none_or(|value| value >> (32 - u32::from(is_signed)) != 0) {
            return refuse(line, format!("tools give `{digits}` different widths; write its size"));
        }
        Ok(Number { line, bits, is_signed, value, pattern: None })
    }

    fn take(&mut self, bytes: usize) -> &'a str {
        let taken;
        (taken, self.rest) = self.rest.split_at(bytes);
        self.line += taken.bytes().filter(|&byte| byte == b'\n').count() as u32;
        taken
    }

    fn take_while(&mut self, wanted: impl Fn(char) -> bool) -> &'a str {
        self.take(self.rest.find(|c| !wanted(c)).unwrap_or(self.rest.len()))
    }

    fn take_prefix(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }
}

fn is_in_word(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_' || c == '$'
}

fn is_blank(c: char) -> bool {
    c == ' ' || c == '\t'
}

fn value(digits: &str, radix: u32) -> Option<u64> {
    let mut digits = digits.chars().filter_map(|digit| digit.to_digit(radix));
    digits.try_fold(0u64, |value, digit| value.checked_mul(radix.into())?.checked_add(digit.into()))
}

fn pattern(digits: &str, radix: u32) -> Pattern {
    let shift = radix.ilog2();
    // A leading wildcard fills the bits above it.
    let start = Pattern { wild: if digits.starts_with(['?', 'z', 'Z']) { u64::MAX } else { 0 }, fixed: 0 };
    digits.chars().filter(|&c| c != '_').fold(start, |Pattern { wild, fixed }, digit| match digit.to_digit(radix) {
        Some(digit) => Pattern { wild: wild << shift, fixed: fixed << shift | u64::from(digit) },
        None => Pattern { wild: wild << shift | u64::from(radix - 1), fixed: fixed << shift },
    })
}

pub fn check_comment(comment: &str, line: u32) -> Result<()> {
    if comment.contains(['\0', '\x1a']) {
        return refuse(line, "this comment has a control character at which some tools stop reading");
    }
    let lower = comment.trim_start_matches(|c: char| c.is_whitespace() || c == '$').to_ascii_lowercase();
    let is_pragma = match lower.strip_prefix("verilator") {
        Some(order) => !order.split_whitespace().next().is_some_and(|order| LINT_ORDERS.contains(&order)),
        None => {
            let mut rests = VENDORS.iter().filter_map(|vendor| lower.strip_prefix(vendor));
            let has_order = |rest: &str| !rest.starts_with('_') && ORDERS.iter().any(|order| rest.contains(order));
            lower.starts_with("translate_o") || rests.any(has_order)
        }
    };
    match is_pragma {
        true => refuse(line, format!("the comment `{}` is an order that only some tools obey", comment.trim())),
        false => Ok(()),
    }
}
