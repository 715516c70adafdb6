//! Kobylarz-Bradley neurons: affirmation, refutation and subsumption, then retest and repair.

mod compact;
mod polynomial;
mod rows;
mod rule;

use itertools::Itertools;
use nngen_spec::{Fires, Int, KobylarzBradley, Neuron, Number, Ref, counted};

use self::polynomial::{Polynomial, spell};
use self::rows::{Columns, Literal, active_inputs};
use crate::learn::lesson::{Learnt, Lesson};

#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    /// Takes the rows as they come. By default those with fewer active inputs go first, which needs no repair.
    pub given_order: bool,
    /// After an affirmation, drops the terms that contain the new one, where every trained row stays right.
    pub subsume: bool,
    /// Looks for fewer and shorter terms that fit the same rows.
    pub compact: bool,
    pub trace: bool,
}

pub(crate) fn learn(lesson: &Lesson, options: &Options) -> Learnt {
    let columns = Columns::new(&lesson.examples, lesson.inputs.len());
    let mut trainer = Trainer {
        lesson,
        options,
        polynomial: Polynomial::zero(&columns, lesson.examples.len()),
        trained: lesson.examples.iter().map(|example| example.row < lesson.kept_rows).collect(),
        trace: Vec::new(),
    };
    trainer.resume();
    let is_wrong = |&index: &usize| trainer.trained[index] && !trainer.holds(index, &trainer.polynomial.values[index]);
    let kept_errors = (0..lesson.examples.len()).filter(is_wrong).count();
    trainer.train();
    if options.compact {
        trainer.polynomial = compact::smallest(lesson, &columns, trainer.polynomial);
        trainer.log(|trainer| format!("compacted: {}", trainer.polynomial.spell(lesson)));
    }
    let cell =
        KobylarzBradley { terms: trainer.polynomial.to_terms(lesson), threshold: Number::ONE, fires: Fires::AtLeast };
    Learnt { trace: trainer.trace, kept_errors, ..Neuron::KobylarzBradley(cell).into() }
}

struct Trainer<'a> {
    lesson: &'a Lesson<'a>,
    options: &'a Options,
    polynomial: Polynomial<'a>,
    /// Whether each example has been presented.
    trained: Vec<bool>,
    trace: Vec<String>,
}

impl Trainer<'_> {
    fn resume(&mut self) {
        let lesson = self.lesson;
        let literal = |bit: &Ref| {
            let input = lesson.inputs.partition_point(|input| (input.signal, input.index) < (bit.signal, bit.index));
            Literal { input: input as u32, inverted: bit.inverted }
        };
        for term in lesson.start {
            self.polynomial.add(&term.bits.iter().map(literal).sorted().dedup().collect_vec(), term.weight.numerator());
        }
    }

    fn train(&mut self) {
        let lesson = self.lesson;
        let mut order = (0..lesson.examples.len()).collect_vec();
        if !self.options.given_order {
            order.sort_by_key(|&index| lesson.examples[index].pattern.len());
        }
        order.iter().for_each(|&index| self.present(index));
        // A repair changes only rows with more active inputs, so each pass settles at least one more size for good.
        loop {
            let wrong = order.iter().filter(|&&index| !self.holds(index, &self.polynomial.values[index])).count();
            self.log(|trainer| {
                format!("retest, {} wrong: {}", counted(wrong, "row"), trainer.polynomial.spell(lesson))
            });
            if wrong == 0 {
                return;
            }
            for &index in &order {
                if !self.holds(index, &self.polynomial.values[index]) {
                    self.present(index);
                }
            }
        }
    }

    fn holds(&self, index: usize, value: &Int) -> bool {
        (*value >= Int::ONE) == self.lesson.examples[index].fires
    }

    fn present(&mut self, index: usize) {
        let (lesson, example) = (self.lesson, self.lesson.examples[index]);
        let value = self.polynomial.values[index].clone();
        let step = || {
            format!(
                "{}, {} with F = {value}",
                (lesson.place)(example.row),
                if example.fires { "affirm" } else { "refute" }
            )
        };
        self.trained[index] = true;
        if self.holds(index, &value) {
            return self.log(|_| format!("{}: no change", step()));
        }
        let (product, weight) = (active_inputs(&example), Int::from(example.fires) - &value);
        self.polynomial.add(&product, &weight);
        self.log(|trainer| {
            format!("{}: add {}; {}", step(), spell(lesson, &product, &weight), trainer.polynomial.spell(lesson))
        });
        if example.fires && self.options.subsume {
            self.subsume(&product);
        }
    }

    fn subsume(&mut self, affirmed: &[Literal]) {
        let contains = |product: &[Literal]| {
            product.len() > affirmed.len() && affirmed.iter().all(|bit| product.binary_search(bit).is_ok())
        };
        for (product, weight) in self.polynomial.terms().filter(|(product, _)| contains(product)).cloned().collect_vec()
        {
            let is_harmed =
                |index: usize| self.trained[index] && !self.holds(index, &(&self.polynomial.values[index] - &weight));
            if !self.polynomial.covered_by(&product).iter().any(is_harmed) {
                self.polynomial.add(&product, &-&weight);
                let lesson = self.lesson;
                self.log(|trainer| {
                    format!("subsume {}; {}", spell(lesson, &product, &weight), trainer.polynomial.spell(lesson))
                });
            }
        }
    }

    fn log(&mut self, line: impl FnOnce(&Self) -> String) {
        if self.options.trace {
            self.trace.push(format!("{}: {}", self.lesson.name, line(self)));
        }
    }
}
