//! Chooses which layers to fold and in what shape, by a cost model alone.

mod memory;
mod schedule;
mod shape;

use std::collections::HashMap;

use itertools::Itertools;
use nngen_spec::SignalId;
use rayon::prelude::*;

use crate::layer::{Layer, Layers};
pub use memory::{Cost, Price};
pub use schedule::{Schedule, Stage};
pub use shape::{Feed, Shape};

pub struct Plan<'a> {
    pub schedule: Schedule<'a>,
    /// One for each stage that is folded.
    pub shapes: Vec<Option<Shape>>,
    pub guess: Cost,
}

impl Plan<'_> {
    pub fn is_unrolled(&self) -> bool {
        self.shapes.iter().all(Option::is_none)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// The most cycles that a layer may take.
    pub steps: usize,
    /// Tables that would pass this go into logic.
    pub rams: Option<usize>,
    /// Whether RAMs up to that limit are free, or must each save some cells.
    pub spend_rams: bool,
    pub serial: bool,
}

pub struct Planner {
    pub layers: Layers,
    /// Each layer's shapes and their costs, by its first signal.
    menus: HashMap<SignalId, Vec<(Shape, Cost)>>,
}

/// The stages so far. Its last shape is `shape`, and the others are found through `before`.
#[derive(Clone, Copy)]
struct Partial {
    cost: Cost,
    shape: Option<Shape>,
    before: usize,
}

impl Planner {
    pub fn new(layers: Layers) -> Self {
        let menu = |layer: &Layer| Shape::all(layer).into_iter().map(|shape| (shape, shape.guess(layer))).collect();
        Self { menus: layers.layers.par_iter().map(|layer| (layer.signals[0], menu(layer))).collect(), layers }
    }

    /// More steps than this save nothing.
    pub fn most_steps(&self) -> usize {
        self.menus.values().flatten().map(|(shape, _)| shape.steps()).max().unwrap_or(1)
    }

    /// A guess at the layers' cells if none is folded.
    pub fn unrolled_cells(&self) -> usize {
        self.layers.layers.iter().map(|layer| layer.unrolled_cells).sum()
    }

    fn menu(&self, layer: &Layer, steps: usize) -> impl Iterator<Item = (Shape, Cost)> {
        self.menus[&layer.signals[0]].iter().copied().filter(move |(shape, _)| shape.steps() <= steps)
    }

    /// The smallest plan within the limits. A layer stays unrolled where that is smaller.
    pub fn plan(&self, limits: Limits) -> Plan<'_> {
        let pays = |layer: &&Layer| {
            let reads_inputs =
                layer.operands.reads().iter().all(|read| self.layers.spec.signal(read.signal).as_neuron().is_none());
            // Unrolled, it would need serial inputs gathered in a register; folded, they can wait in RAM.
            let gathering = if limits.serial && reads_inputs { layer.columns() * layer.operand_bits } else { 0 };
            let mut menu =
                self.menu(layer, limits.steps).filter(|(shape, _)| shape.feed != Feed::Buffer || gathering > 0);
            menu.any(|(shape, cost)| {
                (cost + shape.gathering_cost(layer)).at(Price::USUAL) < layer.unrolled_cells + gathering
            })
        };
        self.fold(&self.layers.layers.iter().filter(pays).collect_vec(), limits)
    }

    /// The smallest plan that folds just these layers, each of which has a shape within the limits.
    pub fn fold<'a>(&'a self, folded: &[&'a Layer], limits: Limits) -> Plan<'a> {
        let schedule = Schedule::new(&self.layers.spec, folded);
        let unrolled = self.unrolled_cells() - folded.iter().map(|layer| layer.unrolled_cells).sum::<usize>();
        let last_uses = schedule.last_uses(|_| false);
        let carried =
            last_uses.iter().map(|(&element, last)| schedule.bits([element]) * (last - schedule.born(element.signal)));
        let start = Partial { cost: Cost::cells(unrolled + carried.sum::<usize>()), shape: None, before: 0 };

        let mut fronts = vec![vec![start]];
        for (at, stage) in schedule.stages.iter().enumerate() {
            let can_buffer = schedule.can_buffer(at);
            let arriving = schedule.stream(at);
            let is_gathered = if at == 0 { limits.serial } else { !arriving.is_empty() };
            let gathering = Cost::cells(if is_gathered { schedule.bits(arriving) } else { 0 });
            let choices = match stage.layer {
                None => vec![(None, gathering)],
                Some(layer) => {
                    let (buffered, others): (Vec<_>, Vec<_>) =
                        self.menu(layer, limits.steps).partition(|(shape, _)| shape.feed == Feed::Buffer);
                    let others = others.into_iter().map(|(shape, cost)| (Some(shape), cost + gathering)).collect();
                    let buffered =
                        buffered.into_iter().filter(|_| can_buffer).map(|(shape, cost)| (Some(shape), cost)).collect();
                    [others, buffered].into_iter().flat_map(|choices| best(choices, |choice| *choice, limits)).collect()
                }
            };
            let extend = |((before, partial), &(shape, cost)): ((usize, &Partial), &(Option<Shape>, Cost))| {
                let streams = if at == 0 { limits.serial } else { is_single(partial.shape) };
                (streams || shape.is_none_or(|shape| shape.feed != Feed::Buffer)).then(|| Partial {
                    cost: partial.cost + cost,
                    shape,
                    before,
                })
            };
            let extended = fronts[at].iter().enumerate().cartesian_product(&choices).filter_map(extend).collect();
            fronts.push(best(extended, |partial| (partial.shape, partial.cost), limits));
        }

        let rank =
            |partial: &&Partial| if limits.spend_rams { partial.cost.cells } else { partial.cost.at(Price::USUAL) };
        let mut partial = *fronts
            .last()
            .into_iter()
            .flatten()
            .min_by_key(rank)
            .expect("a register and tables in logic are always possible");
        let guess = partial.cost;
        let mut shapes = Vec::new();
        for front in fronts.iter().rev().skip(1) {
            shapes.push(partial.shape);
            partial = front[partial.before];
        }
        shapes.reverse();
        Plan { schedule, shapes, guess }
    }
}

/// Whether the stage gives its values one by one.
fn is_single(shape: Option<Shape>) -> bool {
    shape.is_some_and(|shape| shape.lanes == 1)
}

/// Keeps what may be part of the best plan: under a limit on RAMs, the fewest cells for each number of them.
fn best<T>(mut items: Vec<T>, describe: impl Fn(&T) -> (Option<Shape>, Cost), limits: Limits) -> Vec<T> {
    let key = |item: &T| {
        let (shape, cost) = describe(item);
        let (rams, cells) = if limits.rams.is_some() { (cost.rams, cost.cells) } else { (0, cost.at(Price::USUAL)) };
        (is_single(shape), rams, cells, shape.map(|shape| shape.steps()))
    };
    items.retain(|item| limits.rams.is_none_or(|most| key(item).1 <= most));
    items.sort_by_key(key);
    items.dedup_by(|later, kept| key(later).0 == key(kept).0 && key(later).2 >= key(kept).2);
    items
}
