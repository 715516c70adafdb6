//! Folds layers that are far too small to gain by it, in every shape, and holds them to the reference.

use std::collections::BTreeSet;

use nngen_design::{Design, Interface, Options};
use nngen_spec::Spec;
use nngen_tools::{Scratch, Tool};
use nngen_verify::Plan as Checks;

use crate::emit;
use crate::layer::{Finish, Layers};
use crate::plan::{Feed, Limits, Planner, Shape};

/// Folds every layer that can be, each in a shape drawn by the seed, and names the features that this uses.
fn fold_at_random(spec: &Spec, interface: Interface, seed: u64) -> (Design, BTreeSet<&'static str>) {
    let mut rng = fastrand::Rng::with_seed(seed);
    let layers = Layers::of(spec, 2);
    let folded: Vec<_> = layers.layers.iter().filter(|layer| !Shape::all(layer).is_empty()).collect();
    let serial = interface == Interface::Serial;
    let mut plan =
        Planner::new(&layers).fold(&folded, Limits { steps: usize::MAX, rams: None, spend_rams: true, serial });
    let (mut features, mut streams) = (BTreeSet::new(), serial);
    for (at, stage) in plan.schedule.stages.iter().enumerate() {
        let Some(layer) = stage.layer else { continue };
        let buffers = streams && plan.schedule.can_buffer(at);
        let shapes: Vec<_> =
            Shape::all(layer).into_iter().filter(|shape| (shape.feed == Feed::Buffer) == buffers).collect();
        let shape = *plan.shapes[at].insert(rng.choice(shapes).unwrap());
        streams = shape.lanes == 1;
        features.insert(match shape.feed {
            Feed::Register => "register",
            Feed::Buffer => "buffer",
            Feed::Masks => "masks",
            Feed::Indices { .. } => "indices",
        });
        features.insert(match layer.finish {
            Finish::Search(_) => "search",
            Finish::Shared(_) => "shared",
            Finish::Scaled(_) => "scaled",
        });
        features.extend((shape.lanes > 1).then_some("lanes"));
        features.extend(stage.reads.iter().any(|&read| plan.schedule.tap(at, read) > at).then_some("loop"));
    }
    (emit::design(spec, &plan, &Options { interface, ..Options::default() }).unwrap(), features)
}

fn check(spec: &Spec, interface: Interface, seed: u64) -> BTreeSet<&'static str> {
    let (design, features) = fold_at_random(spec, interface, seed);
    let scratch = Scratch::new().unwrap();
    scratch.write("design.v", &design.verilog).unwrap();
    let lint = Tool::VERILATOR.job().unwrap().args(["--lint-only", "-Wall", "design.v"]).inside(scratch.path()).run();
    let verified = nngen_verify::verify(spec, &design, &Checks { random: Some(300), ..Checks::default() });
    if let Some(error) = lint.err().map(|error| error.to_string()).or(verified.err().map(|error| error.to_string())) {
        panic!("seed {seed}, {interface:?}, {features:?}: {error}\n{}", spec.to_toml());
    }
    features
}

const INTERFACES: [Interface; 3] = [Interface::Parallel, Interface::Serial, Interface::Axis];

#[test]
fn random_specs_fold_to_the_same_bits() {
    for seed in [1, 3, 5, 6] {
        assert!(!check(&nngen_spec::random::spec(seed), INTERFACES[seed as usize % 3], seed).is_empty());
    }
}
