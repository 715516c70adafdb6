//! Finds the text that a fault of the network came from.

use std::ops::Range;

use super::node::{Node, Table};
use super::reference::Scope;
use crate::Ref;
use crate::check::{Fault, Place};
use crate::error::Diagnostic;

pub(super) fn fault(root: &Table, scope: &Scope, fault: Fault) -> Diagnostic {
    let span = match &fault.signal {
        None => within(root, scope, fault.place),
        Some(name) => of_signal(root, scope, name, fault.place),
    };
    Diagnostic { span: span.unwrap_or(0..0), message: fault.message, help: fault.help }
}

fn of_signal(root: &Table, scope: &Scope, name: &str, place: Place) -> Option<Range<usize>> {
    let section = |key| root.get(key)?.as_table().filter(|section| section.get(name).is_some());
    let section = match place {
        Place::Host(key) => section(key)?,
        _ => section("neurons").or_else(|| section("inputs"))?,
    };
    section.get(name)?.as_table().and_then(|table| within(&table, scope, place)).or_else(|| section.key_span(name))
}

fn within(table: &Table, scope: &Scope, place: Place) -> Option<Range<usize>> {
    let node = match place {
        Place::Name | Place::Host(_) => return None,
        Place::Key(key) => table.get(key)?,
        Place::Entry(key, index) => {
            table.get(key).map(|all| all.as_list().and_then(|mut each| each.nth(index)).unwrap_or(all))?
        }
        Place::Ref(reference) => {
            let lists = ["inputs", "excitatory", "inhibitory", "terms", "operands"]
                .into_iter()
                .filter_map(|key| table.get(key));
            lists.into_iter().find_map(|list| naming(list, scope, reference))?
        }
    };
    Some(node.span())
}

fn naming<'a>(node: Node<'a>, scope: &Scope, reference: Ref) -> Option<Node<'a>> {
    let node = node.as_table().and_then(|operand| operand.get("inputs")).unwrap_or(node);
    match node.as_list() {
        Some(mut items) => items.find_map(|item| naming(item, scope, reference)),
        None => scope.block(node).is_ok_and(|block| block.contains(reference)).then_some(node),
    }
}
