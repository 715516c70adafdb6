//! Covers a draft of small gates with as few LUTs as it can: technology mapping for area.

use arrayvec::ArrayVec;
use fastrand::Rng;
use itertools::{Itertools, izip};
use nngen_netlist::table::{self, Table};
use nngen_netlist::{Lit, Logic, Net, Node};

/// How many cuts of each gate are kept.
const CUTS: usize = 14;
/// How often the cuts are chosen by their share of the LUTs behind them, and then by the LUTs that only they need.
const ROUNDS: [usize; 2] = [3, 2];
/// What an input counts for beside a LUT. A spare one may let a later step save the LUT.
const INPUT: f32 = 0.01;

/// Nets from which one LUT can give a gate's value, in rising order.
type Cut = ArrayVec<Net, 4>;

pub struct Cover {
    draft: Logic,
    roots: Vec<Lit>,
    /// For each gate; none for an input.
    chosen: Vec<Cut>,
    /// How many roots and chosen cuts that are in use read each net.
    readers: Vec<u32>,
}

impl Cover {
    pub fn of(draft: Logic, roots: Vec<Lit>, rng: &mut Rng) -> Self {
        let chosen = draft.nets().map(|net| draft[net].reads()).collect_vec();
        let mut cover = Self { readers: vec![0; chosen.len()], chosen, draft, roots };
        cover.recount();
        let gates =
            cover.draft.nets().filter(|net| cover.readers[net.index()] > 0 && cover.is_gate(*net)).collect_vec();
        let mut sharers = cover.readers.iter().map(|&readers| readers as f32 * (0.9 + 0.2 * rng.f32())).collect_vec();
        let (mut cuts, mut shares) = (vec![Vec::new(); sharers.len()], vec![0.0; sharers.len()]);
        for round in 0..ROUNDS[0] {
            for &gate in &gates {
                let area = |cut: &Cut| cut.iter().fold(1.0, |area, net| area + INPUT + shares[net.index()]);
                if round == 0 {
                    let all = cover.cuts(gate, &cuts).into_iter();
                    cuts[gate.index()] = all.k_smallest_by(CUTS, |a, b| area(a).total_cmp(&area(b))).collect();
                }
                let best =
                    cuts[gate.index()].iter().min_by(|a, b| area(a).total_cmp(&area(b))).expect("a gate has a cut");
                shares[gate.index()] = area(best) / sharers[gate.index()].max(1.0);
                cover.chosen[gate.index()] = best.clone();
            }
            cover.recount();
            izip!(&mut sharers, &cover.readers)
                .for_each(|(sharers, &now)| *sharers = (*sharers + now.max(1) as f32) / 2.0);
        }
        for &gate in gates.iter().cycle().take(ROUNDS[1] * gates.len()) {
            cover.rechoose(gate, &cuts[gate.index()]);
        }
        cover
    }

    fn is_gate(&self, net: Net) -> bool {
        !self.chosen[net.index()].is_empty()
    }

    /// Every way to take each of the gate's inputs as it is, or through one of its own cuts.
    fn cuts(&self, gate: Net, known: &[Vec<Cut>]) -> Vec<Cut> {
        self.draft[gate].reads().into_iter().fold(vec![Cut::new()], |partial, input| {
            let itself = Cut::from_iter([input]);
            let pairs = partial.iter().cartesian_product(known[input.index()].iter().chain([&itself]));
            let union = |(a, b): (&Cut, &Cut)| {
                a.iter().merge(b).dedup().try_fold(Cut::new(), |mut cut, &net| cut.try_push(net).ok().map(|()| cut))
            };
            pairs.filter_map(union).sorted_unstable().dedup().collect()
        })
    }

    fn recount(&mut self) {
        self.readers.fill(0);
        self.count(&self.roots.iter().map(|root| root.net()).collect_vec(), 1);
    }

    /// Gives each net one reader more or less, and says how many LUTs that needs or frees.
    fn count(&mut self, nets: &[Net], step: i32) -> usize {
        let mut luts = 0;
        for net in nets {
            let before = self.readers[net.index()];
            self.readers[net.index()] = before.strict_add_signed(step);
            if (before == 0 || self.readers[net.index()] == 0) && self.is_gate(*net) {
                luts += 1 + self.count(&self.chosen[net.index()].clone(), step);
            }
        }
        luts
    }

    /// Gives the gate the cut that adds the fewest LUTs to those that others need.
    fn rechoose(&mut self, gate: Net, cuts: &[Cut]) {
        let is_used = self.readers[gate.index()] > 0;
        if is_used {
            self.count(&self.chosen[gate.index()].clone(), -1);
        }
        let added = |cut: &&Cut| (self.count(cut, 1), self.count(cut, -1), cut.len());
        let best = cuts.iter().min_by_key(added).expect("a gate has a cut");
        if is_used {
            self.count(best, 1);
        }
        self.chosen[gate.index()] = best.clone();
    }

    pub fn size(&self) -> usize {
        izip!(&self.chosen, &self.readers).filter(|(cut, readers)| cut.len() > 1 && **readers > 0).count()
    }

    /// Builds the LUTs on the nets behind the draft's inputs, each in the section of a root that needs it.
    pub fn paste(&self, logic: &mut Logic, inputs: &[Net], sections: &[u32]) -> Vec<Lit> {
        let mut lits = vec![None; self.chosen.len()];
        let sources = self.draft.nets().filter(|&net| matches!(self.draft[net], Node::Zero | Node::Input));
        izip!(sources, [Lit::ZERO.net()].iter().chain(inputs))
            .for_each(|(own, net)| lits[own.index()] = Some(net.lit()));
        let root = |(root, &section): (&Lit, &u32)| {
            logic.section = section;
            self.lut(root.net(), logic, &mut lits) ^ root.is_inverted()
        };
        izip!(&self.roots, sections).map(root).collect()
    }

    fn lut(&self, net: Net, logic: &mut Logic, lits: &mut [Option<Lit>]) -> Lit {
        if let Some(lit) = lits[net.index()] {
            return lit;
        }
        let cut = &self.chosen[net.index()];
        let inputs = cut.iter().map(|&input| self.lut(input, logic, lits)).collect_vec();
        let lit = logic.lut_of(&inputs, |tables| self.table(net, &mut izip!(cut.clone(), tables.to_vec()).collect()));
        *lits[net.index()].insert(lit)
    }

    /// The net's function, given those of a cut and of some gates after it.
    fn table(&self, net: Net, known: &mut Vec<(Net, Table)>) -> Table {
        if let Some(&(_, table)) = known.iter().find(|(other, _)| *other == net) {
            return table;
        }
        let lut = self.draft[net].as_lut().expect("a cut hides only gates");
        let table = table::compose(lut.table, &lut.inputs.iter().map(|&input| self.table(input, known)).collect_vec());
        known.push((net, table));
        table
    }
}
