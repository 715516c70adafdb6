//! The software reference for neuron specs.
