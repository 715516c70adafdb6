//! Brings each value to where it is read: gathered from its stream, held in a queue, or remembered for later samples.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use itertools::Itertools;
use nngen_blocks::{DelayLine, PulseDelay, Queue};
use nngen_layers::Network;
use nngen_rtl::{Expr, Module};
use nngen_spec::{Ref, SignalId, Type};
use nngen_target::{Cost, Family, Price};

use super::timeline::{MapFeed, Timed, Timeline};
use crate::wires;

/// A wire that is to carry some elements at some time.
type Awaited = (i64, Vec<Ref>, Expr);

pub struct Values<'a> {
    timeline: &'a Timeline<'a>,
    network: &'a Network,
    family: &'static Family,
    /// High for one cycle at each time that matters.
    pulses: BTreeMap<i64, Expr>,
    /// For each maker, the present elements that are needed at each time.
    needs: HashMap<Option<usize>, BTreeMap<i64, BTreeSet<Ref>>>,
    /// Each element at each time that it is needed, with its age.
    wires: HashMap<(i64, Ref), Expr>,
    /// The inputs of the lines of earlier samples, which are driven when their values are made.
    awaited: HashMap<Option<usize>, Vec<Awaited>>,
    pub cost: Cost,
}

impl<'a> Values<'a> {
    /// Adds the timers, and the registers of the past.
    pub fn new(module: &mut Module, timeline: &'a Timeline<'a>, family: &'static Family, start: &Expr) -> Self {
        let (pulses, needs, wires, awaited, cost) = Default::default();
        let mut values =
            Self { timeline, network: timeline.schedule.network, family, pulses, needs, wires, awaited, cost };
        let mut ages: BTreeMap<(i64, Ref), BTreeSet<usize>> = BTreeMap::new();
        for (&time, reads) in &timeline.reads {
            for &read in reads {
                let (time, element) = (timeline.remembered_at(time, read), Ref { age: 0, ..read });
                values
                    .needs
                    .entry(timeline.schedule.maker(read.signal))
                    .or_default()
                    .entry(time)
                    .or_default()
                    .insert(element);
                if read.age > 0 {
                    ages.entry((time, element)).or_default().insert(read.age);
                }
            }
        }
        values.add_timers(module, start);
        let alike =
            ages.into_iter().map(|((time, element), ages)| ((time, element.signal, ages), element)).into_group_map();
        for ((time, signal, ages), elements) in alike.into_iter().sorted() {
            values.add_past(module, time, signal, &ages, elements);
        }
        values
    }

    fn add_timers(&mut self, module: &mut Module, start: &Expr) {
        let timeline = self.timeline;
        let starts = timeline.stages.iter().enumerate().flat_map(|(at, stage)| match stage {
            Timed::Unrolled { start, .. } => vec![*start, timeline.done(Some(at))],
            Timed::Folded { datapath, feeds, .. } => {
                let feeds = feeds.iter().filter_map(|feed| match feed {
                    MapFeed::Stream(_) => None,
                    MapFeed::Scatter(_, start) | MapFeed::History(_, _, start) => Some(*start),
                });
                feeds.chain(datapath.start).collect()
            }
        });
        let reads = self.needs.iter().flat_map(|(&maker, times)| times.keys().copied().chain([timeline.done(maker)]));
        let times: BTreeSet<i64> = starts.chain(reads).chain([0, timeline.end]).collect();
        if times.len() > 1 {
            module.comment("Timers. Each pulse comes so many cycles after a sample's start, when some values are sure to be ready.");
        }
        self.pulses.insert(0, start.clone());
        for (earlier, time) in times.into_iter().tuple_windows() {
            let delay = PulseDelay { cycles: (time - earlier) as usize, interval: timeline.interval as usize };
            self.cost += delay.cost();
            let pulse = delay.build(module, &format!("to_cycle_{time}"), &self.pulses[&earlier]);
            self.pulses.insert(time, module.wire(&format!("at_cycle_{time}"), pulse));
        }
    }

