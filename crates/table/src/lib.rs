//! Tables as people save them, and their columns as a spec's inputs and outputs.
