//! The flags that shape a circuit, shared by every command that makes one.

use std::path::Path;
use std::sync::LazyLock;

use anyhow::Context;
use nngen::{Bus, Design, Effort, Interface, Language, Manifest, Options, Part, Ports, Spec, Style, Timing};
use nngen_board::{Board, Target, Wiring};
use nngen_design::RegisterMap;

use super::one_of;

static PARTS: LazyLock<Vec<(&str, Part)>> = LazyLock::new(|| Part::ALL.map(|part| (part.target().name, part)).into());

/// Behind a bus, the compiler may yet give the core the serial interface.
const INTERFACES: &[(&str, (Interface, Option<Bus>))] = &[
    ("parallel", (Interface::Parallel, None)),
    ("serial", (Interface::Serial, None)),
    ("axis", (Interface::Axis, None)),
    ("spi", (Interface::Parallel, Some(Bus::Spi))),
    ("wishbone", (Interface::Parallel, Some(Bus::Wishbone))),
    ("axi-lite", (Interface::Parallel, Some(Bus::AxiLite))),
];

#[derive(clap::Args, Default, PartialEq)]
#[command(next_help_heading = "Circuit options")]
pub struct Circuit {
    /// No clock: the outputs follow the inputs
    #[arg(long, conflicts_with_all = ["clock", "latency", "interval", "reloadable"])]
    pub combinational: bool,
    /// Tuned for the fewest iCE40 cells, or readable for review and other vendors [default: tuned]
    #[arg(long, value_parser = one_of(&[("tuned", Style::Tuned), ("readable", Style::Readable)]))]
    pub style: Option<Style>,
    /// Pipeline to reach this clock with the fewest cells, or `max` for the fastest
    #[arg(long, value_name = "MHZ", value_parser = clock, conflicts_with = "latency")]
    pub clock: Option<Timing>,
    /// Pipeline to the fastest design of this many cycles
    #[arg(long, value_name = "CYCLES", value_parser = clap::value_parser!(u32).range(1..=10_000))]
    pub latency: Option<u32>,
    /// How long to search for a smaller circuit [default: normal]
    #[arg(long, value_parser = one_of(&[
        ("low", Effort::Low), ("normal", Effort::Normal), ("high", Effort::High), ("max", Effort::Max),
    ]))]
    pub effort: Option<Effort>,
    /// The FPGA whose delays are assumed [default: the board's, or hx8k]
    #[arg(long, conflicts_with = "board", value_parser = one_of(&*PARTS))]
    pub part: Option<Part>,
    /// Allow this many cycles a sample, for a smaller circuit with its weights in block RAM
    #[arg(long, value_name = "CYCLES", value_parser = clap::value_parser!(u32).range(1..))]
    pub interval: Option<u32>,
    /// One port a signal, one input element a beat, AXI4-Stream, or registers on a bus [default: parallel]
    #[arg(long, value_parser = one_of(INTERFACES))]
    pub interface: Option<(Interface, Option<Bus>)>,
    /// Take the weights through a load port, so that `nngen load` can replace them without synthesis
    #[arg(long)]
    pub reloadable: bool,
    /// Verilog-2005 or VHDL-2008 [default: verilog]
    #[arg(long, value_parser = one_of(&[("verilog", Language::Verilog), ("vhdl", Language::Vhdl)]))]
    pub language: Option<Language>,
    /// Make the fastest design that fits this board: a name from `nngen boards`, or a TOML file
    #[arg(long)]
    pub board: Option<String>,
}

impl Circuit {
    /// The options as typed, before a board has had its say.
    pub fn options(&self) -> Options {
        let timing = match (self.combinational, self.clock, self.latency) {
            (true, ..) => Timing::Combinational,
            (_, Some(clock), _) => clock,
            (.., Some(cycles)) => Timing::Latency(cycles),
            _ => Timing::Registered,
        };
        let (interface, bus) = self.interface.unwrap_or_default();
        Options {
            style: self.style.unwrap_or_default(),
            timing,
            part: self.part.unwrap_or_default(),
            effort: self.effort.unwrap_or_default(),
            interval: self.interval,
            interface,
            bus,
            reloadable: self.reloadable,
            language: self.language.unwrap_or_default(),
        }
    }

