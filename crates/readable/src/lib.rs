//! Verilog for people to read, from the word-level graph.
