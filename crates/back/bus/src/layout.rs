//! What a bus must hold for a core, and what that costs.

use nngen_design::{Bus, Interface, Ports, RegisterMap};
use nngen_rtl::index_bits;
use nngen_target::Cost;

/// A bus, and the core that it is for.
#[derive(Clone, Copy, Debug)]
pub struct Layout<'a> {
    pub map: RegisterMap,
    pub ports: &'a Ports,
    /// The core's: parallel, or serial if [`suits_serial`].
    pub interface: Interface,
    /// Whether some samples give no result.
    pub skips_results: bool,
}

/// Whether words can be cut into the beats of a serial core by shifting alone, and there is more than one word to hold.
pub fn suits_serial(bus: Bus, ports: &Ports) -> bool {
    let is_even = ports.inputs.iter().all(|port| port.element_bits as usize == ports.serial_bits());
    is_even && ports.input_bits() > bus.word_bits()
}

impl Layout<'_> {
    /// The flip-flops that hold the sample, or a word of it, and the result.
    fn data_bits(self) -> usize {
        let Self { map, ports, .. } = self;
        ports.output_bits()
            + match self.interface {
                Interface::Serial => map.bus.word_bits() + ports.serial_bits() - map.step_bits(ports),
                Interface::Parallel | Interface::Axis => ports.input_bits(),
            }
    }

    /// About what it adds to a core of this latency.
    pub fn cost(self, latency: u32) -> Cost {
        let fixed = match self.map.bus {
            Bus::Spi => 78,
            Bus::Wishbone => 45,
            Bus::AxiLite => 62,
        };
        let read_bits = self.ports.output_bits().min(self.map.bus.word_bits());
        let counter = |count: usize| if count > 1 { Cost::counter(index_bits(count)) } else { Cost::default() };
        let timer = counter(if self.skips_results { latency as usize } else { 0 });
        let gearbox = Cost::cells(if self.interface == Interface::Serial { 12 } else { 0 });
        Cost::cells(fixed + read_bits + self.data_bits())
            + counter(self.map.input_words)
            + counter(self.map.output_words)
            + timer
            + gearbox
    }
}
