//! A model in words.

use itertools::izip;
use nngen_spec::counted;

use super::{Head, Model};

impl Model {
    pub fn in_words(&self, ports: usize) -> String {
        let is_needed = self.needed(ports);
        let hidden = izip!(&self.hidden, &is_needed[ports..]).filter(|(_, is_needed)| **is_needed);
        let (neurons, digits) = hidden.fold((0, 0), |(all, digits), (own, _)| (all + 1, digits + own.addends.len()));
        let (digits, comparisons) = (digits + self.addends().len(), counted(self.cuts().len(), "comparison"));
        let read = is_needed[..ports].iter().filter(|&&is_needed| is_needed).count();
        let inputs = format!("{read} of {}", counted(ports, "input"));
        let features = match neurons {
            0 => inputs.clone(),
            _ => format!("{inputs} and {} of them", counted(neurons, "sum")),
        };
        let network = match neurons {
            0 => format!("a linear model of {} of weights", counted(digits, "signed digit")),
            _ => format!(
                "a network of {} and {} of weights",
                counted(neurons, "hidden neuron"),
                counted(digits, "signed digit")
            ),
        };
        match &self.head {
            Head::Tree(tree) => {
                format!("a tree of {} leaves, with {comparisons} on {features}", tree.tests().len() + 1)
            }
            Head::Scores(scores) if scores.rules.is_empty() => format!("{network}, on {inputs}"),
            Head::Scores(scores) => {
                let rules = format!("a vote of {} on {comparisons}", counted(scores.rules.len(), "rule"));
                if self.addends().is_empty() {
                    format!("{rules} of {features}")
                } else {
                    format!("{network}, and {rules}, on {inputs}")
                }
            }
        }
    }
}
