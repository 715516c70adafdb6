//! Proves that a circuit equals its spec on every input.
