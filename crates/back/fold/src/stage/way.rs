//! The ways to fold a layer, behind one face: what each costs, when its values come, and its module.

use itertools::Itertools;
use nngen_layers::{Layer, Network, Op};
use nngen_rtl::Expr;
use nngen_spec::{Ref, Type};
use nngen_target::{Cost, Family, Price};

use super::accumulate::Accumulating;
use super::built::{Built, Setting};
use super::elementwise::{Elementwise, is_uniform};
use super::engine::{self, BUFFER_DELAY, Engine, Feed, Shape, Supply};
use super::kernel::Kernel;
use super::reader::Reader;
use super::sliding::Sliding;
use super::stream::Beats;
use crate::candidate::{Candidate, Operands};
use crate::{Error, wires};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Way {
    Engine(Shape),
    /// With line buffers at this price.
    Sliding(Price),
    Accumulating {
        drains: bool,
    },
    Elementwise {
        lanes: usize,
        passes: usize,
    },
}

/// How a way takes its inputs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Inputs {
    /// Side by side, in the cycle of its start.
    AllAtOnce,
    /// One by one, from the inputs or the engine before it.
    OneByOne,
    /// A stream for each of its maps.
    Maps,
}

impl Way {
    pub fn all(network: &Network, candidate: &Candidate) -> Vec<Way> {
        let (layer, map) = (&network[candidate.signals[0]], candidate.maps.first());
        let shapes = candidate.matrix.iter().flat_map(|matrix| Shape::all(matrix, map));
        let mut ways = shapes.map(Way::Engine).collect_vec();
        if let [map] = &candidate.maps[..] {
            let slides = candidate.places > 1 && Sliding::new(layer, map, Price::USUAL).is_some();
            ways.extend(Price::ALL.map(Way::Sliding).into_iter().filter(|_| slides));
            let pools = [false, true].into_iter().filter(|&drains| Accumulating::new(layer, map, drains).is_some());
            ways.extend(pools.map(|drains| Way::Accumulating { drains }));
        }
        if let Op::Add(add) = &layer.op {
            let channels = candidate.channels;
            let lanes =
                (1..=channels).filter(|&lanes| lanes == channels || is_uniform(add) && channels.is_multiple_of(lanes));
            ways.extend(lanes.map(|lanes| Way::Elementwise { lanes, passes: 1 }));
        }
        ways
    }

    pub fn inputs(self) -> Inputs {
        match self {
            Way::Engine(shape) => match shape.feed {
                Feed::Register | Feed::Masks | Feed::Indices { .. } => Inputs::AllAtOnce,
                Feed::Buffer => Inputs::OneByOne,
                Feed::Windows => Inputs::Maps,
            },
            Way::Sliding(_) | Way::Accumulating { .. } | Way::Elementwise { .. } => Inputs::Maps,
        }
    }

    /// The fewest cycles that a sample takes.
    pub fn steps(self, network: &Network, candidate: &Candidate) -> usize {
        let arriving = if self.inputs() == Inputs::Maps { candidate.maps[0].places() } else { 1 };
        arriving.max(match self {
            Way::Engine(shape) => candidate.places * shape.steps(),
            Way::Sliding(price) => sliding(&network[candidate.signals[0]], candidate, price).ticks(),
            Way::Accumulating { drains } => {
                arriving + accumulating(&network[candidate.signals[0]], candidate, drains).pause()
            }
            Way::Elementwise { lanes, passes } => candidate.places * passes * candidate.channels / lanes,
        })
    }

    /// The share of its multipliers' cycles that have a product to make.
    pub fn busy_share(self, candidate: &Candidate) -> f64 {
        match (self, &candidate.matrix) {
            (Way::Engine(shape), Some(matrix)) => {
                (matrix.rows() * matrix.columns()) as f64 / (shape.lanes * shape.slots * shape.steps()) as f64
            }
            (Way::Engine(_) | Way::Sliding(_) | Way::Accumulating { .. } | Way::Elementwise { .. }, _) => 0.0,
        }
    }

    /// The same way, slowed to take up to this many cycles if that costs nothing.
    pub fn paced(self, network: &Network, candidate: &Candidate, steps: usize) -> Way {
        match self {
            Way::Elementwise { lanes, .. } if candidate.places > 1 => {
                Way::Elementwise { lanes, passes: (steps / self.steps(network, candidate)).max(1) }
            }
            Way::Elementwise { .. } | Way::Engine(_) | Way::Sliding(_) | Way::Accumulating { .. } => self,
        }
    }

