//! What is refused before any work is done.

use nngen_design::{Interface, Options, Part, Timing};
use nngen_spec::{Conv, Dense, Neuron, SignalId, Spec, Tlu};

use crate::Error;

/// An interface carries every input, whether or not it is read.
const MOST_SENT_BITS: usize = 5_000_000;

pub fn check_clock(spec: &Spec, options: &Options) -> Result<(), Error> {
    match spec.ids().find(|&id| spec.history(id) > 0) {
        Some(id) if options.timing == Timing::Combinational => {
            Err(Error::PastNeedsClock { signal: spec.signal(id).name.clone() })
        }
        _ => Ok(()),
    }
}

/// The cycles that it takes to send a sample, if the options go together.
pub fn check_options(spec: &Spec, options: &Options) -> Result<u32, Error> {
    let elements = spec.inputs().iter().map(|&id| spec.signal(id).len()).sum();
    let beats = if options.interface == Interface::Serial { elements as u32 } else { 1 };
    let is_plain = options.interface == Interface::Parallel;
    let may_fold = options.interval.is_some_and(|cycles| cycles > 1);
    let bits = |&id: &SignalId| spec.signal(id).len() * spec.port_type(id).map_or(0, |ty| ty.bits() as usize);
    let bits = spec.inputs().iter().map(bits).sum();
    match options.timing {
        _ if !is_plain && bits > MOST_SENT_BITS => Err(Error::SampleTooWide { bits, limit: MOST_SENT_BITS }),
        Timing::Combinational | Timing::Latency(_) if options.reloadable => Err(Error::TimingOfReloadable),
        Timing::Combinational if may_fold || !is_plain => Err(Error::NeedsClock),
        Timing::Latency(_) if may_fold => Err(Error::LatencyOfFolded),
        Timing::Latency(0 | 1) if !is_plain => Err(Error::LatencyOfInterface),
        _ if beats == 0 => Err(Error::NothingToSend),
        _ if options.interval.is_some_and(|cycles| cycles.max(1) < beats) => Err(Error::IntervalOfSerial { elements }),
        _ => check_clock(spec, options).map(|()| beats),
    }
}

/// Each weight takes a bit at the least. So a spec with far more than the part has bits is refused as it is, before the
/// memory for its layers is taken.
pub fn check_weights(spec: &Spec, part: Part) -> Result<(), Error> {
    let count = |id| match spec.signal(id).as_neuron() {
        Some(Neuron::Tlu(Tlu { sums, .. }) | Neuron::Dense(Dense { sums, .. })) => nonzero(&sums.weights),
        Some(Neuron::Conv(Conv { weights, .. })) => nonzero(weights),
        Some(Neuron::KobylarzBradley(cell)) => cell.terms.len(),
        Some(Neuron::Score(score)) => score.terms.len(),
        Some(
            Neuron::McCullochPitts(_) | Neuron::Discrete(_) | Neuron::Argmax(_) | Neuron::Pool(_) | Neuron::Add(_),
        )
        | None => 0,
    };
    let needed = spec.needed();
    let counts: Vec<_> = spec.ids().filter(|id| needed[id.0]).map(|id| (count(id), id)).collect();
    let (weights, bits) = (counts.iter().map(|(count, _)| count).sum(), part.target().bits());
    match counts.into_iter().max() {
        // Dead channels take nothing, hence the margin.
        Some((_, id)) if weights > 3 * bits / 2 => {
            Err(Error::TooManyWeights { weights, signal: spec.signal(id).name.clone(), bits })
        }
        _ => Ok(()),
    }
}

fn nonzero(rows: &[Vec<nngen_spec::Number>]) -> usize {
    rows.iter().flatten().filter(|weight| !weight.is_zero()).count()
}
