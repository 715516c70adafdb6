//! A Wishbone master.

use std::ops::ControlFlow::Continue;

use super::master::Master;
use super::registers::{Answer, Request};
use super::wires::{Flow, Wires};

pub struct Wishbone;

/// Drives a request. Without one, all is noise, but for `CYC` and `STB` not being high together.
fn drive(wires: &mut Wires, request: Option<Request>) {
    let (cyc, stb) = if request.is_some() {
        (true, true)
    } else {
        [(false, false), (true, false), (false, true)][wires.rng.usize(..3)]
    };
    wires.request = request;
    wires.drive("wb_cyc_i", cyc);
    wires.drive("wb_stb_i", stb);
    wires.drive_or_noise("wb_we_i", request.map(|request| request.data.is_some().into()));
    wires.drive_or_noise("wb_adr_i", request.map(|request| request.address as u32));
    wires.drive_or_noise("wb_sel_i", request.and_then(|request| request.data.map(|_| request.strobes.into())));
    wires.drive_or_noise("wb_dat_i", request.and_then(|request| request.data));
}

fn unanswered(wires: &mut Wires) -> Flow {
    wires.expect("wb_ack_o", false);
    wires.expect("wb_err_o", false);
    wires.tick_with(|_| ())
}

/// Holds a request up to the cycle before its answer.
fn open(wires: &mut Wires, request: Request) -> Flow<Answer> {
    drive(wires, Some(request));
    while !wires.registers.may_open() {
        unanswered(wires)?;
    }
    let answer = wires.registers.open(request, 0);
    unanswered(wires)?;
    Continue(answer)
}

impl Master for Wishbone {
    fn transfer(&mut self, wires: &mut Wires, requests: &[Request]) -> Flow {
        for &request in requests {
            while wires.hesitates() {
                self.idle(wires, 1)?;
            }
            let answer = open(wires, request)?;
            wires.expect("wb_ack_o", answer.register.is_some());
            wires.expect("wb_err_o", answer.register.is_none());
            if request.data.is_none() {
                wires.expect("wb_dat_o", answer.data);
            }
            wires.tick_with(|registers| registers.commit(request, answer))?;
        }
        Continue(())
    }

    fn abandon(&mut self, wires: &mut Wires, request: Request) -> Flow {
        open(wires, request)?;
        self.idle(wires, 1)
    }

    fn idle(&mut self, wires: &mut Wires, cycles: u64) -> Flow {
        drive(wires, None);
        (0..cycles).try_for_each(|_| unanswered(wires))
    }

    fn reset(&mut self, wires: &mut Wires) -> Flow {
        wires.reset()
    }
}
