//! Columns that say which row it is, or when, and nothing about it. A network would learn them by heart.

use itertools::Itertools;
use nngen_spec::ColumnSource;

use super::column::{Column, Value};
use super::reading::has_unit;

/// Fewer rows than this can all differ, or count up, by chance.
const ENOUGH_ROWS: usize = 8;

pub struct Suspicion {
    /// Follows "it".
    pub reason: &'static str,
    /// Whether it rests on the values alone, which a table that lists every case has too.
    pub is_slight: bool,
}

pub fn suspicion(column: &Column) -> Option<Suspicion> {
    let given = column.values.iter().filter(|value| !value.may_be_missing()).collect_vec();
    if given.iter().all(|value| value.bit().is_some()) && given.len() < column.codes.len() {
        return None;
    }
    let rows =
        (0..column.codes.len()).map(|row| column.value(row)).filter(|value| !value.may_be_missing()).collect_vec();
    let cells = Cells { words: name_words(column), given, rows };
    let sure = |reason| Some(Suspicion { reason, is_slight: false });
    let slight = |reason| Some(Suspicion { reason, is_slight: true });
    match () {
        () if cells.are_times() => sure("holds dates or times"),
        () if cells.are_named_as_identifiers() => sure("holds identifiers"),
        () if cells.count_rows() => slight("numbers the rows"),
        () if cells.look_like_identifiers() => slight("has another value in nearly every row"),
        () => None,
    }
}

struct Cells<'a> {
    /// Of the column's name.
    words: Vec<String>,
    /// The distinct values that are not missing, in order.
    given: Vec<&'a Value>,
    /// The same, for each row that has one.
    rows: Vec<&'a Value>,
}

impl Cells<'_> {
    fn are_times(&self) -> bool {
        let has = |wanted: &[&str]| self.words.iter().any(|word| wanted.contains(&word.as_str()));
        let are_numbers = self.given.iter().all(|value| value.number().is_some());
        let rise = || self.rows.iter().map(|value| value.number()).is_sorted();
        let is_clock =
            has(&["time", "t", "ts", "epoch", "millis", "micros", "elapsed", "seconds", "secs", "ms", "tick", "ticks"]);
        // Seconds since 1970, or a finer unit, between 2001 and 2033.
        let is_unix_time = |value: &&Value| {
            let digits = value.text.split('.').next().unwrap_or_default();
            digits.starts_with('1') && matches!(digits.len(), 10 | 13 | 16 | 19)
        };
        let are_many = self.given.len() >= ENOUGH_ROWS;
        self.given.iter().filter(|value| is_date_or_time(&value.text)).count() * 10 > self.given.len() * 9
            || are_numbers && (has(&["timestamp", "datetime"]) || self.is_called(&["date"]))
            || are_numbers
                && are_many
                && (is_clock && rise() && self.nearly_all_differ() || self.given.iter().all(is_unix_time))
    }

    fn are_named_as_identifiers(&self) -> bool {
        const SURE: [&str; 10] = ["id", "uid", "uuid", "guid", "identifier", "ssn", "mrn", "email", "phone", "iban"];
        const LIKELY: [&str; 20] = [
            "no", "nr", "num", "number", "row", "rownames", "idx", "record", "key", "serial", "name", "surname",
            "code", "sample", "case", "patient", "subject", "obs", "seq", "ref",
        ];
        let are_codes = self.given.iter().all(|value| value.number().is_none_or(|number| number.is_int()));
        let all_differ = self.given.len() == self.rows.len() && self.rows.len() > 2;
        let is_likely = self.is_called(&LIKELY) || matches!(&*self.words.concat(), "index" | "unnamed0");
        let are_words = self.given.iter().all(|value| value.number().is_none());
        are_codes
            && (self.is_called(&SURE)
                && (!are_words || self.given.len() * 2 > self.rows.len() || self.given.len() > ENOUGH_ROWS)
                || is_likely && all_differ && self.rows.len() >= ENOUGH_ROWS / 2)
    }

    /// Whether the rows have whole numbers that all differ and lie close together: in order, or in any with no gap.
    fn count_rows(&self) -> bool {
        let Some(numbers) = self.rows.iter().map(|value| whole(value)).collect::<Option<Vec<_>>>() else {
            return false;
        };
        let Some((least, greatest)) = numbers.iter().minmax().into_option() else { return false };
        let (rows, span) = (numbers.len() as u64, greatest.abs_diff(*least).saturating_add(1));
        let is_long = numbers.len() >= 3 * ENOUGH_ROWS;
        numbers.len() >= ENOUGH_ROWS
            && self.given.len() == numbers.len()
            && (span == rows && (is_long || numbers.is_sorted()) || is_long && span <= 2 * rows && numbers.is_sorted())
    }

    fn look_like_identifiers(&self) -> bool {
        let is_code = |value: &&Value| match value.number() {
            Some(number) => number.is_int() && value.text.len() > 3 && value.text.len() == self.given[0].text.len(),
            None => !has_unit(&value.text),
        };
        let is_padded = |value: &&Value| value.number().is_none() || value.text.starts_with("00");
        let has_digit = |value: &&Value| value.text.contains(|c: char| c.is_ascii_digit() || c == '@');
        let enough = if self.given.iter().all(has_digit) { ENOUGH_ROWS / 2 } else { ENOUGH_ROWS };
        let are_rare = self.given.len() > 3 * ENOUGH_ROWS && self.given.len() * 2 > self.rows.len();
        (self.given.len() >= enough && self.nearly_all_differ() || are_rare)
            && self.given.iter().filter(|value| is_code(value)).count() * 2 > self.given.len()
            && self.given.iter().filter(|value| is_padded(value)).count() * 4 > self.given.len()
    }

    fn nearly_all_differ(&self) -> bool {
        self.given.len() * 10 >= self.rows.len() * 9
    }

    /// Whether the name's last word is one of these. `id` counts as the first too.
    fn is_called(&self, names: &[&str]) -> bool {
        self.words.last().is_some_and(|last| names.contains(&last.as_str()))
            || self.words.first().is_some_and(|first| first == "id" && names.contains(&"id"))
    }
}

