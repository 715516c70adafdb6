//! A response as a function that can be asked for values. It runs the response's own graph, so that what an activation
//! means is written only once.

use nngen_layers::{Range, Response};
use nngen_spec::{Int, Type};

use crate::{Builder, Evaluator, Excess, Graph};

pub struct Curve {
    graph: Graph,
    sums: Range,
}

impl Curve {
    /// The response to sums in this range.
    pub fn new(response: &Response, sums: Range) -> Result<Self, Excess> {
        let mut builder = Builder::new();
        let sum = builder.input("sum", sums.ty(), std::slice::from_ref(&sums)).remove(0);
        builder.begin("value", "response", 1);
        let value = builder.respond(response, &sum, 1)?;
        builder.output(&[value], false);
        Ok(Self { graph: builder.finish(), sums })
    }

    pub fn at(&self, sum: &Int) -> Int {
        Evaluator::new(&self.graph).step(|_, _| sum.clone())[self.graph.outputs[0].1[0].index()].clone()
    }

    /// Whether it ends lower than it starts.
    pub fn falls(&self) -> bool {
        self.at(&self.sums.low) > self.at(&self.sums.high)
    }

    /// For a curve that never falls: for every value of the type but the lowest, the least sum that gives it or more.
    /// That is one past the greatest sum where none does.
    pub fn thresholds(&self, ty: Type) -> Vec<Int> {
        let step = if ty == Type::Bipolar { 2 } else { 1 };
        let (end, top) = (&self.sums.high + Int::ONE, self.at(&self.sums.high));
        let (mut last, mut gap) = (self.sums.low.clone(), Int::ZERO);
        let threshold = |level: u32| {
            let wanted = ty.low() + step * level;
            let found = if top < wanted { end.clone() } else { self.first_reaching(&wanted, &last, &last + &gap) };
            gap = &found - std::mem::replace(&mut last, found.clone());
            found
        };
        (1..1 << ty.bits()).map(threshold).collect()
    }

    /// The least sum from `least` on that gives `wanted` or more. Steps are mostly even, so it gallops out from a guess.
    fn first_reaching(&self, wanted: &Int, least: &Int, guess: Int) -> Int {
        let (mut below, mut reached) = (least - Int::ONE, self.sums.high.clone());
        let (mut probe, mut stride) = (guess, Int::ONE);
        while &reached - &below > Int::ONE {
            if probe <= below || probe >= reached {
                probe = (&below + &reached) >> 1;
                stride = &reached - &below;
            }
            let is_reached = self.at(&probe) >= *wanted;
            let next = if is_reached { &probe - &stride } else { &probe + &stride };
            *(if is_reached { &mut reached } else { &mut below }) = std::mem::replace(&mut probe, next);
            stride <<= 1;
        }
        reached
    }
}
