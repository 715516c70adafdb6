//! Weighted sums, for many rows at once.

use dashu_int::ops::Abs;
use nngen_spec::{Int, Number, Ref, Sums, Term};

use crate::form::{Form, common_denominator, numerator_over};
use crate::layout::Layout;
use crate::word::{Holds, Word, vectorized};

/// constant + Σ weight · value + Σ weight · (AND of bits), all as numerators of `form`.
pub struct Sum<V> {
    pub form: Form,
    constant: V,
    /// The offset of a value, and its weight.
    linear: Vec<(usize, V)>,
    products: Vec<Product<V>>,
}

struct Product<V> {
    weight: V,
    /// The offset of a bit, and the value that it must have.
    bits: Vec<(usize, V)>,
}

impl<V: Word> Sum<V> {
    /// One row of a layer.
    pub fn row(sums: &Sums, row: usize, layout: &Layout) -> Option<Self> {
        Self::weighted(sums.inputs.iter().zip(&sums.weights[row]), &sums.bias[row], layout)
    }

    /// The plain total of some values.
    pub fn total(reads: &[Ref], layout: &Layout) -> Option<Self> {
        Self::weighted(reads.iter().zip(std::iter::repeat(&Number::ONE)), &Number::ZERO, layout)
    }

    pub fn weighted<'a>(
        terms: impl IntoIterator<Item = (&'a Ref, &'a Number)>,
        constant: &Number,
        layout: &Layout,
    ) -> Option<Self> {
        let mut constant = constant.clone();
        let mut fractions = Vec::new();
        for (read, weight) in terms.into_iter().filter(|(_, weight)| !weight.is_zero()) {
            if read.inverted {
                // weight · (1 - bit)
                constant += weight;
                fractions.push((read, -weight));
            } else {
                fractions.push((read, weight / &layout.form(read).denominator));
            }
        }
        let denominator = common_denominator(fractions.iter().map(|(_, weight)| weight).chain([&constant]));
        let constant = numerator_over(&denominator, &constant);
        let mut bound = (&constant).abs();
        let mut linear = Vec::with_capacity(fractions.len());
        for (read, weight) in fractions {
            let weight = numerator_over(&denominator, &weight);
            linear.push((layout.offset(read), V::fit(&weight)?));
            bound += weight.abs() * &layout.form(read).bound;
        }
        let form = Form { denominator, bound }.within::<V>()?;
        Some(Self { form, constant: V::fit(&constant)?, linear, products: Vec::new() })
    }

    pub fn polynomial(terms: &[Term], layout: &Layout) -> Option<Self> {
        let denominator = common_denominator(terms.iter().map(|term| &term.weight));
        let mut bound = Int::ZERO;
        let mut products = Vec::with_capacity(terms.len());
        for term in terms {
            let weight = numerator_over(&denominator, &term.weight);
            let bits = term.bits.iter().map(|bit| (layout.offset(bit), V::from(!bit.inverted))).collect();
            products.push(Product { weight: V::fit(&weight)?, bits });
            bound += weight.abs();
        }
        let form = Form { denominator, bound }.within::<V>()?;
        Some(Self { form, constant: V::zero(), linear: Vec::new(), products })
    }

    /// The numerator in the row with which `store` starts.
    pub fn numerator<W: Word>(&self, store: &[W]) -> V
    where
        V: Holds<W>,
    {
        let [sum] = self.side_by_side(store);
        sum
    }

    pub fn value<W: Word>(&self, store: &[W]) -> Number
    where
        V: Holds<W>,
    {
        self.form.value(self.numerator(store))
    }

    /// The numerators in consecutive rows.
    pub fn numerators<W: Word>(&self, store: &[W], sums: &mut [V])
    where
        V: Holds<W>,
    {
        if let [sum] = sums {
            *sum = self.numerator(store);
            return;
        }
        vectorized::<V>(
            #[inline(always)]
            || self.in_groups(store, sums),
        );
    }

    /// Takes as many rows at a time as stay in the processor's registers.
    #[inline(always)]
    fn in_groups<W: Word>(&self, store: &[W], sums: &mut [V])
    where
        V: Holds<W>,
    {
        let done = match size_of::<V>() {
            2 => self.groups_of::<W, 128>(store, sums),
            4 => self.groups_of::<W, 64>(store, sums),
            8 => self.groups_of::<W, 16>(store, sums),
            _ => self.groups_of::<W, 4>(store, sums),
        };
        self.groups_of::<W, 1>(&store[done..], &mut sums[done..]);
    }

    /// Returns how many rows the whole groups cover.
    #[inline(always)]
    fn groups_of<W: Word, const ROWS: usize>(&self, store: &[W], sums: &mut [V]) -> usize
    where
        V: Holds<W>,
    {
        let (groups, _) = sums.as_chunks_mut::<ROWS>();
        for (number, group) in groups.iter_mut().enumerate() {
            *group = self.side_by_side(&store[number * ROWS..]);
        }
        groups.len() * ROWS
    }

    /// The sum itself. Its inner loops have a fixed length, so they become vector instructions.
    #[inline(always)]
    fn side_by_side<W: Word, const ROWS: usize>(&self, store: &[W]) -> [V; ROWS]
    where
        V: Holds<W>,
    {
        let mut sums = std::array::repeat(self.constant.clone());
        for (offset, weight) in &self.linear {
            let values = &store[*offset..][..ROWS];
            for row in 0..ROWS {
                sums[row] += weight.clone() * V::widen(&values[row]);
            }
        }
        for Product { weight, bits } in &self.products {
            let mut terms: [V; ROWS] = std::array::repeat(weight.clone());
            for (offset, wanted) in bits {
                let values = &store[*offset..][..ROWS];
                for row in 0..ROWS {
                    terms[row] = if V::widen(&values[row]) == *wanted { terms[row].clone() } else { V::zero() };
                }
            }
            for row in 0..ROWS {
                sums[row] += terms[row].clone();
            }
        }
        sums
    }
}
