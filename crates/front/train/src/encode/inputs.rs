//! A spec's inputs, and the values that its neurons can read.

use itertools::Itertools;
use nngen_spec::{Column as Recorded, Encoding, Names, Network, Ref, Rounding, Signal, SignalId, Source, Type};

use super::drafts::{self, Draft, MOST_FEATURES, Style, join_vectors};
use super::feature::Feature;
use super::front;
use crate::Error;
use crate::data::Data;
use crate::start::{Start, columns_of};

pub struct Inputs {
    /// The inputs, and the neurons that prepare a sensor's counts.
    pub network: Network,
    /// One for each element of the inputs.
    pub ports: Vec<Feature>,
    /// The values of one sample that the neurons are trained on, and where the network has each.
    pub features: Vec<Feature>,
    places: Vec<Ref>,
    /// Whether rows that differ may give the same features.
    pub is_lossy: bool,
    /// Whether every input saturates.
    clamp: bool,
}

impl Inputs {
    /// The inputs of `from` come first and stay as they are. New categories and thresholds are further inputs.
    pub fn choose(
        data: &Data,
        style: Style,
        clamp: bool,
        from: Option<&Start>,
        names: &mut Names,
    ) -> Result<Self, Error> {
        let (network, (ports, features, places)) =
            (Network { window: data.window, ..Network::default() }, Default::default());
        let mut inputs = Self { network, ports, features, places, is_lossy: false, clamp };
        let mut known = vec![Vec::new(); data.inputs.len()];
        for signal in from.iter().flat_map(|start| start.inputs()) {
            let place = |recorded: Recorded| {
                let place = data.inputs.iter().position(|column| column.source == recorded.source);
                (place.expect("every input of the spec was read"), recorded)
            };
            let elements = columns_of(signal).into_iter().map(place).collect_vec();
            elements.iter().for_each(|(column, recorded)| known[*column].push(recorded.clone()));
            inputs.push_port(data, signal.clone(), Type::BIT, elements, &|_| true)?;
        }

        let (drafts, is_lossy) = drafts::choose(data, style, clamp, &known)?;
        inputs.is_lossy = is_lossy;
        // A sensor's port takes its counts, and whatever else is made of them is made in the circuit.
        let sensor = |draft: &Draft| data.inputs[draft.elements[0].0].sensor.as_ref();
        let is_port = |draft: &Draft| sensor(draft).is_none_or(|sensor| draft.elements[0].1 == sensor.encoding());
        let (mut ports, prepared): (Vec<_>, Vec<_>) = drafts.into_iter().partition(is_port);
        let mut is_feature = vec![false; data.inputs.len()];
        ports.iter().for_each(|draft| is_feature[draft.elements[0].0] = true);
        for (place, column) in data.inputs.iter().enumerate().filter(|(place, _)| !is_feature[*place]) {
            ports.extend(column.sensor.iter().map(|sensor| Draft::one(data, place, sensor.ty, sensor.encoding())));
        }
        ports.sort_by_key(|draft| draft.elements[0].0);

        let mut port_of = vec![None; data.inputs.len()];
        for draft in join_vectors(data, ports) {
            let signal =
                Signal::input(names.fresh(&draft.stem), draft.ty, draft.is_vector.then_some(draft.elements.len()));
            let id = SignalId(inputs.network.signals.len());
            let record = |(index, (column, encoding)): (usize, (usize, Encoding))| {
                port_of[column] = Some(Ref::now(id, index));
                let takes_others = known[column].iter().any(|recorded| recorded.takes_others);
                (column, Recorded { takes_others, ..Recorded::new(data.inputs[column].source.clone(), encoding) })
            };
            let elements = draft.elements.into_iter().enumerate().map(record).collect();
            inputs.push_port(data, signal, draft.ty, elements, &|column| is_feature[column])?;
        }
        for draft in &prepared {
            let (sensor, port) = sensor(draft).zip(port_of[draft.elements[0].0]).expect("each sensor has its port");
            let id = inputs.network.push(front::signal(draft, sensor, port, names));
            for (index, (column, encoding)) in draft.elements.iter().enumerate() {
                inputs.push_feature(data, Feature::new(data, *column, draft.ty, encoding)?, Ref::now(id, index))?;
            }
        }
        Ok(inputs)
    }

    /// Every feature of the newest sample, then every feature of the one before, and so on through the window.
    pub fn references(&self) -> Vec<Ref> {
        let ages = 0..self.network.window.length;
        ages.cartesian_product(&self.places).map(|(age, place)| Ref { age, ..*place }).collect()
    }

    /// Adds an input, given the place of each element's column and how it is read.
    fn push_port(
        &mut self,
        data: &Data,
        mut signal: Signal,
        ty: Type,
        mut elements: Vec<(usize, Recorded)>,
        is_feature: &dyn Fn(usize) -> bool,
    ) -> Result<(), Error> {
        let id = SignalId(self.network.signals.len());
        for (index, (column, recorded)) in elements.iter_mut().enumerate() {
            recorded.missing = recorded.missing.take().or_else(|| data.inputs[*column].fill.clone());
            if self.clamp {
                saturate(recorded, ty);
            }
            let port = Feature::new(data, *column, ty, &recorded.encoding)?;
            if is_feature(*column) {
                self.push_feature(data, port.clone(), Ref::now(id, index))?;
            }
            self.ports.push(port);
        }
        let is_repeated = elements.iter().any(|(column, _)| data.inputs[*column].is_repeated);
        let recorded = elements.into_iter().map(|(_, recorded)| recorded).collect_vec();
        if is_repeated || recorded != columns_of(&signal) {
            signal.source = Source::Input { ty, columns: Some(recorded) };
        }
        self.network.push(signal);
        Ok(())
    }

    fn push_feature(&mut self, data: &Data, feature: Feature, place: Ref) -> Result<(), Error> {
        self.features.push(feature);
        self.places.push(place);
        if self.features.len() * data.window.length > MOST_FEATURES {
            let options = if data.window.length > 1 { "--ignore, --bits and --window" } else { "--ignore and --bits" };
            return Err(
                data.error(format!("the columns are past the limit of {MOST_FEATURES} input values; see {options}"))
            );
        }
        Ok(())
    }
}

/// Makes an element take any number, or any category.
fn saturate(recorded: &mut Recorded, ty: Type) {
    let whole_type = Some((ty.low(), ty.high()));
    match &mut recorded.encoding {
        Encoding::Plain => {
            recorded.encoding =
                Encoding::Scaled { scale: 1.into(), offset: 0.into(), rounding: Rounding::HalfUp, clamp: whole_type }
        }
        Encoding::Scaled { clamp, .. } => *clamp = clamp.take().or(whole_type),
        Encoding::Is(_) => recorded.takes_others = true,
        Encoding::AtLeast(_) | Encoding::Steps { .. } => {}
    }
}
