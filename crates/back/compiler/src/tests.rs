//! The finished module against the reference, on seeded random specs of every kind.

use fastrand::Rng;
use itertools::Itertools;
use nngen_design::{Block, Boundary, Effort, Options, Ports, Timing};
use nngen_reference::Reference;
use nngen_rtl::{Bits, Simulator};
use nngen_spec::{Int, Spec, Type};
use nngen_target::Part;

use crate::tuned::Circuit;

fn random_value(ty: Type, rng: &mut Rng) -> Int {
    match rng.u8(..8) {
        0 => ty.low(),
        1 => ty.high(),
        _ if ty == Type::Bipolar => Int::from(2 * rng.i8(0..2) - 1),
        _ => ty.low() + (0..ty.bits() as usize).map(|bit| Int::from(rng.bool()) << bit).sum::<Int>(),
    }
}

fn assert_matches_reference(spec: &Spec, options: &Options, rows: usize, label: &str) -> Block {
    let graph = nngen_graph::lower(&nngen_layers::Network::of(spec), nngen_graph::Detail::Merged).unwrap();
    let ports = Ports::of(spec);
    let block = Circuit::new(&graph, options).unwrap().block(&graph, &ports, Boundary::Handshake, options);
    let (mut simulator, mut reference) = (Simulator::new(&block.module, 0), Reference::new(spec));
    let (mut rng, mut expected, latency) = (Rng::with_seed(1), Vec::new(), block.latency as usize);
    if latency > 0 {
        simulator.reset();
        simulator.set("in_valid", true);
    }
    for cycle in 0..rows + latency {
        let types = ports.inputs.iter().flat_map(|port| vec![port.element_type(); port.elements]);
        let values = types.map(|ty| random_value(ty, &mut rng)).collect_vec();
        expected.push(Bits::from_le_bytes(&ports.pack_outputs(&reference.step(&values))));
        let mut inputs = Bits::from_le_bytes(&ports.pack_inputs(&values));
        for port in &ports.inputs {
            simulator.set(&port.name, &inputs & Bits::ones(port.bits()));
            inputs >>= port.bits();
        }
        if let Some(row) = cycle.checked_sub(latency) {
            let outputs =
                ports.outputs.iter().rfold(Bits::ZERO, |high, port| high << port.bits() | simulator.get(&port.name));
            assert_eq!(outputs, expected[row], "{label}, {options:?}, row {row}:\n{}", spec.to_toml());
        }
        simulator.tick();
    }
    block
}

fn timing(seed: u64, spec: &Spec) -> Timing {
    match seed % 5 {
        0 if !spec.has_state() => Timing::Combinational,
        0 | 1 => Timing::Registered,
        2 => Timing::Clock(100.0),
        3 => Timing::Clock(140.0 + (seed % 200) as f64),
        _ => Timing::Latency(1 + seed as u32 % 7),
    }
}

/// Half for the iCE40, and the rest for each other family in turn.
fn part(seed: u64) -> Part {
    [Part::Lfe5u25f, Part::Gw1nr9, Part::Xc7a35t].get(seed as usize % 6).copied().unwrap_or_default()
}

#[test]
fn random_specs_of_every_kind_match_the_reference() {
    for seed in 0..400 {
        let spec = nngen_spec::random::spec(seed);
        let effort = if seed % 4 == 0 { Effort::Normal } else { Effort::Low };
        let options = Options { timing: timing(seed, &spec), effort, part: part(seed), ..Options::default() };
        assert_matches_reference(&spec, &options, 48, &format!("seed {seed}"));
    }
}

/// Layers large enough for shared rows, trees and chains, with every sum on a port.
#[test]
fn random_layers_match_the_reference() {
    for seed in 0..150 {
        let mut rng = Rng::with_seed(seed);
        let (inputs, rows, largest) = (rng.usize(3..24), rng.usize(1..9), rng.choice([1, 3, 7, 100]).unwrap());
        let ty = rng.choice(["bit", "bipolar", "u2", "i3", "u4", "i8"]).unwrap();
        let base = (0..inputs).map(|_| rng.i32(-largest..=largest)).collect_vec();
        let mut row = |_| {
            base.iter().map(|&weight| if rng.u8(..3) == 0 { rng.i32(-largest..=largest) } else { weight }).collect_vec()
        };
        let weights = (0..rows).map(&mut row).collect_vec();
        let outputs = rng.choice(["'score'", "'label'", "'score', 'label'", "'fired'"]).unwrap();
        let text = format!(
            "outputs = [{outputs}]\ninputs.x = '{ty}[{inputs}]'\n\
             neurons.score = {{ kind = 'dense', inputs = ['x'], weights = {weights:?}, bias = {bias:?} }}\n\
             neurons.fired = {{ kind = 'tlu', inputs = ['x'], weights = {weights:?}, bias = {bias:?} }}\n\
             neurons.label = {{ kind = 'argmax', inputs = ['score'] }}",
            bias = (0..rows).map(|_| rng.i32(-3..4)).collect_vec()
        );
        let spec = nngen_spec::parse(&text, "layer.toml").unwrap();
        let effort = if seed % 7 == 0 { Effort::Normal } else { Effort::Low };
        let options = Options { timing: timing(seed, &spec), effort, part: part(seed), ..Options::default() };
        assert_matches_reference(&spec, &options, 48, &format!("seed {seed}"));
    }
}

