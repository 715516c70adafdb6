//! From the outputs of the core to the words that are read.

use nngen_blocks::{Counter, PulseDelay};
use nngen_rtl::{Expr, Module, when};

use crate::layout::Layout;

pub fn module(layout: Layout, latency: u32) -> Module {
    let Layout { map, ports, interface, skips_results } = layout;
    let mut module = Module::new("result").described("Awaits a result, and gives it word by word, the lowest first.");
    module.clock();
    let (reset, written) = (module.reset(), module.input("written", 1));
    let (valid, data, read) =
        (module.input("valid", 1), module.input("data", ports.output_bits()), module.input("read", 1));

    // Where a sample may give no result, only the time tells that the core is through with it.
    let cycles = map.feed_cycles(ports, interface, map.input_words - 1) + latency as usize;
    let is_through = match skips_results {
        true => PulseDelay { cycles, interval: cycles }.build(&mut module, "is_through", &written),
        false => valid.clone(),
    };
    let is_last = Counter(map.output_words).build(&mut module, "words_read", &read).is_last;
    let (is_busy, is_done) = (module.register("busy", 1), module.register("done", 1));
    module.clocked([
        is_busy.load(!&reset & (written | (&is_busy & !is_through))),
        is_done.load(!&reset & (&valid | (&is_done & !(&read & is_last)))),
    ]);

    let (unread, word_bits) = (module.register("unread", data.width()), map.bus.word_bits());
    module.clocked([match map.output_words {
        1 => when(valid, [unread.load(data)]),
        _ => {
            when(valid, [unread.load(data)]).or_when(read, [unread.load(unread.shifted_down(&Expr::zeros(word_bits)))])
        }
    }]);
    module.output("is_busy", is_busy);
    module.output("is_done", is_done);
    module.output("word", unread.resize(word_bits));
    module
}
