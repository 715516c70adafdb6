//! The module that computes one folded layer.
//!
//! Times are counted in cycles from the edge that takes a step: its weights show at 1, its products at 2, and their
//! sum when the adder tree is through.

use itertools::{Itertools, iproduct};
use nngen_design::render;
use nngen_spec::{Int, Network, Number, Ref, Signal, Spec, Sums, Type};
use serde_json::{Value, json};

use super::finish::{self, Finishing};
use super::library::Library;
use super::wires::{Wires, join};
use crate::Error;
use crate::layer::{Digit, Invert, Layer, Operands, bits_of, index_bits, linear};
use crate::plan::{Feed, Shape};

const ENGINE: &str = include_str!("../../hdl-templates/fold/engine.v.tera");
const FEED: &str = include_str!("../../hdl-templates/fold/feed.v.tera");
const FINISH: &str = include_str!("../../hdl-templates/fold/finish.v.tera");
/// The cycles from `start` until a buffer has the whole sample.
const BUFFER_DELAY: usize = 2;

pub struct Engine<'a> {
    pub layer: &'a Layer,
    pub shape: Shape,
    /// The name of the layer's first signal.
    pub title: &'a str,
}

impl Engine<'_> {
    /// Adds the module, and gives its name and latency. `arriving` is what a buffer sees go by.
    pub fn build(&self, library: &mut Library, arriving: &[Ref]) -> Result<(String, u32), Error> {
        let Self { layer, shape, title } = *self;
        let name = library.frame.submodule(title);
        library.cost = library.cost + shape.frame_cost(layer);
        library.add_path(shape.delay(layer));
        let tree = library.compile(&self.role("tree"), self.tree()?, shape.lanes)?;
        let partial_bits = tree.ports.output_bits();
        let summed_at = 2 + tree.latency as usize;
        let finish = Finishing::build(self, library, summed_at)?;
        let finished_at = finish.finished_at;

        let mut context = json!({
            "name": name, "title": title, "rows": layer.rows(), "columns": layer.columns(),
            "lanes": shape.lanes, "passes": shape.passes, "slots": shape.slots, "chunks": shape.chunks, "steps": shape.steps(),
            "step_bits": index_bits(shape.steps()), "chunk_index_bits": index_bits(shape.chunks), "pass_bits": index_bits(shape.passes),
            "operand_bits": layer.operand_bits, "sum_bits": layer.sum_bits, "value_bits": layer.output.bits(),
            "word_bits": shape.word_bits(layer), "product_bits": shape.products(layer), "partial_bits": partial_bits,
            "summed_at": summed_at, "finished_at": finished_at,
            "counters": ([vec![summed_at - 1], finish.lookups.clone(), vec![finished_at]].concat()),
            "tree": tree.ports.module,
        });
        let weights = self.words();
        let starts = self.starts();
        context["weights"] = self.table(library, "weights", "The weights of each step", &weights).into();
        context["starts"] = self.table(library, "starts", "What the sums of each pass start from", &starts).into();
        extend(&mut context, self.feed(library, arriving));
        extend(&mut context, finish.context);

        let lane = |lane: usize| {
            let mut context = context.clone();
            extend(&mut context, json!({ "lane": lane, "tables": finish::tables(self, library, lane) }));
            let partial = join(Wires::named(&format!("partial_{lane}"), partial_bits).resized(layer.sum_bits));
            json!({ "products": self.products(lane), "partial": partial, "finishing": render(FINISH, &context).trim_matches('\n') })
        };
        context["lane_parts"] = (0..shape.lanes).map(lane).collect();
        context["feeding"] = render(FEED, &context).trim_matches('\n').into();
        library.modules.push(render(ENGINE, &context));
        let waiting = if shape.feed == Feed::Buffer { BUFFER_DELAY } else { 0 };
        Ok((name, (waiting + shape.steps() + finished_at) as u32))
    }

    /// The empty slots before the first operand.
    pub fn padding(&self) -> usize {
        self.shape.slots * self.shape.chunks - self.layer.columns()
    }

    pub fn role(&self, role: &str) -> String {
        format!("{}_{role}", self.title)
    }

    pub fn table(&self, library: &mut Library, role: &str, purpose: &str, words: &[Vec<bool>]) -> String {
        library.table(&self.role(role), &format!("{purpose}, for the layer {}.", self.title), words, self.shape.price)
    }

    /// For each pass, each lane's start; zero where the last pass has no row.
    fn starts(&self) -> Vec<Vec<bool>> {
        let Self { layer, shape, .. } = *self;
        let word = |starts: &[Int]| {
            let bits = starts.iter().flat_map(|start| bits_of(start, layer.sum_bits));
            bits.pad_using(shape.lanes * layer.sum_bits, |_| false).collect()
        };
        layer.starts.chunks(shape.lanes).map(word).collect()
    }

    /// For each step: each lane's weights, as one plane for each of their bits, and then each slot's pattern.
    fn words(&self) -> Vec<Vec<bool>> {
        let Self { layer, shape, .. } = *self;
        let plane_bits = shape.slots * layer.coding.bits();
        let word = |(pass, chunk): (usize, usize)| {
            let mut word = vec![false; shape.lanes * plane_bits];
            for slot in 0..shape.slots {
                let column = (chunk * shape.slots + slot).checked_sub(self.padding());
                for (lane, row) in layer.weights.iter().skip(pass * shape.lanes).take(shape.lanes).enumerate() {
                    for (plane, bit) in
                        column.into_iter().flat_map(|column| layer.coding.encode(&row[column])).enumerate()
                    {
                        word[lane * plane_bits + plane * shape.slots + slot] = bit;
                    }
                }
                if let Operands::Products { literals, terms } = &layer.operands {
                    word.extend(self.pattern(column.map_or(&[], |column| &terms[column]), literals.len()));
                }
            }
            word
        };
        iproduct!(0..shape.passes, 0..shape.chunks).map(word).collect()
    }

    fn pattern(&self, term: &[usize], literals: usize) -> Vec<bool> {
        match self.shape.feed {
            Feed::Indices { degree } => {
                let numbers = term.iter().copied().pad_using(degree, |_| literals);
                numbers.flat_map(|number| bits_of(&number.into(), index_bits(literals + 1))).collect()
            }
            _ => (0..literals).map(|literal| term.contains(&literal)).collect(),
        }
    }

    /// One lane's planes of partial products, by digit of the weights and then by bit of the operands.
    fn products(&self, lane: usize) -> Vec<String> {
        let coding = self.layer.coding;
        let plane = |bit: usize| format!("word[{}*SLOTS +: SLOTS]", lane * coding.bits() + bit);
        let digits = coding.digits();
        let product = |(digit, bit): (&Digit, usize)| {
            let operand = match digit.invert {
                Invert::Never => format!("plane_{bit}"),
                Invert::Always => format!("~plane_{bit}"),
                Invert::ByBit(sign) => format!("(plane_{bit} ^ {})", plane(sign)),
            };
            digit.enable.map_or(operand.clone(), |enable| format!("{operand} & {}", plane(enable)))
        };
        iproduct!(&digits, 0..self.layer.operand_bits).map(product).collect()
    }

    /// The spec that adds up a lane's partial products.
    fn tree(&self) -> Result<Spec, Error> {
        let digits = self.layer.coding.digits();
        let places = iproduct!(&digits, 0..self.layer.operand_bits, 0..self.shape.slots);
        adder(places.map(|(digit, bit, _)| &self.layer.spread << (digit.place + bit)))
    }

    fn feed(&self, library: &mut Library, arriving: &[Ref]) -> Value {
        let Self { layer, shape, .. } = *self;
        let reads = layer.operands.reads();
        let literal_bits = index_bits(reads.len() + 1);
        let products = |feed: &str, degree: usize| {
            json!({
                "feed": feed, "held_bits": reads.len(), "pattern_bits": shape.pattern_bits(layer), "degree": degree,
                "patterns_at": shape.lanes * shape.slots * layer.coding.bits(),
                "literal_bits": literal_bits, "literal_choices": 1_usize << literal_bits,
            })
        };
        match shape.feed {
            Feed::Register => {
                json!({ "feed": "register", "held_bits": shape.slots * shape.chunks * layer.operand_bits })
            }
            Feed::Masks => products("masks", 0),
            Feed::Indices { degree } => products("indices", degree),
            Feed::Buffer => {
                let kept = arriving.iter().map(|element| vec![reads.binary_search(element).is_ok()]).collect_vec();
                let kept = (reads.len() < arriving.len())
                    .then(|| self.table(library, "kept", "Which elements have weights", &kept));
                json!({
                    "feed": "buffer", "kept": kept, "positions": arriving.len(), "position_bits": index_bits(arriving.len()),
                    "padding": self.padding(), "slot_bits": index_bits(shape.slots), "buffer_depth": 2_usize << index_bits(shape.chunks),
                })
            }
        }
    }
}

/// The spec of `sum`, a weighted sum of the bits `products`.
pub fn adder(weights: impl Iterator<Item = Int>) -> Result<Spec, Error> {
    let weights = weights.map(Number::from).collect_vec();
    let mut network = Network { name: "adder".into(), ..Network::default() };
    let bits = network.push(Signal::input("products", Type::BIT, Some(weights.len())));
    let sums = Sums { inputs: network.elements(bits), weights: vec![weights], bias: vec![Number::ZERO] };
    network.outputs = vec![network.push(Signal::neuron("sum", linear(sums, None)))];
    Ok(Spec::new(network)?)
}

fn extend(context: &mut Value, more: Value) {
    if let (Value::Object(context), Value::Object(more)) = (context, more) {
        context.extend(more);
    }
}
