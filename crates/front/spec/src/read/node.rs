//! TOML values that know their place in the text, read as the types that a spec needs.

use std::cell::Cell;
use std::ops::Range;

use itertools::Itertools;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use crate::error::Diagnostic;
use crate::phrase::quoted;
use crate::{Int, Keyword, Number, NumberError, limits, nearest, number, parse_number};

pub(super) type Result<T, E = Diagnostic> = std::result::Result<T, E>;

/// The items that the spec has expanded to so far.
pub(super) type Budget = Cell<usize>;
/// The length of text or digits that counts as one more item.
pub(super) const ITEM_BYTES: usize = 48;

#[derive(Clone, Copy)]
pub(super) struct Node<'a> {
    value: &'a Spanned<DeValue<'a>>,
    budget: &'a Budget,
}

impl<'a> Node<'a> {
    pub fn span(self) -> Range<usize> {
        self.value.span()
    }

    pub fn error(self, message: impl Into<String>) -> Diagnostic {
        Diagnostic::new(self.span(), message)
    }

    pub fn expected(self, what: &str) -> Diagnostic {
        let found = match self.value.get_ref() {
            DeValue::String(_) => "a string",
            DeValue::Integer(_) | DeValue::Float(_) => "a number",
            DeValue::Boolean(_) => "a boolean",
            DeValue::Datetime(_) => "a date",
            DeValue::Array(_) => "a list",
            DeValue::Table(_) => "a table",
        };
        self.error(format!("expected {what}, but found {found}"))
    }

    pub fn as_str(self) -> Option<&'a str> {
        self.value.get_ref().as_str()
    }

    pub fn as_list(self) -> Option<impl ExactSizeIterator<Item = Node<'a>>> {
        self.value.get_ref().as_array().map(|items| items.iter().map(move |value| Node { value, ..self }))
    }

    pub fn as_table(self) -> Option<Table<'a>> {
        self.value.get_ref().as_table().map(|entries| Table { entries, span: self.span(), budget: self.budget })
    }

    pub fn is_list_of_lists(self) -> bool {
        self.as_list().and_then(|mut items| items.next()).is_some_and(|first| first.as_list().is_some())
    }

    pub fn str(self) -> Result<&'a str> {
        self.as_str().ok_or_else(|| self.expected("a string in quotes"))
    }

    pub fn string(self) -> Result<String> {
        let text = self.str()?;
        self.spend(text.len() / ITEM_BYTES).map(|()| text.to_owned())
    }

    pub fn list(self) -> Result<impl ExactSizeIterator<Item = Node<'a>>> {
        self.as_list().ok_or_else(|| self.expected("a list in square brackets"))
    }

    pub fn table(self) -> Result<Table<'a>> {
        self.as_table().ok_or_else(|| self.expected("a table"))
    }

    pub fn list_of<T>(self, mut read: impl FnMut(Self) -> Result<T>) -> Result<Vec<T>> {
        let items = self.list()?;
        let mut values = Vec::with_capacity(items.len());
        for item in items {
            values.push(read(item)?);
        }
        Ok(values)
    }

    pub fn number(self) -> Result<Number> {
        let (text, number) = match self.value.get_ref() {
            DeValue::Integer(integer) if integer.radix() != 10 => {
                let digits = integer.as_str();
                let value = Int::from_str_radix(digits, integer.radix()).map_err(|_| NumberError::Malformed);
                (digits, value.map(Number::from))
            }
            DeValue::Integer(integer) => (integer.as_str(), parse_number(integer.as_str())),
            DeValue::Float(float) => (float.as_str(), parse_number(float.as_str())),
            DeValue::String(text) => (text.as_ref(), parse_number(text)),
            _ => return Err(self.expected("a number")),
        };
        self.keep(number.map_err(|error| self.error(format!("{} {error}", quoted(text))))?)
    }

    /// Counts a long number as several items.
    pub fn keep(self, number: Number) -> Result<Number> {
        self.spend(number::bits(&number) / (8 * ITEM_BYTES)).map(|()| number)
    }

    /// Counts what the value expands to, before the memory is taken.
    pub fn spend(self, items: usize) -> Result<()> {
        self.budget.set(self.budget.get().saturating_add(items));
        if self.budget.get() > limits::ITEMS { Err(self.error(limits::too_many_items())) } else { Ok(()) }
    }

    /// Reads the value once, and counts it for each copy.
    pub fn repeated<T: Clone>(self, count: usize, read: impl Fn(Self) -> Result<T>) -> Result<Vec<T>> {
        let before = self.budget.get();
        let value = read(self)?;
        self.spend((self.budget.get() - before) * count.saturating_sub(1))?;
        Ok(vec![value; count])
    }

    /// `1.0` is as good as `1`.
    pub fn integer(self) -> Result<Int> {
        let number = self.number()?;
        number
            .is_int()
            .then(|| number.floor())
            .ok_or_else(|| self.error("expected a whole number, but found a fraction"))
    }

    /// A count that is too great to hold comes out as the greatest, to be refused by its own limit.
    pub fn count(self) -> Result<usize> {
        match self.integer()? {
            negative if negative < Int::ZERO => Err(self.error("this cannot be negative")),
            count => Ok(u32::try_from(count).unwrap_or(u32::MAX) as usize),
        }
    }

    pub fn positive(self) -> Result<usize> {
        self.count().and_then(|count| if count > 0 { Ok(count) } else { Err(self.error("this must be at least 1")) })
    }

    pub fn boolean(self) -> Result<bool> {
        self.value.get_ref().as_bool().ok_or_else(|| self.expected("`true` or `false`"))
    }

    pub fn word(self, what: &str, words: &[&'static str]) -> Result<&'static str> {
        let text = self.str()?;
        words.iter().copied().find(|&word| word == text).ok_or_else(|| unknown(self.span(), what, text, words))
    }

    pub fn keyword<K: Keyword>(self, what: &str) -> Result<K> {
        let text = self.str()?;
        let words = || K::ALL.iter().map(|(word, _)| *word).collect_vec();
        let found = K::ALL.iter().find(|(word, _)| *word == text);
        found.map(|(_, value)| *value).ok_or_else(|| unknown(self.span(), what, text, &words()))
    }

    /// One value for all the axes of a feature map, or a list with one each.
    pub fn each_axis<T: Clone>(self, axes: usize, read: impl Fn(Self) -> Result<T>) -> Result<Vec<T>> {
        match self.as_list().map(|items| items.len()) {
            Some(length) if length != axes => Err(self
                .error(format!("this list has a length of {length}, but the input is {axes}-D"))
                .help("the last axis of a shape is its channels, so a grey image is `[height, width, 1]`")),
            Some(_) | None => self.each(axes, read),
        }
    }

    /// One value for all, or a list with one each.
    pub fn each<T: Clone>(self, count: usize, read: impl Fn(Self) -> Result<T>) -> Result<Vec<T>> {
        match self.as_list().map(|items| items.len()) {
            None => self.repeated(count, read),
            Some(length) if length == count => self.list_of(read),
            Some(length) => Err(self
                .error(format!("this list has a length of {length}, but should have {count}"))
                .help("give one value for all, or a list with one for each row or element")),
        }
    }
}

fn unknown(span: Range<usize>, what: &str, text: &str, known: &[&str]) -> Diagnostic {
    let help = match nearest(text, known.iter().copied()) {
        Some(word) => format!("did you mean `{word}`?"),
        None => format!("use one of {}", known.iter().map(|word| quoted(word)).join(", ")),
    };
    Diagnostic::new(span, format!("unknown {what} {}", quoted(text))).help(help)
}

#[derive(Clone)]
pub(super) struct Table<'a> {
    pub entries: &'a DeTable<'a>,
    pub span: Range<usize>,
    pub budget: &'a Budget,
}

