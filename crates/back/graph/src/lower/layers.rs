//! Convolutions, pools and additions, unrolled: each element has its own sum.

use itertools::Itertools;
use nngen_spec::{Add, Affine, Finish, Number, Operand, Pool, Pooling};

use super::{Lowering, finish};
use crate::Excess;
use crate::build::Form;
use crate::math::number;

impl Lowering<'_> {
    /// The value of each element, given how to make its sum.
    pub(super) fn each_element(
        &mut self,
        elements: usize,
        finish: &Finish,
        sum: impl Fn(&mut Self, usize) -> Form,
    ) -> Result<Vec<Form>, Excess> {
        let values = (0..elements).map(|element| {
            self.builder.origin.1 = element;
            let sum = sum(self, element);
            finish::apply(&mut self.builder, finish, element, elements, &sum)
        });
        values.collect()
    }

    pub(super) fn affine(&mut self, sum: Affine) -> Form {
        let (reads, weights): (Vec<_>, Vec<_>) = sum.terms.into_iter().filter(|(_, weight)| !weight.is_zero()).unzip();
        let inputs = self.signals.read(&mut self.builder, &reads);
        Form::weighted(weights.iter().zip(&inputs)).plus(&sum.constant)
    }

    pub(super) fn pooled(&mut self, pool: &Pool, element: usize) -> Form {
        match pool.pooling {
            Pooling::Average { .. } => self.affine(pool.mean(element)),
            Pooling::Max => {
                let values = self.signals.read(&mut self.builder, &pool.inputs_of(element));
                self.builder.greatest(values).plus(&pool.bias[element % pool.windows.channels])
            }
        }
    }

    pub(super) fn added(&mut self, add: &Add, element: usize) -> Form {
        let terms = add.operands.iter().map(|operand| self.term(operand, element, add.channels())).collect_vec();
        Form::sum(&terms).plus(&add.bias[element % add.channels()])
    }

    fn term(&mut self, operand: &Operand, element: usize, channels: usize) -> Form {
        let input = self.signals.read(&mut self.builder, &operand.inputs[element..=element]).remove(0);
        let weight: &Number = &operand.weight[element % channels];
        let Some(rescale) = &operand.rescale else { return input.times(weight) };
        let scaled = input.plus(&-number(&rescale.zero_point)).times(&(weight * &rescale.scale));
        finish::rounded(&mut self.builder, &scaled, rescale.round, &rescale.scale)
    }
}
