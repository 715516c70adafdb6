//! Walks that try every input in every state that can be reached.

use std::collections::{BTreeMap, VecDeque};

use nngen_design::Ports;
use nngen_reference::Reference;
use nngen_spec::{Number, SignalId, Spec, Type};
use rustc_hash::FxHashMap;

use super::EXHAUSTIVE_BITS;

/// A counter that an input can clear takes a walk for each of its values, so a tour can be far longer than the table
/// of states and inputs. Past this many samples it is given up.
const LONGEST: usize = 12 << EXHAUSTIVE_BITS;
const UNTRIED: u32 = u32::MAX;

/// What `prev` remembers.
pub struct State {
    /// Each element, and for how many samples.
    elements: BTreeMap<(SignalId, usize), usize>,
    initial: Vec<Number>,
    pub bits: usize,
}

pub struct Tour {
    /// Packed inputs, from a reset each.
    pub walks: Vec<Vec<u32>>,
    pub states: usize,
}

impl State {
    pub fn of(spec: &Spec) -> Self {
        let mut elements = BTreeMap::new();
        let reads = spec.signals.iter().filter_map(|signal| signal.as_neuron()).flat_map(|neuron| neuron.refs());
        for read in reads.filter(|read| read.age > 0) {
            let age = elements.entry((read.signal, read.index)).or_insert(0);
            *age = read.age.max(*age);
        }
        // A fractional value has no type; the tour itself finds out whether it takes too many values.
        let bits = elements.iter().map(|(&(id, _), age)| age * spec.port_type(id).map_or(1, Type::bits) as usize).sum();
        let initial = elements.keys().map(|&(id, index)| spec.signal(id).initial[index].clone()).collect();
        Self { elements, initial, bits }
    }
}

pub fn find(reference: &Reference, ports: &Ports, state: &State) -> Option<Tour> {
    if state.elements.is_empty() {
        return Some(Tour { walks: vec![(0..1 << ports.input_bits()).collect()], states: 1 });
    }
    let mut map = Map::new(reference, ports, state);
    let start = state
        .elements
        .values()
        .zip(&state.initial)
        .flat_map(|(&age, value)| vec![map.number(value.clone()); age])
        .collect();
    map.visit(start);
    let (mut walks, mut work) = (Vec::new(), 0);
    loop {
        let routes = map.routes();
        let unfinished: Vec<usize> = routes.order.iter().copied().filter(|&at| map.untried[at] > 0).collect();
        if unfinished.is_empty() {
            return Some(Tour { walks, states: map.untried.len() });
        }
        work += map.next.len() / 16;
        for goal in unfinished {
            while map.untried[goal] > 0 {
                let walk = map.explore(routes.to(goal), goal)?;
                work += walk.len() + 1;
                walks.push(walk);
                if work > LONGEST {
                    return None;
                }
            }
        }
    }
}

/// The part of the state graph that is known so far. State 0 is the one after a reset.
struct Map<'a> {
    reference: Reference,
    ports: &'a Ports,
    state: &'a State,
    inputs: usize,
    /// A state is spelt by its remembered values, newest first, each by its number here.
    values: FxHashMap<Number, u32>,
    states: FxHashMap<Vec<u32>, u32>,
    spellings: Vec<Vec<u32>>,
    /// By state, then input.
    next: Vec<u32>,
    /// Inputs are tried from the highest down, which takes a shift register through all its states in one walk.
    untried: Vec<u32>,
}

/// The shortest known way from the reset to each state.
struct Routes {
    order: Vec<usize>,
    /// The state before, and the input.
    last_step: Vec<Option<(usize, u32)>>,
}

impl<'a> Map<'a> {
    fn new(reference: &Reference, ports: &'a Ports, state: &'a State) -> Self {
        let (values, states, spellings, next, untried) = Default::default();
        let inputs = 1 << ports.input_bits();
        Self { reference: reference.clone(), ports, state, inputs, values, states, spellings, next, untried }
    }

    fn number(&mut self, value: Number) -> u32 {
        let next = self.values.len() as u32;
        *self.values.entry(value).or_insert(next)
    }

