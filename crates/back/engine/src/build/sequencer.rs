//! The sequencer, which issues one step of the program in every cycle.

use nngen_rtl::{Expr, Memory, Module, Storage, index_bits, when};

use super::stages::Stages;
use crate::datapath::stage;
use crate::plan::{Action, Plan};
use crate::record::Fields;

/// What the sequencer tells the rest of the engine.
pub struct Control {
    /// High between samples, and after a reset.
    pub stopped: Expr,
    pub done: Expr,
    pub job_number: Expr,
    pub job: Fields,
    /// The instruction that is next to be issued, which it is while `advances.at(0)`.
    pub fetched: Fields,
    pub advances: Stages,
    pub multiplies: Stages,
    pub ends_window: Stages,
    pub loads: Stages,
    pub loads_header: Stages,
    pub loads_tables: Stages,
    pub loads_parameters: Stages,
    pub loads_weights: Stages,
    pub ends_group: Stages,
    pub is_last_group: Expr,
}

pub fn build(module: &mut Module, plan: &Plan, go: &Expr) -> Control {
    module.comment("The engine runs its program once for each sample.");
    let (reset, stopped, done) = (module.reset(), module.register("stopped", 1), module.register("done", 1));
    module.clocked([stopped.load(&reset | &done | (&stopped & !go))]);

    module.comment(
        "A job is a layer, or a part of one. Addresses and strides are in bytes; target, operand and pitch in words.",
    );
    let (format, table) = plan.job_table();
    let job_number = module.register("job_number", index_bits(table.words.len()));
    let record = if format.bits() > 0 { table.build(module, "job", &job_number) } else { Expr::zeros(0) };
    let job = format.unpack(module, "job", &record);

    let actions = Action::ALL.map(|action| format!("{} {}", action as usize, action.name())).join(", ");
    module.comment(format!(
        "The program. Its actions are {actions}.\nA loop turns one instruction after the one that is marked."
    ));
    let (format, table) = plan.program();
    let storage = if table.cost().rams > 0 { Storage::Block } else { Storage::Logic };
    let (width, depth) = (table.width, table.words.len());
    let program =
        Memory { name: "instructions".to_owned(), width, depth, storage, contents: table.words, notes: table.notes };
    let (program, counter) = (module.memory(program), module.register("program_counter", index_bits(depth)));
    let word = module.register("fetched", width);
    let fetched = format.unpack(module, "fetched", &word);
    let left = module.register("cycles_left", fetched["count"].width());
    module.note(&left, "less two, so that its sign marks an instruction's last cycle");
    let advances = module.wire("advances", left.top());
    let (action, ends) = (module.register("action", 3), module.register("ends_window", 1));
    let next_left = module.wire("next_cycles_left", advances.select(fetched["count"].unsigned(), &left - 1));
    module.clocked([
        left.load(Expr::concat([next_left.slice(0, left.width() - 1), &stopped | next_left.top()])),
        when(
            &advances,
            [
                word.load(program.read(&counter)),
                action.load(stopped.select(0, fetched["action"].resize(3))),
                ends.load(!&stopped & &fetched["ends_window"]),
            ],
        ),
    ]);

    module.comment("Each step goes down the pipeline, a stage a cycle.");
    let is = |wanted: Action| action.equals(wanted as usize);
    let is_load = [Action::Header, Action::Tables, Action::Parameters, Action::Weights]
        .map(is)
        .into_iter()
        .reduce(|one, other| one | other);
    let mut staged = |name: &str, bit: Expr, last: usize| Stages::new(module, name, bit, [0, last], &stopped);
    let has_tables = Expr::truth(plan.engine.datapath.entries.is_some());
    let ends_job = staged("ends_job", is(Action::NextJob), 1).at(1);
    let control = Control {
        advances: staged("advanced", advances.clone(), stage::WORD),
        multiplies: staged("multiplies", is(Action::Multiply), stage::PAIR),
        ends_window: staged("ended_window", ends, plan.write_delay()),
        loads: staged("loads", is_load.expect("there are loads"), 2),
        loads_header: staged("loads_header", is(Action::Header), stage::WORD),
        loads_tables: staged("loads_tables", has_tables & is(Action::Tables), stage::WORD),
        loads_parameters: staged("loads_parameters", is(Action::Parameters), stage::WORD),
        loads_weights: staged("loads_weights", is(Action::Weights), stage::OPERANDS - 1),
        ends_group: staged("ends_group", is(Action::NextGroup), 1),
        is_last_group: module.register("is_last_group", 1),
        stopped,
        done,
        job_number,
        job,
        fetched,
    };
    loops(module, &control, &counter);
    let Control { stopped, done, job_number, job, .. } = &control;
    module.clocked([
        done.load(!reset & !stopped & &ends_job & &job["is_last"]),
        when(stopped | (ends_job & !&job["is_last"]), [job_number.load(stopped.select(0, job_number + 1))]),
    ]);
    control
}

fn loops(module: &mut Module, control: &Control, counter: &Expr) {
    module.comment("The loops over a job's groups of filters, and over each group's windows.");
    let (Control { job, fetched, stopped, .. }, advances) = (control, control.advances.at(0));
    let mut has_more = |name: &str, count: &Expr, starts: Expr, is_marked: &Expr| {
        if count.as_constant() == Some((-1).into()) {
            return Expr::truth(false);
        }
        let left = module
            .register(&format!("{name}_left"), count.width() + usize::from(!count.ty().is_signed || count.width() < 2));
        let turns = module.delayed(&format!("{name}_turn"), &advances & is_marked);
        module.clocked([when(starts, [left.load(count.resize(left.width()))]).or_when(turns, [left.load(&left - 1)])]);
        !left.top()
    };
    let more_groups = has_more("groups", &job["groups"], control.loads_header.at(1), &fetched["loops_group"]);
    let more_windows = has_more("windows", &job["windows"], control.loads_parameters.at(1), &fetched["loops_window"]);
    let [window_start, group_start] = ["window_start", "group_start"].map(|name| job[name].resize(counter.width()));
    let start = module.delayed("loop_start", more_windows.select(window_start, group_start));
    let jumps =
        module.wire("jumps", (&fetched["loops_window"] & more_windows) | (&fetched["loops_group"] & &more_groups));
    module.clocked([
        when(advances, [counter.load(stopped.select(0, jumps.select(start, counter + 1)))]),
        when(control.loads_parameters.at(1), [control.is_last_group.load(!more_groups)]),
    ]);
}