fn whole(value: &Value) -> Option<i64> {
    i64::try_from(value.number().filter(|number| number.is_int())?.numerator()).ok()
}

/// `PatientID`, `patient_id` and `Patient Id` are all `patient` and `id`.
fn name_words(column: &Column) -> Vec<String> {
    let ColumnSource::Name { name, .. } = &column.source else { return Vec::new() };
    let (mut spaced, mut after_lowercase) = (String::new(), false);
    for letter in name.replace('#', " number").chars() {
        if std::mem::replace(&mut after_lowercase, letter.is_lowercase()) && letter.is_uppercase() {
            spaced.push(' ');
        }
        spaced.extend(letter.to_lowercase());
    }
    spaced.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).map(String::from).collect()
}

/// Such as `2024-03-01`, `1.3.2024`, `3/1/24`, `2024-03`, `1 Mar 2024`, `12:30`, or a date with a time.
fn is_date_or_time(text: &str) -> bool {
    const MONTHS: [&str; 12] = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];
    // Each digit is a 9, and each mark between the parts of a date a hyphen.
    let shape: String = (text.chars())
        .map(|c| {
            if c.is_ascii_digit() {
                '9'
            } else if matches!(c, '/' | '.') {
                '-'
            } else {
                c
            }
        })
        .collect();
    let lengths = shape.split([' ', 'T']).next().unwrap_or_default().split('-');
    let lengths = lengths.map(|part| if part.bytes().all(|byte| byte == b'9') { part.len() } else { 0 }).collect_vec();
    let is_date = match lengths[..] {
        [4, 1..=2, 1..=2] | [1..=2, 1..=2, 4] | [2, 2, 2] => true,
        [1..=2, 1..=2, 2] | [1..=2, 4] => text.contains('/'),
        [4, 2] => !text.contains('.') && (text.starts_with("19") || text.starts_with("20")),
        _ => false,
    };
    let is_month = |word: &str| word.get(..3).is_some_and(|start| MONTHS.contains(&start.to_lowercase().as_str()));
    let names_month =
        shape.contains("99") && text.split(|c: char| !c.is_alphabetic()).any(is_month) && shape.contains([' ', '-']);
    is_date || names_month || shape.starts_with("9:99") || shape.contains("99:99")
}
