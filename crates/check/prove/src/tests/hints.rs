//! The model against the spec: right ones are proved, and no lie in a certificate gets a wrong one through.

use fastrand::Rng;
use itertools::Itertools;
use nngen_certificate::Node;
use nngen_design::Ports;
use nngen_reference::Reference;
use nngen_spec::{Int, Neuron, Number, Source};

use super::*;

fn prove_model(spec: &Spec, certificate: &Certificate) -> Result<usize, Gap> {
    let mut logic = Logic::new();
    let model = Model::new(&mut logic, certificate, Ports::of(spec).input_bits());
    neurons::check(&mut logic, spec, &model, &model.lits(&certificate.outputs)).map_err(|failure| failure.gap)
}

/// Whether the model, run node by node, differs from the reference on random samples.
fn is_wrong(spec: &Spec, certificate: &Certificate, rng: &mut Rng) -> bool {
    let (ports, mut reference) = (Ports::of(spec), Reference::new(spec));
    let get = |values: &[bool], lit: &nngen_certificate::Lit| values[lit.net as usize] ^ lit.inverted;
    let mut before: Vec<bool> = Vec::new();
    (0..200).any(|_| {
        let inputs = (0..ports.input_bits().div_ceil(8)).map(|_| rng.u8(..)).collect_vec();
        let mut now = Vec::new();
        for node in &certificate.nodes {
            now.push(match node {
                Node::Zero => false,
                Node::Input(bit) => inputs[bit / 8] >> (bit % 8) & 1 == 1,
                Node::State { initial, .. } if before.is_empty() => *initial,
                Node::State { next, .. } => get(&before, next),
                Node::Lut { inputs, table } => {
                    table >> inputs.iter().rfold(0, |row, input| row << 1 | u32::from(get(&now, input))) & 1 == 1
                }
            });
        }
        before = now;
        let expected = ports.pack_outputs(&reference.step(&ports.unpack_inputs(&inputs)));
        certificate
            .outputs
            .iter()
            .enumerate()
            .any(|(bit, lit)| get(&before, lit) != (expected[bit / 8] >> (bit % 8) & 1 == 1))
    })
}

/// The spec with one number changed a little.
fn altered(spec: &Spec, rng: &mut Rng) -> Option<Spec> {
    let mut network = spec.clone().into_network();
    let signal = rng.choice(&mut network.signals)?;
    let mut numbers: Vec<&mut Number> = vec![&mut signal.initial[0]];
    match &mut signal.source {
        Source::Input { .. } => {}
        Source::Neuron { neuron, .. } => match neuron {
            Neuron::Tlu(tlu) => numbers.extend(tlu.sums.weights.iter_mut().flatten().chain(&mut tlu.threshold)),
            Neuron::Dense(dense) => numbers.extend(dense.sums.weights.iter_mut().flatten().chain(&mut dense.sums.bias)),
            Neuron::KobylarzBradley(cell) => numbers.extend(cell.terms.iter_mut().map(|term| &mut term.weight)),
            Neuron::McCullochPitts(cell) => numbers.push(&mut cell.threshold),
            Neuron::Discrete(layer) => numbers.extend(&mut layer.threshold),
            Neuron::Argmax(scores) => scores.reverse(),
            Neuron::Score(score) => numbers.extend(score.terms.iter_mut().map(|term| &mut term.weight)),
            Neuron::Conv(conv) => numbers.extend(conv.weights.iter_mut().flatten().chain(&mut conv.bias)),
            Neuron::Pool(pool) => numbers.extend(&mut pool.bias),
            Neuron::Add(add) => numbers.extend(add.operands.iter_mut().flat_map(|operand| &mut operand.weight)),
        },
    }
    *rng.choice(numbers)? += Number::from(rng.choice([-1, 1])?);
    Spec::new(network).ok().filter(|altered| Ports::of(altered) == Ports::of(spec))
}

/// The certificate with a fault in its model. Half of the faults in a sum come with a false claim to match.
fn damaged(certificate: &Certificate, rng: &mut Rng) -> Option<Certificate> {
    let mut damaged = certificate.clone();
    match rng.choice(&mut damaged.nodes)? {
        Node::Lut { inputs, table } => *table ^= 1 << rng.u32(..1 << inputs.len()),
        Node::State { initial, .. } if rng.bool() => *initial ^= true,
        Node::State { next, .. } => next.inverted ^= true,
        _ => return None,
    }
    if let Some(sum) = rng.choice(&mut damaged.sums).filter(|_| rng.bool()) {
        sum.constant += Int::ONE;
    }
    Some(damaged)
}

