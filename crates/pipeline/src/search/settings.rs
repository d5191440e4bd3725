//! The settings of the geometry that a search chooses, and what each of their levels means.

use gltfpack_compare::Studio;
use gltfpack_optimize::{Freedom, GeometryTuning, MeshGroups, MeshTuning};

use super::curve::Curves;

/// The default step of positions is about this ratio of the model's diameter.
const DEFAULT_POSITION_STEP: f64 = 1.0 / 16384.0;
/// At level 0, the steps of positions and of UVs are these ratios of their defaults.
const FINEST_POSITION_SCALE: f64 = 0.25;
const FINEST_UV_SCALE: f64 = 0.125;
const FINEST_NORMAL_BITS: u32 = 11;
const DEFAULT_COLOR_BITS: u32 = 8;
/// Level 0 of simplification would have this error, as a ratio of the model's diameter.
const FINEST_ERROR: f64 = 1.0 / 65536.0;

/// One setting of the geometry. The discriminant indexes [`Levels`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Setting {
    Uvs,
    Normals,
    Colors,
    Tangents,
    /// All meshes have the same level, since those that touch share a grid.
    Positions,
    Triangles,
    /// This setting is not about any mesh. The first group stands for all animations.
    Keyframes,
}

/// The level of each setting for one group of meshes.
pub(super) type Levels = [f64; Setting::ALL.len()];

/// What the levels of the settings mean for one model.
#[derive(Clone, Copy)]
pub(super) struct Scale<'a> {
    /// The diameter of each mesh's scene, in world units.
    diameters: &'a [f64],
    /// The side of a pixel, as a ratio of the diameter.
    pixel: f64,
    /// The model is seen at close range, where no picture of the whole would show that a small part is ruined.
    keeps_small_parts: bool,
}

impl Setting {
    pub(super) const ALL: [Self; 7] =
        [Self::Uvs, Self::Normals, Self::Colors, Self::Tangents, Self::Positions, Self::Triangles, Self::Keyframes];
    /// Each group chooses these by itself, and their savings add up.
    pub(super) const ATTRIBUTES: [Self; 4] = [Self::Uvs, Self::Normals, Self::Colors, Self::Tangents];

    fn is_free(self, freedom: Freedom) -> bool {
        match self {
            Self::Uvs => freedom.uvs,
            Self::Normals => freedom.normals,
            Self::Colors => freedom.colors,
            Self::Tangents => freedom.tangents,
            Self::Positions => freedom.positions,
            Self::Triangles => freedom.triangles,
            Self::Keyframes => freedom.keyframes,
        }
    }
}

impl<'a> Scale<'a> {
    pub(super) fn new(studio: &'a Studio, keeps_small_parts: bool) -> Self {
        Self { diameters: studio.mesh_diameters(), pixel: studio.relative_pixel(), keeps_small_parts }
    }

    /// Returns the empty curves of a setting, and the levels that are worth measuring first.
    pub(super) fn curves(self, setting: Setting, freedom: Freedom) -> (Curves, Vec<f64>) {
        let level_of = |pixels: f64, finest: f64| libm::log2(pixels * self.pixel / finest);
        let position_level = |pixels: f64| level_of(pixels, DEFAULT_POSITION_STEP * FINEST_POSITION_SCALE);
        let default_position_level = -libm::log2(FINEST_POSITION_SCALE);
        let limit =
            |close: f64, otherwise: f64| if self.keeps_small_parts { close.clamp(0.0, otherwise) } else { otherwise };
        // The error of a silhouette grows in proportion to its displacement, and other errors with its square.
        let (coarsest, spacing, growth, first) = match setting {
            Setting::Uvs => (10.0, 1.0, 4.0, vec![4.0]),
            Setting::Normals => (7.0, 1.0, 4.0, vec![4.0]),
            Setting::Colors => (limit(2.0, 5.0), 1.0, 4.0, vec![1.0]),
            Setting::Tangents => (1.0, 1.0, 1.0, vec![1.0]),
            Setting::Positions => {
                (limit(position_level(0.5).max(default_position_level), 10.0), 0.5, 3.0, vec![position_level(0.3)])
            }
            Setting::Triangles => {
                let levels = [0.5, 2.0].map(|pixels| level_of(pixels, FINEST_ERROR));
                (limit(level_of(1.0, FINEST_ERROR), 13.0), 0.5, 3.0, levels.into())
            }
            Setting::Keyframes => (limit(0.0, 7.0), 1.0, 4.0, vec![1.0]),
        };
        let curves =
            Curves::new(if setting.is_free(freedom) && coarsest >= 1.0 { coarsest } else { 0.0 }, spacing, growth);
        let mut first =
            Vec::from_iter(first.into_iter().filter(|_| curves.is_open()).map(|level| curves.nearest(level)));
        first.dedup();
        (curves, first)
    }

    /// Returns the tuning for the `levels` of each group.
    pub(super) fn tuning(self, levels: &[Levels], groups: &MeshGroups, freedom: Freedom) -> GeometryTuning {
        let level = |group: usize, setting: Setting| {
            levels.get(group).filter(|_| setting.is_free(freedom)).map(|it| it[setting as usize])
        };
        let coarser = |group: usize, setting: Setting| level(group, setting).filter(|&level| level > 0.0);
        let scaled = |finest: f64| move |level: f64| (finest * libm::exp2(level)) as f32;
        let of_mesh = |(&group, diameter): (&usize, &f64)| {
            let mut mesh = MeshTuning::default();
            mesh.error = coarser(group, Setting::Triangles).map(scaled(FINEST_ERROR * diameter));
            mesh.uv_scale = level(group, Setting::Uvs).map(scaled(FINEST_UV_SCALE));
            mesh.normal_bits = level(group, Setting::Normals).map(|level| FINEST_NORMAL_BITS - level as u32);
            mesh.color_bits = coarser(group, Setting::Colors).map(|level| DEFAULT_COLOR_BITS - level as u32);
            mesh.drops_tangents = coarser(group, Setting::Tangents).is_some();
            mesh
        };
        let mut tuning = GeometryTuning::default();
        tuning.meshes = groups.of_mesh.iter().zip(self.diameters).map(of_mesh).collect();
        tuning.position_scale = level(0, Setting::Positions).map(scaled(FINEST_POSITION_SCALE));
        tuning.ignores_small_parts = !self.keeps_small_parts && tuning.position_scale.is_some();
        tuning.animation_slack = coarser(0, Setting::Keyframes).map(scaled(1.0));
        tuning
    }
}

/// Returns the step of positions in a tuning, as a ratio of the model's diameter.
pub(super) fn position_step(tuning: &GeometryTuning) -> Option<f64> {
    tuning.position_scale.map(|scale| f64::from(scale) * DEFAULT_POSITION_STEP)
}
