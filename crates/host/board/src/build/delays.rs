//! Times a routed Gowin design from the delays that nextpnr writes as SDF.
//!
//! After placing, nextpnr passes some flip-flops' inputs through a new LUT. It has no delay for those LUTs, and so its
//! own report leaves out every path that ends there.

use std::collections::HashMap;

/// What nextpnr's names of those LUTs have in them.
const PASS_THROUGH: &str = "_passthrough_lut";

/// Pins are named `cell/port`, and delays are in picoseconds.
#[derive(Default)]
struct Delays {
    /// For each pin, those that drive it.
    arcs: HashMap<String, Vec<(String, i64)>>,
    /// A pin that a clock samples, that clock's pin, and the setup time.
    checks: Vec<(String, String, i64)>,
    /// When each pin settles after the clock's edge, if the clock reaches it.
    arrivals: HashMap<String, Option<i64>>,
}

/// The clock that the slowest path between flip-flops allows, if there is such a path.
pub fn fastest_mhz(sdf: &str) -> Option<f64> {
    let mut delays = Delays::read(sdf);
    let checks = std::mem::take(&mut delays.checks);
    for (_, clock, _) in &checks {
        let wire = delays.arcs.get(clock).and_then(|arcs| arcs.first()).map_or(0, |&(_, delay)| delay);
        delays.arrivals.insert(clock.clone(), Some(wire));
    }
    let period =
        |(pin, clock, setup): &(String, String, i64)| Some(delays.arrival(pin)? + setup - delays.arrival(clock)?);
    checks.iter().filter_map(period).max().map(|period| 1e6 / period.max(1) as f64)
}

impl Delays {
    fn read(sdf: &str) -> Self {
        let (mut delays, mut cell) = (Self::default(), "");
        let (mut pass_throughs, mut through_lut) = (Vec::new(), 0);
        for line in sdf.lines() {
            let words: Vec<&str> = line.split_whitespace().map(|word| word.trim_matches(['(', ')'])).collect();
            // The greatest of `least:typical:greatest`.
            let time = |triple: &str| triple.rsplit(':').next().and_then(|time| time.parse().ok()).unwrap_or(0);
            match words[..] {
                ["INSTANCE", name] => {
                    cell = name;
                    pass_throughs.extend(name.contains(PASS_THROUGH).then_some(name));
                }
                ["INTERCONNECT", from, to, rise, ..] => delays.connect(from.into(), to.into(), time(rise)),
                ["IOPATH", from, to, rise, ..] => {
                    through_lut = if (from, to) == ("I3", "F") { time(rise) } else { through_lut };
                    delays.connect(format!("{cell}/{from}"), format!("{cell}/{to}"), time(rise));
                }
                ["SETUPHOLD", _, pin, _, clock, setup, ..] => {
                    delays.checks.push((format!("{cell}/{pin}"), format!("{cell}/{clock}"), time(setup)));
                }
                _ => {}
            }
        }
        for lut in pass_throughs {
            delays.connect(format!("{lut}/I3"), format!("{lut}/F"), through_lut);
        }
        delays
    }

    fn connect(&mut self, from: String, to: String, delay: i64) {
        self.arcs.entry(to).or_default().push((from, delay));
    }

    fn arrival(&mut self, pin: &str) -> Option<i64> {
        if let Some(&known) = self.arrivals.get(pin) {
            return known;
        }
        let arcs = self.arcs.remove(pin).unwrap_or_default();
        let latest = arcs.iter().filter_map(|(from, delay)| Some(self.arrival(from)? + delay)).max();
        self.arrivals.insert(pin.to_owned(), latest);
        latest
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_through_a_lut_without_delays_is_timed() {
        let flip_flop = |name| {
            format!(
                "(INSTANCE {name})\n(IOPATH CLK Q (1:1:200) (1:1:200))\n(SETUPHOLD (posedge D) (posedge CLK) (50:50:50) (9:9:9))\n"
            )
        };
        let wires = [
            ("pad/O", "a/CLK", 1000),
            ("pad/O", "b/CLK", 1100),
            ("button/O", "a/D", 90_000),
            ("a/Q", "lut/I3", 700),
            ("lut/F", r"b_passthrough_lut\$/I3", 550),
            (r"b_passthrough_lut\$/F", "b/D", 0),
        ];
        let wires = wires.map(|(from, to, delay)| format!("(INTERCONNECT {from} {to} (0:0:{delay}) (0:0:{delay}))\n"));
        let luts = "(INSTANCE b_passthrough_lut\\$)\n(INSTANCE lut)\n(IOPATH I3 F (1:1:300) (1:1:300))\n";
        let sdf = wires.concat() + luts + &flip_flop("a") + &flip_flop("b");
        assert_eq!(fastest_mhz(&sdf), Some(500.0), "200 + 700 + 300 + 550 + 300 + 50, less 100 of skew");
        assert_eq!(fastest_mhz(luts), None);
    }
}
