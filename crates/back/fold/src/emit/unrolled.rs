//! The module of a stage whose neurons are unrolled.

use std::collections::{BTreeMap, HashMap};

use itertools::Itertools;
use nngen_spec::{Names, Network, Ref, Signal, SignalId, Source, Spec};

use crate::Error;
use crate::plan::Stage;

/// A stage as a spec of its own.
pub struct Unrolled {
    pub spec: Spec,
    /// The signal and age that each input stands for.
    pub inputs: Vec<(SignalId, usize)>,
    pub outputs: Vec<SignalId>,
}

impl Unrolled {
    pub fn new(whole: &Spec, stage: &Stage, needed: &BTreeMap<Ref, usize>) -> Result<Self, Error> {
        let (mut network, mut names) = (Network { name: "stage".into(), ..Network::default() }, Names::default());
        let own_names = stage.signals.iter().map(|&id| names.fresh(&whole.signal(id).name)).collect_vec();
        let inputs = stage.reads.iter().map(|read| (read.signal, read.age)).sorted().dedup().collect_vec();
        for &(id, age) in &inputs {
            let (signal, ty) = (whole.signal(id), whole.port_type(id).expect("only whole numbers cross stages"));
            let name =
                if age == 0 { names.fresh(&signal.name) } else { names.fresh(&format!("{}_prev_{age}", signal.name)) };
            network.push(Signal::input(name, ty, signal.is_vector.then_some(signal.len())));
        }
        let inside: HashMap<SignalId, SignalId> =
            stage.signals.iter().copied().zip((inputs.len()..).map(SignalId)).collect();
        for (&id, name) in stage.signals.iter().zip(own_names) {
            let mut signal = Signal { name, ..whole.signal(id).clone() };
            if let Source::Neuron { neuron, decode } = &mut signal.source {
                *decode = None;
                neuron.map_refs(|read| match inside.get(&read.signal) {
                    Some(&signal) => Ref { signal, ..read },
                    None => Ref {
                        signal: SignalId(inputs.partition_point(|&input| input < (read.signal, read.age))),
                        age: 0,
                        ..read
                    },
                });
            }
            network.push(signal);
        }
        let is_needed = |id: &SignalId| whole.elements(*id).iter().any(|element| needed.contains_key(element));
        let mut outputs = stage.signals.iter().copied().filter(is_needed).collect_vec();
        if outputs.is_empty() {
            // Every weight on this stage is zero, but a spec must have an output.
            outputs.push(stage.signals[0]);
        }
        network.outputs = outputs.iter().map(|id| inside[id]).collect();

        // An input's type says less than its source did, so a neuron may no longer look whole, or like a bit.
        let spec = Spec::new(network.clone()).or_else(|_| {
            for (id, own) in &inside {
                if let Source::Neuron { neuron, .. } = &mut network.signals[own.0].source
                    && let Some(finish) = neuron.finish_mut()
                {
                    finish.output = whole.port_type(*id);
                }
            }
            Spec::new(network)
        })?;
        Ok(Self { spec, inputs, outputs })
    }
}
