//! A spec made ready to run in one type of word.

use nngen_spec::{Neuron, SignalId, Spec};

use crate::form::{Form, numerator_over};
use crate::layout::Layout;
use crate::neurons::{Unit, unit};
use crate::schedule::{Schedule, by_form};
use crate::word::Word;

pub struct Program<W> {
    pub layout: Layout,
    pub schedule: Schedule,
    /// By signal, then by index. An input has none.
    pub units: Vec<Vec<Box<dyn Unit<W>>>>,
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

impl<W: Word> Program<W> {
    /// `None` if any value on the way might not fit `W`.
    pub fn new(spec: &Spec) -> Option<Self> {
        let mut layout = Layout::new(spec);
        for (id, elements) in spec.ids().zip(&mut layout.elements) {
            let signal = spec.signal(id);
            // The rest are bits, or take their form from their inputs below.
            let ty = match signal.as_neuron() {
                Some(Neuron::Argmax(_)) => spec.port_type(id),
                _ => signal.declared_type(),
            };
            if let Some(ty) = ty {
                let form = Form::of(ty).within::<W>()?;
                elements.iter_mut().for_each(|element| element.form = form.clone());
            }
        }

        let mut units: Vec<Vec<_>> = spec.signals.iter().map(|_| Vec::new()).collect();
        for id in by_form(spec) {
            for index in 0..spec.signal(id).len() {
                let unit = unit(spec, id, index, &layout)?;
                if let Some(form) = unit.open_form() {
                    layout.elements[id.0][index].form = form.clone();
                }
                units[id.0].push(unit);
            }
        }

        let elements = |id: &SignalId| &layout.elements[id.0];
        let mut inputs = Vec::new();
        for id in spec.inputs() {
            let ty = spec.port_type(*id).expect("an input has a type");
            let (least, greatest) = (W::fit(&ty.low())?, W::fit(&ty.high())?);
            let input = |offset| Input { offset, least: least.clone(), greatest: greatest.clone() };
            inputs.extend(elements(id).iter().map(|element| input(element.offset)));
        }
        let outputs = spec.outputs.iter().flat_map(elements).map(|element| element.offset).collect();

        let mut pasts = Vec::new();
        let initials = spec.signals.iter().flat_map(|signal| &signal.initial);
        for (element, initial) in layout.elements.iter().flatten().zip(initials) {
            if element.history > 0 {
                let initial = W::fit(&numerator_over(&element.form.denominator, initial))?;
                pasts.push(Past { start: element.offset - element.history, length: element.history, initial });
            }
        }
        Some(Self { layout, schedule: Schedule::new(spec), units, inputs, outputs, pasts })
    }
}
