//! The rules for each kind of procedural block.

use super::procedure::{Procedure, Steps, declare_locals};
use super::scope::{Scope, Symbol};
use super::wiring::{Role, Wiring};
use crate::syntax::{Direction, Expr, Function, Kind, Name, Statement, Trigger};
use crate::{Result, refuse};

pub fn always<'a>(
    steps: &mut Steps,
    scope: &mut Scope<'a>,
    wiring: &mut Wiring,
    line: u32,
    trigger: &Trigger,
    body: &Statement<'a>,
) -> Result<()> {
    let mut block = Procedure::default();
    block.run(steps, scope, body, line)?;
    wiring.add_counters(std::mem::take(&mut block.counters));
    match trigger {
        Trigger::Anything => combinational(scope, wiring, line, block),
        Trigger::Signals(names) => {
            let listed = names.iter().map(|&name| Ok(scope.whole(name)?.signal)).collect::<Result<Vec<_>>>()?;
            if let Some(read) = block.reads.iter().find(|read| !listed.contains(&read.signal)) {
                let name = scope.name_of(read);
                return refuse(
                    line,
                    format!("`{name}` is missing from this list, which synthesis ignores; write `@*`"),
                );
            }
            combinational(scope, wiring, line, block)
        }
        Trigger::RisingEdges(names) => {
            let reset = if names.len() > 1 { Some(asynchronous_reset(steps, scope, line, names, body)?) } else { None };
            for &name in names {
                wiring.add_edge(
                    scope,
                    name,
                    if reset == Some(name.text) { Role::AsynchronousReset } else { Role::Clock },
                )?;
            }
            wiring.add_temporaries(&block.blocking);
            if let Some(both) = block.non_blocking.iter().find(|write| wiring.is_temporary(write)) {
                return refuse(both.line, format!("`{}` is assigned with both `=` and `<=`", scope.name_of(both)));
            }
            wiring.add(scope, block.reads, &[block.blocking, block.non_blocking].concat(), true)
        }
    }
}

fn combinational(scope: &Scope, wiring: &mut Wiring, line: u32, block: Procedure) -> Result<()> {
    check_is_blocking(&block)?;
    block.check_always_assigns(scope, &block.blocking)?;
    if block.reads.is_empty() {
        return refuse(line, "this block reads no signal, so a simulator never runs it; use `assign`");
    }
    wiring.add(scope, block.reads, &block.blocking, false)
}

/// The reset's name, if the block has the one form that synthesis knows.
fn asynchronous_reset<'a>(
    steps: &mut Steps,
    scope: &mut Scope<'a>,
    line: u32,
    edges: &[Name],
    body: &Statement<'a>,
) -> Result<&'a str> {
    if let Statement::Block(_, statements) = body
        && let [only] = statements.as_slice()
    {
        return asynchronous_reset(steps, scope, line, edges, only);
    }
    if let Statement::If(Expr::Select(reset, _), branches) = body
        && edges.iter().any(|edge| edge.text == reset.text)
    {
        let mut branch = Procedure::default();
        branch.run(steps, scope, &branches[0], line)?;
        if branch.reads.is_empty() {
            return Ok(reset.text);
        }
    }
    refuse(line, "a block with two edges must be one `if (reset)` that assigns constants, and its `else`")
}

pub fn initial<'a>(
    steps: &mut Steps,
    scope: &mut Scope<'a>,
    wiring: &mut Wiring,
    line: u32,
    body: &Statement<'a>,
) -> Result<()> {
    let mut block = Procedure::default();
    block.run(steps, scope, body, line)?;
    if let Some(read) = block.reads.first() {
        return refuse(
            read.line,
            format!("an initial value must be a constant, and this reads `{}`", scope.name_of(read)),
        );
    }
    // With only one kind of assignment, the last one in the text wins for every tool.
    if !block.blocking.is_empty() {
        check_is_blocking(&block)?;
    }
    wiring.add_counters(block.counters);
    wiring.initialise(scope, [block.blocking, block.non_blocking].concat())
}

/// A function must depend on its arguments alone: a simulator calls it again only when one of them changes.
pub fn function<'a>(steps: &mut Steps, scope: &mut Scope<'a>, function: &Function<'a>) -> Result<()> {
    let (declared, first_local) = (&function.result.names[0], scope.signals.len());
    let shape = scope.shape(&function.result, declared)?;
    scope.levels.push(Default::default());
    scope.declare(&function.result, declared)?;
    declare_locals(scope, &function.declarations)?;
    let mut body = Procedure::default();
    for local in &mut scope.signals[first_local..] {
        local.kind = Some(Kind::Reg);
        body.assigned.extend((local.direction == Some(Direction::Input)).then(|| local.addresses.clone()));
    }
    body.run(steps, scope, &function.body, declared.name.line)?;
    check_is_blocking(&body)?;
    body.check_always_assigns(scope, &[scope.whole(declared.name)?])?;
    let outside = body.blocking.iter().chain(&body.counters).filter(|write| write.signal < first_local);
    if let Some(access) = body.reads.iter().chain(outside).next() {
        let name = scope.name_of(access);
        return refuse(
            access.line,
            format!("`{name}` is neither an argument of this function nor a local that it has set"),
        );
    }
    scope.levels.pop();
    scope.define(declared.name, Symbol::Function(shape))
}

fn check_is_blocking(block: &Procedure) -> Result<()> {
    match block.non_blocking.first() {
        Some(write) => refuse(write.line, "without a clock, tools disagree on when `<=` takes effect; use `=`"),
        None => Ok(()),
    }
}
