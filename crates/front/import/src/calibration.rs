//! Rows of real inputs: what the model does on them, and how closely a spec follows.

use std::collections::BTreeMap;
use std::io::Cursor;
use std::sync::Arc;

use itertools::Itertools;
use nngen_reference::Reference;
use nngen_spec::{ColumnSource, Names, Signal, Type, parse_number};
use nngen_table::{Inputs, Table};

use crate::flow::Kind;
use crate::goal::Goal;
use crate::lower::Lowered;
use crate::{Error, Model};

/// About so many of a layer's activations are kept, to choose its step by.
const SAMPLES: usize = 1 << 14;
/// A single score agrees if it is within this share of the scores' span.
const TOLERANCE: f64 = 0.01;
const LABEL_NAMES: [&str; 4] = ["label", "class", "target", "y"];

/// A table in memory, since it is read more than once.
pub struct Rows {
    /// For messages.
    pub name: String,
    pub bytes: Arc<[u8]>,
    pub options: nngen_table::Options,
}

impl Rows {
    fn open(&self) -> Result<Table, nngen_table::Error> {
        Table::new(&self.name, Cursor::new(self.bytes.clone()), &self.options)
    }
}

/// Where the true classes are.
pub enum Labels {
    /// In the one column that is no input, if it has a usual name for that.
    Usual,
    /// In the column of this name or number.
    Column(String),
    /// In a table of their own, with one column.
    Table(Rows),
}

#[derive(Clone, Copy)]
pub struct Seen {
    pub low: f64,
    pub high: f64,
    pub mean: f64,
    pub whole: bool,
}

pub struct Statistics {
    pub nodes: Vec<Seen>,
    /// The inputs' columns, unless they are named like the inputs.
    pub sources: Option<Vec<ColumnSource>>,
    activations: BTreeMap<usize, Activations>,
}

/// The activations of one ONNX node.
#[derive(Default)]
struct Activations {
    nodes: Vec<usize>,
    samples: Vec<f64>,
    span: (f64, f64),
}

impl Statistics {
    /// Values from rows throughout the table, the extremes among them.
    pub fn samples(&self, origin: usize) -> impl Iterator<Item = f64> {
        self.activations[&origin].samples.iter().copied().chain(<[f64; 2]>::from(self.span(origin)))
    }

    pub fn span(&self, origin: usize) -> (f64, f64) {
        self.activations[&origin].span
    }
}

/// How a spec compares with its model.
#[derive(Clone, Debug, serde::Serialize)]
pub struct Comparison {
    pub rows: usize,
    /// The columns that were taken for the inputs in order, since a model does not name its features.
    pub columns: Vec<String>,
    /// The share of rows with the same class or greatest score; for a single score, within 1% of the scores' span.
    pub agreement: f64,
    /// Of any score, where the outputs are scores.
    pub greatest_error: Option<f64>,
    pub model_accuracy: Option<f64>,
    pub accuracy: Option<f64>,
    /// Why there is no accuracy, though there are labels.
    pub label_problem: Option<String>,
}

/// Each row's class, or the first label that is none of the model's.
type Classes = Result<Vec<usize>, nngen_table::Error>;

pub struct Calibrator<'a> {
    model: &'a Model<'a>,
    rows: &'a Rows,
    pub statistics: Statistics,
    /// The model's results, a row at a time.
    results: Vec<Vec<f64>>,
    labels: Option<Classes>,
    /// The last spec's inputs, and the rows as their values.
    encoded: (Vec<Signal>, Vec<i64>),
}