/// Random specs that are small enough for every method here.
fn small_specs(count: usize) -> impl Iterator<Item = Spec> {
    let is_small = |spec: &Spec| {
        let is_narrow = spec.ids().all(|id| spec.port_type(id).is_none_or(|ty| ty.bits() <= 8));
        is_narrow && Ports::of(spec).input_bits() <= 12
    };
    (0..).map(nngen_spec::random::spec).filter(is_small).take(count)
}

#[test]
fn random_specs_are_proved_and_wrong_ones_are_not() {
    let (mut rng, mut wrong) = (Rng::with_seed(1), 0);
    for (number, spec) in small_specs(120).enumerate() {
        let certificate = compile(&spec, if number % 2 == 0 { Timing::Registered } else { Timing::Clock(150.0) }).1;
        if let Err(gap) = prove_model(&spec, &certificate) {
            panic!("{gap:?} in\n{}", spec.to_toml());
        }
        for _ in 0..6 {
            let others = altered(&spec, &mut rng).map(|spec| (spec, certificate.clone()));
            for (spec, certificate) in
                others.into_iter().chain(damaged(&certificate, &mut rng).map(|lie| (spec.clone(), lie)))
            {
                if is_wrong(&spec, &certificate, &mut rng) {
                    assert!(
                        prove_model(&spec, &certificate).is_err(),
                        "a wrong model is proved for\n{}",
                        spec.to_toml()
                    );
                    wrong += 1;
                }
            }
        }
    }
    assert!(wrong > 100, "only {wrong} models were wrong");
}

/// These are too wide for the solvers alone, so it is the algebra that must tell right from wrong.
#[test]
fn wrong_adders_and_weights_in_a_wide_layer_are_not_proved() {
    let (spec, mut rng) = (load("bench/workloads/relu_wine.toml"), Rng::with_seed(1));
    let certificate = compile(&spec, Timing::Combinational).1;
    let mut logic = Logic::new();
    let mut believed = |certificate: &Certificate| {
        let model = Model::new(&mut logic, certificate, Ports::of(&spec).input_bits());
        neurons::Sums::check(&mut logic, &model).all.len()
    };
    assert_eq!(believed(&certificate), certificate.sums.len());
    for fault in 0..9 {
        let mut lie = certificate.clone();
        let sum = rng.choice(lie.sums.iter_mut().filter(|sum| sum.steps.len() > 3).collect_vec()).unwrap();
        match (fault % 3, &mut lie.nodes[sum.steps[0].sum.net as usize]) {
            (0, Node::Lut { table, .. }) => *table ^= 1,
            (1, _) => sum.constant += Int::ONE << (sum.total.len() - 1),
            _ => sum.terms[0].1 += Int::ONE,
        }
        assert!(believed(&lie) < certificate.sums.len(), "fault {fault} is believed");
    }
}

#[test]
fn statistics_too_wide_for_a_table_are_proved_by_comparing_states() {
    for (statistic, count) in [("median", 3), ("median", 4), ("mode", 4), ("entropy", 4)] {
        let spec = |threshold: u8| {
            parse(&format!(
                "outputs = ['y']\ninputs.x = 'i{bits}[{count}]'\nneurons.y = {{ kind = 'discrete', inputs = ['x'], \
                 shifts = {shifts:?}, statistic = '{statistic}', threshold = {threshold} }}",
                bits = 20 / count + 1,
                shifts = &[0, 1, -2, 1][..count],
            ))
        };
        let certificate = compile(&spec(1), Timing::Combinational).1;
        assert!(prove_model(&spec(1), &certificate).is_ok(), "{statistic}");
        assert!(prove_model(&spec(2), &certificate).is_err(), "{statistic}");
    }
}

#[test]
fn a_wire_that_packing_reduces_to_a_bit_of_state_is_no_obstacle() {
    let spec = nngen_spec::random::spec(224);
    let (design, certificate) = compile(&spec, Timing::Registered);
    let verdict = prove(&spec, &design, Some(&certificate)).unwrap();
    assert!(matches!(verdict, Verdict::Proved(_)), "{verdict}");
}
