//! A simulated board at the far end of a serial line.

mod bridge;
mod cable;
mod fault;
mod model;
mod routed;
#[cfg(test)]
mod tests;

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::thread::JoinHandle;
use std::time::Duration;

use nngen_link::{Line, Port};

use crate::Error;
use bridge::Bridge;
pub use fault::Fault;
use model::Fpga;
pub use model::Model;

const BATCH_CYCLES: usize = 4096;
const IDLE_POLL: Duration = Duration::from_millis(5);

pub struct Simulation {
    shared: Arc<Shared>,
    thread: Option<JoinHandle<io::Result<()>>>,
}

#[derive(Default)]
struct Shared {
    /// The board's time: that of its cycles, and the wall's while it has nothing to do.
    nanoseconds: AtomicU64,
    stop: AtomicBool,
}

impl Simulation {
    /// A board, and a line to it whose time-outs run on the board's time.
    pub fn start(model: &Model, faults: &[Fault]) -> Result<(Self, Line), Error> {
        let [board, host] = cable::ends();
        let simulation = Self::behind(Box::new(board), model, faults)?;
        let shared = simulation.shared.clone();
        let clock = Box::new(move || Duration::from_nanos(shared.nanoseconds.load(Relaxed)));
        Ok((simulation, Line::over(Box::new(host), "(simulated)".as_ref(), clock)))
    }

    /// A board at this end of a cable.
    pub fn behind(cable: Box<dyn Port>, model: &Model, faults: &[Fault]) -> Result<Self, Error> {
        let shared = Arc::<Shared>::default();
        let bridge = Bridge::new(model.mhz, faults);
        let bench =
            Bench { fpga: model.power_on(faults)?, bridge, cable, model: model.clone(), shared: shared.clone() };
        Ok(Self { shared, thread: Some(std::thread::spawn(move || bench.run())) })
    }

    /// Ends the simulation, and tells whether the simulator had failed.
    pub fn stop(&mut self) -> Result<(), Error> {
        self.shared.stop.store(true, Relaxed);
        Ok(self.thread.take().map_or(Ok(()), |thread| thread.join().expect("the bench does not panic"))?)
    }
}

impl Drop for Simulation {
    fn drop(&mut self) {
        let _ = self.stop();
    }
}

struct Bench {
    fpga: Fpga,
    bridge: Bridge,
    cable: Box<dyn Port>,
    model: Model,
    shared: Arc<Shared>,
}

impl Bench {
    fn run(mut self) -> io::Result<()> {
        let mut cycles = vec![0; BATCH_CYCLES];
        let mut quiet_cycles = 0;
        while !self.shared.stop.load(Relaxed) && !self.bridge.is_unplugged() {
            let is_idle = quiet_cycles > self.model.longest_silence && self.bridge.is_idle();
            self.fetch(if is_idle { IDLE_POLL } else { Duration::ZERO })?;
            if is_idle && self.bridge.is_idle() {
                self.pass(IDLE_POLL);
                continue;
            }
            let was_sending = !self.bridge.is_idle();
            cycles.fill_with(|| self.bridge.drive());
            self.fpga.play(&mut cycles)?;
            let bytes: Vec<u8> = cycles.iter().filter_map(|&level| self.bridge.listen(level != 0)).collect();
            // As on a real bridge, bytes that nobody reads are lost.
            let _ = self.cable.write(&bytes);
            quiet_cycles = if was_sending || cycles.contains(&0) { 0 } else { quiet_cycles + BATCH_CYCLES as u64 };
            self.pass(Duration::from_secs_f64(BATCH_CYCLES as f64 / (self.model.mhz * 1e6)));
        }
        Ok(())
    }

    /// Takes the host's bytes, and the rate to which it has set the port.
    fn fetch(&mut self, wait: Duration) -> io::Result<()> {
        let mut bytes = [0; 256];
        if self.bridge.backlog() < bytes.len()
            && let Some(count) = self.cable.read(&mut bytes, wait)?
        {
            self.bridge.accept(&bytes[..count], self.cable.baud()?);
            self.shared.stop.fetch_or(count == 0, Relaxed);
        }
        Ok(())
    }

    fn pass(&self, time: Duration) {
        self.shared.nanoseconds.fetch_add(time.as_nanos() as u64, Relaxed);
    }
}
