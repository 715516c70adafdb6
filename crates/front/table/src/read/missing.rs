//! The ways in which programs and people write that a cell has no value.

/// Whether a cell is missing in any column: blank, or as R, pandas, a spreadsheet or a database writes that.
pub fn is_missing(text: &str) -> bool {
    matches!(text, "" | "NA" | "N/A" | "n/a" | "#N/A" | "<NA>" | "NaN" | "nan" | "NAN" | "NULL" | "null" | "\\N")
}

/// Whether it is missing among numbers or bits. Among words, `?` or `None` can be a category.
pub fn is_missing_number(text: &str) -> bool {
    const MARKS: [&str; 13] =
        ["?", "-", "--", "\u{2013}", "\u{2014}", ".", "na", "n/a", "nan", "-nan", "none", "null", "missing"];
    is_missing(text) || MARKS.iter().any(|mark| text.eq_ignore_ascii_case(mark))
}
