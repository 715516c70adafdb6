//! `nngen train`.

use std::path::{Path, PathBuf};

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::error::ErrorKind;
use indicatif::{ProgressBar, ProgressStyle};
use nngen_spec::{ColumnSource, Keyword, Statistic, counted, limits};
use nngen_table::Table;
use nngen_train::{Accuracy, Method, Plan, Selection, Trained, discrete, kb, tlu};

use super::table::TableArgs;

#[derive(clap::Args)]
pub struct Args {
    /// The rows to learn, or - for standard input
    table: PathBuf,
    /// The kind of neuron
    #[arg(long, required_unless_present = "from")]
    kind: Option<Kind>,
    /// The columns to learn: names or numbers from 1, as in `label`, `7,8` or `2-5`
    #[arg(long, value_name = "COLUMNS", required_unless_present = "from")]
    target: Vec<String>,
    /// The spec to write
    #[arg(short, long, value_name = "SPEC")]
    output: PathBuf,
    /// Columns that are not inputs
    #[arg(long, value_name = "COLUMNS")]
    ignore: Vec<String>,
    /// Columns whose numbers are only codes; alone, every column
    #[arg(long, value_name = "COLUMNS", num_args = 0..=1, default_missing_value = "all")]
    categorical: Vec<String>,
    /// The bits for each column of numbers [default: enough to learn the table]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=30))]
    bits: Option<u32>,
    /// Let a later number beyond its input's range saturate, and be no error
    #[arg(long)]
    clamp: bool,
    /// Write the best fit even if rows contradict each other or cannot all be learnt
    #[arg(long)]
    allow_errors: bool,
    /// Report the accuracy on these other rows
    #[arg(long, value_name = "TABLE")]
    test: Option<PathBuf>,
    /// Seeds every random choice
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Print JSON in place of the summary
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    kb: KbArgs,
    #[command(flatten)]
    tlu: TluArgs,
    #[command(flatten)]
    discrete: DiscreteArgs,
    #[command(flatten)]
    format: TableArgs,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Kind {
    KobylarzBradley,
    Tlu,
    Discrete,
}

#[derive(clap::Args, Default, PartialEq)]
#[command(next_help_heading = "With --kind kobylarz-bradley")]
struct KbArgs {
    /// Take the rows as given, or those with the fewest active inputs first [default: fewest]
    #[arg(long, value_parser = ["fewest", "given"])]
    order: Option<String>,
    /// After an affirmation, drop the terms that contain it, where every trained row stays right
    #[arg(long, alias = "subsumption")]
    subsume: bool,
    /// Look for fewer and shorter terms that fit the same rows
    #[arg(long)]
    compact: bool,
    /// Show each step
    #[arg(long)]
    trace: bool,
    /// Add the rows to this trained spec, forgetting none of its own
    #[arg(long, value_name = "SPEC")]
    from: Option<PathBuf>,
}

#[derive(clap::Args, Default, PartialEq)]
#[command(next_help_heading = "With --kind tlu")]
struct TluArgs {
    /// How the weights are found [default: exact]
    #[arg(long, value_parser = keyword::<tlu::Rule>())]
    rule: Option<tlu::Rule>,
    /// The most passes of a learning rule [default: more for a smaller table]
    #[arg(long, value_name = "N")]
    epochs: Option<usize>,
    /// The learning rate of a rule
    #[arg(long, requires = "rule", value_parser = positive)]
    rate: Option<f64>,
}

#[derive(clap::Args, Default, PartialEq)]
#[command(next_help_heading = "With --kind discrete")]
struct DiscreteArgs {
    /// The statistic of the states [default: unique]
    #[arg(long, value_parser = PossibleValuesParser::new(Statistic::WORDS))]
    statistic: Option<String>,
    /// The order of --statistic moment [default: 3]
    #[arg(long, value_name = "N", requires = "statistic", value_parser = clap::value_parser!(u32).range(1..=i64::from(limits::MOMENT_ORDER)))]
    moment: Option<u32>,
    /// How the shifts are found [default: auto]
    #[arg(long, value_parser = keyword::<discrete::Search>())]
    search: Option<discrete::Search>,
    /// The choices of shifts that a search may try [default: more for a smaller table]
    #[arg(long, value_name = "N")]
    steps: Option<usize>,
    /// How far from zero a shift may put an input's least value [default: room for all inputs side by side]
    #[arg(long, value_name = "N")]
    max_shift: Option<u16>,
    /// Draw the first neuron's errors over two shifts
    #[arg(long, value_name = "SVG", alias = "surface")]
    plot: Option<PathBuf>,
    /// The two inputs whose shifts are drawn [default: the first two]
    #[arg(long, value_name = "A,B", value_delimiter = ',', requires = "plot")]
    plot_inputs: Vec<String>,
}

fn keyword<K: Keyword + Send + Sync>() -> impl TypedValueParser<Value = K> {
    super::one_of(K::ALL)
}

fn positive(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|rate: &f64| rate.is_finite() && *rate > 0.0).ok_or("it must be a number above 0")
}

