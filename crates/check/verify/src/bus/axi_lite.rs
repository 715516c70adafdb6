//! An AXI4-Lite master, whose five channels each hesitate by themselves.

use std::ops::ControlFlow::Continue;

use nngen_design::Register;

use super::master::Master;
use super::registers::{Answer, Request};
use super::wires::{Flow, Wires};

#[derive(Default)]
pub struct AxiLite {
    /// Of a read and a write that both wait, the kind that did not go last is served.
    last_wrote: bool,
}

#[derive(Clone, Copy)]
enum Slave {
    Idle,
    /// The cycle in which it is ready for a request.
    Takes(Request, Answer),
    Answers(Request, Answer),
}

/// The requests that the slave has yet to take, and which of their channels are valid.
#[derive(Default)]
struct Offers {
    write: Option<Request>,
    read: Option<Request>,
    aw: bool,
    w: bool,
    ar: bool,
}

impl Offers {
    fn drive(&self, wires: &mut Wires) {
        let (address, data) = (self.write.filter(|_| self.aw), self.write.filter(|_| self.w));
        wires.drive("s_axi_awvalid", self.aw);
        wires.drive("s_axi_wvalid", self.w);
        wires.drive("s_axi_arvalid", self.ar);
        wires.drive_or_noise("s_axi_awaddr", address.map(|request| request.address as u32));
        wires.drive_or_noise("s_axi_wdata", data.and_then(|request| request.data));
        wires.drive_or_noise("s_axi_wstrb", data.map(|request| request.strobes.into()));
        wires.drive_or_noise("s_axi_araddr", self.read.filter(|_| self.ar).map(|request| request.address as u32));
    }
}

impl Slave {
    fn expect(self, wires: &mut Wires) {
        let (takes, answers) = match self {
            Slave::Idle => (None, None),
            Slave::Takes(request, _) => (Some(request.data.is_some()), None),
            Slave::Answers(request, answer) => {
                let response: u32 = if answer.register.is_some() { 0b00 } else { 0b10 };
                wires.expect(if request.data.is_some() { "s_axi_bresp" } else { "s_axi_rresp" }, response);
                if request.data.is_none() {
                    wires.expect("s_axi_rdata", answer.data);
                }
                (None, Some(request.data.is_some()))
            }
        };
        wires.expect("s_axi_awready", takes == Some(true));
        wires.expect("s_axi_wready", takes == Some(true));
        wires.expect("s_axi_arready", takes == Some(false));
        wires.expect("s_axi_bvalid", answers == Some(true));
        wires.expect("s_axi_rvalid", answers == Some(false));
    }
}

impl AxiLite {
    /// Runs until both requests are answered.
    fn serve(&mut self, wires: &mut Wires, mut offers: Offers) -> Flow {
        let mut slave = Slave::Idle;
        while offers.write.is_some() || offers.read.is_some() || !matches!(slave, Slave::Idle) {
            offers.aw |= offers.write.is_some() && !wires.hesitates();
            offers.w |= offers.write.is_some() && !wires.hesitates();
            offers.ar |= offers.read.is_some() && !wires.hesitates();
            offers.drive(wires);
            let (bready, rready) = (!wires.hesitates(), !wires.hesitates());
            wires.drive("s_axi_bready", bready);
            wires.drive("s_axi_rready", rready);
            slave.expect(wires);

            let mut commits = None;
            slave = match slave {
                Slave::Idle => {
                    let (write, read) =
                        (offers.write.filter(|_| offers.aw && offers.w), offers.read.filter(|_| offers.ar));
                    wires.request = if self.last_wrote { read.or(write) } else { write.or(read) };
                    wires.request.filter(|_| wires.registers.may_open()).map_or(Slave::Idle, |request| {
                        self.last_wrote = request.data.is_some();
                        Slave::Takes(request, wires.registers.open(request, 0))
                    })
                }
                Slave::Takes(request, answer) => {
                    match request.data {
                        Some(_) => {
                            (offers.write, offers.aw, offers.w, commits) = (None, false, false, Some((request, answer)))
                        }
                        None => (offers.read, offers.ar) = (None, false),
                    }
                    Slave::Answers(request, answer)
                }
                Slave::Answers(request, _) if request.data.is_some() && bready => Slave::Idle,
                Slave::Answers(request, answer) if request.data.is_none() && rready => {
                    commits = Some((request, answer));
                    Slave::Idle
                }
                waiting @ Slave::Answers(..) => waiting,
            };
            wires.tick_with(|registers| {
                commits.into_iter().for_each(|(request, answer)| registers.commit(request, answer))
            })?;
        }
        Continue(())
    }
}

impl Master for AxiLite {
    fn transfer(&mut self, wires: &mut Wires, requests: &[Request]) -> Flow {
        for &request in requests {
            // At times a request of the other kind competes, which leaves the sample and the result alone.
            let competes = wires.rng.u8(..8) == 0;
            let (write, read) = match request.data {
                Some(_) => (Some(request), competes.then(|| Request::read(Register::Status))),
                None => (competes.then(|| Request::write(Register::Identity, 0)), Some(request)),
            };
            self.serve(wires, Offers { write, read, ..Offers::default() })?;
        }
        Continue(())
    }

    /// Only a reset ends a transaction early.
    fn abandon(&mut self, _: &mut Wires, _: Request) -> Flow {
        Continue(())
    }

    fn idle(&mut self, wires: &mut Wires, cycles: u64) -> Flow {
        wires.request = None;
        Offers::default().drive(wires);
        (0..cycles).try_for_each(|_| {
            Slave::Idle.expect(wires);
            wires.tick_with(|_| ())
        })
    }

    fn reset(&mut self, wires: &mut Wires) -> Flow {
        self.last_wrote = false;
        wires.expect("s_axi_bvalid", false);
        wires.expect("s_axi_rvalid", false);
        wires.reset()
    }
}
