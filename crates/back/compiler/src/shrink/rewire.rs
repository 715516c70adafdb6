//! Proposes other inputs for one gate, which give it the same value on every pattern where that matters.

use fastrand::Rng;
use itertools::Itertools;
use nngen_netlist::table::{self, Table};

use super::goal::Goal;
use super::network::{Change, Gate, Id, Inputs, Network};
use super::patterns::{Patterns, Signature, WORDS};

/// How many pairs of patterns a search may learn before it gives up.
const LESSONS: usize = 12;
/// In a hurry, this share of the proposals is to shorten a longest path.
const FOR_SPEED: f32 = 0.3;

/// A change that frees a gate from one of its inputs, perhaps by way of a new gate, which comes first.
pub fn propose(network: &Network, patterns: &Patterns, goal: Goal, horizon: u16, rng: &mut Rng) -> Option<Change> {
    let levels = network.levels();
    let is_for_speed = goal.is_hurried() && rng.f32() < FOR_SPEED;
    let (gate, dropped) = if is_for_speed { late_wire(network, &levels, rng) } else { rare_wire(network, rng) }?;
    let latest = match is_for_speed {
        true => levels[usize::from(dropped)].saturating_sub(1),
        false if goal.is_hurried() => levels.iter().max()? - network.height(gate),
        false => goal.depth.saturating_sub(network.height(gate)),
    };
    let mut candidates = candidates(network, gate, dropped, rng);
    candidates.retain(|&id| levels[usize::from(id)] <= latest);
    let (care, value) = (patterns.care(network, gate, horizon), &patterns[gate]);
    let target = Target {
        on: zip(&care, value, |care, value| care & value),
        off: zip(&care, value, |care, value| care & !value),
    };
    let mut search = Search { patterns, candidates, rng };
    let mut kept: Inputs = network[gate].inputs.iter().copied().filter(|&input| input != dropped).collect();
    search.rng.shuffle(&mut kept);
    for fewer in 0..=kept.len().min(if search.rng.u8(..4) == 0 { 2 } else { 1 }) {
        if let Some(new) = search.cover(&target, &kept[fewer..]) {
            return Some([(gate, new)].into_iter().collect());
        }
    }

    // Deal the inputs of the gate, and of the one dropped, between it and a new gate.
    let mut pool = kept.iter().chain(&network[dropped].inputs).copied().unique().collect_vec();
    pool.extend(network.is_leaf(dropped).then_some(dropped));
    for _ in 0..3 {
        let swap = (search.rng.usize(..pool.len().min(3)), search.rng.usize(..pool.len()));
        pool.swap(swap.0, swap.1);
        let (outer, inner) = pool.split_at(pool.len().min(3) - usize::from(search.rng.u8(..4) == 0));
        let inner = search.rng.choose_multiple(inner.iter().copied(), 3);
        let (residue, flips, fixed) = search.residue(&target, outer);
        if let Some(new) = search.cover(&residue, &inner) {
            let inputs = outer.iter().copied().chain([network.spare()]).collect_vec();
            let value = table::select(fixed.0 | fixed.1, fixed.0, table::VARIABLES[outer.len()] ^ flips);
            let outer = Gate::reduced(&inputs, value);
            let new = outer.inputs.contains(&network.spare()).then_some((network.spare(), new));
            return Some(new.into_iter().chain([(gate, outer)]).collect());
        }
    }
    None
}

/// A gate and one of its inputs. The fewer readers an input has, the nearer it is to going away.
fn rare_wire(network: &Network, rng: &mut Rng) -> Option<(Id, Id)> {
    let wire = |_| {
        let gate = *rng.choice(network.order())?;
        Some((gate, *rng.choice(&network[gate].inputs)?))
    };
    (0..2).filter_map(wire).min_by_key(|&(_, input)| (network.is_leaf(input), network.readers(input)))
}

