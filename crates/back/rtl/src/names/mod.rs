//! Legal, distinct names.

use std::sync::LazyLock;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Language;

fn words(list: &'static str) -> FxHashSet<&'static str> {
    list.lines().filter(|line| !line.starts_with('#')).flat_map(str::split_whitespace).collect()
}

static VERILOG: LazyLock<FxHashSet<&str>> = LazyLock::new(|| words(include_str!("verilog.txt")));
static VHDL: LazyLock<FxHashSet<&str>> = LazyLock::new(|| words(include_str!("vhdl.txt")));

impl Language {
    /// The text with only the characters that a name may have, where it may have them.
    fn spell(self, text: &str) -> String {
        let is_plain = |c: char| c.is_ascii_alphanumeric();
        let (name, lead): (String, _) = match self {
            Language::Verilog => (text.chars().map(|c| if is_plain(c) { c } else { '_' }).collect(), '_'),
            Language::Vhdl => (text.split(|c| !is_plain(c)).filter(|word| !word.is_empty()).join("_"), 'n'),
        };
        if name.starts_with(|c: char| !c.is_ascii_digit()) { name } else { format!("{lead}{name}") }
    }

    /// What two names must differ in.
    fn key(self, name: &str) -> String {
        match self {
            Language::Verilog => name.to_owned(),
            Language::Vhdl => name.to_ascii_lowercase(),
        }
    }

    /// A design in VHDL has a twin in Verilog, which is what synthesis reads here, so its names suit both.
    fn reserves(self, name: &str) -> bool {
        VERILOG.contains(name) || self == Language::Vhdl && VHDL.contains(self.key(name).as_str())
    }

    /// Legal, distinct names for what users see: each as it is wanted where that can be, and none of `taken`. Otherwise
    /// it gains `_` until it is free; in VHDL, where no name ends so, it gains `_x`.
    pub fn port_names(self, taken: &[&str], wanted: &[&str]) -> Vec<String> {
        let mut taken: FxHashSet<String> = taken.iter().map(|name| self.key(name)).collect();
        let mut take = |name: &str| !self.reserves(name) && taken.insert(self.key(name));
        // Names that can stay are taken first, so that `reg` does not push a signal called `reg_` aside.
        let stays = wanted.iter().map(|&name| self.spell(name) == name && take(name)).collect_vec();
        let suffix = match self {
            Language::Verilog => "_",
            Language::Vhdl => "_x",
        };
        let name = |(wanted, stays): (&&str, bool)| {
            let mut name = self.spell(wanted);
            while !stays && !take(&name) {
                name += suffix;
            }
            name
        };
        wanted.iter().zip(stays).map(name).collect()
    }
}

/// Whether any language keeps the name for itself.
pub fn is_reserved(name: &str) -> bool {
    Language::Vhdl.reserves(name)
}

/// Hands out the names inside one scope, each legal in every language.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Namer {
    /// In lower case.
    taken: FxHashSet<String>,
    last_suffix: FxHashMap<String, usize>,
}

impl Namer {
    /// Keeps a name from being handed out.
    pub fn bar(&mut self, name: &str) {
        self.taken.insert(name.to_ascii_lowercase());
    }

    pub fn is_taken(&self, name: &str) -> bool {
        self.taken.contains(&name.to_ascii_lowercase())
    }

    /// The hint itself if it is free, or else `hint_2`, `hint_3` and so on.
    pub fn fresh(&mut self, hint: &str) -> String {
        let stem = Language::Vhdl.spell(hint);
        let mut name = stem.clone();
        while is_reserved(&name) || !self.taken.insert(name.to_ascii_lowercase()) {
            let suffix = self.last_suffix.entry(stem.clone()).or_insert(1);
            *suffix += 1;
            name = format!("{stem}_{suffix}");
        }
        name
    }

    /// A prefix that no name so far starts with, for nets that are too many to take one by one.
    pub fn unused_prefix(&self, hint: &str) -> String {
        let mut prefix = hint.to_owned();
        while self.taken.iter().any(|name| name.starts_with(&prefix)) {
            prefix.push('x');
        }
        prefix
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const WANTED: [&str; 11] = ["input", "Signal", "0", "a.b", "a_b", "A_b", "", "2-layer net", "größe", "_x_", "CLK"];

    #[test]
    fn any_text_becomes_a_verilog_name_of_its_own() {
        let names = ["input_", "Signal", "_0", "a_b_", "a_b", "A_b", "_", "_2_layer_net", "gr__e", "_x_", "CLK"];
        assert_eq!(Language::Verilog.port_names(&["clk"], &WANTED), names);
    }

    #[test]
    fn vhdl_names_differ_in_more_than_case() {
        let names = ["input_x", "Signal_x", "n0", "a_b_x", "a_b", "A_b_x_x", "n", "n2_layer_net", "gr_e", "x", "CLK_x"];
        assert_eq!(Language::Vhdl.port_names(&["clk"], &WANTED), names);
    }

    #[test]
    fn internal_names_step_around_the_users() {
        let mut names = Namer::default();
        ["SUM_2", "n7", "noise"].into_iter().for_each(|name| names.bar(name));
        assert_eq!(["sum", "sum", "reg", "next"].map(|hint| names.fresh(hint)), ["sum", "sum_3", "reg_2", "next_2"]);
        assert_eq!(names.unused_prefix("n"), "nx");
    }
}
