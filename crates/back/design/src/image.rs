//! The weights of a design that takes them through its load port.

use serde::{Deserialize, Serialize};

/// What the manifest says of `NAME.weights`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Image {
    pub bytes: usize,
    /// Whether the circuit holds them from power-up. SPRAM does not.
    pub is_preloaded: bool,
    pub shape: Shape,
}

/// Everything that a circuit is made from, but for its image, as facts and their values. Designs of equal shapes can
/// run each other's images.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shape(pub Vec<(String, String)>);

impl Shape {
    /// The first way in which this shape differs from that of a circuit that has been built.
    pub fn difference(&self, built: &Shape) -> Option<String> {
        let Some(((fact, own), (_, other))) = self.0.iter().zip(&built.0).find(|(own, other)| own != other) else {
            return (self != built).then(|| "it was built by another version of nngen".to_owned());
        };
        Some(format!("{fact}: {own} in the spec, but {other} in the circuit"))
    }
}
