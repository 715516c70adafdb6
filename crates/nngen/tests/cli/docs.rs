//! Runs the commands of the manual.

use std::path::Path;
use std::process::Command;

use crate::support::{Sandbox, repo};

/// Each page's `sh` blocks run in order, in a folder that has the repository's examples and workloads.
#[test]
fn the_commands_of_every_page_work() {
    let pages = repo("docs").read_dir().unwrap().map(|entry| entry.unwrap().path()).chain([repo("README.md")]);
    let binary = Path::new(env!("CARGO_BIN_EXE_nngen")).parent().unwrap().display();
    let mut commands = 0;
    for page in pages.filter(|page| page.extension() == Some("md".as_ref())) {
        let text = std::fs::read_to_string(&page).unwrap();
        let script: String = text.split("```sh\n").skip(1).map(|block| block.split("```").next().unwrap()).collect();
        let sandbox = Sandbox::new();
        for folder in ["examples", "bench"] {
            std::os::unix::fs::symlink(repo(folder), sandbox.path(folder)).unwrap();
        }
        let mut shell = Command::new("sh");
        shell.args(["-exc", &script]).current_dir(sandbox.path(""));
        let output = shell.env("PATH", format!("{binary}:{}", std::env::var("PATH").unwrap())).output().unwrap();
        assert!(output.status.success(), "{}:\n{}", page.display(), String::from_utf8_lossy(&output.stderr));
        commands += script.lines().count();
    }
    assert!(commands > 20, "only {commands} commands were found");
}

#[test]
fn every_example_compiles() {
    let specs = repo("examples").read_dir().unwrap().map(|entry| entry.unwrap().path());
    let specs: Vec<_> = specs.filter(|path| path.extension() == Some("toml".as_ref())).collect();
    assert!(specs.len() > 5);
    for spec in specs {
        assert!(Sandbox::new().ok(&["compile", spec.to_str().unwrap(), "--effort", "low"]).contains("latency 1"));
    }
}