/// A gate and its input on a longest path.
fn late_wire(network: &Network, levels: &[u16], rng: &mut Rng) -> Option<(Id, Id)> {
    let mut latest = |ids: &[Id]| ids.iter().copied().max_by_key(|&id| (levels[usize::from(id)], rng.u8(..)));
    let last = latest(&network.outputs().collect_vec());
    let path = std::iter::successors(last, |&id| latest(&network[id].inputs).filter(|&id| !network.is_leaf(id)));
    let wires = path.tuple_windows().collect_vec();
    rng.choice(wires)
}

/// The nodes that the gate could read without a loop, those that have many readers anyway tending to come first.
fn candidates(network: &Network, gate: Id, dropped: Id, rng: &mut Rng) -> Vec<Id> {
    let mut is_later = vec![false; network.ids()];
    let mut ranks: [Vec<Id>; 2] = [(0..network.leaves as Id).filter(|&id| id != dropped).collect(), Vec::new()];
    for &id in network.order() {
        is_later[usize::from(id)] = id == gate || network[id].inputs.iter().any(|&input| is_later[usize::from(input)]);
        if !is_later[usize::from(id)] && id != dropped {
            ranks[usize::from(network.readers(id) + rng.u16(..3) < 3)].push(id);
        }
    }
    ranks.iter_mut().for_each(|ids| rng.shuffle(ids));
    ranks.concat()
}

/// The rows that must be 1 and those that must be 0, widened so that they depend on as few variables as they can.
pub fn simplest(mut on: Table, mut off: Table) -> (Table, Table) {
    for variable in 0..table::VARIABLES.len() {
        let [either_on, either_off] =
            [on, off].map(|table| table::cofactors(table, variable)).map(|(low, high)| low | high);
        if either_on & either_off == 0 {
            (on, off) = (either_on, either_off);
        }
    }
    (on, off)
}

fn zip(a: &Signature, b: &Signature, function: impl Fn(u64, u64) -> u64) -> Signature {
    std::array::from_fn(|at| function(a[at], b[at]))
}

/// The patterns on which a function must be 1, and those on which it must be 0.
struct Target {
    on: Signature,
    off: Signature,
}

struct Search<'a> {
    patterns: &'a Patterns,
    candidates: Vec<Id>,
    rng: &'a mut Rng,
}