impl<'a> Calibrator<'a> {
    pub fn new(model: &'a Model, rows: &'a Rows, labels: &Labels) -> Result<Self, Error> {
        let (flow, goal) = (&model.flow, model.goal.nodes());
        let mut table = rows.open()?;
        let (columns, label, sources) = locate(model, &table, labels)?;
        let mut activations = BTreeMap::<usize, Activations>::new();
        for (id, node) in flow.nodes.iter().enumerate() {
            if matches!(&node.kind, Kind::Map(_, op) if op.line().is_none()) {
                activations.entry(node.origin).or_default().nodes.push(id);
            }
        }
        let lines = rows.bytes.iter().filter(|&&byte| byte == b'\n').count();
        let mut nodes = vec![Seen { low: f64::MAX, high: f64::MIN, mean: 0.0, whole: true }; flow.nodes.len()];
        let (mut results, mut classes) = (Vec::new(), Ok(Vec::new()));
        while let Some(row) = table.next_row()? {
            let cell = |&column: &usize| match row.boolean(column) {
                Some(set) => Ok(f64::from(set)),
                None => match row.number(column)?.to_f64().value() {
                    value if value.abs() <= f32::MAX.into() => Ok(value),
                    _ => Err(row.error(column, "the number is too great for the model")),
                },
            };
            let values = flow.evaluate(&columns.iter().map(cell).collect::<Result<Vec<_>, _>>()?);
            for (seen, &value) in nodes.iter_mut().zip(&values) {
                let (low, high, whole) =
                    (seen.low.min(value), seen.high.max(value), seen.whole && value.fract() == 0.0);
                *seen = Seen { low, high, whole, mean: seen.mean + (value - seen.mean) / (results.len() + 1) as f64 };
            }
            for layer in activations.values_mut() {
                if results.len() % (1 + lines * layer.nodes.len() / SAMPLES) == 0 {
                    layer.samples.extend(layer.nodes.iter().map(|&id| values[id]));
                }
            }
            results.push(goal.iter().map(|&id| values[id]).collect_vec());
            if let Some(column) = label {
                classes = add_class(classes, &model.goal, &row, column);
            }
        }
        if results.is_empty() {
            return Err(table.error("there are no rows to calibrate on").into());
        }
        if nodes.iter().any(|seen| !seen.mean.is_finite()) {
            return Err(table.error("the model overflows on these rows").into());
        }
        for layer in activations.values_mut() {
            let ends = layer.nodes.iter().flat_map(|&id| [nodes[id].low, nodes[id].high]);
            layer.span = ends.minmax().into_option().unwrap_or_default();
        }
        let labels = match labels {
            Labels::Table(own) => Some(read_labels(&model.goal, own, results.len())?),
            _ => label.map(|_| classes),
        };
        let statistics = Statistics { nodes, sources, activations };
        Ok(Self { model, rows, statistics, results, labels, encoded: Default::default() })
    }

    /// Runs the spec on the rows, just as `eval` would.
    pub fn compare(&mut self, Lowered { spec, lines, .. }: &Lowered) -> Result<Comparison, Error> {
        let inputs = spec.inputs().iter().map(|&id| spec.signal(id).clone()).collect_vec();
        if inputs != self.encoded.0 {
            let (mut table, mut values) = (self.rows.open()?, Vec::new());
            let reader = Inputs::bind(spec, &mut table, false)?;
            while let Some(row) = table.next_row()? {
                reader.read(&row, &mut values)?;
            }
            self.encoded = (inputs, values);
        }
        if spec.outputs.iter().any(|&id| spec.port_type(id).is_none_or(|ty| ty.bits() >= i64::BITS)) {
            return Err(Error::Invalid("a score is past the limit of 63 bits".into()));
        }
        let outputs = Reference::new(spec).par_run(&self.encoded.1);
        let scaled = |row: &[i64]| row.iter().zip(lines).map(|(&value, line)| line.at(value as f64)).collect_vec();
        let ours = outputs.chunks(lines.len()).map(scaled).collect_vec();

        let is_class = matches!(self.model.goal, Goal::Class { .. });
        let pairs = || ours.iter().zip(&self.results);
        let (low, high) = self.results.iter().flatten().minmax().into_option().expect("there are rows");
        let agrees = |(ours, theirs): (&Vec<f64>, &Vec<f64>)| match theirs[..] {
            [score] if !is_class => (ours[0] - score).abs() <= TOLERANCE * (high - low),
            _ => winner(ours) == winner(theirs),
        };
        let errors = pairs().flat_map(|(ours, theirs)| ours.iter().zip(theirs).map(|(a, b)| (a - b).abs()));
        let share = |count: usize| count as f64 / ours.len() as f64;
        let accuracy = |results: &[Vec<f64>]| {
            let pairs = self.labels.as_ref()?.as_ref().ok()?.iter().zip(results);
            Some(share(pairs.filter(|&(&label, result)| winner(result) == label).count()))
        };
        Ok(Comparison {
            rows: ours.len(),
            columns: self.statistics.sources.iter().flatten().map(column_name).collect(),
            agreement: share(pairs().filter(|&pair| agrees(pair)).count()),
            greatest_error: (!is_class).then(|| errors.fold(0.0, f64::max)),
            model_accuracy: accuracy(&self.results),
            accuracy: accuracy(&ours),
            label_problem: self.labels.as_ref().and_then(|labels| Some(labels.as_ref().err()?.to_string())),
        })
    }
}

