//! An engine: a few processing elements (PEs) that multiply and accumulate, and take a layer's rows in turn.
//!
//! Ages are counted in cycles from a step. Its weights and operands show at 1, its partial products at 2, their sum when
//! the compressor tree is through, and the accumulator one cycle after that.

mod feed;
mod finish;
mod shape;
mod steps;
mod weights;

use itertools::{Itertools, iproduct};
use nngen_blocks::Table;
use nngen_layers::Layer;
use nngen_rtl::{Expr, Module};
use nngen_spec::{Type, counted};

pub use self::feed::BUFFER_DELAY;
use self::finish::{Finisher, Lane};
pub use self::shape::{Feed, Shape};
use self::steps::Steps;
use super::built::{Built, Setting};
use super::kernel::Kernel;
use super::reader::Reader;
use super::stream::{Beats, Stream};
use crate::candidate::{Candidate, Digit, Invert, Map, Matrix, Operands};
use crate::{Error, wires};

pub struct Engine<'a> {
    candidate: &'a Candidate,
    matrix: &'a Matrix,
    pub shape: Shape,
    tree: Kernel,
    finisher: Finisher<'a>,
}

/// What an engine's feed needs to know of its input.
pub enum Supply<'a> {
    AllAtOnce,
    /// Which of the elements that go by are its operands.
    Elements(Vec<bool>),
    /// A reader, and the depth of its buffer.
    Windows(Reader<'a>, usize),
}

/// The reader for an engine that is fed windows.
pub fn reader<'a>(matrix: &'a Matrix, map: &'a Map, shape: Shape, arriving: usize) -> Reader<'a> {
    let width = if matrix.is_depthwise { shape.lanes } else { shape.slots };
    Reader {
        map,
        arriving,
        width,
        passes: shape.passes,
        is_depthwise: matrix.is_depthwise,
        pad_value: &matrix.pad_value,
    }
}

/// A value as an operand of this many bits: flipping its sign bit counts it from the lowest of its type.
pub fn operand(value: &Expr, ty: Type, bits: usize) -> Expr {
    match ty {
        Type::Signed(_) => Expr::concat([value.slice(0, value.width() - 1), !value.top()]).resize(bits),
        Type::Unsigned(_) | Type::Bipolar => value.resize(bits),
    }
}

impl<'a> Engine<'a> {
    pub fn new(setting: Setting, candidate: &'a Candidate, shape: Shape) -> Result<Self, Error> {
        let (matrix, layer) =
            (candidate.matrix.as_ref().expect("an engine has a matrix"), &setting.network[candidate.signals[0]]);
        let digits = matrix.coding.digits();
        let places = iproduct!(&digits, 0..matrix.operand_bits, 0..shape.slots);
        let places = places.map(|(digit, bit, _)| &matrix.spread << (digit.place + bit)).collect_vec();
        let tree = Kernel::adder(&format!("{}_tree", layer.name), &places, setting.engine_options)?;
        Ok(Self { candidate, matrix, shape, tree, finisher: Finisher::new(setting, layer, matrix, shape)? })
    }

    fn summed_at(&self) -> usize {
        2 + self.tree.latency
    }

    fn finished_at(&self) -> usize {
        self.summed_at() + 1 + self.finisher.latency()
    }

    /// A reader of windows is a cycle ahead of the steps.
    pub fn beats(&self, start: i64) -> Beats {
        let first =
            start + i64::from(self.shape.feed == Feed::Windows) + (self.shape.chunks - 1 + self.finished_at()) as i64;
        let times = (first..).step_by(self.shape.chunks).take(self.candidate.places * self.shape.passes).collect();
        Beats { lanes: self.shape.lanes, times }
    }

    fn description(&self, setting: Setting, layer: &Layer) -> String {
        let Self { candidate, matrix, shape, .. } = self;
        let windows =
            if candidate.places > 1 { format!(", for each of {} windows", candidate.places) } else { String::new() };
        format!(
            "Layer {} ({}): {} of {} in {} steps{windows}.\n{} a row at a time, and {} a step, so a pass over {} takes {}.",
            candidate.title(setting.network),
            layer.kind,
            counted(matrix.rows(), "row"),
            counted(matrix.columns(), "weight"),
            shape.steps(),
            if shape.lanes == 1 { "One PE sums".to_owned() } else { format!("Each of {} PEs sums", shape.lanes) },
            counted(shape.slots, "operand"),
            counted(shape.lanes, "row"),
            counted(shape.chunks, "step"),
        )
    }

