//! Proves that a change leaves the outputs as they were.
//!
//! It is enough that the first nodes to look unchanged on the patterns really are, which is an easier question.

use batsat::{Callbacks, ClauseKind, Lit, Solver, SolverInterface, SolverOpts, lbool};
use nngen_netlist::table::{self, Table};

use super::network::{Gate, Id, Network};
use super::patterns::Update;

/// A proof that takes more conflicts than this is not worth its time.
const CONFLICTS: u32 = 50;

pub enum Verdict {
    Equal,
    /// Values of the leaves that the patterns lack.
    Differs(Vec<Option<bool>>),
    Unknown,
}

/// Adds what the proof took to `work`.
pub fn check(old: &Network, new: &Network, update: &Update, work: &mut u64) -> Verdict {
    if update.changed.iter().any(|(id, _)| new.outputs().any(|output| output == *id)) {
        return Verdict::Unknown;
    } else if update.is_exhaustive {
        return Verdict::Equal;
    }
    let solver = Solver::new(SolverOpts::default(), Limit(CONFLICTS));
    let mut miter = Miter { solver, old, lits: vec![None; new.ids()], clause: Vec::new() };
    let mut changed: Vec<Option<Lit>> = vec![None; new.ids()];
    let encode = |miter: &mut Miter, changed: &[Option<Lit>], id: Id| {
        let inputs =
            new[id].inputs.iter().map(|&input| changed[usize::from(input)].unwrap_or_else(|| miter.lit(input)));
        let inputs: arrayvec::ArrayVec<Lit, 4> = inputs.collect();
        miter.gate(new[id].table, &inputs)
    };
    for &(id, _) in &update.changed {
        changed[usize::from(id)] = Some(encode(&mut miter, &changed, id));
    }
    let differs = |&id: &Id| {
        let pair = [encode(&mut miter, &changed, id), miter.lit(id)];
        miter.gate(table::VARIABLES[0] ^ table::VARIABLES[1], &pair)
    };
    let mut differences = update.unchanged.iter().map(differs).collect();
    miter.solver.add_clause_reuse(&mut differences);
    let answer = miter.solver.solve_limited(&[]);
    *work += 8 * miter.solver.num_clauses() + 4 * miter.solver.num_propagations();
    if answer == lbool::TRUE {
        let value = |lit: &Option<Lit>| lit.map(|lit| miter.solver.value_lit(lit) == lbool::TRUE);
        Verdict::Differs(miter.lits[..old.leaves].iter().map(value).collect())
    } else if answer == lbool::FALSE {
        Verdict::Equal
    } else {
        Verdict::Unknown
    }
}

struct Miter<'a> {
    solver: Solver<Limit>,
    old: &'a Network,
    /// The nodes of the old network that have been encoded.
    lits: Vec<Option<Lit>>,
    clause: Vec<Lit>,
}

impl Miter<'_> {
    fn lit(&mut self, id: Id) -> Lit {
        if let Some(lit) = self.lits[usize::from(id)] {
            return lit;
        }
        let lit = if self.old.is_leaf(id) {
            Lit::new(self.solver.new_var_default(), true)
        } else {
            let Gate { inputs, table } = &self.old[id];
            let inputs: arrayvec::ArrayVec<Lit, 4> = inputs.iter().map(|&input| self.lit(input)).collect();
            self.gate(*table, &inputs)
        };
        *self.lits[usize::from(id)].insert(lit)
    }

    /// A clause for each of the largest cubes that cover the rows of either value.
    fn gate(&mut self, table: Table, inputs: &[Lit]) -> Lit {
        let output = Lit::new(self.solver.new_var_default(), true);
        for (rows, implied) in [(table, output), (!table, !output)] {
            let mut uncovered = rows;
            while uncovered != 0 {
                let row = uncovered.trailing_zeros();
                let mut cube = 1 << row;
                self.clause.clear();
                for variable in (0..4).rev() {
                    let (low, high) = table::cofactors(cube, variable);
                    if (low | high) & !rows == 0 {
                        cube = low | high;
                    } else {
                        self.clause.push(if row >> variable & 1 == 1 { !inputs[variable] } else { inputs[variable] });
                    }
                }
                uncovered &= !cube;
                self.clause.push(implied);
                self.solver.add_clause_reuse(&mut self.clause);
            }
        }
        output
    }
}

/// The conflicts that the solver has left.
struct Limit(u32);

impl Callbacks for Limit {
    fn on_new_clause(&mut self, _: &[Lit], kind: ClauseKind) {
        self.0 = self.0.saturating_sub(u32::from(matches!(kind, ClauseKind::Learnt)));
    }

    fn stop(&self) -> bool {
        self.0 == 0
    }
}
