//! FlatBuffers tables, read field by field through the library's verifier, so that a damaged file is only an error.

use flatbuffers::{InvalidFlatbuffer, Verifier, VerifierOptions, field_index_to_field_offset};

pub struct Damaged;

impl From<InvalidFlatbuffer> for Damaged {
    fn from(_: InvalidFlatbuffer) -> Self {
        Damaged
    }
}

impl From<Damaged> for String {
    fn from(_: Damaged) -> Self {
        "the file is cut short or damaged here".into()
    }
}

#[derive(Clone, Copy)]
pub struct Table<'a> {
    bytes: &'a [u8],
    position: usize,
}

impl<'a> Table<'a> {
    pub fn root(bytes: &'a [u8]) -> Result<Self, Damaged> {
        Table { bytes, position: 0 }.follow(0)
    }

    fn verify<T>(self, read: impl FnOnce(&mut Verifier) -> Result<T, InvalidFlatbuffer>) -> Result<T, Damaged> {
        Ok(read(&mut Verifier::new(&VerifierOptions::default(), self.bytes))?)
    }

    /// What the offset at this position leads to.
    fn follow(self, position: usize) -> Result<Self, Damaged> {
        let offset = self.verify(|verifier| verifier.get_uoffset(position))?;
        Ok(Table { position: position.saturating_add(offset as usize), ..self })
    }

    fn field(self, slot: u16) -> Result<Option<usize>, Damaged> {
        self.verify(|verifier| verifier.visit_table(self.position)?.deref(field_index_to_field_offset(slot)))
    }

    pub fn has(self, slot: u16) -> Result<bool, Damaged> {
        Ok(self.field(slot)?.is_some())
    }

    /// The little-endian bytes of a number.
    pub fn scalar<const N: usize>(self, slot: u16) -> Result<Option<[u8; N]>, Damaged> {
        let read = |position: usize| self.bytes.get(position..)?.first_chunk().copied();
        self.field(slot)?.map(|position| read(position).ok_or(Damaged)).transpose()
    }

    pub fn byte(self, slot: u16) -> Result<u8, Damaged> {
        Ok(self.scalar(slot)?.map_or(0, u8::from_le_bytes))
    }

    pub fn int(self, slot: u16, default: i32) -> Result<i32, Damaged> {
        Ok(self.scalar(slot)?.map_or(default, i32::from_le_bytes))
    }

    pub fn table(self, slot: u16) -> Result<Option<Self>, Damaged> {
        self.field(slot)?.map(|position| self.follow(position)).transpose()
    }

    /// Where a vector's elements start, and their bytes. An absent one is empty.
    fn elements(self, slot: u16, size: usize) -> Result<(usize, &'a [u8]), Damaged> {
        let Some(Table { position, .. }) = self.table(slot)? else { return Ok((0, &[])) };
        let (count, start) = (self.verify(|verifier| verifier.get_uoffset(position))? as usize, position + 4);
        Ok((start, self.bytes[start..].get(..count.saturating_mul(size)).ok_or(Damaged)?))
    }

    pub fn bytes(self, slot: u16) -> Result<&'a [u8], Damaged> {
        Ok(self.elements(slot, 1)?.1)
    }

    pub fn text(self, slot: u16) -> Result<String, Damaged> {
        let bytes = self.bytes(slot)?;
        // Only names are read, and many tables can share one long text.
        Ok(String::from_utf8_lossy(&bytes[..bytes.len().min(1000)]).into())
    }

    pub fn numbers<const N: usize, T>(self, slot: u16, read: fn([u8; N]) -> T) -> Result<Vec<T>, Damaged> {
        Ok(self.elements(slot, N)?.1.as_chunks().0.iter().copied().map(read).collect())
    }

    pub fn tables(self, slot: u16) -> Result<Vec<Self>, Damaged> {
        let (start, offsets) = self.elements(slot, 4)?;
        (start..start + offsets.len()).step_by(4).map(|position| self.follow(position)).collect()
    }
}
