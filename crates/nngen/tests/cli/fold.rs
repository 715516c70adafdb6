//! `--interval`, `--interface`, and fitting a board.

use std::time::Duration;

use nngen_tools::{Job, Tool};
use serde_json::Value;

use crate::support::{Sandbox, repo};

/// A spec of one layer of threshold neurons on bits, with weights drawn from `choices`.
fn layer(inputs: usize, rows: usize, choices: &[i32]) -> String {
    let mut rng = fastrand::Rng::with_seed(1);
    let weights: Vec<Vec<i32>> =
        (0..rows).map(|_| (0..inputs).map(|_| *rng.choice(choices).unwrap()).collect()).collect();
    format!(
        "outputs = ['y']\ninputs.x = 'bit[{inputs}]'\nneurons.y = {{ kind = 'tlu', inputs = ['x'], weights = {weights:?} }}"
    )
}

fn compile(sandbox: &Sandbox, options: &[&str]) -> Value {
    serde_json::from_str(&sandbox.ok(&[&["compile", "net.toml", "-o", ".", "--json"], options].concat())).unwrap()
}

fn verify(sandbox: &Sandbox) {
    assert!(sandbox.ok(&["verify", "net.toml", "--verilog", "net.v", "--random", "50"]).starts_with("verified net"));
}

fn number(manifest: &Value, key: &str) -> u64 {
    manifest[key].as_u64().unwrap()
}

#[test]
fn weights_and_serial_inputs_are_inferred_as_block_ram() {
    let sandbox = Sandbox::new();
    sandbox.write("net.toml", layer(256, 8, &[-1, 0, 1]));
    let manifest = compile(&sandbox, &["--interface", "serial"]);
    assert_eq!((number(&manifest, "interval"), number(&manifest, "estimated_rams")), (256, 2));
    assert!(number(&manifest, "estimated_cells") < 256, "the inputs take no flip-flops: {manifest}");
    verify(&sandbox);

    let run = |job: Job| job.inside(&sandbox.path("")).limit(Duration::from_secs(300)).run().unwrap();
    let script = "synth_ice40 -top net -run :map_ffram; select -assert-count 2 t:SB_RAM40_4K";
    run(Tool::YOSYS.job().unwrap().args(["-q", "-p", script, "net.v"]));
    run(Job::new("iverilog").args(["-g2005", "-o", "net.vvp", "net.v"]));
}

#[test]
fn a_layer_too_large_to_unroll_is_folded_for_a_board() {
    let sandbox = Sandbox::new();
    sandbox.write("net.toml", layer(784, 64, &[-1, 1]));
    let manifest = compile(&sandbox, &["--board", "icebreaker"]);
    assert!((2..=128).contains(&number(&manifest, "interval")), "{manifest}");
    assert!(number(&manifest, "estimated_cells") < 5280 - 784 && number(&manifest, "estimated_rams") <= 30);
    verify(&sandbox);
}

#[test]
fn what_cannot_fit_is_refused_with_what_it_needs() {
    let sandbox = Sandbox::new();
    sandbox.write("net.toml", layer(784, 64, &[-100, -31, 0, 2, 77]));
    let message = sandbox.fails(&["compile", "net.toml", "--board", "hx8k-breakout"]);
    let bytes = message.split(" for weights").next().and_then(|text| text.rsplit(' ').next()?.parse::<u32>().ok());
    // There are 784 * 64 weights of 8 bits, and a few bytes for each row.
    assert!(bytes.is_some_and(|bytes| (50_176..51_000).contains(&bytes)) && message.contains("7680"), "{message}");
    assert!(!sandbox.path("build").exists());
}

#[test]
fn a_long_list_of_products_folds() {
    let mut rng = fastrand::Rng::with_seed(2);
    let mut term =
        || format!("[{}, 'x[{}]', 'x[{}]', '!x[{}]']", rng.i8(-3..=3), rng.u8(..8), rng.u8(8..16), rng.u8(16..24));
    let terms: Vec<String> = (0..600).map(|_| term()).collect();
    let neuron = format!("neurons.y = {{ kind = 'kobylarz-bradley', terms = [{}] }}", terms.join(", "));
    let sandbox = Sandbox::new();
    sandbox.write("net.toml", format!("outputs = ['y']\ninputs.x = 'bit[24]'\n{neuron}"));
    let manifest = compile(&sandbox, &["--interval", "256", "--interface", "axis"]);
    assert!(number(&manifest, "estimated_rams") > 0 && number(&manifest, "estimated_cells") < 400, "{manifest}");
    verify(&sandbox);
}

#[test]
fn a_loop_closes_within_the_interval() {
    let sandbox = Sandbox::new();
    let recurrent = layer(64, 32, &[-1, 1]).replace("bit[64]", "bit[32]").replace("['x']", "['x', 'prev(y)']");
    sandbox.write("net.toml", recurrent);
    let manifest = compile(&sandbox, &["--interval", "64"]);
    assert!(
        number(&manifest, "latency") < number(&manifest, "interval") && number(&manifest, "interval") <= 64,
        "{manifest}"
    );
    verify(&sandbox);
}

#[test]
fn a_small_spec_stays_unrolled_and_options_that_clash_are_refused() {
    let sandbox = Sandbox::new();
    sandbox.write("net.toml", layer(5, 2, &[-1, 2]));
    assert_eq!(number(&compile(&sandbox, &["--interval", "100"]), "interval"), 1);
    assert_eq!(number(&compile(&sandbox, &["--interface", "axis", "--latency", "3"]), "latency"), 3);
    let refusal = |options: &[&str]| sandbox.fails(&[&["compile", "net.toml"], options].concat());
    assert!(refusal(&["--interface", "serial", "--interval", "4"]).contains("takes 5 cycles"));
    assert!(refusal(&["--interface", "axis", "--combinational"]).contains("need a clock"));
    assert!(refusal(&["--interval", "4", "--latency", "2"]).contains("leave out --latency"));
}

