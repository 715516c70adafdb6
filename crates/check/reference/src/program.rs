//! A spec made ready to run, with values kept in the word `W` and computed in `V`.

use nngen_spec::{SignalId, Spec};

use crate::form::{Form, numerator_over};
use crate::layers::{Layer, layer};
use crate::layout::Layout;
use crate::schedule::{Schedule, by_form};
use crate::word::{Holds, Word};

pub struct Program<W, V> {
    pub layout: Layout,
    pub schedule: Schedule,
    /// By signal. An input has none.
    pub layers: Vec<Option<Box<dyn Layer<W, V>>>>,
    pub inputs: Vec<Input<W>>,
    /// The offset of each element of the outputs.
    pub outputs: Vec<usize>,
    pub pasts: Vec<Past<W>>,
}

/// One element of an input.
pub struct Input<W> {
    pub offset: usize,
    pub least: W,
    pub greatest: W,
}

/// An element that `prev` reads.
pub struct Past<W> {
    /// Where its stretch of the store begins.
    pub start: usize,
    pub length: usize,
    pub initial: W,
}

impl<W: Word, V: Holds<W>> Program<W, V> {
    /// `None` if any value on the way might not fit its word.
    pub fn new(spec: &Spec) -> Option<Self> {
        let mut layout = Layout::new(spec);
        for (signal, stretches) in spec.signals.iter().zip(&mut layout.signals) {
            // The rest take their forms from their inputs below.
            if let Some(ty) = signal.declared_type() {
                stretches.forms = vec![Form::of(ty).within::<W>()?];
            }
        }

        let mut layers: Vec<_> = spec.signals.iter().map(|_| None).collect();
        for id in by_form(spec) {
            let layer = layer(spec, id, &layout)?;
            if let Some(forms) = layer.open_forms() {
                layout.signals[id.0].forms = forms.into_iter().map(Form::within::<W>).collect::<Option<_>>()?;
            }
            layers[id.0] = Some(layer);
        }

        let offsets = |id: &SignalId| spec.elements(*id).into_iter().map(|element| layout.offset(&element));
        let mut inputs = Vec::new();
        for id in spec.inputs() {
            let ty = spec.port_type(*id).expect("an input has a type");
            let (least, greatest) = (W::fit(&ty.low())?, W::fit(&ty.high())?);
            inputs.extend(offsets(id).map(|offset| Input { offset, least: least.clone(), greatest: greatest.clone() }));
        }
        let outputs = spec.outputs.iter().flat_map(offsets).collect();

        let mut pasts = Vec::new();
        for (signal, stretches) in spec.signals.iter().zip(&layout.signals).filter(|(_, each)| each.history > 0) {
            for (index, initial) in signal.initial.iter().enumerate() {
                let initial = W::fit(&numerator_over(&stretches.form(index).denominator, initial))?;
                let length = stretches.history;
                pasts.push(Past { start: stretches.offset(index) - length, length, initial });
            }
        }
        Some(Self { layout, schedule: Schedule::new(spec), layers, inputs, outputs, pasts })
    }
}
