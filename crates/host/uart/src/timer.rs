//! Divides the clock into bit times.

use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;

pub type Count = Bits<20>;

/// rust-hdl fixes widths when Rust is compiled, so the counter is wide and the settings are ports. The shell ties
/// them to constants, and synthesis drops the bits that `mask` clears.
#[derive(LogicBlock, Default)]
pub struct Timer {
    pub clock: Signal<In, Clock>,
    /// The cycles of a bit, less two.
    pub limit: Signal<In, Count>,
    pub mask: Signal<In, Count>,
    /// While this is low, the count stays at zero.
    pub run: Signal<In, Bit>,
    pub count: Signal<Out, Count>,
    /// High in the last cycle of a bit.
    pub tick: Signal<Out, Bit>,
    cycles: DFF<Count>,
    last: DFF<Bit>,
}

impl Logic for Timer {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, cycles, last);
        self.cycles.d.next = (self.cycles.q.val() + 1) & self.mask.val();
        self.last.d.next = self.cycles.q.val() == self.limit.val();
        if self.last.q.val() | !self.run.val() {
            self.cycles.d.next = 0.into();
        }
        self.count.next = self.cycles.q.val();
        self.tick.next = self.last.q.val();
    }
}
