//! Samples each bit of the line in its middle.

use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;

use crate::timer::{Count, Timer};

#[derive(LogicBlock, Default)]
pub struct Receiver {
    pub clock: Signal<In, Clock>,
    pub limit: Signal<In, Count>,
    pub mask: Signal<In, Count>,
    /// The count at which to sample.
    pub middle: Signal<In, Count>,
    pub line: Signal<In, Bit>,
    /// High for a cycle when bit `index` of a byte has come. `value` and `index` then hold for a bit time.
    pub valid: Signal<Out, Bit>,
    pub value: Signal<Out, Bit>,
    pub index: Signal<Out, Bits<3>>,
    /// High for a cycle in the stop bit.
    pub done: Signal<Out, Bit>,
    timer: Timer,
    // Flip-flops start at zero, so the synchroniser holds the line inverted.
    unsettled: DFF<Bit>,
    low: DFF<Bit>,
    busy: DFF<Bit>,
    /// The last bit sampled: 14 before the start bit, 15 after it, then 0 to 7.
    position: DFF<Bits<4>>,
    sample: DFF<Bit>,
    sampled: DFF<Bit>,
    stopped: DFF<Bit>,
}

impl Logic for Receiver {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, unsettled, low, busy, position, sample, sampled, stopped);
        self.timer.clock.next = self.clock.val();
        self.timer.limit.next = self.limit.val();
        self.timer.mask.next = self.mask.val();
        self.timer.run.next = self.busy.q.val();
        self.unsettled.d.next = !self.line.val();
        self.low.d.next = self.unsettled.q.val();
        self.sampled.d.next = false;
        self.stopped.d.next = false;
        if !self.busy.q.val() {
            self.busy.d.next = self.low.q.val();
            self.position.d.next = 14.into();
        } else if self.timer.count.val() == self.middle.val() {
            self.position.d.next = self.position.q.val() + 1;
            self.sample.d.next = !self.low.q.val();
            if self.position.q.val() == 14 {
                // A start bit that is already over was a glitch.
                self.busy.d.next = self.low.q.val();
            } else if self.position.q.val() == 7 {
                self.busy.d.next = false;
                self.stopped.d.next = true;
            } else {
                self.sampled.d.next = true;
            }
        }
        self.valid.next = self.sampled.q.val();
        self.value.next = self.sample.q.val();
        self.index.next = self.position.q.val().get_bits::<3>(0);
        self.done.next = self.stopped.q.val();
    }
}