impl Args {
    fn method(&self) -> Result<Method, clap::Error> {
        let misuse = |message: String| Err(clap::Error::raw(ErrorKind::ArgumentConflict, message + "\n"));
        let kind = self.kind.unwrap_or(Kind::KobylarzBradley);
        for (owner, is_used, options) in [
            (
                Kind::KobylarzBradley,
                self.kb != KbArgs::default(),
                "--order, --subsume, --compact, --trace and --from need --kind kobylarz-bradley",
            ),
            (Kind::Tlu, self.tlu != TluArgs::default(), "--rule, --epochs and --rate need --kind tlu"),
            (
                Kind::Discrete,
                self.discrete != DiscreteArgs::default(),
                "--statistic, --search, --steps, --max-shift and --plot need --kind discrete",
            ),
        ] {
            if is_used && kind != owner {
                return misuse(options.into());
            }
        }
        Ok(match kind {
            Kind::KobylarzBradley => {
                let KbArgs { subsume, compact, trace, ref order, .. } = self.kb;
                Method::KobylarzBradley(kb::Options {
                    given_order: order.as_deref() == Some("given"),
                    subsume,
                    compact,
                    trace,
                })
            }
            Kind::Tlu => {
                let TluArgs { rule, epochs, rate } = self.tlu;
                Method::Tlu(tlu::Options { rule: rule.unwrap_or_default(), epochs, rate })
            }
            Kind::Discrete if self.bits > Some(discrete::MOST_BITS) => {
                return misuse(format!("--kind discrete takes --bits up to {}", discrete::MOST_BITS));
            }
            Kind::Discrete => {
                let DiscreteArgs { ref statistic, moment, search, steps, max_shift, ref plot, ref plot_inputs } =
                    self.discrete;
                let statistic = statistic.as_ref().and_then(|word| Statistic::named(word, moment.unwrap_or(3)));
                Method::Discrete(discrete::Options {
                    statistic: statistic.unwrap_or(Statistic::Unique),
                    search: search.unwrap_or_default(),
                    steps,
                    max_shift,
                    plot: plot.is_some().then(|| plot_inputs.clone()),
                })
            }
        })
    }
}

#[derive(serde::Serialize)]
struct Report<'a> {
    spec: &'a Path,
    #[serde(flatten)]
    trained: &'a Trained,
    test: Option<Accuracy>,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    let method = args.method()?;
    let from = args.kb.from.as_ref().map(nngen_spec::load).transpose()?;
    let plan = Plan {
        name: args.output.file_stem().unwrap_or_default().to_string_lossy().into_owned(),
        columns: Selection {
            targets: args.target.clone(),
            ignore: args.ignore.clone(),
            categorical: args.categorical.clone(),
        },
        method,
        from: from.as_ref(),
        bits: args.bits,
        clamp: args.clamp,
        allow_errors: args.allow_errors,
        seed: args.seed,
    };
    let mut format = args.format.options();
    let mut kept_targets = from.iter().filter_map(|spec| spec.training()).flat_map(|training| &training.targets);
    format.no_header |= kept_targets.any(|source| matches!(source, ColumnSource::Number(_)));
    let mut test_table = args.test.as_ref().map(|path| Table::open(path, &format)).transpose()?;
    let trained = with_progress(&mut Table::open(&args.table, &format)?, &plan)?;
    let test = test_table.as_mut().map(|table| trained.test(table)).transpose();
    let test = test.map_err(|error| match error.to_string() {
        misfit if misfit.contains("does not fit") => anyhow::anyhow!("{misfit}, or train with --clamp"),
        _ => error.into(),
    })?;

    // Training may write over the spec that it goes on from, as the new one keeps every row of it.
    let tables: Vec<&Path> =
        [Some(&args.table), args.test.as_ref()].into_iter().flatten().map(PathBuf::as_path).collect();
    let mut outputs = nngen_tools::Outputs::protecting(&tables);
    outputs.add(&args.output, trained.spec.to_toml())?;
    if let Some((path, svg)) = args.discrete.plot.as_ref().zip(trained.surface.as_ref()) {
        outputs.add(path, svg)?;
    }
    outputs.commit()?;

    let report = Report { spec: &args.output, trained: &trained, test };
    if args.json {
        println!("{}", serde_json::to_string_pretty(&report)?);
    } else {
        summarise(&report);
    }
    Ok(())
}

fn with_progress(table: &mut Table, plan: &Plan) -> Result<Trained, nngen_train::Error> {
    let style = ProgressStyle::with_template("{spinner} training {pos}/{len} neurons {elapsed}")
        .expect("the template is valid");
    let bar = ProgressBar::new(0).with_style(style).with_finish(indicatif::ProgressFinish::AndClear);
    bar.enable_steady_tick(std::time::Duration::from_millis(120));
    nngen_train::train(table, plan, &|done, all| {
        bar.set_length(all as u64);
        bar.set_position(done as u64);
    })
}

fn summarise(Report { spec, trained, test }: &Report) {
    trained.notes.iter().for_each(|note| eprintln!("note: {note}"));
    trained.trace.iter().for_each(|step| println!("{step}"));
    let kind = trained.neurons[0].kind;
    let unit = match kind {
        "tlu" => "weight",
        "discrete" => "shift",
        _ => "term",
    };
    println!(
        "wrote {}: {} with {}, on {}",
        spec.display(),
        counted(trained.neurons.len(), &format!("{kind} neuron")),
        counted(trained.neurons.iter().map(|neuron| neuron.terms).sum(), unit),
        counted(trained.input_values, "input value"),
    );
    println!("training accuracy: {}, {} distinct", trained.training, trained.distinct_rows);
    test.iter().for_each(|test| println!("test accuracy: {test}"));
}
