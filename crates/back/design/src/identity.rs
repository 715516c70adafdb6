//! What tells one network from another.

use nngen_spec::{Source, Spec};
use sha2::{Digest, Sha256};

/// A hash of what the circuit computes. Its name, circuit options and the host's tables of columns and classes play no
/// part.
pub fn identity(spec: &Spec) -> u64 {
    let mut network = spec.clone().into_network();
    network.name = "design".into();
    for signal in &mut network.signals {
        match &mut signal.source {
            Source::Input { columns, .. } => *columns = None,
            Source::Neuron { decode, .. } => *decode = None,
        }
    }
    let hash = Sha256::digest(Spec::new(network).expect("the network was valid with them").to_toml());
    u64::from_be_bytes(*hash.first_chunk().expect("a hash has 32 bytes"))
}
