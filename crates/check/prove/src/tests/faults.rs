//! Single faults planted in the Verilog. They go straight to the proof, past the random runs that would stop most.

use fastrand::Rng;
use itertools::Itertools;

use super::*;
use crate::replay::Cycle;

const LAYERS: &str = "outputs = ['label', 'fired']\ninputs.x = 'u2[4]'\n\
    neurons.hidden = { kind = 'dense', inputs = ['x'], weights = [[3, -2, 1, 1], [-1, 3, 2, -3]], activation = 'relu', scale = 0.5, output = 'u2' }\n\
    neurons.label = { kind = 'argmax', inputs = ['hidden', 'x[0..2]'] }\n\
    neurons.fired = { kind = 'tlu', inputs = ['hidden', 'x[3]'], weights = [2, -3, 1] }";

/// Changes one operator, digit or inversion in the body of the top module, or reads another wire.
fn plant(top: &str, rng: &mut Rng) -> String {
    let mut lines = top.lines().map(String::from).collect_vec();
    let is_statement = |line: &str| line.contains("<=") || line.contains("_i (") || line.contains("assign");
    let line = rng.choice(lines.iter_mut().filter(|line| is_statement(line)).collect_vec()).unwrap();
    let start = line.find(',').or(line.find("if (")).or(line.find('=')).unwrap();
    let is_part = |letter: char| letter.is_alphanumeric() || letter == '_';
    let is_wire =
        |word: &&str| word.starts_with('n') && !word.ends_with("_i") && word[1..].starts_with(char::is_numeric);
    let other = rng.choice(top.split(|letter| !is_part(letter)).filter(is_wire).collect_vec()).unwrap();
    let swaps = [("&", "|"), ("|", "^"), ("^", "&"), ("~", ""), ("'b0", "'b1"), ("'b1", "'b0"), ("'d0", "'d1")];
    let timing =
        [("(rst)", "(1'b0)"), ("in_valid", "1'b1"), ("_q1", ""), ("_q2", "_q1"), ("[1]", "[2]"), ("[0]", "[1]")];
    let mut edits = swaps.into_iter().chain(timing).map(|(old, new)| (old, new.to_owned())).collect_vec();
    for wire in line[start..].split(|letter| !is_part(letter)).filter(is_wire) {
        let is_read = !line[start..].contains(&format!("{wire} <="));
        edits.extend([(wire, other.to_owned()), (wire, format!("(~{wire})"))].into_iter().filter(|_| is_read));
    }
    let places =
        edits.iter().flat_map(|(old, new)| line[start..].match_indices(old).map(move |(at, _)| (at, old.len(), new)));
    let Some((at, length, new)) = rng.choice(places.collect_vec()) else { return plant(top, rng) };
    *line = format!("{}{new}{}", &line[..start + at], &line[start + at + length..]);
    let faulty = lines.join("\n");
    let is_declared = |wire: &str| top.split(|letter| !is_part(letter)).contains(wire);
    let is_legal = faulty.split(|letter| !is_part(letter)).filter(is_wire).all(is_declared);
    if is_legal && faulty != top { faulty } else { plant(top, rng) }
}

/// The design with many versions of its top module, `fault0` and on, all read in one run of Yosys.
fn versions(design: &Design, count: usize, mut change: impl FnMut(&str) -> String) -> Modules {
    let heading = format!("module {} (", design.manifest.ports.module);
    let (library, rest) = design.verilog.split_once(&heading).unwrap();
    let top = rest.split_once("endmodule").unwrap().0.trim_end();
    let tops = (0..count).map(|number| format!("module fault{number} ({}\nendmodule\n", change(top))).join("");
    Modules::read(&format!("{library}{tops}")).unwrap()
}

fn sample(bits: usize, value: u64) -> Cycle {
    Cycle { rst: false, in_valid: true, data: (0..bits).map(|bit| value >> bit & 1 == 1).collect() }
}

/// Whatever is proved must pass a run through every input, and a long one with gaps and resets.
fn plant_many(spec: &Spec, timing: Timing, count: usize) {
    let (design, certificate) = compile(spec, timing);
    let (mut rng, bits) = (Rng::with_seed(7), design.manifest.ports.input_bits());
    let modules = versions(&design, count, |top| plant(top, &mut rng));
    let rough = |_| Cycle { rst: rng.u8(..40) == 0, in_valid: rng.u8(..4) > 0, ..sample(bits, rng.u64(..)) };
    let rough = (0..if design.manifest.latency > 0 { 3000 } else { 0 }).map(rough);
    let run = (0..1 << bits).map(|value| sample(bits, value)).chain(rough).collect_vec();
    let mut harmful = 0;
    for number in 0..count {
        let Ok(mut circuit) = Circuit::new(&modules, &format!("fault{number}"), &design.manifest) else { continue };
        let is_proved = is_derived(spec, &mut circuit, &design.manifest, &certificate);
        if let Some(counterexample) = Bench::new(spec, &circuit, &design.manifest).replay(&run) {
            assert!(!is_proved, "fault {number} is proved, but {} is wrong", counterexample.port);
            harmful += 1;
        }
    }
    assert!(harmful > count / 2, "only {harmful} of {count} faults did harm");
}

#[test]
fn faults_in_logic_are_not_proved() {
    plant_many(&parse(LAYERS), Timing::Combinational, 200);
}

#[test]
fn faults_in_a_pipeline_are_not_proved() {
    plant_many(&parse(LAYERS), Timing::Latency(3), 120);
}

#[test]
fn faults_in_state_are_not_proved() {
    plant_many(&load("tests/cases/state_machine.toml"), Timing::Latency(3), 160);
}

/// Each fault inverts one LUT on one value of 60 input bits, so the 16 values of the others show whether it matters.
#[test]
fn faults_on_one_input_in_2_to_the_60_give_counterexamples() {
    let (mut rng, count) = (Rng::with_seed(7), 40);
    let weights = (0..64).map(|_| rng.i8(-1..=1)).collect_vec();
    let spec = parse(&format!(
        "outputs = ['y']\ninputs.x = 'bit[64]'\nneurons.y = {{ kind = 'tlu', inputs = ['x'], weights = {weights:?} }}"
    ));
    let (design, certificate) = compile(&spec, Timing::Combinational);
    let mut triggers = Vec::new();
    let modules = versions(&design, count, |top| {
        let cuts = top.lines().filter(|line| line.contains("_cut ") && line.ends_with("));"));
        let line = rng.choice(cuts.collect_vec()).unwrap();
        let trigger = triggers.push_mut(rng.u64(..1 << 60));
        let (instance, function) = line.strip_suffix("));").unwrap().split_once(".a(").unwrap();
        top.replace(line, &format!("{instance}.a(({function}) ^ (x[59:0] == 60'd{trigger})));"))
    });
    let mut harmful = 0;
    for (number, trigger) in triggers.into_iter().enumerate() {
        let (top, run) = (format!("fault{number}"), (0..16).map(|rest| sample(64, rest << 60 | trigger)).collect_vec());
        let circuit = Circuit::new(&modules, &top, &design.manifest).unwrap();
        let is_harmful = Bench::new(&spec, &circuit, &design.manifest).replay(&run).is_some();
        match check(&spec, &modules, &top, &design.manifest, &certificate) {
            Verdict::Refuted(_) if is_harmful => harmful += 1,
            Verdict::Proved(_) if !is_harmful => {}
            verdict => panic!("fault {number}, harmful: {is_harmful}, {verdict}"),
        }
    }
    assert!(harmful >= 5, "only {harmful} of {count} faults did harm");
}
