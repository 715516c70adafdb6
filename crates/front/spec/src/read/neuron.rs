//! The keys of the kinds that have no windows or operands.

use super::Result;
use super::finish::{FINISH_KEYS, finish};
use super::matrix::Folder;
use super::node::{Node, Table};
use super::reference::Scope;
use super::types::element_type;
use crate::error::Diagnostic;
use crate::{Dense, Discrete, Fires, KobylarzBradley, McCullochPitts, Neuron, Number, Ref, Score};
use crate::{Statistic, Sums, Term, Tlu, Type};

pub(super) fn shift(node: Node) -> Result<Number> {
    let number = node.number()?;
    if number.is_int() { Ok(number) } else { Err(fractional_shift(node)) }
}

fn fractional_shift(node: Node) -> Diagnostic {
    node.error("a shift must be a whole number, not a fraction").help("scale the inputs and the shifts up together")
}

pub(super) struct Reader<'a> {
    pub table: &'a Table<'a>,
    pub scope: &'a Scope<'a>,
    pub folder: &'a Folder<'a>,
    /// The number of rows.
    pub len: usize,
}

impl Reader<'_> {
    fn refs(&self, node: Node) -> Result<Vec<Ref>> {
        self.scope.refs(node.list()?)
    }

    pub fn inputs(&self) -> Result<Vec<Ref>> {
        self.refs(self.table.require("inputs")?)
    }

    fn fires(&self) -> Result<Fires> {
        Ok(self.table.optional("fires", |node| node.keyword("comparison"))?.unwrap_or(Fires::AtLeast))
    }

    fn sums(&self, weights: Vec<Vec<Number>>) -> Result<Sums> {
        let bias = self.folder.numbers(self.table, "bias", self.len, Number::ZERO)?;
        Ok(Sums { inputs: self.inputs()?, weights, bias })
    }

    pub fn tlu(&self, weights: Vec<Vec<Number>>) -> Result<Tlu> {
        let output = self.table.optional("output", element_type)?;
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

    pub fn mcculloch_pitts(&self) -> Result<McCullochPitts> {
        let bits = |key| Ok::<_, Diagnostic>(self.table.optional(key, |node| self.refs(node))?.unwrap_or_default());
        let threshold = self.table.require("threshold")?.number()?;
        Ok(McCullochPitts { excitatory: bits("excitatory")?, inhibitory: bits("inhibitory")?, threshold })
    }

    pub fn kobylarz_bradley(&self) -> Result<Neuron> {
        const FORM: &str = "a term is a weight and then its bits, as in `terms = [[1, \"a\"], [-2, \"a\", \"b\"]]`";
        let terms = self.table.require("terms")?.list_of(|term| {
            let mut items = term.list().map_err(|error| error.help(FORM))?;
            let weight = items.next().ok_or_else(|| term.error("this term is empty")).and_then(Node::number);
            Ok(Term { weight: weight.map_err(|error| error.help(FORM))?, bits: self.scope.refs(items)? })
        })?;
        if self.table.optional("score", Node::boolean)? == Some(true) {
            self.table.forbid(&["threshold", "fires"], "does not apply with `score = true`")?;
            return Ok(Neuron::Score(Score { terms, finish: finish(self.table, self.folder, 1)? }));
        }
        self.table.forbid(FINISH_KEYS, "applies only with `score = true`")?;
        let threshold = self.table.optional("threshold", Node::number)?.unwrap_or(Number::ONE);
        Ok(Neuron::KobylarzBradley(KobylarzBradley { terms, threshold, fires: self.fires()? }))
    }

    pub fn discrete(&self, shifts: Vec<Vec<Number>>) -> Result<Discrete> {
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

    pub fn dense(&self, weights: Vec<Vec<Number>>) -> Result<Dense> {
        Ok(Dense { sums: self.sums(weights)?, finish: finish(self.table, self.folder, self.len)? })
    }
}