    /// A line of earlier samples of some elements, with a tap at each of these ages.
    fn add_past(
        &mut self,
        module: &mut Module,
        time: i64,
        signal: SignalId,
        ages: &BTreeSet<usize>,
        elements: Vec<Ref>,
    ) {
        let layer = &self.network[signal];
        module.comment(format!("Earlier samples of {}.", layer.name));
        let width = elements.len() * layer.bits();
        let initial =
            Expr::concat(elements.iter().map(|element| wires::constant(&layer.initial[element.index], layer.ty)));
        let newest = module.declare_wire(&format!("{}_now", layer.name), width);
        let mut word = newest.clone();
        for (&newer, &age) in [0].iter().chain(ages).tuple_windows() {
            let line = DelayLine { length: age - newer, width, family: self.family, price: Price::USUAL };
            self.cost += line.cost_from_initial();
            word = line.build_from(module, &format!("{}_prev_{age}", layer.name), &self.pulses[&time], &word, &initial);
            self.wires.extend(
                elements
                    .iter()
                    .zip(wires::split(&word, layer.ty))
                    .map(|(&read, wires)| ((time, Ref { age, ..read }), wires)),
            );
        }
        self.awaited.entry(self.timeline.schedule.maker(signal)).or_default().push((time, elements, newest));
    }

    pub fn pulse(&self, time: i64) -> Expr {
        self.pulses[&time].clone()
    }

    /// Whether an element is read side by side with others.
    pub fn needs(&self, element: Ref) -> bool {
        let times = self.needs.get(&self.timeline.schedule.maker(element.signal));
        times.is_some_and(|times| times.values().any(|elements| elements.contains(&element)))
    }

    /// Takes the values of a stage, or the inputs, at the time when they are all there. Those that are read later wait in
    /// a queue.
    pub fn supply(&mut self, module: &mut Module, maker: Option<usize>, mut made: HashMap<Ref, Expr>) {
        let (mut now, needs) = (self.timeline.done(maker), self.needs.remove(&maker).unwrap_or_default());
        for (&time, wanted) in &needs {
            if time > now {
                let waiting =
                    needs.range(time..).flat_map(|(_, elements)| elements).copied().sorted().dedup().collect_vec();
                let name = &self.network[waiting[0].signal].name;
                module.comment(format!("Values from cycle {now} wait for cycle {time}."));
                let newest = Expr::concat(waiting.iter().map(|element| made[element].clone()));
                let queue = Queue {
                    depth: ((time - now) as usize).div_ceil(self.timeline.interval as usize),
                    width: newest.width(),
                };
                self.cost += queue.cost(self.family);
                let oldest =
                    queue.build(module, &format!("{name}_held"), &self.pulses[&now], newest, &self.pulses[&time]);
                made = self.spread(waiting, &oldest).collect();
                now = time;
            }
            self.wires.extend(wanted.iter().map(|&element| ((time, element), made[&element].clone())));
        }
        for (time, elements, newest) in self.awaited.remove(&maker).unwrap_or_default() {
            module.assign(&newest, Expr::concat(elements.iter().map(|&element| self.wires[&(time, element)].clone())));
        }
    }

    /// The wires of each of some elements that lie side by side.
    pub fn spread(&self, elements: impl IntoIterator<Item = Ref>, wires: &Expr) -> impl Iterator<Item = (Ref, Expr)> {
        elements.into_iter().scan(0, |low, element| {
            let bits = self.network[element.signal].bits();
            Some((element, wires.slice(std::mem::replace(low, *low + bits), bits)))
        })
    }

    /// What a reference reads at this time, in a type that holds it.
    pub fn read(&self, time: i64, read: Ref, ty: Type) -> Expr {
        let wires = &self.wires[&(self.timeline.remembered_at(time, read), Ref { inverted: false, ..read })];
        let own = self.network[read.signal].ty;
        if read.inverted { wires::convert(&!wires.bit(0), Type::BIT, ty) } else { wires::convert(wires, own, ty) }
    }
}
