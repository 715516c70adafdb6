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
    let planner = Planner::new(Layers::of(spec, 2));
    let folded: Vec<_> = planner.layers.layers.iter().filter(|layer| !Shape::all(layer).is_empty()).collect();
    let serial = interface == Interface::Serial;
    let mut plan = planner.fold(&folded, Limits { steps: usize::MAX, rams: None, spend_rams: true, serial });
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
    for seed in [3, 5, 6, 13, 16, 17] {
        check(&nngen_spec::random::spec(seed), INTERFACES[seed as usize % 3], seed);
    }
}

/// Every coding and finish, fractions between layers, a skipped layer, a loop, and names that the modules use inside.
const EVERYTHING: &str = r#"
name = "busy"
outputs = ["label", "sum", "in_data", "step", "left", "right", "wide", "few"]
inputs = { start = "i3[7]", flags = "bit[9]", word = "bipolar[5]" }

[neurons.sum]
kind = "dense"
inputs = ["start[0..3]", "start[4..7]"]
weights = [[1, -4, 3, 0, 2, -1], [3, 3, -2, 1, -4, 2], [0, 1, -1, 2, 2, -3], [2, 0, 1, -4, 3, 1], [1, 1, 1, 1, 1, 1]]
bias = [0.5, 3, -1.25, 7, 0]
activation = "relu"
scale = [1.37, 0.61, 2.5, 0.93, 0]
output = "i6"

[neurons.step]
kind = "dense"
inputs = ["sum"]
weights = [[1, -1, 0, 1, 0], [0, 1, -1, 1, 1], [-1, 0, 1, 1, 0]]
activation = "staircase"
thresholds = [[-9, -2, 0, 0, 5, 11, 400], [-400, 1, 2, 3, 8, 13, 21], [-7, -3, 1, 4, 6, 9, 15]]
scale = [1, -1, 1]
output = "i3"

[neurons.fraction]
kind = "dense"
inputs = ["step", "!flags[0]", "prev(step[1], 2)"]
weights = [[0.1, -0.3, 0.2, 0.7, 0.1], [0.3, 0.1, -0.2, -0.1, 0.4]]
bias = [0.05, -0.13]
activation = "leaky-relu"
slope = 0.25

[neurons.scores]
kind = "dense"
inputs = ["fraction", "start[1]"]
weights = [[1, -2, 0.1], [-1, 3, 0], [2, 1, -0.1]]
scale = [0.7, 1.1, 0.123]

[neurons.label]
kind = "argmax"
inputs = ["scores", "start[3]"]

[neurons.left]
kind = "tlu"
inputs = ["word"]
weights = [[1, -1, 1, 1, -1], [-1, -1, 1, -1, 1]]
fires = "<"
output = "bipolar"

[neurons.right]
kind = "tlu"
inputs = ["word"]
weights = [1, 1, -1, 1, 1]
threshold = 1
fires = "<"
output = "bipolar"

[neurons.in_data]
kind = "dense"
inputs = ["word", "start[0]"]
weights = [[1, 0, 2, 1, 0, 3], [2, 1, 0, 0, 1, 1]]
activation = "tanh"
scale = 7
output = "i4"

[neurons.wide]
kind = "kobylarz-bradley"
terms = [[2, "flags[0..6]"], [-1, "!flags[1]", "flags[8]"], [1, "prev(flags[2])", "prev(few)"], [-1], [3, "flags[6..8]"]]

[neurons.few]
kind = "kobylarz-bradley"
terms = [[1, "flags[3]"], [-1, "flags[4]", "wide"], [1, "!flags[5]"]]
fires = "=="
"#;

#[test]
fn every_feature_folds_to_the_same_bits() {
    let spec = nngen_spec::parse(EVERYTHING, "everything.toml").unwrap();
    let used: BTreeSet<_> = (0..3).flat_map(|seed| check(&spec, INTERFACES[seed as usize], seed)).collect();
    let all = ["buffer", "indices", "lanes", "loop", "masks", "register", "scaled", "search", "shared"];
    assert_eq!(Vec::from_iter(used), all);
}
