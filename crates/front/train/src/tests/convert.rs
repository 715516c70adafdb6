use fastrand::Rng;
use nngen_spec::{Neuron, Type};

use super::*;
use crate::convert::{to_kobylarz_bradley, to_tlu};

/// The same ports, and the same outputs for a run of random rows.
fn assert_equivalent(original: &Spec, converted: &Spec) {
    let ports = |spec: &Spec| {
        let port = |&id| (spec.signal(id).element_names().collect_vec(), spec.port_type(id));
        spec.inputs().iter().chain(&spec.outputs).map(port).collect_vec()
    };
    let converted = nngen_spec::parse(&converted.to_toml(), "converted.toml").unwrap();
    assert_eq!(ports(original), ports(&converted));
    let rng = &mut Rng::with_seed(0);
    let mut draw = |ty: Type| match ty {
        Type::Bipolar => Int::from(if rng.bool() { 1 } else { -1 }),
        _ => ty.low() + rng.u64(..1 << ty.bits()),
    };
    let types =
        original.inputs().iter().flat_map(|&id| vec![original.port_type(id).unwrap(); original.signal(id).len()]);
    let rows = types.collect_vec().repeat(300).into_iter().map(&mut draw).collect_vec();
    assert!(Reference::new(original).run(&rows) == Reference::new(&converted).run(&rows), "{}", original.to_toml());
}

#[test]
fn random_specs_keep_their_meaning() {
    let mut counts = [0, 0];
    for seed in 0..300 {
        let spec = nngen_spec::random::spec(seed);
        for (count, result) in counts.iter_mut().zip([to_tlu(&spec), to_kobylarz_bradley(&spec, seed % 8 == 0)]) {
            match result {
                Ok(converted) => {
                    assert_equivalent(&spec, &converted.spec);
                    *count += 1;
                }
                Err(error) => assert!(error.to_string().contains("convert"), "{error}\n{}", spec.to_toml()),
            }
        }
    }
    assert!(counts.iter().all(|&count| count > 100), "{counts:?}");
}

fn kinds(spec: &Spec) -> Vec<&'static str> {
    spec.signals.iter().filter_map(|signal| signal.as_neuron()).map(Neuron::kind).collect()
}

#[test]
fn the_papers_neurons_become_threshold_networks_and_fold_back() {
    let diagnosis =
        nngen_spec::parse(include_str!("../../../../../tests/cases/kb_equation_15.toml"), "a.toml").unwrap();
    let network = to_tlu(&diagnosis).unwrap().spec;
    assert_eq!(kinds(&network), ["tlu"; 5]);
    let back = to_kobylarz_bradley(&network, false).unwrap().spec;
    assert_eq!(kinds(&back), ["kobylarz-bradley"]);
    assert_equivalent(&diagnosis, &back);

    let counter = nngen_spec::parse(include_str!("../../../../../tests/cases/discrete_gates.toml"), "b.toml").unwrap();
    let network = to_tlu(&counter).unwrap().spec;
    assert!(kinds(&network).iter().all(|&kind| kind == "tlu"));
    assert_equivalent(&counter, &network);
}
