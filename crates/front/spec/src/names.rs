//! Legal, distinct signal names from any text.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

fn is_name_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

/// Whether the text matches `[A-Za-z_][A-Za-z0-9_]*`.
pub fn is_legal_name(text: &str) -> bool {
    text.chars().all(is_name_char) && text.starts_with(|c: char| !c.is_ascii_digit())
}

/// A legal name stays as it is. `Skin rash?` becomes `Skin_rash`, `2-layer` becomes `n2_layer`, and `` becomes `n`.
pub fn legal_name(text: &str) -> String {
    let name = text.split(|c| !is_name_char(c)).filter(|word| !word.is_empty()).join("_");
    if is_legal_name(&name) { name } else { format!("n{name}") }
}

/// Hands out legal names, each once.
#[derive(Clone, Debug, Default)]
pub struct Names {
    taken: FxHashSet<String>,
    last_suffix: FxHashMap<String, usize>,
}

impl Names {
    /// The legal form of the text, with `_2`, `_3` and so on if that is taken.
    pub fn fresh(&mut self, text: &str) -> String {
        self.numbered(legal_name(text), |_| false)
    }

    /// Takes exactly this name, if it is free.
    pub fn take(&mut self, name: &str) -> bool {
        self.taken.insert(name.to_owned())
    }

    pub fn taken(&self) -> impl Iterator<Item = &str> {
        self.taken.iter().map(String::as_str)
    }

    /// Takes the first of `stem`, `stem_2`, `stem_3` and so on that is neither taken nor barred.
    pub fn numbered(&mut self, stem: String, is_barred: impl Fn(&str) -> bool) -> String {
        let mut name = stem.clone();
        while is_barred(&name) || !self.take(&name) {
            let suffix = self.last_suffix.entry(stem.clone()).or_insert(1);
            *suffix += 1;
            name = format!("{stem}_{suffix}");
        }
        name
    }
}

/// The candidate that the word is most likely a slip for, if any is close.
pub fn nearest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    const LONGEST: usize = 200;
    let word = word.to_lowercase();
    candidates
        .into_iter()
        .filter(|candidate| candidate.len().max(word.len()) <= LONGEST)
        .map(|candidate| (strsim::osa_distance(&word, &candidate.to_lowercase()), candidate))
        .filter(|(distance, candidate)| *distance <= (word.len().max(candidate.len()) / 3).max(1))
        .min_by_key(|(distance, _)| *distance)
        .map(|(_, candidate)| candidate)
}
