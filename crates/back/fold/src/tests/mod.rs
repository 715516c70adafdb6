//! Folds layers that are far too small to gain by it, in every way, and holds them to the reference.

mod harness;

use std::collections::BTreeSet;

use fastrand::Rng;
use itertools::Itertools;
use nngen_design::{Block, Design, Effort, Interface, Language, Options, Ports, Style, Timing};
use nngen_layers::Network;
use nngen_spec::Spec;
use nngen_tools::{Job, Scratch, Tool};
use rayon::prelude::*;

use crate::candidate::{Finish, Source};
use crate::plan::{Flow, Limits, Planner};
use crate::stage::{Feed, Inputs, Way};

const INTERFACES: [Interface; 3] = [Interface::Parallel, Interface::Serial, Interface::Axis];
/// Slower ways would only make the simulation long.
const MOST_STEPS: usize = 300;

type Features = BTreeSet<&'static str>;

/// Folds most layers that can be, each in a way drawn by the seed, and names the features that this uses.
fn fold_at_random(spec: &Spec, options: &Options, seed: u64) -> (Block, Features) {
    let (mut rng, serial) = (Rng::with_seed(seed), options.interface == Interface::Serial);
    let planner = Planner::with_threshold(Network::of(spec), options.part.family(), 2);
    let has_way = |ways: &[(Way, usize)]| {
        ways.iter().any(|(way, steps)| *steps <= MOST_STEPS && way.inputs() != Inputs::OneByOne)
    };
    let folded = planner.candidates.iter().positions(|(_, ways)| has_way(ways) && rng.u8(..8) > 0).collect_vec();
    let flows = vec![Flow::AllAtOnce; spec.signals.len() * 3];
    let mut plan = planner.fold(&folded, &flows, Limits { steps: MOST_STEPS, rams: None, spend_rams: true, serial });
    let (mut features, mut is_single) = (Features::new(), serial);
    for (at, stage) in plan.schedule.stages.iter().enumerate() {
        let can_buffer = std::mem::take(&mut is_single) && plan.schedule.can_buffer(at);
        let Some(candidate) = stage.candidate else { continue };
        let ways = Way::all(plan.schedule.network, candidate)
            .into_iter()
            .filter(|way| way.steps(plan.schedule.network, candidate) <= MOST_STEPS);
        let kinds =
            ways.filter(|way| can_buffer || way.inputs() != Inputs::OneByOne).into_group_map_by(|&way| name(way));
        let (kind, ways) = rng.choice(kinds.into_iter().sorted_by_key(|kind| kind.0).collect_vec()).unwrap();
        let way =
            *plan.ways[at].insert(rng.choice(ways).unwrap().paced(plan.schedule.network, candidate, rng.usize(..100)));
        is_single = matches!(way, Way::Engine(shape) if shape.lanes == 1);
        features.insert(kind);
        if let (Way::Engine(_), Some(matrix)) = (way, &candidate.matrix) {
            features.extend(matrix.is_depthwise.then_some("depthwise"));
            features.insert(match matrix.finish {
                Finish::Search(_) => "search",
                Finish::Shared { .. } => "shared",
                Finish::Scaled(_) => "scaled",
            });
        }
        for map in candidate.maps.iter().filter(|_| way.inputs() == Inputs::Maps) {
            features.extend(map.has_padding().then_some("padding"));
            features.extend(matches!(map.source, Source::History { .. }).then_some("history"));
        }
        features.extend(stage.reads.iter().any(|read| plan.schedule.maker(read.signal) >= Some(at)).then_some("loop"));
    }
    (crate::build(&plan, &Ports::with_options(spec, options), options).unwrap(), features)
}

fn name(way: Way) -> &'static str {
    match way {
        Way::Engine(shape) => match shape.feed {
            Feed::Register => "register",
            Feed::Buffer => "buffer",
            Feed::Windows => "windows",
            Feed::Masks => "masks",
            Feed::Indices { .. } => "indices",
        },
        Way::Sliding(_) => "sliding",
        Way::Accumulating { drains: false } => "accumulating",
        Way::Accumulating { drains: true } => "draining",
        Way::Elementwise { .. } => "elementwise",
    }
}

/// Readable kernels have far fewer nets, and so simulate sooner.
fn options(seed: u64) -> Options {
    let style = if seed.is_multiple_of(10) { Style::Tuned } else { Style::Readable };
    let timing = if seed.is_multiple_of(2) { Timing::Clock(20.0) } else { Timing::Registered };
    Options { interface: INTERFACES[seed as usize % 3], style, timing, effort: Effort::Low, ..Options::default() }
}

fn check(spec: &Spec, seed: u64) -> Features {
    let options = options(seed);
    let (block, features) = fold_at_random(spec, &options, seed);
    if let Err(fault) = harness::play(spec, &block, &Ports::with_options(spec, &options), options.interface, 16, seed) {
        panic!("seed {seed}, {:?}, {features:?}: {fault}\n{}", options.interface, spec.to_toml());
    }
    features
}

fn check_all(seeds: std::ops::Range<u64>, spec: impl Fn(u64) -> Spec + Sync, wanted: &[&str]) {
    let used: Features = seeds.into_par_iter().flat_map_iter(|seed| check(&spec(seed), seed)).collect();
    assert!(wanted.iter().all(|feature| used.contains(feature)), "{used:?}");
}

fn parse(text: &str) -> Spec {
    nngen_spec::parse(text, "net.toml").unwrap_or_else(|error| panic!("{error}\n{text}"))
}

#[test]
fn random_specs_fold_to_the_same_bits() {
    check_all(0..250, nngen_spec::random::spec, &["register", "buffer", "masks", "search", "shared", "loop"]);
}

#[test]
fn random_shaped_specs_stream_to_the_same_bits() {
    check_all(0..250, nngen_spec::random::shaped_spec, &["windows", "sliding", "elementwise", "padding"]);
}

#[test]
fn every_feature_of_engines_folds_to_the_same_bits() {
    let wanted = ["buffer", "indices", "loop", "masks", "register", "scaled", "search", "shared"];
    check_all(0..20, |_| parse(include_str!("everything.toml")), &wanted);
}

#[test]
fn every_feature_of_streams_gives_the_same_bits() {
    let wanted = ["accumulating", "depthwise", "draining", "elementwise", "history", "padding", "sliding", "windows"];
    check_all(0..30, |_| parse(include_str!("streams.toml")), &wanted);
}

/// The outside tools take the text too: Verilator's lint and Icarus the Verilog, and GHDL the VHDL.
#[test]
fn folded_text_is_clean() {
    let scratch = Scratch::new().unwrap();
    for (seed, text) in
        [include_str!("everything.toml"), include_str!("streams.toml")].iter().cycle().take(6).enumerate()
    {
        let (spec, options) = (parse(text), Options { language: Language::Vhdl, ..options(seed as u64) });
        let block = fold_at_random(&spec, &options, seed as u64).0;
        let design = Design::new(block, Ports::with_options(&spec, &options), &options);
        scratch.write("design.v", &design.verilog).unwrap();
        scratch.write("design.vhd", design.source()).unwrap();
        let jobs = [
            Tool::VERILATOR.job().unwrap().args(["--lint-only", "-Wall", "design.v"]),
            Job::new("iverilog").args(["-g2005", "-o", "sim", "design.v"]),
            Job::new("ghdl").args(["-a", "--std=08", "design.vhd"]),
        ];
        for job in jobs {
            assert_eq!(job.inside(scratch.path()).run().unwrap_or_else(|error| panic!("seed {seed}: {error}")), "");
        }
    }
}
