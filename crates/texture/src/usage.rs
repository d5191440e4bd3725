//! What the texels of an image mean, and how they are sampled.

/// What the texels mean, from the most forgiving to the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Class {
    /// sRGB colour.
    Color,
    /// Linear data.
    Data,
    /// Tangent-space normals.
    Normal,
}

/// What lies past an edge.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wrap {
    /// The opposite edge.
    Repeat,
    /// The image, backwards.
    Mirror,
    /// The edge itself.
    Clamp,
}

impl Wrap {
    /// The texel that is shown in place of `texel`, along a side of `length` texels.
    pub fn apply(self, texel: isize, length: usize) -> usize {
        let length = length as isize;
        let inside = match self {
            Self::Repeat => texel.rem_euclid(length),
            Self::Mirror => texel.rem_euclid(2 * length).min((-1 - texel).rem_euclid(2 * length)),
            Self::Clamp => texel.clamp(0, length - 1),
        };
        inside as usize
    }
}

/// What the alpha channel is for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Alpha {
    /// Nothing samples it.
    Unused,
    /// It has nothing to do with the colour beside it.
    Data,
    /// The colour shows as far as alpha lets it.
    Blend,
    /// The colour shows where alpha reaches this cutoff, from 0 to 1.
    Mask(f32),
}

/// How an image is sampled.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Usage {
    /// What the texels mean.
    pub class: Class,
    /// Whether red, green and blue are sampled.
    pub channels: [bool; 3],
    /// What alpha is for.
    pub alpha: Alpha,
    /// Across and down.
    pub wrap: [Wrap; 2],
    /// Magnified texels are shown as squares.
    pub is_pixelated: bool,
    /// Mip levels are sampled.
    pub has_mips: bool,
}

impl Usage {
    /// Red, green and blue, through a sampler with the defaults of glTF.
    pub fn new(class: Class) -> Self {
        Self {
            class,
            channels: [true; 3],
            alpha: Alpha::Unused,
            wrap: [Wrap::Repeat; 2],
            is_pixelated: false,
            has_mips: true,
        }
    }

    /// A usage that serves both.
    #[must_use]
    pub fn union(self, other: Self) -> Self {
        let alpha = match (self.alpha, other.alpha) {
            (a, b) if a == b => a,
            (Alpha::Mask(a), Alpha::Mask(b)) => Alpha::Mask(a.min(b)),
            (Alpha::Blend | Alpha::Mask(_), Alpha::Blend | Alpha::Mask(_)) => Alpha::Blend,
            // One of them sees the colour whatever alpha is.
            _ => Alpha::Data,
        };
        Self {
            class: self.class.max(other.class),
            channels: std::array::from_fn(|at| self.channels[at] || other.channels[at]),
            alpha,
            wrap: std::array::from_fn(|at| if self.wrap[at] == other.wrap[at] { self.wrap[at] } else { Wrap::Clamp }),
            is_pixelated: self.is_pixelated || other.is_pixelated,
            has_mips: self.has_mips || other.has_mips,
        }
    }

    /// Whether each of red, green, blue and alpha is sampled.
    pub fn sampled(&self) -> [bool; 4] {
        let [red, green, blue] = self.channels;
        [red, green, blue, self.alpha != Alpha::Unused]
    }

    /// A KTX2 has channel layouts of their own for such an image.
    pub(crate) fn is_red_alone(&self) -> bool {
        self.class == Class::Data && self.sampled() == [true, false, false, false]
    }
}
