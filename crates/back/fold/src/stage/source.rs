//! Streams of a feature map whose values were all there at once: in a register, or in earlier samples.

use nngen_blocks::Counter;
use nngen_rtl::{Expr, Memory, Module, index_bits, when};
use nngen_target::{Cost, Family};

use super::stream::{Beats, Stream};
use crate::candidate::Map;

/// A bit that is high for `count` cycles, from the one after `start`.
pub fn burst(module: &mut Module, name: &str, start: &Expr, count: usize) -> Expr {
    let (reset, is_on) = (module.reset(), module.register(name, 1));
    let place = Counter(count).build(module, &format!("{name}_place"), &is_on);
    module.clocked([is_on.load(!reset & (start | (&is_on & !place.is_last)))]);
    is_on
}

/// A register that takes a whole map, and shifts out a place a cycle.
pub struct Scatter<'a>(pub &'a Map);

impl Scatter<'_> {
    pub fn cost(&self) -> Cost {
        Cost::cells(self.0.places() * self.0.pixel_bits() + 1) + Counter(self.0.places()).cost()
    }

    pub fn beats(&self, start: i64) -> Beats {
        Beats::from(start + 1, self.0.places(), self.0.windows.channels)
    }

    pub fn build(&self, module: &mut Module, name: &str, start: &Expr, values: Expr) -> Stream {
        let places = module.register(&format!("{name}_places"), values.width());
        let shifted = places.shifted_down(&places.above(values.width() - self.0.pixel_bits()));
        module.clocked([when(start, [places.load(values)]).otherwise([places.load(shifted)])]);
        Stream {
            valid: burst(module, &format!("{name}_valid"), start, self.0.places()),
            data: places.slice(0, self.0.pixel_bits()),
        }
    }
}

/// A ring buffer in block RAM that takes each sample, and then plays a window of them, one a cycle.
pub struct History<'a> {
    pub map: &'a Map,
    pub first_age: usize,
    pub last_age: usize,
}

impl History<'_> {
    fn address_bits(&self) -> usize {
        index_bits(self.first_age.max(self.last_age) + 1)
    }

    pub fn cost(&self, family: &Family) -> Cost {
        let (bits, width) = (self.address_bits(), self.map.pixel_bits());
        family.block(1 << bits, width) + Cost::cells(width + 4 * bits + 8) + Counter(self.map.places()).cost()
    }

    pub fn beats(&self, start: i64) -> Beats {
        Beats::from(start + 2, self.map.places(), self.map.windows.channels)
    }

    /// `initial` stands in for the samples before the first.
    pub fn build(&self, module: &mut Module, name: &str, start: &Expr, newest: Expr, initial: Expr) -> Stream {
        let (bits, reset) = (self.address_bits(), module.reset());
        let ring =
            Memory { name: format!("{name}_ring"), width: newest.width(), depth: 1 << bits, ..Memory::default() };
        let (ring, count) = (module.memory(ring), module.register(&format!("{name}_count"), bits + 1));
        module.note(&count, "samples so far; the top bit stays high once the ring is full");
        let next = module.wire(&format!("{name}_next_count"), count.slice(0, bits).resize(bits + 1) + 1);
        let counted = Expr::concat([next.slice(0, bits), next.top() | count.top()]);
        module.clocked([when(&reset | start, [count.load(reset.select(0, counted))])]);

        let position = module.register(&format!("{name}_position"), bits + 2);
        module.note(&position, "the sample to read; negative before the first");
        let step = if self.first_age > self.last_age { &position + 1 } else { &position - 1 };
        module.clocked([position.load(start.select(count.resize(bits + 2) - self.first_age, step))]);
        let word = module.register(&format!("{name}_word"), newest.width());
        module.clocked([
            when(start, [ring.write(count.slice(0, bits), newest)]),
            word.load(ring.read(position.slice(0, bits))),
        ]);
        let is_early = module.delayed(&format!("{name}_is_early"), position.top());
        let reads = burst(module, &format!("{name}_reads"), start, self.map.places());
        let valid = module.delayed(&format!("{name}_valid"), !reset & reads);
        Stream { valid, data: module.wire(&format!("{name}_data"), is_early.select(initial, word)) }
    }
}
