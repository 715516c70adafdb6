//! Lays the wires out stage by stage, in aligned sections under the spec's names.

use itertools::{Itertools, izip};
use nngen_design::{Frame, Ports};
use nngen_spec::{Neuron, SignalId, Spec};

use crate::circuit::{Circuit, Drive};
use crate::schedule::Schedule;
use crate::word::{Word, literal, with_names};

/// A column is padded only as far as this, so that one long entry does not push all the others out.
const WIDEST_COLUMN: usize = 72;

/// The inside of the module.
pub fn body(spec: &Spec, circuit: &Circuit, schedule: &Schedule, ports: &Ports, frame: &mut Frame) -> String {
    let stages = schedule.latency as usize + 1;
    let (mut made, mut carried) = (vec![Vec::new(); stages], vec![Vec::new(); stages]);
    let mut names = vec![Vec::new(); circuit.wires.len()];
    for (id, wire) in circuit.live() {
        made[schedule.stage[id] as usize].push(id);
        names[id].push(if let Drive::Port(element) = &wire.drive { element } else { &wire.name }.clone());
        for stage in schedule.stage[id] + 1..=schedule.last_read[id] {
            carried[stage as usize].push(id);
            names[id].push(frame.names.fresh(&format!("{}_q{stage}", wire.name)));
        }
    }
    let mut printer = Printer { circuit, schedule, names, text: String::new() };
    for (stage, made, carried) in izip!(0.., made, carried) {
        printer.registers(stage, &carried);
        for (title, section) in
            &made.iter().chunk_by(|&&id| title(spec, circuit.wires[id].origin, &circuit.wires[id].drive))
        {
            printer.section(stage, &title, section.copied());
        }
        printer.remember(stage, &made, &frame.valid(stage));
    }
    printer.outputs(ports);
    printer.text
}

fn title(spec: &Spec, (id, index): (SignalId, usize), drive: &Drive) -> String {
    let signal = spec.signal(id);
    let kind = match signal.as_neuron() {
        _ if matches!(drive, Drive::Past { .. }) => return "Earlier samples".to_owned(),
        None => return format!("Input {}", signal.name),
        Some(Neuron::Dense(layer)) => format!("dense, {}", layer.finish.activation.word()),
        Some(Neuron::Discrete(layer)) => format!("discrete, {}", layer.statistic.word()),
        Some(neuron) => neuron.kind().to_owned(),
    };
    format!("Neuron {} ({kind})", signal.element_name(index))
}

struct Printer<'a> {
    circuit: &'a Circuit,
    schedule: &'a Schedule,
    /// Each wire's name in its own stage and in each later one that reads it.
    names: Vec<Vec<String>>,
    text: String,
}

