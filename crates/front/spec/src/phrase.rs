//! Pieces of messages, for every crate.

/// A user's text in backticks, on one line and cut short if it is long.
pub fn quoted(text: &str) -> String {
    let shown = &text[..text.floor_char_boundary(60)];
    format!("`{}{}`", shown.replace(char::is_control, " "), if shown.len() < text.len() { "..." } else { "" })
}

/// `1 row`, `2 rows`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// The first few items, and how many more there are.
pub fn listed(items: impl IntoIterator<Item = String>, separator: &str, most: usize) -> String {
    let mut items = items.into_iter();
    let shown = items.by_ref().take(most).collect::<Vec<_>>().join(separator);
    match items.count() {
        0 => shown,
        more => format!("{shown}{}and {more} more", if separator == "\n" { "\n" } else { " " }),
    }
}
