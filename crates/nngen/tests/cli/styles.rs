//! Both styles of Verilog: lint-clean, accepted by Yosys, and equal to the reference in Icarus on every cycle.

use std::fmt::Write;
use std::time::Duration;

use fastrand::Rng;
use nngen::reference::Reference;
use nngen::spec::{Int, Network, Type};
use nngen::{Design, Effort, Options, Port, Spec, Style, Timing};
use nngen_tools::Job;

use crate::support::{Sandbox, repo};

fn cases() -> Vec<Spec> {
    let mut paths: Vec<_> = repo("tests/cases").read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.extension() == Some("toml".as_ref()));
    paths.sort();
    paths.iter().map(|path| nngen::spec::load(path).unwrap()).collect()
}

const STYLES: [Style; 2] = [Style::Tuned, Style::Readable];

fn compile(spec: &Spec, style: Style, timing: Timing) -> Design {
    nngen::compile(spec, &Options { style, timing, effort: Effort::Low, ..Options::default() }).unwrap()
}

pub fn run(sandbox: &Sandbox, program: &str, args: &[&str]) -> String {
    let job = Job::new(program).args(args).inside(&sandbox.path("")).limit(Duration::from_secs(300));
    job.run().unwrap_or_else(|error| panic!("{error}"))
}

/// Lints and simulates all the designs, in one run of each tool. They stay in `designs.v`.
fn check(style: Style, designs: impl IntoIterator<Item = (Spec, Timing)>, cycles: usize) -> Sandbox {
    let (mut verilog, mut benches, mut count) = (String::new(), String::new(), 0);
    for (spec, timing) in designs {
        count += 1;
        let spec = Spec::new(Network { name: format!("{}_{count}", spec.name), ..spec.into_network() }).unwrap();
        let timing = if timing == Timing::Combinational && spec.has_state() { Timing::Registered } else { timing };
        let design = compile(&spec, style, timing);
        verilog += &design.verilog;
        benches += &bench(&spec, &design, cycles);
    }
    let sandbox = Sandbox::new();
    sandbox.write("designs.v", verilog).write("benches.v", benches);
    assert_eq!(run(&sandbox, "verilator", &["--lint-only", "-Wall", "-Wno-MULTITOP", "designs.v"]), "");
    assert_eq!(run(&sandbox, "iverilog", &["-g2005", "-o", "sim", "designs.v", "benches.v"]), "");
    assert_eq!(run(&sandbox, "vvp", &["sim"]), "done\n".repeat(count));
    sandbox
}

/// A module that drives the design with idle cycles and a reset in mid-stream, and prints each difference.
fn bench(spec: &Spec, design: &Design, cycles: usize) -> String {
    let (ports, latency) = (&design.manifest.ports, design.manifest.latency as usize);
    let name = &ports.module;
    let connect = |ports: &[Port], bus: &str| -> Vec<String> {
        let lowest = ports.iter().scan(0, |next, port| Some(std::mem::replace(next, *next + port.bits())));
        ports.iter().zip(lowest).map(|(port, low)| format!(".{}({bus}[{low} +: {}])", port.name, port.bits())).collect()
    };
    let (control, no_control) = match latency {
        0 => ("", "assign valid = offer;"),
        _ => (".clk(clk), .rst(rst), .in_valid(offer), .in_ready(), .out_valid(valid),", ""),
    };
    let data = [connect(&ports.inputs, "in"), connect(&ports.outputs, "out")].concat().join(", ");
    let (inputs, outputs) = (ports.input_bits(), ports.output_bits());
    let mut text = format!(
        r#"module bench_{name};
        reg clk = 0, rst = 1, offer = 0; reg [{inputs}-1:0] in; wire valid; wire [{outputs}-1:0] out;
        {name} core({control} {data}); {no_control}
        task cycle(input r, input o, input [{inputs}-1:0] i, input v, input [{outputs}-1:0] e); begin
            rst = r; offer = o; in = i;
            #1 if (valid !== v || v && out !== e) $display("{name} at %0t: %b %h, not %b %h", $time, valid, out, v, e);
            clk = 1; #1 clk = 0;
        end endtask
        initial begin #1 clk = 1; #1 clk = 0;
        "#
    );
    let hex = |bytes: Vec<u8>| bytes.iter().rev().fold(Int::ZERO, |value, &byte| value * 256 + byte);
    let (mut rng, mut reference) = (Rng::with_seed(4), Reference::new(spec));
    let mut due = vec![None; cycles + latency];
    for cycle in 0..cycles {
        let types = ports.inputs.iter().flat_map(|port| vec![port.element_type(); port.elements]);
        let row: Vec<Int> = types.map(|ty| draw(&mut rng, ty)).collect();
        let (resets, offers) = (latency > 0 && cycle == cycles / 2, rng.u8(..5) > 0);
        if resets {
            reference.reset();
            due[cycle + 1..].fill(None);
        } else if offers {
            due[cycle + latency] = Some(hex(ports.pack_outputs(&reference.step(&row))));
        }
        let [resets, offers, valid] = [resets, offers, due[cycle].is_some()].map(u8::from);
        let (row, result) = (hex(ports.pack_inputs(&row)), due[cycle].take().unwrap_or_default());
        writeln!(text, "cycle({resets}, {offers}, {inputs}'h{row:x}, {valid}, {outputs}'h{result:x});").unwrap();
    }
    text + "$display(\"done\"); end endmodule\n"
}

