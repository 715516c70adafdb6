//! The outside programs, and where they are.

use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::{Error, Job};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tool {
    pub program: &'static str,
    /// The environment variable that overrides the search of the PATH.
    pub variable: &'static str,
    /// The command that installs it.
    pub install: &'static str,
    /// The commands of nngen that need it.
    pub needed_by: &'static str,
    version_flag: Option<&'static str>,
}

const ICESTORM: &str = "apt install fpga-icestorm";

impl Tool {
    pub const VERILATOR: Tool = Tool::new(
        "verilator",
        "NNGEN_VERILATOR",
        "apt install verilator",
        "verify, build, run --simulate",
        Some("--version"),
    );
    pub const CXX: Tool =
        Tool::new("g++", "NNGEN_CXX", "apt install g++", "verify, build, run --simulate", Some("--version"));
    pub const YOSYS: Tool = Tool::new("yosys", "NNGEN_YOSYS", "apt install yosys", "build, prove", Some("-V"));
    pub const NEXTPNR: Tool =
        Tool::new("nextpnr-ice40", "NNGEN_NEXTPNR", "apt install nextpnr-ice40", "build", Some("--version"));
    pub const ICEPACK: Tool = Tool::new("icepack", "NNGEN_ICEPACK", ICESTORM, "build", None);
    pub const ICEUNPACK: Tool = Tool::new("iceunpack", "NNGEN_ICEUNPACK", ICESTORM, "run --simulate", None);
    pub const ICEBOX_VLOG: Tool = Tool::new("icebox_vlog", "NNGEN_ICEBOX_VLOG", ICESTORM, "run --simulate", None);
    pub const ICEPROG: Tool = Tool::new("iceprog", "NNGEN_ICEPROG", ICESTORM, "flash", None);
    pub const OPENFPGALOADER: Tool =
        Tool::new("openFPGALoader", "NNGEN_OPENFPGALOADER", "apt install openfpgaloader", "flash", None);
    pub const TINYPROG: Tool = Tool::new("tinyprog", "NNGEN_TINYPROG", "pip install tinyprog", "flash", None);

    /// What it takes to get from a spec to a simulated bitstream.
    pub const REQUIRED: [Tool; 7] =
        [Self::VERILATOR, Self::CXX, Self::YOSYS, Self::NEXTPNR, Self::ICEPACK, Self::ICEUNPACK, Self::ICEBOX_VLOG];
    /// A board needs one of these.
    pub const PROGRAMMERS: [Tool; 3] = [Self::ICEPROG, Self::OPENFPGALOADER, Self::TINYPROG];

    const fn new(
        program: &'static str,
        variable: &'static str,
        install: &'static str,
        needed_by: &'static str,
        version_flag: Option<&'static str>,
    ) -> Self {
        Self { program, variable, install, needed_by, version_flag }
    }

    /// The absolute path of the program.
    pub fn find(self) -> Result<PathBuf, Error> {
        match std::env::var_os(self.variable).filter(|value| !value.is_empty()) {
            Some(value) => locate(value.as_ref())
                .ok_or_else(|| Error::WrongPath { tool: self, value: value.to_string_lossy().into_owned() }),
            None => locate(self.program.as_ref()).ok_or(Error::Missing(self)),
        }
    }

    /// The first line that the program prints about its version, if it has a way to.
    pub fn version(self) -> Result<Option<String>, Error> {
        let job = self.job()?;
        let Some(flag) = self.version_flag else { return Ok(None) };
        let log = job.arg(flag).limit(Duration::from_secs(60)).run()?;
        Ok(log.lines().next().map(|line| line.trim().to_owned()))
    }

    /// Text that changes when the program does, for cache keys. It does not run the program.
    pub fn fingerprint(self) -> Result<String, Error> {
        let path = self.find()?;
        let file = path.metadata().map_err(Error::io("read", &path))?;
        Ok(format!("{path:?} {} {:?}", file.len(), file.modified().ok()))
    }

    pub fn job(self) -> Result<Job, Error> {
        Ok(Job::new(self.find()?))
    }
}

fn locate(program: &Path) -> Option<PathBuf> {
    std::path::absolute(which::which(program).ok()?).ok()
}
