//! Checks of names, lengths and limits, after which every index in the network can be followed.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::{Fault, Place};
use crate::layers::elements;
use crate::phrase::{counted, quoted};
use crate::{Column, ColumnSource, Decode, Dense, Encoding, Network, Neuron, Number, Signal, Source};
use crate::{Statistic, Sums, Tlu, Type, format_number, is_legal_name, legal_name, limits, number};

/// Returns how far back each signal is read.
pub(super) fn check(network: &Network) -> Result<Vec<usize>, Fault> {
    let mut names = FxHashSet::default();
    let mut history = vec![0; network.signals.len()];
    let (mut items, mut remembered, mut products) = (0, 0, 0usize);
    for signal in &network.signals {
        let fault = |place, message: String| Fault::new(signal, place, message);
        if !is_legal_name(&signal.name) {
            return Err(fault(Place::Name, format!("{} is not a legal name", quoted(&signal.name)))
                .help(format!("use letters, digits and `_`, as in {}", quoted(&legal_name(&signal.name)))));
        }
        if !names.insert(&signal.name) {
            return Err(fault(Place::Name, format!("the name {} is used twice", quoted(&signal.name)))
                .help("inputs and neurons share one namespace, so rename one"));
        }
        Shape(signal).check()?;
        items += size(signal);
        if items > limits::ITEMS {
            return Err(fault(Place::Name, limits::too_many_items()));
        }
        products = products.saturating_add(signal.as_neuron().map_or(0, Neuron::window_products));
        if products > limits::PRODUCTS {
            return Err(fault(Place::Name, limits::too_many_products()));
        }
        for reference in signal.as_neuron().into_iter().flat_map(Neuron::refs) {
            let Some(target) = network.signals.get(reference.signal.0).filter(|target| reference.index < target.len())
            else {
                return Err(fault(Place::Name, "it reads an element that does not exist".into()));
            };
            let age = &mut history[reference.signal.0];
            remembered += reference.age.saturating_sub(*age).min(limits::AGE) * target.len();
            *age = reference.age.max(*age);
            if *age > limits::AGE || remembered > limits::ITEMS {
                let (age, items) = (limits::AGE, limits::ITEMS);
                let message = format!("`prev` is past the limit of {age} samples, or of {items} remembered values");
                return Err(fault(Place::Ref(reference), message));
            }
        }
    }
    for (key, samples) in [("window", network.window.length), ("stride", network.window.stride)] {
        if !(1..=limits::AGE).contains(&samples) {
            let message = format!("`{key}` must be at least 1, and the limit is {} samples", limits::AGE);
            return Err(Fault::general(Place::Key(key), message));
        }
    }
    check_outputs(network)?;
    Ok(history)
}

/// The elements, references and weights of a signal.
fn size(signal: &Signal) -> usize {
    let Some(neuron) = signal.as_neuron() else { return signal.len() };
    let weights = match neuron {
        Neuron::Tlu(Tlu { sums, .. }) | Neuron::Dense(Dense { sums, .. }) => signal.len() * sums.inputs.len(),
        Neuron::Discrete(discrete) => signal.len() * discrete.inputs.len(),
        Neuron::Conv(conv) => conv.weights.iter().map(Vec::len).sum(),
        Neuron::Add(add) => add.operands.len() * add.channels(),
        Neuron::McCullochPitts(_)
        | Neuron::KobylarzBradley(_)
        | Neuron::Score(_)
        | Neuron::Argmax(_)
        | Neuron::Pool(_) => 0,
    };
    signal.len() + neuron.refs().count() + weights
}

fn check_outputs(network: &Network) -> Result<(), Fault> {
    if network.outputs.is_empty() {
        return Err(Fault::general(Place::Key("outputs"), "there are no outputs").help("list at least one neuron"));
    }
    let mut seen = FxHashSet::default();
    for (position, id) in network.outputs.iter().enumerate() {
        let fault = |message: String| Fault::general(Place::Entry("outputs", position), message);
        let signal = network.signals.get(id.0).ok_or_else(|| fault("an output does not exist".into()))?;
        if signal.as_neuron().is_none() {
            return Err(fault(format!("the output {} is an input", quoted(&signal.name)))
                .help("`outputs` lists neurons; a `dense` with a weight of 1 passes an input through"));
        }
        if !seen.insert(id) {
            return Err(fault(format!("the output {} is listed twice", quoted(&signal.name))).help("remove one"));
        }
    }
    Ok(())
}

