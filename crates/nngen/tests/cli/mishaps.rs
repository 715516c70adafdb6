//! Closed pipes, full disks and runs at once.

use std::fs::{self, File};
use std::process::Stdio;

use crate::support::{Sandbox, repo};

const WRITERS: [&[&str]; 5] = [
    &["compile", "xor.toml", "-o", "out"],
    &["eval", "xor.toml", "rows.csv", "-o", "out/rows.csv"],
    &["train", "rows.csv", "--kind", "kobylarz-bradley", "--target", "y", "-o", "out/trained.toml"],
    &["convert", "xor.toml", "--to", "tlu", "-o", "out/converted.toml"],
    &["report", "xor.toml", "-o", "out/page.html"],
];
const PRINTERS: [&[&str]; 5] =
    [&["compile", "xor.toml"], &["eval", "xor.toml", "rows.csv"], &["boards"], &["schema"], &["completions", "zsh"]];

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("xor.toml", fs::read(repo("examples/xor.toml")).unwrap());
    sandbox.write("rows.csv", "a,b,y\n0,0,0\n0,1,1\n1,0,1\n1,1,0\n");
    sandbox
}

fn written(sandbox: &Sandbox) -> Vec<(String, String)> {
    let names = fs::read_dir(sandbox.path("out")).unwrap().map(|file| file.unwrap().file_name().into_string().unwrap());
    let mut files: Vec<_> = names.map(|name| (sandbox.read(&format!("out/{name}")), name)).collect();
    files.sort();
    files
}

#[test]
fn a_closed_pipe_is_quiet() {
    let sandbox = sandbox();
    for args in PRINTERS {
        let (_, writer) = std::io::pipe().unwrap();
        let output = sandbox.command(args).stdout(writer).output().unwrap();
        assert_eq!((output.status.code(), output.stderr.as_slice()), (Some(0), &b""[..]), "{args:?}");
    }
}

#[test]
fn a_full_standard_output_is_one_line_of_error() {
    let sandbox = sandbox();
    for args in PRINTERS {
        let output = sandbox.command(args).stdout(File::create("/dev/full").unwrap()).output().unwrap();
        let message = String::from_utf8(output.stderr).unwrap();
        assert!(message.starts_with("error: ") && message.contains("No space left"), "{args:?}: {message}");
        assert_eq!((output.status.code(), message.lines().count()), (Some(1), 1), "{args:?}");
    }
}

#[test]
fn a_write_that_fails_leaves_the_earlier_files() {
    let sandbox = sandbox();
    WRITERS.iter().for_each(|args| drop(sandbox.ok(args)));
    let before = written(&sandbox);
    for args in WRITERS {
        let output = sandbox.limited("-f 0", args);
        assert!(String::from_utf8(output.stderr).unwrap().contains("cannot write out/"), "{args:?}");
        assert_eq!((output.status.code(), &written(&sandbox)), (Some(1), &before), "{args:?}");
    }
}

#[test]
fn a_read_only_output_and_a_redirected_input_are_left_alone() {
    let sandbox = sandbox();
    WRITERS.iter().for_each(|args| drop(sandbox.ok(args)));
    for (_, name) in written(&sandbox) {
        let path = sandbox.path(&format!("out/{name}"));
        let mut permissions = path.metadata().unwrap().permissions();
        permissions.set_readonly(true);
        fs::set_permissions(path, permissions).unwrap();
    }
    WRITERS.iter().for_each(|args| assert!(sandbox.fails(args).contains("is read-only"), "{args:?}"));

    let (before, rows) = (sandbox.read("rows.csv"), File::open(sandbox.path("rows.csv")).unwrap());
    let train = ["train", "-", "--kind", "kobylarz-bradley", "--target", "y", "-o", "rows.csv"];
    assert_eq!(sandbox.command(&train).stdin(rows).output().unwrap().status.code(), Some(1));
    assert_eq!(sandbox.read("rows.csv"), before);
}

#[test]
fn runs_at_once_leave_what_one_run_does() {
    let (alone, together) = (sandbox(), sandbox());
    WRITERS.iter().for_each(|args| drop(alone.ok(args)));
    let runs = WRITERS.repeat(3).into_iter().map(|args| together.command(args).stdout(Stdio::null()).spawn().unwrap());
    assert!(runs.collect::<Vec<_>>().iter_mut().all(|run| run.wait().unwrap().success()));
    assert_eq!(written(&together), written(&alone));
}
