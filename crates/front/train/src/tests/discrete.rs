use fastrand::Rng;
use nngen_spec::Statistic;

use super::*;
use crate::discrete::{Options, Search};

fn options(statistic: Statistic, search: Search) -> Options {
    Options { statistic, search, steps: None, max_shift: None, plot: None }
}

#[test]
fn every_search_finds_the_gates() {
    let mut gates =
        [0b1000, 0b1110, 0b0110, 0b0111, 0b0001].map(|gate| truth_table(2, |x| gate >> x & 1 == 1)).to_vec();
    gates.push(truth_table(1, |x| x == 0));
    for (search, gate) in [Search::Auto, Search::Annealing, Search::Genetic].into_iter().cartesian_product(&gates) {
        let spec = learnt(gate, &plan(Method::Discrete(options(Statistic::Unique, search)))).spec.to_toml();
        assert!(search != Search::Auto || !spec.contains("fires"), "{spec}");
    }
}

/// The table of a neuron with random shifts, which fires for about half of its rows.
fn planted(seed: u64, bits: usize, statistic: Statistic) -> String {
    let rng = &mut Rng::with_seed(seed);
    let order = if let Statistic::Moment { order } = statistic { format!(", order = {order}") } else { String::new() };
    let (shifts, word) = ((0..bits).map(|_| rng.i8(-3..=3)).collect_vec(), statistic.word());
    let text = format!(
        "outputs = ['y']\ninputs.x = 'bit[{bits}]'
         neurons.y = {{ kind = 'discrete', inputs = ['x'], shifts = {shifts:?}, reference = 1, threshold = 0, statistic = '{word}'{order} }}"
    );
    let spec = nngen_spec::parse(&text, "planted.toml").unwrap();
    let mut reference = Reference::new(&spec);
    let level = |x: usize| {
        reference.step(&(0..bits).map(|bit| Int::from(x >> bit & 1)).collect_vec());
        reference.level(spec.outputs[0], 0)
    };
    let levels = (0..1 << bits).map(level).collect_vec();
    let middle = levels.iter().sorted().nth(levels.len() / 2).unwrap();
    truth_table(bits, |x| levels[x] >= *middle)
}

#[test]
fn the_exhaustive_search_recovers_a_neuron_of_every_statistic() {
    for (word, seed) in Statistic::WORDS.iter().cartesian_product(0..4) {
        let statistic = Statistic::named(word, 3).unwrap();
        learnt(&planted(seed, 3, statistic), &plan(Method::Discrete(options(statistic, Search::Exhaustive))));
    }
}

#[test]
fn the_other_searches_mostly_recover_neurons_too_large_for_it() {
    for search in [Search::Annealing, Search::Genetic] {
        let plan = plan(Method::Discrete(Options { steps: Some(25_000), ..options(Statistic::Unique, search) }));
        let recovered = (0..10).filter(|&seed| attempt(&planted(seed, 7, Statistic::Unique), &plan).is_ok()).count();
        assert!(recovered >= 7, "{search:?}: {recovered}");
    }
    let exhaustive = plan(Method::Discrete(options(Statistic::Unique, Search::Exhaustive)));
    assert!(refusal(&planted(0, 7, Statistic::Unique), &exhaustive).contains("17^7 choices"));
}

#[test]
fn a_table_that_no_shifts_fit_needs_leave() {
    let (parity, plan) =
        (truth_table(3, |x| x.count_ones() % 2 == 1), plan(Method::Discrete(options(Statistic::Mean, Search::Auto))));
    assert!(refusal(&parity, &plan).contains("no shifts within 4 fit `y`; the best get 1 row wrong"));
    assert_eq!(learnt(&parity, &Plan { allow_errors: true, ..plan }).training.errors, 1);
}

#[test]
fn the_surface_shows_the_errors_of_each_pair_of_shifts() {
    let plotting = Options { plot: Some(Vec::new()), max_shift: Some(1), ..options(Statistic::Unique, Search::Auto) };
    let svg = learnt(&truth_table(2, |x| x > 0), &plan(Method::Discrete(plotting))).surface.unwrap();
    let cells = svg.lines().tuple_windows().filter(|(rect, _)| rect.contains("rgb("));
    let errors = cells.map(|(_, text)| text.split(['>', '<']).nth(2).unwrap()).join("");
    // With the reference 1 and the threshold 2, the neuron is quiet only where both states are 1.
    assert_eq!(errors, "111122120");
}
