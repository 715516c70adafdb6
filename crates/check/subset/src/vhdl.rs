//! VHDL has no races or implicit widths, so its words alone show where simulation and synthesis can part.

use crate::lex::check_comment;
use crate::{Result, refuse};

/// Time, files, overrides and state that processes share.
const SIMULATION_ONLY: [&str; 13] = [
    "after",
    "wait",
    "transport",
    "inertial",
    "file",
    "textio",
    "force",
    "release",
    "shared",
    "guarded",
    "postponed",
    "configuration",
    "impure",
];
const ATTRIBUTES: [&str; 6] = ["keep", "keep_hierarchy", "dont_touch", "ram_style", "rom_style", "use_dsp"];

pub fn check_vhdl(vhdl: &str) -> Result<()> {
    let mut words: Vec<(u32, String)> = Vec::new();
    for (line, text) in (1..).zip(vhdl.lines()) {
        let (code, comment) = text.split_once("--").unwrap_or((text, ""));
        check_comment(comment, line)?;
        let is_in_string = code.matches('"').count() % 2 == 1;
        if is_in_string || text.contains('\r') || ["/*", "`", "\\", "<<"].iter().any(|mark| code.contains(mark)) {
            return refuse(line, "block comments, directives, and extended or external names are not read alike");
        }
        let is_undefined = |value| code.contains(&format!("'{value}'"));
        if let Some(value) = "UXZWLH-".chars().find(|&value| is_undefined(value)) {
            return refuse(line, format!("each tool makes its own of '{value}'"));
        }
        let parts = code.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').filter(|word| !word.is_empty());
        words.extend(parts.map(|word| (line, word.to_ascii_lowercase())));
    }
    let word = |at: usize| words.get(at).map_or("", |(_, word)| word.as_str());
    for (at, (line, text)) in words.iter().enumerate() {
        let starts_process = text == "process" && word(at.wrapping_sub(1)) != "end";
        let is_clocked = || {
            let body = (at..words.len()).find(|&at| word(at) == "begin").unwrap_or(at);
            [1, 2, 3, 4].map(|ahead| word(body + ahead)) == ["if", "rising_edge", word(at + 1), "then"]
        };
        if SIMULATION_ONLY.contains(&text.as_str()) {
            return refuse(*line, format!("synthesis does not do with `{text}` what a simulator does"));
        } else if text == "attribute" && !ATTRIBUTES.contains(&word(at + 1)) {
            return refuse(*line, format!("simulators ignore the attribute `{}`, and synthesis may not", word(at + 1)));
        } else if starts_process && word(at + 1) != "all" && !is_clocked() {
            return refuse(*line, "synthesis ignores this list; write `process (all)`, or start with `if rising_edge`");
        }
    }
    Ok(())
}

#[test]
fn only_what_a_simulator_alone_obeys_is_refused() {
    assert_eq!(
        check_vhdl("process (clk) begin\r\n IF rising_edge(clk) then q <= '1'; -- wait\nend if; end process;"),
        Ok(())
    );
    for text in
        ["-- synthesis translate_off", "q <= d after 1 ns;", "q <= 'X';", "process (a) begin q <= b; end process;"]
    {
        assert_eq!(check_vhdl(&format!("\n{text}")).unwrap_err().line, 2, "{text}");
    }
}
