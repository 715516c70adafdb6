//! The small memories that are filled from the image: weights, parameters and tables.

use nngen_rtl::{Bits, Storage};
use nngen_target::{Cost, Family, Price};

/// Records that arrive in words. Each is padded to a power of two, so it is several words, or several share one.
#[derive(Clone, Copy, Debug)]
pub struct Cache {
    pub records: usize,
    pub record_bits: usize,
    pub word_bits: usize,
}

impl Cache {
    pub fn new(records: usize, bits: usize, word_bits: usize) -> Self {
        Self { records, record_bits: bits.next_power_of_two(), word_bits }
    }

    /// The words that hold this many records.
    pub fn words(self, records: usize) -> usize {
        (records * self.record_bits).div_ceil(self.word_bits)
    }

    pub fn records_a_word(self) -> usize {
        (self.word_bits / self.record_bits).max(1)
    }

    pub fn depth(self) -> usize {
        self.records.div_ceil(self.records_a_word())
    }

    /// The cycles from an index to its record.
    pub fn latency(self) -> usize {
        if self.records_a_word() > 1 { 2 } else { 1 }
    }

    /// These bits of a record, as the word of the record, the lowest bit in that word and the width of each piece.
    pub fn pieces(self, low: usize, width: usize) -> impl Iterator<Item = (usize, usize, usize)> {
        let (words, end) = (low / self.word_bits..(low + width).div_ceil(self.word_bits), low + width);
        words.filter(move |_| width > 0).map(move |word| {
            let (start, stop) = (low.max(word * self.word_bits), end.min((word + 1) * self.word_bits));
            (word, start - word * self.word_bits, stop - start)
        })
    }

    /// Where a memory of this width is kept, and what that takes.
    pub fn storage(self, width: usize, family: &Family, price: Price) -> (Storage, Cost) {
        let logic = Cost::cells(self.depth() * (width + 1)) + family.multiplexer(self.depth(), width);
        let ways = [(Storage::Logic, logic), (Storage::Block, family.block(self.depth(), width))];
        ways.into_iter().min_by_key(|way| way.1.at(price)).expect("there are two ways")
    }

    /// What it takes to keep and read these bits of every record.
    pub fn cost(self, low: usize, width: usize, family: &Family, price: Price) -> Cost {
        let piece = |(_, _, width): (usize, usize, usize)| {
            let choosing = family.multiplexer(self.records_a_word(), width);
            self.storage(width * self.records_a_word(), family, price).1 + choosing + Cost::cells(1)
        };
        self.pieces(low, width).map(piece).sum()
    }

    /// Adds the words that hold these records to an image.
    pub fn write(self, image: &mut Vec<u8>, records: impl IntoIterator<Item = Bits>) {
        let (start, mut count) = (image.len(), 0);
        for record in records {
            let (byte, bit) = (start + count * self.record_bits / 8, count * self.record_bits % 8);
            count += 1;
            image.resize(start + self.words(count) * self.word_bits / 8, 0);
            image[byte..].iter_mut().zip((record << bit).to_le_bytes()).for_each(|(byte, bits)| *byte |= bits);
        }
    }
}
