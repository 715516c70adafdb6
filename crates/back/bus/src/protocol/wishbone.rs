//! Wishbone B4, with classic cycles.

use nngen_rtl::{Expr, Module};

use super::Pins;
use crate::registers::{Access, Reply};

pub fn build(module: &mut Module, pins: &Pins, reply: &Reply) -> Access {
    module.comment("Wishbone. The answer comes a cycle after the request, unless the master has withdrawn that.");
    let (reset, is_open) = (module.reset(), module.register("is_open", 1));
    let requests = module.wire("requests", &pins["wb_cyc_i"] & &pins["wb_stb_i"]);
    let opens = module.wire("opens", &requests & !&is_open & &reply.may_open);
    let commits = module.wire("commits", requests & &is_open);
    module.clocked([is_open.load(!reset & &opens)]);
    module.assign(&pins["wb_ack_o"], &commits & !&reply.is_refused);
    module.assign(&pins["wb_err_o"], &commits & &reply.is_refused);
    module.assign(&pins["wb_dat_o"], &reply.read_data);
    Access {
        is_write: pins["wb_we_i"].clone(),
        read_address: pins["wb_adr_i"].clone(),
        write_address: pins["wb_adr_i"].clone(),
        is_whole: pins["wb_sel_i"].all(),
        opens,
        commits,
        write_data: pins["wb_dat_i"].clone(),
        lane: Expr::zeros(1),
    }
}
