//! The values that inputs can take, and random and extreme choices among them.

use fastrand::Rng;
use nngen_spec::{Dense, Int, Neuron, Number, Ref, Spec, Tlu, Type};

const DEEPEST_TRIAL: usize = 48;

/// A trial is `depth` rows laid end to end and played from a reset; the last row is the one that counts.
pub struct Domain {
    /// Each input element's type.
    types: Vec<Type>,
    /// Where each input starts in a row.
    starts: Vec<Option<usize>>,
    pub depth: usize,
}

impl Domain {
    pub fn new(spec: &Spec) -> Self {
        let (mut types, mut starts) = (Vec::new(), vec![None; spec.signals.len()]);
        for &id in spec.inputs() {
            starts[id.0] = Some(types.len());
            types.extend(spec.port_type(id).into_iter().cycle().take(spec.signal(id).len()));
        }
        let past: usize = spec.ids().map(|id| spec.history(id)).sum();
        // A loop may need several samples to build up a value.
        let remembers_neurons = spec.order().iter().any(|&id| spec.history(id) > 0);
        Self { types, starts, depth: (1 + past + if remembers_neurons { 6 } else { 0 }).min(DEEPEST_TRIAL) }
    }

    pub fn trial_len(&self) -> usize {
        self.depth * self.types.len()
    }

    pub fn type_at(&self, position: usize) -> Type {
        self.types[position % self.types.len()]
    }

    /// Where a trial holds what this reference reads, if that is an input.
    pub fn position(&self, reference: Ref) -> Option<usize> {
        let row = (self.depth - 1).checked_sub(reference.age)?;
        Some(row * self.types.len() + self.starts[reference.signal.0]? + reference.index)
    }

    pub fn rows(&self, trial: &[Int]) -> impl Iterator<Item = Vec<Int>> {
        let width = self.types.len();
        (0..self.depth).map(move |row| trial[row * width..][..width].to_vec())
    }

    /// Rows in runs that lean low, lean high or are even, since even rows alone keep every wide sum near its middle.
    pub fn random_rows(&self, count: usize, rng: &mut Rng) -> impl Iterator<Item = Vec<Int>> {
        let mut style = Style::random(rng);
        (0..count).map(move |_| {
            if rng.u8(..12) == 0 {
                style = Style::random(rng);
            }
            self.types.iter().map(|&ty| style.value(ty, rng)).collect()
        })
    }

    pub fn random_trial(&self, rng: &mut Rng) -> Vec<Int> {
        self.random_rows(self.depth, rng).flatten().collect()
    }

    /// Every input at its least, greatest and zero; then trials that push each neuron on the inputs to either end.
    pub fn extremes(&self, spec: &Spec, most: usize, rng: &mut Rng) -> Vec<Vec<Int>> {
        let fill = |value: fn(Type) -> Int| (0..self.trial_len()).map(|at| value(self.type_at(at))).collect::<Vec<_>>();
        let zero = |ty: Type| if ty == Type::Bipolar { ty.low() } else { Int::ZERO };
        let mut trials = vec![fill(Type::low), fill(Type::high), fill(zero)];
        let mut pushes: Vec<_> = spec.order().iter().flat_map(|&id| pushes(spec.signal(id).as_neuron())).collect();
        pushes.retain(|push| push.iter().any(|&(reference, _)| self.position(reference).is_some()));
        rng.shuffle(&mut pushes);
        for (push, upward) in pushes.iter().flat_map(|push| [(push, true), (push, false)]).take(most) {
            let mut trial = self.random_trial(rng);
            for &(reference, high) in push {
                if let Some(at) = self.position(reference) {
                    let ty = self.type_at(at);
                    trial[at] = if (high == upward) != reference.inverted { ty.high() } else { ty.low() };
                }
            }
            trials.push(trial);
        }
        trials
    }
}

/// For each sum or product of a neuron, what it reads and whether that must be high for it to be greatest.
fn pushes(neuron: Option<&Neuron>) -> Vec<Vec<(Ref, bool)>> {
    let all = |refs: &[Ref], high: bool| refs.iter().map(|&reference| (reference, high)).collect::<Vec<_>>();
    match neuron {
        Some(Neuron::Tlu(Tlu { sums, .. }) | Neuron::Dense(Dense { sums, .. })) => {
            let signs = |row: &Vec<Number>| sums.inputs.iter().zip(row).map(|(&x, w)| (x, *w > Number::ZERO)).collect();
            sums.weights.iter().map(signs).collect()
        }
        Some(Neuron::McCullochPitts(cell)) => {
            vec![[all(&cell.excitatory, true), all(&cell.inhibitory, false)].concat()]
        }
        Some(Neuron::KobylarzBradley(cell)) => cell.terms.iter().map(|term| all(&term.bits, true)).collect(),
        Some(Neuron::Score(score)) => score.terms.iter().map(|term| all(&term.bits, true)).collect(),
        Some(Neuron::Conv(conv)) => {
            let first = conv.windows.count() / 2 * conv.filters();
            let signs = |element| conv.sum(element).terms.into_iter().map(|(x, w)| (x, w > Number::ZERO)).collect();
            (first..first + conv.filters()).map(signs).collect()
        }
        Some(Neuron::Discrete(_) | Neuron::Argmax(_) | Neuron::Pool(_) | Neuron::Add(_)) | None => Vec::new(),
    }
}

#[derive(Clone, Copy)]
enum Style {
    Even,
    /// Each value is at the high end with this chance, and else at the low end.
    Ends(f32),
    /// Each value is drawn evenly with this chance, and else zero.
    Sparse(f32),
    /// Magnitudes of at most this many bits, so that wide inputs also meet thresholds near zero.
    Small(u32),
}

impl Style {
    fn random(rng: &mut Rng) -> Self {
        match rng.u8(..8) {
            0 | 1 => Self::Ends(rng.f32()),
            2 => Self::Sparse(rng.f32()),
            3 => {
                let most = 1 << rng.u32(1..6);
                Self::Small(rng.u32(1..=most))
            }
            _ => Self::Even,
        }
    }

    fn value(self, ty: Type, rng: &mut Rng) -> Int {
        match (self, ty) {
            (Self::Ends(chance), _) if rng.f32() < chance => ty.high(),
            (Self::Ends(_), _) => ty.low(),
            (Self::Sparse(chance), Type::Unsigned(_) | Type::Signed(_)) if rng.f32() > chance => Int::ZERO,
            (Self::Small(most), Type::Unsigned(bits)) => even(Type::Unsigned(bits.min(most)), rng),
            (Self::Small(most), Type::Signed(bits)) => even(Type::Signed(bits.min(most)), rng),
            _ => even(ty, rng),
        }
    }
}

fn even(ty: Type, rng: &mut Rng) -> Int {
    if ty == Type::Bipolar {
        return if rng.bool() { ty.high() } else { ty.low() };
    }
    let words = ty.bits().div_ceil(32);
    let random = (0..words).fold(Int::ZERO, |value, _| (value << 32) + rng.u32(..));
    ty.low() + (random >> (32 * words - ty.bits()) as usize)
}
