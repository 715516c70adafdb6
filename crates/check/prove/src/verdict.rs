//! What comes of a proof, in words and as data.

use std::fmt::{self, Display, Formatter};

use itertools::Itertools;
use nngen_spec::counted;
use serde::{Serialize, Serializer};

#[derive(Clone, Debug, Serialize)]
#[serde(tag = "verdict", rename_all = "kebab-case")]
pub enum Verdict {
    Proved(Proof),
    Refuted(Counterexample),
    NotProved(Gap),
}

#[derive(Clone, Debug, Serialize)]
pub struct Proof {
    pub module: String,
    pub input_bits: usize,
    pub latency: u32,
    pub state_bits: usize,
    /// The Verilog's logic, in two-way selectors.
    pub gates: usize,
    pub adders: usize,
}

/// Inputs on which the Verilog, as Yosys reads it, differs from the software reference.
#[derive(Clone, Debug, Serialize)]
pub struct Counterexample {
    /// With a clock these are cycles 1, 2, ... after a reset, and later ones are idle with zeros on the inputs.
    pub cycles: Vec<ShownCycle>,
    /// When the port is wrong, if there is a clock.
    pub cycle: Option<usize>,
    pub port: String,
    /// Numbers are in decimal, as text: they can have any length.
    pub found: String,
    pub expected: String,
}

#[derive(Clone, Debug, Serialize)]
pub struct ShownCycle {
    pub rst: bool,
    pub in_valid: bool,
    /// The elements of each input.
    #[serde(serialize_with = "as_map")]
    pub inputs: Vec<(String, Vec<String>)>,
}

/// The part at which the proof stopped.
#[derive(Clone, Debug, Serialize)]
pub struct Gap {
    pub part: String,
    pub reason: String,
}

fn as_map<S: Serializer>(pairs: &[(String, Vec<String>)], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(pairs.iter().map(|(name, values)| (name, values)))
}

impl Display for Verdict {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            Verdict::Proved(proof) => proof.fmt(f),
            Verdict::Refuted(counterexample) => counterexample.fmt(f),
            Verdict::NotProved(Gap { part, reason }) => write!(f, "not proved: {part}: {reason}"),
        }
    }
}

impl Display for Proof {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let sequences = if self.latency > 0 { ", in every sequence with gaps and resets" } else { "" };
        writeln!(f, "proved: {} equals its spec on all 2^{} inputs{sequences}", self.module, self.input_bits)?;
        write!(f, "checked {} and {}", counted(self.gates, "gate"), counted(self.adders, "adder"))?;
        if self.latency > 0 {
            write!(f, ", at latency {} with {} of state", self.latency, counted(self.state_bits, "bit"))?;
        }
        Ok(())
    }
}

impl Display for Counterexample {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let when = self.cycle.map_or(String::new(), |cycle| format!(" in cycle {cycle} after a reset"));
        write!(f, "counterexample: {} is {}{when}, and the spec says {}", self.port, self.found, self.expected)?;
        for (number, cycle) in (1..).zip(&self.cycles) {
            let flags = [("rst", cycle.rst), ("in_valid", cycle.in_valid)]
                .map(|(name, is)| format!("{name} = {}", u8::from(is)));
            let inputs = cycle.inputs.iter().map(|(name, values)| match &values[..] {
                [value] => format!("{name} = {value}"),
                values => format!("{name} = [{}]", values.join(", ")),
            });
            match self.cycle {
                Some(_) => write!(f, "\n  cycle {number}: {}", flags.into_iter().chain(inputs).join(", "))?,
                None => write!(f, "\n  {}", inputs.format(", "))?,
            }
        }
        if self.cycle.is_some_and(|cycle| cycle > self.cycles.len()) {
            write!(f, "\n  from cycle {} on, all inputs are low", self.cycles.len() + 1)?;
        }
        Ok(())
    }
}
