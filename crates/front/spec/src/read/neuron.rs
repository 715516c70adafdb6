//! The `[neurons.NAME]` tables.

use std::path::Path;

use itertools::Itertools;

use super::Result;
use super::matrix::{self, Matrix};
use super::node::{Node, Table};
use super::reference::Scope;
use crate::error::Diagnostic;
use crate::{Activation, Dense, Discrete, Fires, KobylarzBradley, McCullochPitts, Neuron, Number, Ref, Round, Signal};
use crate::{Statistic, Sums, Term, Tlu, Type};

/// Each kind and its keys, besides `kind` and `initial`.
pub(crate) const KINDS: &[(&str, &[&str])] = &[
    ("tlu", &["inputs", "weights", "bias", "threshold", "fires", "output"]),
    ("mcculloch-pitts", &["excitatory", "inhibitory", "threshold"]),
    ("kobylarz-bradley", &["terms", "threshold", "fires"]),
    ("discrete", &["inputs", "shifts", "reference", "statistic", "order", "threshold", "fires"]),
    ("dense", &["inputs", "weights", "bias", "activation", "slope", "thresholds", "scale", "round", "output"]),
    ("argmax", &["inputs"]),
];

/// A neuron read as far as its length, which every reference to it needs.
pub(super) struct Draft<'a> {
    kind: &'static str,
    table: Table<'a>,
    matrix: Matrix,
}

impl<'a> Draft<'a> {
    pub fn read(node: Node<'a>, folder: &Path) -> Result<Self> {
        let table = node.table().map_err(|error| error.help("start each neuron with a line `[neurons.NAME]`"))?;
        let kinds = KINDS.iter().map(|(kind, _)| *kind).collect_vec();
        let kind = table.get("kind").map(|node| node.word("kind", &kinds)).transpose()?;
        let keys = KINDS.iter().filter(|(each, _)| kind.is_none_or(|kind| kind == *each)).flat_map(|(_, keys)| *keys);
        table.allow(&["kind"].iter().chain(keys).chain(&["initial"]).copied().unique().collect_vec())?;
        let kind = kind.ok_or_else(|| {
            node.error("the key `kind` is missing").help(format!("add one of `{}`", kinds.join("`, `")))
        })?;
        let matrix = match kind {
            "tlu" | "dense" => Matrix::read(table.require("weights")?, folder, Node::number)?,
            "discrete" => Matrix::read(table.require("shifts")?, folder, shift)?,
            _ => Matrix::flat(Vec::new()),
        };
        node.spend(matrix.rows.len())?;
        Ok(Self { kind, table, matrix })
    }

    pub fn len(&self) -> usize {
        self.matrix.rows.len()
    }

    pub fn finish(self, name: &str, scope: &Scope, folder: &Path) -> Result<Signal> {
        let Self { kind, table, matrix: Matrix { rows, is_layer } } = self;
        let len = rows.len();
        let reader = Reader { table, scope, folder, len };
        let neuron = match kind {
            "tlu" => Neuron::Tlu(reader.tlu(rows)?),
            "dense" => Neuron::Dense(reader.dense(rows)?),
            "discrete" => Neuron::Discrete(reader.discrete(rows)?),
            "mcculloch-pitts" => Neuron::McCullochPitts(reader.mcculloch_pitts()?),
            "kobylarz-bradley" => Neuron::KobylarzBradley(reader.kobylarz_bradley()?),
            _ => Neuron::Argmax(reader.inputs()?),
        };
        let signal = Signal::neuron(name, neuron);
        let initial = reader.table.numbers("initial", len, signal.default_initial())?;
        Ok(Signal { is_vector: is_layer, initial, ..signal })
    }
}

fn shift(node: Node) -> Result<Number> {
    let number = node.number()?;
    if number.is_int() { Ok(number) } else { Err(fractional_shift(node)) }
}

fn fractional_shift(node: Node) -> Diagnostic {
    node.error("a shift must be a whole number, not a fraction").help("scale the inputs and the shifts up together")
}

struct Reader<'a> {
    table: Table<'a>,
    scope: &'a Scope<'a>,
    folder: &'a Path,
    len: usize,
}