    pub fn build(&self, setting: Setting, supply: Supply) -> Built {
        let (Self { matrix, shape, .. }, family) = (self, setting.family());
        let layer = &setting.network[self.candidate.signals[0]];
        let mut built = Built::new(&layer.name, self.description(setting, layer));
        built.cost = shape.frame_cost(matrix, family);
        built.limit(setting.mhz(shape.delay(matrix, family, setting.timing())));
        let (mut steps, weights, operands) = self.front(&mut built, setting, supply);

        built.module.comment(
            "What each pass's accumulators start from, the first lane lowest. It holds the bias, and makes up for the operands \
             being counted from their lowest value and inverted in place of being subtracted.",
        );
        let words =
            matrix.starts.chunks(shape.lanes).map(|starts| wires::pack(starts.iter(), matrix.sum_bits)).collect();
        let table =
            Table { width: shape.lanes * matrix.sum_bits, words, notes: Vec::new(), family, price: shape.price };
        built.cost += table.cost();
        let pass = steps.pass(&mut built.module, self.summed_at() - 1);
        let starts = table.build(&mut built.module, "starts", &pass);

        let planes = self.planes(&mut built.module, operands);
        let mut values = Vec::new();
        for index in 0..shape.lanes {
            built.module.comment(format!("PE {index}: partial products, their compressor tree, and the accumulator."));
            let own = if matrix.is_depthwise { planes.field(index, matrix.operand_bits) } else { planes.clone() };
            let register = built.module.register(&format!("pe{index}_products"), shape.products(matrix));
            let products = self.products(&weights, index, &own).into_iter().enumerate();
            built.module.clocked(products.map(|(digit, product)| register.field(digit, own.width()).load(product)));
            let partial = self.tree.apply(
                &mut built,
                &format!("pe{index}_tree"),
                vec![register],
                Type::Unsigned(matrix.sum_bits as u32),
            );
            let sum = built.module.register(&format!("pe{index}_sum"), matrix.sum_bits);
            let base = steps.opened(self.summed_at()).select(starts.field(index, matrix.sum_bits), &sum);
            built.module.clocked([sum.load(base + partial)]);
            let lane = Lane {
                built: &mut built,
                steps: &mut steps,
                matrix,
                shape: *shape,
                family,
                index,
                age: self.summed_at() + 1,
            };
            values.push(self.finisher.build(lane, sum));
        }
        Stream { valid: steps.closed(self.finished_at()), data: Expr::concat(values) }.output(&mut built.module);
        built
    }

    /// The ports, the control, and the weights and operands at age 1.
    fn front(&self, built: &mut Built, setting: Setting, supply: Supply) -> (Steps, Expr, Expr) {
        let (Self { matrix, shape, .. }, family, module) = (self, setting.family(), &mut built.module);
        let (start, reset) = (module.input("start", 1), module.reset());
        let (is_busy, runs, input) = match &supply {
            Supply::Windows(reader, depth) => {
                let stream = Stream::input(module, 0, reader.arriving * wires::bits(reader.map.ty));
                built.cost += reader.cost(*depth, family);
                built.buffer_bits += depth * reader.word_bits();
                let reading = reader.build(module, *depth, stream, &start);
                let values = wires::split(&reading.values, reader.ty())
                    .map(|value| operand(&value, reader.ty(), matrix.operand_bits));
                let operands = Expr::concat(values);
                module.comment("The steps follow the reader.");
                (None, module.delayed("runs", !&reset & reading.is_on), Stream { valid: start, data: operands })
            }
            Supply::Elements(_) | Supply::AllAtOnce => {
                let input = match (&supply, &matrix.operands) {
                    (Supply::Elements(_), _) => Stream::input(module, 0, matrix.operand_bits),
                    (_, Operands::Products { literals, .. }) => {
                        Stream { valid: start.clone(), data: module.input("operands", literals.len()) }
                    }
                    _ => Stream {
                        valid: start.clone(),
                        data: module.input("operands", matrix.columns() * matrix.operand_bits),
                    },
                };
                let is_busy = module.register("is_busy", 1);
                (Some(is_busy.clone()), module.wire("runs", start | is_busy), input)
            }
        };
        let steps = Steps::new(module, *shape, &runs, self.summed_at(), self.finished_at());
        module.clocked(is_busy.iter().map(|is_busy| is_busy.load(!&reset & &runs & !&steps.step.is_last)));

        module.comment(weights::explanation(matrix, *shape));
        let table = weights::table(matrix, *shape, family);
        built.cost += table.cost();
        built.weight_bits = table.width * table.words.len();
        let weights = table.build(module, "weights", &steps.step.value);
        let operands = match (supply, is_busy) {
            (Supply::Elements(kept), _) => {
                feed::buffer(built, (matrix, *shape, family), input, &kept, (&steps.step, &steps.chunk))
            }
            (Supply::Windows(_, depth), _) => {
                built.limit(
                    setting.mhz(3 * setting.timing().lut() + setting.timing().adder(nngen_rtl::index_bits(depth))),
                );
                input.data
            }
            (Supply::AllAtOnce, Some(is_busy)) if shape.feed == Feed::Register => {
                feed::register(module, matrix, *shape, &input.data, &is_busy)
            }
            (Supply::AllAtOnce, is_busy) => {
                let patterns = weights.above(shape.lanes * shape.slots * matrix.coding.bits());
                feed::terms(module, matrix, *shape, &input.data, &is_busy.expect("it has its own control"), &patterns)
            }
        };
        (steps, weights, operands)
    }

    /// One plane for each bit of the operands, with a bit for each slot.
    fn planes(&self, module: &mut Module, operands: Expr) -> Expr {
        let (bits, slots) = (self.matrix.operand_bits, self.shape.slots);
        if bits == 1 || slots == 1 {
            return operands;
        }
        module.comment("The operands in planes: bit 0 of every slot, then bit 1, and so on.");
        module.wire(
            "planes",
            Expr::concat(iproduct!(0..bits, 0..slots).map(|(bit, slot)| operands.bit(slot * bits + bit))),
        )
    }

    /// One lane's partial products: all the planes, for each digit of the weights.
    fn products(&self, weights: &Expr, lane: usize, planes: &Expr) -> Vec<Expr> {
        let (coding, bits) = (self.matrix.coding, self.matrix.operand_bits);
        let stored = |bit: usize| match weights.field(lane * coding.bits() + bit, self.shape.slots) {
            plane if plane.width() == 1 => plane.repeat(bits),
            plane => Expr::concat(vec![plane; bits]),
        };
        let product = |digit: &Digit| {
            let operand = match digit.invert {
                Invert::Never => planes.clone(),
                Invert::Always => !planes,
                Invert::ByBit(sign) => planes ^ stored(sign),
            };
            digit.enable.map_or(operand.clone(), |enable| operand & stored(enable))
        };
        coding.digits().iter().map(product).collect()
    }
}
