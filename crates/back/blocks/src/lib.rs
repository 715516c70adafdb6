//! Small pieces of control and storage that folded circuits share. Each is a description, which gives its cost before
//! it is built.

mod counter;
mod delay;
mod queue;
mod table;

pub use counter::{Count, Counter};
pub use delay::{DelayLine, PulseDelay};
pub use queue::Queue;
pub use table::Table;
