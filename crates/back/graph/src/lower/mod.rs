//! From a spec to a graph, one neuron at a time.

mod discrete;
mod finish;
mod layers;
mod signals;
mod tally;

use itertools::{Itertools, izip};
use nngen_spec::{Int, Neuron, SignalId, Source, Spec, Sums, Term};
use rustc_hash::FxHashMap;

use self::signals::Signals;
use crate::build::{Builder, Form};
use crate::{Error, Excess, Graph};

/// Multiplying out sums may take this many steps for each term that it replaces, which keeps lowering linear.
const INLINING_EFFORT: usize = 64;

/// The bits that a circuit may read: of its inputs, and of the past of any signal.
const MOST_BITS: usize = 5_000_000;

/// The taps of all windows, each of which takes an adder or a comparator.
const MOST_PRODUCTS: usize = 2_000_000;

/// The graph that computes exactly what the spec says.
pub fn lower(spec: &Spec) -> Result<Graph, Error> {
    let mut lowering = Lowering { builder: Builder::new(), signals: Signals::new(spec) };
    let order = lowering.signals.order();
    check_products(spec, &order)?;
    check_bits(spec, &order)?;
    for id in order {
        let signal = spec.signal(id);
        lowering.builder.origin = (id, 0);
        let values = match &signal.source {
            Source::Input { ty, .. } => signals::input(&mut lowering.builder, *ty, signal.initial.len()),
            Source::Neuron { neuron, .. } => {
                lowering.neuron(neuron).map_err(|excess| Error { signal: signal.name.clone(), excess })?
            }
        };
        lowering.signals.define(&mut lowering.builder, id, values);
    }
    let Lowering { mut builder, signals } = lowering;
    builder.graph.outputs = spec.outputs.iter().map(|&id| (id, signals.wires(&mut builder, id))).collect();
    builder.graph.values = signals.into_values();
    builder.graph.prune();
    Ok(builder.graph)
}

fn check_products(spec: &Spec, needed: &[SignalId]) -> Result<(), Error> {
    let mut products = 0;
    for signal in needed.iter().map(|&id| spec.signal(id)) {
        products += signal.as_neuron().map_or(0, Neuron::window_products);
        if products > MOST_PRODUCTS {
            return Err(Error { signal: signal.name.clone(), excess: Excess::Products { limit: MOST_PRODUCTS } });
        }
    }
    Ok(())
}

/// Each of these values takes a node, so too many are refused before any is made.
fn check_bits(spec: &Spec, needed: &[SignalId]) -> Result<(), Error> {
    let mut ages = vec![FxHashMap::default(); spec.signals.len()];
    for read in needed.iter().filter_map(|&id| spec.signal(id).as_neuron()).flat_map(Neuron::refs) {
        let age = ages[read.signal.0].entry(read.index).or_insert(0);
        *age = read.age.max(*age);
    }
    let mut bits = 0;
    for &id in needed {
        let (signal, ages) = (spec.signal(id), &ages[id.0]);
        let values = ages.values().sum::<usize>() + if signal.as_neuron().is_none() { ages.len() } else { 0 };
        bits += values * spec.port_type(id).map_or(1, |ty| ty.bits() as usize);
        if bits > MOST_BITS {
            return Err(Error { signal: signal.name.clone(), excess: Excess::Bits { limit: MOST_BITS } });
        }
    }
    Ok(())
}

struct Lowering<'a> {
    builder: Builder,
    signals: Signals<'a>,
}

