//! Hands a problem to BatSat.

use batsat::{Callbacks, ClauseKind, Solver, SolverInterface, SolverOpts, lbool};

use super::{Answer, Problem};
use crate::logic::Lit;

/// How many more clauses the solver may learn.
struct Budget(u64);

impl Callbacks for Budget {
    fn on_new_clause(&mut self, _: &[batsat::Lit], _: ClauseKind) {
        self.0 = self.0.saturating_sub(1);
    }

    fn stop(&self) -> bool {
        self.0 == 0
    }
}

pub fn solve(problem: &Problem, conflicts: u64) -> Option<Answer<Vec<bool>>> {
    let mut solver = Solver::new(SolverOpts::default(), Budget(conflicts));
    let nodes: Vec<_> = (0..=problem.variables + problem.gates.len()).map(|_| solver.new_var_default()).collect();
    let mut clause = Vec::new();
    let mut require = |lits: &[Lit]| {
        clause.clear();
        clause.extend(lits.iter().map(|lit| batsat::Lit::new(nodes[lit.node()], !lit.is_inverted())));
        solver.add_clause_reuse(&mut clause);
    };
    require(&[Lit::TRUE]);
    for (node, &[condition, then, otherwise]) in (1 + problem.variables..).zip(&problem.gates) {
        for flip in [false, true] {
            let (output, then, otherwise) = (Lit::of(node) ^ flip, then ^ flip, otherwise ^ flip);
            require(&[!condition, !then, output]);
            require(&[condition, !otherwise, output]);
            require(&[!then, !otherwise, output]);
        }
    }
    require(&[problem.root]);
    let outcome = solver.solve_limited(&[]);
    if outcome == lbool::TRUE {
        let values = nodes[1..=problem.variables].iter().map(|&node| solver.value_var(node) == lbool::TRUE);
        return Some(Answer::When(values.collect()));
    }
    (outcome == lbool::FALSE).then_some(Answer::Never)
}
