//! The attributes of `KHR_gaussian_splatting`, with its ellipse kernel.

use crate::{AccessorType, Attribute, Geometry, Mode, Primitive};

/// This is the name of the extension.
pub const EXTENSION: &str = "KHR_gaussian_splatting";
/// The spherical harmonics have at most this degree.
pub const MAX_DEGREE: usize = 3;
/// This is the value of the harmonic of degree 0. The diffuse colour is 0.5 plus this times its coefficient.
pub const HARMONIC_0: f32 = 0.282_094_8;

fn attribute(name: impl std::fmt::Display) -> Attribute {
    Attribute::Custom(format!("{EXTENSION}:{name}"))
}

/// Returns the attribute that holds a unit quaternion for each splat.
pub fn rotation() -> Attribute {
    attribute("ROTATION")
}

/// Returns the attribute that holds the standard deviation along each of a splat's axes.
pub fn scale() -> Attribute {
    attribute("SCALE")
}

/// Returns the attribute that holds the opacity at a splat's centre.
pub fn opacity() -> Attribute {
    attribute("OPACITY")
}

/// Returns the attribute that holds the RGB coefficient of a harmonic. They are counted by degree, and then by order.
pub fn coefficient(index: usize) -> Attribute {
    let degree = index.isqrt();
    attribute(format_args!("SH_DEGREE_{degree}_COEF_{}", index - degree * degree))
}

/// Returns the number of harmonics up to and including `degree`.
pub const fn coefficient_count(degree: usize) -> usize {
    (degree + 1) * (degree + 1)
}

/// Returns the highest degree of which a geometry has every coefficient.
pub fn degree(geometry: &Geometry) -> Option<usize> {
    let all = 0..coefficient_count(MAX_DEGREE);
    all.take_while(|&index| has(geometry, &coefficient(index), AccessorType::Vec3)).count().isqrt().checked_sub(1)
}

fn has(geometry: &Geometry, attribute: &Attribute, accessor_type: AccessorType) -> bool {
    geometry.attributes.get(attribute).is_some_and(|stream| stream.format().accessor_type == accessor_type)
}

impl Primitive {
    /// Returns whether the primitive is a field of splats with the ellipse kernel and all attributes which that needs.
    ///
    /// A nested extension may give the attributes another meaning, so such a primitive does not count.
    pub fn is_splats(&self) -> bool {
        let Some(extension) = self.meta.extensions.get(EXTENSION) else { return false };
        let geometry = &self.geometry;
        let required = [
            (Attribute::Position, AccessorType::Vec3),
            (rotation(), AccessorType::Vec4),
            (scale(), AccessorType::Vec3),
            (opacity(), AccessorType::Scalar),
        ];
        extension["kernel"] == "ellipse"
            && extension["extensions"].as_object().is_none_or(|nested| nested.is_empty())
            && geometry.mode == Mode::Points
            && required.iter().all(|(attribute, accessor_type)| has(geometry, attribute, *accessor_type))
            && degree(geometry).is_some()
    }
}
