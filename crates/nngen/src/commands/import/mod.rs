//! `nngen import`.

mod summary;

use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow};
use nngen_import::{Budget, Calibration, Constant, Error, Labels, Options, Precision, Rows};
use nngen_spec::{Number, Type};
use nngen_tools::Outputs;

use super::table::{StreamArgs, TableArgs};
use super::train::room::Room;

/// Bytes in a model or a table of calibration rows, both of which are held in memory.
const MAX_BYTES: u64 = 512 << 20;
/// A budget chooses its own weights and activations.
const NOT_FOR_A_BUDGET: [&str; 4] = ["bits", "weight_bits", "activation_bits", "agreement"];

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("rows").args(["calibrate", "test"]).multiple(true))]
pub struct Args {
    /// An ONNX, QONNX or TensorFlow Lite file
    model: PathBuf,
    /// The spec to write [default: the model's name with .toml, in this folder, if no such file exists]
    #[arg(short, long, value_name = "SPEC")]
    output: Option<PathBuf>,
    /// The module's name [default: the spec's file name]
    #[arg(long)]
    name: Option<String>,
    /// The one output to import, of a model that has several
    #[arg(long, value_name = "NAME")]
    head: Option<String>,
    /// End in `label`, the index of the greatest score
    #[arg(long)]
    classify: bool,
    /// The type of the input ports, such as u8, i4, bit or bipolar
    #[arg(long, value_name = "TYPE", conflicts_with = "sensor")]
    input_type: Option<Type>,
    /// What 1 on an input port is to the model, such as 1/255
    #[arg(long, value_name = "NUMBER", requires = "input_type", allow_negative_numbers = true,
          value_parser = nngen_spec::parse_number)]
    input_scale: Option<Number>,
    /// Give an input that never changes its values, from a file of numbers; may be repeated
    #[arg(long, value_name = "INPUT=FILE", value_parser = assignment)]
    constant: Vec<(String, PathBuf)>,
    /// Compare the finished spec with the model on these rows
    #[arg(long, value_name = "ROWS.csv")]
    test: Option<PathBuf>,
    /// The column with the true classes [default: a spare one named label, class, target or y]
    #[arg(long, value_name = "COLUMN", requires = "rows")]
    label: Option<String>,
    /// A table with only the true classes of the calibration rows, or else of the test rows
    #[arg(long, value_name = "LABELS.csv", requires = "rows", conflicts_with = "label")]
    labels: Option<PathBuf>,
    /// Print the summary as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    float: FloatArgs,
    #[command(flatten)]
    stream: StreamArgs,
    #[command(flatten)]
    table: TableArgs,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Floating-point models")]
struct FloatArgs {
    /// Quantize for these typical rows of inputs; `-` is standard input
    #[arg(long, value_name = "ROWS.csv")]
    calibrate: Option<PathBuf>,
    /// Bits for inputs, weights and activations [default: from 8 up, until 99% of held-out rows agree]
    #[arg(long, value_name = "N", requires = "calibrate", value_parser = width())]
    bits: Option<u32>,
    /// Bits for weights [default: --bits]
    #[arg(long, value_name = "N", requires = "calibrate", value_parser = width())]
    weight_bits: Option<u32>,
    /// Bits for activations [default: --bits]
    #[arg(long, value_name = "N", requires = "calibrate", value_parser = width())]
    activation_bits: Option<u32>,
    /// Bits for inputs [default: those for activations]
    #[arg(long, value_name = "N", requires = "calibrate", conflicts_with = "input_type", value_parser = width())]
    input_bits: Option<u32>,
    /// Find the fewest bits for each layer at which this share of the rows agree with the model, such as 0.99
    #[arg(long, value_name = "SHARE", requires = "calibrate", value_parser = share)]
    agreement: Option<f64>,
    /// Replace the model by the closest imitation of it whose circuit takes at most so many logic cells
    #[arg(long, value_name = "N", requires = "calibrate", conflicts_with_all = NOT_FOR_A_BUDGET,
          value_parser = clap::value_parser!(u32).range(1..=1_000_000))]
    cells: Option<u32>,
    /// The same for a board: a name from `nngen boards`, or a TOML file
    #[arg(long, requires = "calibrate", conflicts_with = "cells", conflicts_with_all = NOT_FOR_A_BUDGET)]
    board: Option<String>,
}

fn width() -> clap::builder::RangedI64ValueParser<u32> {
    clap::value_parser!(u32).range(1..=i64::from(Precision::MAX_BITS))
}

fn assignment(text: &str) -> Result<(String, PathBuf), &'static str> {
    text.split_once('=')
        .map(|(input, path)| (input.into(), path.into()))
        .ok_or("expected an input's name, =, and a file")
}

fn share(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|share| *share > 0.0 && *share <= 1.0).ok_or("expected a share above 0 and up to 1")
}

