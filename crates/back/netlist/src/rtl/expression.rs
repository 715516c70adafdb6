//! A truth table as a short expression.

use nngen_rtl::Expr;

use crate::table::{Table, cofactors, depends_on};

/// Shannon's expansion, each time on the variable that leaves the least to write.
pub fn expression(table: Table, variables: &[Expr; 4]) -> Expr {
    let splits = (0..4).filter(|&at| depends_on(table, at)).map(|at| (&variables[at], cofactors(table, at)));
    let support = |table: Table| (0..4).filter(|&at| depends_on(table, at)).count();
    let size = |(low, high): (Table, Table)| support(low) + if high == !low { 0 } else { support(high) };
    match splits.min_by_key(|&(_, halves)| size(halves)) {
        None => Expr::truth(table & 1 == 1),
        Some((variable, (low, high))) if high == !low => variable ^ expression(low, variables),
        Some((variable, (low, high))) => variable.select(expression(high, variables), expression(low, variables)),
    }
}

#[cfg(test)]
mod tests {
    use nngen_rtl::{Language, Module};

    use super::*;
    use crate::table::{VARIABLES, majority};

    #[test]
    fn common_functions_read_as_people_write_them() {
        let [a, b, c, d] = VARIABLES;
        let cases = [
            (a ^ b ^ !d, "a ^ b ^ ~d"),
            (!a & (b | c), "~a & (b | c)"),
            (majority(a, b, c), "a ? (b | c) : b & c"),
            (Table::MAX, "1'b1"),
        ];
        for (table, expected) in cases {
            let mut module = Module::new("m");
            let variables = ["a", "b", "c", "d"].map(|name| module.input(name, 1));
            module.output("y", expression(table, &variables));
            let text = Language::Verilog.print(&module, "");
            assert!(text.contains(&format!("assign y = {expected};")), "{text}");
        }
    }
}
