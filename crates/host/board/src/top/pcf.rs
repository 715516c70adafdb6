//! The user's pin constraints, checked against the design before any tool runs.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use nngen_design::{Interface, Port, Ports};

use super::constraints::{Placement, set_io};
use crate::{Board, Error, Pin};

#[derive(Clone, Debug, Default)]
pub struct Pcf {
    path: PathBuf,
    assignments: Vec<Assignment>,
}

#[derive(Clone, Debug)]
struct Assignment {
    line: usize,
    placement: Placement,
    /// A file for a whole board names ports that a design need not have.
    is_optional: bool,
}

pub struct Bound {
    /// Of the ports that the design has, but for its clock.
    pub placements: Vec<Placement>,
    /// The control ports that have a pin.
    pub controls: Vec<&'static str>,
}

impl Pcf {
    pub fn load(path: &Path) -> Result<Self, Error> {
        Self::parse(&std::fs::read_to_string(path).map_err(nngen_tools::Error::io("read", path))?, path)
    }

    pub fn parse(text: &str, path: &Path) -> Result<Self, Error> {
        let mut pcf = Self { path: path.into(), assignments: Vec::new() };
        for (line, text) in (1..).zip(text.trim_start_matches('\u{feff}').lines().flat_map(|line| line.split('\r'))) {
            let words: Vec<&str> = text.split('#').next().unwrap_or_default().split_whitespace().collect();
            match words.as_slice() {
                // The clock is the board's.
                [] | ["set_frequency", _, _] => {}
                words => pcf.assignments.push(assignment(line, words).ok_or_else(|| {
                    pcf.error(line, format!("cannot read `{}`; write `set_io [-pullup yes] PORT PIN`", text.trim()))
                })?),
            }
        }
        Ok(pcf)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Whether a pin is given to a port that only a clocked design has.
    pub(super) fn names_a_control(&self) -> bool {
        self.assignments.iter().any(|given| !given.is_optional && control(&given.placement.port).is_some())
    }

    pub(super) fn bind(&self, board: &Board, ports: &Ports, clocked: bool) -> Result<Bound, Error> {
        let wires: Vec<String> = ports.inputs.iter().chain(&ports.outputs).flat_map(wires).collect();
        let known: HashSet<&str> = wires.iter().map(String::as_str).collect();
        let mut bound = Bound { placements: Vec::new(), controls: Vec::new() };
        let mut placed = HashSet::new();
        let mut owners: HashMap<&Pin, &str> = board.high.iter().map(|pin| (pin, "the board's own use")).collect();
        owners.insert(&board.clock.pin, "the board's clock");
        for Assignment { line, placement: placement @ Placement { port, pin, .. }, is_optional } in &self.assignments {
            let refuse = |problem| Err(self.error(*line, problem));
            let port = port.strip_suffix("[0]").filter(|scalar| known.contains(scalar)).unwrap_or(port);
            match control(port).filter(|_| clocked) {
                Some("clk") if *pin == board.clock.pin => continue,
                Some("clk") => return refuse(format!("the clock of {} is on pin {}", board.name, board.clock.pin)),
                Some(control) => bound.controls.push(control),
                None if known.contains(port) => {}
                None if *is_optional => continue,
                None => return refuse(format!("the design has no port `{port}`; it has {}", some_of(&wires))),
            }
            if !placed.insert(port) {
                return refuse(format!("`{port}` has a pin already"));
            }
            if let Some(owner) = owners.insert(pin, port) {
                return refuse(format!("pin {pin} is taken already, by {owner}"));
            }
            bound.placements.push(Placement { port: port.into(), ..placement.clone() });
        }
        let missing: Vec<String> = wires.iter().filter(|wire| !placed.contains(wire.as_str())).cloned().collect();
        if missing.is_empty() {
            return Ok(bound);
        }
        let advice = "add `set_io PORT PIN` for each, or leave out --pins to use the serial line";
        let problem = format!("no pin is given for {}; {advice}", some_of(&missing));
        Err(Error::Pins { place: self.path.display().to_string(), problem })
    }

    fn error(&self, line: usize, problem: String) -> Error {
        Error::Pins { place: format!("{}:{line}", self.path.display()), problem }
    }
}

fn assignment(line: usize, words: &[&str]) -> Option<Assignment> {
    let (mut is_pulled_up, mut resistor, mut is_optional) = (false, None, false);
    let mut words = words.strip_prefix(&["set_io"])?;
    loop {
        words = match words {
            ["-nowarn" | "--warn-no-port", rest @ ..] => {
                is_optional = true;
                rest
            }
            ["-pullup", value @ ("yes" | "no" | "1" | "0"), rest @ ..] => {
                is_pulled_up = ["yes", "1"].contains(value);
                rest
            }
            ["-pullup_resistor", value @ ("3P3K" | "6P8K" | "10K" | "100K"), rest @ ..] => {
                resistor = Some(value.to_string());
                rest
            }
            [port, pin] => {
                let placement = Placement { is_pulled_up, resistor, ..set_io(port, &Pin::new(pin)?) };
                return Some(Assignment { line, placement, is_optional });
            }
            _ => return None,
        }
    }
}

fn control(port: &str) -> Option<&'static str> {
    Interface::Parallel.control_ports().iter().copied().find(|&control| control == port)
}

