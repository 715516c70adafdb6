//! What follows an engine's accumulators.

use itertools::{Itertools, iproduct};
use nngen_blocks::Table;
use nngen_graph::{Form, Scaling};
use nngen_layers::{Function, Layer, Range, Response};
use nngen_rtl::{Expr, when};
use nngen_spec::{Activation, Int, Number, Type};
use nngen_target::Family;

use super::shape::{Rounds, Shape};
use super::steps::Steps;
use crate::candidate::{Finish, Matrix};
use crate::stage::built::{Built, Setting};
use crate::stage::kernel::Kernel;
use crate::{Error, wires};

/// A finish with its kernels.
pub enum Finisher<'a> {
    Search(&'a [Vec<Vec<Int>>]),
    Shared(Kernel),
    Scaled { scaling: &'a Scaling, rounds: Rounds, multiplier: Box<Kernel>, clamp: Kernel },
}

/// One lane of an engine, from the cycle in which its accumulator shows a row's sum.
pub struct Lane<'a> {
    pub built: &'a mut Built,
    pub steps: &'a mut Steps,
    pub matrix: &'a Matrix,
    pub shape: Shape,
    pub family: &'static Family,
    pub index: usize,
    /// The age of a pass's last step in that cycle.
    pub age: usize,
}

impl<'a> Finisher<'a> {
    pub fn new(setting: Setting, layer: &Layer, matrix: &'a Matrix, shape: Shape) -> Result<Self, Error> {
        let respond = |response: &Response, bits: usize, greatest: Int| {
            let input = [("sum", Type::Unsigned(bits as u32), vec![Range::new(0, greatest)])];
            let sum = |_: &mut _, inputs: &[Vec<Form>], _| Ok(inputs[0][0].clone());
            Kernel::responding(layer, "finish", &input, [response].into_iter(), sum, setting.engine_options)
        };
        Ok(match &matrix.finish {
            Finish::Search(tables) => Self::Search(tables),
            Finish::Shared { response, greatest } => {
                Self::Shared(respond(response, matrix.sum_bits, greatest.clone())?)
            }
            Finish::Scaled(scaling) => {
                let rounds = shape.rounds(matrix, scaling);
                let places =
                    iproduct!(0..rounds.bits, 0..matrix.sum_bits).map(|(a, b)| Int::ONE << (a + b)).collect_vec();
                let multiplier = Kernel::adder(&format!("{}_multiplier", layer.name), &places, setting.engine_options)?;
                // The earlier rounds have dropped some of the low bits already.
                let gain = Number::ONE / (Int::ONE << (scaling.shift - rounds.bits * (rounds.count - 1)));
                let activation = if scaling.rectified { Activation::Relu } else { Activation::Linear };
                let finish =
                    nngen_spec::Finish { activation, output: Some(matrix.output), ..nngen_spec::Finish::identity(1) };
                let response =
                    Response { gain, offset: scaling.offset.clone().into(), function: Function::Finish(finish) };
                let clamp = respond(&response, rounds.product_bits, (Int::ONE << rounds.product_bits) - 1)?;
                Self::Scaled { scaling, rounds, multiplier: Box::new(multiplier), clamp }
            }
        })
    }

    /// The cycles from a sum to its value.
    pub fn latency(&self) -> usize {
        match self {
            Self::Search(tables) => 2 * tables.len(),
            Self::Shared(kernel) => kernel.latency,
            Self::Scaled { rounds, multiplier, clamp, .. } => 2 + multiplier.latency + rounds.count + clamp.latency,
        }
    }

    pub fn build(&self, mut lane: Lane, sum: Expr) -> Expr {
        let (name, output) = (lane.name("finish"), lane.matrix.output);
        match self {
            Self::Search(tables) => lane.search(tables, sum),
            Self::Shared(kernel) => kernel.apply(lane.built, &name, vec![sum], output),
            Self::Scaled { scaling, rounds, multiplier, clamp } => {
                let product = lane.multiply(scaling, *rounds, multiplier, sum);
                clamp.apply(lane.built, &name, vec![product], output)
            }
        }
    }
}

