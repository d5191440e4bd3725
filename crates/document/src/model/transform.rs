//! The transforms of nodes.

use glam::{DMat3, DMat4, DQuat, DVec3, DVec4};

use crate::{Error, Id, Node, Result};

/// This transform scales, then rotates, and then translates.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Trs {
    pub translation: DVec3,
    pub rotation: DQuat,
    pub scale: DVec3,
}

impl Trs {
    /// This transform changes nothing.
    pub const IDENTITY: Self = Self { translation: DVec3::ZERO, rotation: DQuat::IDENTITY, scale: DVec3::ONE };

    /// Returns the transform as a matrix. The rotation is normalized first, since files round it.
    pub fn matrix(&self) -> DMat4 {
        if self.rotation == DQuat::IDENTITY {
            return DMat4 { w_axis: self.translation.extend(1.0), ..DMat4::from_diagonal(self.scale.extend(1.0)) };
        }
        let rotation = DVec4::from(self.rotation).try_normalize().map_or(DQuat::IDENTITY, DQuat::from_vec4);
        DMat4::from_scale_rotation_translation(self.scale, rotation, self.translation)
    }

    /// Decomposes a matrix. Returns `None` if it has shear, a zero scale, or a value that is not finite.
    pub fn of(matrix: &DMat4) -> Option<Self> {
        /// Rotations in files are rounded to floats.
        const MAX_SHEAR: f64 = 2e-6;
        let scale = matrix.diagonal().truncate();
        let translation = matrix.w_axis.truncate();
        let unrotated = Self { translation, scale, ..Self::IDENTITY };
        if scale.min_element() > 0.0 && matrix.is_finite() && *matrix == unrotated.matrix() {
            return Some(unrotated);
        }
        let [x, y, z] = [matrix.x_axis, matrix.y_axis, matrix.z_axis].map(|axis| axis.truncate().try_normalize());
        let x = x?;
        let y = y?;
        let z = z?;
        let is_orthogonal = [x.dot(y), y.dot(z), z.dot(x)].iter().all(|cosine| cosine.abs() <= MAX_SHEAR);
        let (scale, rotation, translation) = matrix.to_scale_rotation_translation();
        (is_orthogonal && matrix.is_finite()).then(|| Self { translation, rotation: rotation.normalize(), scale })
    }

    /// Decomposes any affine matrix into a TRS and, if it has shear, a rotation that is applied before the TRS.
    ///
    /// This is the singular value decomposition by Hestenes' method, which rotates pairs of columns until all are
    /// orthogonal.
    pub fn split(matrix: &DMat4) -> (Self, Option<DQuat>) {
        const PAIRS: [(usize, usize); 3] = [(0, 1), (1, 2), (0, 2)];
        const SWEEPS: usize = 12;
        /// Shear below the first value is rounding at any scale. With six decimals, a small scale can give up to the
        /// second.
        const ROUNDING: [f64; 2] = [1e-4, 2e-3];
        let mut columns = [matrix.x_axis, matrix.y_axis, matrix.z_axis].map(DVec4::truncate);
        let mut right_vectors = DVec3::AXES;
        let cosine = |(a, b): (usize, usize)| columns[a].normalize_or_zero().dot(columns[b].normalize_or_zero());
        let shortest = columns.map(DVec3::length).into_iter().fold(f64::MAX, f64::min);
        let shears =
            PAIRS.into_iter().any(|pair| cosine(pair).abs() > (2e-6 / shortest).clamp(ROUNDING[0], ROUNDING[1]));
        for (a, b) in PAIRS.into_iter().cycle().take(if shears { 3 * SWEEPS } else { 0 }) {
            let difference = columns[a].length_squared() - columns[b].length_squared();
            let (sin, cos) = libm::sincos(libm::atan2(2.0 * columns[a].dot(columns[b]), difference) / 2.0);
            for set in [&mut columns, &mut right_vectors] {
                (set[a], set[b]) = (cos * set[a] + sin * set[b], cos * set[b] - sin * set[a]);
            }
        }

        // The longest column comes first, since a short one may have no direction.
        let mut order = [0, 1, 2];
        order.sort_by(|&a, &b| columns[b].length_squared().total_cmp(&columns[a].length_squared()));
        let [first, second, third] = order;
        let mut axes = DVec3::AXES;
        axes[first] = columns[first].normalize_or(axes[first]);
        let noise = 1e-12 * columns[first].length();
        let across = Some(columns[second].reject_from_normalized(axes[first])).filter(|rest| rest.length() > noise);
        axes[second] = across.and_then(DVec3::try_normalize).unwrap_or(axes[first].any_orthonormal_vector());
        axes[third] = axes[(third + 1) % 3].cross(axes[(third + 2) % 3]);

        let rotation = |[x, y, z]: [DVec3; 3]| DQuat::from_mat3(&DMat3::from_cols(x, y, z)).normalize();
        let scale = DVec3::from([0, 1, 2].map(|axis| axes[axis].dot(columns[axis])));
        let outer = Self { translation: matrix.w_axis.truncate(), rotation: rotation(axes), scale };
        (outer, shears.then(|| rotation(right_vectors).inverse()))
    }
}

/// A node's transform is kept as TRS or as a matrix, whichever the file has.
#[derive(Clone, Debug, PartialEq)]
pub enum Transform {
    Trs(Trs),
    Matrix(Box<DMat4>),
}

impl Transform {
    /// Returns the transform as a matrix.
    pub fn matrix(&self) -> DMat4 {
        match self {
            Self::Trs(trs) => trs.matrix(),
            Self::Matrix(matrix) => **matrix,
        }
    }

    /// Returns the transform as TRS. Shear would be lost, but the reader leaves none in a document.
    pub fn parts(&self) -> Trs {
        match self {
            Self::Trs(trs) => *trs,
            Self::Matrix(matrix) => Trs::split(matrix).0,
        }
    }

    /// Fails if the transform overflows the 32-bit floats that viewers use.
    pub(crate) fn check_range(&self, node: Id<Node>) -> Result<()> {
        let fits = |vector: DVec3| vector.as_vec3().is_finite();
        let is_valid = match self {
            Self::Trs(trs) => fits(trs.translation) && fits(trs.scale) && trs.rotation.is_finite(),
            Self::Matrix(matrix) => matrix.as_mat4().is_finite(),
        };
        if is_valid { Ok(()) } else { Err(Error::at(node, "its transform overflows 32-bit floats")) }
    }
}

impl Default for Transform {
    fn default() -> Self {
        Self::Trs(Trs::IDENTITY)
    }
}
