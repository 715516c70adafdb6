//! TensorFlow Lite files. An int8 operator does just what TensorFlow Lite Micro's reference kernel does.

mod call;
mod fixed_point;
mod graph;
mod names;
mod operators;
mod schema;
mod table;

pub use graph::trace;
