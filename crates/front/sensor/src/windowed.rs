//! Makes a spec that reads a whole window at once read one sample at a time.

use nngen_spec::{Column, ColumnSource, Encoding, Names, Network, Ref, Signal, SignalId, Source, Spec, Window};

use crate::{Error, Layout};

/// The spec's one input becomes a port for each channel, whose past it reads through `prev`. With `sources`, the ports
/// are named after those columns; without, they are one vector.
pub fn windowed(spec: Spec, window: Window, sources: Option<&[ColumnSource]>) -> Result<Spec, Error> {
    let &[id] = spec.inputs() else { return Err(Error::SeveralInputs(spec.inputs().len())) };
    if spec.has_state() {
        return Err(Error::HasState);
    }
    let layout = Layout::new(&spec.signal(id).shape(), window.length)?;
    let mut old = spec.into_network();
    let input = old.signals.remove(id.0);
    let mut names = Names::default();
    old.signals.iter().for_each(|neuron| _ = names.take(&neuron.name));

    let mut network = Network { signals: ports(&input, &layout, sources, &mut names)?, window, ..old };
    let channels: Vec<Ref> = network.ids().flat_map(|id| network.elements(id)).collect();
    let ports = network.signals.len();
    let moved = |neuron: SignalId| SignalId(neuron.0 + ports - 1);
    let redirect = |read: Ref| {
        let (age, channel) = layout.place(read.index);
        if read.signal == id {
            Ref { age, inverted: read.inverted, ..channels[channel] }
        } else {
            Ref { signal: moved(read.signal), ..read }
        }
    };
    for mut signal in old.signals {
        if let Source::Neuron { neuron, .. } = &mut signal.source {
            neuron.map_refs(redirect);
        }
        network.push(signal);
    }
    network.outputs.iter_mut().for_each(|output| *output = moved(*output));
    Ok(Spec::new(network)?)
}

fn ports(
    input: &Signal,
    layout: &Layout,
    sources: Option<&[ColumnSource]>,
    names: &mut Names,
) -> Result<Vec<Signal>, Error> {
    let Source::Input { ty, columns } = &input.source else { unreachable!("it is the input") };
    let mut readings = vec![None; layout.channels()];
    for element in layout.elements() {
        let own = columns.as_ref().map(|columns| columns[element].clone());
        let source = ColumnSource::Number(1);
        let reading = Column { source: source.clone(), ..own.unwrap_or_else(|| Column::new(source, Encoding::Plain)) };
        if *readings[layout.place(element).1].get_or_insert_with(|| reading.clone()) != reading {
            return Err(Error::Uneven);
        }
    }
    let mut readings = readings.into_iter().flatten();
    let mut record = |mut port: Signal, source: Option<&ColumnSource>| {
        let own = port
            .element_names()
            .map(|name| Column::new(ColumnSource::named(name), Encoding::Plain))
            .collect::<Vec<_>>();
        let column =
            |(own, reading): (&Column, Column)| Column { source: source.unwrap_or(&own.source).clone(), ..reading };
        let columns: Vec<Column> = own.iter().zip(readings.by_ref()).map(column).collect();
        port.source = Source::Input { ty: *ty, columns: Some(columns).filter(|columns| *columns != own) };
        port
    };
    let stem = |source: &ColumnSource| match source {
        ColumnSource::Name { name, .. } => name.clone(),
        ColumnSource::Number(number) => format!("column{number}"),
    };
    match sources {
        None => Ok(vec![record(Signal::input(names.fresh(&input.name), *ty, Some(layout.channels())), None)]),
        Some(sources) if sources.len() == layout.channels() => Ok(sources
            .iter()
            .map(|source| record(Signal::input(names.fresh(&stem(source)), *ty, None), Some(source)))
            .collect()),
        Some(sources) => Err(Error::Channels { channels: layout.channels(), columns: sources.len() }),
    }
}
