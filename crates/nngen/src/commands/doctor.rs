//! `nngen doctor`.

use std::collections::BTreeSet;

use nngen_tools::Tool;
use rayon::prelude::*;

#[derive(clap::Args)]
pub struct Args {
    /// Print the findings as JSON
    #[arg(long)]
    json: bool,
}

#[derive(serde::Serialize)]
struct Finding {
    program: &'static str,
    required: bool,
    needed_by: &'static str,
    variable: &'static str,
    install: String,
    path: Option<String>,
    version: Option<String>,
    problem: Option<String>,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    let findings: Vec<Finding> = [Tool::REQUIRED.as_slice(), &Tool::OPTIONAL, &Tool::PROGRAMMERS]
        .concat()
        .into_par_iter()
        .map(examine)
        .collect();
    let cache = nngen_tools::cache::folder().display().to_string();
    if args.json {
        println!("{:#}", serde_json::json!({ "tools": findings, "cache": cache }));
    } else {
        findings.iter().for_each(|finding| println!("{}", line(finding)));
        println!("{:26}{cache}", "cache");
    }
    let lacking = findings.iter().filter(|finding| finding.required && finding.problem.is_some());
    let (programs, commands): (Vec<_>, BTreeSet<_>) =
        lacking.map(|finding| (finding.program, finding.install.as_str())).unzip();
    anyhow::ensure!(
        programs.is_empty(),
        "cannot run {}; on Debian or Ubuntu: apt install {}",
        programs.join(", "),
        Vec::from_iter(commands).join(" ").replace("apt install ", "")
    );
    Ok(())
}

fn examine(tool: Tool) -> Finding {
    let version = tool.version();
    Finding {
        program: tool.program,
        required: Tool::REQUIRED.contains(&tool),
        needed_by: tool.needed_by,
        variable: tool.variable,
        install: tool.package.command(),
        path: tool.find().ok().map(|path| path.display().to_string()),
        problem: version.as_ref().err().map(ToString::to_string),
        version: version.ok().flatten(),
    }
}

fn line(finding: &Finding) -> String {
    let state = match &finding.problem {
        Some(problem) if finding.required => format!("{problem} (for {})", finding.needed_by),
        Some(_) => format!("not found; only for {}: {}", finding.needed_by, finding.install),
        None => [&finding.path, &finding.version].into_iter().flatten().cloned().collect::<Vec<_>>().join("  "),
    };
    format!("{:26}{state}", finding.program)
}
