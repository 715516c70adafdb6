//! Finds work for the idle LUTs of chains: in the cell that feeds a carry-in, and in carries whose sum nobody reads.
//!
//! nextpnr puts a LUT into a carry's cell if its second and third pins are the carry's operands and its last is the
//! carry-in. Where the carry-in is constant the last pin is free, but no other LUT may match.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::pack::usage::Usage;
use crate::{Lit, Logic, Net, Node, Schedule};

/// A net with no more readers than this keeps them close together.
const LOW_FANOUT: usize = 3;
/// A stage longer than this, in picoseconds, has time for a LUT that sits far from its wires.
const LONG_STAGE: u32 = 20_000;

/// A cell of a chain, as the place for a LUT.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Site {
    Carry(Net),
    /// The cell before this carry, which feeds its carry-in.
    Feed(Net),
}

/// What can fill an idle LUT, and so give up a cell of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Filler {
    Lut(Net),
    /// The pipeline register at this depth after the net.
    Register(Net, u32),
}

/// The operand that enters a chain as its carry-in.
#[derive(Clone, Copy, Debug)]
pub struct Fed {
    pub lit: Lit,
    /// Whether it is the feeding carry's second operand. Each net can so have two fillers that nextpnr tells apart.
    pub second: bool,
}

#[derive(Default)]
pub struct Filling {
    fillers: FxHashMap<Filler, Site>,
    fed: FxHashMap<Net, Fed>,
    /// LUTs of two inputs that nextpnr itself moves into the idle cell that they drive.
    merged: FxHashSet<Net>,
}

struct Matcher<'a> {
    schedule: &'a Schedule<'a>,
    logic: &'a Logic,
    usage: &'a Usage,
    filling: Filling,
    /// How many feeds with a filler each net has.
    feeds: FxHashMap<Net, u32>,
}

impl Filling {
    pub fn find(schedule: &Schedule, usage: &Usage) -> Self {
        let logic = schedule.logic();
        let mut matcher = Matcher { schedule, logic, usage, filling: Filling::default(), feeds: FxHashMap::default() };
        let taken: FxHashSet<Net> = schedule.nets().filter_map(|net| logic[net].as_lut()?.cell).collect();
        let carries = schedule.nets().filter_map(|net| Some((net, logic[net].as_carry()?)));
        let mut starts = Vec::new();
        for (cell, operands) in carries {
            if logic.fed_operands(&logic[cell]).is_some() {
                starts.push((cell, operands));
            } else if !taken.contains(&cell) {
                matcher.fill_carry(cell, operands);
            }
        }
        // Chains with the fewest candidates choose first. LUTs that are wired to a chain anyway come before unrelated
        // ones, which pull the placement apart; and readers before drivers, which must have just two inputs.
        starts.sort_by_key(|(_, lits)| lits.iter().map(|lit| usage.readers[lit.net().index()].len()).sum::<usize>());
        starts.retain(|&(cell, operands)| !matcher.fill_feed_with_reader(cell, operands));
        starts.retain(|&(cell, operands)| !matcher.fill_feed_with_driver(cell, operands));
        matcher.fill_feeds_with_unrelated(starts);
        matcher.filling
    }

    pub fn site_of(&self, filler: Filler) -> Option<Site> {
        self.fillers.get(&filler).copied()
    }

    pub fn fed(&self, cell: Net) -> Option<Fed> {
        self.fed.get(&cell).copied()
    }

    pub fn is_merged(&self, net: Net) -> bool {
        self.merged.contains(&net)
    }
}

