//! The layers whose values can be gathered on one wire, for a waveform and for `verify`.

use itertools::Itertools;
use nngen_graph::{Graph, Value};
use nngen_rtl::{Expr, Type};
use nngen_spec::SignalId;

use crate::circuit::Circuit;
use crate::word::Word;

/// Each hidden layer whose every element is a wire as it stands, a choice of two values by a bit, or a constant.
pub fn layers(graph: &Graph, circuit: &Circuit) -> Vec<(SignalId, Expr)> {
    let present = graph.values.iter().filter(|value| value.element.age == 0).chunk_by(|value| value.element.signal);
    let layer = |(id, values): (SignalId, Vec<&Value>)| {
        let signal = graph.signal(id);
        let is_hidden = values.len() == signal.len && graph.outputs.iter().all(|(output, _)| *output != id);
        let elements = values.into_iter().map(|value| element(circuit, value, signal.ty));
        is_hidden.then(|| Some((id, Expr::concat(elements.collect::<Option<Vec<_>>>()?))))?
    };
    present.into_iter().map(|(id, values)| (id, values.collect())).filter_map(layer).collect()
}

fn element(circuit: &Circuit, value: &Value, ty: nngen_spec::Type) -> Option<Expr> {
    let bits = Type::from(ty.bits() as usize);
    let constant = |number: nngen_spec::Number| {
        let whole = Some(number.floor()).filter(|whole| number.is_int() && ty.contains(whole))?;
        Some(if ty == nngen_spec::Type::Bipolar { Expr::truth(whole.is_one()) } else { Expr::constant(whole, bits) })
    };
    let [(node, weight)] = &value.terms[..] else {
        return constant(value.offset.clone()).filter(|_| value.terms.is_empty());
    };
    let (word, factor): (&Word, _) = (&circuit.words[node.index()], &value.gain * weight);
    if !word.wire.is_some_and(|id| circuit.is_live(id)) {
        return None;
    }
    if word.is_bit() {
        return Some(word.expr().select(constant(factor + &value.offset)?, constant(value.offset.clone())?));
    }
    (factor.is_one() && value.offset.is_zero()).then(|| word.to(bits))
}
