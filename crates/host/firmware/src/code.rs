//! The pieces of C that a header is written in.

use std::fmt::Display;

use itertools::Itertools;
use nngen_layers::Range;
use nngen_spec::{Int, Type};

use crate::error::Fault;

const WIDTH: usize = 100;

/// One of C's exact-width integer types.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Integer {
    is_signed: bool,
    bits: u32,
}

impl Integer {
    /// The narrowest that holds the range. The widest is `int64_t`, as every value is computed with in a signed type.
    pub fn holding(range: &Range) -> Result<Self, Fault> {
        let signed = Self::signed_bits(range)?;
        Ok(match range.ty() {
            Type::Unsigned(bits @ ..=32) => Self { is_signed: false, bits: bits.next_power_of_two().max(8) },
            Type::Unsigned(_) | Type::Signed(_) | Type::Bipolar => Self { is_signed: true, bits: signed.max(8) },
        })
    }

    /// The type to compute in, where no value on the way is further from zero than `bound`.
    pub fn computing(bound: &Int) -> Result<Self, Fault> {
        Ok(Self { is_signed: true, bits: Self::signed_bits(&Range::only(bound.clone()))?.max(32) })
    }

    fn signed_bits(range: &Range) -> Result<u32, Fault> {
        match Type::narrowest(&range.low.clone().min(Int::NEG_ONE), &range.high).bits() {
            bits @ ..=64 => Ok(bits.next_power_of_two()),
            bits => Err(Fault::TooWide { bits }),
        }
    }
}

impl Display for Integer {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{}int{}_t", if self.is_signed { "" } else { "u" }, self.bits)
    }
}

/// How far from zero a range reaches.
pub fn magnitude(range: &Range) -> Int {
    (-&range.low).max(range.high.clone())
}

/// A loop's counter, or nothing where there is only one turn.
#[derive(Clone, Copy)]
pub struct Counter(Option<&'static str>);

impl Counter {
    pub const fn named(name: &'static str) -> Self {
        Self(Some(name))
    }
}

impl Display for Counter {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(self.0.unwrap_or("0"))
    }
}

/// `Σ counter · step + start`, without the terms that are zero.
pub fn index(terms: &[(Counter, usize)], start: isize) -> String {
    let term = |&(Counter(name), step): &(Counter, usize)| match step {
        0 => None,
        1 => name.map(str::to_owned),
        _ => name.map(|name| format!("{name} * {step}")),
    };
    match (terms.iter().filter_map(term).join(" + "), start) {
        (sum, _) if sum.is_empty() => start.to_string(),
        (sum, 0) => sum,
        (sum, ..0) => format!("{sum} - {}", -start),
        (sum, 1..) => format!("{sum} + {start}"),
    }
}

/// A literal. The least 64-bit value has none, as its digits alone are too great.
pub fn literal(value: &Int) -> String {
    if *value == Int::from(i64::MIN) { "INT64_MIN".into() } else { value.to_string() }
}

/// Any text as a string literal. `?` could start a trigraph.
pub fn string(text: &str) -> String {
    let escape = |byte: u8| match byte {
        b'"' | b'\\' | b'?' => format!("\\{}", byte as char),
        b' '..=b'~' => (byte as char).to_string(),
        _ => format!("\\{byte:03o}"),
    };
    format!("\"{}\"", text.bytes().map(escape).join(""))
}

/// Indented lines of C.
pub struct Code {
    pub prefix: String,
    text: String,
    depth: usize,
    tables: usize,
}

impl Code {
    pub fn new(prefix: &str) -> Self {
        Self { prefix: prefix.to_owned(), text: String::new(), depth: 0, tables: 0 }
    }

    pub fn into_text(self) -> String {
        self.text
    }

    pub fn line(&mut self, text: impl AsRef<str>) {
        for line in text.as_ref().split('\n') {
            self.text.extend([&"    ".repeat(if line.is_empty() { 0 } else { self.depth }), line, "\n"]);
        }
    }

    pub fn block<T>(&mut self, head: impl Display, body: impl FnOnce(&mut Self) -> T) -> T {
        self.enclosed(format!("{head} {{").trim_start(), "}", body)
    }

    pub fn enclosed<T>(&mut self, head: &str, foot: &str, body: impl FnOnce(&mut Self) -> T) -> T {
        self.line(head);
        self.depth += 1;
        let result = body(self);
        self.depth -= 1;
        self.line(foot);
        result
    }

    /// A function after a blank line and its comment. `signature` starts with its name, less the prefix.
    pub fn function<T>(
        &mut self,
        comment: &str,
        result: impl Display,
        signature: &str,
        body: impl FnOnce(&mut Self) -> T,
    ) -> T {
        self.line(format!("\n/* {} */", comment.replace('\n', "\n   ")));
        self.tables = 0;
        self.block(format!("static inline {result} {}_{signature}", self.prefix), body)
    }

    /// A loop, unless it has one turn. Counters are 32 bits wide even where `int` is not.
    pub fn each<T>(&mut self, name: &'static str, count: usize, body: impl FnOnce(&mut Self, Counter) -> T) -> T {
        match count {
            1 => body(self, Counter(None)),
            _ => self.block(format!("for (int32_t {name} = 0; {name} < {count}; {name}++)"), |code| {
                body(code, Counter::named(name))
            }),
        }
    }

    /// The same, but its body is a scope of its own even with one turn.
    pub fn scoped<T>(&mut self, name: &'static str, count: usize, body: impl FnOnce(&mut Self, Counter) -> T) -> T {
        if count == 1 { self.block("", |code| body(code, Counter(None))) } else { self.each(name, count, body) }
    }

    /// Declares a constant array in the present function, and gives its name.
    pub fn array(&mut self, ty: impl Display, stem: &str, items: impl IntoIterator<Item = String>) -> String {
        self.tables += 1;
        let (name, mut lines) = (format!("{stem}{}", self.tables), Vec::<String>::new());
        for item in items {
            match lines.last_mut().filter(|line| line.len() + item.len() < WIDTH) {
                Some(line) => line.extend([", ", &item]),
                None => lines.push(item),
            }
        }
        match &lines[..] {
            [line] => self.line(format!("static const {ty} {name}[] = {{{line}}};")),
            _ => self.enclosed(&format!("static const {ty} {name}[] = {{"), "};", |code| code.line(lines.join(",\n"))),
        }
        name
    }

    /// An array of integers, in the narrowest type.
    pub fn integers(&mut self, stem: &str, values: &[&Int]) -> Result<String, Fault> {
        let (low, high) = values.iter().copied().minmax().into_option().expect("an array is never empty");
        let ty = Integer::holding(&Range::new(low.clone(), high.clone()))?;
        Ok(self.array(ty, stem, values.iter().copied().map(literal)))
    }

    /// The integer at an index: a literal if all are alike, and otherwise an element of a new array.
    pub fn lookup(&mut self, stem: &str, values: &[&Int], at: impl Display) -> Result<String, Fault> {
        if !values.iter().all_equal() {
            return Ok(format!("{}[{at}]", self.integers(stem, values)?));
        }
        Integer::holding(&Range::only(values[0].clone())).map(|_| literal(values[0]))
    }
}