impl Search<'_> {
    /// A gate for the target that reads these inputs and maybe others. It learns pairs of patterns that the inputs
    /// fail to tell apart, and picks candidates that do.
    fn cover(&mut self, target: &Target, kept: &[Id]) -> Option<Gate> {
        let mut inputs: Inputs = kept.iter().copied().collect();
        let mut tells: Vec<(Id, u32)> = self.candidates.iter().map(|&id| (id, 0)).collect();
        for lesson in 0..LESSONS {
            let [p, q] = match self.tables(target, &inputs) {
                Ok((on, off)) => return Some(self.gate(&inputs, on, off)),
                Err(pair) => pair,
            };
            for (id, tells) in &mut tells {
                let values = &self.patterns[*id];
                *tells |= ((values[p / 64] >> (p % 64) ^ values[q / 64] >> (q % 64)) as u32 & 1) << lesson;
            }
            inputs.truncate(kept.len());
            let mut untold = (2u32 << lesson) - 1;
            if kept.len() == 3 {
                tells.retain(|&(_, tells)| tells == untold);
            }
            while untold != 0 {
                let enough = tells.iter().find(|(_, tells)| untold & !tells == 0);
                let partly = || tells.iter().min_by_key(|(_, tells)| (untold & !tells).count_ones());
                let &(id, told) = enough.or_else(|| (inputs.len() < 3).then(partly).flatten())?;
                inputs.try_push(id).ok().filter(|()| untold & told != 0)?;
                untold &= !told;
            }
        }
        None
    }

    /// The rows of the inputs' table that must be 1 and that must be 0, or two patterns that ask both of one row.
    fn tables(&mut self, target: &Target, inputs: &[Id]) -> Result<(Table, Table), [usize; 2]> {
        let start = self.rng.usize(..WORDS);
        let words = (start..WORDS).chain(0..start);
        // The patterns of all words so far that fall in each row, laid over each other.
        let (mut on, mut off) = ([0; 16], [0; 16]);
        for (done, word) in words.clone().enumerate() {
            for (row, patterns) in self.rows(inputs, word).into_iter().enumerate() {
                on[row] |= target.on[word] & patterns;
                off[row] |= target.off[word] & patterns;
            }
            // Most clashes show at once.
            if done < 2 || done % 4 == 1 || done + 1 == WORDS {
                let Some(row) = (0..1 << inputs.len()).find(|&row| on[row] != 0 && off[row] != 0) else { continue };
                let witness = |side: &Signature| {
                    let found = words.clone().map(|word| (word, side[word] & self.row(inputs, row, word)));
                    let (word, bits) = { found }.find(|&(_, bits)| bits != 0).expect("the row has such a pattern");
                    word * 64 + bits.trailing_zeros() as usize
                };
                return Err([&target.on, &target.off].map(witness));
            }
        }
        let table = |rows: [u64; 16]| (0..16).map(|row| u16::from(rows[row] != 0) << row).sum();
        Ok((table(on), table(off)))
    }

    /// The patterns of one word that fall in each row of the inputs' table, which ignores any other variables.
    #[inline]
    fn rows(&self, inputs: &[Id], word: usize) -> [u64; 16] {
        let halves =
            |at: usize| inputs.get(at).map_or([u64::MAX; 2], |&id| [!self.patterns[id][word], self.patterns[id][word]]);
        let quarters = |[a, b]: [[u64; 2]; 2]| [a[0] & b[0], a[1] & b[0], a[0] & b[1], a[1] & b[1]];
        let (low, high) = (quarters([halves(0), halves(1)]), quarters([halves(2), halves(3)]));
        std::array::from_fn(|row| low[row % 4] & high[row / 4])
    }

    fn row(&self, inputs: &[Id], row: usize, word: usize) -> u64 {
        let agrees = |(at, &id): (usize, &Id)| self.patterns[id][word] ^ if row >> at & 1 == 1 { 0 } else { u64::MAX };
        inputs.iter().enumerate().map(agrees).fold(u64::MAX, |all, bits| all & bits)
    }

    /// A gate with these rows, and as few inputs as they allow.
    fn gate(&mut self, inputs: &[Id], on: Table, off: Table) -> Gate {
        let (on, off) = simplest(on, off);
        Gate::reduced(inputs, if self.rng.bool() { on } else { !off })
    }

    /// What one more input would have to be, for a gate on `inputs` to meet the target; the rows in which that gate
    /// would invert it; and the rows that are 1 and that are 0 without it.
    fn residue(&mut self, target: &Target, inputs: &[Id]) -> (Target, Table, (Table, Table)) {
        let rows: [[u64; 16]; WORDS] = std::array::from_fn(|word| self.rows(inputs, word));
        let in_row = |row: usize| rows.each_ref().map(|rows| rows[row]);
        let mut residue = Target { on: [0; WORDS], off: [0; WORDS] };
        let (mut flips, mut fixed) = (0, (0, 0));
        let choice = if self.rng.bool() { 0 } else { self.rng.u8(..) };
        for row in 0..1 << inputs.len() {
            let [on, off] = [&target.on, &target.off].map(|side| zip(side, &in_row(row), |side, row| side & row));
            let everywhere = (row..16).step_by(1 << inputs.len()).map(|row| 1 << row).sum::<Table>();
            if on == [0; WORDS] {
                fixed.1 |= everywhere;
            } else if off == [0; WORDS] {
                fixed.0 |= everywhere;
            } else {
                let (on, off) = if choice >> row & 1 == 1 { (off, on) } else { (on, off) };
                flips |= if choice >> row & 1 == 1 { everywhere } else { 0 };
                residue =
                    Target { on: zip(&residue.on, &on, |a, b| a | b), off: zip(&residue.off, &off, |a, b| a | b) };
            }
        }
        (residue, flips, fixed)
    }
}
