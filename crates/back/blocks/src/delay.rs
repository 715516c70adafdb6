//! Delays: of a pulse by some cycles, and of words by some steps.

use nngen_rtl::{Expr, Memory, Module, index_bits, when};
use nngen_target::{Cost, Family, Price};

use crate::Counter;

/// Repeats each pulse some cycles later. Pulses come at least `interval` cycles apart, and a reset drops them.
#[derive(Clone, Copy, Debug)]
pub struct PulseDelay {
    pub cycles: usize,
    pub interval: usize,
}

impl PulseDelay {
    /// A timer holds one pulse, so a long delay takes several in a row.
    fn legs(self) -> impl Iterator<Item = usize> {
        let most = self.interval.max(1);
        (0..self.cycles).step_by(most).map(move |start| most.min(self.cycles - start))
    }

    fn timer(cycles: usize) -> Option<Cost> {
        Some(Cost::counter(index_bits(cycles)) + Cost::cells(3)).filter(|timer| timer.cells < cycles)
    }

    pub fn cost(self) -> Cost {
        self.legs().map(|cycles| Self::timer(cycles).unwrap_or(Cost::cells(cycles))).sum()
    }

    pub fn build(self, module: &mut Module, name: &str, pulse: &Expr) -> Expr {
        let legs: Vec<usize> = match self.legs().next().and_then(Self::timer) {
            Some(_) => self.legs().collect(),
            None => Vec::from_iter((self.cycles > 0).then_some(self.cycles)),
        };
        let is_timed = |cycles: usize| cycles <= self.interval && Self::timer(cycles).is_some();
        legs.into_iter().fold(pulse.clone(), |pulse, cycles| {
            let reset = module.reset();
            if !is_timed(cycles) {
                let line = module.register(name, cycles);
                module.clocked([line.load(reset.select(0, line.shifted_up(&pulse)))]);
                return line.top();
            }
            let waits = module.register(&format!("{name}_waits"), 1);
            let (count, is_due) =
                (module.register(&format!("{name}_count"), index_bits(cycles)), module.register(name, 1));
            module.clocked([
                count.load(waits.select(&count + 1, 0)),
                waits.load(!&reset & (pulse | (&waits & count.differs_from(cycles - 2)))),
                is_due.load(!&reset & &waits & count.equals(cycles - 2)),
            ]);
            is_due
        })
    }
}

/// Gives each word back `length` steps later, from flip-flops or from block RAM.
#[derive(Clone, Copy, Debug)]
pub struct DelayLine {
    pub length: usize,
    pub width: usize,
    pub family: &'static Family,
    pub price: Price,
}

impl DelayLine {
    /// The cost in block RAM, if that is the cheaper.
    fn in_ram(self) -> Option<Cost> {
        let pointers = Counter(self.length).cost() + Cost::cells(index_bits(self.length));
        let cost = (self.length > 2).then(|| self.family.block(self.length, self.width) + pointers)?;
        (cost.at(self.price) < self.length * self.width).then_some(cost)
    }

    pub fn cost(self) -> Cost {
        self.in_ram().unwrap_or(Cost::cells(self.length * self.width))
    }

    /// The word of `length` steps ago. It is undefined until there have been that many.
    pub fn build(self, module: &mut Module, name: &str, step: &Expr, word: &Expr) -> Expr {
        if self.length == 0 {
            return word.clone();
        }
        if self.in_ram().is_some() {
            return self.ring(module, name, step, word).0;
        }
        let line = module.register(name, self.length * self.width);
        module.clocked([when(step, [line.load(line.shifted_down(word))])]);
        line.slice(0, self.width)
    }

    pub fn cost_from_initial(self) -> Cost {
        self.in_ram().map_or(self.cost(), |ring| ring + Cost::cells(self.width + 1))
    }

    /// The word of `length` steps ago, or `initial` until there have been that many since the reset.
    pub fn build_from(self, module: &mut Module, name: &str, step: &Expr, word: &Expr, initial: &Expr) -> Expr {
        let reset = module.reset();
        if self.in_ram().is_none() {
            let line = module.register(name, self.length * self.width);
            let cleared = line.load(Expr::concat(vec![initial.clone(); self.length]));
            module.clocked([when(reset, [cleared]).or_when(step, [line.load(line.shifted_down(word))])]);
            return line.slice(0, self.width);
        }
        let (oldest, wraps) = self.ring(module, &format!("{name}_ring"), step, word);
        let is_full = module.register(&format!("{name}_is_full"), 1);
        module.clocked([is_full.load(!reset & (&is_full | (step & wraps)))]);
        module.wire(name, is_full.select(oldest, initial))
    }

    /// The oldest word, and whether the next step is the last of a round.
    fn ring(self, module: &mut Module, name: &str, step: &Expr, word: &Expr) -> (Expr, Expr) {
        let memory =
            Memory { name: format!("{name}_words"), width: self.width, depth: self.length, ..Memory::default() };
        let (memory, oldest) = (module.memory(memory), module.register(name, self.width));
        // Each word goes where the step before read from, so no address is read and written at once.
        let read = Counter(self.length).build(module, &format!("{name}_read"), step);
        let (reset, write) = (module.reset(), module.register(&format!("{name}_write"), read.value.width()));
        module.clocked([when(&reset | step, [write.load(reset.select(self.length - 1, &read.value))])]);
        module.clocked([when(step, [memory.write(&write, word), oldest.load(memory.read(&read.value))])]);
        (oldest, read.is_last)
    }
}
