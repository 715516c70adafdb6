//! The options of `nngen train`.

use std::path::PathBuf;

use anyhow::Context;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::error::ErrorKind;
use nngen_spec::{Keyword, Statistic, limits};
use nngen_train::{Method, Selection, discrete, kb, tlu};

use crate::commands::one_of;
use crate::commands::table::{StreamArgs, TableArgs};

#[derive(clap::Args)]
pub struct Args {
    /// The rows to learn, or - for standard input
    pub table: PathBuf,
    /// The kind of neuron [default: search all models for the most accurate that fits]
    #[arg(long, required_unless_present_any = ["from", "cells", "board"])]
    kind: Option<Kind>,
    /// The most logic cells that the circuit may take
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=1_000_000))]
    pub cells: Option<u32>,
    /// The board that the circuit must fit: a name from `nngen boards`, or a TOML file
    #[arg(long, conflicts_with = "cells")]
    pub board: Option<String>,
    /// The columns to learn: names or numbers from 1, as in `label`, `7,8` or `2-5`
    #[arg(long, value_name = "COLUMNS", required_unless_present = "from")]
    target: Vec<String>,
    /// The spec to write [default: the table's name with .toml, in this folder, if no such file exists]
    #[arg(short, long, value_name = "SPEC")]
    output: Option<PathBuf>,
    /// Columns that are inputs even if they look like identifiers, row numbers or times
    #[arg(long, value_name = "COLUMNS")]
    keep: Vec<String>,
    /// Columns whose numbers are only codes; alone, every column
    #[arg(long, value_name = "COLUMNS", num_args = 0..=1, default_missing_value = "all")]
    categorical: Vec<String>,
    /// The bits for each column of numbers [default: enough to learn the table]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=30))]
    pub bits: Option<u32>,
    /// Let every input saturate, so that no later number or category is an error
    #[arg(long)]
    pub clamp: bool,
    /// Give every input a value for missing cells, even if this table has none
    #[arg(long)]
    fill: bool,
    /// Write the best fit even if rows contradict each other or cannot all be learnt
    #[arg(long)]
    pub allow_errors: bool,
    /// Report the accuracy on these other rows
    #[arg(long, value_name = "TABLE")]
    pub test: Option<PathBuf>,
    /// Draw accuracy against cells; with --kind discrete, the first neuron's errors over two shifts
    #[arg(long, value_name = "SVG", alias = "surface")]
    pub plot: Option<PathBuf>,
    /// Seeds every random choice
    #[arg(long, default_value_t = 0)]
    pub seed: u64,
    /// Print JSON in place of the summary
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub search: SearchArgs,
    #[command(flatten)]
    kb: KbArgs,
    #[command(flatten)]
    tlu: TluArgs,
    #[command(flatten)]
    discrete: DiscreteArgs,
    #[command(flatten)]
    stream: StreamArgs,
    #[command(flatten)]
    pub format: TableArgs,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Kind {
    KobylarzBradley,
    Tlu,
    Discrete,
}

#[derive(clap::Args, Default, PartialEq)]
#[command(next_help_heading = "Without --kind")]
pub struct SearchArgs {
    /// How long to search; each level takes about four times as long as the last [default: normal]
    #[arg(long, value_parser = one_of(&[("low", 0.25), ("normal", 1.0), ("high", 4.0), ("max", 16.0)]))]
    pub effort: Option<f64>,
    /// The target is a quantity, however few different numbers it has
    #[arg(long)]
    pub quantity: bool,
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
    #[arg(long, value_name = "SPEC", conflicts_with_all = ["sensor", "window"])]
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
    /// The two inputs whose shifts are drawn [default: the first two]
    #[arg(long, value_name = "A,B", value_delimiter = ',', requires = "plot")]
    plot_inputs: Vec<String>,
}

fn keyword<K: Keyword + Send + Sync>() -> impl TypedValueParser<Value = K> {
    one_of(K::ALL)
}

fn positive(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|rate: &f64| rate.is_finite() && *rate > 0.0).ok_or("it must be a number above 0")
}

impl Args {
    pub fn columns(&self) -> Selection {
        Selection {
            targets: self.target.clone(),
            categorical: self.categorical.clone(),
            keep: self.keep.clone(),
            fill: self.fill,
            sensors: self.stream.sensors(),
            window: self.stream.window(),
        }
    }

    pub fn from(&self) -> Option<&PathBuf> {
        self.kb.from.as_ref()
    }

    pub fn output(&self) -> anyhow::Result<PathBuf> {
        if let Some(path) = &self.output {
            return Ok(path.clone());
        }
        let stem = self.table.file_stem().filter(|stem| *stem != "-").context("name the spec to write with -o")?;
        let path = PathBuf::from(stem).with_added_extension("toml");
        anyhow::ensure!(!path.exists(), "{} exists; name the spec to write with -o", path.display());
        Ok(path)
    }

    /// `None` for a search among all models.
    pub fn method(&self) -> Result<Option<Method>, clap::Error> {
        let misuse = |message: String| Err(clap::Error::raw(ErrorKind::ArgumentConflict, message + "\n"));
        let kind = self.kind.or(self.kb.from.as_ref().map(|_| Kind::KobylarzBradley));
        for (owner, is_used, options) in [
            (None, self.search != SearchArgs::default(), "--effort and --quantity are for a search, without --kind"),
            (
                Some(Kind::KobylarzBradley),
                self.kb != KbArgs::default(),
                "--order, --subsume, --compact, --trace and --from need --kind kobylarz-bradley",
            ),
            (Some(Kind::Tlu), self.tlu != TluArgs::default(), "--rule, --epochs and --rate need --kind tlu"),
            (
                Some(Kind::Discrete),
                self.discrete != DiscreteArgs::default(),
                "--statistic, --search, --steps, --max-shift and --plot-inputs need --kind discrete",
            ),
            (Some(Kind::Discrete), self.plot.is_some() && kind.is_some(), "--plot needs --kind discrete, or no --kind"),
        ] {
            if is_used && kind != owner {
                return misuse(options.into());
            }
        }
        let Some(kind) = kind else { return Ok(None) };
        Ok(Some(match kind {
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
                let DiscreteArgs { ref statistic, moment, search, steps, max_shift, ref plot_inputs } = self.discrete;
                let statistic = statistic.as_ref().and_then(|word| Statistic::named(word, moment.unwrap_or(3)));
                Method::Discrete(discrete::Options {
                    statistic: statistic.unwrap_or(Statistic::Unique),
                    search: search.unwrap_or_default(),
                    steps,
                    max_shift,
                    plot: self.plot.is_some().then(|| plot_inputs.clone()),
                })
            }
        }))
    }
}
