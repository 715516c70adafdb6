//! How a kernel runs on the lanes.
//!
//! Each lane works for one filter, so a kernel's filters go in groups of as many as there are lanes. A group's weights
//! wait in the cache while it passes over every window. In each step a lane takes two taps that all lanes share, or,
//! in a depthwise kernel, one tap of its own channel.

use std::ops::Range;

use itertools::{Itertools, iproduct};
use nngen_spec::{Axis, Tap};

use super::layout::Layout;
use crate::alphabet::Alphabet;
use crate::kernel::Sums;

/// Groups of one kernel that take the same steps, each from a later address.
#[derive(Clone, Debug)]
pub struct Job {
    pub kernel: usize,
    pub windows: usize,
    pub is_depthwise: bool,
    /// Those that hold its weights.
    pub alphabets: Vec<Alphabet>,
    /// Those of the first window of the first group.
    pub steps: Vec<Step>,
    pub groups: Vec<Group>,
    /// In bytes: from a row of windows to the next, from a window to the next, and from a group to the next.
    pub strides: [i64; 3],
    /// Whether one row of the cache serves every step.
    pub shares_weights: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Step {
    /// That of its first tap. The second is at the next byte.
    pub address: i64,
    pub rows: Margins,
    pub columns: Margins,
    pub second: Option<Margins>,
}

/// Along one axis, in how many of the first windows, and of the last, a tap lies on the padding.
pub type Margins = [usize; 2];

#[derive(Clone, Debug)]
pub struct Group {
    pub filters: Range<usize>,
    /// For each step's taps, the place in the kernel and the column that the first filter reads.
    taps: Vec<[Option<(u32, u32)>; 2]>,
}

impl Job {
    pub fn of(kernel: usize, sums: &Sums, layout: &Layout, lanes: usize) -> Vec<Self> {
        let map = Map::new(sums, layout);
        let mut jobs: Vec<Self> = Vec::new();
        let holds_all = |alphabet: &Alphabet| sums.weights.iter().flatten().all(|&weight| alphabet.holds(weight));
        let alphabets = Alphabet::ALL.into_iter().filter(holds_all).collect_vec();
        let is_even = sums.weights.iter().all(|row| row.iter().all_equal());
        for first in (0..sums.filters()).step_by(lanes) {
            let filters = first..sums.filters().min(first + lanes);
            let is_depthwise = map.suits_lanes(&filters, lanes);
            assert!(is_depthwise || !sums.is_max, "the inputs of a max pool are gathered");
            let (steps, taps) = map.steps(&filters, is_depthwise);
            let group = Group { filters, taps };
            match jobs.last_mut().and_then(|job| Some((job.stride_to(&steps, is_depthwise)?, job))) {
                Some((stride, job)) => {
                    job.strides[2] = stride;
                    job.groups.push(group);
                }
                None => {
                    let stride = |at: usize| map.strides[at] * sums.axes[at].stride as i64;
                    // A filter that shares its steps with those of other channels has zeros in theirs.
                    let has_zeros = !is_depthwise && sums.groups > 1;
                    let alphabets =
                        alphabets.iter().copied().filter(|alphabet| !has_zeros || alphabet.holds(0)).collect();
                    let (windows, shares_weights) = (sums.windows(), is_even && !has_zeros);
                    let (groups, strides) = (vec![group], [stride(0), stride(1), 0]);
                    jobs.push(Self {
                        kernel,
                        windows,
                        is_depthwise,
                        alphabets,
                        steps,
                        groups,
                        strides,
                        shares_weights,
                    });
                }
            }
        }
        jobs
    }

    /// The stride between groups, if a group with these steps can be the next.
    fn stride_to(&self, steps: &[Step], is_depthwise: bool) -> Option<i64> {
        let (distance, count) = (steps[0].address - self.steps[0].address, self.groups.len() as i64);
        let stride = if count == 1 { distance } else { self.strides[2] };
        let moved = self.steps.iter().map(|step| Step { address: step.address + count * stride, ..*step });
        (is_depthwise == self.is_depthwise && moved.eq(steps.iter().copied())).then_some(stride)
    }

    pub fn filters(&self) -> Range<usize> {
        self.groups[0].filters.start..self.groups[self.groups.len() - 1].filters.end
    }

    /// The rows of the cache that a group fills.
    pub fn rows(&self) -> usize {
        if self.shares_weights { 1 } else { self.steps.len() }
    }

