//! The most profitable set of choices, where some choices require others: a minimum cut, by pushing and relabelling.
//!
//! Profits flow along the requirements to pay for costs. What can then reach no unpaid cost is the best set.

use std::collections::VecDeque;

use itertools::Itertools;

const UNBOUNDED: i32 = i32::MAX / 2;
/// The distance of a vertex that reaches no cost.
const CUT_OFF: u32 = u32::MAX;
/// Distances are measured afresh after this many looks at each edge.
const LOOKS: usize = 3;

pub struct Closure {
    choices: usize,
    /// A cost is a negative profit.
    profits: Vec<i32>,
    requirements: Vec<[u32; 2]>,
}

impl Closure {
    pub fn new(choices: usize) -> Self {
        Self { choices, profits: vec![0; choices], requirements: Vec::new() }
    }

    pub fn forbid(&mut self, choice: usize) {
        self.profits[choice] = -UNBOUNDED;
    }

    pub fn require(&mut self, choice: usize, required: usize) {
        if choice != required {
            self.requirements.push([choice as u32, required as u32]);
        }
    }

    /// A cost of one if any of the choices is made.
    pub fn charge_if_any(&mut self, choices: impl Iterator<Item = usize>) {
        self.reward(choices, -1, |closure, extra, choice| closure.require(choice, extra));
    }

    /// A profit of one if all the choices are made.
    pub fn credit_if_all(&mut self, choices: impl Iterator<Item = usize>) {
        self.reward(choices, 1, Self::require);
    }

    /// The largest of the best sets, and its profit.
    pub fn solve(self) -> (Vec<bool>, i32) {
        let mut flow = Flow::new(self.profits, &self.requirements);
        while flow.push_round() {}
        let chosen = flow.distances[..self.choices].iter().map(|&distance| distance == CUT_OFF).collect();
        (chosen, flow.profits.iter().filter(|&&profit| profit > 0).sum())
    }

    fn reward(&mut self, choices: impl Iterator<Item = usize>, profit: i32, link: impl Fn(&mut Self, usize, usize)) {
        match choices.dedup().exactly_one() {
            Ok(choice) => self.profits[choice] += profit,
            Err(choices) => {
                let extra = self.profits.len();
                self.profits.push(profit);
                choices.for_each(|choice| link(self, extra, choice));
            }
        }
    }
}

struct Flow {
    profits: Vec<i32>,
    /// Where the edges out of each vertex start, and then their number.
    starts: Vec<usize>,
    edges: Vec<Edge>,
    /// To the nearest unpaid cost, or less.
    distances: Vec<u32>,
}

#[derive(Clone, Copy, Default)]
struct Edge {
    head: u32,
    reverse: u32,
    room: i32,
}

impl Flow {
    fn new(profits: Vec<i32>, requirements: &[[u32; 2]]) -> Self {
        let mut starts = vec![0; profits.len() + 1];
        requirements.iter().flatten().for_each(|&vertex| starts[vertex as usize] += 1);
        (1..starts.len()).for_each(|vertex| starts[vertex] += starts[vertex - 1]);
        let mut edges = vec![Edge::default(); 2 * requirements.len()];
        for &[from, to] in requirements {
            let [forth, back] = [from, to].map(|vertex| {
                starts[vertex as usize] -= 1;
                starts[vertex as usize]
            });
            edges[forth] = Edge { head: to, reverse: back as u32, room: UNBOUNDED };
            edges[back] = Edge { head: from, reverse: forth as u32, room: 0 };
        }
        Self { distances: vec![CUT_OFF; profits.len()], profits, starts, edges }
    }

    /// Sets the distances, and gives the vertices that reach a cost, the nearest first.
    fn measure(&mut self) -> Vec<usize> {
        let mut reached = self.profits.iter().positions(|&profit| profit < 0).collect_vec();
        self.distances.fill(CUT_OFF);
        reached.iter().for_each(|&vertex| self.distances[vertex] = 0);
        let mut done = 0;
        while let Some(&vertex) = reached.get(done) {
            for edge in &self.edges[self.starts[vertex]..self.starts[vertex + 1]] {
                if self.distances[edge.head as usize] == CUT_OFF && self.edges[edge.reverse as usize].room > 0 {
                    self.distances[edge.head as usize] = self.distances[vertex] + 1;
                    reached.push(edge.head as usize);
                }
            }
            done += 1;
        }
        reached
    }

    /// Moves profits toward costs, the furthest first so that they gather on the way. False if none can move.
    fn push_round(&mut self) -> bool {
        let mut queue: VecDeque<usize> = self.measure().into_iter().rev().collect();
        let mut looks = 0;
        while let Some(vertex) = queue.pop_front().filter(|_| looks <= LOOKS * self.edges.len()) {
            while self.profits[vertex] > 0 && self.distances[vertex] != CUT_OFF {
                looks += 1 + self.starts[vertex + 1] - self.starts[vertex];
                self.push(vertex, &mut queue);
            }
        }
        looks > 0
    }

    /// Hands the vertex's profit to nearer ones. If they cannot take it all, it is further away than it seemed.
    fn push(&mut self, vertex: usize, queue: &mut VecDeque<usize>) {
        let mut nearest = CUT_OFF;
        for at in self.starts[vertex]..self.starts[vertex + 1] {
            let (Edge { reverse, room, .. }, head) = (self.edges[at], self.edges[at].head as usize);
            if room > 0 && self.distances[head] < self.distances[vertex] {
                let amount = room.min(self.profits[vertex]);
                queue.extend((self.profits[head] <= 0 && self.profits[head] + amount > 0).then_some(head));
                self.edges[at].room -= amount;
                self.edges[reverse as usize].room += amount;
                self.profits[head] += amount;
                self.profits[vertex] -= amount;
                if self.profits[vertex] == 0 {
                    return;
                }
            } else if room > 0 {
                nearest = nearest.min(self.distances[head]);
            }
        }
        self.distances[vertex] = nearest.saturating_add(1);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shared_cost_is_paid_once_and_a_forbidden_choice_blocks_what_needs_it() {
        let mut closure = Closure::new(5);
        for choice in [0, 1, 3] {
            closure.credit_if_all([choice].into_iter());
        }
        closure.charge_if_any([0, 1].into_iter());
        closure.charge_if_any([2].into_iter());
        closure.require(3, 4);
        closure.forbid(4);
        assert_eq!(closure.solve(), (vec![true, true, false, false, false], 1));
    }

    #[test]
    fn the_set_is_the_largest_of_the_best() {
        for seed in 0..300 {
            let mut rng = fastrand::Rng::with_seed(seed);
            let mut closure = Closure::new(9);
            closure.profits.fill_with(|| rng.i32(-4..5));
            (0..rng.u8(..20)).for_each(|_| closure.require(rng.usize(..9), rng.usize(..9)));
            let is_closed = |set: &u32| closure.requirements.iter().all(|[a, b]| set >> a & 1 <= set >> b & 1);
            let profit = |set: u32| (0..9).filter(|at| set >> at & 1 == 1).map(|at| closure.profits[at]).sum::<i32>();
            let (profit, set) = (0..512).filter(is_closed).map(|set| (profit(set), set)).max().unwrap();
            assert_eq!(closure.solve(), ((0..9).map(|at| set >> at & 1 == 1).collect(), profit), "seed {seed}");
        }
    }
}
