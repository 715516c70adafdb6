//! A tree, with any kind of test and of leaf.

use itertools::Itertools;

/// The bits of a leaf. A bit that is `None` does not matter.
pub type Row = Vec<Option<bool>>;

#[derive(Clone, Debug)]
pub enum Tree<T, L = Row> {
    Leaf(L),
    /// The sides where the test fails, and where it holds.
    Split(T, Box<[Self; 2]>),
}

impl<T, L> Tree<T, L> {
    pub fn tests(&self) -> Vec<&T> {
        self.nodes().filter_map(|node| if let Self::Split(test, _) = node { Some(test) } else { None }).collect()
    }

    pub fn leaves(&self) -> impl Iterator<Item = &L> {
        self.nodes().filter_map(|node| if let Self::Leaf(leaf) = node { Some(leaf) } else { None })
    }

    fn nodes(&self) -> impl Iterator<Item = &Self> {
        let mut pending = vec![self];
        std::iter::from_fn(move || {
            let node = pending.pop()?;
            if let Self::Split(_, sides) = node {
                pending.extend(sides.iter());
            }
            Some(node)
        })
    }

    pub fn map<U, M>(&self, on_test: &mut impl FnMut(&T) -> U, on_leaf: &impl Fn(&L) -> M) -> Tree<U, M> {
        match self {
            Self::Leaf(leaf) => Tree::Leaf(on_leaf(leaf)),
            Self::Split(test, sides) => {
                Tree::Split(on_test(test), Box::new(sides.each_ref().map(|side| side.map(on_test, on_leaf))))
            }
        }
    }
}

impl Tree<usize> {
    pub fn fits_a_lut(&self) -> bool {
        self.tests().into_iter().unique().count() <= 4
    }

    /// One tree with the bits of both, if they differ only in where they stop.
    pub fn beside(&self, other: &Self) -> Option<Self> {
        match (self, other) {
            (Self::Leaf(first), _) => Some(other.map(&mut usize::clone, &|second| [&first[..], second].concat())),
            (_, Self::Leaf(second)) => Some(self.map(&mut usize::clone, &|first| [&first[..], second].concat())),
            (Self::Split(test, own), Self::Split(other, theirs)) if test == other => {
                Some(Self::Split(*test, Box::new([own[0].beside(&theirs[0])?, own[1].beside(&theirs[1])?])))
            }
            (Self::Split(..), Self::Split(..)) => None,
        }
    }
}
