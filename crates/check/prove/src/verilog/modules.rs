//! Runs Yosys, which only parses, and lowers each module to single-bit gates. Nothing is optimised.

use std::collections::BTreeMap;

use nngen_tools::{Scratch, Tool};
use serde::Deserialize;

use crate::Error;

/// `insbuf` makes a cell of every assignment, so that a wire with two drivers shows. Attributes are half the JSON.
const SCRIPT: &str = "read_verilog -noopt design.v; hierarchy -check; proc -norom -noopt; insbuf; techmap; \
                      setattr -unset src; write_json design.json";

#[derive(Deserialize)]
pub struct Modules {
    pub modules: BTreeMap<String, Module>,
}

#[derive(Deserialize)]
pub struct Module {
    pub ports: BTreeMap<String, Port>,
    pub cells: BTreeMap<String, Cell>,
    pub netnames: BTreeMap<String, Net>,
}

#[derive(Deserialize)]
pub struct Port {
    pub direction: Direction,
    pub bits: Vec<Bit>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Direction {
    Input,
    Output,
    Inout,
}

#[derive(Deserialize)]
pub struct Cell {
    #[serde(rename = "type")]
    pub kind: String,
    pub connections: BTreeMap<String, Vec<Bit>>,
}

#[derive(Deserialize)]
pub struct Net {
    pub bits: Vec<Bit>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Deserialize)]
#[serde(untagged)]
pub enum Bit {
    Wire(u64),
    /// `0`, `1`, `x` or `z`.
    Constant(char),
}

impl Modules {
    pub fn read(verilog: &str) -> Result<Self, Error> {
        let scratch = Scratch::new()?;
        scratch.write("design.v", verilog)?;
        Tool::YOSYS.job()?.args(["-q", "-p", SCRIPT]).inside(scratch.path()).run()?;
        Ok(serde_json::from_slice(&scratch.read("design.json")?)?)
    }
}
