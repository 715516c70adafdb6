//! From the words that are written to the inputs of the core.

use nngen_blocks::Counter;
use nngen_design::Interface;
use nngen_rtl::{Expr, Module, index_bits, when};

use crate::layout::Layout;

/// What the core is given.
struct Feed {
    valid: Expr,
    data: Expr,
    /// While it is high, no word may be written.
    is_feeding: Expr,
}

pub fn module(layout: Layout) -> Module {
    let mut module =
        Module::new("sample").described("Takes a sample word by word, the lowest first, and feeds the core.");
    module.clock();
    module.reset();
    let (write, word) = (module.input("write", 1), module.input("word", layout.map.bus.word_bits()));
    let count = Counter(layout.map.input_words).build(&mut module, "words_written", &write);
    let feed = match layout.interface {
        Interface::Serial => cut(&mut module, layout, &write, &word, &count.is_last),
        Interface::Parallel | Interface::Axis => gather(&mut module, layout, &write, &word, &count.is_last),
    };
    module.output("written", write & count.is_last);
    module.output("is_partial", count.value.any());
    module.output("is_feeding", feed.is_feeding);
    module.output("valid", feed.valid);
    module.output("data", feed.data);
    module
}

/// Holds the whole sample, for a parallel core.
fn gather(module: &mut Module, layout: Layout, write: &Expr, word: &Expr, is_last: &Expr) -> Feed {
    let (reset, early_bits) = (module.reset(), (layout.map.input_words - 1) * word.width());
    let mut parts = Vec::new();
    if early_bits > 0 {
        let early = module.register("early_words", early_bits);
        module.clocked([when(&reset | (write & !is_last), [early.load(reset.select(0, early.shifted_down(word)))])]);
        parts.push(early);
    }
    // No word passes through the last one's place, so its padding needs no flip-flops.
    let last = module.register("last_word", (layout.ports.input_bits() - early_bits).max(1));
    module.clocked([when(&reset | write, [last.load(reset.select(0, word.resize(last.width())))])]);
    parts.push(last);
    let valid = module.delayed("is_whole", !reset & write & is_last);
    Feed { valid, data: Expr::concat(parts), is_feeding: Expr::truth(false) }
}

/// Holds one word, and shifts it out in steps that make up the elements of a serial core.
fn cut(module: &mut Module, layout: Layout, write: &Expr, word: &Expr, is_last: &Expr) -> Feed {
    let Layout { map, ports, interface, .. } = layout;
    let (reset, step_bits) = (module.reset(), map.step_bits(ports));
    let [steps, last_steps] = [0, map.input_words - 1].map(|word| map.feed_cycles(ports, interface, word));

    let (rest, is_feeding) = (module.register("rest_of_word", word.width()), module.register("is_shifting", 1));
    let shifted = rest.shifted_down(&Expr::zeros(step_bits));
    module.clocked([when(&reset | write | &is_feeding, [rest.load(reset.select(0, write.select(word, shifted)))])]);
    let left = module.register("steps_left", index_bits(steps));
    let wanted = is_last.select(Expr::constant(last_steps - 1, left.width()), steps - 1);
    module.note(&left, "the last word has fewer, to leave out its padding");
    module.clocked([
        left.load(is_feeding.select(&left - 1, wanted)),
        is_feeding.load(!&reset & (write | (&is_feeding & left.any()))),
    ]);

    let (step, early_bits) = (rest.slice(0, step_bits), ports.serial_bits() - step_bits);
    let ends_element = Counter(ports.serial_bits() / step_bits).build(module, "steps_of_element", &is_feeding).is_last;
    let mut data = step.clone();
    if early_bits > 0 {
        let early = module.register("early_steps", early_bits);
        module.clocked([when(&reset | &is_feeding, [early.load(reset.select(0, early.shifted_down(&step)))])]);
        data = Expr::concat([early, step]);
    }
    Feed { valid: &is_feeding & ends_element, data, is_feeding }
}
