//! The greatest sizes that a spec may have.

/// Bytes in a spec or a file of weights.
pub const FILE_BYTES: u64 = 256 << 20;
/// Weights, references, elements and remembered values in a whole spec.
pub const ITEMS: usize = 8_000_000;
/// Elements in one vector.
pub const ELEMENTS: usize = 1_000_000;
/// Axes in a shape.
pub const AXES: usize = 8;
/// Taps of all the windows of convolutions and pools, over every channel, for one sample.
pub const PRODUCTS: usize = 2_000_000_000;
/// Bits in a type.
pub const TYPE_BITS: u32 = 1024;
/// Bits in the numerator or denominator of a number. Every `f64` fits.
pub const NUMBER_BITS: usize = 4096;
/// Bits in the numerator or denominator of an unrounded value.
pub const VALUE_BITS: usize = 8192;
/// Samples that `prev` reaches back.
pub const AGE: usize = 100_000;
/// The order of a moment.
pub const MOMENT_ORDER: u32 = 64;

pub(crate) fn too_many_items() -> String {
    format!("the spec is past the limit of {ITEMS} weights, references and elements")
}

pub(crate) fn too_many_products() -> String {
    format!("the windows of the spec are past the limit of {PRODUCTS} products a sample")
}

pub(crate) fn check_shape(shape: &[usize]) -> Result<(), String> {
    if shape.len() > AXES {
        return Err(format!("a shape is past the limit of {AXES} axes"));
    }
    if !(1..=ELEMENTS).contains(&shape.iter().copied().fold(1, usize::saturating_mul)) {
        return Err(format!("a vector needs at least 1 element, and the limit is {ELEMENTS}"));
    }
    Ok(())
}
