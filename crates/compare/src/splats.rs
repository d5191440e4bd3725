//! Draws Gaussian splats as `KHR_gaussian_splatting` describes it. They have no surface, so only pictures compare them.

use std::borrow::Cow;

use glam::{Affine3A, DMat4, Mat3, Mat3A, Quat, Vec2, Vec3, Vec3A, Vec4};
use gltfpack_document::{Attribute, splats};
use gltfpack_texture::Pixels;

use crate::model::Model;
use crate::pose::AnimatedProperties;

/// No more splats than this are drawn, since any number of nodes may draw the same ones.
const MAX_SPLATS: usize = 1 << 24;
/// The camera leaves out this ratio of the splats on each side, since captures have strays and a distant background.
const OUTLIERS: f32 = 0.05;
/// The camera is this many radii of the field from its centre, and its focal length is the side of the picture.
const DISTANCE: f32 = 2.0;
/// Viewers add this variance, in square pixels, so that no splat falls between the pixels.
const DILATION: f32 = 0.3;
/// A splat ends at three standard deviations.
const MAX_SQUARED_DISTANCE: f32 = 9.0;
/// Nothing shows behind a pixel that lets less light through.
const MIN_TRANSMITTANCE: f32 = 1e-3;
const BACKGROUND: Vec3A = Vec3A::new(0.3, 0.33, 0.4);

/// A field is one primitive of splats, as one node draws it.
struct Field<'a> {
    to_world: Affine3A,
    positions: Cow<'a, [[f32; 3]]>,
    rotations: Cow<'a, [[f32; 4]]>,
    scales: Cow<'a, [[f32; 3]]>,
    opacities: Cow<'a, [f32]>,
    harmonics: Vec<Cow<'a, [[f32; 3]]>>,
}

/// These are the splats of one scene in its rest pose.
pub(crate) struct Splats<'a>(Vec<Field<'a>>);

/// The sphere that the cameras look at.
#[derive(Clone, Copy)]
pub(crate) struct Framing {
    centre: Vec3A,
    radius: f32,
}

/// A splat in a picture.
struct Ellipse {
    distance: f32,
    centre: Vec2,
    /// These are the `xx`, `xy` and `yy` terms of the covariance.
    covariance: Vec3,
    color: Vec3,
    opacity: f32,
}

impl<'a> Splats<'a> {
    pub(crate) fn of(model: &Model<'a>, scene: usize, normalization: DMat4) -> Self {
        let document = model.document;
        let pose = model.pose(&AnimatedProperties::default());
        let mut fields = Vec::new();
        let mut count = 0;
        for id in model.scene_nodes(scene).all() {
            let primitives = document.nodes[id].mesh.iter().flat_map(|&mesh| &document.meshes[mesh].primitives);
            for geometry in primitives.filter(|primitive| primitive.is_splats()).map(|primitive| &primitive.geometry) {
                count += geometry.vertex_count();
                let stream = |attribute: Attribute| &geometry.attributes[&attribute];
                let harmonics = 0..splats::degree(geometry).map_or(0, splats::coefficient_count);
                fields.extend((fields.is_empty() || count <= MAX_SPLATS).then(|| Field {
                    to_world: Affine3A::from_mat4((normalization * pose.world[id.index()]).as_mat4()),
                    positions: stream(Attribute::Position).vectors(),
                    rotations: stream(splats::rotation()).vectors(),
                    scales: stream(splats::scale()).vectors(),
                    opacities: stream(splats::opacity()).values(),
                    harmonics: harmonics.map(|index| stream(splats::coefficient(index)).vectors()).collect(),
                }));
            }
        }
        Self(fields)
    }

    /// Returns `None` if there are no splats.
    pub(crate) fn framing(&self) -> Option<Framing> {
        let (mut points, mut sizes) = (Vec::new(), Vec::new());
        for Field { to_world, positions, scales, .. } in &self.0 {
            points
                .extend(positions.iter().map(|&at| to_world.transform_point3a(at.into())).filter(|at| at.is_finite()));
            sizes.extend(scales.iter().map(|&scale| to_world.transform_vector3(scale.into()).length()));
        }
        let quantile = |mut values: Vec<f32>, ratio: f32| {
            let rank = ((values.len().checked_sub(1)?) as f32 * ratio).round() as usize;
            Some(*values.select_nth_unstable_by(rank, f32::total_cmp).1)
        };
        let corner = |ratio: f32| {
            let [x, y, z] = [0, 1, 2].map(|axis| quantile(points.iter().map(|at| at[axis]).collect(), ratio));
            Some(Vec3A::new(x?, y?, z?))
        };
        let (min, max) = (corner(OUTLIERS)?, corner(1.0 - OUTLIERS)?);
        Some(Framing { centre: min.midpoint(max), radius: min.distance(max) / 2.0 + 2.0 * quantile(sizes, 0.5)? })
    }

