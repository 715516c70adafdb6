//! The 7 series' LUT: one function of six inputs, or two functions of the same five.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::{Cell, Function, Kind, Netlist, Wire};

const SHARED_INPUTS: usize = 5;
/// How many readers of a net are tried as partners, so that a popular net takes linear time.
const PARTNERS_TRIED: usize = 24;

/// Widening a LUT to six inputs removes another, but keeps it from sharing. Which pays more depends on the circuit.
pub fn pack(narrow: Netlist) -> Netlist {
    let attempt = |limits| {
        let mut netlist = narrow.clone();
        widen(&mut netlist, limits);
        pair_with_adders(&mut netlist);
        pair_luts(&mut netlist);
        netlist
    };
    let attempts = [[6, 5], [6, 6], [5, 5]].into_iter().map(attempt);
    attempts.min_by_key(|netlist| netlist.cells.len() - netlist.partners.len()).expect("there are attempts")
}

/// The places of the cells that read each wire.
fn readers(cells: &[Cell]) -> FxHashMap<Wire, Vec<usize>> {
    let mut readers: FxHashMap<Wire, Vec<usize>> = FxHashMap::default();
    for (at, cell) in cells.iter().enumerate() {
        cell.reads().into_iter().for_each(|wire| readers.entry(wire).or_default().push(at));
    }
    readers
}

/// Removes each LUT whose readers can all do its work, within one limit if it has one reader and another if several.
fn widen(netlist: &mut Netlist, [alone, several]: [usize; 2]) {
    let (mut readers, cells) = (readers(&netlist.cells), &mut netlist.cells);
    netlist.outputs.iter().for_each(|wire| drop(readers.remove(wire)));
    let mut is_kept = vec![true; cells.len()];
    for at in 0..cells.len() {
        let (wire, Some(inner)) = (cells[at].output, cells[at].as_lut()) else { continue };
        let Some(readers) = readers.get(&wire) else { continue };
        let limit = if readers.len() == 1 { alone } else { several };
        let widened = readers.iter().map(|&reader| cells[reader].as_lut()?.inline(wire, inner, limit));
        let Some(widened) = widened.collect::<Option<Vec<Function>>>() else { continue };
        readers.iter().zip(widened).for_each(|(&reader, function)| cells[reader].kind = Kind::Lut(function));
        is_kept[at] = false;
    }
    let mut is_kept = is_kept.into_iter();
    cells.retain(|_| is_kept.next().unwrap_or(true));
}

/// Gives the second output of an adder's LUT to a nearby LUT of the same inputs. With the carry of an absorbed full
/// adder there, the cell is one bit of a ternary adder.
fn pair_with_adders(netlist: &mut Netlist) {
    let places: FxHashMap<Wire, usize> =
        netlist.cells.iter().enumerate().flat_map(|(at, cell)| cell.drives().map(move |wire| (wire, at))).collect();
    let is_register = |at: usize| netlist.cells[at].is_register();
    let mut last_adder = 0;
    for (at, cell) in netlist.cells.iter().enumerate() {
        let Kind::Adder(adder) = &cell.kind else { continue };
        // A carry-in may also be another adder's sum, which comes through the routing.
        let from = places.get(&adder.carry_in).map(|&from| &netlist.cells[from]);
        let is_link = from.is_some_and(|from| from.as_adder().is_some() && from.output == adder.carry_in);
        // A partner that lies between the adder and all its inputs can close no loop.
        let inputs = adder.propagate.inputs.iter().filter_map(|wire| places.get(wire).filter(|&&at| !is_register(at)));
        let first = inputs.map(|input| input + 1).fold(std::mem::replace(&mut last_adder, at), usize::max);
        let fits =
            |other: &&Cell| other.as_lut().is_some_and(|lut| lut.inputs_with(&adder.propagate).len() <= SHARED_INPUTS);
        let partner = netlist.cells[first..at].iter().rfind(fits).filter(|_| adder.bypass(is_link).is_some());
        netlist.partners.extend(partner.map(|partner| (cell.output, partner.output)));
    }
}

