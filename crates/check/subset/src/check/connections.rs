//! Matches what an instance is given to its module's ports and parameters.

use super::scope::Scope;
use super::value::Value;
use crate::syntax::{Connection, Expr, Instance, Item, Module, Name};
use crate::{Result, refuse};

/// Values for a module's parameters, by name.
pub type Overrides<'a> = Vec<(&'a str, Value)>;

pub fn constant(scope: &Scope, expression: Option<&Expr>, line: u32) -> Result<Value> {
    match expression.map(|expression| scope.evaluate(expression, line, &mut Vec::new())).transpose()? {
        Some(value) if value.is_constant => Ok(value),
        Some(_) | None => refuse(line, "a parameter needs a constant value"),
    }
}

pub fn overrides<'a>(scope: &Scope, module: &'a Module, instance: &Instance) -> Result<Overrides<'a>> {
    if instance.parameters.is_empty() {
        return Ok(Vec::new());
    }
    let open = module.items.iter().filter_map(|item| {
        if let Item::Parameter { declaration, is_local: false } = item { Some(&declaration.names) } else { None }
    });
    let names = open.flatten().map(|declared| declared.name.text);
    check_names(names.clone(), &instance.parameters, instance.module)?;
    let given = names.clone().zip(connect(names, &instance.parameters)).filter(|(_, value)| value.is_some());
    given.map(|(name, value)| Ok((name, constant(scope, value, instance.module.line)?))).collect()
}

/// What each of a module's ports or parameters is given, by name or by position.
pub fn connect<'a, 'c>(
    names: impl Iterator<Item = &'a str>,
    connections: &'c [Connection],
) -> impl Iterator<Item = Option<&'c Expr<'c>>> {
    names.enumerate().map(|(at, name)| {
        let mut candidates = connections.iter().enumerate();
        candidates.find(|(place, given)| given.name.map_or(*place == at, |given| given == name))?.1.value.as_ref()
    })
}

pub fn check_names<'a>(
    names: impl Iterator<Item = &'a str> + Clone,
    connections: &[Connection],
    module: Name,
) -> Result<()> {
    for (at, connection) in connections.iter().enumerate() {
        let is_known = match connection.name {
            Some(name) => {
                names.clone().any(|other| other == name)
                    && connections[..at].iter().all(|other| other.name != Some(name))
            }
            None => connection.value.is_none() || names.clone().nth(at).is_some(),
        };
        if !is_known {
            return refuse(
                module.line,
                format!("`{}` has no place for connection {} of this instance", module.text, at + 1),
            );
        }
    }
    Ok(())
}