impl Printer<'_> {
    fn name(&self, id: usize, stage: u32) -> &str {
        &self.names[id][(stage - self.schedule.stage[id]) as usize]
    }

    fn resolve(&self, expression: &str, stage: u32) -> String {
        with_names(expression, |id| self.name(id, stage))
    }

    fn lines(&mut self, depth: usize, lines: impl IntoIterator<Item = impl AsRef<str>>) {
        for text in lines {
            for line in text.as_ref().split('\n') {
                self.text += format!("{}{line}", "    ".repeat(depth)).trim_end();
                self.text.push('\n');
            }
        }
    }

    fn section(&mut self, stage: u32, title: &str, ids: impl Iterator<Item = usize>) {
        let (mut notes, mut rows) = (Vec::new(), Vec::new());
        for id in ids {
            let wire = &self.circuit.wires[id];
            let (kind, rest) = match &wire.drive {
                Drive::Port(_) => continue,
                Drive::Logic(expression) => ("wire", format!("= {};", wrapped(self.resolve(expression, stage)))),
                Drive::Past { .. } => ("reg", String::new()),
            };
            let name = if rest.is_empty() { format!("{};", wire.name) } else { wire.name.clone() };
            let Word { low, high, .. } = &wire.word;
            let range = if wire.word.is_bit() { String::new() } else { format!("// {low} to {high}") };
            rows.push([declaration(kind, &wire.word), name, rest, range]);
            if !wire.note.is_empty() {
                notes.push(format!("// Wire {}", wire.name));
                notes
                    .extend(wire.note.iter().map(|line| format!("//   {}", with_names(line, |id| &self.names[id][0]))));
            }
        }
        if !rows.is_empty() {
            self.lines(1, [String::new(), format!("// ---- {title}")].into_iter().chain(notes).chain(aligned(&rows)));
        }
    }

    /// The registers at the start of a stage.
    fn registers(&mut self, stage: u32, ids: &[usize]) {
        if ids.is_empty() {
            return;
        }
        let title =
            if stage == self.schedule.latency { "Output registers".to_owned() } else { format!("Stage {stage}") };
        let declared = ids
            .iter()
            .map(|&id| [declaration("reg", &self.circuit.wires[id].word), format!("{};", self.name(id, stage))]);
        let declared = aligned(&declared.collect_vec());
        let moves =
            ids.iter().map(|&id| [self.name(id, stage).to_owned(), format!("<= {};", self.name(id, stage - 1))]);
        let moves = aligned(&moves.collect_vec());
        self.lines(1, [String::new(), format!("// ==== {title}")].into_iter().chain(declared));
        self.lines(1, ["always @(posedge clk) begin"]);
        self.lines(2, moves);
        self.lines(1, ["end"]);
    }

    /// Updates the stage's registers of earlier samples.
    fn remember(&mut self, stage: u32, ids: &[usize], valid: &str) {
        let (mut resets, mut updates) = (Vec::new(), Vec::new());
        for wire in ids.iter().map(|&id| &self.circuit.wires[id]) {
            if let Drive::Past { value, initial } = &wire.drive {
                let width = wire.word.width();
                resets.push([wire.name.clone(), format!("<= {};", literal(initial, width, wire.word.is_signed()))]);
                updates.push([wire.name.clone(), format!("<= {};", self.resolve(&value.resized(width), stage))]);
            }
        }
        if resets.is_empty() {
            return;
        }
        self.lines(1, ["", "// ---- Only an accepted sample moves the past on.", "always @(posedge clk)"]);
        self.lines(2, ["if (rst) begin"]);
        self.lines(3, aligned(&resets));
        self.lines(2, [format!("end else if ({valid}) begin")]);
        self.lines(3, aligned(&updates));
        self.lines(2, ["end"]);
    }

    fn outputs(&mut self, ports: &Ports) {
        let mut rows = Vec::new();
        for (port, words) in izip!(&ports.outputs, &self.circuit.outputs) {
            for (index, word) in words.iter().enumerate() {
                let value = self.resolve(&word.resized(port.element_bits as usize), self.schedule.latency);
                rows.push([format!("assign {}", port.element(index)), format!("= {value};")]);
            }
        }
        self.lines(1, ["", "// ---- Outputs"]);
        self.lines(1, aligned(&rows));
    }
}

/// A long expression with each operand or choice on a line of its own.
fn wrapped(expression: String) -> String {
    if expression.len() + "= ;".len() <= WIDEST_COLUMN || expression.contains('\n') {
        return expression;
    }
    let breaks = [" + ", " - ", " & ", " | ", " : "];
    breaks
        .iter()
        .fold(format!("\n      {expression}"), |text, operator| text.replace(operator, &format!("\n   {operator}")))
}

fn declaration(kind: &str, word: &Word) -> String {
    let sign = if word.is_signed() { " signed" } else { "" };
    let bits = if word.width() > 1 { format!(" [{}:0]", word.width() - 1) } else { String::new() };
    format!("{kind}{sign}{bits}")
}

fn aligned<const COLUMNS: usize>(rows: &[[String; COLUMNS]]) -> Vec<String> {
    let fits = |cell: &&String| cell.len() <= WIDEST_COLUMN && !cell.contains('\n');
    let widest = |column: usize| rows.iter().map(|row| &row[column]).filter(fits).map(String::len).max();
    let widths: [usize; COLUMNS] = std::array::from_fn(|column| widest(column).unwrap_or(0));
    rows.iter().map(|row| izip!(row, widths).map(|(cell, width)| format!("{cell:width$}")).join(" ")).collect()
}
