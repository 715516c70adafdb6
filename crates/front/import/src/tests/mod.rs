//! Models are put together here; those from real exporters are in the command's tests.

mod builder;
mod damage;
mod exactness;
mod float;
mod operators;
mod random;
mod windows;
