//! Finds columns by name.

use rustc_hash::FxHashMap;

#[derive(Clone)]
pub struct Header {
    pub names: Vec<String>,
    exact: FxHashMap<String, Vec<usize>>,
    loose: FxHashMap<String, Vec<usize>>,
}

impl Header {
    pub fn new(names: Vec<String>) -> Self {
        let (mut exact, mut loose) = (FxHashMap::<_, Vec<_>>::default(), FxHashMap::<_, Vec<_>>::default());
        for (column, name) in names.iter().enumerate() {
            exact.entry(name.clone()).or_default().push(column);
            loose.entry(loosely(name)).or_default().push(column);
        }
        Self { names, exact, loose }
    }

    /// The columns with exactly this name, or failing that with this name spelled another way.
    pub fn named(&self, name: &str) -> &[usize] {
        self.exact.get(name.trim()).or_else(|| self.loose.get(&loosely(name))).map_or(&[], Vec::as_slice)
    }
}

/// What the spellings of one name share: `Skin Rash` is `skin_rash`, and `X [0]` is `x[0]`.
pub fn loosely(name: &str) -> String {
    // NumPy writes its header as a comment.
    let name = name.trim().strip_prefix("# ").unwrap_or(name).to_lowercase();
    let mut key = String::new();
    for word in name.split(|c: char| c.is_whitespace() || c == '_').filter(|word| !word.is_empty()) {
        if key.ends_with(char::is_alphanumeric) && word.starts_with(char::is_alphanumeric) {
            key.push('_');
        }
        key.push_str(word);
    }
    key
}