pub fn run(args: Args) -> anyhow::Result<()> {
    let stem = |path: &Path| path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
    let output = args.output.clone().unwrap_or_else(|| format!("{}.toml", stem(&args.model)).into());
    let is_free = |path: &Path| {
        anyhow::ensure!(
            args.output.is_some() || !path.exists(),
            "{} exists; name the spec to write with -o",
            path.display()
        );
        Ok(())
    };
    is_free(&output)?;
    let tables = [&args.float.calibrate, &args.test, &args.labels].into_iter().flatten();
    let mut read_paths =
        Vec::from_iter(tables.chain(args.constant.iter().map(|(_, path)| path)).chain([&args.model]).cloned());
    read_paths.extend(args.float.board.iter().map(PathBuf::from));
    Outputs::apart_from(&read_paths).check(&output)?;

    let (bytes, options) = (read(&args.model)?, args.options(args.name.clone().unwrap_or_else(|| stem(&output)))?);
    let folder = args.model.parent().unwrap_or(Path::new(""));
    let imported = super::with_spinner("Importing", || nngen_import::import(&bytes, folder, &options))
        .map_err(|error| explain(error, &args.model))?;

    read_paths.extend(imported.data_files.iter().cloned());
    let (mut outputs, files) = (Outputs::apart_from(&read_paths), imported.spec.to_files(&stem(&output)));
    for (name, bytes) in &files.arrays {
        let path = output.with_file_name(name);
        is_free(&path)?;
        outputs.add(&path, bytes)?;
    }
    outputs.add(&output, files.toml)?;
    outputs.commit()?;
    if args.json {
        println!("{:#}", summary::json(&imported, &output))
    } else {
        summary::print(&imported, &output)
    }
    Ok(())
}

impl Args {
    fn options(&self, name: String) -> anyhow::Result<Options> {
        let rows = |path: &Path, options| {
            anyhow::Ok(Rows { name: path.display().to_string(), bytes: read(path)?.into(), options })
        };
        let table = |path: &Option<PathBuf>| path.as_ref().map(|path| rows(path, self.table.options())).transpose();
        // The options that name columns are for the tables of inputs.
        let plain = nngen_table::Options { ignore: Vec::new(), ..self.table.options() };
        let constant = |(input, path): &(String, PathBuf)| {
            anyhow::Ok(Constant::read(
                input,
                &rows(path, nngen_table::Options { no_header: true, ..Default::default() })?,
            )?)
        };
        let labels = match (&self.label, &self.labels) {
            (Some(column), _) => Labels::Column(column.clone()),
            (None, Some(path)) => Labels::Table(rows(path, plain)?),
            (None, None) => Labels::Usual,
        };
        let (room, window) = (Room::new(self.float.cells, self.float.board.as_deref())?, self.stream.window());
        let budget = room.map(|room| Budget { cells: room.cells, cost: Box::new(move |spec| room.cost(spec)) });
        let (precision, agreement) = (self.float.precision(), self.float.agreement);
        Ok(Options {
            name,
            head: self.head.clone(),
            classify: self.classify,
            input_type: self.input_type,
            input_scale: self.input_scale.clone(),
            sensors: self.stream.sensors(),
            window,
            constants: self.constant.iter().map(constant).collect::<Result<_, _>>()?,
            calibration: table(&self.float.calibrate)?.map(|rows| Calibration { rows, precision, agreement, budget }),
            test: table(&self.test)?,
            labels,
        })
    }
}

impl FloatArgs {
    /// `None` if no bits are given.
    fn precision(&self) -> Option<Precision> {
        self.bits.or(self.weight_bits).or(self.activation_bits).or(self.input_bits)?;
        let bits = self.bits.unwrap_or(Precision::DEFAULT_BITS);
        let (weights, activations) = (self.weight_bits.unwrap_or(bits), self.activation_bits.unwrap_or(bits));
        Some(Precision { inputs: self.input_bits.unwrap_or(activations), weights, activations })
    }
}

fn read(path: &Path) -> anyhow::Result<Vec<u8>> {
    let too_long = || anyhow!("{} is past the limit of {} MB", path.display(), MAX_BYTES >> 20);
    anyhow::ensure!(path.metadata().map_or(0, |file| file.len()) <= MAX_BYTES, too_long());
    let mut bytes = Vec::new();
    let mut take = |source: &mut dyn Read| source.take(MAX_BYTES + 1).read_to_end(&mut bytes);
    let length = match path == Path::new("-") {
        true => take(&mut std::io::stdin()),
        false => std::fs::File::open(path).and_then(|mut file| take(&mut file)),
    };
    anyhow::ensure!(length.with_context(|| format!("cannot read {}", path.display()))? as u64 <= MAX_BYTES, too_long());
    Ok(bytes)
}

fn explain(error: Error, model: &Path) -> anyhow::Error {
    let words: Vec<String> = std::env::args_os().skip(1).map(|word| for_shell(&word.to_string_lossy())).collect();
    let command = format!("nngen {}", words.join(" "));
    let calibrate = format!("To quantize it, give rows of typical inputs:\n  {command} --calibrate ROWS.csv");
    let model = model.display();
    match error {
        Error::FloatInput { .. } => anyhow!(
            "{model}: {error}.\n{calibrate}\nIf the rest is quantized, and the inputs are integers or multiples of \
             one step, say which:\n  {command} --input-type u8 --input-scale 1/255"
        ),
        Error::Float { .. } => anyhow!("{model}: {error}, so it cannot be imported exactly.\n{calibrate}"),
        Error::Table(_) => error.into(),
        _ => anyhow!("{model}: {error}"),
    }
}

/// A word as a shell needs it.
fn for_shell(word: &str) -> String {
    let plain = !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || "-_./=+:,".contains(c));
    if plain { word.into() } else { format!("'{}'", word.replace('\'', r"'\''")) }
}
