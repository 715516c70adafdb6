//! Truth tables of four variables. Bit `m` is the value where variable `i` is bit `i` of `m`.

use arrayvec::ArrayVec;

pub type Table = u16;

/// The table of each variable.
pub const VARIABLES: [Table; 4] = [0xaaaa, 0xcccc, 0xf0f0, 0xff00];

/// The table of a constant.
pub fn constant(value: bool) -> Table {
    if value { Table::MAX } else { 0 }
}

pub fn majority(a: Table, b: Table, c: Table) -> Table {
    a & b | c & (a | b)
}

pub fn select(condition: Table, then: Table, otherwise: Table) -> Table {
    condition & then | !condition & otherwise
}

/// The table with one variable held at 0, and held at 1.
pub fn cofactors(table: Table, variable: usize) -> (Table, Table) {
    let (low, high) = (table & !VARIABLES[variable], table & VARIABLES[variable]);
    (low | low << (1 << variable), high | high >> (1 << variable))
}

pub fn depends_on(table: Table, variable: usize) -> bool {
    let (low, high) = cofactors(table, variable);
    low != high
}

/// The table with each of its first variables replaced by a table; it must not depend on the others.
pub fn compose(table: Table, arguments: &[Table]) -> Table {
    let mut values: [Table; 16] = std::array::from_fn(|row| constant(table >> row & 1 == 1));
    for (variable, &argument) in arguments.iter().enumerate().rev() {
        for row in 0..1 << variable {
            values[row] = select(argument, values[row + (1 << variable)], values[row]);
        }
    }
    values[0]
}

/// The variables that the table depends on, and the table over just those.
pub fn reduce<T: Copy>(variables: &[T], table: Table) -> (ArrayVec<T, 4>, Table) {
    let mut kept = ArrayVec::new();
    let mut renamed = [0; 4];
    for (at, &variable) in variables.iter().enumerate().filter(|&(at, _)| depends_on(table, at)) {
        renamed[at] = VARIABLES[kept.len()];
        kept.push(variable);
    }
    let table = if kept.len() == variables.len() { table } else { compose(table, &renamed) };
    (kept, table)
}