    /// The values in each beat that it gives, when its first input has so many.
    pub fn lanes(self, network: &Network, candidate: &Candidate, arriving: usize) -> usize {
        match self {
            Way::Engine(Shape { lanes, .. }) | Way::Elementwise { lanes, .. } => lanes,
            Way::Sliding(_) => candidate.channels,
            Way::Accumulating { drains } => {
                accumulating(&network[candidate.signals[0]], candidate, drains).lanes(arriving)
            }
        }
    }

    /// Its cost without building it, given the lanes of each map's stream.
    pub fn guess(self, network: &Network, candidate: &Candidate, arriving: &[usize], family: &'static Family) -> Cost {
        let layer = &network[candidate.signals[0]];
        // With one window the whole map is needed to the end, while the next arrives.
        let buffered = |reader: Reader| {
            let depth = reader.words() * if reader.map.windows.count() == 1 { 2 } else { 1 };
            reader.cost(depth.next_power_of_two(), family)
        };
        match self {
            Way::Engine(shape) => {
                let matrix = candidate.matrix.as_ref().expect("an engine has a matrix");
                let reader = (shape.feed == Feed::Windows)
                    .then(|| engine::reader(matrix, &candidate.maps[0], shape, arriving[0]));
                shape.frame_cost(matrix, family)
                    + shape.contents_guess(matrix, family)
                    + reader.map(buffered).unwrap_or_default()
            }
            Way::Sliding(price) => {
                sliding(layer, candidate, price).cost(arriving[0], family) + Cost::cells(candidate.kernel_cells)
            }
            Way::Accumulating { drains } => {
                let pool = accumulating(layer, candidate, drains);
                pool.cost(arriving[0]) + pool.kernel_guess(arriving[0])
            }
            Way::Elementwise { lanes, passes } => {
                let readers =
                    Elementwise { layer, maps: &candidate.maps, lanes, passes }.readers(arriving.iter().copied());
                readers.into_iter().map(buffered).sum::<Cost>()
                    + Cost::cells(candidate.kernel_cells * lanes / candidate.channels)
            }
        }
    }
}

fn sliding<'a>(layer: &'a Layer, candidate: &'a Candidate, price: Price) -> Sliding<'a> {
    Sliding::new(layer, &candidate.maps[0], price).expect("the way was offered")
}

fn accumulating<'a>(layer: &'a Layer, candidate: &'a Candidate, drains: bool) -> Accumulating<'a> {
    Accumulating::new(layer, &candidate.maps[0], drains).expect("the way was offered")
}

/// A way with its kernels compiled, and with the times of its inputs, so that its own are known.
pub struct Datapath<'a> {
    candidate: &'a Candidate,
    kind: Kind<'a>,
    arriving: Vec<Beats>,
    /// When it starts, if it must be told.
    pub start: Option<i64>,
    pub beats: Beats,
    /// The fewest cycles from one sample to the next.
    pub interval: i64,
}

