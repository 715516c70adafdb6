//! Trains neurons from tables, and converts between their kinds.
