//! Headers, compiled by the machine's C compiler, against the reference.

use std::fmt::Write;
use std::path::Path;
use std::process::Command;

use itertools::Itertools;
use nngen_design::Ports;
use nngen_reference::Reference;
use nngen_spec::{Int, Keyword, Number, Rounding, Spec, Type};

use crate::names::Names;
use crate::ports::Port;
use crate::{Error, header};

/// What a program prints. Warnings, overflows and stray indices all fail.
fn run(program: &str) -> String {
    let folder = tempfile::tempdir().unwrap();
    let (source, binary) = (folder.path().join("main.c"), folder.path().join("main"));
    std::fs::write(&source, format!("#include <math.h>\n#include <stdio.h>\n{program}")).unwrap();
    let flags = "-std=c99 -pedantic -Wall -Wextra -Werror -fsanitize=undefined -fsanitize-undefined-trap-on-error -o";
    let compiled =
        Command::new("gcc").arg(&source).args(flags.split(' ')).arg(&binary).output().expect("gcc is installed");
    let complaints = String::from_utf8_lossy(&compiled.stderr);
    assert!(compiled.status.success(), "{}", complaints.lines().take(40).format("\n"));
    let output = Command::new(binary).output().unwrap();
    let printed = String::from_utf8(output.stdout).unwrap();
    assert!(output.status.success(), "{} after {:?}", output.status, printed.lines().last());
    printed
}

fn parse(text: &str) -> Spec {
    nngen_spec::parse(text, "net.toml").unwrap()
}

fn random_row(spec: &Spec, rng: &mut fastrand::Rng) -> Vec<Int> {
    let types = spec.inputs().iter().flat_map(|&id| vec![spec.port_type(id).unwrap(); spec.signal(id).len()]);
    let value = |ty: Type| match rng.u8(..if ty.bits() == 1 { 2 } else { 6 }) {
        0 => ty.low(),
        1 => ty.high(),
        _ => ty.low() + Int::from(rng.u64(..)) % (ty.high() - ty.low() + 1),
    };
    types.map(value).collect()
}

