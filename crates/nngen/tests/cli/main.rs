//! Tests through the command line: one binary, so that it links once.

mod build;
mod buses;
mod compile;
mod convert;
mod docs;
mod engine;
mod eval;
mod families;
mod firmware;
mod fold;
mod import;
mod mishaps;
mod prove;
mod report;
mod run;
mod specs;
mod styles;
mod support;
mod train;
mod verify;
