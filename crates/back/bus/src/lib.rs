//! Puts a core behind SPI, Wishbone or AXI4-Lite.
//!
//! A `protocol` turns its bus's signals into accesses, `registers` decides and answers them, and two queues of one
//! entry lie between those and the core: `sample` and `result`. A sample and a result pass through one address each,
//! word by word. An address for each word would cost a decoder and a multiplexer that grow with the network.

mod driver;
mod layout;
mod protocol;
mod registers;
mod result;
mod sample;
mod wrapper;

pub use driver::driver;
pub use layout::suits_serial;
pub use wrapper::wrap;