    /// The circuit that the flags ask for. With `--board`, it is the core that `build` would use.
    pub fn design(&self, spec: &Spec) -> anyhow::Result<Design> {
        super::with_compile_progress(|| match self.target()? {
            Some(target) => Ok(nngen_board::choose(&nngen_driver::Search::new(spec), &target)?.design),
            None => Ok(nngen::compile(spec, &self.options())?),
        })
    }

    /// A file of Verilog or VHDL, with the timing that the flags give, or without flags that of the JSON beside it.
    pub fn read_design(&self, spec: &Spec, path: &Path) -> anyhow::Result<Design> {
        let (text, beside) = (read_text(path)?, path.with_extension("json"));
        let design = match *self == Self::default() && beside.is_file() {
            true => stated_design(spec, path, &beside)?,
            false => self.design(spec)?,
        };
        Ok(match design.manifest.options.language {
            Language::Verilog => Design { verilog: text, ..design },
            Language::Vhdl => Design { verilog: String::new(), vhdl: Some(text), ..design },
        })
    }

    /// The files that a command with these flags reads: the spec's, and a board's.
    pub fn files<'a>(&'a self, spec: &'a Spec) -> Vec<&'a Path> {
        spec.files().iter().map(|path| path.as_path()).chain(self.board.iter().map(Path::new)).collect()
    }

    /// The board, if one is named, with the bus of the flags, or else its serial line at the default rate.
    pub fn target(&self) -> anyhow::Result<Option<Target>> {
        let board = self.board.as_deref().map(Board::find).transpose()?;
        let options = self.options();
        let wiring = options.bus.map_or(Wiring::Serial { baud: None }, Wiring::Bus);
        Ok(board.map(|board| Target { board, options, wiring }))
    }
}

/// All that `compile` wrote beside a source, but for that source's text.
fn stated_design(spec: &Spec, source: &Path, json: &Path) -> anyhow::Result<Design> {
    let stated: Manifest = serde_json::from_str(&read_text(json)?)
        .with_context(|| format!("{} does not describe a design; move it, or give circuit options", json.display()))?;
    let is_clocked = stated.options.timing != Timing::Combinational;
    anyhow::ensure!(
        is_clocked == (stated.latency > 0) && (is_clocked || !spec.has_state()),
        "the timing in {} does not suit this spec; compile again, or give circuit options",
        json.display()
    );
    let ports = Ports::with_load_port(spec, &stated.options, stated.image.is_some() || stated.options.reloadable);
    let bus = stated.bus.map(|map| RegisterMap::new(map.bus, map.identity, &ports));
    let models = source.with_file_name(format!("{}_models.{}", ports.module, stated.options.language.extension()));
    let has_primitives = stated.estimated_multipliers + stated.estimated_sprams > 0;
    let models = (has_primitives && models.is_file()).then(|| read_text(&models)).transpose()?;
    let image = stated.image.as_ref().map(|_| read(&json.with_extension("weights"))).transpose()?.unwrap_or_default();
    Ok(Design { models, image, ..Design::of_verilog(String::new(), Manifest { ports, bus, ..stated }) })
}

fn read(path: &Path) -> anyhow::Result<Vec<u8>> {
    std::fs::read(path).with_context(|| format!("cannot read {}", path.display()))
}

fn read_text(path: &Path) -> anyhow::Result<String> {
    Ok(encoding_rs::UTF_8.decode(&read(path)?).0.into_owned())
}

fn clock(text: &str) -> Result<Timing, &'static str> {
    let stated = text.parse().ok().filter(|mhz| (0.001..=1000.0).contains(mhz)).map(Timing::Clock);
    stated.or((text == "max").then_some(Timing::FASTEST)).ok_or("expected `max`, or a number of MHz from 0.001 to 1000")
}
