//! The RTL of a plan.
//!
//! ```text
//! sequencer -> windows -> memory -> lanes -> requantizer -> outputs
//!                          ^  |       ^        ^    |
//!               intake ----+  +--> caches -----+    |
//!                          +------------------------+
//! ```

mod caches;
mod ice40;
mod intake;
mod lanes;
mod memory;
mod outputs;
mod requantizer;
mod sequencer;
mod stages;
mod windows;

use nngen_design::{Block, Handshake, Image, Ports};

use crate::Plan;
use caches::Filling;
use lanes::Sources;
use requantizer::Requantizer;

impl Plan<'_> {
    /// The ports are the network's, with the interface of the plan's options.
    pub fn build(&self, ports: &Ports) -> Block {
        let (pace, cost) = (self.pace(), self.cost(ports));
        let mut handshake = Handshake::new(ports, pace);
        let arrivals = intake::build(&mut handshake, self, ports);
        let module = &mut handshake.module;
        let control = sequencer::build(module, self, &arrivals.go);
        let taps = windows::build(module, self, &control);
        let port = memory::build(module, self, &control, &arrivals, &taps);
        let filling = Filling::new(module, self, &control, &port.word);
        let header = filling.header(module, &control);
        let sources = Sources { taps: &taps, port: &port, filling: &filling, pad: header["pad"].resize(8).unsigned() };
        let sum = lanes::build(module, self, &control, &sources);
        let requantizer = Requantizer { plan: self, control: &control, filling: &filling, header: &header };
        let results = requantizer.build(module, &sum, &port);
        module.assign(&port.result, &results.result);
        let (outputs, probes) = outputs::build(module, self, &control, &results);

        let module = handshake.finish(&control.done, outputs).described(self.description());
        let image = self.has_load_port().then(|| {
            (Image { bytes: self.image_bytes(), is_preloaded: !self.uses_sprams, shape: self.shape() }, self.image())
        });
        let block = Block::pipeline(module, pace.latency(), cost.cells, self.mhz());
        Block { interval: pace.interval, cost, layers: self.layer_uses(), probes, image, ..block }
    }

    fn description(&self) -> String {
        let (lanes, image, words) = (self.lanes, self.image_bytes(), self.memory_words());
        format!(
            "An engine that the layers take turns on. Each of its {lanes} lanes works for one filter, and makes two products a cycle.\n\
             Its memory has {words} words of {lanes} bytes. The first {image} bytes are the image, in the order in which it is used:\n\
             for each job a header and any tables, and for each group of {lanes} filters their parameters and their weights.\n\
             The activations follow, as signed bytes with channels last."
        )
    }
}
