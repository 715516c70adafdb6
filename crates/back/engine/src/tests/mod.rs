mod bench;
mod models;

use fastrand::Rng;
use itertools::Itertools;
use nngen_design::{Block, Interface, Options, Part, Ports};
use nngen_layers::Network;
use nngen_spec::Spec;
use nngen_target::Cost;
use rayon::prelude::*;

use crate::{Declined, Engine, Reason};
use bench::Bench;

/// An engine with lanes, memory and an interface drawn by the seed.
fn any_engine(spec: &Spec, seed: u64, is_reloadable: bool) -> Result<(Block, Ports, Interface), Declined> {
    let mut rng = Rng::with_seed(seed);
    let interface = [Interface::Serial, Interface::Serial, Interface::Parallel, Interface::Axis][rng.usize(..4)];
    let options =
        Options { interface, part: if rng.u8(..3) > 0 { Part::Up5k } else { Part::Hx8k }, ..Options::default() };
    let (engine, lanes) = (Engine::new(&Network::of(spec), is_reloadable)?, [2, 4, 8, 8, 8, 16][rng.usize(..6)]);
    let plans = engine.plans(&options).into_iter().filter(|plan| plan.lanes == lanes).collect_vec();
    let ports = Ports::with_load_port(spec, &options, true);
    Ok((rng.choice(plans).unwrap().build(&ports), ports, interface))
}

/// Checks every engine that is not declined, and gives the refusals.
fn check_all(seeds: std::ops::Range<u64>, draw: impl Fn(u64) -> Spec + Sync) -> Vec<(u64, Declined)> {
    let check = |seed: u64| {
        let spec = draw(seed);
        match any_engine(&spec, seed, seed.is_multiple_of(7)) {
            Ok((block, ports, interface)) => Ok(Bench::new(&block, &ports, interface, seed).play(&spec, 3).err()),
            Err(declined) => Err(declined),
        }
    };
    let results: Vec<_> = seeds.into_par_iter().map(|seed| (seed, check(seed))).collect();
    let faults = results
        .iter()
        .filter_map(|(seed, result)| Some(format!("seed {seed}: {:.300}", result.as_ref().ok()?.as_ref()?)));
    let faults = faults.collect_vec();
    assert!(faults.is_empty(), "{} are wrong:\n{}", faults.len(), faults.iter().take(12).join("\n"));
    results.into_iter().filter_map(|(seed, result)| Some((seed, result.err()?))).collect()
}

/// `NNGEN_SEEDS` multiplies the cases, for a longer search.
fn seeds(count: u64) -> std::ops::Range<u64> {
    0..count * std::env::var("NNGEN_SEEDS").map_or(1, |factor| factor.parse().unwrap())
}

#[test]
fn quantized_models_run_exactly() {
    let declined = check_all(seeds(48), |seed| models::model(seed, 0));
    assert!(declined.is_empty(), "{declined:?}");
}

#[test]
fn any_spec_runs_exactly_or_is_declined() {
    let declined = check_all(seeds(300), nngen_spec::random::shaped_spec);
    println!("{:?}", declined.iter().counts_by(|(_, declined)| format!("{:?}", declined.reason)));
    assert!(declined.len() < seeds(300).count() * 9 / 10, "{} were declined", declined.len());
}

#[test]
fn a_retrained_model_runs_on_the_same_circuit() {
    let mut reloaded = 0;
    for seed in 100..108 {
        let [old, new] = [0, 1].map(|training| models::model(seed, training));
        let [(built, ports, interface), (retrained, ..)] =
            [&old, &new].map(|spec| any_engine(spec, seed, true).unwrap());
        let [(before, old_bytes), (after, bytes)] = [&built, &retrained].map(|block| block.image.clone().unwrap());
        if let Some(difference) = after.shape.difference(&before.shape) {
            println!("{seed}: {difference}");
            continue;
        }
        // A probe is as wide as the old model's values, where a layer has no type of its own.
        let built = Block { probes: Vec::new(), ..built };
        let mut bench = Bench::new(&built, &ports, interface, seed);
        bench.load(&bytes);
        bench.play(&new, 2).unwrap();
        reloaded += usize::from(bytes != old_bytes);
    }
    assert!(reloaded >= 6, "only {reloaded} kept their shapes");
}

fn dense(inputs: usize, rows: usize, finish: &str) -> Spec {
    let mut rng = Rng::with_seed(1);
    let weights = (0..rows).map(|_| format!("[{}]", (0..inputs).map(|_| rng.i8(..)).join(","))).join(",");
    let layer = format!("neurons.y = {{ kind = 'dense', inputs = ['x'], weights = [{weights}], {finish} }}");
    nngen_spec::parse(&format!("outputs = ['y']\ninputs.x = 'i8[{inputs}]'\n{layer}"), "net.toml").unwrap()
}

#[test]
fn a_long_row_is_loaded_in_pieces() {
    assert_eq!(check_all(1..3, |_| dense(1101, 3, "scale = 0.0005, output = 'i8'")), []);
}

#[test]
fn only_a_past_that_is_read_needs_the_same_initial_value() {
    let text = "outputs = ['y']
        inputs.x = { type = 'i8[3]', initial = [0, -128, -128] }
        neurons.y = { kind = 'dense', inputs = ['prev(x[1..3])', 'x'], weights = [3, -2, 1, 5, 7] }";
    assert_eq!(check_all(0..4, |_| nngen_spec::parse(text, "net.toml").unwrap()), []);
}

#[test]
fn another_shape_is_named() {
    let shape =
        |rows| any_engine(&dense(9, rows, "scale = 0.01, output = 'i8'"), 0, true).unwrap().0.image.unwrap().0.shape;
    assert_eq!(shape(4).difference(&shape(3)).unwrap(), "the outputs: i8[4] in the spec, but i8[3] in the circuit");
}

#[test]
fn what_it_cannot_take_is_declined_by_name() {
    let network = Network::of(&dense(9, 2, "activation = 'relu', output = 'u12'"));
    assert_eq!(
        Engine::new(&network, false).err(),
        Some(Declined { layer: "y".to_owned(), reason: Reason::WideValues })
    );
}

#[test]
fn a_shortage_has_the_memory_and_the_largest_layer() {
    let engine = Engine::new(&Network::of(&dense(500, 40, "scale = 0.001, output = 'i8'")), false).unwrap();
    let shortage = engine.shortage(&Options::default(), Cost { cells: 7000, rams: 32, ..Cost::default() }).unwrap();
    assert_eq!((shortage.layer.as_str(), shortage.activations, shortage.room), ("y", 500, 16384));
    assert!((20_000..20_500).contains(&shortage.weights), "{shortage}");
}
