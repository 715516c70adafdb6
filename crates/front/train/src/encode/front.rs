//! The neurons that do to a sensor's counts what the host would otherwise do to a column.

use itertools::Itertools;
use nngen_sensor::Sensor;
use nngen_spec::{Dense, Encoding, Finish, Fires, Names, Neuron, Number, Ref, Signal, Sums, Tlu};

use super::drafts::Draft;

/// A draft of thresholds, or of one shifted number.
pub fn signal(draft: &Draft, sensor: &Sensor, port: Ref, names: &mut Names) -> Signal {
    let rows = draft.elements.len();
    let sums =
        |bias: Number| Sums { inputs: vec![port], weights: vec![vec![Number::ONE]; rows], bias: vec![bias; rows] };
    let (role, neuron) = if let Encoding::Scaled { scale, offset, .. } = &draft.elements[0].1 {
        let (step, origin) = (scale * &sensor.scale, scale * &sensor.offset + offset);
        let sums = sums(origin / &step);
        (
            "level",
            Neuron::Dense(Dense {
                sums,
                finish: Finish { scale: vec![step], output: Some(draft.ty), ..Finish::identity(1) },
            }),
        )
    } else {
        let least_count = |(_, encoding): &(usize, Encoding)| {
            let Encoding::AtLeast(edge) = encoding else { unreachable!("numbers are shifted or compared") };
            Number::from(sensor.counts(edge).ceil())
        };
        let threshold = draft.elements.iter().map(least_count).collect_vec();
        ("reaches", Neuron::Tlu(Tlu { sums: sums(Number::ZERO), threshold, fires: Fires::AtLeast, bipolar: false }))
    };
    Signal::neuron(names.fresh(&format!("{} {role}", draft.stem)), neuron)
}
