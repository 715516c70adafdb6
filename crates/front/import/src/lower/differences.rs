//! Where a model's floats are too coarse for what the spec computes exactly.

use itertools::Itertools;

use super::Lowering;
use super::chain::Chain;
use super::lattice::{self, whole};
use super::units::Row;
use crate::Error;
use crate::flow::{DataType, Line, NodeId};
use crate::goal::Tail;

/// Each is reported once.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub enum Cause {
    Rounding,
    Ties,
}

/// The greatest power of two of which a number is a multiple.
fn lowest_bit(value: f64) -> f64 {
    let (fraction, exponent) = libm::frexp(value.abs());
    let digits = (fraction * 2f64.powi(53)) as u64;
    if digits == 0 { f64::INFINITY } else { 2f64.powi(exponent - 53 + digits.trailing_zeros() as i32) }
}

impl Lowering<'_> {
    fn differs(&mut self, cause: Cause, id: NodeId, how: String) {
        let node = self.model.describe(self.origin(id));
        self.differences.entry(cause).or_insert(format!("{node} {how}"));
    }

    /// Notes it if the model rounds a sum, or a line of one. Other functions are evaluated in the model's own types.
    pub(super) fn note_rounding(&mut self, row: &Row, (low, high): (i64, i64), chain: Chain) {
        let ends = 0..=if chain.line().is_some() { chain.nodes.len() } else { 0 };
        for head in ends.map(|end| chain.split(end).0).filter(|_| row.exact && low < high) {
            let (ty, line) =
                (self.model.flow.nodes[head.end()].ty, row.line.then(head.line().unwrap_or(Line::IDENTITY)));
            let size = line.at(low as f64).abs().max(line.at(high as f64).abs());
            let grain = lowest_bit(line.unit).min(lowest_bit(line.offset));
            // A float32 rounds every fraction a little, which the manual allows for; whole numbers should stay whole.
            let is_expected = ty == DataType::Float && grain < 1.0;
            if !ty.is_integer() && !is_expected && (size > grain * ty.whole_up_to() || !ty.holds(size)) {
                let digits = ty.whole_up_to().log2();
                let how =
                    format!("rounds its results to {ty}, with {digits} binary digits; the spec keeps every digit");
                self.differs(Cause::Rounding, head.end(), how);
            }
        }
    }

    /// Notes it if the tail that was taken off a classifier can make different scores equal, or refuses it.
    pub(super) fn check_tail(
        &mut self,
        scores: &[NodeId],
        rows: &[Row],
        tail: &Tail,
        is_own: bool,
    ) -> Result<(), Error> {
        let (flow, is_exact) = (&self.model.flow, rows.iter().all(|row| row.exact));
        let before = Chain { flow, source: scores[0], nodes: &tail.before };
        let ties = |id: NodeId| {
            let ty = flow.nodes[id].ty;
            format!("can round different scores to one {ty}; the model then takes the first, and the spec the greater")
        };
        for row in rows.iter().filter(|row| is_exact && !row.is_constant()) {
            // These functions are flattest, and floats coarsest, at the ends of the range.
            let (low, high) = self.range(&row.sum, scores[0])?;
            for sum in [low, high - 1].into_iter().filter(|_| low < high) {
                let [lesser, greater] = [sum, sum + 1].map(|sum| before.values(row.line.at(sum as f64)));
                if let Some((index @ 1.., ((id, _), _))) = lesser.zip(greater).find_position(|(a, b)| a.1 == b.1) {
                    self.differs(Cause::Ties, tail.before[index - 1], ties(id));
                }
            }
        }

        let coarse =
            tail.shares.iter().copied().find(|&id| matches!(flow.nodes[id].ty, DataType::Half | DataType::Brain));
        let gap = least_gap(rows) * before.line().map_or(0.0, |line| line.unit);
        match (tail.merger(flow), coarse) {
            (None, None) => {}
            _ if is_exact && tail.keeps_lead(flow, scores.len(), gap) => {}
            (Some(merger), _) if is_own && is_exact => {
                let cause = "it can make the two greatest probabilities equal, and a circuit cannot compute a softmax; \
                             for the class with the greatest score, name the probabilities' output with --head and \
                             pass --classify, or export the model without its softmax";
                return Err(self.fault(merger, cause));
            }
            (Some(merger), _) => {
                let how =
                    "can make the two greatest probabilities equal; the spec takes the class with the greater score";
                self.differs(Cause::Ties, merger, how.into());
            }
            (None, Some(id)) => self.differs(Cause::Ties, id, ties(id)),
        }
        Ok(())
    }
}

/// The least by which two scores can differ; zero if that is not known.
fn least_gap(rows: &[Row]) -> f64 {
    let units = rows.iter().filter(|row| !row.is_constant()).map(|row| row.line.unit);
    let Some(unit) = lattice::unit(units, 255.0) else { return 0.0 };
    let fraction = |row: &Row| {
        let lead = (row.line.offset - rows[0].line.offset) / unit;
        whole(lead, lead).map_or(lead - lead.floor(), |_| 0.0)
    };
    let fractions = rows.iter().map(fraction).chain([1.0]).sorted_by(f64::total_cmp).dedup();
    unit * fractions.tuple_windows().map(|(a, b)| b - a).fold(1.0, f64::min)
}
