//! Builds a document of Gaussian splats, for the readers of PLY and SPZ.

use glam::{DVec3, Vec3, Vec4};
use gltfpack_document::splats::{self, MAX_DEGREE, coefficient_count};
use gltfpack_document::{Attribute, Attributes, Document, Geometry, Meta, Mode, Primitive, Stream, Warnings};
use serde_json::json;

use crate::geometry::add_root;

/// These splats have the values that glTF stores, but the axes of their file.
#[derive(Default)]
pub(crate) struct Splats {
    pub(crate) positions: Vec<[f32; 3]>,
    /// The quaternions need not be of unit length.
    pub(crate) rotations: Vec<[f32; 4]>,
    pub(crate) scales: Vec<[f32; 3]>,
    pub(crate) opacities: Vec<[f32; 1]>,
    /// Each harmonic has an RGB coefficient for each splat.
    pub(crate) harmonics: Vec<Vec<[f32; 3]>>,
}

/// Returns the number of harmonics that are kept of a file's `degree`.
pub(crate) fn kept_harmonics(degree: usize, warnings: &mut Warnings) -> usize {
    if degree > MAX_DEGREE {
        warnings.add(
            "splat-degree",
            format_args!("the harmonics have degree {degree}, and glTF holds those up to {MAX_DEGREE}"),
        );
    }
    coefficient_count(degree.min(MAX_DEGREE))
}

/// Returns the sign that each harmonic takes when the axes are multiplied by `signs`.
fn harmonic_signs(Vec3 { x, y, z }: Vec3) -> [f32; coefficient_count(MAX_DEGREE)] {
    [1.0, y, z, x, x * y, y * z, 1.0, x * z, 1.0, y, x * y * z, y, z, x, z, x]
}

impl Splats {
    pub(crate) fn with_capacity(count: usize, harmonics: usize) -> Self {
        Self {
            positions: Vec::with_capacity(count),
            rotations: Vec::with_capacity(count),
            scales: Vec::with_capacity(count),
            opacities: Vec::with_capacity(count),
            harmonics: (0..harmonics).map(|_| Vec::with_capacity(count)).collect(),
        }
    }

    /// Appends splats, whose axes are multiplied by `signs` to give glTF's: left, up and forward.
    pub(crate) fn append(&mut self, later: Self, signs: Vec3) {
        let rotation_signs = Vec4::new(signs.y * signs.z, signs.x * signs.z, signs.x * signs.y, 1.0);
        let rotation =
            |rotation: &[f32; 4]| gltfpack_document::unit_quaternion(Vec4::from(*rotation) * rotation_signs).to_array();
        self.positions.extend(later.positions.iter().map(|&position| (Vec3::from(position) * signs).to_array()));
        self.rotations.extend(later.rotations.iter().map(rotation));
        self.scales.extend(later.scales);
        self.opacities.extend(later.opacities);
        for ((all, own), sign) in self.harmonics.iter_mut().zip(later.harmonics).zip(harmonic_signs(signs)) {
            all.extend(own.iter().map(|color| color.map(|value| value * sign)));
        }
    }

    /// `custom` holds further attributes of the splats.
    pub(crate) fn into_document(self, origin: DVec3, custom: Attributes) -> Document {
        let mut attributes = custom;
        attributes.extend([
            (Attribute::Position, Stream::from_vectors(self.positions)),
            (splats::rotation(), Stream::from_vectors(self.rotations)),
            (splats::scale(), Stream::from_vectors(self.scales)),
            (splats::opacity(), Stream::from_vectors(self.opacities)),
        ]);
        attributes.extend((0..).map(splats::coefficient).zip(self.harmonics.into_iter().map(Stream::from_vectors)));
        let mut meta = Meta::default();
        meta.extensions
            .insert(splats::EXTENSION.to_owned(), json!({ "kernel": "ellipse", "colorSpace": "srgb_rec709_display" }));
        let geometry = Geometry { mode: Mode::Points, attributes, ..Geometry::default() };
        let mut document = Document::default();
        add_root(&mut document, "", origin, vec![Primitive { geometry, material: None, meta }]);
        document
    }
}
