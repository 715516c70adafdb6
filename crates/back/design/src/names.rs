//! Legal, distinct Verilog names.

use std::collections::HashSet;
use std::sync::LazyLock;

use nngen_spec::Names;

static KEYWORDS: LazyLock<HashSet<&str>> = LazyLock::new(|| {
    include_str!("keywords.txt").lines().filter(|line| !line.starts_with('#')).flat_map(str::split_whitespace).collect()
});

pub fn is_keyword(name: &str) -> bool {
    KEYWORDS.contains(name)
}

/// Hands out the names of one Verilog scope.
#[derive(Clone, Debug, Default)]
pub struct Namer(Names);

impl Namer {
    /// Takes exactly this name, if it is legal and free.
    pub fn reserve(&mut self, name: &str) -> bool {
        identifier(name) == name && !is_keyword(name) && self.0.take(name)
    }

    /// The name, with `_` added until it is free. This is the rule for ports and modules.
    pub fn claim(&mut self, wanted: &str) -> String {
        let mut name = identifier(wanted);
        while !self.reserve(&name) {
            name.push('_');
        }
        name
    }

    /// The hint itself if it is free, or else `hint_2`, `hint_3` and so on.
    pub fn fresh(&mut self, hint: &str) -> String {
        self.0.numbered(identifier(hint), is_keyword)
    }

    /// A prefix that no name taken so far starts with, for numbered nets that are too many to take one by one.
    pub fn unused_prefix(&self, hint: &str) -> String {
        let mut prefix = identifier(hint);
        while self.0.taken().any(|name| name.starts_with(&prefix)) {
            prefix.push('_');
        }
        prefix
    }
}

fn identifier(text: &str) -> String {
    let name: String = text.chars().map(|c| if c.is_ascii_alphanumeric() { c } else { '_' }).collect();
    if name.starts_with(|c: char| !c.is_ascii_digit()) { name } else { format!("_{name}") }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_text_becomes_a_legal_name_of_its_own() {
        let mut names = Namer::default();
        let claimed = ["input", "new", "0", "a.b", "a_b", "a/b", "", "2-layer net", "größe"].map(|n| names.claim(n));
        assert_eq!(claimed, ["input_", "new_", "_0", "a_b", "a_b_", "a_b__", "_", "_2_layer_net", "gr__e"]);
    }

    #[test]
    fn internal_names_step_around_the_users() {
        let mut names = Namer::default();
        assert!(names.reserve("sum_2") && names.reserve("n7"));
        assert_eq!(["sum", "sum", "reg"].map(|hint| names.fresh(hint)), ["sum", "sum_3", "reg_2"]);
        assert_eq!(names.unused_prefix("n"), "n_");
    }
}
