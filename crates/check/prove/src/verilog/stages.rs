//! Takes time out of a circuit.
//!
//! Its registers must be of three kinds: the chain of valid bits, pipeline registers that load on every cycle, and
//! state that is reset and loads when its stage holds a sample. If every node then belongs to just one stage, all that
//! meets in a gate is of one sample, and pipeline registers can be read as wires.

use rustc_hash::FxHashMap;

use super::Circuit;
use super::circuit::Control;
use crate::logic::{Gate, Lit, Node, Nodes};

/// What a node does with a sample.
#[derive(Clone, Copy)]
pub enum Role {
    /// This bit of the data ports.
    Input(usize),
    Gate(Gate),
    /// A pipeline register.
    Copy(Lit),
    /// `next`, one accepted sample ago.
    State {
        initial: bool,
        next: Lit,
    },
}

/// Every node that the outputs need, each after what it reads of the same sample.
pub fn unpipeline(circuit: &mut Circuit, latency: usize) -> Result<Vec<(Node, Role)>, String> {
    let mut sources: Sources =
        circuit.inputs.iter().zip(0..).map(|(lit, bit)| (lit.node(), (Role::Input(bit), Some(0)))).collect();
    if let Some(control) = circuit.control {
        let valid = valid_bits(circuit, control, latency)?;
        sources.extend(registers(circuit, control, &valid));
    }
    let (mut order, mut stages) = (Vec::new(), FxHashMap::default());
    let mut roots: Vec<(Lit, usize)> = circuit.outputs.iter().map(|&lit| (lit, latency)).collect();
    while let Some((root, stage)) = roots.pop() {
        let mut pending = vec![(root.node(), stage, None)];
        while let Some((node, stage, finished)) = pending.pop() {
            let unbalanced = || format!("paths through {} pass unequal numbers of registers", circuit.describe(node));
            match (finished, stages.insert(node, stage)) {
                _ if node == 0 => {}
                (Some(role), _) => order.push((node, role)),
                (None, Some(earlier)) if earlier != stage => return Err(unbalanced()),
                (None, Some(_)) => {}
                (None, None) => {
                    let found = circuit.logic.gate(node).map(|gate| (Role::Gate(gate), None));
                    let misused = || format!("{} is not data, a pipeline register or state", circuit.describe(node));
                    let (role, own) = found.or(sources.get(&node).copied()).ok_or_else(misused)?;
                    pending.push((node, stage, Some(role)));
                    match role {
                        _ if own.is_some_and(|own| own != stage) => return Err(unbalanced()),
                        Role::Input(_) => {}
                        Role::Gate(gate) => pending.extend(gate.map(|lit| (lit.node(), stage, None))),
                        Role::Copy(data) => {
                            pending.push((data.node(), stage.checked_sub(1).ok_or_else(unbalanced)?, None))
                        }
                        Role::State { next, .. } => roots.push((next, stage)),
                    }
                }
            }
        }
    }
    Ok(order)
}

/// Variables with their roles, and with their stages where those are given.
type Sources = FxHashMap<Node, (Role, Option<usize>)>;

/// The stage of each valid bit. Each is the one before, a cycle later, unless there was a reset.
fn valid_bits(circuit: &mut Circuit, control: Control, latency: usize) -> Result<FxHashMap<Node, usize>, String> {
    if control.in_ready != Lit::TRUE {
        return Err("`in_ready` is not tied high".into());
    }
    let wrong = || format!("`out_valid` is not `in_valid` behind registers that `rst` clears, with latency {latency}");
    let (mut stages, mut valid) = (FxHashMap::from_iter([(control.in_valid.node(), 0)]), control.out_valid);
    for stage in (1..=latency).rev() {
        let data = *circuit.registers.get(&valid.node()).filter(|_| !valid.is_inverted()).ok_or_else(wrong)?;
        stages.insert(valid.node(), stage);
        valid = given(circuit, data, &[(control.rst, false)], |_| false);
        if data != circuit.logic.and(!control.rst, valid) {
            return Err(wrong());
        }
    }
    if valid == control.in_valid { Ok(stages) } else { Err(wrong()) }
}

/// The registers that are pipeline registers or state.
fn registers(circuit: &mut Circuit, control: Control, valid: &FxHashMap<Node, usize>) -> Sources {
    let mut controlled: Nodes = valid.keys().copied().chain([control.rst.node()]).collect();
    for node in 0..circuit.logic.size() {
        if circuit.logic.gate(node).is_some_and(|gate| gate.iter().any(|lit| controlled.contains(&lit.node()))) {
            controlled.insert(node);
        }
    }
    let is_data = |node: Node| !controlled.contains(&node);
    let others = circuit.registers.clone().into_iter().filter(|(node, _)| !valid.contains_key(node));
    let role = |(node, data): (Node, Lit)| {
        if is_data(data.node()) {
            return Some((node, (Role::Copy(data), None)));
        }
        // State that only ever keeps its value has no enable, and suits every stage.
        let enable =
            circuit.logic.cone([data.node()], is_data).leaves.into_iter().find(|leaf| valid.contains_key(leaf));
        let initial = given(circuit, data, &[(control.rst, true)], is_data).as_constant()?;
        let [idle, next] = [false, true].map(|value| {
            let values = [Some((control.rst, false)), enable.map(|enable| (Lit::of(enable), value))];
            given(circuit, data, &values.into_iter().flatten().collect::<Vec<_>>(), is_data)
        });
        (idle == Lit::of(node)).then(|| (node, (Role::State { initial, next }, enable.map(|enable| valid[&enable]))))
    };
    others.filter_map(role).collect()
}

/// The literal where some variables have these values. They must not lie behind the cut.
fn given(circuit: &mut Circuit, lit: Lit, values: &[(Lit, bool)], is_cut: impl Fn(Node) -> bool) -> Lit {
    let values = values.iter().map(|&(variable, value)| (variable.node(), value.into())).collect();
    circuit.logic.substitute(&[lit], &values, is_cut)[0]
}
