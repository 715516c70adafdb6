//! The most profitable set of choices, where some choices require others: a minimum cut, by Dinic's algorithm.

use itertools::Itertools;

const UNBOUNDED: i64 = i64::MAX / 4;

pub struct Closure {
    choices: usize,
    profits: Vec<i64>,
    forbidden: Vec<usize>,
    /// The edges out of each vertex. Edge `e ^ 1` is the reverse of edge `e`.
    edges: Vec<Vec<usize>>,
    heads: Vec<usize>,
    capacities: Vec<i64>,
}

impl Closure {
    pub fn new(choices: usize) -> Self {
        let (profits, edges) = (vec![0; choices], vec![Vec::new(); choices]);
        Self { choices, profits, forbidden: Vec::new(), edges, heads: Vec::new(), capacities: Vec::new() }
    }

    pub fn forbid(&mut self, choice: usize) {
        self.forbidden.push(choice);
    }

    pub fn require(&mut self, choice: usize, required: usize) {
        if choice != required {
            self.edge(choice, required, UNBOUNDED);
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
    pub fn solve(mut self) -> (Vec<bool>, i64) {
        let (source, sink) = (self.vertex(0), self.vertex(0));
        for vertex in 0..source {
            match self.profits[vertex] {
                0 => {}
                profit if profit > 0 => self.edge(source, vertex, profit),
                cost => self.edge(vertex, sink, -cost),
            }
        }
        std::mem::take(&mut self.forbidden).into_iter().dedup().for_each(|choice| self.edge(choice, sink, UNBOUNDED));
        let mut profit: i64 = self.profits.iter().filter(|&&profit| profit > 0).sum();
        loop {
            let distances = self.distances_to(sink);
            if distances[source] == usize::MAX {
                return (distances[..self.choices].iter().map(|&distance| distance == usize::MAX).collect(), profit);
            }
            profit -= self.saturate(source, sink, &distances);
        }
    }

    fn reward(&mut self, choices: impl Iterator<Item = usize>, profit: i64, link: impl Fn(&mut Self, usize, usize)) {
        match choices.dedup().exactly_one() {
            Ok(choice) => self.profits[choice] += profit,
            Err(choices) => {
                let extra = self.vertex(profit);
                choices.for_each(|choice| link(self, extra, choice));
            }
        }
    }

    fn vertex(&mut self, profit: i64) -> usize {
        self.profits.push(profit);
        self.edges.push(Vec::new());
        self.edges.len() - 1
    }

    fn edge(&mut self, from: usize, to: usize, capacity: i64) {
        self.edges[from].push(self.heads.len());
        self.edges[to].push(self.heads.len() + 1);
        self.heads.extend([to, from]);
        self.capacities.extend([capacity, 0]);
    }

    fn distances_to(&self, sink: usize) -> Vec<usize> {
        let mut distances = vec![usize::MAX; self.edges.len()];
        let mut queue = std::collections::VecDeque::from([sink]);
        distances[sink] = 0;
        while let Some(vertex) = queue.pop_front() {
            for &edge in &self.edges[vertex] {
                if self.capacities[edge ^ 1] > 0 && distances[self.heads[edge]] == usize::MAX {
                    distances[self.heads[edge]] = distances[vertex] + 1;
                    queue.push_back(self.heads[edge]);
                }
            }
        }
        distances
    }

    /// Sends flow along shortest paths until none is left, and returns how much.
    fn saturate(&mut self, source: usize, sink: usize, distances: &[usize]) -> i64 {
        let (mut total, mut tried, mut path) = (0, vec![0; self.edges.len()], Vec::<usize>::new());
        loop {
            let vertex = path.last().map_or(source, |&edge| self.heads[edge]);
            if vertex == sink {
                let flow = path.iter().map(|&edge| self.capacities[edge]).min().unwrap_or(0);
                for edge in path.drain(..) {
                    self.capacities[edge] -= flow;
                    self.capacities[edge ^ 1] += flow;
                }
                total += flow;
            } else if let Some(&edge) = self.edges[vertex].get(tried[vertex]) {
                let is_shortest = self.capacities[edge] > 0 && distances[self.heads[edge]] == distances[vertex] - 1;
                if is_shortest { path.push(edge) } else { tried[vertex] += 1 }
            } else if let Some(edge) = path.pop() {
                tried[self.heads[edge ^ 1]] += 1;
            } else {
                return total;
            }
        }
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
}
