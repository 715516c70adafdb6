//! A minimum spanning tree of sums, by Prim's algorithm: each is its own terms, or plus or minus another's total
//! and the difference.

use fastrand::Rng;
use itertools::Itertools;

use crate::form::Sum;
use crate::total::Parent;

/// How many bits each sum's heap has, alone and after each other sum.
pub struct Distances {
    alone: Vec<u32>,
    /// The terms of the difference, and those of the sum.
    between: Vec<Vec<[u32; 2]>>,
    widths: Vec<u32>,
}

impl Distances {
    /// `None` where no sum is cheaper after another, or the weights are too long to be worth the look.
    pub fn of(sums: &[Sum]) -> Option<Self> {
        let small =
            |sum: &Sum| sum.terms.iter().map(|(net, w)| Some((*net, i64::from(i32::try_from(w).ok()?)))).collect();
        let rows: Vec<Vec<_>> = sums.iter().map(small).collect::<Option<_>>()?;
        let nets = rows.iter().flatten().map(|&(net, _)| net).sorted_unstable().dedup().collect_vec();
        let dense = |row: &Vec<_>| {
            let mut weights = vec![0; nets.len()];
            row.iter().for_each(|(net, weight)| weights[nets.partition_point(|other| other < net)] = *weight);
            weights
        };
        let rows = rows.iter().map(dense).collect_vec();
        let digits = |weight: i64| (weight ^ (3 * weight)).count_ones();
        let apart = |a: &[i64], b: &[i64]| [-1, 1].map(|sign| a.iter().zip(b).map(|(a, b)| digits(a + sign * b)).sum());
        let distances = Self {
            alone: rows.iter().map(|row| row.iter().map(|&weight| digits(weight)).sum()).collect(),
            between: rows.iter().map(|a| rows.iter().map(|b| apart(a, b)).collect()).collect(),
            widths: sums.iter().map(|sum| sum.width as u32).collect(),
        };
        let pays = |(a, b): (usize, usize)| a != b && distances.after(a, b, 1.0).0 < 0.9 * distances.alone[a] as f32;
        (0..sums.len()).cartesian_product(0..sums.len()).any(pays).then_some(distances)
    }

    /// Each sum with its parent, parents first. A parent must save `overhead` times its width, and stand no deeper than
    /// `depth`.
    pub fn tree(&self, depth: usize, overhead: f32, rng: &mut Rng) -> Vec<(usize, Option<Parent>)> {
        let mut waiting = self.alone.iter().enumerate().map(|(sum, &bits)| (sum, bits as f32, None, 0)).collect_vec();
        let mut tree = Vec::new();
        let mut next = Some(rng.usize(..waiting.len()));
        while let Some(at) = next {
            let (sum, _, parent, level) = waiting.swap_remove(at);
            tree.push((sum, parent));
            for other in waiting.iter_mut().filter(|_| level < depth) {
                let (bits, negated) = self.after(other.0, sum, overhead);
                let bits = bits * (1.0 + 0.05 * rng.f32());
                if bits < other.1 {
                    *other = (other.0, bits, Some(Parent { sum, negated }), level + 1);
                }
            }
            next = waiting.iter().position_min_by(|a, b| a.1.total_cmp(&b.1));
        }
        tree
    }

    fn after(&self, sum: usize, parent: usize, overhead: f32) -> (f32, bool) {
        let [plus, minus] = self.between[sum][parent];
        (plus.min(minus) as f32 + overhead * self.widths[parent] as f32, minus < plus)
    }
}