/// A value that is often at an end of its type or near zero.
fn draw(rng: &mut Rng, ty: Type) -> Int {
    match rng.u8(..if ty == Type::Bipolar { 2 } else { 8 }) {
        0 => ty.low(),
        1 => ty.high(),
        2 | 3 => Int::from(rng.i8(-2..=2)).clamp(ty.low(), ty.high()),
        _ => ty.low() + Int::from(rng.u128(..)) % (ty.high() - ty.low() + 1),
    }
}

const TIMINGS: [Timing; 5] =
    [Timing::Combinational, Timing::Registered, Timing::Clock(60.0), Timing::Clock(1000.0), Timing::Latency(3)];

#[test]
fn every_case_is_right_and_yosys_reads_it() {
    for (style, timings) in [(Style::Readable, &TIMINGS[..]), (Style::Tuned, &TIMINGS[1..3])] {
        let designs = cases().into_iter().flat_map(|spec| timings.iter().map(move |&timing| (spec.clone(), timing)));
        let sandbox = check(style, designs, 200);
        assert_eq!(
            run(&sandbox, "yosys", &["-q", "-p", "read_verilog designs.v; hierarchy -check; proc; check -assert"]),
            ""
        );
    }
}

#[test]
fn random_specs_are_right() {
    for (style, count) in [(Style::Readable, 200), (Style::Tuned, 25)] {
        check(style, (0..count).map(nngen::spec::random::spec).zip(TIMINGS.into_iter().cycle()), 40);
    }
}

#[test]
fn sums_are_exact_at_their_extremes_and_dead_neurons_lint_clean() {
    let extreme = format!(
        "outputs = ['total']\ninputs.x = 'u6[64]'\nneurons.total = {{ kind = 'dense', inputs = ['x'], weights = {:?} }}",
        [-32; 64]
    );
    let long = "outputs = ['fired', 'total']
        inputs.x = 'bit[3]'
        neurons.total = { kind = 'dense', inputs = ['x'], weights = [16777217, 2147483648, 36893488147419103233] }
        neurons.fired = { kind = 'tlu', inputs = ['total'], weights = [[1], [1]], threshold = [16777217, 2164260866] }";
    let dead = "outputs = ['next', 'negated']
        inputs = { x = 'u6', unused = 'i3[2]' }
        neurons.zero = { kind = 'dense', inputs = ['x'], weights = [[0], [0]], bias = [5, -2], activation = 'relu' }
        neurons.next = { kind = 'tlu', inputs = ['zero'], weights = [1, 1], threshold = 5 }
        neurons.negated = { kind = 'dense', inputs = ['x'], weights = [-1] }";
    let specs = [&extreme, long, dead].map(|text| (nngen::spec::parse(text, "edge.toml").unwrap(), Timing::Registered));
    for style in STYLES {
        check(style, specs.clone(), 60);
    }
}

#[test]
fn the_papers_neurons_and_a_classifier_are_right() {
    let load = |name| nngen::spec::load(repo(&format!("bench/workloads/{name}.toml"))).unwrap();
    let specs = ["kb_tic_tac_toe", "discrete_wine", "relu_wine", "discrete_digits"].map(load);
    for style in STYLES {
        check(style, specs.clone().into_iter().zip(TIMINGS), 100);
    }
}

#[test]
fn products_wider_than_verilators_signed_ones_are_right() {
    let text = "outputs = ['scaled', 'skewed']
        inputs.x = 'i300[3]'
        neurons.scaled = { kind = 'dense', inputs = ['x'], weights = [3e90, -7, 1] }
        neurons.skewed = { kind = 'discrete', inputs = ['x'], shifts = [0, 1, 2], statistic = 'moment', order = 3, threshold = 1 }";
    check(Style::Readable, [(nngen::spec::parse(text, "wide.toml").unwrap(), Timing::Registered)], 40);
}

#[test]
fn a_faster_clock_takes_more_stages_and_a_latency_is_met_exactly() {
    let spec = nngen::spec::load(repo("bench/workloads/relu_wine.toml")).unwrap();
    for style in STYLES {
        let [slow, fast] = [30.0, 80.0].map(|mhz| compile(&spec, style, Timing::Clock(mhz)).manifest);
        assert!(slow.estimated_mhz >= 30.0 && fast.estimated_mhz >= 80.0 && slow.latency < fast.latency);
        let [short, long] = [2, 40].map(|cycles| compile(&spec, style, Timing::Latency(cycles)).manifest);
        assert!((short.latency, long.latency) == (2, 40) && short.estimated_mhz < long.estimated_mhz);
    }
}

#[test]
fn a_loop_that_limits_the_clock_is_named() {
    let text = "outputs = ['alarm']
        inputs.x = 'i8'
        neurons.level = { kind = 'dense', inputs = ['x', 'prev(level)'], weights = [1, 0.875], output = 'i12' }
        neurons.alarm = { kind = 'tlu', inputs = ['level'], weights = [1], threshold = 500 }";
    let spec = nngen::spec::parse(text, "leaky.toml").unwrap();
    for style in STYLES {
        assert_eq!(compile(&spec, style, Timing::Clock(300.0)).manifest.limiting_loop, ["level"]);
        assert!(compile(&spec, style, Timing::Clock(10.0)).manifest.limiting_loop.is_empty());
    }
}

#[test]
fn the_readable_style_is_the_same_text_each_time_under_the_specs_names() {
    let (sandbox, spec) = (Sandbox::new(), repo("tests/cases/triage.toml"));
    let [first, second] = ["first", "second"].map(|folder| {
        sandbox.ok(&["compile", spec.to_str().unwrap(), "--style", "readable", "-o", folder]);
        sandbox.read(&format!("{folder}/triage.v"))
    });
    assert_eq!(first, second);
    assert!(first.contains("// ---- Neuron urgent (kobylarz-bradley)") && first.contains("= fever & rash;"), "{first}");
}