/// Pairs the other LUTs, each with the one that shares the most inputs.
fn pair_luts(netlist: &mut Netlist) {
    let (cells, readers) = (&netlist.cells, readers(&netlist.cells));
    let mut levels = levels(netlist);
    let taken: rustc_hash::FxHashSet<Wire> = netlist.partners.values().copied().collect();
    let is_single = |cell: &Cell| cell.as_lut().is_some_and(|lut| lut.inputs.len() <= SHARED_INPUTS);
    let mut is_single = cells.iter().map(|cell| is_single(cell) && !taken.contains(&cell.output)).collect_vec();
    let readers_of = |wire: &Wire| readers.get(wire).map_or(&[][..], Vec::as_slice);
    let inputs = |at: usize| cells[at].as_lut().map_or(0, |lut| lut.inputs.len());
    // Wide LUTs have the fewest possible partners, so they choose first.
    for at in (0..cells.len()).sorted_by_key(|&at| std::cmp::Reverse(inputs(at))) {
        let Some(lut) = cells[at].as_lut().filter(|_| is_single[at]) else { continue };
        // Both move to the later one's level. If all their readers lie beyond it, there is no loop and no longer path.
        let can_wait = |one: usize, level: u32| {
            let mut readers = readers_of(&cells[one].output).iter();
            levels[one] == level || readers.all(|&reader| cells[reader].is_register() || levels[reader] > level)
        };
        let rank = |other: usize| {
            let both = lut.inputs_with(cells[other].as_lut().filter(|_| other != at && is_single[other])?).len();
            let level = levels[at].max(levels[other]);
            (both <= SHARED_INPUTS && can_wait(at, level) && can_wait(other, level))
                .then(|| (inputs(other), lut.inputs.len() + inputs(other) - both, other, level))
        };
        let sharing = lut.inputs.iter().flat_map(|wire| {
            let readers = readers_of(wire);
            readers[readers.partition_point(|&other| other < at).saturating_sub(PARTNERS_TRIED / 2)..]
                .iter()
                .take(PARTNERS_TRIED)
        });
        let nearby = at.saturating_sub(PARTNERS_TRIED)..cells.len().min(at + PARTNERS_TRIED);
        let Some((.., other, level)) = sharing.copied().chain(nearby).filter_map(rank).max() else { continue };
        for one in [at, other] {
            (is_single[one], levels[one]) = (false, level);
        }
        netlist.partners.insert(cells[at].output, cells[other].output);
    }
}

/// A level for each cell's LUT, above those of all that it reads. An adder and its partner read each other's inputs.
fn levels(netlist: &Netlist) -> Vec<u32> {
    let hosts = netlist.cells.iter().filter_map(|cell| match &cell.kind {
        Kind::Adder(adder) => Some((*netlist.partners.get(&cell.output)?, &adder.propagate)),
        Kind::Lut(_)
        | Kind::ChainLut { .. }
        | Kind::Carry(_)
        | Kind::Tap(_)
        | Kind::Register(_)
        | Kind::State { .. } => None,
    });
    let hosts: FxHashMap<Wire, &Function> = hosts.collect();
    let (mut ready, mut own): (FxHashMap<Wire, u32>, FxHashMap<Wire, u32>) = Default::default();
    for cell in netlist.cells.iter().filter(|cell| !cell.is_register()) {
        let after = |wires: &[Wire]| wires.iter().filter_map(|wire| ready.get(wire)).max().map_or(1, |level| level + 1);
        let shared = hosts.get(&cell.output).map_or(&[][..], |host| &host.inputs);
        let partner = netlist.partners.get(&cell.output);
        let level = after(&cell.reads()).max(after(shared)).max(after(partner.copied().as_slice()));
        // An adder's inputs must be ready for its partner, which comes first.
        own.insert(cell.output, partner.map_or(level, |partner| own[partner]));
        ready.extend(cell.drives().map(|wire| (wire, level)));
    }
    netlist.cells.iter().map(|cell| own.get(&cell.output).copied().unwrap_or(0)).collect()
}
