//! The three tools' command lines, which serve both nngen and the script that it leaves.

use itertools::Itertools;
use nngen_design::render;
use nngen_tools::{Job, Scratch, Tool, cache};
use serde_json::json;

use crate::family::gowin_die;
use crate::{Board, Error, Family};

/// Extensions of files. All are named after the design, so that it can share a folder.
pub const SCRIPT: &str = "build.sh";
pub const YOSYS_LOG: &str = "yosys.log";
pub const NEXTPNR_LOG: &str = "nextpnr.log";
pub const ROUTED: &str = "routed.json";
/// The bytes for the core's load port, and those for the flash.
pub const WEIGHTS: &str = "weights";
pub const FLASH: &str = "flash.bin";

pub const DELAYS: &str = "sdf";
/// Follows the name, as in what `compile` writes.
pub const MODELS: &str = "_models.v";

/// The flip-flops that an iCE40 has. An enable or a reset that fewer than a tile's eight share goes into their LUTs.
const MERGE_CONTROL_SETS: &str = "dfflegalize -cell $_DFF_?_ 0 -cell $_DFFE_?P_ 0 -cell $_DFF_?P?_ 0 \
    -cell $_DFFE_?P?P_ 0 -cell $_SDFF_?P?_ 0 -cell $_SDFFCE_?P?P_ 0 -mince 8 -minsrst 8";

/// nextpnr knows no delay for Gowin's narrower LUTs, and times no path through one. The packer repeats their tables.
const AS_LUT4: &str = "chtype -map LUT1 LUT4; chtype -map LUT2 LUT4; chtype -map LUT3 LUT4";

pub struct Flow<'a> {
    pub board: &'a Board,
    /// The core's module, after which the files are named.
    pub name: &'a str,
    pub top: &'a str,
    pub mhz: f64,
    /// Only an iCE40 has one.
    pub yosys: Option<Yosys>,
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

    pub fn bitstream(&self) -> String {
        self.file(self.board.family().bitstream())
    }

    pub fn synthesise(&self) -> Step {
        let (top, core, netlist) = (self.top, self.file("v"), self.file("netlist.json"));
        let (tool, passes) = match self.board.family() {
            Family::Ice40 => (Tool::YOSYS, self.synth_ice40()),
            Family::Ecp5 => (Tool::CURRENT_YOSYS, format!("synth_ecp5 -top {top} -nowidelut")),
            Family::Gowin => {
                let die = if self.gowin_die().starts_with("GW2A") { " -family gw2a" } else { "" };
                (Tool::CURRENT_YOSYS, format!("synth_gowin -top {top} -nowidelut{die}; {AS_LUT4}"))
            }
        };
        // A newer Yosys leaves `$scopeinfo` cells, which an older nextpnr cannot place.
        let script = format!("read_verilog {core} {top}.v; {passes}; delete t:$scopeinfo; write_json {netlist}");
        Step(tool, ["-q", "-l", &self.file(YOSYS_LOG), "-p", &script].map(String::from).into())
    }

    /// `synth_ice40`, but for two parts. Its mapping to LUTs is spelled out, because newer versions use abc9, which
    /// undoes some of the packing. Its last part only renames and reports, slowly, but for the one line that is kept.
    /// There is no `-dsp`, which has mishandled signs.
    fn synth_ice40(&self) -> String {
        let top = self.top;
        let run = |part: &str| format!("synth_ice40 -top {top} -run {part}");
        let flip_flops = match self.control_sets {
            ControlSets::AsWritten => run(":map_luts"),
            ControlSets::Merged => format!("{}; {MERGE_CONTROL_SETS}; {}", run(":map_ffs"), run("map_ffs:map_luts")),
        };
        let carries = match self.yosys {
            Some(Yosys::ByPins) => "-dlogic SB_CARRY:I0=1:I1=2:CI=3 -dlogic SB_CARRY:CO=3",
            Some(Yosys::ByTechnology) | None => "-tech ice40",
        };
        format!(
            "{flip_flops}; abc -dress -lut 4; ice40_wrapcarry -unwrap; techmap -map +/ice40/ff_map.v; clean; \
             opt_lut {carries}; {}; blackbox =A:whitebox",
            run("map_cells:check")
        )
    }

    pub fn route(&self, seed: u32) -> Step {
        let (part, package, mhz) = (self.board.part_name(), &self.board.package, self.mhz);
        let [log, netlist, pins, asc, config, routed, report] =
            [NEXTPNR_LOG, "netlist.json", self.board.family().constraints(), "asc", "config", ROUTED, "report.json"]
                .map(|kind| self.file(kind));
        let (tool, device) = match self.board.family() {
            Family::Ice40 => (Tool::NEXTPNR, format!("--{part} --package {package} --pcf {pins} --asc {asc}")),
            Family::Ecp5 => {
                let size = part.trim_start_matches("lfe5u-").replace('f', "k");
                (
                    Tool::NEXTPNR_ECP5,
                    format!("--{size} --package {} --lpf {pins} --textcfg {config}", package.to_uppercase()),
                )
            }
            Family::Gowin => {
                let (device, die) = (package.to_uppercase(), self.gowin_die());
                let delays = self.file(DELAYS);
                (Tool::NEXTPNR_GOWIN, format!("--device {device} --vopt family={die} --vopt cst={pins} --sdf {delays}"))
            }
        };
        let common = format!("--freq {mhz} --seed {seed} --json {netlist} --write {routed} --report {report}");
        Step::of(tool, &format!("-q -l {log} {device} {common}"))
    }

    pub fn pack(&self) -> Step {
        let bitstream = self.bitstream();
        match self.board.family() {
            Family::Ice40 => Step::of(Tool::ICEPACK, &format!("{} {bitstream}", self.file("asc"))),
            Family::Ecp5 => Step::of(Tool::ECPPACK, &format!("--compress {} {bitstream}", self.file("config"))),
            // The option frees the pins of the flash once the design runs.
            Family::Gowin => Step::of(
                Tool::GOWIN_PACK,
                &format!("-d {} --mspi_as_gpio -o {bitstream} {}", self.gowin_die(), self.file(ROUTED)),
            ),
        }
    }

    fn gowin_die(&self) -> &'static str {
        gowin_die(self.board.part).expect("the board was checked")
    }

    pub fn steps(&self, seed: u32) -> [Step; 3] {
        [self.synthesise(), self.route(seed), self.pack()]
    }

    pub fn script(&self, seed: u32) -> String {
        let context =
            json!({ "bitstream": self.bitstream(), "commands": self.steps(seed).map(|step| step.to_shell()) });
        render(include_str!("../../hdl-templates/build.sh.tera"), &context)
    }
}

impl Step {
    fn of(tool: Tool, line: &str) -> Self {
        Self(tool, line.split(' ').map(String::from).collect())
    }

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