fn column_name(source: &ColumnSource) -> String {
    match source {
        ColumnSource::Name { name, .. } => name.clone(),
        ColumnSource::Number(number) => number.to_string(),
    }
}

/// The first of the greatest scores. A single value is the class itself.
fn winner(scores: &[f64]) -> usize {
    match scores {
        [class] => *class as usize,
        _ => scores.iter().position_min_by(|a, b| (**b + 0.0).total_cmp(&(**a + 0.0))).unwrap_or_default(),
    }
}

type Located = (Vec<usize>, Option<usize>, Option<Vec<ColumnSource>>);

/// The inputs' columns, the labels' column, and what the spec has to record of the former.
fn locate(model: &Model, table: &Table, labels: &Labels) -> Result<Located, Error> {
    let names = model.port_names(&mut Names::default());
    let signals = model.flow.inputs.iter().zip(names).map(|(input, name)| input.signal(name, Type::BIT));
    let own = signals.flat_map(|signal| signal.element_names().collect_vec()).collect_vec();
    let find = |name: &str| table.find(&ColumnSource::named(name));
    let named = own.iter().filter_map(|name| find(name)).collect_vec();
    let label = match labels {
        Labels::Column(name) => Some(table.select(name)?),
        _ if table.width() > own.len() => LABEL_NAMES.into_iter().filter_map(find).find(|label| !named.contains(label)),
        _ => None,
    };
    if named.len() == own.len() {
        return Ok((named, label, None));
    }
    let columns = (0..table.width()).filter(|&column| Some(column) != label).collect_vec();
    let problem = if table.header().is_some_and(|names| names.iter().all(|name| parse_number(name).is_ok())) {
        "the first row is all numbers; if it is data, pass --no-header".into()
    } else if let (false, Some(name)) = (named.is_empty(), own.iter().find(|name| find(name).is_none())) {
        format!("there is no column `{name}`, though others are named like the model's inputs")
    } else if columns.len() != own.len() {
        let hint = match label {
            _ if columns.len() < own.len() => "",
            None => "; name the label's with --label, and remove any others",
            Some(_) => "; remove the others",
        };
        format!("the model has {} inputs, but there are {} columns for them{hint}", own.len(), columns.len())
    } else {
        let by_position = table.header().is_none() && label.is_none();
        let sources = (!by_position).then(|| columns.iter().map(|&column| table.source(column)).collect());
        return Ok((columns, label, sources));
    };
    Err(table.error(problem).into())
}

/// Appends the index of the class in a cell.
fn add_class(classes: Classes, goal: &Goal, row: &nngen_table::Row, column: usize) -> Classes {
    let (mut classes, text, number) = (classes?, row.text(column), row.number(column).ok());
    let count = match goal {
        Goal::Class { scores, .. } => scores.len().max(2),
        Goal::Scores { .. } => goal.nodes().len(),
    };
    let found = match goal {
        _ if count < 2 => return Err(row.error(column, "a single score has no class; --classify would give one")),
        Goal::Class { names: Some(names), .. } => {
            let is_it = |name: &String| name == text || (number.is_some() && parse_number(name).ok() == number);
            names.iter().position(is_it).ok_or_else(|| format!("{:?}", &names[..names.len().min(10)]))
        }
        _ => (0..count).find(|&index| number == Some(index.into())).ok_or_else(|| format!("0 to {}", count - 1)),
    };
    classes.push(found.map_err(|all| row.error(column, format!("the label is none of the model's classes, {all}")))?);
    Ok(classes)
}

fn read_labels(goal: &Goal, rows: &Rows, count: usize) -> Result<Classes, Error> {
    let (mut table, mut classes, mut found) = (rows.open()?, Ok(Vec::new()), 0);
    if table.width() != 1 {
        return Err(table.error("a table of labels has one column").into());
    }
    while let Some(row) = table.next_row()? {
        (classes, found) = (add_class(classes, goal, &row, 0), found + 1);
    }
    if found != count {
        return Err(table.error(format!("there are {found} labels for {count} rows")).into());
    }
    Ok(classes)
}
