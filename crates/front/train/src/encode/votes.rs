//! What the rows that share their inputs say of a target.

use std::cmp::Reverse;

use itertools::Itertools;

use super::classes::Target;
use super::patterns::Patterns;
use crate::data::Data;
use crate::learn::Example;

/// The classes that the rows give one pattern. The winner is first: a kept row's, or else the most frequent.
pub struct Votes {
    pub pattern: usize,
    pub votes: Vec<Vote>,
}

#[derive(Clone)]
pub struct Vote {
    pub label: usize,
    pub count: usize,
    pub first_row: usize,
}

impl Votes {
    /// For each pattern that has this target, in the order of their first rows.
    pub fn count(target: &Target, data: &Data, patterns: &Patterns) -> Vec<Self> {
        let mut all = vec![Vec::<Vote>::new(); patterns.distinct.len()];
        for (&row, &pattern) in data.examples.iter().zip(&patterns.of_example) {
            let (Some(label), votes) = (target.label(row), &mut all[pattern as usize]) else { continue };
            match votes.iter_mut().find(|vote| vote.label == label) {
                Some(vote) => vote.count += 1,
                None => votes.push(Vote { label, count: 1, first_row: row }),
            }
        }
        for votes in &mut all {
            votes.sort_by_key(|vote| (data.lines[vote.first_row].is_some(), Reverse(vote.count)));
        }
        let all = all.into_iter().enumerate().filter(|(_, votes)| !votes.is_empty());
        all.map(|(pattern, votes)| Self { pattern, votes }).sorted_by_key(|votes| votes.winner().first_row).collect()
    }

    pub fn winner(&self) -> &Vote {
        &self.votes[0]
    }

    pub fn example<'a>(&self, label: usize, patterns: &'a Patterns) -> Example<'a> {
        let count = |wanted| {
            self.votes.iter().filter(|vote| (vote.label == label) == wanted).map(|vote| vote.count).sum::<usize>()
        };
        let (pattern, winner) = (&patterns.distinct[self.pattern], self.winner());
        Example {
            pattern,
            fires: winner.label == label,
            weight: count(true).abs_diff(count(false)),
            row: winner.first_row,
        }
    }
}
