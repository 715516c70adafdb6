//! How the processes of a module feed each other: one driver a bit, no race, and no loop without a register.

use rangemap::{RangeMap, RangeSet};

use super::scope::{Access, Scope};
use crate::syntax::{Direction, Name};
use crate::{Result, refuse};

/// What a module looks like from outside.
#[derive(Clone)]
pub struct Port<'a> {
    pub name: &'a str,
    pub direction: Direction,
    pub bits: u64,
    pub role: Role,
    /// For an input, its own bit. For an output, the bits of the inputs that reach it with no register between.
    pub inputs: u128,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Unused,
    Data,
    Clock,
    AsynchronousReset,
}

struct Process {
    reads: Vec<Access>,
    is_clocked: bool,
}

#[derive(Default)]
pub struct Wiring {
    processes: Vec<Process>,
    drivers: RangeMap<u64, usize>,
    /// What clocked blocks assign with `=`.
    temporaries: RangeSet<u64>,
    initialised: RangeSet<u64>,
    initial_values: Vec<Access>,
    counters: Vec<Access>,
    clock: Option<usize>,
    resets: Vec<usize>,
}

impl Wiring {
    pub fn add(&mut self, scope: &Scope, reads: Vec<Access>, writes: &[Access], is_clocked: bool) -> Result<()> {
        let process = self.processes.len();
        self.processes.push(Process { reads, is_clocked });
        for write in writes {
            let name = scope.name_of(write);
            if scope.signals[write.signal].direction == Some(Direction::Input) {
                return refuse(write.line, format!("`{name}` is an input, and is driven here too"));
            } else if self.drivers.overlapping(&write.addresses).any(|(_, &other)| other != process) {
                return refuse(write.line, format!("`{name}` has a second driver here"));
            }
            self.drivers.insert(write.addresses.clone(), process);
        }
        Ok(())
    }

    pub fn add_temporaries(&mut self, writes: &[Access]) {
        self.temporaries.extend(writes.iter().map(|write| write.addresses.clone()));
    }

    pub fn is_temporary(&self, access: &Access) -> bool {
        self.temporaries.overlaps(&access.addresses)
    }

    pub fn add_counters(&mut self, counters: Vec<Access>) {
        self.counters.extend(counters);
    }

    /// The writes of one `initial` block, in which a later one may replace an earlier.
    pub fn initialise(&mut self, scope: &Scope, writes: Vec<Access>) -> Result<()> {
        if let Some(again) = writes.iter().find(|write| self.initialised.overlaps(&write.addresses)) {
            return refuse(again.line, format!("`{}` has two initial values, which race", scope.name_of(again)));
        }
        self.initialised.extend(writes.iter().map(|write| write.addresses.clone()));
        self.initial_values.extend(writes);
        Ok(())
    }

    /// Notes a signal whose edge something waits for.
    pub fn add_edge(&mut self, scope: &Scope, name: Name, role: Role) -> Result<()> {
        let Access { signal, addresses, .. } = scope.whole(name)?;
        if scope.signals[signal].direction != Some(Direction::Input) || addresses.end - addresses.start != 1 {
            return refuse(name.line, format!("the edge of `{}` races with data; use an input of one bit", name.text));
        }
        if role != Role::Clock {
            self.resets.push(signal);
        } else if *self.clock.get_or_insert(signal) != signal {
            return refuse(name.line, format!("`{}` is a second clock, which races with the first", name.text));
        }
        Ok(())
    }

