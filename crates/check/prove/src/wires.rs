//! Proves the Verilog equal to the model, one wire at a time.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::Failure;
use crate::logic::{Lit, Logic, Node, Nodes};
use crate::model::Model;
use crate::solve::{Effort, never, never_nearby};
use crate::verilog::{Circuit, Role};

/// The outputs, as functions of the model's inputs and state. They are the model's own if it has any.
pub fn check(logic: &mut Logic, model: &Model, circuit: &Circuit, order: &[(Node, Role)]) -> Result<Vec<Lit>, Failure> {
    let named: FxHashMap<&str, Lit> =
        model.certificate.wires.iter().map(|(name, lit)| (name.as_str(), model.lit(*lit))).collect();
    let claim = |(name, lit): &(String, Lit)| Some((lit.node(), *named.get(name.as_str())? ^ lit.is_inverted()));
    let claims = circuit.names.iter().filter_map(claim).into_group_map();

    let mut images = vec![Lit::FALSE; circuit.logic.size()];
    let image = |images: &[Lit], lit: Lit| images[lit.node()] ^ lit.is_inverted();
    let (mut matched, mut states, mut first_odd) = (Nodes::default(), Vec::new(), None);
    for &(node, role) in order {
        let claims = claims.get(&node).map_or(&[][..], Vec::as_slice);
        images[node] = match role {
            Role::Input(bit) => model.inputs[bit],
            Role::Copy(data) => image(&images, data),
            Role::State { initial, next } => {
                let mut twins = claims.iter().filter_map(|&claim| Some((claim, model.states.get(&claim.node())?)));
                let twin = twins.find(|(claim, state)| state.initial ^ claim.is_inverted() == initial);
                let unknown = || format!("the compiler has no state like {}", circuit.describe(node));
                let (claim, state) = twin.ok_or_else(|| Failure::in_verilog(unknown()))?;
                states.push((next, state.next ^ claim.is_inverted()));
                claim
            }
            Role::Gate(gate) => {
                let [condition, then, otherwise] = gate.map(|lit| image(&images, lit));
                let lit = logic.select(condition, then, otherwise);
                let is_true = |claim: &Lit| {
                    let differ = logic.xor(lit, *claim);
                    never_nearby(logic, differ, |node| node != claim.node() && matched.contains(&node), &[64, 512])
                };
                let confirmed = claims.iter().copied().find(is_true);
                if let (None, [claim, ..], None) = (confirmed, claims, first_odd) {
                    first_odd = Some((node, logic.xor(lit, *claim)));
                }
                matched.extend(confirmed.map(Lit::node));
                confirmed.unwrap_or(lit)
            }
        };
    }

    let mut outputs = model.lits(&model.certificate.outputs);
    if outputs.len() != circuit.outputs.len() {
        outputs = circuit.outputs.iter().map(|&lit| image(&images, lit)).collect();
    }
    let pairs = circuit.outputs.iter().copied().zip(outputs.iter().copied()).chain(states);
    let differences = pairs.map(|(own, modelled)| logic.xor(image(&images, own), modelled)).collect_vec();
    let differ = logic.any(differences);
    if never(logic, differ, |_| false, Effort::Some) {
        return Ok(outputs);
    }
    let place = first_odd.map_or("its outputs or its state".into(), |(node, _)| circuit.describe(node));
    let failure = Failure::in_verilog(format!("it departs from the compiler's circuit at {place}"));
    Err(Failure { suspects: first_odd.map(|(_, differ)| differ).into_iter().chain([differ]).collect(), ..failure })
}
