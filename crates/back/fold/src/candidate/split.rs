//! For a layer whose responses are too unlike to share hardware: its plain sums can still be folded.

use itertools::Itertools;
use nngen_layers::{Add, Function, Layer, Network, Op, Provenance, Range, Response, Term};
use nngen_spec::{Finish, Int, Number, Ref, SignalId};

/// Moves a layer's weights into a new layer before it, which gives the sums, and leaves it only its responses.
pub fn sums_from_responses(network: &mut Network, id: SignalId) {
    let (layer, sums_id) = (&network[id], SignalId(network.layers.len()));
    let identity =
        Response { gain: Number::ONE, offset: Number::ZERO, function: Function::Finish(Finish::identity(1)) };
    let mut op = layer.op.clone();
    let (responses, ranges) = match &mut op {
        Op::Weighted(sums) => {
            let mut inputs = vec![None; sums.windows.channels];
            for (at, &read) in sums.windows.inputs.iter().enumerate() {
                let range: &mut Option<Range> = &mut inputs[at % sums.windows.channels];
                *range = range.take().into_iter().chain([network.range(read)]).reduce(Range::union);
            }
            let padding = (!sums.windows.axes.is_empty()).then(|| Range::only(sums.pad_value.clone()));
            let inputs =
                inputs.into_iter().filter_map(|range| range.into_iter().chain(padding.clone()).reduce(Range::union));
            let inputs = inputs.collect_vec();
            let range = |filter: usize| {
                Range::of_sum(sums.weights[filter].iter().zip(inputs[sums.channels_of(filter)].iter().cycle()))
            };
            let ranges = (0..sums.filters()).map(range).collect_vec();
            (std::mem::replace(&mut sums.responses, vec![identity; ranges.len()]), ranges)
        }
        Op::Products(products) => {
            let bit = Range::new(0, 1);
            let range = Range::of_sum(products.terms.iter().map(|(weight, _)| (weight, &bit)));
            (vec![std::mem::replace(&mut products.response, identity)], vec![range])
        }
        Op::Input | Op::Pool(_) | Op::Add(_) | Op::Gate(_) | Op::Discrete(_) | Op::Argmax(_) => return,
    };
    let sums = Layer {
        name: format!("{}_sum", layer.name),
        kind: "sums".to_owned(),
        ty: ranges.iter().cloned().fold(Range::default(), Range::union).ty(),
        unit: Number::ONE,
        provenance: Provenance::Compiler,
        initial: vec![Int::ZERO; layer.len()],
        ranges,
        op,
        is_vector: layer.is_vector,
        shape: layer.shape.clone(),
        channels: layer.channels.clone(),
    };
    let inputs = (0..layer.len()).map(|index| Ref::now(sums_id, index)).collect();
    let term = Term { inputs, rescale: None, weights: vec![Int::ONE; responses.len()] };
    network.layers[id.0].op = Op::Add(Add { terms: vec![term], responses });
    network.layers.push(sums);
    let position = network.order.iter().position(|&other| other == id).expect("every layer is in the order");
    network.order.insert(position, sums_id);
}
