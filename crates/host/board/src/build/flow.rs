//! The three tools' command lines, which serve both nngen and the script that it leaves.

use itertools::Itertools;
use nngen_design::render;
use nngen_tools::{Job, Scratch, Tool, cache};
use serde_json::json;

use crate::{Board, Error};

/// Extensions of files. All are named after the design, so that it can share a folder.
pub const SCRIPT: &str = "build.sh";
pub const YOSYS_LOG: &str = "yosys.log";
pub const NEXTPNR_LOG: &str = "nextpnr.log";
pub const ROUTED: &str = "routed.json";

/// The flip-flops that an iCE40 has. An enable or a reset that fewer than a tile's eight share goes into their LUTs.
const MERGE_CONTROL_SETS: &str = "dfflegalize -cell $_DFF_?_ 0 -cell $_DFFE_?P_ 0 -cell $_DFF_?P?_ 0 \
    -cell $_DFFE_?P?P_ 0 -cell $_SDFF_?P?_ 0 -cell $_SDFFCE_?P?P_ 0 -mince 8 -minsrst 8";

pub struct Flow<'a> {
    pub board: &'a Board,
    /// The core's module, after which the files are named.
    pub name: &'a str,
    pub top: &'a str,
    pub mhz: f64,
    pub yosys: Yosys,
    pub control_sets: ControlSets,
}

/// The flip-flops of a tile share one enable and one reset. nextpnr spreads the large sets over every tile of a
/// crowded part, and then looks for ever for a tile for each small one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ControlSets {
    AsWritten,
    /// About 3% more cells, which can fill the part to well over 90%.
    Merged,
}

/// How the installed Yosys is told to keep LUTs beside their carries.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Yosys {
    ByPins,
    ByTechnology,
}

/// A tool and its arguments, in which the only characters are those of names, numbers and Yosys commands.
pub struct Step(Tool, Vec<String>);

impl Yosys {
    pub fn installed() -> Result<Self, Error> {
        let ask = |entry: &Scratch| entry.write("opt_lut", Tool::YOSYS.job()?.args(["-h", "opt_lut"]).run()?);
        let path = cache::entry("yosys", &cache::key([Tool::YOSYS.fingerprint()?]), ask)?.join("opt_lut");
        let help = std::fs::read_to_string(&path).map_err(nngen_tools::Error::io("read", &path))?;
        Ok(if help.contains("-dlogic") { Self::ByPins } else { Self::ByTechnology })
    }
}

impl Flow<'_> {
    pub fn file(&self, extension: &str) -> String {
        format!("{}.{extension}", self.name)
    }

    /// `synth_ice40`, but for two parts. Its mapping to LUTs is spelled out, because newer versions use abc9, which
    /// undoes some of the packing. Its last part only renames and reports, slowly, but for the one line that is kept.
    /// There is no `-dsp`, which has mishandled signs. A newer Yosys leaves `$scopeinfo` cells, which an older nextpnr
    /// cannot place.
    pub fn synthesise(&self) -> Step {
        let (top, core, netlist) = (self.top, self.file("v"), self.file("netlist.json"));
        let run = |part: &str| format!("synth_ice40 -top {top} -run {part}");
        let flip_flops = match self.control_sets {
            ControlSets::AsWritten => run(":map_luts"),
            ControlSets::Merged => format!("{}; {MERGE_CONTROL_SETS}; {}", run(":map_ffs"), run("map_ffs:map_luts")),
        };
        let carries = match self.yosys {
            Yosys::ByPins => "-dlogic SB_CARRY:I0=1:I1=2:CI=3 -dlogic SB_CARRY:CO=3",
            Yosys::ByTechnology => "-tech ice40",
        };
        let script = format!(
            "read_verilog {core} {top}.v; {flip_flops}; abc -dress -lut 4; ice40_wrapcarry -unwrap; \
             techmap -map +/ice40/ff_map.v; clean; opt_lut {carries}; {}; blackbox =A:whitebox; \
             delete t:$scopeinfo; write_json {netlist}",
            run("map_cells:check")
        );
        Step(Tool::YOSYS, ["-q", "-l", &self.file(YOSYS_LOG), "-p", &script].map(String::from).into())
    }

    pub fn route(&self, seed: u32) -> Step {
        let (part, package, mhz) = (self.board.part_name(), &self.board.package, self.mhz);
        let [log, netlist, pcf, asc, routed, report] =
            [NEXTPNR_LOG, "netlist.json", "pcf", "asc", ROUTED, "report.json"].map(|kind| self.file(kind));
        let line = format!(
            "-q -l {log} --{part} --package {package} --freq {mhz} --seed {seed} \
             --json {netlist} --pcf {pcf} --asc {asc} --write {routed} --report {report}"
        );
        Step(Tool::NEXTPNR, line.split(' ').map(String::from).collect())
    }

    pub fn pack(&self) -> Step {
        Step(Tool::ICEPACK, vec![self.file("asc"), self.file("bin")])
    }

    pub fn steps(&self, seed: u32) -> [Step; 3] {
        [self.synthesise(), self.route(seed), self.pack()]
    }

    pub fn script(&self, seed: u32) -> String {
        let context =
            json!({ "bitstream": self.file("bin"), "commands": self.steps(seed).map(|step| step.to_shell()) });
        render(include_str!("../../hdl-templates/build.sh.tera"), &context)
    }
}

impl Step {
    pub fn job(&self, folder: &Scratch) -> Result<Job, Error> {
        Ok(self.0.job()?.args(&self.1).inside(folder.path()))
    }

    /// Text that changes with the tool or its arguments.
    pub fn fingerprint(&self) -> Result<String, Error> {
        Ok(self.0.fingerprint()? + &self.1.join(" "))
    }

    fn to_shell(&self) -> String {
        let quote = |word: &String| if word.contains(' ') { format!("'{word}'") } else { word.clone() };
        format!("\"${{{}:-{}}}\" {}", self.0.variable, self.0.name(), self.1.iter().map(quote).join(" "))
    }
}
