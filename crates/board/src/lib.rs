//! iCE40 boards, the serial shell and the bitstream build.