#[test]
fn a_refusal_counts_the_neurons_that_cannot_fold() {
    let shifts: Vec<usize> = (0..300).map(|input| input * 7 % 200).collect();
    let neuron = format!("neurons.y = {{ kind = 'discrete', inputs = ['x'], shifts = {shifts:?}, threshold = 150 }}");
    let sandbox = Sandbox::new();
    sandbox.write("net.toml", format!("outputs = ['y']\ninputs.x = 'u4[300]'\n{neuron}"));
    let message = sandbox.fails(&["compile", "net.toml", "--board", "icestick"]);
    let needed: usize = message.split("needs about ").nth(1).unwrap().split(' ').next().unwrap().parse().unwrap();
    assert!((5000..9000).contains(&needed), "{message}");
}

#[test]
fn a_wide_type_with_narrow_values_still_fits() {
    let spec = "outputs = ['y']\ninputs.x = 'bit[4]'
        neurons.h = { kind = 'dense', inputs = ['x'], output = 'i32', weights = [[1, 2, 0, 1], [2, 1, 1, 0], [0, 1, 2, 1], [1, 0, 1, 2]] }
        neurons.y = { kind = 'discrete', inputs = ['h'], shifts = [0, 1, 2, 0], statistic = 'variance', threshold = 1 }";
    let summary = Sandbox::new().write("net.toml", spec).ok(&["compile", "net.toml", "--board", "icestick"]);
    assert!(summary.contains("interval 1;"), "{summary}");
}

#[test]
fn neurons_that_leave_out_their_zero_weights_fold_like_a_layer() {
    let mut rng = fastrand::Rng::with_seed(3);
    let rows: Vec<Vec<i32>> = (0..32).map(|_| (0..64).map(|_| rng.choice([-1, 0, 0, 1]).unwrap()).collect()).collect();
    let cells = [false, true].map(|keeps_zeros| {
        let neuron = |(at, row): (usize, &Vec<i32>)| {
            let kept = row.iter().enumerate().filter(|(_, weight)| keeps_zeros || **weight != 0);
            let (inputs, weights): (Vec<String>, Vec<i32>) =
                kept.map(|(input, weight)| (format!("x[{input}]"), weight)).unzip();
            format!("neurons.h{at} = {{ kind = 'tlu', inputs = {inputs:?}, weights = {weights:?} }}\n")
        };
        let outputs: Vec<String> = (0..rows.len()).map(|at| format!("h{at}")).collect();
        let neurons: String = rows.iter().enumerate().map(neuron).collect();
        let sandbox = Sandbox::new();
        sandbox.write("net.toml", format!("outputs = {outputs:?}\ninputs.x = 'bit[64]'\n{neurons}"));
        number(&compile(&sandbox, &["--interval", "256"]), "estimated_cells")
    });
    assert!(cells[0] == cells[1] && cells[0] < 300, "{cells:?}");
}

#[test]
fn every_interface_obeys_the_limits() {
    let sandbox = Sandbox::new();
    for (input, read) in [("u1024[10000]", "x[0]"), ("u1024", "prev(x, 100000)")] {
        let neuron = format!("neurons.y = {{ kind = 'tlu', inputs = ['{read}'], weights = [1], threshold = 5 }}");
        sandbox.write("net.toml", format!("outputs = ['y']\ninputs.x = '{input}'\n{neuron}"));
        for interface in ["axis", "serial"] {
            assert!(sandbox.fails(&["compile", "net.toml", "--interface", interface]).contains("5000000"));
        }
    }
    let weights =
        sandbox.write("net.toml", layer(500, 300, &[-1, 1])).fails(&["compile", "net.toml", "--board", "icestick"]);
    assert!(weights.contains("150000 weights"), "{weights}");
}

#[test]
fn four_filters_take_a_pixel_a_cycle_on_an_icestick() {
    let sandbox = Sandbox::new();
    let manifest = compile(
        sandbox.write("net.toml", std::fs::read_to_string(repo("examples/edges.toml")).unwrap()),
        &["--board", "icestick"],
    );
    assert_eq!((&manifest["interval"], &manifest["estimated_rams"]), (&144.into(), &1.into()), "{manifest}");
    verify(&sandbox);
}

#[test]
fn a_long_past_goes_to_block_ram() {
    let sandbox = Sandbox::new();
    let echo = "outputs = ['y']\ninputs.x = 'u8'\nneurons.y = { kind = 'dense', inputs = ['x', 'prev(x, 500)'], weights = [1, -1] }";
    let weights: Vec<i32> = (0..100).map(|tap| tap % 7 - 3).collect();
    let filter = echo.replace("'x', 'prev(x, 500)'", "'prev(x, 0..100)'").replace("[1, -1]", &format!("{weights:?}"));
    for (spec, interval) in [(echo, "2"), (&filter, "200")] {
        let manifest = compile(sandbox.write("net.toml", spec), &["--interval", interval]);
        assert!(
            manifest["estimated_rams"].as_u64() > Some(0) && manifest["estimated_cells"].as_u64() < Some(400),
            "{manifest}"
        );
    }
    assert!(sandbox.ok(&["verify", "net.toml", "--verilog", "net.v", "--random", "150"]).starts_with("verified net"));
}
