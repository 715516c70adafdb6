//! What a streaming model carries from one sample to the next.

use rustc_hash::FxHashMap;

use super::Lowering;
use super::units::{Form, Role, Row, Transfer, bounds};
use crate::Error;
use crate::flow::{Kind, Line, NodeId};

/// The longest run of delays that becomes one `prev`. A state that only ever takes its own past makes an endless one.
const MAX_AGE: usize = 4096;

impl Lowering<'_> {
    pub(super) fn past(&mut self, id: NodeId) -> Result<Row, Error> {
        let flow = &self.model.flow;
        let Kind::Past { initial, .. } = flow.nodes[id].kind else { unreachable!("only the past comes here") };
        let earlier = |&id: &NodeId| match flow.nodes[id].kind {
            Kind::Past { of, initial: same } if same == initial => Some(of),
            _ => None,
        };
        let (age, of) = std::iter::successors(Some(id), earlier).enumerate().take(MAX_AGE).last().expect("it starts");

        // An integer's steps are known in advance, so what it follows may come later, or depend on it.
        if let Some(ty) = flow.nodes[id].ty.port() {
            let wire =
                self.unit(Role::Past { of: 0, age, initial: initial as i64 }, Vec::new(), bounds(ty), self.origin(id));
            self.awaited.push((wire, of));
            return Ok(Row::wire(wire, Line::IDENTITY, true));
        }
        // One place of a channel is there as soon as the channel is.
        let is_picked = matches!(flow.nodes[of].kind, Kind::Gather { .. });
        let needed = if is_picked { flow.nodes[of].kind.operands() } else { vec![of] };
        if needed.iter().any(|&needed| needed >= self.reached) {
            let cause =
                "a floating-point state is supported only as a window of earlier values; quantize the model to int8";
            return Err(self.fault(id, cause));
        }
        let reached = std::mem::take(&mut self.reached);
        let present = self.value(of)?;
        self.reached = reached;
        let Some(mut of) = present.as_wire() else {
            return Err(self.fault(id, "a state that is constant is not supported"));
        };
        let (mut range, level) = (self.units[of].range, present.line.solve(initial).round() as i64);
        // A first value that the wire cannot hold takes a wider copy of it.
        if !(range.0..=range.1).contains(&level) && level.unsigned_abs() < 1 << 40 {
            range = (range.0.min(level), range.1.max(level));
            of = self.neuron(present.sum.clone(), Transfer::plus(0, Form::Linear), range, self.origin(id));
        }
        let level = level.clamp(range.0, range.1);
        if present.exact && (present.line.at(level as f64) - initial).abs() > 1e-6 * initial.abs().max(1.0) {
            return Err(
                self.fault(id, format!("a state starts at {initial}, which is none of the values that it takes later"))
            );
        }
        let wire = self.unit(Role::Past { of, age, initial: level }, Vec::new(), range, self.origin(id));
        Ok(Row::wire(wire, present.line, present.exact))
    }

    /// Ties each integer state to the wire that it follows.
    pub(super) fn close_loops(&mut self) -> Result<(), Error> {
        let mut initials = FxHashMap::default();
        while let Some((past, id)) = self.awaited.pop() {
            let Role::Past { age, initial, .. } = self.units[past].role else { unreachable!("only the past waits") };
            let (value, range) = (self.value(id)?, self.units[past].range);
            let mut of = self.onto(value, Line::IDENTITY, id)?;
            // A signal has one initial value, so a second one takes a copy; and a loop needs a neuron with a type.
            let ty = super::units::narrowest(range);
            let is_typed = match &self.units[of].role {
                Role::Neuron(_, transfer) => matches!(transfer.form(), Some(Form::Rounded { .. })),
                Role::Input(_) | Role::View(_) => true,
                Role::Past { .. } | Role::Term(..) => false,
            };
            if !is_typed || *initials.entry(of).or_insert(initial) != initial {
                let copy = Row::wire(of, Line::IDENTITY, true).sum;
                of = self.neuron(copy, Transfer::plus(0, Form::clamped(ty)), range, self.origin(id));
            }
            self.units[past].role = Role::Past { of, age, initial };
        }
        Ok(())
    }
}
