//! What tells one network from another.

use nngen_spec::{Source, Spec};
use sha2::{Digest, Sha256};

use crate::Shape;

/// A hash of the [`canonical_text`].
pub fn identity(spec: &Spec) -> u64 {
    hash(&canonical_text(spec))
}

/// What the circuit computes, as a spec without its name or the host's tables of columns and classes.
pub fn canonical_text(spec: &Spec) -> String {
    let mut network = spec.clone().into_network();
    network.name = "design".into();
    for signal in &mut network.signals {
        match &mut signal.source {
            Source::Input { columns, .. } => *columns = None,
            Source::Neuron { decode, .. } => *decode = None,
        }
    }
    Spec::new(network).expect("the network was valid with them").to_toml()
}

/// A hash that all the networks share which one reloadable circuit can take.
pub fn identity_of_shape(shape: &Shape) -> u64 {
    hash(&serde_json::to_string(shape).expect("a shape is plain data"))
}

fn hash(text: &str) -> u64 {
    u64::from_be_bytes(*Sha256::digest(text).first_chunk().expect("a hash has 32 bytes"))
}
