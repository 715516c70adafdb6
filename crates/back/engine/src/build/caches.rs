//! The small memories that the program fills from the image.

use nngen_rtl::{Expr, Memory, Module, index_bits, when};

use super::sequencer::Control;
use super::stages::Stages;
use crate::datapath::stage;
use crate::plan::{Cache, Plan};
use crate::record::Fields;

/// The words of the image as they are loaded.
pub struct Filling<'a> {
    plan: &'a Plan<'a>,
    word: Expr,
    /// The number of the word within its instruction.
    count: Expr,
}

/// Some bits of every record of a cache.
pub struct Part<'a> {
    pub name: &'a str,
    pub cache: Cache,
    pub bits: std::ops::Range<usize>,
    pub loads: &'a Stages,
}

impl<'a> Filling<'a> {
    pub fn new(module: &mut Module, plan: &'a Plan<'a>, control: &Control, word: &Expr) -> Self {
        let tables = plan.engine.datapath.entries.as_ref().map(|_| plan.tables);
        let caches = [plan.header, plan.parameters, plan.weights.cache].into_iter().chain(tables);
        let most = caches.map(|cache| cache.words(cache.records.max(2))).max().unwrap_or(1);
        let count = module.register("words_loaded", index_bits(most));
        module.clocked([count.load(control.advances.at(stage::WORD).select(0, &count + 1))]);
        Self { plan, word: word.clone(), count }
    }

    /// Whether this word of a record is being loaded, and the bits of the count that number a record's words.
    fn is_loading(&self, cache: Cache, word: usize, loads: &Stages) -> (Expr, usize) {
        let bits = cache.words(1).ilog2() as usize;
        let is_word = if bits > 0 { self.count.slice(0, bits).equals(word) } else { Expr::truth(true) };
        (loads.at(stage::WORD) & is_word, bits)
    }

    pub fn header(&self, module: &mut Module, control: &Control) -> Fields {
        module.comment("What a job's channels share: the code of the padding, and the limits of the results.");
        let (cache, format) = (self.plan.header, &self.plan.engine.datapath.header);
        let piece = |(word, low, width)| {
            let held = module.register("header", width);
            module.clocked([when(
                self.is_loading(cache, word, &control.loads_header).0,
                [held.load(self.word.slice(low, width))],
            )]);
            held
        };
        let header = Expr::concat(cache.pieces(0, format.bits()).map(piece));
        format.unpack(module, "header", &header)
    }

    /// Keeps a part, and gives that of the record which `index` numbered, while it `reads`, the cache's latency ago.
    pub fn keep(
        &self,
        module: &mut Module,
        Part { name, cache, bits, loads }: Part,
        index: &Expr,
        reads: &Expr,
    ) -> Expr {
        let (shared, depth) = (cache.records_a_word(), cache.depth());
        let (choice_bits, row_bits) = (shared.ilog2() as usize, index_bits(depth));
        let index = index.resize(choice_bits + row_bits);
        let piece = |(word, low, width): (usize, usize, usize)| {
            let storage = cache.storage(width * shared, self.plan.options.part.family(), self.plan.price).0;
            let memory =
                Memory { name: format!("{name}_cache"), width: width * shared, depth, storage, ..Memory::default() };
            let (memory, row) = (module.memory(memory), module.register(&format!("{name}_row"), width * shared));
            let (is_loading, word_bits) = self.is_loading(cache, word, loads);
            let records = Expr::concat((0..shared).map(|at| self.word.slice(at * cache.record_bits + low, width)));
            module.clocked([
                when(is_loading, [memory.write(self.count.above(word_bits).resize(row_bits), records)]),
                when(reads, [row.load(memory.read(index.above(choice_bits)))]),
            ]);
            if shared == 1 {
                return row;
            }
            let choice = module.delayed(&format!("{name}_choice"), index.slice(0, choice_bits));
            module.delayed(name, choice.choose(&(0..shared).map(|at| row.field(at, width)).collect::<Vec<_>>()))
        };
        Expr::concat(cache.pieces(bits.start, bits.len()).map(piece))
    }
}