fn wires(port: &Port) -> impl Iterator<Item = String> {
    (0..port.elements).flat_map(move |element| (0..port.element_bits).map(move |bit| port.bit(element, bit)))
}

fn some_of(names: &[String]) -> String {
    nngen_spec::listed(names.iter().cloned(), ", ", 8)
}

#[cfg(test)]
mod tests {
    use super::*;

    const CLEAN: &str = "set_io x[0] 20\nset_io -pullup yes x[1] 19\nset_io y 26\n";

    fn bind(text: &str) -> Result<String, Error> {
        let spec = "outputs = ['y']\ninputs.x = 'u2'\nneurons.y = { kind = 'tlu', inputs = ['x'], weights = [-1] }";
        let ports = Ports::of(&nngen_spec::parse(spec, "t.toml").unwrap());
        let board = Board::find("icebreaker").unwrap();
        let bound = Pcf::parse(text, "my.pcf".as_ref())?.bind(&board, &ports, true)?;
        Ok(crate::top::constraints::constraints(&board, None, &bound.placements))
    }

    #[test]
    fn a_whole_boards_file_from_windows_gives_the_same_pins() {
        let saved = "\u{feff}# Pins\r\nset_frequency clk 12\r\nset_io clk 35\r\nset_io -nowarn LED 11\r\n\r\n\
                     set_io\tx[0]  20 # left\r\nset_io -nowarn -pullup yes x[1] 19\r\nset_io y[0] 26";
        assert_eq!(bind(saved).unwrap(), CLEAN);
        assert_eq!(bind(&saved.replace('\n', "")).unwrap(), CLEAN);
    }

    #[test]
    fn mistakes_are_named() {
        for (from, to, message) in [
            ("y 26", "z 26", "my.pcf:3: the design has no port `z`; it has x[0], x[1], y"),
            ("y 26", "y 20", "my.pcf:3: pin 20 is taken already, by x[0]"),
            ("y 26", "y 35", "my.pcf:3: pin 35 is taken already, by the board's clock"),
            ("y 26", "x[0] 26", "my.pcf:3: `x[0]` has a pin already"),
            ("y 26", "clk 26", "my.pcf:3: the clock of icebreaker is on pin 35"),
            ("y 26", "y = 26", "my.pcf:3: cannot read `set_io y = 26`"),
            ("set_io y 26", "", "my.pcf: no pin is given for y;"),
        ] {
            let error = bind(&CLEAN.replace(from, to)).unwrap_err().to_string();
            assert!(error.starts_with(message), "{error}");
        }
    }
}