    /// A filter's two weights in one row of the cache. A missing one meets only zeros.
    pub fn weights(&self, sums: &Sums, group: &Group, filter: usize, row: usize) -> [Option<i8>; 2] {
        if self.shares_weights {
            return [Some(sums.weights[filter][0]); 2];
        }
        let (depth, first) =
            (sums.depth(), sums.first_column(if self.is_depthwise { group.filters.start } else { filter }));
        let weight = |(place, column): (u32, u32)| match (column as usize).checked_sub(first) {
            Some(within) if within < depth => sums.weights[filter][place as usize * depth + within],
            _ => 0,
        };
        group.taps[row].map(|tap| tap.map(weight))
    }
}

/// The addresses of a kernel's inputs.
struct Map<'a> {
    sums: &'a Sums,
    addresses: Vec<i64>,
    /// From one row of the input to the next, and from one place to the next.
    strides: [i64; 2],
}

impl<'a> Map<'a> {
    fn new(sums: &'a Sums, layout: &Layout) -> Self {
        let addresses = sums.inputs.iter().map(|&element| layout.address(element)).collect_vec();
        let ([height, width], columns) = (sums.axes.map(|axis| axis.size), sums.columns);
        let stride = |size: usize, places: usize| if size > 1 { addresses[places * columns] - addresses[0] } else { 0 };
        Self { sums, strides: [stride(height, width), stride(width, 1)], addresses }
    }

    /// Where a tap of the first window is, or would be if the input went on into its padding.
    fn address(&self, tap: [usize; 2], column: usize) -> i64 {
        let axes = self.sums.axes;
        let [y, x] = [0, 1].map(|at| (tap[at] * axes[at].dilation) as i64 - axes[at].padding[0] as i64);
        match (0..axes[0].size as i64).contains(&y) && (0..axes[1].size as i64).contains(&x) {
            true => self.addresses[(y as usize * axes[1].size + x as usize) * self.sums.columns + column],
            false => self.addresses[column] + y * self.strides[0] + x * self.strides[1],
        }
    }

    /// Whether each tap of these filters is a word, with every filter's own channel in its lane.
    fn suits_lanes(&self, filters: &Range<usize>, lanes: usize) -> bool {
        let (sums, depth) = (self.sums, self.sums.depth());
        let is_word = |place: &[i64], within: usize| {
            let first = place[filters.start * depth + within];
            let mut addresses = filters.clone().map(|filter| place[filter * depth + within]).zip(first..);
            first % lanes as i64 == 0 && addresses.all(|(address, wanted)| address == wanted)
        };
        let is_depthwise = sums.groups == sums.filters() && (sums.groups > 1 || sums.is_max);
        is_depthwise
            && iproduct!(self.addresses.chunks(sums.columns), 0..depth).all(|(place, within)| is_word(place, within))
    }

    #[allow(clippy::type_complexity, reason = "they are the fields of a job and of its group")]
    fn steps(&self, filters: &Range<usize>, is_depthwise: bool) -> (Vec<Step>, Vec<[Option<(u32, u32)>; 2]>) {
        let (sums, [down, across]) = (self.sums, self.sums.axes.map(margins));
        let last = if is_depthwise { filters.start } else { filters.end - 1 };
        let columns = sums.first_column(filters.start)..sums.first_column(last) + sums.depth();
        let tap = |(y, x, column): (usize, usize, usize)| {
            let step = Step { address: self.address([y, x], column), rows: down[y], columns: across[x], second: None };
            (step, [Some(((y * across.len() + x) as u32, column as u32)), None])
        };
        let taps = iproduct!(0..down.len(), 0..across.len(), columns).map(tap);
        let paired = |(one, first): (Step, [_; 2]), (other, second): (Step, [_; 2])| match !is_depthwise
            && one.second.is_none()
            && other.address == one.address + 1
            && other.rows == one.rows
        {
            true => Ok((Step { second: Some(other.columns), ..one }, [first[0], second[0]])),
            false => Err(((one, first), (other, second))),
        };
        taps.sorted_by_key(|(step, _)| (step.rows, step.address)).coalesce(paired).unzip()
    }
}

/// For each tap along an axis.
fn margins(axis: Axis) -> Vec<Margins> {
    let mut inside: Vec<Option<(usize, usize)>> = vec![None; axis.kernel];
    for window in 0..axis.windows() {
        for (span, _) in inside.iter_mut().zip(axis.taps(window)).filter(|(_, tap)| matches!(tap, Tap::Input(_))) {
            *span = Some((span.map_or(window, |span| span.0), window));
        }
    }
    inside
        .into_iter()
        .map(|span| span.map_or([axis.windows(), 0], |(first, last)| [first, axis.windows() - 1 - last]))
        .collect()
}
