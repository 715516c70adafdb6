//! `nngen import`.

use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow};
use nngen_import::{Calibration, Error, Imported, Labels, Options, Precision, Rows};
use nngen_spec::{Number, SignalId, Type, listed};

use super::table::TableArgs;

/// Bytes in a model or a table of calibration rows, both of which are held in memory.
const MAX_BYTES: u64 = 512 << 20;

#[derive(clap::Args)]
pub struct Args {
    /// An ONNX or QONNX file
    model: PathBuf,
    /// The spec to write [default: the model's name with .toml, in this folder, if no such file exists]
    #[arg(short, long, value_name = "SPEC")]
    output: Option<PathBuf>,
    /// The module's name [default: the spec's file name]
    #[arg(long)]
    name: Option<String>,
    /// End in `label`, the index of the greatest score
    #[arg(long)]
    classify: bool,
    /// The type of the input ports, such as u8, i4, bit or bipolar
    #[arg(long, value_name = "TYPE")]
    input_type: Option<Type>,
    /// What 1 on an input port is to the model, such as 1/255
    #[arg(long, value_name = "NUMBER", requires = "input_type", allow_negative_numbers = true,
          value_parser = nngen_spec::parse_number)]
    input_scale: Option<Number>,
    /// Print the summary as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    float: FloatArgs,
    #[command(flatten)]
    table: TableArgs,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Floating-point models")]
struct FloatArgs {
    /// Quantize for these typical rows of inputs; `-` is standard input
    #[arg(long, value_name = "ROWS.csv")]
    calibrate: Option<PathBuf>,
    /// Bits for inputs, weights and activations
    #[arg(long, value_name = "N", default_value_t = 8, requires = "calibrate", value_parser = width())]
    bits: u32,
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
    /// The column with the true classes [default: a spare one named label, class, target or y]
    #[arg(long, value_name = "COLUMN", requires = "calibrate")]
    label: Option<String>,
    /// A table with only the true classes
    #[arg(long, value_name = "LABELS.csv", requires = "calibrate", conflicts_with = "label")]
    labels: Option<PathBuf>,
}

fn width() -> clap::builder::RangedI64ValueParser<u32> {
    clap::value_parser!(u32).range(1..=i64::from(Precision::MAX_BITS))
}

fn share(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|share| *share > 0.0 && *share <= 1.0).ok_or("expected a share above 0 and up to 1")
}

pub fn run(args: Args) -> anyhow::Result<()> {
    let stem = |path: &Path| path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
    let output = args.output.clone().unwrap_or_else(|| format!("{}.toml", stem(&args.model)).into());
    anyhow::ensure!(
        args.output.is_some() || !output.exists(),
        "{} exists; name the spec to write with -o",
        output.display()
    );
    let bytes = read(&args.model)?;
    let options = Options {
        name: args.name.clone().unwrap_or_else(|| stem(&output)),
        classify: args.classify,
        input_type: args.input_type,
        input_scale: args.input_scale.clone(),
        calibration: args.float.calibration(&args.table)?,
    };
    let folder = args.model.parent().unwrap_or(Path::new(""));
    let imported = super::with_spinner("Importing", || nngen_import::import(&bytes, folder, &options))
        .map_err(|error| explain(error, &args.model))?;

    let read = [&args.model].into_iter().chain(&args.float.calibrate).chain(&args.float.labels);
    let read: Vec<&Path> = read.chain(&imported.data_files).map(PathBuf::as_path).collect();
    nngen_tools::write_file(&output, imported.spec.to_toml(), &read)?;
    if args.json {
        println!("{:#}", json(&imported, &output))
    } else {
        summarize(&imported, &output)
    }
    Ok(())
}

impl FloatArgs {
    fn calibration(&self, table: &TableArgs) -> anyhow::Result<Option<Calibration>> {
        let Some(path) = &self.calibrate else { return Ok(None) };
        let rows = |path: &Path| {
            anyhow::Ok(Rows { name: path.display().to_string(), bytes: read(path)?.into(), options: table.options() })
        };
        let labels = match (&self.label, &self.labels) {
            (Some(column), _) => Labels::Column(column.clone()),
            (_, Some(path)) => Labels::Table(rows(path)?),
            _ => Labels::Usual,
        };
        let (weights, activations) = (self.weight_bits.unwrap_or(self.bits), self.activation_bits.unwrap_or(self.bits));
        let precision = Precision { inputs: self.input_bits.unwrap_or(activations), weights, activations };
        Ok(Some(Calibration { rows: rows(path)?, labels, precision, agreement: self.agreement }))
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

fn ports(Imported { spec, .. }: &Imported, ids: &[SignalId]) -> Vec<String> {
    let port = |&id: &SignalId| {
        let (signal, ty) = (spec.signal(id), spec.port_type(id).expect("a port has a type"));
        let count = if signal.is_vector { format!("[{}]", signal.len()) } else { String::new() };
        format!("{}: {ty}{count}", signal.name)
    };
    ids.iter().map(port).collect()
}

fn json(imported: &Imported, output: &Path) -> serde_json::Value {
    serde_json::json!({
        "spec": output.display().to_string(),
        "inputs": ports(imported, imported.spec.inputs()),
        "outputs": ports(imported, &imported.spec.outputs),
        "exact": imported.approximations.is_empty(),
        "before_softmax": imported.before_softmax,
        "approximations": imported.approximations,
        "comparison": imported.comparison,
    })
}

fn summarize(imported: &Imported, output: &Path) {
    let Imported { spec, approximations, .. } = imported;
    let [inputs, outputs] = [spec.inputs(), &spec.outputs].map(|ids| ports(imported, ids).join(", "));
    let neurons: usize = spec.order().iter().map(|&id| spec.signal(id).len()).sum();
    let how = if approximations.is_empty() { "exact" } else { "quantized" };
    println!("Wrote {} ({how}): {inputs} -> {neurons} neurons -> {outputs}", output.display());
    for approximation in approximations {
        let node = approximation.node.as_ref().map(|node| format!(" of {node}")).unwrap_or_default();
        println!("  {:2} bits  {}{node}", approximation.bits, approximation.part);
    }
    if imported.before_softmax {
        println!("The outputs are the scores before the softmax; --classify gives the class.");
    }
    let Some(comparison) = &imported.comparison else { return };
    if !comparison.columns.is_empty() {
        let columns = listed(comparison.columns.iter().map(|name| format!("{name:?}")), ", ", 8);
        println!("Columns taken for the inputs, in order: {columns}");
    }
    let percent = |share: f64| format!("{:.2}%", 100.0 * share);
    println!("Agreement with the model: {} of {} rows", percent(comparison.agreement), comparison.rows);
    if let Some(error) = comparison.greatest_error {
        println!("Greatest error of a score: {error:.2e}");
    }
    if let Some(problem) = &comparison.label_problem {
        println!("No accuracy: {problem}");
    }
    if let (Some(ours), Some(theirs)) = (comparison.accuracy, comparison.model_accuracy) {
        println!("Accuracy: {}; the model's is {}", percent(ours), percent(theirs));
    }
}
