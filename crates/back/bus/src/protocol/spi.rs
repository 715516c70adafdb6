//! SPI in modes 0 and 3, sampled by the core's clock.
//!
//! A frame is a command byte and any number of data bytes, each of which is one access. An access opens before its
//! byte's first bit and commits after the last. A byte takes longer than `may_open` is ever low.

use nngen_design::Register;
use nngen_rtl::{Expr, Module, when};

use super::Pins;
use crate::registers::{Access, Reply};

pub fn build(module: &mut Module, pins: &Pins, reply: &Reply) -> Access {
    module.comment("SPI. Its pins change at any time, so each passes two flip-flops.");
    let reset = module.reset();
    let [select, clock, data] = [("cs_n", 2), ("sck", 3), ("mosi", 2)].map(|(pin, length)| {
        let line = module.register(&format!("{pin}_line"), length);
        module.clocked([line.load(reset.select(0, line.shifted_up(&pins[format!("spi_{pin}").as_str()])))]);
        line
    });
    let is_idle = module.wire("is_idle", select.top());
    let is_framed = module.register("is_framed", 1);
    module.note(&is_framed, "low in a frame whose start a reset has cut off");
    let rises = module.wire("sck_rises", clock.bit(1) & !clock.bit(2) & &is_framed & !&is_idle);
    let clears = module.wire("clears", &reset | &is_idle);

    module
        .comment("After a byte's last bit, one cycle commits it, one opens the next, and one fetches that one's data.");
    let [byte_ends, byte_ended, fetches, has_command] =
        ["byte_ends", "byte_ended", "fetches", "has_command"].map(|name| module.register(name, 1));
    let [bits, lane, command, shifter] = [("bits_shifted", 3), ("lane", 2), ("command", 8), ("shifter", 8)]
        .map(|(name, width)| module.register(name, width));
    module.note(&command, "between frames, a read of STATUS, which goes out while the next command comes in");
    let opens = module.wire("opens", &byte_ended | &is_idle);
    let commits = module.wire("commits", &byte_ends & &has_command);
    let shifted = fetches.select(&reply.read_data, shifter.shifted_up(&data.top()));
    module.clocked([
        is_framed.load(!&reset & (&is_framed | &is_idle)),
        when(&clears | &rises, [bits.load(clears.select(0, &bits + 1))]),
        byte_ends.load(!&reset & &rises & bits.all()),
        byte_ended.load(!&reset & &byte_ends),
        fetches.load(!&reset & &opens),
        has_command.load(!&clears & (&has_command | &byte_ends)),
        when(
            &clears | (&byte_ends & !&has_command),
            [command.load(clears.select(Register::Status as usize, &shifter))],
        ),
        when(&clears | &commits, [lane.load(clears.select(0, &lane + 1))]),
        when(&reset | &fetches | &rises, [shifter.load(reset.select(0, shifted))]),
    ]);
    // It moves soon after each rising edge, and not on the falling one, which sampling would see too late.
    module.assign(&pins["spi_miso"], shifter.top());
    let address = command.slice(0, 7);
    Access {
        is_write: command.top(),
        read_address: address.clone(),
        write_address: address,
        is_whole: Expr::truth(true),
        opens,
        commits,
        write_data: shifter,
        lane,
    }
}