/// The checks of one signal.
pub(super) struct Shape<'a>(pub &'a Signal);

impl Shape<'_> {
    pub fn fault(&self, place: Place, message: impl Into<String>) -> Fault {
        Fault::new(self.0, place, message)
    }

    fn check(&self) -> Result<(), Fault> {
        let signal = self.0;
        let shape = signal.shape();
        for shape in [&[signal.len()], &shape[..]] {
            limits::check_shape(shape).map_err(|message| self.fault(Place::Name, message))?;
        }
        if elements(shape.iter().copied()) != signal.len() || !signal.is_vector && !shape.is_empty() {
            let message = format!("the shape {shape:?} does not fit its {}", counted(signal.len(), "element"));
            return Err(self.fault(Place::Name, message));
        }
        if let Some(ty) = signal.declared_type() {
            ty.check_width().map_err(|message| self.fault(Place::Name, message))?;
            let mut changes = signal.initial.iter().enumerate().dedup_by(|a, b| a.1 == b.1);
            let misfit = changes.find(|(_, value)| !value.is_int() || !ty.contains(value.numerator()));
            if let Some((index, _)) = misfit {
                let message =
                    format!("the initial value {} does not fit `{ty}`", format_number(&signal.initial[index]));
                let values =
                    if ty == Type::Bipolar { "-1 or 1".into() } else { format!("{} to {}", ty.low(), ty.high()) };
                return Err(self.fault(Place::Entry("initial", index), message).help(format!("use {values}")));
            }
        }
        self.numbers("initial", &signal.initial)?;
        match &signal.source {
            Source::Input { ty, columns } => columns.as_deref().map_or(Ok(()), |columns| self.columns(*ty, columns)),
            Source::Neuron { neuron, decode } => {
                self.neuron(neuron)?;
                decode.as_ref().map_or(Ok(()), |decode| self.decode(decode))
            }
        }
    }

    fn neuron(&self, neuron: &Neuron) -> Result<(), Fault> {
        let (is_layer, needs_inputs) = match neuron {
            Neuron::Tlu(_) | Neuron::Dense(_) | Neuron::Discrete(_) | Neuron::Conv(_) | Neuron::Pool(_) => (true, true),
            Neuron::Add(_) => (true, false),
            Neuron::Argmax(_) => (false, true),
            Neuron::McCullochPitts(_) | Neuron::KobylarzBradley(_) | Neuron::Score(_) => (false, false),
        };
        if self.0.is_vector && !is_layer {
            return Err(self.fault(Place::Name, format!("a `{}` cannot be a vector", neuron.kind())));
        }
        if !self.0.inner_shape.is_empty() && self.0.shape() != neuron.shape() {
            return Err(self.fault(Place::Name, format!("it gives the shape {:?}", neuron.shape())));
        }
        if needs_inputs && neuron.refs().next().is_none() {
            return Err(self.fault(Place::Key("inputs"), "`inputs` is empty").help("list at least one signal"));
        }
        match neuron {
            Neuron::Tlu(tlu) => self.sums(&tlu.sums).and(self.number_a_row("threshold", &tlu.threshold)),
            Neuron::Dense(dense) => self.sums(&dense.sums).and_then(|()| self.finish(&dense.finish, self.0.len())),
            Neuron::Score(score) => {
                self.numbers("terms", score.terms.iter().map(|term| &term.weight)).and(self.finish(&score.finish, 1))
            }
            Neuron::Conv(conv) => self.conv(conv),
            Neuron::Pool(pool) => self.pool(pool),
            Neuron::Add(add) => self.add(add),
            Neuron::Discrete(discrete) => {
                self.matrix("shifts", &discrete.shifts, discrete.inputs.len())?;
                self.one_a_row("reference", discrete.reference.as_ref().map_or(self.0.len(), Vec::len))?;
                if matches!(discrete.statistic, Statistic::Moment { order } if order == 0 || order > limits::MOMENT_ORDER)
                {
                    let message = format!("`order` must be at least 1, and the limit is {}", limits::MOMENT_ORDER);
                    return Err(self.fault(Place::Key("order"), message));
                }
                self.number_a_row("threshold", &discrete.threshold)
            }
            Neuron::KobylarzBradley(cell) => {
                self.numbers("terms", cell.terms.iter().map(|term| &term.weight).chain([&cell.threshold]))
            }
            Neuron::McCullochPitts(cell) => self.numbers("threshold", [&cell.threshold]),
            Neuron::Argmax(_) => Ok(()),
        }
    }

    fn sums(&self, sums: &Sums) -> Result<(), Fault> {
        self.matrix("weights", &sums.weights, sums.inputs.len())?;
        self.numbers("weights", sums.weights.iter().flatten())?;
        self.number_a_row("bias", &sums.bias)
    }

    fn matrix<T>(&self, key: &'static str, rows: &[Vec<T>], inputs: usize) -> Result<(), Fault> {
        self.one_a_row(key, rows.len())?;
        let Some(row) = rows.iter().position(|row| row.len() != inputs) else { return Ok(()) };
        let (place, subject) = match self.0.is_vector {
            true => (Place::Entry(key, row), format!("row {} of `{key}`", row + 1)),
            false => (Place::Key(key), format!("`{key}`")),
        };
        let (has, needs) = (counted(rows[row].len(), "number"), counted(inputs, "value"));
        let help = match rows.len() == inputs {
            true => "a row holds one number for each input: is the matrix transposed?",
            false => "give one number for each input, counting every element of a vector",
        };
        Err(self
            .fault(place, format!("{subject} is the wrong length: it has {has}, but `inputs` gives {needs}"))
            .help(help))
    }

    fn number_a_row(&self, key: &'static str, numbers: &[Number]) -> Result<(), Fault> {
        self.number_each(key, numbers, self.0.len())
    }

    fn one_a_row(&self, key: &'static str, length: usize) -> Result<(), Fault> {
        self.length(key, length, self.0.len())
    }

    pub fn number_each(&self, key: &'static str, numbers: &[Number], count: usize) -> Result<(), Fault> {
        self.length(key, numbers.len(), count).and(self.numbers(key, numbers))
    }

    pub fn length(&self, key: &'static str, length: usize, wanted: usize) -> Result<(), Fault> {
        if length == wanted {
            return Ok(());
        }
        Err(self.fault(Place::Key(key), format!("`{key}` has a length of {length}, not {wanted}")))
    }

    pub fn numbers<'n>(&self, key: &'static str, numbers: impl IntoIterator<Item = &'n Number>) -> Result<(), Fault> {
        if numbers.into_iter().all(|number| number::bits(number) <= limits::NUMBER_BITS) {
            return Ok(());
        }
        Err(self.fault(Place::Key(key), format!("a number in `{key}` {}", number::NumberError::TooLong)))
    }

    fn columns(&self, ty: Type, columns: &[Column]) -> Result<(), Fault> {
        let fault = |message: String| Err(self.fault(Place::Host("columns"), message));
        if columns.len() != self.0.len() {
            return fault(format!(
                "{} cannot fill {}",
                counted(columns.len(), "column"),
                counted(self.0.len(), "element")
            ));
        }
        for (index, column) in columns.iter().enumerate() {
            if column.source == ColumnSource::Number(0) {
                return fault("columns are counted from 1".into());
            }
            match &column.encoding {
                // Many columns share one long list, which is checked once.
                Encoding::Steps { .. } if index > 0 && column.encoding == columns[index - 1].encoding => {}
                Encoding::Steps { first, thresholds }
                    if !thresholds.is_sorted() || *first < ty.low() || first + thresholds.len() > ty.high() =>
                {
                    return fault(format!("`steps` must not fall, and must count from `first` within `{ty}`"));
                }
                Encoding::Scaled { clamp: Some((low, high)), .. }
                    if low > high || *low < ty.low() || *high > ty.high() =>
                {
                    return fault(format!("`clamp` must be a rising range within `{ty}`"));
                }
                Encoding::AtLeast(_) | Encoding::Is(_) if !ty.contains(&1.into()) => {
                    return fault(format!("`threshold` and `categories` give a 1, which does not fit `{ty}`"));
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn decode(&self, decode: &Decode) -> Result<(), Fault> {
        let message = match decode {
            Decode::Scaled { scale, offset } if scale.len() != self.0.len() || offset.len() != self.0.len() => {
                "`scale` and `offset` need one number an element"
            }
            Decode::Classes { .. } if self.0.len() != 1 => "`classes` needs a single value; use `one_of` for a vector",
            Decode::OneOf { classes, .. } if classes.len() != self.0.len() => "`one_of` needs one class an element",
            _ => return Ok(()),
        };
        Err(self.fault(Place::Host("decode"), message))
    }
}
