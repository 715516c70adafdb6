//! Follows every path through a procedural block, to find what it reads and what it always assigns.

use rangemap::RangeSet;
use rustc_hash::FxHashSet;

use super::scope::{Access, Bounds, Scope, Symbol};
use super::value::Value;
use crate::syntax::{Assignment, Declaration, Expr, Loop, Number, Pattern, Statement};
use crate::{Result, refuse};

/// Statements and items in a module, once its loops are unrolled.
const MOST_STEPS: u64 = 20_000_000;
/// Labels are checked to cover a subject of up to this many bits.
const MOST_COVERED_BITS: u64 = 16;

#[derive(Default)]
pub struct Procedure {
    /// Those that can see a value from outside the block, or from its last run.
    pub reads: Vec<Access>,
    pub blocking: Vec<Access>,
    pub non_blocking: Vec<Access>,
    /// What `=` has assigned on every path so far.
    pub assigned: RangeSet<u64>,
    /// The variables that count its loops.
    pub counters: Vec<Access>,
}

/// Counts work, so that an endless loop is refused.
#[derive(Default)]
pub struct Steps(u64);

impl Steps {
    /// Runs `body` for each value of the counter, which is a constant inside it.
    pub fn unroll<'a>(
        &mut self,
        scope: &mut Scope<'a>,
        header: &Loop<'a>,
        mut body: impl FnMut(&mut Self, &mut Scope<'a>) -> Result<()>,
    ) -> Result<()> {
        let line = header.counter.line;
        let (bits, is_signed) = match scope.find(header.counter)? {
            Symbol::Signal(signal) => (scope.signals[signal].shape.width(), scope.signals[signal].shape.is_signed),
            Symbol::Genvar => (32, true),
            Symbol::Constant(..) | Symbol::Function(_) => return refuse(line, "this cannot count a loop"),
        };
        let mut count = scope.constant(&header.start, line)?;
        loop {
            self.0 += 1;
            if self.0 > MOST_STEPS {
                return refuse(line, format!("the loops run more than {MOST_STEPS} times"));
            }
            let counter = Symbol::Constant(Value::integer(count).cast(bits, is_signed), Some(Bounds::of_width(bits)));
            scope.levels.push([(header.counter.text, counter)].into_iter().collect());
            let goes_on = scope.constant(&header.condition, line)? != 0;
            if goes_on {
                body(self, scope)?;
                count = scope.constant(&header.next, line)?;
            }
            scope.levels.pop();
            if !goes_on {
                return Ok(());
            }
        }
    }
}