/// Each width has its own decoders, and the number of counters decides which of those are built.
#[test]
fn random_counters_of_unique_states_match_the_reference() {
    for (seed, (bits, counters)) in (2..=6).cartesian_product([1, 2, 4]).enumerate() {
        let mut rng = Rng::with_seed(seed as u64);
        let (inputs, sign) = (rng.usize(3..7) + (1 << bits) / 8, rng.choice(["u", "i"]).unwrap());
        let shifts = (0..counters).map(|_| (0..inputs).map(|_| rng.i32(-4..8)).collect_vec()).collect_vec();
        let text = format!(
            "outputs = ['y']\ninputs.x = '{sign}{bits}[{inputs}]'\n\
             neurons.y = {{ kind = 'discrete', inputs = ['x'], reference = 3, threshold = {}, shifts = {shifts:?} }}",
            inputs * 3 / 4 + 1
        );
        let spec = nngen_spec::parse(&text, "counters.toml").unwrap();
        let effort = if seed % 2 == 0 { Effort::Normal } else { Effort::Low };
        assert_matches_reference(&spec, &Options { effort, ..Options::default() }, 200, &text);
    }
}

/// On the 7 series, a LUT once went unbuilt where a chain's carry-in was another chain's sum.
#[test]
fn pipelined_layers_match_the_reference_in_every_family() {
    let root = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../bench");
    let spec = nngen_spec::load(root.join("workloads/relu_wine.toml")).unwrap();
    for (part, mhz) in (0..3).map(part).cartesian_product([60.0, 120.0, 200.0]) {
        assert_matches_reference(
            &spec,
            &Options { timing: Timing::Clock(mhz), part, ..Options::default() },
            20,
            "wine",
        );
    }
}

#[test]
fn a_deep_pipeline_does_not_carry_early_products_through_its_stages() {
    let neuron = |at: usize| {
        let (next, weight) = (at + 1, at % 97 + 1);
        format!(
            "neurons.n{next} = {{ kind = 'dense', inputs = ['x', 'y', 'n{at}'], weights = [{weight}, -3, 2], scale = 0.125, output = 'u4' }}\n"
        )
    };
    let text =
        "outputs = ['n200']\ninputs = { x = 'u2', y = 'u4', n0 = 'u4' }\n".to_owned() + &(0..200).map(neuron).join("");
    let spec = nngen_spec::parse(&text, "chain.toml").unwrap();
    let options = Options { timing: Timing::Clock(150.0), effort: Effort::Low, ..Options::default() };
    let block = assert_matches_reference(&spec, &options, 8, "chain");
    assert!(block.cost.cells < 50 * block.latency as usize, "{:?}", block.cost);
}

#[test]
fn a_tall_heap_is_not_added_one_bit_after_another() {
    let mut rng = Rng::with_seed(0);
    let factors = |rng: &mut Rng| (0..3).map(|_| format!("'x[{}]'", rng.u8(..64))).join(", ");
    let terms = (0..3000).map(|_| format!("[{}, {}]", rng.choice([-1, 1]).unwrap(), factors(&mut rng))).join(", ");
    for (input, neuron) in [
        ("bit[64]", format!("kind = 'kobylarz-bradley', terms = [{terms}]")),
        ("u4[1000]", format!("kind = 'tlu', inputs = ['x'], weights = {:?}, threshold = 7500", [1; 1000])),
    ] {
        let text = format!("outputs = ['y']\ninputs.x = '{input}'\nneurons.y = {{ {neuron} }}");
        let options = Options { effort: Effort::Low, ..Options::default() };
        let block = assert_matches_reference(&nngen_spec::parse(&text, "tall.toml").unwrap(), &options, 20, input);
        assert!(block.mhz > 3.0, "{input}: {} MHz", block.mhz);
    }
}

/// A change here is a change in every user's circuit: measure it, and then update the figures in docs/benchmarks.md.
#[test]
fn the_workloads_take_the_recorded_cells() {
    let root = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../bench");
    let recorded = std::fs::read_to_string(root.join("cells.csv")).unwrap();
    let mut found = vec!["workload,combinational,at 100 MHz with low effort".to_owned()];
    for name in recorded.lines().skip(1).map(|line| line.split(',').next().unwrap()) {
        let spec = nngen_spec::load(root.join(format!("workloads/{name}.toml"))).unwrap();
        let cells =
            [(Timing::Combinational, Effort::Normal), (Timing::Clock(100.0), Effort::Low)].map(|(timing, effort)| {
                assert_matches_reference(&spec, &Options { timing, effort, ..Options::default() }, 40, name).cost.cells
            });
        found.push(format!("{name},{},{}", cells[0], cells[1]));
    }
    assert!(found.len() > 10 && recorded.lines().eq(&found), "bench/cells.csv would now be:\n{}", found.join("\n"));
}