impl<'a> Table<'a> {
    pub fn iter(&self) -> impl Iterator<Item = (Spanned<&'a str>, Node<'a>)> + use<'a> {
        let budget = self.budget;
        self.entries
            .iter()
            .map(move |(key, value)| (Spanned::new(key.span(), key.get_ref().as_ref()), Node { value, budget }))
    }

    pub fn get(&self, key: &str) -> Option<Node<'a>> {
        self.entries.get(key).map(|value| Node { value, budget: self.budget })
    }

    pub fn key_span(&self, key: &str) -> Option<Range<usize>> {
        self.entries.get_key_value(key).map(|(key, _)| key.span())
    }

    pub fn require(&self, key: &str) -> Result<Node<'a>> {
        self.get(key).ok_or_else(|| Diagnostic::new(self.span.clone(), format!("the key `{key}` is missing")))
    }

    pub fn optional<T>(&self, key: &str, read: impl FnOnce(Node<'a>) -> Result<T>) -> Result<Option<T>> {
        self.get(key).map(read).transpose()
    }

    /// One number for each of `count`, all `default` if the key is left out.
    pub fn numbers(&self, key: &str, count: usize, default: Number) -> Result<Vec<Number>> {
        self.get(key).map_or_else(|| Ok(vec![default; count]), |node| node.each(count, Node::number))
    }

    pub fn allow(&self, keys: &[&str]) -> Result<()> {
        match self.iter().find(|(key, _)| !keys.contains(key.get_ref())) {
            Some((key, _)) => Err(unknown(key.span(), "key", key.get_ref(), keys)),
            None => Ok(()),
        }
    }

    /// Refuses keys that would be ignored.
    pub fn forbid(&self, keys: &[&str], reason: &str) -> Result<()> {
        match keys.iter().find_map(|key| Some((key, self.key_span(key)?))) {
            Some((key, span)) => Err(Diagnostic::new(span, format!("`{key}` {reason}")).help("remove it")),
            None => Ok(()),
        }
    }
}
