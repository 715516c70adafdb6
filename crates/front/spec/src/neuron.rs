//! What every kind of neuron can be asked.

use itertools::Either;

use crate::layers::elements;
use crate::{Add, Conv, Dense, Discrete, Finish, KobylarzBradley, Neuron, Pool, Ref, Score, Tlu};

impl Neuron {
    /// Everything that it reads, repeats included. Overlapping windows do not repeat their inputs.
    pub fn refs(&self) -> impl Iterator<Item = Ref> {
        let lists: [&[Ref]; 2] = match self {
            Self::Tlu(Tlu { sums, .. }) | Self::Dense(Dense { sums, .. }) => [&sums.inputs, &[]],
            Self::Discrete(Discrete { inputs, .. }) | Self::Argmax(inputs) => [inputs, &[]],
            Self::Conv(Conv { windows, .. }) | Self::Pool(Pool { windows, .. }) => [&windows.inputs, &[]],
            Self::McCullochPitts(cell) => [&cell.excitatory, &cell.inhibitory],
            Self::KobylarzBradley(KobylarzBradley { terms, .. }) | Self::Score(Score { terms, .. }) => {
                return Either::Left(Either::Left(terms.iter().flat_map(|term| &term.bits).copied()));
            }
            Self::Add(add) => {
                return Either::Left(Either::Right(add.operands.iter().flat_map(|operand| &operand.inputs).copied()));
            }
        };
        Either::Right(lists[0].iter().chain(lists[1]).copied())
    }

    /// Replaces everything that it reads.
    pub fn map_refs(&mut self, mut map: impl FnMut(Ref) -> Ref) {
        let lists = match self {
            Self::Tlu(Tlu { sums, .. }) | Self::Dense(Dense { sums, .. }) => vec![&mut sums.inputs],
            Self::Discrete(Discrete { inputs, .. }) | Self::Argmax(inputs) => vec![inputs],
            Self::Conv(Conv { windows, .. }) | Self::Pool(Pool { windows, .. }) => vec![&mut windows.inputs],
            Self::McCullochPitts(cell) => vec![&mut cell.excitatory, &mut cell.inhibitory],
            Self::KobylarzBradley(KobylarzBradley { terms, .. }) | Self::Score(Score { terms, .. }) => {
                terms.iter_mut().map(|term| &mut term.bits).collect()
            }
            Self::Add(add) => add.operands.iter_mut().map(|operand| &mut operand.inputs).collect(),
        };
        lists.into_iter().flatten().for_each(|reference| *reference = map(*reference));
    }

    /// The number of values that it gives.
    pub fn rows(&self) -> usize {
        elements(self.shape())
    }

    /// The shape of its values; empty for a single one.
    pub fn shape(&self) -> Vec<usize> {
        let layer = |rows: usize| Vec::from_iter((rows != 1).then_some(rows));
        match self {
            Self::Tlu(Tlu { sums, .. }) | Self::Dense(Dense { sums, .. }) => layer(sums.weights.len()),
            Self::Discrete(discrete) => layer(discrete.shifts.len()),
            Self::McCullochPitts(_) | Self::KobylarzBradley(_) | Self::Score(_) | Self::Argmax(_) => Vec::new(),
            Self::Conv(conv) => conv.windows.output_shape(conv.filters()),
            Self::Pool(pool) => pool.windows.output_shape(pool.windows.channels),
            Self::Add(add) => add.shape.clone(),
        }
    }

    /// What follows its sums, unless it gives bits or an index.
    pub fn finish(&self) -> Option<&Finish> {
        match self {
            Self::Dense(Dense { finish, .. })
            | Self::Score(Score { finish, .. })
            | Self::Conv(Conv { finish, .. })
            | Self::Pool(Pool { finish, .. })
            | Self::Add(Add { finish, .. }) => Some(finish),
            Self::Tlu(_) | Self::McCullochPitts(_) | Self::KobylarzBradley(_) | Self::Discrete(_) | Self::Argmax(_) => {
                None
            }
        }
    }

    pub fn finish_mut(&mut self) -> Option<&mut Finish> {
        match self {
            Self::Dense(Dense { finish, .. })
            | Self::Score(Score { finish, .. })
            | Self::Conv(Conv { finish, .. })
            | Self::Pool(Pool { finish, .. })
            | Self::Add(Add { finish, .. }) => Some(finish),
            Self::Tlu(_) | Self::McCullochPitts(_) | Self::KobylarzBradley(_) | Self::Discrete(_) | Self::Argmax(_) => {
                None
            }
        }
    }

    /// The taps of all its windows over every channel that they read: the work of one sample. Other kinds have none.
    pub fn window_products(&self) -> usize {
        match self {
            Self::Conv(conv) => elements([self.rows(), conv.weights.first().map_or(0, Vec::len)]),
            Self::Pool(pool) => elements([self.rows(), pool.windows.area()]),
            Self::Tlu(_)
            | Self::McCullochPitts(_)
            | Self::KobylarzBradley(_)
            | Self::Discrete(_)
            | Self::Dense(_)
            | Self::Argmax(_)
            | Self::Score(_)
            | Self::Add(_) => 0,
        }
    }
}