impl Lane<'_> {
    fn name(&self, role: &str) -> String {
        format!("pe{}_{role}", self.index)
    }

    /// A table with some words for each pass, which is read `age` cycles after a pass's last step. `within` picks one.
    fn look_up(
        &mut self,
        role: &str,
        width: usize,
        age: usize,
        within: Expr,
        of_row: impl Fn(usize) -> Vec<Int>,
    ) -> Expr {
        // A lane without a row in the last pass repeats another, whose value is dropped.
        let rows =
            (0..self.shape.passes).map(|pass| (pass * self.shape.lanes + self.index).min(self.matrix.rows() - 1));
        let entries = rows.flat_map(|row| of_row(row).into_iter().map(move |value| (row, value)));
        let (words, notes) =
            entries.map(|(row, value)| (wires::pack([&value].into_iter(), width), format!("row {row}"))).unzip();
        let table = Table { width, words, notes, family: self.family, price: self.shape.price };
        self.built.cost += table.cost();
        let pass = if self.shape.passes > 1 { self.steps.pass(&mut self.built.module, age) } else { Expr::zeros(0) };
        let name = self.name(role);
        table.build(&mut self.built.module, &name, &Expr::concat([within, pass]))
    }

    fn search(&mut self, tables: &[Vec<Vec<Int>>], mut sum: Expr) -> Expr {
        let (mut found, width) = (sum.top(), sum.width());
        for (stage, thresholds) in tables.iter().enumerate() {
            let bit = tables.len() - 1 - stage;
            self.built.module.comment(format!(
                "A binary search finds bit {bit} of the value. Its table has thresholds by row and by the bits found so far, \
                 negated: adding one carries out exactly when the sum meets it."
            ));
            let negated = |row: usize| thresholds[row].iter().map(|threshold| -threshold).collect();
            let threshold =
                self.look_up(&format!("threshold_{bit}"), width, self.age + 2 * stage, found.clone(), negated);
            let [waiting, known, margin, next_sum, next_found] =
                ["waiting", "known", "margin", "sought", "found"].map(|role| self.name(&format!("{role}_{bit}")));
            let module = &mut self.built.module;
            let (waiting, known) = (module.delayed(&waiting, sum), module.delayed(&known, found));
            let margin = module.wire(&margin, waiting.resize(width + 1) + threshold.resize(width + 1));
            found = module.delayed(&next_found, Expr::concat([margin.top(), known]));
            sum = if bit > 0 { module.delayed(&next_sum, waiting) } else { waiting };
        }
        // The search counts from the lowest value, and so has a signed value's top bit inverted.
        let lowest = wires::constant(&self.matrix.output.low(), self.matrix.output);
        found ^ lowest
    }

    fn multiply(&mut self, scaling: &Scaling, rounds: Rounds, tree: &Kernel, sum: Expr) -> Expr {
        self.built.module.comment(format!(
            "The sum times the row's multiplier, plus its addend: {} rounds of {} bits each, from the lowest. Bits below the \
             result are dropped on the way.",
            rounds.count, rounds.bits
        ));
        let (bits, multiplied_at) = (rounds.count * rounds.bits, self.age + 2 + tree.latency);
        let next = self.look_up("next_multiplier", bits, self.age - 1, Expr::zeros(0), |row| {
            vec![scaling.multipliers[row].clone()]
        });
        let [factor, multiplier, multiples, tree_name, product] =
            ["factor", "multiplier", "multiples", "multiplier_tree", "scaled"].map(|role| self.name(role));
        let (module, takes_sum) = (&mut self.built.module, self.steps.closed(self.age));
        let (factor, multiplier) = (module.register(&factor, sum.width()), module.register(&multiplier, bits));
        let rest = multiplier.above(rounds.bits).resize(bits);
        module.clocked([when(&takes_sum, [factor.load(&sum)]), multiplier.load(takes_sum.select(next, rest))]);
        let rows = (0..rounds.bits).map(|bit| &factor & multiplier.bit(bit).repeat(sum.width()));
        let multiples = module.delayed(&multiples, Expr::concat(rows));
        let multiple = tree.apply(self.built, &tree_name, vec![multiples], Type::Unsigned(rounds.product_bits as u32));
        let addend = self.look_up("addend", rounds.product_bits, multiplied_at - 1, Expr::zeros(0), |row| {
            vec![scaling.addends[row].clone()]
        });
        let is_first = if rounds.count > 1 { self.steps.closed(multiplied_at) } else { Expr::truth(true) };
        let product = self.built.module.register(&product, rounds.product_bits);
        let earlier = product.above(rounds.bits).resize(rounds.product_bits);
        self.built.module.clocked([product.load(is_first.select(addend, earlier) + multiple)]);
        product
    }
}