impl Procedure {
    pub fn run<'a>(
        &mut self,
        steps: &mut Steps,
        scope: &mut Scope<'a>,
        statement: &Statement<'a>,
        line: u32,
    ) -> Result<()> {
        match statement {
            Statement::Block(declarations, statements) => {
                scope.levels.push(Default::default());
                declare_locals(scope, declarations)?;
                statements.iter().try_for_each(|statement| self.run(steps, scope, statement, line))?;
                scope.levels.pop();
            }
            Statement::Blocking(assignment) => {
                let writes = self.assign(scope, assignment)?;
                self.assigned.extend(writes.iter().filter(|write| write.is_fixed).map(|write| write.addresses.clone()));
                self.blocking.extend(writes);
            }
            Statement::NonBlocking(assignment) => {
                let writes = self.assign(scope, assignment)?;
                self.non_blocking.extend(writes);
            }
            Statement::If(condition, branches) => match self.read(scope, condition, line)?.known() {
                Some(value) => self.run(steps, scope, &branches[usize::from(value == 0)], line)?,
                None => self.one_of(steps, scope, branches.iter(), true, line)?,
            },
            Statement::Case(subject, arms) => {
                let (subject, mut patterns) = (self.read(scope, subject, line)?, Vec::new());
                for label in arms.iter().flat_map(|(labels, _)| labels) {
                    patterns.extend(match label {
                        Expr::Number(Number { pattern: Some(pattern), bits, .. }) => {
                            Some(*pattern).filter(|_| bits.map(u64::from) == Some(subject.bits))
                        }
                        _ => {
                            self.read(scope, label, line)?.known().map(|fixed| Pattern { wild: 0, fixed: fixed as u64 })
                        }
                    });
                }
                let is_full = arms.iter().any(|(labels, _)| labels.is_empty()) || covers(&patterns, subject);
                self.one_of(steps, scope, arms.iter().map(|(_, body)| body), is_full, line)?;
            }
            Statement::For(header, body) => {
                self.counters.push(scope.whole(header.counter)?);
                steps.unroll(scope, header, |steps, scope| self.run(steps, scope, body, line))?;
            }
        }
        Ok(())
    }

    /// Refuses a variable that some path leaves as it was.
    pub fn check_always_assigns(&self, scope: &Scope, writes: &[Access]) -> Result<()> {
        match writes.iter().find(|write| !self.has_assigned(write)) {
            Some(write) => {
                let name = scope.name_of(write);
                refuse(write.line, format!("`{name}` is not assigned on every path, so tools may or may not latch it"))
            }
            None => Ok(()),
        }
    }

    fn has_assigned(&self, access: &Access) -> bool {
        self.assigned.get(&access.addresses.start).is_some_and(|range| range.end >= access.addresses.end)
    }

    /// Runs each alternative from the present state, and keeps what all of them assign.
    fn one_of<'a: 's, 's>(
        &mut self,
        steps: &mut Steps,
        scope: &mut Scope<'a>,
        alternatives: impl Iterator<Item = &'s Statement<'a>>,
        one_is_taken: bool,
        line: u32,
    ) -> Result<()> {
        let before = self.assigned.clone();
        let mut common = (!one_is_taken).then(|| before.clone());
        for alternative in alternatives {
            self.run(steps, scope, alternative, line)?;
            let after = std::mem::replace(&mut self.assigned, before.clone());
            common = Some(common.map(|common| &common & &after).unwrap_or(after));
        }
        self.assigned = common.unwrap_or(before);
        Ok(())
    }

    fn read(&mut self, scope: &Scope, expression: &Expr, line: u32) -> Result<Value> {
        let mut reads = Vec::new();
        let value = scope.evaluate(expression, line, &mut reads)?;
        self.note(reads);
        Ok(value)
    }

    fn note(&mut self, mut reads: Vec<Access>) {
        reads.retain(|read| !self.has_assigned(read));
        self.reads.extend(reads);
    }

    fn assign(&mut self, scope: &Scope, Assignment { line, target, value }: &Assignment) -> Result<Vec<Access>> {
        let (mut reads, mut writes) = (Vec::new(), Vec::new());
        scope.evaluate(value, *line, &mut reads)?;
        scope.target(target, *line, &mut reads, &mut writes)?;
        self.note(reads);
        match writes.iter().find(|write| !scope.signals[write.signal].is_variable()) {
            Some(wire) => refuse(*line, format!("`{}` must be a `reg` to be assigned here", scope.name_of(wire))),
            None => Ok(writes),
        }
    }
}

/// The variables of a block or a function.
pub fn declare_locals<'a>(scope: &mut Scope<'a>, declarations: &[Declaration<'a>]) -> Result<()> {
    for declaration in declarations {
        for declared in &declaration.names {
            if declared.value.is_some() {
                return refuse(declared.name.line, "tools disagree on when a local variable takes its initial value");
            }
            scope.declare(declaration, declared)?;
        }
    }
    Ok(())
}

fn covers(patterns: &[Pattern], subject: Value) -> bool {
    let plain: FxHashSet<u64> =
        patterns.iter().filter(|pattern| pattern.wild == 0).map(|pattern| pattern.fixed).collect();
    let is_matched =
        |value: u64| plain.contains(&value) || patterns.iter().any(|label| value & !label.wild == label.fixed);
    let span = subject.span().filter(|_| subject.bits <= MOST_COVERED_BITS);
    span.is_some_and(|(low, high)| (low..=high).all(|value| is_matched(value as u64)))
}
