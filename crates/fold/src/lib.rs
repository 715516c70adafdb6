//! Circuits that take several cycles a sample, and streaming interfaces.
