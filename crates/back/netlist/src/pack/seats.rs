//! Finds work for the idle LUTs of chains: in the cell that feeds a carry-in, and in carries whose sum nobody reads.
//!
//! nextpnr puts a LUT into a carry's cell if its second and third pins are the carry's operands and its last is the
//! carry-in. Where the carry-in is constant the last pin is free, but no other LUT may match.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Usage;
use crate::{Lit, Logic, Net, Node, Schedule};

/// A net with no more readers than this keeps them close together.
const NEIGHBOURS: usize = 3;
/// A stage longer than this, in picoseconds, has time for a LUT that sits far from its wires.
const LEISURE: u32 = 20_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Seat {
    Carry(Net),
    /// The cell before this carry, which feeds its carry-in.
    Feed(Net),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Guest {
    Lut(Net),
    /// The pipeline register at this depth after the net.
    Register(Net, u32),
}

/// The operand that enters a chain as its carry-in.
#[derive(Clone, Copy, Debug)]
pub struct Fed {
    pub lit: Lit,
    /// Whether it is the feeding carry's second operand. Each net can so have two guests that nextpnr tells apart.
    pub second: bool,
}

#[derive(Default)]
pub struct Seats {
    guests: FxHashMap<Guest, Seat>,
    fed: FxHashMap<Net, Fed>,
    /// LUTs of two inputs that nextpnr itself moves into the idle cell that they drive.
    merged: FxHashSet<Net>,
}

struct Usher<'a> {
    schedule: &'a Schedule<'a>,
    logic: &'a Logic,
    usage: &'a Usage,
    seats: Seats,
    /// How many feeds with a guest each net has.
    feeds: FxHashMap<Net, u32>,
}

impl Seats {
    pub fn assign(schedule: &Schedule, usage: &Usage) -> Self {
        let logic = schedule.logic();
        let mut usher = Usher { schedule, logic, usage, seats: Seats::default(), feeds: FxHashMap::default() };
        let taken: FxHashSet<Net> = schedule.nets().filter_map(|net| logic[net].as_lut()?.cell).collect();
        let carries = schedule.nets().filter_map(|net| match logic[net] {
            Node::Carry(operands) => Some((net, operands)),
            _ => None,
        });
        let mut starts = Vec::new();
        for (cell, operands) in carries {
            if logic.fed_operands(&logic[cell]).is_some() {
                starts.push((cell, operands));
            } else if !taken.contains(&cell) {
                usher.fill_carry(cell, operands);
            }
        }
        // Those with the fewest candidates choose first.
        starts.sort_by_key(|(_, lits)| lits.iter().map(|lit| usage.readers[lit.net().index()].len()).sum::<usize>());
        starts.retain(|&(cell, operands)| !usher.feed_with_reader(cell, operands));
        starts.retain(|&(cell, operands)| !usher.feed_with_driver(cell, operands));
        usher.feed_with_strangers(starts);
        usher.seats
    }

    pub fn of(&self, guest: Guest) -> Option<Seat> {
        self.guests.get(&guest).copied()
    }

    pub fn fed(&self, cell: Net) -> Option<Fed> {
        self.fed.get(&cell).copied()
    }

    pub fn is_merged(&self, net: Net) -> bool {
        self.merged.contains(&net)
    }
}

