//! The keys of a `[neurons.NAME]` table.

use itertools::Itertools;

use super::reference::collapsed;
use super::text::{Text, each, integer, list, number, row, string};
use crate::{Activation, Dense, Discrete, Fires, Keyword, Network, Neuron, Number, Ref, Round, Statistic, Sums};

pub(super) fn write(text: &mut Text, network: &Network, neuron: &Neuron, is_layer: bool) {
    text.set("kind", string(neuron.kind()));
    let mut writer = Writer { text, network, is_layer };
    match neuron {
        Neuron::Tlu(tlu) => {
            writer.sums(&tlu.sums);
            text.numbers("threshold", &tlu.threshold, &Number::ZERO);
            fires(text, tlu.fires);
            text.set_some("output", tlu.bipolar.then(|| string("bipolar")));
        }
        Neuron::McCullochPitts(cell) => {
            for (key, bits) in [("excitatory", &cell.excitatory), ("inhibitory", &cell.inhibitory)] {
                if !bits.is_empty() {
                    writer.refs(key, bits);
                }
            }
            text.set("threshold", number(&cell.threshold));
        }
        Neuron::KobylarzBradley(cell) => {
            let terms =
                cell.terms.iter().map(|term| [vec![number(&term.weight)], collapsed(network, &term.bits)].concat());
            text.rows("terms", terms.map(row));
            text.numbers("threshold", std::slice::from_ref(&cell.threshold), &Number::ONE);
            fires(text, cell.fires);
        }
        Neuron::Discrete(discrete) => writer.discrete(discrete),
        Neuron::Dense(dense) => writer.dense(dense),
        Neuron::Argmax(inputs) => writer.refs("inputs", inputs),
    }
}

fn fires(text: &mut Text, fires: Fires) {
    text.set_some("fires", (fires != Fires::AtLeast).then(|| string(fires.word())));
}

struct Writer<'a> {
    text: &'a mut Text,
    network: &'a Network,
    is_layer: bool,
}

impl Writer<'_> {
    fn refs(&mut self, key: &str, refs: &[Ref]) {
        self.text.list(key, collapsed(self.network, refs));
    }

    fn matrix<T>(&mut self, key: &str, rows: &[Vec<T>], is_layer: bool, write: fn(&T) -> String) {
        match is_layer {
            true => self.text.rows(key, rows.iter().map(|values| row(values.iter().map(write)))),
            false => self.text.set(key, list(rows[0].iter().map(write))),
        }
    }

    fn sums(&mut self, sums: &Sums) {
        self.refs("inputs", &sums.inputs);
        self.matrix("weights", &sums.weights, self.is_layer, number);
        self.text.numbers("bias", &sums.bias, &Number::ZERO);
    }

    fn discrete(&mut self, discrete: &Discrete) {
        self.refs("inputs", &discrete.inputs);
        self.matrix("shifts", &discrete.shifts, self.is_layer, integer);
        self.text.set_some("reference", discrete.reference.as_ref().map(|states| each(states, integer)));
        self.text.set("statistic", string(discrete.statistic.word()));
        if let Statistic::Moment { order } = discrete.statistic {
            self.text.set("order", order.to_string());
        }
        self.text.set("threshold", each(&discrete.threshold, number));
        fires(self.text, discrete.fires);
    }

    fn dense(&mut self, dense: &Dense) {
        self.sums(&dense.sums);
        self.text
            .set_some("activation", (dense.activation != Activation::Linear).then(|| string(dense.activation.word())));
        match &dense.activation {
            Activation::LeakyRelu { slope } => self.text.set("slope", number(slope)),
            Activation::Staircase { thresholds } => {
                self.matrix("thresholds", thresholds, !thresholds.iter().all_equal(), number)
            }
            _ => {}
        }
        match dense.activation {
            Activation::Sigmoid | Activation::Tanh => self.text.set("scale", each(&dense.scale, number)),
            _ => self.text.numbers("scale", &dense.scale, &Number::ONE),
        }
        self.text.set_some("round", (dense.round != Round::Floor).then(|| string(dense.round.word())));
        self.text.set_some("output", dense.output.map(|ty| string(&ty.to_string())));
    }
}