    fn visit(&mut self, spelling: Vec<u32>) -> u32 {
        *self.states.entry(spelling).or_insert_with_key(|spelling| {
            self.spellings.push(spelling.clone());
            self.next.resize(self.next.len() + self.inputs, UNTRIED);
            self.untried.push(self.inputs as u32);
            self.untried.len() as u32 - 1
        })
    }

    fn step(&mut self, input: u32) {
        self.reference.step(&self.ports.unpack_inputs(&input.to_le_bytes()));
    }

    /// Follows a route to a state, and goes on while there is a new input to try there or one step away.
    fn explore(&mut self, mut walk: Vec<u32>, mut at: usize) -> Option<Vec<u32>> {
        self.reference.reset();
        let mut played = 0;
        loop {
            if self.untried[at] == 0 {
                let mut exits = self.next[at * self.inputs..][..self.inputs].iter().enumerate().take(64);
                let Some((input, &to)) = exits.find(|&(_, &to)| self.untried[to as usize] > 0) else {
                    return Some(walk);
                };
                walk.push(input as u32);
                at = to as usize;
            }
            self.untried[at] -= 1;
            let input = self.untried[at];
            walk.push(input);
            walk[played..].iter().for_each(|&input| self.step(input));
            played = walk.len();

            let (mut spelling, mut start) = (self.spellings[at].clone(), 0);
            for (&(id, index), &age) in &self.state.elements {
                spelling[start..start + age].rotate_right(1);
                spelling[start] = self.number(self.reference.value(id, index));
                start += age;
            }
            let to = self.visit(spelling);
            self.next[at * self.inputs + input as usize] = to;
            at = to as usize;
            if self.next.len() > 1 << EXHAUSTIVE_BITS {
                return None;
            }
        }
    }

    fn routes(&self) -> Routes {
        let mut routes = Routes { order: Vec::new(), last_step: vec![None; self.untried.len()] };
        let mut queue = VecDeque::from([0]);
        while let Some(at) = queue.pop_front() {
            routes.order.push(at);
            for (input, &to) in self.next[at * self.inputs..][..self.inputs].iter().enumerate() {
                if to != UNTRIED && to != 0 && routes.last_step[to as usize].is_none() {
                    routes.last_step[to as usize] = Some((at, input as u32));
                    queue.push_back(to as usize);
                }
            }
        }
        routes
    }
}

impl Routes {
    fn to(&self, goal: usize) -> Vec<u32> {
        let steps = std::iter::successors(self.last_step[goal], |&(before, _)| self.last_step[before]);
        let mut inputs: Vec<u32> = steps.map(|(_, input)| input).collect();
        inputs.reverse();
        inputs
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    fn tour(text: &str) -> Option<Tour> {
        let spec = nngen_spec::parse(text, "test.toml").unwrap();
        find(&Reference::new(&spec), &Ports::of(&spec), &State::of(&spec))
    }

    #[test]
    fn every_window_of_a_shift_register_is_played() {
        let text = r#"
            outputs = ["y"]
            inputs.x = "u2"
            neurons.y = { kind = "tlu", inputs = ["prev(x, 0..4)"], weights = [1, 1, 1, 1], threshold = 5 }"#;
        let tour = tour(text).unwrap();
        let padded = tour.walks.iter().map(|walk| [&[0; 3], walk.as_slice()].concat());
        let windows: BTreeSet<Vec<u32>> =
            padded.flat_map(|walk| walk.windows(4).map(<[_]>::to_vec).collect::<Vec<_>>()).collect();
        assert_eq!((tour.states, windows.len()), (64, 256));
    }

    #[test]
    fn a_counter_is_cleared_at_every_count() {
        let text = r#"
            outputs = ["count"]
            inputs.clear = "bit"
            neurons.count = { kind = "dense", inputs = ["prev(count)", "clear"], weights = [1, -99], bias = 1, output = "u5" }"#;
        let mut tried = BTreeSet::new();
        for walk in tour(text).unwrap().walks {
            walk.into_iter().fold(0, |count, clear| {
                tried.insert((count, clear));
                if clear == 1 { 0 } else { 31.min(count + 1) }
            });
        }
        assert_eq!(tried.len(), 64);
    }
}
