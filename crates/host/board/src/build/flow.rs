//! The three tools' command lines, which serve both nngen and the script that it leaves.

use itertools::Itertools;
use nngen_design::render;
use nngen_tools::{Job, Scratch, Tool};
use serde_json::json;

use crate::{Board, Error};

/// Extensions of files. All are named after the design, so that it can share a folder.
pub const SCRIPT: &str = "build.sh";
pub const YOSYS_LOG: &str = "yosys.log";
pub const NEXTPNR_LOG: &str = "nextpnr.log";

pub struct Flow<'a> {
    pub board: &'a Board,
    /// The core's module, after which the files are named.
    pub name: &'a str,
    pub top: &'a str,
    pub mhz: f64,
}

/// A tool and its arguments, in which the only characters are those of names, numbers and Yosys commands.
pub struct Step(Tool, Vec<String>);

impl Flow<'_> {
    pub fn file(&self, extension: &str) -> String {
        format!("{}.{extension}", self.name)
    }

    /// The last part of `synth_ice40` only renames and reports, slowly, but for the one line that is kept. There is
    /// no `-dsp`: it has mishandled signs, and DSPs cannot be recovered from a bitstream. A newer Yosys leaves
    /// `$scopeinfo` cells, which an older nextpnr cannot place.
    pub fn synthesise(&self) -> Step {
        let (top, core, netlist) = (self.top, self.file("v"), self.file("netlist.json"));
        let script = format!(
            "read_verilog {core} {top}.v; synth_ice40 -top {top} -run :check; blackbox =A:whitebox; \
             delete t:$scopeinfo; write_json {netlist}"
        );
        Step(Tool::YOSYS, ["-q", "-l", &self.file(YOSYS_LOG), "-p", &script].map(String::from).into())
    }

    pub fn route(&self, seed: u32) -> Step {
        let (part, package, mhz) = (self.board.part_name(), &self.board.package, self.mhz);
        let [log, netlist, pcf, asc, report] =
            [NEXTPNR_LOG, "netlist.json", "pcf", "asc", "report.json"].map(|kind| self.file(kind));
        let line = format!(
            "-q -l {log} --{part} --package {package} --freq {mhz} --seed {seed} \
             --json {netlist} --pcf {pcf} --asc {asc} --report {report}"
        );
        Step(Tool::NEXTPNR, line.split(' ').map(String::from).collect())
    }

    pub fn pack(&self) -> Step {
        Step(Tool::ICEPACK, vec![self.file("asc"), self.file("bin")])
    }

    pub fn script(&self, seed: u32) -> String {
        let commands = [self.synthesise(), self.route(seed), self.pack()].map(|step| step.to_shell());
        let context = json!({ "bitstream": self.file("bin"), "commands": commands });
        render(include_str!("../../hdl-templates/build.sh.tera"), &context)
    }
}

impl Step {
    pub fn job(&self, folder: &Scratch) -> Result<Job, Error> {
        Ok(self.0.job()?.args(&self.1).inside(folder.path()))
    }

    fn to_shell(&self) -> String {
        let quote = |word: &String| if word.contains(' ') { format!("'{word}'") } else { word.clone() };
        format!("\"${{{}:-{}}}\" {}", self.0.variable, self.0.program, self.1.iter().map(quote).join(" "))
    }
}
