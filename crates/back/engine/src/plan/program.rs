//! The sequencer's program.
//!
//! Nothing ever stalls. The memory has one port, so the program leaves it idle in just the cycles in which the
//! pipeline will write a result, or read an addition's operand.

use itertools::Itertools;

use super::job::{Job, Step};
use crate::record::Record;

/// The counters of the loops take this long to settle, so a window takes no less.
const SETTLING: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Idle,
    /// Steps of a window, each from a later address.
    Multiply,
    /// Each of these four takes the next words of the image.
    Header,
    Tables,
    Parameters,
    Weights,
    NextGroup,
    NextJob,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Instruction {
    pub action: Action,
    pub cycles: usize,
    /// The first, if it multiplies.
    pub step: Option<Step>,
    /// It is the last of its window, and takes one cycle.
    pub ends_window: bool,
    /// The instruction after it is the last of a loop.
    pub loops_window: bool,
    pub loops_group: bool,
}

/// The words that a job loads, and when the pipeline takes the memory.
#[derive(Clone, Copy)]
pub struct Needs<'a> {
    pub lanes: usize,
    pub header_words: usize,
    pub table_words: usize,
    pub parameter_words: usize,
    /// The steps whose weights are loaded at once, and the words that they take.
    pub loads: &'a [(usize, usize)],
    /// The cycles between a load and the first step that may use it.
    pub pause: usize,
    /// The cycles from a window's last to those in which the pipeline takes the memory.
    pub taken: &'a [usize],
    /// The cycles from a window's last until its results have all left.
    pub drain: usize,
}

/// The instructions of one job.
#[derive(Clone, Debug)]
pub struct Routine {
    pub instructions: Vec<Instruction>,
    /// Where each loop starts.
    pub group_start: usize,
    pub window_start: usize,
    /// From the address of one step to the next within an instruction.
    pub step_stride: i64,
    pub cycles: usize,
}

impl Action {
    pub const ALL: [Self; 8] = [
        Self::Idle,
        Self::Multiply,
        Self::Header,
        Self::Tables,
        Self::Parameters,
        Self::Weights,
        Self::NextGroup,
        Self::NextJob,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Idle => "idle",
            Self::Multiply => "multiply",
            Self::Header => "load_header",
            Self::Tables => "load_tables",
            Self::Parameters => "load_parameters",
            Self::Weights => "load_weights",
            Self::NextGroup => "next_group",
            Self::NextJob => "next_job",
        }
    }

    pub fn times(self, cycles: usize) -> Instruction {
        Instruction { action: self, cycles, step: None, ends_window: false, loops_window: false, loops_group: false }
    }
}

impl Instruction {
    /// `base` is the address of the activations, and addresses wrap round at `size`.
    pub fn record(&self, base: i64, size: i64) -> Record {
        // Counted from -1, so that the sign marks an instruction's last cycle.
        let mut record = vec![("action", self.action as i128), ("count", self.cycles as i128 - 2)];
        let flags =
            [("ends_window", self.ends_window), ("loops_window", self.loops_window), ("loops_group", self.loops_group)];
        record.extend(flags.map(|(name, is_set)| (name, is_set.into())));
        if let Some(Step { address, rows, columns, second }) = self.step {
            record.extend([
                ("address", (base + address).rem_euclid(size).into()),
                ("is_single", second.is_none().into()),
            ]);
            let margins =
                [(["top", "bottom"], Some(rows)), (["left", "right"], Some(columns)), (["left_2", "right_2"], second)];
            for (names, margins) in margins {
                record.extend(names.into_iter().zip(margins.into_iter().flatten().map(|count| count as i128)));
            }
        }
        record
    }
}

impl Routine {
    pub fn new(job: &Job, needs: Needs) -> Self {
        let deltas = job.steps.iter().tuple_windows().map(|(one, next)| next.address - one.address).counts();
        let step_stride = deltas.into_iter().max_by_key(|&(delta, count)| (count, delta)).map_or(0, |most| most.0);
        // The job's record arrives during the first idle cycle, and its strides during the second.
        let (header, tables) = (Action::Header.times(needs.header_words), Action::Tables.times(needs.table_words));
        let opening = [Action::Idle.times(1), header, tables, Action::Idle.times(1)];
        let (mut per_group, mut window) = (vec![Action::Parameters.times(needs.parameter_words)], Vec::new());
        let mut steps = job.steps.iter().map(|&step| Instruction { step: Some(step), ..Action::Multiply.times(1) });
        for (at, &(count, words)) in needs.loads.iter().enumerate() {
            if at > 0 {
                // The last steps are still to read the cache.
                window.push(Action::Idle.times(3));
            }
            if at == 0 { &mut per_group } else { &mut window }
                .extend([Action::Weights.times(words), Action::Idle.times(needs.pause)]);
            window.extend(steps.by_ref().take(count));
        }
        if job.windows > 1 {
            per_group.push(Action::Idle.times(SETTLING.saturating_sub(needs.loads[0].1)));
            window = spaced(window, needs);
        }
        let last = window.pop().expect("a window has a step");
        let mut window = window.into_iter().coalesce(|one, next| joined(one, next, step_stride)).collect_vec();
        if job.windows > 1 {
            window.last_mut().expect("a window takes several cycles").loops_window = true;
        }
        window.push(Instruction { ends_window: true, ..last });
        let closing =
            [Instruction { loops_group: true, ..Action::Idle.times(needs.drain) }, Action::NextGroup.times(1)];

        let cycles = |part: &[Instruction]| part.iter().map(|instruction| instruction.cycles).sum::<usize>();
        let group = cycles(&per_group) + job.windows * cycles(&window) + cycles(&closing);
        let cycles = cycles(&opening) + job.groups.len() * group + 1;
        let parts = [&opening[..], &per_group, &window, &closing, &[Action::NextJob.times(1)]];
        let parts = parts.map(|part| part.iter().copied().filter(|instruction| instruction.cycles > 0).collect_vec());
        let (group_start, window_start) = (parts[0].len(), parts[0].len() + parts[1].len());
        Self { instructions: parts.concat(), group_start, window_start, step_stride, cycles }
    }
}

/// A window's steps, with idle cycles wherever the pipeline takes the memory for an earlier window.
fn spaced(steps: Vec<Instruction>, needs: Needs) -> Vec<Instruction> {
    let idle = |period: usize| needs.taken.iter().map(move |after| (after - 1) % period);
    // The requantizer takes one lane a cycle.
    let least = (steps.len() + needs.taken.len()).max(needs.lanes).max(SETTLING);
    let period = (least..).find(|&period| idle(period).all_unique()).expect("a long period parts them");
    let mut steps = steps.into_iter();
    let cycle = |at| if idle(period).contains(&at) { None } else { steps.next() }.unwrap_or(Action::Idle.times(1));
    (0..period).map(cycle).collect()
}

/// Two instructions as one, if the second only goes on with the first.
fn joined(one: Instruction, next: Instruction, stride: i64) -> Result<Instruction, (Instruction, Instruction)> {
    let following = one.step.map(|step| Step { address: step.address + stride * one.cycles as i64, ..step });
    match one.action == next.action && following == next.step {
        true => Ok(Instruction { cycles: one.cycles + next.cycles, ..one }),
        false => Err((one, next)),
    }
}
