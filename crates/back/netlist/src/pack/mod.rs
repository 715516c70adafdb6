//! Turns scheduled logic into a family's cells.

mod ice40;
mod joints;
mod lut6;
mod mux_chain;
mod usage;

use nngen_target::Vendor;

use crate::{Netlist, Schedule};

pub fn pack(schedule: &Schedule) -> Netlist {
    match schedule.logic().vendor() {
        Vendor::Ice40 => ice40::pack(schedule),
        Vendor::Ecp5 | Vendor::Gowin => {
            let (joints, delay) = joints::join(schedule);
            Netlist { joints, delay, ..mux_chain::pack(schedule) }.counted()
        }
        Vendor::Xilinx => lut6::pack(mux_chain::pack(schedule)).counted(),
    }
}
