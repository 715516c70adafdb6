//! The keys of a `[neurons.NAME]` table.

use itertools::Itertools;

use super::npy;
use super::reference::collapsed;
use super::text::{Text, each, integer, list, number, row, string};
use crate::{Discrete, Fires, Keyword, Network, Neuron, Number, Ref, Signal, Statistic, Sums, Term};

/// An array with more numbers than this goes in a file, if a file can hold them exactly.
const MOST_INLINE: usize = 1024;

pub(super) struct Writer<'a> {
    pub text: &'a mut Text,
    pub arrays: &'a mut Vec<(String, Vec<u8>)>,
    pub network: &'a Network,
    pub signal: &'a Signal,
    /// What the names of files start with, if there may be files.
    pub stem: Option<&'a str>,
    pub format: u8,
}

impl Writer<'_> {
    pub fn neuron(&mut self, neuron: &Neuron) {
        self.text.set("kind", string(neuron.kind()));
        match neuron {
            Neuron::Tlu(tlu) => {
                self.sums(&tlu.sums);
                self.text.numbers("threshold", &tlu.threshold, &Number::ZERO);
                self.fires(tlu.fires);
                self.text.set_some("output", tlu.bipolar.then(|| string("bipolar")));
            }
            Neuron::McCullochPitts(cell) => {
                for (key, bits) in [("excitatory", &cell.excitatory), ("inhibitory", &cell.inhibitory)] {
                    if !bits.is_empty() {
                        self.refs(key, bits);
                    }
                }
                self.text.set("threshold", number(&cell.threshold));
            }
            Neuron::KobylarzBradley(cell) => {
                self.terms(&cell.terms);
                self.text.numbers("threshold", std::slice::from_ref(&cell.threshold), &Number::ONE);
                self.fires(cell.fires);
            }
            Neuron::Score(score) => {
                self.text.set("score", "true");
                self.terms(&score.terms);
            }
            Neuron::Discrete(discrete) => self.discrete(discrete),
            Neuron::Dense(dense) => self.sums(&dense.sums),
            Neuron::Argmax(inputs) => self.refs("inputs", inputs),
            Neuron::Conv(conv) => self.conv(conv),
            Neuron::Pool(pool) => self.pool(pool),
            Neuron::Add(add) => self.add(add),
        }
        neuron.finish().into_iter().for_each(|finish| self.finish(finish));
    }

    fn fires(&mut self, fires: Fires) {
        self.text.set_some("fires", (fires != Fires::AtLeast).then(|| string(fires.word())));
    }

    fn terms(&mut self, terms: &[Term]) {
        let term = |term: &Term| row([vec![number(&term.weight)], collapsed(self.network, &term.bits)].concat());
        self.text.rows("terms", terms.iter().map(term));
    }

    /// Puts a large matrix in a file, and returns whether it did.
    pub fn set_file(&mut self, key: &str, rows: &[Vec<Number>], row_shape: &[usize]) -> bool {
        let Some(stem) = self.stem.filter(|_| rows.len() * rows[0].len() > MOST_INLINE) else { return false };
        let shape = self.signal.is_vector.then_some(rows.len()).into_iter().chain(row_shape.iter().copied());
        let Some(bytes) = npy::file(&shape.collect_vec(), &rows.iter().flatten().collect_vec()) else { return false };
        // Some file systems take names that differ only by case for one.
        let name = |copy| format!("{stem}.{}{}.{key}.npy", self.signal.name, "_".repeat(copy));
        let is_free = |name: &String| !self.arrays.iter().any(|(other, _)| other.eq_ignore_ascii_case(name));
        let name = (0..).map(name).find(is_free).expect("the names do not run out");
        self.text.set(key, string(&name));
        self.arrays.push((name, bytes));
        true
    }

    fn refs(&mut self, key: &str, refs: &[Ref]) {
        self.text.list(key, collapsed(self.network, refs));
    }

    pub fn matrix<T>(&mut self, key: &str, rows: &[Vec<T>], is_layer: bool, write: fn(&T) -> String) {
        match is_layer {
            true => self.text.rows(key, rows.iter().map(|values| row(values.iter().map(write)))),
            false => self.text.set(key, list(rows[0].iter().map(write))),
        }
    }

    fn sums(&mut self, sums: &Sums) {
        self.refs("inputs", &sums.inputs);
        if !self.set_file("weights", &sums.weights, &[sums.inputs.len()]) {
            self.matrix("weights", &sums.weights, self.signal.is_vector, number);
        }
        self.text.numbers("bias", &sums.bias, &Number::ZERO);
    }

    fn discrete(&mut self, discrete: &Discrete) {
        self.refs("inputs", &discrete.inputs);
        self.matrix("shifts", &discrete.shifts, self.signal.is_vector, integer);
        self.text.set_some("reference", discrete.reference.as_ref().map(|states| each(states, integer)));
        self.text.set("statistic", string(discrete.statistic.word()));
        if let Statistic::Moment { order } = discrete.statistic {
            self.text.set("order", order.to_string());
        }
        self.text.set("threshold", each(&discrete.threshold, number));
        self.fires(discrete.fires);
    }
}
