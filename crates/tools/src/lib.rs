//! Finds and runs the outside tools, and writes files whole or not at all.