    /// Renders an image whose alpha is 1 where anything is drawn, and 0 elsewhere.
    pub(crate) fn render(&self, Framing { centre, radius }: Framing, from: Vec3A, side: usize) -> Pixels {
        let back = Vec3::from(from).normalize();
        let right = Vec3::Y.cross(back).normalize();
        let to_camera = Mat3A::from(Mat3::from_cols(right, right.cross(back), -back).transpose());
        let eye = centre + Vec3A::from(back) * (DISTANCE * radius);
        let mut ellipses = Vec::new();
        for field in &self.0 {
            let to_local = Mat3::from(field.to_world.matrix3).inverse();
            ellipses.extend((0..field.positions.len()).filter_map(|splat| {
                let ray = field.to_world.transform_point3a(field.positions[splat].into()) - eye;
                let (centre, covariance) =
                    field.project(splat, to_camera, ray, side as f32).filter(|_| ray.length() > radius / 10.0)?;
                let color = field.color(splat, (to_local * Vec3::from(ray)).normalize());
                Some(Ellipse { distance: ray.length(), centre, covariance, color, opacity: field.opacities[splat] })
                    .filter(|_| color.is_finite() && covariance.is_finite())
            }));
        }
        ellipses.sort_by(|a, b| a.distance.total_cmp(&b.distance));

        // A sample has the colour so far, and the transmittance of all that is in front.
        let mut samples = vec![Vec4::W; side * side];
        ellipses.iter().for_each(|ellipse| ellipse.composite(&mut samples, side));
        let pixel = |sample: &Vec4| {
            let color = Vec3A::from_vec4(*sample) + BACKGROUND * sample.w;
            let [red, green, blue] = (color * 255.0 + 0.5).to_array().map(|value| value as u8);
            [red, green, blue, (sample.w < 1.0).into()]
        };
        Pixels::new([side as u32; 2], samples.iter().map(pixel).collect())
    }
}

impl Field<'_> {
    /// Returns the centre and the covariance in pixels, by the affine approximation of the projection.
    fn project(&self, splat: usize, to_camera: Mat3A, ray: Vec3A, side: f32) -> Option<(Vec2, Vec3)> {
        let seen = to_camera * ray;
        let slope = Some(seen.truncate() / seen.z).filter(|slope| seen.z > 0.0 && slope.abs().max_element() < 0.65)?;
        let rotation = Quat::from_vec4(gltfpack_document::unit_quaternion(self.rotations[splat]));
        let axes = Mat3::from_quat(rotation) * Mat3::from_diagonal(self.scales[splat].into());
        let rows = (to_camera * self.to_world.matrix3 * Mat3A::from(axes)).transpose();
        let x = (rows.x_axis - rows.z_axis * slope.x) * (side / seen.z);
        let y = (rows.y_axis - rows.z_axis * slope.y) * (side / seen.z);
        Some(((slope + 0.5) * side, Vec3::new(x.dot(x) + DILATION, x.dot(y), y.dot(y) + DILATION)))
    }

    /// Evaluates the real spherical harmonics, with the Condon-Shortley phase.
    fn color(&self, splat: usize, Vec3 { x, y, z }: Vec3) -> Vec3 {
        let (xx, yy, zz) = (x * x, y * y, z * z);
        let basis = [
            splats::HARMONIC_0,
            -0.488_602_5 * y,
            0.488_602_5 * z,
            -0.488_602_5 * x,
            1.092_548_4 * x * y,
            -1.092_548_4 * y * z,
            0.315_391_57 * (2.0 * zz - xx - yy),
            -1.092_548_4 * x * z,
            0.546_274_2 * (xx - yy),
            -0.590_043_6 * y * (3.0 * xx - yy),
            2.890_611_4 * x * y * z,
            -0.457_045_8 * y * (4.0 * zz - xx - yy),
            0.373_176_34 * z * (2.0 * zz - 3.0 * xx - 3.0 * yy),
            -0.457_045_8 * x * (4.0 * zz - xx - yy),
            1.445_305_7 * z * (xx - yy),
            -0.590_043_6 * x * (xx - 3.0 * yy),
        ];
        let sum: Vec3 = self.harmonics.iter().zip(basis).map(|(colors, value)| Vec3::from(colors[splat]) * value).sum();
        if sum.is_finite() { (sum + 0.5).max(Vec3::ZERO) } else { sum }
    }
}

impl Ellipse {
    /// Blends the splat behind what has been drawn.
    fn composite(&self, samples: &mut [Vec4], side: usize) {
        let Vec3 { x: xx, y: xy, z: yy } = self.covariance;
        let pixels = |centre: f32, squared_reach: f32| {
            let reach = squared_reach.sqrt();
            ((centre - reach).round() as usize).min(side)..((centre + reach).round() as usize).min(side)
        };
        // Along a row the splat is a Gaussian too, with this variance.
        let variance = (xx - xy * xy / yy).max(DILATION);
        for row in pixels(self.centre.y, MAX_SQUARED_DISTANCE * yy) {
            let down = row as f32 + 0.5 - self.centre.y;
            let (middle, to_row) = (self.centre.x + down * xy / yy, down * down / yy);
            for column in pixels(middle, (MAX_SQUARED_DISTANCE - to_row).max(0.0) * variance) {
                let sample = &mut samples[row * side + column];
                if sample.w > MIN_TRANSMITTANCE {
                    let across = column as f32 + 0.5 - middle;
                    let alpha = self.opacity.min(1.0) * libm::expf(-0.5 * (to_row + across * across / variance));
                    *sample += self.color.extend(-1.0) * (alpha.max(0.0) * sample.w);
                }
            }
        }
    }
}
