//! Puts start and stop bits around the bits that it asks for.

use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;

use crate::timer::{Count, Timer};

#[derive(LogicBlock, Default)]
pub struct Transmitter {
    pub clock: Signal<In, Clock>,
    pub limit: Signal<In, Count>,
    pub mask: Signal<In, Count>,
    pub line: Signal<Out, Bit>,
    /// There is another byte to send.
    pub more: Signal<In, Bit>,
    /// Bit `index` of that byte. It is read a bit time after `index` changes.
    pub value: Signal<In, Bit>,
    pub index: Signal<Out, Bits<3>>,
    /// High for the cycle after `value` was read.
    pub taken: Signal<Out, Bit>,
    /// High for a cycle as the stop bit begins.
    pub done: Signal<Out, Bit>,
    timer: Timer,
    /// Flip-flops start at zero, and the line must start high.
    low: DFF<Bit>,
    busy: DFF<Bit>,
    /// The next bit to send; 8 is the stop bit.
    position: DFF<Bits<4>>,
    read: DFF<Bit>,
    stopped: DFF<Bit>,
}

impl Logic for Transmitter {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, low, busy, position, read, stopped);
        self.timer.clock.next = self.clock.val();
        self.timer.limit.next = self.limit.val();
        self.timer.mask.next = self.mask.val();
        self.timer.run.next = true;
        self.read.d.next = false;
        self.stopped.d.next = false;
        if self.timer.tick.val() {
            self.position.d.next = self.position.q.val() + 1;
            if !self.busy.q.val() {
                self.position.d.next = 0.into();
                self.busy.d.next = self.more.val();
                self.low.d.next = self.more.val();
            } else if self.position.q.val().get_bit(3) {
                self.busy.d.next = false;
                self.low.d.next = false;
                self.stopped.d.next = true;
            } else {
                self.low.d.next = !self.value.val();
                self.read.d.next = true;
            }
        }
        self.line.next = !self.low.q.val();
        self.index.next = self.position.q.val().get_bits::<3>(0);
        self.taken.next = self.read.q.val();
        self.done.next = self.stopped.q.val();
    }
}