impl Matcher<'_> {
    /// A filler that reads an operand, such as the multiplexer after a comparator.
    fn fill_carry(&mut self, cell: Net, [a, b, carry]: [Lit; 3]) {
        let (operands, spare) = ([a.net(), b.net()], 1 + usize::from(carry.is_constant()));
        // The filler reads the carry-in without needing it, so it must come later.
        let fits = |filler: &Filler| !matches!(filler, Filler::Lut(net) if *net < cell);
        let filler = operands.into_iter().flat_map(|net| self.readers(cell, net, &operands, spare)).find(fits);
        if let Some(filler) = filler {
            self.filling.fillers.insert(filler, Site::Carry(cell));
        } else if let Some(driver) = operands.into_iter().find(|&net| self.would_merge(cell, net)) {
            self.filling.merged.insert(driver);
        }
    }

    /// The fed net is on one of the LUT's pins anyway, so a LUT that reads it may have two other inputs.
    fn fill_feed_with_reader(&mut self, cell: Net, operands: [Lit; 3]) -> bool {
        let filler = |lit: Lit| Some((lit, self.readers(cell, lit.net(), &[lit.net()], 2).next()?));
        let found = operands.into_iter().filter(|&lit| self.can_fill_feed(lit)).find_map(filler);
        found.map(|(lit, filler)| self.fill_feed(cell, lit, filler)).is_some()
    }

    fn fill_feed_with_driver(&mut self, cell: Net, operands: [Lit; 3]) -> bool {
        let Some(lit) = operands.into_iter().find(|lit| self.would_merge(cell, lit.net())) else { return false };
        self.filling.fed.insert(cell, Fed { lit, second: false });
        self.filling.merged.insert(lit.net())
    }

    /// Fillers that have nothing to do with the chain. They seem to read the fed net, so they must be no earlier.
    fn fill_feeds_with_unrelated(&mut self, starts: Vec<(Net, [Lit; 3])>) {
        let arrivals = self.schedule.arrivals();
        let unplaced = self.schedule.nets().flat_map(|net| {
            let small = self.logic[net].as_lut().is_some_and(|lut| lut.inputs.len() <= 2 && self.logic.is_free(lut));
            let lut = (small && self.schedule.timing().budget > LONG_STAGE).then_some((Filler::Lut(net), net));
            (1..=self.usage.depth[net.index()]).map(move |depth| (Filler::Register(net, depth), net)).chain(lut)
        });
        let mut unplaced =
            unplaced.filter(|&(filler, _)| self.has_own_cell(filler)).into_group_map_by(|&(filler, net)| {
                self.schedule.stage(net) + if let Filler::Register(_, depth) = filler { depth - 1 } else { 0 }
            });
        for (cell, operands) in starts.into_iter().sorted() {
            let stage = self.schedule.stage(cell);
            let arrival = |net: Net| if self.schedule.stage(net) == stage { arrivals[net.index()] } else { 0 };
            let feedable = operands.into_iter().filter(|&lit| self.can_fill_feed(lit));
            let lit = feedable.min_by_key(|lit| (arrival(lit.net()), *lit)).unwrap_or(operands[2]);
            self.filling.fed.insert(cell, Fed { lit, second: false });
            let fillers = unplaced.entry(stage).or_default();
            let fits = |&(filler, net): &(Filler, Net)| match filler {
                Filler::Lut(_) => net > lit.net() && arrival(net) >= arrival(lit.net()) + self.schedule.timing().lut(),
                Filler::Register(..) => true,
            };
            // Nets made at about the same time belong together, and so are placed near each other.
            let middle = fillers.partition_point(|&(_, net)| net < cell);
            let nearby = (middle..fillers.len()).interleave((0..middle).rev()).take(256).find(|&at| fits(&fillers[at]));
            if let Some(at) = nearby.filter(|_| self.can_fill_feed(lit)) {
                self.fill_feed(cell, lit, fillers.remove(at).0);
            }
        }
    }

    /// A third filled feed of one net would look to nextpnr like one of the first two.
    fn can_fill_feed(&self, lit: Lit) -> bool {
        self.feeds.get(&lit.net()).is_none_or(|&feeds| feeds < 2)
    }

    fn fill_feed(&mut self, cell: Net, lit: Lit, filler: Filler) {
        let feeds = self.feeds.entry(lit.net()).or_default();
        self.filling.fed.insert(cell, Fed { lit, second: *feeds == 1 });
        self.filling.fillers.insert(filler, Site::Feed(cell));
        *feeds += 1;
    }

    /// The fillers that read `net` in the stage of `cell`, and no more than `spare` nets besides `given`.
    fn readers<'s>(&'s self, cell: Net, net: Net, given: &'s [Net], spare: usize) -> impl Iterator<Item = Filler> + 's {
        let stage = self.schedule.stage(cell);
        let fits = move |&&reader: &&Net| {
            self.logic[reader].as_lut().is_some_and(|lut| {
                let others = lut.inputs.iter().filter(|input| !given.contains(input)).count();
                self.schedule.stage(reader) == stage && self.logic.is_free(lut) && others <= spare
            })
        };
        // Readers of a popular net lie far apart, and a short stage has no time for the detour to one of them.
        let readers = &self.usage.readers[net.index()];
        let is_near = readers.len() <= LOW_FANOUT || self.schedule.timing().budget > LONG_STAGE;
        let luts = readers.iter().take(if is_near { 64 } else { 0 }).filter(fits).map(|&reader| Filler::Lut(reader));
        let register = (net != Net(0)).then(|| stage - self.schedule.stage(net) + 1);
        let register = register.filter(|&depth| depth <= self.usage.depth[net.index()]);
        luts.chain(register.map(|depth| Filler::Register(net, depth))).filter(|&filler| self.has_own_cell(filler))
    }

    /// Whether the filler still takes a cell of its own. One with state does not count: a tile has a single enable.
    fn has_own_cell(&self, filler: Filler) -> bool {
        let is_state = |reader: &Net| matches!(self.logic[*reader], Node::State { .. });
        !self.filling.fillers.contains_key(&filler)
            && match filler {
                Filler::Lut(net) => {
                    !self.filling.is_merged(net) && !self.usage.readers[net.index()].iter().any(is_state)
                }
                Filler::Register(net, depth) => depth > 1 || !self.usage.is_registered(self.logic, net),
            }
    }

    /// Whether nextpnr would merge the net's LUT into an idle `cell` that reads it.
    fn would_merge(&self, cell: Net, net: Net) -> bool {
        self.logic[net].as_lut().is_some_and(|lut| lut.inputs.len() <= 2 && self.logic.is_free(lut))
            && self.schedule.stage(net) == self.schedule.stage(cell)
            && self.has_own_cell(Filler::Lut(net))
    }
}
