//! How weights lie in the image and in their cache.

use std::fmt;

use super::cache::Cache;
use super::job::Job;
use crate::alphabet::Alphabet;

/// A row of the cache has two weights for each lane, in the wide alphabet. A job that can do with the narrow one keeps
/// the weights of several steps in a row.
#[derive(Clone, Copy, Debug)]
pub struct Packing {
    pub wide: Alphabet,
    pub narrow: Option<Alphabet>,
    pub cache: Cache,
}

impl Packing {
    /// `shallowest` is the least depth of a block RAM.
    pub fn new(jobs: &[Job], lanes: usize, shallowest: usize, may_mix: bool) -> Self {
        let suits_all = |alphabet: &Alphabet| jobs.iter().all(|job| job.alphabets.contains(alphabet));
        let wide = Alphabet::ALL.into_iter().find(suits_all).expect("the last alphabet holds every weight");
        let plain = Self { wide, narrow: None, cache: Cache::new(0, 2 * lanes * wide.bits(), 8 * lanes) };
        let size = |packing: &Self| -> usize {
            jobs.iter().map(|job| job.groups.len() * job.rows() * packing.alphabet(job).bits()).sum()
        };
        let mixed = Alphabet::ALL.map(|narrow| Self { narrow: Some(narrow), ..plain }).into_iter().min_by_key(size);
        // A second alphabet costs a multiplexer for every weight of a row.
        let mut packing = mixed.filter(|mixed| may_mix && 4 * size(mixed) <= 3 * size(&plain)).unwrap_or(plain);

        // One window can load its weights piece by piece, so it asks for no more than the shallowest RAM has.
        let shared = plain.cache.records_a_word();
        let rows = |job: &Job| {
            let rows = job.rows().div_ceil(packing.steps_a_row(job));
            if job.windows > 1 { rows } else { rows.min(shallowest * shared) }
        };
        packing.cache.records = jobs.iter().map(rows).fold(1, usize::max).next_multiple_of(shared);
        packing
    }

    pub fn alphabet(&self, job: &Job) -> Alphabet {
        self.narrow.filter(|narrow| job.alphabets.contains(narrow)).unwrap_or(self.wide)
    }

    fn steps_a_row(&self, job: &Job) -> usize {
        (self.wide.bits() / self.alphabet(job).bits()).max(1)
    }

    /// The cache as a job sees it, with a record for each step.
    pub fn cache_of(&self, job: &Job) -> Cache {
        let (Cache { records, record_bits, word_bits }, steps) = (self.cache, self.steps_a_row(job));
        Cache { records: records * steps, record_bits: record_bits / steps, word_bits }
    }

    /// The cycles from the index of a step to its weights.
    pub fn latency(&self) -> usize {
        self.cache.latency() + usize::from(self.narrow.is_some())
    }
}

impl fmt::Display for Packing {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.wide.fmt(formatter)?;
        self.narrow.map_or(Ok(()), |narrow| write!(formatter, ", or {narrow} in some layers"))
    }
}
