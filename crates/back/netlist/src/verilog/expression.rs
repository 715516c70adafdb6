//! A truth table as a short Verilog expression.

use crate::table::{Table, cofactors, depends_on};

pub fn expression(table: Table, names: &[&str]) -> String {
    term(table, names).0
}

/// The text, and its outermost operator.
fn term(table: Table, names: &[&str]) -> (String, Option<char>) {
    let splits = (0..names.len()).filter(|&at| depends_on(table, at)).map(|at| (names[at], cofactors(table, at)));
    let support = |table: Table| (0..names.len()).filter(|&at| depends_on(table, at)).count();
    let size = |(low, high): (Table, Table)| support(low) + if high == !low { 0 } else { support(high) };
    let Some((name, halves)) = splits.min_by_key(|&(_, halves)| size(halves)) else {
        return (format!("1'b{}", table & 1), None);
    };
    let inside = |table: Table, operator: char| match term(table, names) {
        (text, Some(inner)) if inner != operator || inner == '?' => format!("({text})"),
        (text, _) => text,
    };
    let binary = |sign: &str, operator: char, rest: Table| {
        (format!("{sign}{name} {operator} {}", inside(rest, operator)), Some(operator))
    };
    match halves {
        (0, Table::MAX) => (name.to_owned(), None),
        (Table::MAX, 0) => (format!("~{name}"), None),
        (0, high) => binary("", '&', high),
        (low, 0) => binary("~", '&', low),
        (low, Table::MAX) => binary("", '|', low),
        (Table::MAX, high) => binary("~", '|', high),
        (low, high) if high == !low => binary("", '^', low),
        (low, high) => (format!("{name} ? {} : {}", inside(high, '?'), inside(low, '?')), Some('?')),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::table::{VARIABLES, majority};

    #[test]
    fn common_functions_read_as_people_write_them() {
        let [a, b, c, d] = VARIABLES;
        let text = |table| expression(table, &["a", "b", "c", "d"]);
        assert_eq!(text(a ^ b ^ !d), "a ^ b ^ ~d");
        assert_eq!(text(!a & (b | c)), "~a & (b | c)");
        assert_eq!(text(majority(a, b, c)), "a ? (b | c) : (b & c)");
        assert_eq!(text(Table::MAX), "1'b1");
    }
}
