//! The two ends of the top module, for each interface.

use itertools::Itertools;
use nngen_design::{Interface, render};
use nngen_spec::{Ref, SignalId};
use serde_json::json;

use super::top::Top;
use super::wires::{Wires, join};
use crate::layer::index_bits;

const INTAKE: &str = include_str!("../../hdl-templates/fold/intake.v.tera");
/// The handshake's longest path on an HX part, in nanoseconds.
const DELAY: f64 = 6.0;

/// The cycles that an interface adds.
pub fn latency(interface: Interface) -> u32 {
    u32::from(interface != Interface::Parallel)
}

/// The wires by which AXI4-Stream results enter and leave their queue.
pub struct Exit {
    stored: String,
    taken: String,
}

impl Top<'_, '_> {
    /// Brings a sample to the first boundary.
    pub(super) fn enter(&mut self) -> Option<Exit> {
        let (manifest, ports) = (self.manifest, &self.manifest.ports);
        let module = self.intake();
        self.pulse = self.wire("sample_start", 1).0;
        let start = self.pulse.clone();
        let plain = [("valid", "in_valid"), ("ready", "in_ready"), ("start", start.as_str())];
        let inputs = self.schedule.spec.inputs().iter().copied().zip(&ports.inputs);
        let mut exit = None;
        let present = match manifest.options.interface {
            Interface::Parallel => {
                self.instance(&module, "intake", &plain);
                let elements = |id| self.schedule.spec.elements(id);
                inputs
                    .flat_map(|(id, port)| self.spread(elements(id), &Wires::named(&port.name, port.bits()), None))
                    .collect()
            }
            Interface::Serial => {
                let (beat, index) =
                    (self.wire("sample_beat", 1).0, self.wire("sample_index", index_bits(ports.input_elements())).0);
                self.instance(&module, "intake", &[&plain[..], &[("beat", &beat), ("index", &index)]].concat());
                self.stream = Some((beat.clone(), Wires::named("in_data", ports.serial_bits())));
                let (mut present, mut first) = (Vec::new(), 0);
                for (id, port) in inputs {
                    present.extend(self.gather(id, first, &beat, &index));
                    first += port.elements;
                }
                present
            }
            Interface::Axis => {
                let Exit { stored, taken } =
                    exit.insert(Exit { stored: self.wire("sample_done", 1).0, taken: self.wire("sample_taken", 1).0 });
                let connections = [
                    ("valid", "s_axis_tvalid"),
                    ("ready", "s_axis_tready"),
                    ("start", &start),
                    ("result_stored", stored),
                    ("result_ready", "m_axis_tready"),
                    ("result_valid", "m_axis_tvalid"),
                    ("result_taken", taken),
                ];
                self.instance(&module, "intake", &connections);
                self.spread(
                    self.schedule.stream(0),
                    &Wires::named("s_axis_tdata", ports.input_bits().next_multiple_of(8)),
                    None,
                )
            }
        };
        self.present = present.into_iter().filter(|(element, _)| self.last_uses.contains_key(element)).collect();
        exit
    }

    fn intake(&mut self) -> String {
        let manifest = self.manifest;
        let (interface, elements) = (manifest.options.interface, manifest.ports.input_elements());
        let rest = manifest.interval as usize - if interface == Interface::Serial { elements } else { 1 };
        let counting = match interface {
            Interface::Parallel => 0,
            Interface::Serial => 4 + 3 * index_bits(elements) / 2,
            Interface::Axis => 4 + 2 * manifest.capacity(),
        };
        self.spend(counting + if rest > 0 { 3 + 3 * index_bits(rest) / 2 } else { 0 });
        self.library.add_path(DELAY);
        let name = self.library.frame.submodule("intake");
        let context = json!({
            "name": name, "interface": interface, "rest": rest, "rest_bits": index_bits(rest),
            "elements": elements, "index_bits": index_bits(elements), "capacity": manifest.capacity(),
        });
        self.library.modules.push(render(INTAKE, &context));
        name
    }

    /// Shifts the beats of one input, which start at `first`, into a register, from the first element that is needed.
    fn gather(&mut self, id: SignalId, first: usize, beat: &str, index: &str) -> Vec<(Ref, Wires)> {
        let (spec, ports) = (self.schedule.spec, &self.manifest.ports);
        let elements =
            spec.elements(id).into_iter().skip_while(|element| !self.last_uses.contains_key(element)).collect_vec();
        if elements.is_empty() {
            return Vec::new();
        }
        let (bits, end) = (self.type_of(id).bits() as usize, first + spec.signal(id).len());
        let (name, gathered) =
            self.declare("reg", &format!("{}_gathered", spec.signal(id).name), bits * elements.len());
        // Earlier beats are shifted out again, so only later ones need keeping away.
        let is_last = end == ports.input_elements();
        let limit = if is_last {
            String::new()
        } else {
            format!(" && {index} < {}'d{end}", index_bits(ports.input_elements()))
        };
        let shifted = join([
            gathered.slice(bits, gathered.bits - bits),
            Wires::named("in_data", ports.serial_bits()).slice(0, bits),
        ]);
        self.line(format!("always @(posedge clk) if ({beat}{limit}) {name} <= {shifted};"));
        self.spend(gathered.bits + if is_last { 0 } else { index_bits(ports.input_elements()) });
        self.spread(elements, &gathered, None)
    }

    /// Takes the results from the last boundary to the ports.
    pub(super) fn leave(&mut self, exit: Option<Exit>) {
        let (spec, ports, done) = (self.schedule.spec, &self.manifest.ports, self.pulse.clone());
        let wires =
            |&id: &SignalId| spec.elements(id).iter().map(|element| self.present[element].clone()).collect_vec();
        let outputs = spec.outputs.iter().map(wires).collect_vec();
        let Some(Exit { stored, taken }) = exit else {
            self.line(format!("assign out_valid = {done};"));
            ports
                .outputs
                .iter()
                .zip(outputs)
                .for_each(|(port, wires)| self.line(format!("assign {} = {};", port.name, join(wires))));
            return;
        };
        let bits = ports.output_bits();
        let module = self.library.queue("results", "the results that wait for m_axis", self.manifest.capacity(), bits);
        let (name, oldest) = self.wire("oldest_result", bits);
        self.line(format!("assign {stored} = {done};"));
        self.instance(
            &module,
            "results",
            &[("push", &stored), ("newest", &join(outputs.concat())), ("pop", &taken), ("oldest", &name)],
        );
        self.line(format!("assign m_axis_tdata = {};", join(oldest.resized(bits.next_multiple_of(8)))));
    }
}
