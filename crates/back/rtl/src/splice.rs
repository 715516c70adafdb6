//! Putting logic between a finished module and one of its ports.

use crate::module::{Item, Role, Signal};
use crate::{Expr, Module, SignalId};

impl Module {
    /// Cuts a port off from the logic behind it, and gives the wire that this logic now has and the port. The caller
    /// [assigns](Self::assign) whichever of the two has lost its driver.
    #[track_caller]
    pub fn splice(&mut self, port: &str) -> (Expr, Expr) {
        let position =
            self.ports.iter().position(|id| self.signals[id.0].name == port).expect("the module has the port");
        let (inside, outside) = (self.ports[position], SignalId(self.signals.len()));
        let (name, ty) = (self.names.fresh(&format!("core_{port}")), self.signals[inside.0].ty);
        let port =
            std::mem::replace(&mut self.signals[inside.0], Signal { name, ty, role: Role::Wire, note: String::new() });
        self.signals.push(port);
        self.ports[position] = outside;
        self.items.insert(0, Item::Declare(inside, None));
        (self.whole(inside), self.whole(outside))
    }
}
