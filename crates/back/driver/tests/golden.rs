//! The text of small designs, so that a change to any printer or generator shows in review.
//!
//! `UPDATE_EXPECT=1 cargo test -p nngen-driver --test golden` writes the files anew.

use nngen_design::{Interface, Language, Options, Style, Timing};

fn check(spec: &str, name: &str, options: Options) {
    let folder = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/golden");
    let spec = nngen_spec::load(folder.join(spec)).unwrap();
    let design = nngen_driver::compile(&spec, &options).unwrap();
    let text = design.source().replace(env!("CARGO_PKG_VERSION"), "VERSION");
    expect_test::expect_file![folder.join(name).with_extension(options.language.extension())].assert_eq(&text);
}

fn readable() -> Options {
    Options { style: Style::Readable, ..Options::default() }
}

#[test]
fn tuned() {
    check("vote.toml", "tuned", Options { timing: Timing::Combinational, ..Options::default() });
}

#[test]
fn readable_in_both_languages() {
    for language in [Language::Verilog, Language::Vhdl] {
        check("scores.toml", "readable", Options { language, ..readable() });
    }
}

#[test]
fn folded_in_both_languages() {
    for language in [Language::Verilog, Language::Vhdl] {
        check(
            "layer.toml",
            "folded",
            Options { language, interval: Some(16), interface: Interface::Axis, ..readable() },
        );
    }
}

#[test]
fn streamed() {
    check(
        "edges.toml",
        "streamed",
        Options { interface: Interface::Serial, timing: Timing::Clock(12.0), ..readable() },
    );
}
