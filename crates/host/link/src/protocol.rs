//! The frames on the line, as docs/serial.md describes them.

use nngen_design::{Ports, canonical_text};
use nngen_spec::Spec;

pub const HELLO: u8 = b'N';
pub const ROW: u8 = b'R';
pub const FILL: u8 = 0xff;

/// The rates that a build picks from unasked, best first.
pub const DEFAULT_BAUDS: [u32; 7] = [1_000_000, 500_000, 250_000, 115_200, 57_600, 19_200, 9_600];
/// More rates at which a host looks for a board.
pub const OTHER_BAUDS: [u32; 6] = [3_000_000, 2_000_000, 921_600, 460_800, 230_400, 38_400];

/// Part of every design's identity, so that a change of protocol shows as a stale bitstream.
const VERSION: &str = "nngen serial 1\n";

/// The bytes of a frame that are not payload: its kind and its checksum.
pub const OVERHEAD: usize = 3;

/// The CRC of every payload in one direction since the hello. As it runs on, it also shows a frame that is missing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Checksum(pub u16);

impl Checksum {
    pub const START: Checksum = Checksum(0x6363);
    pub const POLYNOMIAL: u16 = 0x8408;

    fn add(&mut self, payload: &[u8]) -> [u8; 2] {
        let step = |crc: u16, _| (crc >> 1) ^ ((crc & 1) * Self::POLYNOMIAL);
        self.0 = payload.iter().fold(self.0, |crc, &byte| (0..8).fold(crc ^ u16::from(byte), step));
        self.0.to_le_bytes()
    }

    pub fn frame(&mut self, kind: u8, payload: &[u8]) -> Vec<u8> {
        [&[kind], payload, &self.add(payload)].concat()
    }

    /// The payload of a sound frame of this kind.
    pub fn open<'a>(&mut self, kind: u8, frame: &'a [u8]) -> Option<&'a [u8]> {
        let (payload, checksum) = frame.strip_prefix(&[kind])?.split_last_chunk()?;
        (self.add(payload) == *checksum).then_some(payload)
    }
}

/// The board's answer to a hello.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Greeting {
    pub design: u64,
    /// The fill bytes that must follow each request, to give the core and the reply their time.
    pub gap: u32,
    /// The bits that each input element takes on the line; 0 if elements follow each other without padding.
    pub stride: u32,
    pub weights: Weights,
}

/// The top two bits of a greeting.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Weights {
    /// They are part of the bitstream.
    #[default]
    Fixed = 0,
    /// They came from the flash, and with them the low half of the design's identity. The high half is zero.
    Loaded = 2,
    /// What the flash holds failed its check, and no row will be answered.
    Damaged = 3,
}

impl Greeting {
    pub const BYTES: usize = 16;

    pub fn to_bytes(self) -> Vec<u8> {
        let last = self.stride | (self.weights as u32) << 30;
        [&self.design.to_le_bytes()[..], &self.gap.to_le_bytes(), &last.to_le_bytes()].concat()
    }

    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let all = u128::from_le_bytes(bytes.try_into().ok()?);
        let weights =
            [Weights::Fixed, Weights::Loaded, Weights::Damaged].into_iter().find(|&kind| kind as u128 == all >> 126)?;
        Some(Self {
            design: all as u64,
            gap: (all >> 64) as u32,
            stride: (all >> 96) as u32 & (u32::MAX >> 2),
            weights,
        })
    }
}

/// A hash of what the circuit computes. Circuit options and the host's tables of columns and classes play no part.
pub fn design_id(spec: &Spec) -> u64 {
    let text = canonical_text(spec);
    u64::from_str_radix(&nngen_tools::cache::sha256(VERSION.to_owned() + &text)[..16], 16).expect("it is hexadecimal")
}

/// The bits of a request's payload. Even a spec without inputs has one.
pub fn request_bits(ports: &Ports, stride: u32) -> usize {
    let bits = if stride == 0 { ports.input_bits() } else { ports.input_elements() * stride as usize };
    bits.max(1)
}

/// A request's payload, from inputs as [`Ports::pack_inputs`] packs them.
pub fn spread(ports: &Ports, stride: u32, packed: &[u8]) -> Vec<u8> {
    let mut payload = vec![0; request_bits(ports, stride).div_ceil(8)];
    let widths = ports.inputs.iter().flat_map(|port| std::iter::repeat_n(port.element_bits as usize, port.elements));
    let (mut from, mut to) = (0, 0);
    for width in widths {
        for (from, to) in (from..from + width).zip(to..) {
            payload[to / 8] |= ((packed[from / 8] >> (from % 8)) & 1) << (to % 8);
        }
        from += width;
        to += width.max(stride as usize);
    }
    payload
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_checksum_is_the_catalogued_crc_a() {
        assert_eq!({ Checksum::START }.frame(ROW, b"123456789"), b"R123456789\x05\xbf");
        assert_eq!({ Checksum::START }.frame(HELLO, &[]), b"Ncc");
    }

    #[test]
    fn a_missing_frame_shows_even_among_equal_ones() {
        let (mut sender, mut receiver) = (Checksum::START, Checksum::START);
        let frames = [[0]; 3].map(|payload| sender.frame(ROW, &payload));
        assert_eq!(receiver.open(ROW, &frames[0]), Some(&[0][..]));
        assert_eq!(receiver.open(ROW, &frames[2]), None);
    }

    #[test]
    fn the_identity_follows_the_weights_and_not_the_name() {
        let id = |name: &str, weight: i32| {
            let text = format!(
                "outputs = ['y']\n[inputs]\nx = 'u4'\n[neurons.y]\nkind = 'tlu'\ninputs = ['x']\nweights = [{weight}]"
            );
            design_id(&nngen_spec::parse(&text, name).unwrap())
        };
        assert_eq!(id("a.toml", -1), id("b.toml", -1));
        assert_ne!(id("a.toml", -1), id("a.toml", -2));
    }
}