impl Reader<'_> {
    fn refs(&self, node: Node) -> Result<Vec<Ref>> {
        self.scope.refs(node.list()?)
    }

    fn inputs(&self) -> Result<Vec<Ref>> {
        self.refs(self.table.require("inputs")?)
    }

    fn fires(&self) -> Result<Fires> {
        Ok(self.table.optional("fires", |node| node.keyword("comparison"))?.unwrap_or(Fires::AtLeast))
    }

    fn output(&self) -> Result<Option<Type>> {
        self.table.optional("output", |node| match super::read_type(node)? {
            (ty, None) => Ok(ty),
            (ty, Some(_)) => Err(node.error("`output` is the type of one element").help(format!("write `\"{ty}\"`"))),
        })
    }

    fn sums(&self, weights: Vec<Vec<Number>>) -> Result<Sums> {
        let bias = match self.table.get("bias") {
            Some(node) => matrix::each(node, self.folder, self.len)?,
            None => vec![Number::ZERO; self.len],
        };
        Ok(Sums { inputs: self.inputs()?, weights, bias })
    }

    fn tlu(&self, weights: Vec<Vec<Number>>) -> Result<Tlu> {
        let output = self.output()?;
        if !matches!(output, None | Some(Type::BIT | Type::Bipolar)) {
            let error = self.table.require("output")?.error("the `output` of a `tlu` is `bit` or `bipolar`");
            return Err(error.help("use `kind = \"dense\"` for a wider value"));
        }
        Ok(Tlu {
            sums: self.sums(weights)?,
            threshold: self.table.numbers("threshold", self.len, Number::ZERO)?,
            fires: self.fires()?,
            bipolar: output == Some(Type::Bipolar),
        })
    }

    fn mcculloch_pitts(&self) -> Result<McCullochPitts> {
        let bits = |key| Ok::<_, Diagnostic>(self.table.optional(key, |node| self.refs(node))?.unwrap_or_default());
        let threshold = self.table.require("threshold")?.number()?;
        Ok(McCullochPitts { excitatory: bits("excitatory")?, inhibitory: bits("inhibitory")?, threshold })
    }

    fn kobylarz_bradley(&self) -> Result<KobylarzBradley> {
        const FORM: &str = "a term is a weight and then its bits, as in `terms = [[1, \"a\"], [-2, \"a\", \"b\"]]`";
        let terms = self.table.require("terms")?.list_of(|term| {
            let mut items = term.list().map_err(|error| error.help(FORM))?;
            let weight = items.next().ok_or_else(|| term.error("this term is empty")).and_then(Node::number);
            Ok(Term { weight: weight.map_err(|error| error.help(FORM))?, bits: self.scope.refs(items)? })
        })?;
        let threshold = self.table.optional("threshold", Node::number)?.unwrap_or(Number::ONE);
        Ok(KobylarzBradley { terms, threshold, fires: self.fires()? })
    }

    fn discrete(&self, shifts: Vec<Vec<Number>>) -> Result<Discrete> {
        let word = self.table.optional("statistic", |node| node.word("statistic", Statistic::WORDS))?;
        let order = match word {
            Some("moment") => self.table.require("order")?.count()? as u32,
            _ => self.table.forbid(&["order"], "applies only with `statistic = \"moment\"`").map(|()| 0)?,
        };
        let statistic = word.and_then(|word| Statistic::named(word, order)).unwrap_or(Statistic::Unique);
        if !shifts.iter().flatten().all(Number::is_int) {
            return Err(fractional_shift(self.table.require("shifts")?));
        }
        Ok(Discrete {
            inputs: self.inputs()?,
            shifts: shifts.iter().map(|row| row.iter().map(Number::floor).collect()).collect(),
            reference: self.table.optional("reference", |node| node.each(self.len, Node::integer))?,
            statistic,
            threshold: self.table.require("threshold")?.each(self.len, Node::number)?,
            fires: self.fires()?,
        })
    }

    fn dense(&self, weights: Vec<Vec<Number>>) -> Result<Dense> {
        Ok(Dense {
            sums: self.sums(weights)?,
            activation: self.activation()?,
            scale: self.table.numbers("scale", self.len, Number::ONE)?,
            round: self.table.optional("round", |node| node.keyword("rounding"))?.unwrap_or(Round::Floor),
            output: self.output()?,
        })
    }

    fn activation(&self) -> Result<Activation> {
        let word = self.table.optional("activation", |node| node.word("activation", Activation::WORDS))?;
        for (key, owner) in [("slope", "leaky-relu"), ("thresholds", "staircase")] {
            if word != Some(owner) {
                self.table.forbid(&[key], &format!("applies only with `activation = \"{owner}\"`"))?;
            }
        }
        Ok(match word {
            Some(word @ ("sigmoid" | "tanh")) if self.table.get("scale").is_none() => {
                let error = self.table.require("activation")?.error(format!("`{word}` needs a `scale`"));
                return Err(error.help("its value stays below 1, so spread it over `output`, as in `scale = 127`"));
            }
            Some("sigmoid") => Activation::Sigmoid,
            Some("tanh") => Activation::Tanh,
            Some("relu") => Activation::Relu,
            Some("leaky-relu") => {
                let slope = self.table.optional("slope", Node::number)?;
                Activation::LeakyRelu { slope: slope.unwrap_or(Number::ONE / Number::from(100)) }
            }
            Some("staircase") => Activation::Staircase { thresholds: self.stairs(self.table.require("thresholds")?)? },
            _ => Activation::Linear,
        })
    }

    fn stairs(&self, node: Node) -> Result<Vec<Vec<Number>>> {
        if node.is_list_of_lists() {
            return node.each(self.len, |row| row.list_of(Node::number));
        }
        node.repeated(self.len, |row| row.spend(row.list()?.len()).and_then(|()| row.list_of(Node::number)))
    }
}
