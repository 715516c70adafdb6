//! AXI4-Lite, with one transaction at a time.

use nngen_rtl::{Expr, Module, when};

use super::Pins;
use crate::registers::{Access, Reply};

pub fn build(module: &mut Module, pins: &Pins, reply: &Reply) -> Access {
    module.comment("AXI4-Lite. A write waits for its address and its data, so neither needs a register here.");
    let [takes_write, takes_read, answers_write, answers_read, last_wrote] =
        ["takes_write", "takes_read", "answers_write", "answers_read", "last_wrote"]
            .map(|name| module.register(name, 1));
    let (reset, wants_read) = (module.reset(), &pins["s_axi_arvalid"]);
    let wants_write = module.wire("wants_write", &pins["s_axi_awvalid"] & &pins["s_axi_wvalid"]);
    let is_write = module.wire("is_write", &wants_write & !(wants_read & &last_wrote));
    module.note(&is_write, "reads and writes that both wait take turns");
    let is_idle = !(&takes_write | &takes_read | &answers_write | &answers_read);
    let opens = module.wire("opens", is_idle & &reply.may_open & (wants_write | wants_read));
    let commits = module.wire("commits", &takes_write | (&answers_read & &pins["s_axi_rready"]));
    module.clocked([
        takes_write.load(!&reset & &opens & &is_write),
        takes_read.load(!&reset & &opens & !&is_write),
        answers_write.load(!&reset & (&takes_write | (&answers_write & !&pins["s_axi_bready"]))),
        answers_read.load(!&reset & (&takes_read | (&answers_read & !&pins["s_axi_rready"]))),
        when(&reset | &opens, [last_wrote.load(!&reset & &is_write)]),
    ]);
    // OKAY is 0, and SLVERR 2.
    let response = Expr::concat([Expr::zeros(1), reply.is_refused.clone()]);
    for (port, value) in [
        ("s_axi_awready", takes_write.clone()),
        ("s_axi_wready", takes_write),
        ("s_axi_arready", takes_read),
        // AXI wants both low for the whole of a reset, its first edge too.
        ("s_axi_bvalid", answers_write & !&reset),
        ("s_axi_rvalid", answers_read & !&reset),
        ("s_axi_bresp", response.clone()),
        ("s_axi_rresp", response),
        ("s_axi_rdata", reply.read_data.clone()),
    ] {
        module.assign(&pins[port], value);
    }
    Access {
        is_write,
        read_address: pins["s_axi_araddr"].clone(),
        write_address: pins["s_axi_awaddr"].clone(),
        is_whole: pins["s_axi_wstrb"].all(),
        opens,
        commits,
        write_data: pins["s_axi_wdata"].clone(),
        lane: Expr::zeros(1),
    }
}
