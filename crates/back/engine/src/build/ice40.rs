//! The iCE40 UltraPlus's multipliers and large RAMs. Each is in a small wrapper, and has a plain model of the one way
//! in which the wrapper uses it.

use std::sync::Arc;

use nngen_rtl::{Expr, Memory, Module, Type, when};

use crate::plan::SPRAM_WORDS;

/// Gives a primitive inputs that the wrapper holds still, and says how.
fn tied<'a>(primitive: &mut Module, inputs: &[(&'a str, usize, usize)]) -> Vec<(&'a str, Expr)> {
    let tie = |&(name, width, value): &(&'a str, usize, usize)| {
        primitive.input(name, width);
        (name, Expr::constant(value, width))
    };
    inputs.iter().map(tie).collect()
}

/// Its inputs are `operands` and `weights`, two signed bytes each, and its output is their two `products`.
pub fn multipliers() -> Arc<Module> {
    let mut mac =
        Module::new("SB_MAC16").described("As two signed 8 by 8 multipliers, with registers before and after.");
    let flags = ["MODE_8x8", "A_SIGNED", "B_SIGNED", "A_REG", "B_REG", "TOP_8x8_MULT_REG", "BOT_8x8_MULT_REG"];
    let selects = ["TOPOUTPUT_SELECT", "BOTOUTPUT_SELECT"].map(|name| (name.to_owned(), Expr::constant(2, 2)));
    mac.primitive = Some(flags.map(|name| (name.to_owned(), Expr::truth(true))).into_iter().chain(selects).collect());
    let clock = mac.input("CLK", 1);
    mac.clock_by(&clock);
    let [a, b] = ["A", "B"].map(|name| {
        let port = mac.input(name, 16);
        mac.delayed(&format!("held_{name}"), port)
    });
    let lows = "AHOLD BHOLD CHOLD DHOLD IRSTTOP IRSTBOT ORSTTOP ORSTBOT OLOADTOP OLOADBOT ADDSUBTOP ADDSUBBOT OHOLDTOP \
                OHOLDBOT CI ACCUMCI SIGNEXTIN";
    let still: Vec<_> = [("CE", 1, 1), ("C", 16, 0), ("D", 16, 0)]
        .into_iter()
        .chain(lows.split(' ').map(|name| (name, 1, 0)))
        .collect();
    let still = tied(&mut mac, &still);
    let products = [0, 1].map(|at| {
        let [a, b] = [&a, &b].map(|pair| pair.field(at, 8).signed().resize(16));
        let product = mac.register("product", Type::signed(16));
        mac.clocked([product.load(a * b)]);
        product
    });
    mac.output("O", Expr::concat(products));

    let mut module = Module::new("multipliers").described("Two products of signed bytes, two cycles later.");
    let inputs = [("A", module.input("operands", 16)), ("B", module.input("weights", 16))];
    let products = module.instance("mac", &Arc::new(mac), inputs.into_iter().chain(still))["O"].clone();
    module.output("products", products);
    Arc::new(module)
}

/// Its inputs are `address`, `writes` and `word`, and its output is `read`.
pub fn spram() -> Arc<Module> {
    let mut ram = Module::new("SB_SPRAM256KA").described("As a RAM that is always awake, and written in whole words.");
    ram.primitive = Some(Vec::new());
    let clock = ram.input("CLOCK", 1);
    ram.clock_by(&clock);
    let (address, word, writes) = (ram.input("ADDRESS", 14), ram.input("DATAIN", 16), ram.input("WREN", 1));
    // POWEROFF is active low.
    let still = tied(
        &mut ram,
        &[("MASKWREN", 4, 15), ("CHIPSELECT", 1, 1), ("STANDBY", 1, 0), ("SLEEP", 1, 0), ("POWEROFF", 1, 1)],
    );
    let words = ram.memory(Memory { name: "words".to_owned(), width: 16, depth: SPRAM_WORDS, ..Memory::default() });
    let read = ram.register("word_read", 16);
    ram.clocked([when(writes, [words.write(&address, word)]), read.load(words.read(&address))]);
    ram.output("DATAOUT", read);

    let mut module =
        Module::new("spram").described("16,384 words that start empty. A read takes a cycle; a write spoils it.");
    let inputs = [
        ("ADDRESS", module.input("address", 14)),
        ("WREN", module.input("writes", 1)),
        ("DATAIN", module.input("word", 16)),
    ];
    let read = module.instance("ram", &Arc::new(ram), inputs.into_iter().chain(still))["DATAOUT"].clone();
    module.output("read", read);
    Arc::new(module)
}
