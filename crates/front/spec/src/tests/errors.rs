//! Each spec in `tests/errors` must be refused with the text in the `.stderr` file beside it.
//! Run with `UPDATE_EXPECTED=1` to write those files.

use super::*;

#[test]
fn bad_specs_are_explained() {
    for path in specs_in("tests/errors") {
        let text = std::fs::read_to_string(&path).unwrap();
        let error = crate::parse(&text, path.file_name().unwrap()).err().unwrap_or_else(|| panic!("{path:?} loads"));
        let (message, expected) = (format!("{error}\n"), path.with_extension("stderr"));
        if std::env::var_os("UPDATE_EXPECTED").is_some() {
            std::fs::write(&expected, &message).unwrap();
        }
        assert_eq!(message, std::fs::read_to_string(expected).unwrap());
    }
}

#[test]
fn a_long_line_is_trimmed_around_the_fault() {
    let ones = "1, ".repeat(50_000);
    let text = format!("outputs = []\nneurons.y = {{ kind = 'tlu', weights = [{ones}true, {ones}] }}");
    let message = crate::parse(&text, "long.toml").unwrap_err().to_string();
    assert!(
        message.contains("long.toml:2:150040") && message.contains("1, true, 1") && message.len() < 500,
        "{message}"
    );
}

#[test]
fn a_network_is_checked_like_a_file() {
    let mut network = parsed(include_str!("../../../../../tests/cases/triage.toml")).into_network();
    network.signals[0].name = "a.b".into();
    assert!(Spec::new(network.clone()).unwrap_err().to_string().contains("`a.b` is not a legal name"));
    network.signals.drain(..3);
    assert!(Spec::new(network).is_err());
}

#[test]
fn what_the_eye_misses_is_named() {
    for (text, cause) in [
        ("name = 'a'\routputs = []\r", "CR alone"),
        ("```toml\noutputs = []\n```", "Markdown"),
        ("outputs = [“y”]", "curly quotes"),
        ("outputs = []\nneurons.y.weights = [−1]", "typographic minus"),
        ("outputs\u{a0}= []", "no-break"),
    ] {
        let message = crate::parse(text, "pasted.toml").unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
    assert!(!crate::parse("outputs = [y] # “y”", "typed.toml").unwrap_err().to_string().contains("curly"));
}
