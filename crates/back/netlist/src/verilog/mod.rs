//! A netlist as portable Verilog that Yosys and nextpnr turn into exactly its cells.

mod expression;

use std::collections::BTreeMap;
use std::fmt::Write;

use itertools::Itertools;
use nngen_design::{Contents, Control, Frame, render};
use rustc_hash::FxHashMap;
use serde_json::json;

use self::expression::expression;
use crate::table::{self, Table, VARIABLES};
use crate::{Cell, Kind, Net, Netlist, Wire};

const MODULES: &str = include_str!("../../hdl-templates/cells.v.tera");
const NAMES_PER_LINE: usize = 12;

/// What the netlist's parts are called outside it.
pub struct Labels {
    /// The Verilog for each input.
    pub inputs: FxHashMap<Net, String>,
    /// The Verilog for each output.
    pub outputs: Vec<String>,
    /// A comment for each section.
    pub sections: Vec<String>,
    /// The wire of net 7 is this and `7`.
    pub prefix: String,
    pub summary: String,
}

pub fn emit(netlist: &Netlist, labels: &Labels, mut frame: Frame) -> String {
    let mut emitter = Emitter { labels, frame: &mut frame, barrier: None, carry: None, luts: BTreeMap::new() };
    let body = emitter.body(netlist).expect("a string takes any text");
    let luts = emitter.luts.iter().map(|(&table, name)| json!({"name": name, "expression": through_adder(table)}));
    let modules = match (&emitter.barrier, &emitter.carry) {
        (None, None) => String::new(),
        (barrier, carry) => render(MODULES, &json!({"barrier": barrier, "carry": carry, "luts": luts.collect_vec()})),
    };
    let control = match netlist.latency {
        0 => Control::Combinational,
        latency => Control::Pipeline { latency },
    };
    frame.render(control, Contents { summary: &labels.summary, modules: &modules, body: &body })
}

struct Emitter<'a, 'f> {
    labels: &'a Labels,
    frame: &'a mut Frame<'f>,
    // The modules that the body uses.
    barrier: Option<String>,
    carry: Option<String>,
    luts: BTreeMap<Table, String>,
}

impl Emitter<'_, '_> {
    fn body(&mut self, netlist: &Netlist) -> Result<String, std::fmt::Error> {
        let mut text = String::new();
        let is_register = |cell: &&Cell| matches!(cell.kind, Kind::Register(_) | Kind::State { .. });
        let (registers, wires): (Vec<&Cell>, Vec<&Cell>) = netlist.cells.iter().partition(is_register);
        for (keyword, cells) in [("wire", wires), ("reg", registers)] {
            for line in cells.chunks(NAMES_PER_LINE) {
                writeln!(text, "    {keyword} {};", line.iter().map(|cell| self.name(cell.output)).join(", "))?;
            }
        }
        let cells = netlist.cells.iter().sorted_by_key(|cell| cell.section);
        for (section, cells) in &cells.chunk_by(|cell| cell.section) {
            writeln!(text, "\n    // {}", self.labels.sections[section as usize])?;
            let (registers, logic): (Vec<&Cell>, Vec<&Cell>) = cells.partition(is_register);
            logic.iter().try_for_each(|cell| writeln!(text, "    {};", self.statement(cell)))?;
            if !registers.is_empty() {
                writeln!(text, "    always @(posedge clk) begin")?;
                registers.iter().try_for_each(|cell| writeln!(text, "        {};", self.statement(cell)))?;
                writeln!(text, "    end")?;
            }
        }
        writeln!(text)?;
        for (port, &wire) in self.labels.outputs.iter().zip(&netlist.outputs) {
            writeln!(text, "    assign {port} = {};", self.name(wire))?;
        }
        Ok(text)
    }

    fn statement(&mut self, cell: &Cell) -> String {
        let output = self.name(cell.output);
        let instance = |module: &str, inputs: String| format!("{module} {output}_i ({output}, {inputs})");
        let list = |wires: &[Wire]| wires.iter().map(|&wire| self.name(wire)).join(", ");
        match cell.kind {
            Kind::Lut { inputs, table } => {
                let function = expression(table, &inputs.map(|wire| self.name(wire)).each_ref().map(String::as_str));
                instance(self.barrier.get_or_insert_with(|| self.frame.submodule("cut")), function)
            }
            Kind::ChainLut { inputs, table } => {
                let inputs = list(&inputs);
                instance(
                    self.luts.entry(table).or_insert_with(|| self.frame.submodule(&format!("lut_{table:04x}"))),
                    inputs,
                )
            }
            Kind::Carry(inputs) => {
                let inputs = list(&inputs);
                instance(self.carry.get_or_insert_with(|| self.frame.submodule("carry")), inputs)
            }
            Kind::Register(next) => format!("{output} <= {}", self.name(next)),
            Kind::State { next, initial, stage } => {
                let (valid, initial, next) = (self.frame.valid(stage), u8::from(initial), self.name(next));
                format!("if (rst) {output} <= 1'b{initial}; else if ({valid}) {output} <= {next}")
            }
        }
    }

    fn name(&self, wire: Wire) -> String {
        let prefix = &self.labels.prefix;
        match wire {
            Wire::Constant(value) => format!("1'b{}", u8::from(value)),
            Wire::Net(net, 0) => self.labels.inputs.get(&net).cloned().unwrap_or_else(|| format!("{prefix}{}", net.0)),
            Wire::Net(net, depth) => format!("{prefix}{}_q{depth}", net.0),
            Wire::Buffer(net, depth) => format!("{prefix}{}_d{depth}", net.0),
            Wire::Feed(net) => format!("{prefix}{}_in", net.0),
        }
    }
}

/// The table of `e, a, b, c`, with one of the last three recovered from their XOR. Yosys merges the expression into
/// the adder's own LUT, whose pins are fixed.
fn through_adder(table: Table) -> String {
    let [_, a, b, c] = VARIABLES;
    let rewrite = |pin: usize| {
        let (mut arguments, mut names) = (VARIABLES, ["e", "a", "b", "c"]);
        (arguments[pin], names[pin]) = (a ^ b ^ c, "total[2]");
        expression(table::compose(table, &arguments), &names)
    };
    let rewritten = [3, 1, 2].into_iter().filter(|&pin| table::depends_on(table, pin)).map(rewrite);
    rewritten.min_by_key(String::len).unwrap_or_else(|| rewrite(3))
}
