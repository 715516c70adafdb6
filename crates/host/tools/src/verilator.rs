//! Builds a simulator with Verilator and a C++ compiler.
//!
//! Verilator's makefile is not used: it refuses folders with spaces, and compiles the runtime anew for every design.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::{Error, Job, Running, Scratch, Tool, cache};

const LIMIT: Duration = Duration::from_secs(900);
/// Less C++ than this is not worth another run of the compiler.
const BYTES_A_JOB: u64 = 400_000;

/// What to favour.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Speed {
    #[default]
    QuickBuild,
    QuickRun,
}

/// A program made of Verilog and a C++ harness, which includes `Vtop.h` and drives the class `Vtop`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Simulator<'a> {
    pub top: &'a str,
    /// Plain file names, and their text.
    pub verilog: &'a [(&'a str, &'a str)],
    pub harness: &'a str,
    /// More arguments for Verilator. With `--trace`, the harness sees `VM_TRACE` as 1.
    pub flags: &'a [&'a str],
    pub speed: Speed,
}

impl Simulator<'_> {
    /// The path of the program, which is built unless the cache has it.
    pub fn build(&self) -> Result<PathBuf, Error> {
        let tools = Tool::VERILATOR.fingerprint()? + &Tool::CXX.fingerprint()?;
        let settings = format!("{tools} {} {:?} {:?}", self.top, self.flags, self.speed);
        let sources = self.verilog.iter().flat_map(|&(name, text)| [name, text]);
        let key = cache::key(sources.chain([self.harness, &settings]));
        Ok(cache::entry("simulators", &key, |entry| self.make(entry, &tools))?.join("simulator"))
    }

    fn make(&self, entry: &Scratch, tools: &str) -> Result<(), Error> {
        let work = Scratch::inside(entry.path())?;
        self.verilog.iter().try_for_each(|(name, text)| work.write(name, text))?;
        Tool::VERILATOR
            .job()?
            .args(["--cc", "--prefix", "Vtop", "--Mdir", ".", "--top-module", self.top])
            .args(["-Wno-fatal", "-Wno-lint", "-Wno-style", "--no-timing", "--no-decoration"])
            // Together these two optimisations of Verilator 5.006 get some trees of XORs wrong.
            .args(["-fno-const-bit-op-tree", "-fno-dfg"])
            // The compiler's time grows faster than the length of a function.
            .args(["--output-split", "5000", "--output-split-cfuncs", "500"])
            .args(self.flags)
            .args(self.verilog.iter().map(|(name, _)| name))
            .inside(work.path())
            .limit(LIMIT)
            .run()?;
        let lists = String::from_utf8_lossy(&work.read("Vtop_classes.mk")?).into_owned();
        let compiler = Compiler::new(tools)?;
        let runtime: Vec<_> =
            listed(&lists, "VM_GLOBAL_").map(|name| compiler.runtime(name)).collect::<Result<_, _>>()?;

        work.write("harness.cpp", self.harness)?;
        let sources = listed(&lists, "VM_CLASSES_").chain(listed(&lists, "VM_SUPPORT_")).chain(["harness"]);
        let level = if self.speed == Speed::QuickRun { "-O1" } else { "-O0" };
        let header = compiler.precompiled_header(level)?;
        let trace = format!("-DVM_TRACE={}", u8::from(self.flags.contains(&"--trace")));
        let units = share_out(&work, sources)?;
        let start = |unit: &String| {
            compiler
                .job(&work)?
                .args([level, &trace, "-include"])
                .arg(&header)
                .args(["-c", &format!("{unit}.cpp")])
                .spawn()
        };
        let jobs: Vec<Running> = units.iter().map(start).collect::<Result<_, _>>()?;
        jobs.into_iter().try_for_each(|job| job.wait().map(drop))?;

        let objects = units.iter().map(|unit| format!("{unit}.o"));
        compiler.job(&work)?.args(objects).args(runtime).args(["-o", "../simulator"]).run().map(drop)
    }
}

/// The names that a makefile of Verilator's adds to the variables that start with `prefix`.
fn listed<'a>(makefile: &'a str, prefix: &'a str) -> impl Iterator<Item = &'a str> {
    let mut wanted = false;
    makefile.lines().filter_map(move |line| {
        if !line.starts_with(char::is_whitespace) {
            wanted = line.starts_with(prefix);
            return None;
        }
        line.split_whitespace().next().filter(|_| wanted)
    })
}

/// Gathers the sources into one file for each core that is worth using.
fn share_out<'a>(work: &Scratch, sources: impl Iterator<Item = &'a str>) -> Result<Vec<String>, Error> {
    let size = |name| fs::metadata(work.join(format!("{name}.cpp"))).map_or(0, |file| file.len());
    let sources: Vec<(u64, &str)> = sources.map(|name| (size(name), name)).collect();
    let total: u64 = sources.iter().map(|(bytes, _)| bytes).sum();
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let mut units = vec![(0, String::new()); cores.min(1 + (total / BYTES_A_JOB) as usize)];
    for (bytes, name) in sources {
        let (load, text) = units.iter_mut().min_by_key(|(load, _)| *load).expect("there is a core");
        *load += bytes;
        *text += &format!("#include \"{name}.cpp\"\n");
    }
    let write = |(at, (_, text)): (usize, &(u64, String))| {
        work.write(&format!("unit{at}.cpp"), text).map(|()| format!("unit{at}"))
    };
    units.iter().enumerate().map(write).collect()
}

/// The C++ compiler, set up for Verilator's runtime.
struct Compiler<'a> {
    include: PathBuf,
    tools: &'a str,
}

impl<'a> Compiler<'a> {
    fn new(tools: &'a str) -> Result<Self, Error> {
        let root = Tool::VERILATOR.job()?.args(["--getenv", "VERILATOR_ROOT"]).limit(LIMIT).run()?;
        // Perl may warn about the locale first.
        Ok(Self { include: Path::new(root.lines().last().unwrap_or_default()).join("include"), tools })
    }

    fn job(&self, folder: &Scratch) -> Result<Job, Error> {
        let job = Tool::CXX.job()?.args(["-std=gnu++17", "-w", "-pipe", "-pthread", "-I."]);
        Ok(job
            .arg("-I")
            .arg(&self.include)
            .arg("-I")
            .arg(self.include.join("vltstd"))
            .inside(folder.path())
            .limit(LIMIT))
    }

    fn runtime(&self, name: &str) -> Result<PathBuf, Error> {
        let entry = cache::entry("runtime", &cache::key([self.tools, name]), |entry| {
            let source = self.include.join(format!("{name}.cpp"));
            self.job(entry)?.args(["-O1", "-c", "-o", "runtime.o"]).arg(source).run().map(drop)
        })?;
        Ok(entry.join("runtime.o"))
    }

    /// Reading `verilated.h` is most of the work for a small design.
    fn precompiled_header(&self, level: &str) -> Result<PathBuf, Error> {
        let entry = cache::entry("runtime", &cache::key([self.tools, level]), |entry| {
            entry.write("runtime.h", "#include \"verilated.h\"\n")?;
            self.job(entry)?.args([level, "-x", "c++-header", "runtime.h", "-o", "runtime.h.gch"]).run().map(drop)
        })?;
        Ok(entry.join("runtime.h"))
    }
}