/// A function that prints, for each random row, the packed inputs, the outputs, and the outputs as unpacked from the
/// circuit's bytes; and the lines that it should print.
fn trial(spec: &Spec, name: &str) -> (String, Vec<String>) {
    let (names, ports, mut rng) = (Names::new(spec, name), Ports::of(spec), fastrand::Rng::with_seed(1));
    let elements = |ids: &[_], holder: &str, each: &dyn Fn(String) -> String| {
        let ports = ids.iter().map(|&id| Port::new(spec, id, &names).unwrap());
        ports
            .map(|port| format!("for (int i = 0; i < {}; i++) {{ {}; }}", port.len, each(port.element(holder, "i"))))
            .join("\n")
    };
    let (mut reference, mut data, mut wanted) = (Reference::new(spec), Vec::new(), Vec::new());
    for _ in 0..40 {
        let row = random_row(spec, &mut rng);
        let outputs = reference.step(&row);
        data.extend(row.iter().map(crate::code::literal).chain(ports.pack_outputs(&outputs).iter().map(u8::to_string)));
        let shown = outputs.iter().map(|value| format!(" {value}")).join("");
        wanted.push(format!(
            "{name}:{}{shown}{shown}",
            ports.pack_inputs(&row).iter().map(|byte| format!(" {byte}")).join("")
        ));
    }
    let fill = elements(spec.inputs(), "(&in)", &|element| format!("{element} = *next++"));
    let print = elements(&spec.outputs, "(&out)", &|element| format!("printf(\" %lld\", (long long){element})"));
    let function = format!(
        "static void try_{name}(void) {{
            static const long long data[] = {{{}}};
            static {name}_state state;
            const long long *next = data;
            {name}_reset(&state);
            for (int row = 0; row < 40; row++) {{
                {name}_inputs in; {name}_outputs out; uint8_t bytes[{name}_INPUT_BYTES + {name}_OUTPUT_BYTES];
                {fill} {name}_pack(&in, bytes); printf(\"{name}:\"); fflush(stdout);
                for (int i = 0; i < {name}_INPUT_BYTES; i++) printf(\" %d\", bytes[i]);
                {name}_evaluate(&state, &in, &out); {print}
                for (int i = 0; i < {name}_OUTPUT_BYTES; i++) bytes[i] = *next++;
                {name}_unpack(bytes, &out); {print} puts(\"\");
            }}
        }}\n",
        data.join(",")
    );
    (function, wanted)
}

/// Checks every spec that C's integers hold, all in one program, and returns how many those are.
fn check(specs: &[Spec]) -> usize {
    let (mut program, mut calls, mut wanted) = (String::new(), String::new(), Vec::new());
    for (number, spec) in specs.iter().enumerate() {
        let name = format!("net{number}");
        match header(spec, &name, "") {
            Ok(text) => program += &text,
            Err(Error::TooWide { .. }) => continue,
            Err(error) => panic!("{error}\n{}", spec.to_toml()),
        }
        let (function, lines) = trial(spec, &name);
        program += &function;
        write!(calls, "try_{name}();").unwrap();
        wanted.extend(lines.into_iter().map(|line| (spec, line)));
    }
    for (line, (spec, wanted)) in run(&format!("{program}int main(void) {{ {calls} }}\n")).lines().zip_eq(&wanted) {
        assert_eq!(line, wanted, "{}", spec.to_toml());
    }
    wanted.len() / 40
}

#[test]
fn random_specs_equal_the_reference() {
    let draw = |seed| [nngen_spec::random::spec(seed), nngen_spec::random::shaped_spec(seed)];
    assert!(check(&(0..50).flat_map(draw).collect_vec()) >= 80);
}

#[test]
fn the_cases_equal_the_reference() {
    let entries = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../tests/cases").read_dir().unwrap();
    let paths = entries.map(|entry| entry.unwrap().path()).filter(|path| path.extension() == Some("toml".as_ref()));
    let specs = paths.map(|path| nngen_spec::load(path).unwrap()).collect_vec();
    assert_eq!(check(&specs), specs.len());
}

#[test]
fn names_that_c_reserves_are_changed_and_the_widest_ports_fit() {
    let spec = parse(
        "outputs = ['int', 'NULL', 'state']\ninputs = { port_int = 'i64', _Bool = 'u63', int8_t = 'u32[2]' }
         neurons.int = { kind = 'tlu', inputs = ['_Bool'], weights = [1], threshold = 1e18 }
         neurons.NULL = { kind = 'dense', inputs = ['int8_t'], weights = [1, -1], output = 'i64' }
         neurons.state = { kind = 'argmax', inputs = ['int8_t'] }",
    );
    assert!(header(&spec, "net", "").unwrap().contains(" port_int_2; /* bit */"));
    assert_eq!(check(&[spec]), 1);
}

#[test]
fn what_is_too_wide_is_refused_by_name() {
    for (input, weights, name) in [("u64", "[1, 1]", "`x`"), ("u40", "[1, 1e9]", "`y`")] {
        let text = format!(
            "outputs = ['y']\ninputs.x = '{input}[2]'\nneurons.y = {{ kind = 'tlu', inputs = ['x'], weights = {weights} }}"
        );
        let message = header(&parse(&text), "net", "").unwrap_err().to_string();
        assert!(message.starts_with(&format!("{name} is too wide for C")), "{message}");
    }
}

#[test]
fn raw_values_are_scaled_as_a_table_is() {
    let rules = Rounding::ALL.iter().map(|(word, _)| format!("scale = '1/34'\noffset = -1\nround = '{word}'"));
    let others = [
        "",
        "scale = 0.5\nclamp = [-3, 2]\nmissing = 2",
        "threshold = 0.1",
        "threshold = 17",
        "steps = [-3, 0, 0, 8.5]\nfirst = -2",
    ];
    let rules = rules.chain(others.map(String::from)).collect_vec();
    let tables = rules.iter().map(|rule| format!("[[columns.x]]\n{rule}\n")).join("");
    let count = rules.len();
    let spec = parse(&format!(
        "outputs = ['y']\ninputs.x = 'i8[{count}]'\nneurons.y = {{ kind = 'argmax', inputs = ['x'] }}\n{tables}"
    ));
    let printed = run(&format!(
        "{}int main(void) {{
            double raw[{count}]; net_inputs in;
            for (int cell = -128; cell < 128; cell++) {{
                for (int i = 0; i < {count}; i++) raw[i] = cell;
                if (!net_scale_x(raw, &in)) return 1;
                for (int i = 0; i < {count}; i++) printf(\"%d \", in.x[i]);
            }}
            raw[9] = NAN; if (!net_scale_x(raw, &in) || in.x[9] != 1) return 2;
            const double misfits[] = {{128, 0.5, NAN, INFINITY}};
            for (int i = 0; i < 4; i++) {{ raw[8] = misfits[i]; if (net_scale_x(raw, &in)) return 3; }}
        }}\n",
        header(&spec, "net", "").unwrap()
    ));
    let nngen_spec::Source::Input { ty, columns: Some(columns) } = &spec.signals[0].source else {
        panic!("no columns")
    };
    let wanted = (-128..128)
        .cartesian_product(columns)
        .map(|(cell, column)| column.encoding.apply(&Number::from(cell), *ty).unwrap());
    assert_eq!(printed.trim_end(), wanted.format(" ").to_string());
}

#[test]
fn classes_and_quantities_are_shown_and_text_stays_text() {
    let spec = parse(
        r#"name = '*/ 9'
        outputs = ['label', 'flags', 'size']
        inputs.x = 'bit[2]'
        columns.x.categories = ['*/ oops /*', "a\nb"]
        neurons.label = { kind = 'argmax', inputs = ['x'] }
        neurons.flags = { kind = 'tlu', inputs = ['x'], weights = [[1, 0], [0, 1]], threshold = 1 }
        neurons.size = { kind = 'dense', inputs = ['x'], weights = [3, 4] }
        decode.label = { column = 'kind?', classes = ['"); ??/ %s \', "é\t1"] }
        decode.flags = { column = 'kind!', one_of = ['left', 'right'] }
        decode.size = { scale = 0.25, offset = -1 }"#,
    );
    let printed = run(&format!(
        "{}int main(void) {{
            for (int row = 1; row < 4; row++) {{
                const double raw[] = {{row % 2, row / 2}};
                n9_state state; n9_inputs in; n9_outputs out; double size;
                n9_reset(&state); n9_scale_x(raw, &in); n9_evaluate(&state, &in, &out); n9_decode_size(&out, &size);
                printf(\"%s|%s|%g|%d\\n\", n9_class_kind(&out), n9_class_kind_2(&out), size, EXTRA);
            }}
        }}\n",
        header(&spec, &spec.name, "enum { EXTRA = 7 };").unwrap()
    ));
    assert_eq!(printed, "\"); ??/ %s \\|left|-0.25|7\né\t1|right|0|7\n\"); ??/ %s \\|unknown|0.75|7\n");
}
