//! The hardware for each way to fold a layer. Each piece is first a description, which gives its cost and its timing.

mod accumulate;
mod built;
mod elementwise;
mod engine;
mod kernel;
mod padding;
mod reader;
mod sliding;
mod source;
mod stream;
mod way;

pub use built::Setting;
#[cfg(test)]
pub use engine::Feed;
pub use kernel::{Kernel, Unrolled};
pub use source::{History, Scatter};
pub use stream::{Beats, Stream};
pub use way::{Datapath, Inputs, Way};
