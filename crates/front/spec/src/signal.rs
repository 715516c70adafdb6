//! Building signals and references, and asking simple things of them.

use std::cmp::Ordering;

use itertools::Either;

use crate::{Dense, Discrete, Fires, Network, Neuron, Number, Ref, Signal, SignalId, Source, Tlu, Type};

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
        crate::write::spell(self, reference, 1, 1, true)
    }
}

#[allow(clippy::len_without_is_empty, reason = "a signal is never empty")]
impl Signal {
    /// An input with the default `initial`; a vector if it has a `count`.
    pub fn input(name: impl Into<String>, ty: Type, count: Option<usize>) -> Self {
        Self::new(name.into(), count.is_some(), count.unwrap_or(1), Source::Input { ty, columns: None })
    }

    /// A neuron with the default `initial`; a vector if it has several rows.
    pub fn neuron(name: impl Into<String>, neuron: Neuron) -> Self {
        let rows = neuron.rows();
        Self::new(name.into(), rows != 1, rows, Source::Neuron { neuron, decode: None })
    }

    fn new(name: String, is_vector: bool, len: usize, source: Source) -> Self {
        let mut signal = Self { name, is_vector, initial: Vec::new(), source };
        signal.initial = vec![signal.default_initial(); len];
        signal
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

    /// The type of one element, unless the signal is a `dense` without `output`.
    pub fn declared_type(&self) -> Option<Type> {
        match &self.source {
            Source::Input { ty, .. } => Some(*ty),
            Source::Neuron { neuron, .. } => match neuron {
                Neuron::Tlu(tlu) if tlu.bipolar => Some(Type::Bipolar),
                Neuron::Dense(dense) => dense.output,
                Neuron::Argmax(inputs) => Some(Type::narrowest(&0.into(), &inputs.len().saturating_sub(1).into())),
                _ => Some(Type::BIT),
            },
        }
    }

    /// `x[3]`, or `x` if it is not a vector: also the element's column in a table.
    pub fn element_name(&self, index: usize) -> String {
        if self.is_vector { format!("{}[{index}]", self.name) } else { self.name.clone() }
    }

    pub fn element_names(&self) -> impl Iterator<Item = String> {
        (0..self.len()).map(|index| self.element_name(index))
    }
}

impl Neuron {
    /// Everything that it reads, repeats included.
    pub fn refs(&self) -> impl Iterator<Item = Ref> {
        let (first, second): (&[Ref], &[Ref]) = match self {
            Self::Tlu(tlu) => (&tlu.sums.inputs, &[]),
            Self::Dense(dense) => (&dense.sums.inputs, &[]),
            Self::Discrete(discrete) => (&discrete.inputs, &[]),
            Self::Argmax(inputs) => (inputs, &[]),
            Self::McCullochPitts(cell) => (&cell.excitatory, &cell.inhibitory),
            Self::KobylarzBradley(cell) => return Either::Left(cell.terms.iter().flat_map(|term| &term.bits).copied()),
        };
        Either::Right(first.iter().chain(second).copied())
    }

    /// Replaces everything that it reads.
    pub fn map_refs(&mut self, mut map: impl FnMut(Ref) -> Ref) {
        let lists = match self {
            Self::Tlu(Tlu { sums, .. }) | Self::Dense(Dense { sums, .. }) => vec![&mut sums.inputs],
            Self::Discrete(Discrete { inputs, .. }) | Self::Argmax(inputs) => vec![inputs],
            Self::McCullochPitts(cell) => vec![&mut cell.excitatory, &mut cell.inhibitory],
            Self::KobylarzBradley(cell) => cell.terms.iter_mut().map(|term| &mut term.bits).collect(),
        };
        lists.into_iter().flatten().for_each(|reference| *reference = map(*reference));
    }

    /// The number of values that it gives.
    pub fn rows(&self) -> usize {
        match self {
            Self::Tlu(tlu) => tlu.sums.weights.len(),
            Self::Dense(dense) => dense.sums.weights.len(),
            Self::Discrete(discrete) => discrete.shifts.len(),
            _ => 1,
        }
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
