//! Netlists of LUTs, carry chains and registers, and their Verilog.
