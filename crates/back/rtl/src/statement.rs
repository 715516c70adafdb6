//! What happens on a rising edge of the clock.

use crate::{Expr, Operand, Type};

/// All statements read the values from before the edge. Of two that load the same bits, the later wins.
#[derive(Clone, Debug, PartialEq)]
pub struct Statement(pub(crate) Action);

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Action {
    Load {
        target: Expr,
        value: Expr,
    },
    Write {
        memory: usize,
        address: Expr,
        value: Expr,
    },
    /// The first branch whose condition is high.
    If(Vec<(Expr, Vec<Statement>)>),
}

/// Statements that take effect only while a bit is high.
#[track_caller]
pub fn when(condition: impl Operand, then: impl IntoIterator<Item = Statement>) -> Statement {
    Statement(Action::If(Vec::new())).or_when(condition, then)
}

impl Statement {
    /// Adds a branch to a [`when`], for the cycles in which no earlier one is taken.
    #[track_caller]
    pub fn or_when(mut self, condition: impl Operand, then: impl IntoIterator<Item = Statement>) -> Statement {
        let Action::If(branches) = &mut self.0 else { panic!("only a `when` has branches") };
        let condition = condition.typed(Type::BIT);
        let is_reached = branches.last().is_none_or(|(last, _)| *last != Expr::truth(true));
        if is_reached && condition != Expr::truth(false) {
            branches.push((condition, flatten(then)));
        }
        self
    }

    #[track_caller]
    pub fn otherwise(self, then: impl IntoIterator<Item = Statement>) -> Statement {
        self.or_when(true, then)
    }

    pub(crate) fn writes(&self, wanted: usize) -> bool {
        match &self.0 {
            Action::Load { .. } => false,
            Action::Write { memory, .. } => *memory == wanted,
            Action::If(branches) => branches.iter().flat_map(|(_, body)| body).any(|inner| inner.writes(wanted)),
        }
    }
}

/// The statements, without the conditions that are constant.
pub(crate) fn flatten(statements: impl IntoIterator<Item = Statement>) -> Vec<Statement> {
    let open = |statement: Statement| match statement.0 {
        Action::If(branches) if branches.iter().all(|(_, body)| body.is_empty()) => Vec::new(),
        Action::If(mut branches) if branches[0].0 == Expr::truth(true) => branches.remove(0).1,
        action => vec![Statement(action)],
    };
    statements.into_iter().flat_map(open).collect()
}

impl Expr {
    /// Loads this register, or this slice of one.
    #[track_caller]
    pub fn load(&self, value: impl Operand) -> Statement {
        assert!(self.as_signal().is_some(), "only a register is loaded");
        Statement(Action::Load { target: self.clone(), value: value.typed(self.ty) })
    }
}