impl Usher<'_> {
    /// A guest that reads an operand, such as the multiplexer after a comparator.
    fn fill_carry(&mut self, cell: Net, [a, b, carry]: [Lit; 3]) {
        let (operands, spare) = ([a.net(), b.net()], 1 + usize::from(carry.is_constant()));
        // The guest reads the carry-in without needing it, so it must come later.
        let fits = |guest: &Guest| !matches!(guest, Guest::Lut(net) if *net < cell);
        let guest = operands.into_iter().flat_map(|net| self.readers(cell, net, &operands, spare)).find(fits);
        if let Some(guest) = guest {
            self.seats.guests.insert(guest, Seat::Carry(cell));
        } else if let Some(driver) = operands.into_iter().find(|&net| self.is_small(cell, net)) {
            self.seats.merged.insert(driver);
        }
    }

    fn feed_with_reader(&mut self, cell: Net, operands: [Lit; 3]) -> bool {
        let guest = |lit: Lit| Some((lit, self.readers(cell, lit.net(), &[lit.net()], 2).next()?));
        let found = operands.into_iter().filter(|&lit| self.can_host(lit)).find_map(guest);
        found.map(|(lit, guest)| self.host(cell, lit, guest)).is_some()
    }

    fn feed_with_driver(&mut self, cell: Net, operands: [Lit; 3]) -> bool {
        let Some(lit) = operands.into_iter().find(|lit| self.is_small(cell, lit.net())) else { return false };
        self.seats.fed.insert(cell, Fed { lit, second: false });
        self.seats.merged.insert(lit.net())
    }

    /// Guests that have nothing to do with the chain. They seem to read the fed net, so they must be no earlier.
    fn feed_with_strangers(&mut self, starts: Vec<(Net, [Lit; 3])>) {
        let arrivals = self.schedule.arrivals();
        let waiting = self.schedule.nets().flat_map(|net| {
            let small = self.logic[net].as_lut().is_some_and(|lut| lut.inputs.len() <= 2 && self.logic.is_free(lut));
            let lut = (small && self.schedule.timing().budget > LEISURE).then_some((Guest::Lut(net), net));
            (1..=self.usage.depth[net.index()]).map(move |depth| (Guest::Register(net, depth), net)).chain(lut)
        });
        let mut waiting = waiting.filter(|&(guest, _)| self.is_waiting(guest)).into_group_map_by(|&(guest, net)| {
            self.schedule.stage(net) + if let Guest::Register(_, depth) = guest { depth - 1 } else { 0 }
        });
        for (cell, operands) in starts.into_iter().sorted() {
            let stage = self.schedule.stage(cell);
            let arrival = |net: Net| if self.schedule.stage(net) == stage { arrivals[net.index()] } else { 0 };
            let hosts = operands.into_iter().filter(|&lit| self.can_host(lit));
            let lit = hosts.min_by_key(|lit| (arrival(lit.net()), *lit)).unwrap_or(operands[2]);
            self.seats.fed.insert(cell, Fed { lit, second: false });
            let guests = waiting.entry(stage).or_default();
            let fits = |&(guest, net): &(Guest, Net)| match guest {
                Guest::Lut(_) => net > lit.net() && arrival(net) >= arrival(lit.net()) + self.schedule.timing().lut(),
                Guest::Register(..) => true,
            };
            // Nets made at about the same time belong together, and so are placed near each other.
            let middle = guests.partition_point(|&(_, net)| net < cell);
            let nearby = (middle..guests.len()).interleave((0..middle).rev()).take(256).find(|&at| fits(&guests[at]));
            if let Some(at) = nearby.filter(|_| self.can_host(lit)) {
                self.host(cell, lit, guests.remove(at).0);
            }
        }
    }

    fn can_host(&self, lit: Lit) -> bool {
        self.feeds.get(&lit.net()).is_none_or(|&feeds| feeds < 2)
    }

    fn host(&mut self, cell: Net, lit: Lit, guest: Guest) {
        let feeds = self.feeds.entry(lit.net()).or_default();
        self.seats.fed.insert(cell, Fed { lit, second: *feeds == 1 });
        self.seats.guests.insert(guest, Seat::Feed(cell));
        *feeds += 1;
    }

    /// The guests that read `net` in the stage of `cell`, and no more than `spare` nets besides `given`.
    fn readers<'s>(&'s self, cell: Net, net: Net, given: &'s [Net], spare: usize) -> impl Iterator<Item = Guest> + 's {
        let stage = self.schedule.stage(cell);
        let fits = move |&&reader: &&Net| {
            self.logic[reader].as_lut().is_some_and(|lut| {
                let others = lut.inputs.iter().filter(|input| !given.contains(input)).count();
                self.schedule.stage(reader) == stage && self.logic.is_free(lut) && others <= spare
            })
        };
        // Readers of a popular net lie far apart, and a short stage has no time for the detour to one of them.
        let readers = &self.usage.readers[net.index()];
        let is_near = readers.len() <= NEIGHBOURS || self.schedule.timing().budget > LEISURE;
        let luts = readers.iter().take(if is_near { 64 } else { 0 }).filter(fits).map(|&reader| Guest::Lut(reader));
        let register = (net != Net(0)).then(|| stage - self.schedule.stage(net) + 1);
        let register = register.filter(|&depth| depth <= self.usage.depth[net.index()]);
        luts.chain(register.map(|depth| Guest::Register(net, depth))).filter(|&guest| self.is_waiting(guest))
    }

    /// Whether the guest still takes a cell of its own. One with state does not count: a tile has a single enable.
    fn is_waiting(&self, guest: Guest) -> bool {
        let is_state = |reader: &Net| matches!(self.logic[*reader], Node::State { .. });
        !self.seats.guests.contains_key(&guest)
            && match guest {
                Guest::Lut(net) => !self.seats.is_merged(net) && !self.usage.readers[net.index()].iter().any(is_state),
                Guest::Register(net, depth) => depth > 1 || !self.usage.is_registered(self.logic, net),
            }
    }

    /// Whether nextpnr would merge the net's LUT into an idle `cell` that reads it.
    fn is_small(&self, cell: Net, net: Net) -> bool {
        self.logic[net].as_lut().is_some_and(|lut| lut.inputs.len() <= 2 && self.logic.is_free(lut))
            && self.schedule.stage(net) == self.schedule.stage(cell)
            && self.is_waiting(Guest::Lut(net))
    }
}
