//! A sensor's raw samples, and sliding windows over them, as a spec's inputs.
//!
//! A [`Sensor`] says what its counts are worth. A model that reads a whole window at once has a [`Layout`], by which
//! [`unroll`] turns a recording into its rows, and [`windowed`] makes its spec take one sample at a time.

mod error;
mod layout;
mod recording;
mod sensor;
#[cfg(test)]
mod tests;
mod windowed;

pub use error::Error;
pub use layout::Layout;
pub use recording::unroll;
pub use sensor::{Assignment, Sensor, Sensors};
pub use windowed::windowed;
