//! Runs nextpnr, and watches it: on some netlists and seeds its placer or its router never ends.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use itertools::Itertools;
use nngen_tools::Scratch;
use serde::Deserialize;

use super::delays;
use super::flow::{DELAYS, Flow, NEXTPNR_LOG};
use crate::{Error, Family, Usage};

/// The router prints a line every 1,000 steps. This many without a new low of unrouted arcs is a stall.
const STALLED_LINES: usize = 200;
/// So is this long without a word, in any phase.
const SILENCE: Duration = Duration::from_secs(600);
/// A round of the analytical placer takes well under a millisecond for each cell, or else it never ends.
const PLACER_PATIENCE: (Duration, Duration) = (Duration::from_secs(20), Duration::from_millis(15));
const POLL: Duration = Duration::from_millis(50);
/// How the placers say that they are out of room.
const PLACER_FAILURES: [&str; 4] = ["Unable to place", "Unable to find", "Failed to expand", "failed to place"];

pub enum Outcome {
    /// `mhz` is what the design's clock could be; a design without flip-flops has none.
    Routed {
        usage: Usage,
        mhz: Option<f64>,
        meets_timing: bool,
    },
    Unplaced(Usage),
    Stalled,
}

#[derive(Deserialize)]
struct Report {
    fmax: HashMap<String, Frequency>,
}

#[derive(Deserialize)]
struct Frequency {
    achieved: f64,
    constraint: f64,
}

pub fn route(flow: &Flow, seed: u32, folder: &Scratch) -> Result<Outcome, Error> {
    let log_name = flow.file(NEXTPNR_LOG);
    folder.write(&log_name, "")?;
    let read_log = || folder.read(&log_name).map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    // Timing is judged below, from the report.
    let mut running = flow.route(seed).job(folder)?.arg("--timing-allow-fail").spawn()?;
    let (mut length, mut last_word) = (0, Instant::now());
    while running.status()?.is_none() {
        let log = read_log()?;
        if log.len() > length {
            (length, last_word) = (log.len(), Instant::now());
        }
        match Usage::from_log(&log, flow.board.family()) {
            Some(usage) if usage.share() > 1.0 => return Ok(Outcome::Unplaced(usage)),
            Some(usage) if placer_is_stalled(&log, usage, last_word.elapsed()) => return Ok(Outcome::Unplaced(usage)),
            _ if router_is_stalled(&log) || last_word.elapsed() > SILENCE => return Ok(Outcome::Stalled),
            _ => std::thread::sleep(POLL),
        }
    }
    let ended = running.wait();
    let log = read_log()?;
    let usage = Usage::from_log(&log, flow.board.family());
    if let Err(failure) = ended {
        let errors = log.lines().filter_map(|line| line.strip_prefix("ERROR: ")).join("; ");
        let is_out_of_room = PLACER_FAILURES.iter().any(|words| errors.contains(words));
        return match usage {
            Some(usage) if usage.share() > 1.0 || is_out_of_room && usage.share() > 0.7 => Ok(Outcome::Unplaced(usage)),
            _ if errors.is_empty() => Err(failure.into()),
            _ => Err(Error::Refused(errors)),
        };
    }
    let unreadable = |what: &str| Error::Refused(format!("its report {what}"));
    let report: Report = serde_json::from_slice(&folder.read(&flow.file("report.json"))?)
        .map_err(|error| unreadable(&format!("cannot be read ({error})")))?;
    // Were the design's clock not among those timed, nothing would have been checked.
    let own = report.fmax.values().filter(|clock| (clock.constraint / flow.mhz - 1.0).abs() < 0.005);
    let own = own.min_by(|a, b| a.achieved.total_cmp(&b.achieved));
    if own.is_none() && !report.fmax.is_empty() {
        return Err(unreadable(&format!("has no clock of {} MHz", flow.mhz)));
    }
    let unreported = match flow.board.family() {
        Family::Gowin => delays::fastest_mhz(&String::from_utf8_lossy(&folder.read(&flow.file(DELAYS))?)),
        Family::Ice40 | Family::Ecp5 => None,
    };
    Ok(Outcome::Routed {
        usage: usage.ok_or_else(|| unreadable("has no count of cells"))?,
        mhz: own.map(|clock| clock.achieved).into_iter().chain(unreported).reduce(f64::min),
        meets_timing: report.fmax.values().all(|clock| clock.achieved >= clock.constraint)
            && unreported.is_none_or(|mhz| mhz >= flow.mhz),
    })
}

fn placer_is_stalled(log: &str, usage: Usage, silence: Duration) -> bool {
    let last = log.lines().last().unwrap_or_default();
    let is_legalising = last.contains("main analytical placer") || last.contains("wirelen solved");
    is_legalising && silence > PLACER_PATIENCE.0 + PLACER_PATIENCE.1 * usage.cells as u32
}

/// Reads lines such as `Info:  2000 |  90  1909 |  90  910 |  431|  0.1  0.2|`, where 431 arcs remain.
fn router_is_stalled(log: &str) -> bool {
    let remaining: Vec<usize> = log.lines().filter_map(|line| line.split('|').nth(3)?.trim().parse().ok()).collect();
    remaining.iter().position_min().is_some_and(|lowest| remaining.len() - lowest > STALLED_LINES)
}

#[test]
fn a_slow_router_is_not_a_stalled_one() {
    let log = |remaining: fn(usize) -> usize| {
        (0..1000).map(|line| format!("Info: {line}000 | 1 2 | 3 4 | {:9}| 0.1 0.2|\n", remaining(line))).join("")
    };
    assert!(!router_is_stalled(&log(|line| 50 - line / 100 + line % 7)));
    assert!(router_is_stalled(&log(|line| 2 + line % 2)));
}
