//! Things that go wrong on a real line.

use std::str::FromStr;

/// Bytes are counted from 1, in each direction, since the simulation began.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fault {
    LoseRequest(u64),
    CorruptRequest(u64),
    LoseReply(u64),
    CorruptReply(u64),
    /// The FPGA is configured afresh at this byte from the host.
    Reset(u64),
    Unplug(u64),
    /// A bit of this byte of the weights in the flash is flipped.
    CorruptWeights(u64),
    /// They are erased from this byte on.
    EraseWeights(u64),
    /// The board's clock is fast by this many percent.
    Drift(f64),
    /// The host pauses for up to this many bit times after each byte.
    Gaps(u64),
}

impl FromStr for Fault {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parse = || {
            let (kind, value) = text.split_once('=')?;
            let counted = match kind {
                "drift" => return value.parse().ok().filter(|percent: &f64| percent.abs() <= 50.0).map(Fault::Drift),
                "gaps" => return value.parse().ok().filter(|&bits| bits <= 30).map(Fault::Gaps),
                "lose-request" => Fault::LoseRequest,
                "corrupt-request" => Fault::CorruptRequest,
                "lose-reply" => Fault::LoseReply,
                "corrupt-reply" => Fault::CorruptReply,
                "corrupt-weights" => Fault::CorruptWeights,
                "erase-weights" => Fault::EraseWeights,
                "reset" => Fault::Reset,
                "unplug" => Fault::Unplug,
                _ => return None,
            };
            value.parse().ok().filter(|&byte| byte > 0).map(counted)
        };
        parse().ok_or(
            "expected lose-request=BYTE, corrupt-request=BYTE, lose-reply=BYTE, corrupt-reply=BYTE, reset=BYTE, \
             unplug=BYTE, corrupt-weights=BYTE, erase-weights=BYTE (from 1), drift=PERCENT (up to 50) or gaps=BITS (up to 30)",
        )
    }
}