    pub fn finish<'a>(mut self, scope: &Scope<'a>, names: &[Name<'a>]) -> Result<Vec<Port<'a>>> {
        let wholes: Vec<Access> = names.iter().map(|&name| scope.whole(name)).collect::<Result<_>>()?;
        let is_input = |access: &Access| scope.signals[access.signal].direction == Some(Direction::Input);
        let mut input_bits = vec![0; scope.signals.len()];
        // Inputs past the last bit share it, which can only add dependences.
        for (at, input) in wholes.iter().filter(|whole| is_input(whole)).enumerate() {
            input_bits[input.signal] = 1 << at.min(127);
        }
        // The outside reads each output.
        let first_port = self.processes.len();
        for whole in &wholes {
            let reads = if is_input(whole) { Vec::new() } else { vec![whole.clone()] };
            self.processes.push(Process { reads, is_clocked: false });
        }
        self.check_variables(scope)?;
        let mut is_read = vec![false; scope.signals.len()];
        for (process, Process { reads, .. }) in self.processes.iter().enumerate() {
            for read in reads {
                self.check_read(scope, process, read)?;
                is_read[read.signal] = true;
            }
        }
        let reached = self.trace(scope, &input_bits)?;
        let port = |(at, whole): (usize, &Access)| {
            let signal = &scope.signals[whole.signal];
            let (Some(direction), None) = (signal.direction, signal.shape.words) else {
                return refuse(
                    whole.line,
                    format!("`{}` is not declared as a plain input or output", signal.name.text),
                );
            };
            let role = match is_read[whole.signal] {
                _ if self.clock == Some(whole.signal) => Role::Clock,
                _ if self.resets.contains(&whole.signal) => Role::AsynchronousReset,
                true => Role::Data,
                false => Role::Unused,
            };
            let inputs = input_bits[whole.signal] | reached[first_port + at];
            Ok(Port { name: signal.name.text, direction, bits: signal.shape.width(), role, inputs })
        };
        wholes.iter().enumerate().map(port).collect()
    }

    fn check_variables(&self, scope: &Scope) -> Result<()> {
        for write in &self.initial_values {
            let (name, is_array) = (scope.name_of(write), scope.signals[write.signal].shape.words.is_some());
            let mut drivers = self.drivers.overlapping(&write.addresses).map(|(_, &driver)| &self.processes[driver]);
            if !drivers.next().map_or(is_array, |first| first.is_clocked && drivers.all(|next| next.is_clocked)) {
                return refuse(write.line, format!("`{name}` is no register, so synthesis may drop its initial value"));
            }
        }
        match self.counters.iter().find(|counter| self.drivers.overlaps(&counter.addresses)) {
            Some(counter) => {
                refuse(counter.line, format!("`{}` counts this loop, and is assigned too", scope.name_of(counter)))
            }
            None => Ok(()),
        }
    }

    fn check_read(&self, scope: &Scope, process: usize, read: &Access) -> Result<()> {
        let name = scope.name_of(read);
        if self.clock == Some(read.signal) {
            return refuse(read.line, format!("the clock `{name}` is read as data, which races with its edge"));
        }
        let is_undefined = self.drivers.gaps(&read.addresses).any(|gap| self.initialised.gaps(&gap).next().is_some());
        if is_undefined && scope.signals[read.signal].direction != Some(Direction::Input) {
            return refuse(read.line, format!("nothing drives some of `{name}`, of which each tool makes its own"));
        }
        if self.is_temporary(read) && self.drivers.overlapping(&read.addresses).any(|(_, &driver)| driver != process) {
            return refuse(
                read.line,
                format!("`{name}` is assigned with `=` on a clock edge, so this read races; use `<=`"),
            );
        }
        Ok(())
    }

    /// For each process, the inputs that reach it through logic alone. A depth-first search, which also finds loops.
    fn trace(&self, scope: &Scope, input_bits: &[u128]) -> Result<Vec<u128>> {
        let sources = |process: usize| {
            let reads = self.processes[process].reads.iter();
            let drivers =
                reads.flat_map(|read| self.drivers.overlapping(&read.addresses).map(move |(_, &by)| (read, by)));
            drivers.filter(|&(_, driver)| !self.processes[driver].is_clocked)
        };
        let own = |process: &Process| process.reads.iter().fold(0, |bits, read| bits | input_bits[read.signal]);
        let mut reached: Vec<u128> = self.processes.iter().map(own).collect();
        let (mut is_entered, mut is_done) = (vec![false; reached.len()], vec![false; reached.len()]);
        let mut path = Vec::new();
        for root in (0..reached.len()).filter(|&root| !self.processes[root].is_clocked) {
            path.extend((!is_done[root]).then(|| (root, sources(root).peekable())));
            while let Some((process, rest)) = path.last_mut() {
                is_entered[*process] = true;
                match rest.peek().copied() {
                    None => is_done[path.pop().expect("the path is not empty").0] = true,
                    Some((_, source)) if is_done[source] => {
                        reached[*process] |= reached[source];
                        rest.next();
                    }
                    Some((read, source)) if is_entered[source] => {
                        let name = scope.name_of(read);
                        return refuse(
                            read.line,
                            format!("`{name}` feeds its own assignment, with no register between"),
                        );
                    }
                    Some((_, source)) => path.push((source, sources(source).peekable())),
                }
            }
        }
        Ok(reached)
    }
}
