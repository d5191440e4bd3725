//! The PLY that the training of Gaussian splats writes. It holds the parameters before their activation functions.

use glam::{DVec3, Vec3};
use gltfpack_document::{Document, Result, Warnings};

use super::custom::Custom;
use super::header::{Element, Scalar};
use super::table::{Body, Table};
use super::vertices::{ColorProperties, NORMAL, POSITION};
use crate::geometry::origin;
use crate::splats::{Splats, kept_harmonics};

/// Training uses the axes of a camera: right, down and forward.
const AXIS_SIGNS: Vec3 = Vec3::new(-1.0, -1.0, 1.0);
/// A splat with only two scales is a disc, whose thickness is this ratio of its width.
const DISC_THICKNESS: f32 = 1e-3;

/// This says which properties of a vertex hold what.
pub(super) struct Layout {
    position: [usize; 3],
    rotation: [usize; 4],
    width: [usize; 2],
    thickness: Option<usize>,
    opacity: usize,
    harmonics: Vec<[usize; 3]>,
    /// These properties do not become custom attributes.
    used: Vec<usize>,
}

impl Layout {
    /// Returns `None` unless the vertices are splats.
    pub(super) fn of(element: &Element, warnings: &mut Warnings) -> Option<Self> {
        let position = element.find_all(POSITION)?;
        // The real part is stored first.
        let rotation = element.find_all([&["rot_1"], &["rot_2"], &["rot_3"], &["rot_0"]])?;
        let (width, thickness) = (element.find_all([&["scale_0"], &["scale_1"]])?, element.find(&["scale_2"]));
        let opacity = element.find(&["opacity"])?;
        let diffuse = element.find_all([&["f_dc_0"], &["f_dc_1"], &["f_dc_2"]])?;
        // All red coefficients come first, then the green ones and the blue ones.
        let rest = Vec::from_iter((0..=u8::MAX).map_while(|index| element.find(&[&format!("f_rest_{index}")])));
        let per_channel = rest.len() / 3;
        let count = kept_harmonics((per_channel + 1).isqrt() - 1, warnings);
        let higher = (0..count - 1).map(|index| [0, 1, 2].map(|channel| rest[channel * per_channel + index]));
        let harmonics = [diffuse].into_iter().chain(higher).collect();

        let mut used = [&position[..], &rotation, &width, thickness.as_slice(), &[opacity], &diffuse, &rest].concat();
        // The normals are zeros, and the colours only repeat the harmonics for programs that show points.
        used.extend(element.find_all(NORMAL).into_iter().flatten());
        used.extend(ColorProperties::of(element).into_iter().flat_map(ColorProperties::all));
        Some(Self { position, rotation, width, thickness, opacity, harmonics, used })
    }

    pub(super) fn read(&self, body: &Body, element: &Element, warnings: &mut Warnings) -> Result<Document> {
        let origin = self.origin(body, element)?;
        let mut splats = Splats::with_capacity(element.count as usize, self.harmonics.len());
        let mut custom = Custom::new(element, &self.used, warnings);
        body.read(
            element,
            |table| Ok((self.activate(&table, origin), table)),
            |(later, table)| {
                splats.append(later, AXIS_SIGNS);
                custom.append(&table);
            },
        )?;
        Ok(splats.into_document(origin * AXIS_SIGNS.as_dvec3(), custom.finish(element, warnings)))
    }

    /// Only doubles have more precision than glTF's positions, so only they are worth a pass of their own.
    fn origin(&self, body: &Body, element: &Element) -> Result<DVec3> {
        let mut positions = Vec::new();
        if element.properties[self.position[0]].scalar == Scalar::F64 {
            body.read(element, |table| Ok(table.points(self.position)), |later| positions.extend(later))?;
        }
        Ok(origin(&positions))
    }

    fn activate(&self, table: &Table, origin: DVec3) -> Splats {
        let scale = |record: usize| {
            let [x, y] = table.get(self.width, record).map(|logarithm| libm::expf(logarithm as f32));
            let z = self.thickness.map(|thickness| libm::expf(table.get([thickness], record)[0] as f32));
            [x, y, z.unwrap_or(x.min(y) * DISC_THICKNESS)]
        };
        let sigmoid = |[logit]: [f32; 1]| [1.0 / (1.0 + libm::expf(-logit))];
        Splats {
            positions: table
                .points(self.position)
                .into_iter()
                .map(|point| (point - origin).as_vec3().to_array())
                .collect(),
            rotations: table.floats(self.rotation),
            scales: (0..table.len).map(scale).collect(),
            opacities: table.floats([self.opacity]).into_iter().map(sigmoid).collect(),
            harmonics: self.harmonics.iter().map(|&color| table.floats(color)).collect(),
        }
    }
}
