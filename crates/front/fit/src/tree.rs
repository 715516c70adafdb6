//! Decision trees.

use nngen_spec::{Int, Number, Ref};

#[derive(Clone, Debug, PartialEq)]
pub enum Tree<T = Test, L = Vec<Number>> {
    Leaf(L),
    Split { test: T, yes: Box<Self>, no: Box<Self> },
}

/// A question about one whole number.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Test {
    AtLeast(Ref, Int),
    Equals(Ref, Int),
}

impl<T: PartialEq, L: PartialEq> Tree<T, L> {
    /// A split, unless both sides are the same.
    pub(crate) fn split(test: T, yes: Self, no: Self) -> Self {
        if yes == no { yes } else { Self::Split { test, yes: Box::new(yes), no: Box::new(no) } }
    }
}

impl<T, L> Tree<T, L> {
    pub(crate) fn map<U: PartialEq, M: PartialEq>(
        &self,
        on_test: &mut impl FnMut(&T) -> U,
        on_leaf: &impl Fn(&L) -> M,
    ) -> Tree<U, M> {
        match self {
            Self::Leaf(leaf) => Tree::Leaf(on_leaf(leaf)),
            Self::Split { test, yes, no } => {
                Tree::split(on_test(test), yes.map(on_test, on_leaf), no.map(on_test, on_leaf))
            }
        }
    }

    /// The leaf that these answers lead to.
    pub(crate) fn leaf(&self, holds: impl Fn(&T) -> bool) -> &L {
        let mut node = self;
        loop {
            match node {
                Self::Leaf(leaf) => return leaf,
                Self::Split { test, yes, no } => node = if holds(test) { yes } else { no },
            }
        }
    }

    /// The test of every split.
    pub(crate) fn tests(&self) -> Vec<&T> {
        let (mut tests, mut pending) = (Vec::new(), vec![self]);
        while let Some(node) = pending.pop() {
            if let Self::Split { test, yes, no } = node {
                tests.push(test);
                pending.extend([&**yes, no]);
            }
        }
        tests
    }

    /// Shows `visit` each leaf, with the tests on the way to it and their answers.
    pub(crate) fn each_path<'a>(&'a self, path: &mut Vec<(&'a T, bool)>, visit: &mut impl FnMut(&[(&T, bool)], &L)) {
        match self {
            Self::Leaf(leaf) => visit(path, leaf),
            Self::Split { test, yes, no } => {
                for (answer, side) in [(false, no), (true, yes)] {
                    path.push((test, answer));
                    side.each_path(path, visit);
                    path.pop();
                }
            }
        }
    }
}
