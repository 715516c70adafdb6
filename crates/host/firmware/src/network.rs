//! The network as functions: one for each layer, then `reset` and `evaluate`.

use itertools::Itertools;
use nngen_graph::{Detail, Node};
use nngen_layers::{Network, Op};
use nngen_spec::{SignalId, Spec, Type};

use crate::Error;
use crate::code::{Code, Counter, literal};
use crate::error::Fault;
use crate::memory::Memory;
use crate::names::Names;
use crate::ports::Port;
use crate::routine::{self, Routine, variable};
use crate::sums::Sums;

pub fn write(code: &mut Code, spec: &Spec, names: &Names) -> Result<(), Error> {
    let network = Network::of(spec);
    let order = network.needed();
    let blame = |id: SignalId| {
        let name = &network[id].name;
        move |fault: Fault| fault.of(name)
    };
    // How far back each layer is read, and the step of its last reader. An output is read after them all.
    let (mut history, mut last_read) = (vec![0; network.layers.len()], vec![0; network.layers.len()]);
    for (step, &id) in order.iter().enumerate() {
        for read in network[id].op.reads() {
            history[read.signal.0] = read.age.max(history[read.signal.0]);
            last_read[read.signal.0] = step;
        }
    }
    network.outputs.iter().for_each(|id| last_read[id.0] = order.len());
    let (remembered, passing): (Vec<SignalId>, Vec<SignalId>) = order.iter().partition(|id| history[id.0] > 0);
    let done_after = passing.into_iter().into_group_map_by(|id| last_read[id.0]);

    // The layers come after the struct, but decide its size.
    let (mut memory, mut layers) = (Memory::new(&network), Code::new(&names.prefix));
    for &id in &remembered {
        memory.house(id, history[id.0]).map_err(blame(id))?;
    }
    for (step, &id) in order.iter().enumerate() {
        if history[id.0] == 0 {
            memory.house(id, 0).map_err(blame(id))?;
        }
        layer(Sums { code: &mut layers, memory: &mut memory, network: &network, id }).map_err(blame(id))?;
        done_after.get(&step).into_iter().flatten().for_each(|&done| memory.vacate(done));
    }

    let prefix = &names.prefix;
    code.line("\n/* The past that the network remembers, and room to work in. The caller provides it. */");
    code.enclosed("typedef struct {", &format!("}} {prefix}_state;"), |code| memory.declare(code));
    routine::write_helpers(code);
    code.line(layers.into_text().trim_end());

    let comment = "Forgets every sample so far, as the circuit's reset does. Call it before the first sample.";
    code.function(comment, "void", &format!("reset({prefix}_state *state)"), |code| {
        code.line("memset(state, 0, sizeof *state);");
        for &id in remembered.iter().filter(|&&id| !network[id].initial.iter().all(|value| value.is_zero())) {
            let len = network[id].len();
            code.each("element", (history[id.0] + 1) * len, |code, at| {
                let initial =
                    code.lookup("initial", &network[id].initial.iter().collect_vec(), format!("{at} % {len}"))?;
                code.line(memory.assignment(id, at, initial));
                Ok(())
            })
            .map_err(blame(id))?;
        }
        for (at, initial) in memory.registers.iter().enumerate() {
            code.line(format!("state->registers[{at}] = {};", literal(initial)));
        }
        Ok::<_, Error>(())
    })?;

    let comment = "Computes the outputs for the next sample, exactly as the circuit does.";
    let signature =
        format!("evaluate({prefix}_state *state, const {prefix}_inputs *inputs, {prefix}_outputs *outputs)");
    code.function(comment, "void", &signature, |code| {
        code.line("(void)inputs;");
        for &id in &remembered {
            let (array, len) = (memory.array(id), network[id].len());
            code.line(format!("memmove({array} + {len}, {array}, {} * sizeof *{array});", history[id.0] * len));
        }
        for &id in &order {
            if network[id].op == Op::Input {
                let port = Port::new(spec, id, names)?;
                code.each("element", port.len, |code, at| {
                    code.line(memory.assignment(id, at, port.element("inputs", at)))
                });
            } else {
                code.line(format!("{prefix}_layer{}(state);", id.0));
            }
        }
        for &id in &network.outputs {
            let port = Port::new(spec, id, names)?;
            code.each("element", port.len, |code, at| {
                code.line(format!("{} = ({}){}[{at}];", port.element("outputs", at), port.integer, memory.array(id)));
            });
        }
        Ok(())
    })
}

fn layer(mut sums: Sums) -> Result<(), Fault> {
    match &sums.network[sums.id].op {
        Op::Input => Ok(()),
        Op::Weighted(weighted) => sums.weighted(weighted),
        Op::Pool(pool) => sums.pool(pool),
        Op::Add(add) => sums.add(add),
        Op::Products(_) | Op::Gate(_) | Op::Discrete(_) | Op::Argmax(_) => unrolled(sums),
    }
}

/// A layer that shares nothing between its elements, as its graph.
fn unrolled(mut sums: Sums) -> Result<(), Fault> {
    let (network, id) = (sums.network, sums.id);
    let (graph, ports) = nngen_graph::lower_part(network, &[id], &[id], Detail::Layers)
        .map_err(|error| Fault::TooLarge(error.excess))?;
    let is_bipolar = |id: SignalId| network[id].ty == Type::Bipolar;
    sums.function(&[], |code, memory, _| {
        let mut updates = Vec::new();
        let outside = |node: &Node| {
            if let nngen_graph::Op::Delay { value, initial } = &node.op {
                let register = format!("state->registers[{}]", memory.registers.len());
                memory.registers.push(initial.clone());
                updates.push(format!("{register} = {};", variable(*value)));
                return register;
            }
            let read = ports[graph.inputs.partition_point(|&port| port < node.origin.0)][node.origin.1];
            memory.element(read) + if is_bipolar(read.signal) { " > 0" } else { "" }
        };
        Routine { graphs: &[&graph], member: Counter::named("0") }.write(code, outside)?;
        updates.iter().for_each(|update| code.line(update));
        for (at, &node) in graph.outputs[0].1.iter().enumerate() {
            code.line(memory.assignment(id, at, variable(node) + if is_bipolar(id) { " ? 1 : -1" } else { "" }));
        }
        Ok(())
    })
}
