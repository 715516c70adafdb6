//! Compiles trained neurons to small, verified Verilog for iCE40 FPGAs.
