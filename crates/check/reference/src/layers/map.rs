//! The inputs of a layer, as numerators of one form.

use nngen_spec::{Int, Number, Ref};

use crate::form::{Form, common_denominator};
use crate::layout::{LANES, Layout};
use crate::word::{Holds, Word};

pub struct Map<V> {
    pub form: Form,
    offsets: Vec<usize>,
    /// `factor · value + constant` for each input, if any is inverted or has another denominator.
    corrections: Option<Vec<[V; 2]>>,
    /// The numerator of the padding.
    pub padding: V,
}

impl<V: Word> Map<V> {
    pub fn new(inputs: &[Ref], pad_value: &Int, layout: &Layout) -> Option<Self> {
        let mut forms: Vec<&Form> = inputs.iter().map(|read| layout.form(read)).collect();
        forms.dedup();
        let steps: Vec<Number> = forms.iter().map(|form| form.value(1)).collect();
        let denominator = common_denominator(&steps);
        let (factor, padding) = (|form: &Form| &denominator / &form.denominator, pad_value * &denominator);
        let bound = forms
            .iter()
            .map(|form| factor(form) * &form.bound)
            .chain([padding.clone(), -&padding, denominator.clone()])
            .max()?;
        let correction = |read: &Ref| {
            let factor = factor(layout.form(read));
            let [factor, constant] = if read.inverted { [-factor, denominator.clone()] } else { [factor, Int::ZERO] };
            Some([V::fit(&factor)?, V::fit(&constant)?])
        };
        let is_plain =
            forms.iter().all(|form| form.denominator == denominator) && !inputs.iter().any(|read| read.inverted);
        let corrections = if is_plain { None } else { Some(inputs.iter().map(correction).collect::<Option<_>>()?) };
        let offsets = inputs.iter().map(|read| layout.offset(read)).collect();
        Some(Self {
            form: Form { denominator, bound }.within::<V>()?,
            offsets,
            corrections,
            padding: V::fit(&padding)?,
        })
    }

    /// One input in the first `rows` lanes, where 16 bits hold the form. It is copied to `spare` only if the store
    /// does not have it in that form.
    #[inline(always)]
    pub fn lanes<'a, W: Word>(
        &self,
        store: &'a [W],
        input: usize,
        rows: usize,
        spare: &'a mut [i16; LANES],
    ) -> &'a [i16; LANES]
    where
        V: Holds<W>,
    {
        let kept = W::as_i16(&store[self.offsets[input]..]).and_then(<[i16]>::first_chunk);
        if let (Some(kept), None, LANES) = (kept, &self.corrections, rows) {
            return kept;
        }
        self.read(store, input, &mut spare[..rows]);
        spare
    }

    /// Reads one input in consecutive rows, into a word that holds the form.
    #[inline(never)]
    pub fn read<W: Word, T: Word>(&self, store: &[W], input: usize, values: &mut [T])
    where
        V: Holds<W>,
    {
        let pairs = store[self.offsets[input]..][..values.len()].iter().zip(values);
        match self.corrections.as_ref().map(|corrections| &corrections[input]) {
            None => pairs.for_each(|(kept, value)| *value = kept.narrow()),
            Some([factor, constant]) => {
                pairs.for_each(|(kept, value)| *value = (factor.clone() * V::widen(kept) + constant.clone()).narrow());
            }
        }
    }
}
