//! What the master of any bus can do.

use super::registers::Request;
use super::wires::{Flow, Wires};

pub trait Master {
    /// Makes the requests in order. They have one address and one direction.
    fn transfer(&mut self, wires: &mut Wires, requests: &[Request]) -> Flow;

    /// Starts a request and withdraws it, if the bus lets a master do so.
    fn abandon(&mut self, wires: &mut Wires, request: Request) -> Flow;

    /// Cycles without a request.
    fn idle(&mut self, wires: &mut Wires, cycles: u64) -> Flow;

    /// A cycle of reset, which may cut a transfer off.
    fn reset(&mut self, wires: &mut Wires) -> Flow;
}
