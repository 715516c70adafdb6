//! Building signals and references, and asking simple things of them.

use std::cmp::Ordering;

use itertools::Itertools;

use crate::layers::elements;
use crate::{Fires, Network, Neuron, Number, Ref, Signal, SignalId, Source, Type, Window, limits};

impl Network {
    pub fn push(&mut self, signal: Signal) -> SignalId {
        self.signals.push(signal);
        SignalId(self.signals.len() - 1)
    }

    pub fn signal(&self, id: SignalId) -> &Signal {
        &self.signals[id.0]
    }

    pub fn ids(&self) -> impl Iterator<Item = SignalId> + use<> {
        (0..self.signals.len()).map(SignalId)
    }

    /// The present value of every element of a signal.
    pub fn elements(&self, id: SignalId) -> Vec<Ref> {
        (0..self.signal(id).len()).map(|index| Ref::now(id, index)).collect()
    }

    /// A reference as a spec spells it, such as `!prev(x[3], 2)`.
    pub fn ref_name(&self, reference: Ref) -> String {
        self.spell(reference, 1, 1, true)
    }

    /// Spells `elements` elements at `ages` ages, starting from `first`.
    pub(crate) fn spell(&self, first: Ref, elements: usize, ages: usize, always_index: bool) -> String {
        let signal = self.signal(first.signal);
        let target = match elements {
            _ if elements == signal.len() && !always_index => signal.name.clone(),
            1 => signal.element_name(first.index),
            _ => format!("{}[{}..{}]", signal.name, first.index, first.index + elements),
        };
        let not = if first.inverted { "!" } else { "" };
        match (first.age, ages) {
            (0, 1) => format!("{not}{target}"),
            (1, 1) => format!("{not}prev({target})"),
            (age, 1) => format!("{not}prev({target}, {age})"),
            (age, _) => format!("{not}prev({target}, {age}..{})", age + ages),
        }
    }
}

#[allow(clippy::len_without_is_empty, reason = "a signal is never empty")]
impl Signal {
    /// An input with the default `initial`; a vector if it has a `count`.
    pub fn input(name: impl Into<String>, ty: Type, count: Option<usize>) -> Self {
        Self::shaped_input(name, ty, count.as_slice())
    }

    /// An input with the default `initial`; a single value if the shape is empty.
    pub fn shaped_input(name: impl Into<String>, ty: Type, shape: &[usize]) -> Self {
        Self::new(name.into(), shape, Source::Input { ty, columns: None })
    }

    /// A neuron with the default `initial`; a vector if it has several rows, or a shape.
    pub fn neuron(name: impl Into<String>, neuron: Neuron) -> Self {
        Self::new(name.into(), &neuron.shape(), Source::Neuron { neuron, decode: None })
    }

    fn new(name: String, shape: &[usize], source: Source) -> Self {
        let mut signal = Self { name, is_vector: false, inner_shape: Vec::new(), initial: Vec::new(), source };
        // One element past the limit is enough for the checks to refuse it.
        signal.initial = vec![signal.default_initial(); elements(shape.iter().copied()).min(limits::ELEMENTS + 1)];
        signal.with_shape(shape)
    }

    /// The same elements in a shape that has as many.
    pub fn with_shape(self, shape: &[usize]) -> Self {
        Self { is_vector: !shape.is_empty(), inner_shape: shape.iter().skip(1).copied().collect(), ..self }
    }

    /// The size of each axis; empty for a single value.
    pub fn shape(&self) -> Vec<usize> {
        let first = self.len() / elements(self.inner_shape.iter().copied()).max(1);
        self.is_vector.then_some(first).into_iter().chain(self.inner_shape.iter().copied()).collect()
    }

    pub(crate) fn default_initial(&self) -> Number {
        if self.declared_type() == Some(Type::Bipolar) { Number::NEG_ONE } else { Number::ZERO }
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.initial.len()
    }

    pub fn as_neuron(&self) -> Option<&Neuron> {
        match &self.source {
            Source::Input { .. } => None,
            Source::Neuron { neuron, .. } => Some(neuron),
        }
    }

    /// The type of one element, unless the signal has a finish without `output`.
    pub fn declared_type(&self) -> Option<Type> {
        match &self.source {
            Source::Input { ty, .. } => Some(*ty),
            Source::Neuron { neuron, .. } => match neuron {
                Neuron::Tlu(tlu) => Some(if tlu.bipolar { Type::Bipolar } else { Type::BIT }),
                Neuron::McCullochPitts(_) | Neuron::KobylarzBradley(_) | Neuron::Discrete(_) => Some(Type::BIT),
                Neuron::Argmax(inputs) => Some(Type::narrowest(&0.into(), &inputs.len().saturating_sub(1).into())),
                Neuron::Dense(_) | Neuron::Score(_) | Neuron::Conv(_) | Neuron::Pool(_) | Neuron::Add(_) => {
                    neuron.finish()?.output
                }
            },
        }
    }

    /// A type with the signal's shape, as a spec spells it: `i8[49,10,1]`.
    pub fn shaped_type(&self, element: impl std::fmt::Display) -> String {
        if self.is_vector { format!("{element}[{}]", self.shape().iter().join(",")) } else { element.to_string() }
    }

    /// `x[3]`, or `x` if it is not a vector: also the element's column in a table.
    pub fn element_name(&self, index: usize) -> String {
        if self.is_vector { format!("{}[{index}]", self.name) } else { self.name.clone() }
    }

    pub fn element_names(&self) -> impl Iterator<Item = String> {
        (0..self.len()).map(|index| self.element_name(index))
    }
}

impl Default for Window {
    fn default() -> Self {
        Self { length: 1, stride: 1 }
    }
}

impl Window {
    /// Whether a sample, counted from 0 since reset, ends a window.
    pub fn gives_result(self, sample: usize) -> bool {
        (sample + 1).checked_sub(self.length).is_some_and(|start| start.is_multiple_of(self.stride))
    }
}

impl Ref {
    pub fn now(signal: SignalId, index: usize) -> Self {
        Self { signal, index, age: 0, inverted: false }
    }
}

impl std::ops::Not for Ref {
    type Output = Self;
    fn not(self) -> Self {
        Self { inverted: !self.inverted, ..self }
    }
}

impl Fires {
    /// Whether a value that compares so with its threshold fires.
    pub fn accepts(self, ordering: Ordering) -> bool {
        match self {
            Self::AtLeast => ordering.is_ge(),
            Self::Above => ordering.is_gt(),
            Self::AtMost => ordering.is_le(),
            Self::Below => ordering.is_lt(),
            Self::Equal => ordering.is_eq(),
        }
    }
}