impl Lowering<'_> {
    /// The value of each element.
    fn neuron(&mut self, neuron: &Neuron) -> Result<Vec<Form>, Excess> {
        let Lowering { builder, signals } = self;
        Ok(match neuron {
            Neuron::Tlu(tlu) => {
                let sums = self.sums(&tlu.sums);
                self.builder.each_row(izip!(sums, &tlu.threshold), |builder, _, (sum, threshold)| {
                    let fired = builder.fires(&sum, tlu.fires, threshold);
                    Ok(if tlu.bipolar { signals::bipolar(fired) } else { fired })
                })?
            }
            Neuron::McCullochPitts(cell) => {
                let excitation = Form::sum(&signals.read(builder, &cell.excitatory));
                let mut needed = signals.read(builder, &cell.inhibitory).into_iter().map(Form::inverted).collect_vec();
                needed.push(builder.at_least(&excitation, &cell.threshold));
                vec![builder.all(&needed)]
            }
            Neuron::KobylarzBradley(cell) => {
                let sum = self.polynomial(&cell.terms);
                vec![self.builder.fires(&sum, cell.fires, &cell.threshold)]
            }
            Neuron::Score(score) => self.each_element(1, &score.finish, |this, _| this.polynomial(&score.terms))?,
            Neuron::Conv(conv) => {
                self.each_element(neuron.rows(), &conv.finish, |this, at| this.affine(conv.sum(at)))?
            }
            Neuron::Pool(pool) => self.each_element(neuron.rows(), &pool.finish, |this, at| this.pooled(pool, at))?,
            Neuron::Add(add) => self.each_element(neuron.rows(), &add.finish, |this, at| this.added(add, at))?,
            Neuron::Discrete(layer) => {
                let inputs = signals.read(builder, &layer.inputs);
                discrete::lower(builder, layer, &inputs)?
            }
            Neuron::Dense(layer) => {
                let sums = self.sums(&layer.sums);
                self.each_element(sums.len(), &layer.finish, |_, row| sums[row].clone())?
            }
            Neuron::Argmax(scores) => {
                let scores = signals.read_open(builder, scores);
                vec![builder.argmax(&scores)]
            }
        })
    }

    fn polynomial(&mut self, terms: &[Term]) -> Form {
        let products = terms.iter().map(|term| {
            let bits = self.signals.read(&mut self.builder, &term.bits);
            self.builder.all(&bits)
        });
        let products = products.collect_vec();
        Form::weighted(terms.iter().map(|term| &term.weight).zip(&products))
    }

    /// Each row's sum. Sums among the inputs are multiplied out if that leaves fewer bits to add.
    fn sums(&mut self, sums: &Sums) -> Vec<Form> {
        let rows = |inputs: &[Form]| {
            let rows = izip!(&sums.weights, &sums.bias);
            rows.map(|(row, bias)| Form::weighted(izip!(row, inputs)).plus(bias)).collect_vec()
        };
        let apart = rows(&self.signals.read(&mut self.builder, &sums.inputs));
        let open = self.signals.read_open(&mut self.builder, &sums.inputs);
        let inner = open.iter().filter(|input| input.terms.len() > 1).collect_vec();
        let inner_terms: usize = inner.iter().map(|input| input.terms.len()).sum();
        let direct_terms = open.len() * apart.len();
        if inner.is_empty() || inner_terms * apart.len() > INLINING_EFFORT * (direct_terms + inner_terms) {
            return apart;
        }
        let inlined = rows(&open);
        let bits = |form: &Form| self.builder.bits_to_add(form, &Int::ONE);
        let before: usize = apart.iter().chain(inner.into_iter().unique()).map(bits).sum();
        let after: usize = inlined.iter().map(bits).sum();
        // Without a margin for long sums, a chain of them would copy its ever longer total at each link.
        let margin = if inner_terms > INLINING_EFFORT * direct_terms { before / 4 } else { 0 };
        if after + margin < before { inlined } else { apart }
    }
}

impl Builder {
    /// Lowers each row of a layer, so that its nodes carry its index.
    fn each_row<T>(
        &mut self,
        rows: impl IntoIterator<Item = T>,
        mut lower: impl FnMut(&mut Builder, usize, T) -> Result<Form, Excess>,
    ) -> Result<Vec<Form>, Excess> {
        let rows = rows.into_iter().enumerate().map(|(index, row)| {
            self.origin.1 = index;
            lower(self, index, row)
        });
        rows.collect()
    }
}
