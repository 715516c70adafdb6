//! Checks a circuit against the reference in Verilator.