enum Kind<'a> {
    Engine(Box<Engine<'a>>),
    Sliding(Sliding<'a>, Kernel),
    Accumulating(Accumulating<'a>, Kernel),
    Elementwise(Elementwise<'a>, Kernel),
}

impl<'a> Datapath<'a> {
    /// `ready` is when the inputs that it takes all at once are there, and `arriving` are its streams.
    pub fn new(
        setting: Setting<'a>,
        candidate: &'a Candidate,
        way: Way,
        ready: i64,
        arriving: Vec<Beats>,
    ) -> Result<Self, Error> {
        let layer = &setting.network[candidate.signals[0]];
        let kind = match way {
            Way::Engine(shape) => Kind::Engine(Box::new(Engine::new(setting, candidate, shape)?)),
            Way::Sliding(price) => {
                let sliding = sliding(layer, candidate, price);
                let kernel = sliding.kernel(setting)?;
                Kind::Sliding(sliding, kernel)
            }
            Way::Accumulating { drains } => {
                let pool = accumulating(layer, candidate, drains);
                let kernel = pool.kernel(setting, arriving[0].lanes)?;
                Kind::Accumulating(pool, kernel)
            }
            Way::Elementwise { lanes, passes } => {
                let sum = Elementwise { layer, maps: &candidate.maps, lanes, passes };
                let kernel = sum.kernel(setting)?;
                Kind::Elementwise(sum, kernel)
            }
        };
        let readers = kind.readers(candidate, &arriving);
        let start =
            readers.iter().zip(&arriving).map(|(reader, beats)| reader.earliest_start(beats)).fold(ready, i64::max);
        let (start, beats, busy) = match &kind {
            Kind::Engine(engine) if engine.shape.feed == Feed::Buffer => {
                // Each half of the buffer must be free again when the sample after the next arrives.
                let start = (arriving[0].last() + BUFFER_DELAY).max(0);
                (Some(start), engine.beats(start), start - BUFFER_DELAY + 1 - arriving[0].first())
            }
            Kind::Engine(engine) => (Some(start), engine.beats(start), 1),
            Kind::Sliding(sliding, kernel) => {
                let (beats, busy) = sliding.beats(&arriving[0], kernel);
                (None, beats, busy)
            }
            Kind::Accumulating(pool, kernel) => {
                let (beats, busy) = pool.beats(&arriving[0], kernel);
                (None, beats, busy)
            }
            Kind::Elementwise(sum, kernel) => (Some(start), sum.beats(start, kernel), 1),
        };
        let interval = busy.max(way.steps(setting.network, candidate) as i64);
        Ok(Self { candidate, kind, arriving, start, beats, interval })
    }

    /// `passing` are the elements that go by, for an engine that takes them one by one.
    pub fn build(&self, setting: Setting, interval: usize, passing: &[Ref]) -> Built {
        let readers = self.kind.readers(self.candidate, &self.arriving).into_iter().zip(&self.arriving);
        let readers = readers
            .map(|(reader, beats)| (reader, reader.depth(beats, self.start.unwrap_or(0), interval)))
            .collect_vec();
        match &self.kind {
            Kind::Engine(engine) => engine.build(
                setting,
                match readers[..] {
                    [(reader, depth)] => Supply::Windows(reader, depth),
                    _ if passing.is_empty() => Supply::AllAtOnce,
                    _ => {
                        let reads = self.candidate.matrix.iter().flat_map(|matrix| matrix.reads()).collect_vec();
                        Supply::Elements(passing.iter().map(|element| reads.binary_search(element).is_ok()).collect())
                    }
                },
            ),
            Kind::Sliding(sliding, kernel) => sliding.build(setting, self.arriving[0].lanes, kernel),
            Kind::Accumulating(pool, kernel) => pool.build(setting, self.arriving[0].lanes, kernel),
            Kind::Elementwise(sum, kernel) => sum.build(setting, &readers, kernel),
        }
    }

    /// An engine's operands side by side, given each element's wires in a type.
    pub fn operands(&self, read: impl Fn(Ref, Type) -> Expr) -> Expr {
        let matrix = self.candidate.matrix.as_ref().expect("an engine has a matrix");
        match &matrix.operands {
            Operands::Elements(columns) => Expr::concat(
                columns.iter().map(|&(element, ty)| engine::operand(&read(element, ty), ty, matrix.operand_bits)),
            ),
            Operands::Products { literals, .. } => {
                Expr::concat(literals.iter().map(|&literal| read(literal, Type::BIT)))
            }
            Operands::Windows => unreachable!("windows come in a stream"),
        }
    }

    /// The operand in the low bits of a beat, for an engine that takes them one by one.
    pub fn operand(&self, beat: &Expr) -> Expr {
        let Some(Operands::Elements(columns)) = self.candidate.matrix.as_ref().map(|matrix| &matrix.operands) else {
            unreachable!("only elements come one by one")
        };
        let bits = wires::bits(columns[0].1);
        engine::operand(&beat.slice(0, bits), columns[0].1, bits)
    }
}

impl<'a> Kind<'a> {
    fn readers(&self, candidate: &'a Candidate, arriving: &[Beats]) -> Vec<Reader<'a>> {
        match (self, &candidate.matrix) {
            (Kind::Engine(engine), Some(matrix)) if engine.shape.feed == Feed::Windows => {
                vec![engine::reader(matrix, &candidate.maps[0], engine.shape, arriving[0].lanes)]
            }
            (Kind::Elementwise(sum, _), _) => sum.readers(arriving.iter().map(|beats| beats.lanes)),
            (Kind::Engine(_) | Kind::Sliding(..) | Kind::Accumulating(..), _) => Vec::new(),
        }
    }
}
