//! Describes what the texels of an image represent, and how they are sampled.

/// The kind of data in a texture. The variants are ordered from the most tolerant of error to the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Class {
    /// The texels are sRGB colours.
    Color,
    /// The texels are linear data, such as roughness or occlusion.
    Data,
    /// The texels are tangent-space normals.
    Normal,
}

/// A sampler's wrap mode, which decides what is read outside the image.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wrap {
    /// The image repeats, as with `REPEAT`.
    Repeat,
    /// The image repeats mirrored, as with `MIRRORED_REPEAT`.
    Mirror,
    /// The edge texel repeats, as with `CLAMP_TO_EDGE`.
    Clamp,
}

impl Wrap {
    /// Maps a texel coordinate into `0..length`, where `length` is the width or the height of the image.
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

/// The way in which materials use the alpha channel.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Alpha {
    /// No material samples alpha.
    Unused,
    /// Alpha holds data that is independent of the colour channels.
    Data,
    /// Alpha is the opacity of the colour, as in the `BLEND` alpha mode.
    Blend,
    /// The colour is visible where alpha is at least this cutoff, from 0 to 1, as in the `MASK` alpha mode.
    Mask(f32),
}

/// A description of how an image is sampled, which decides how it is filtered and encoded.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Usage {
    /// The kind of data that the texels hold.
    pub class: Class,
    /// These flags say whether red, green and blue are sampled.
    pub channels: [bool; 3],
    /// The way in which the alpha channel is used.
    pub alpha: Alpha,
    /// The wrap modes along the horizontal (S) and vertical (T) axes.
    pub wrap: [Wrap; 2],
    /// The sampler magnifies with the `NEAREST` filter, so texels appear as squares.
    pub is_pixelated: bool,
    /// The sampler's minification filter reads mip levels.
    pub has_mips: bool,
}

impl Usage {
    /// Creates a usage that samples red, green and blue with repeat wrapping, linear filtering and mip levels.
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

    /// Returns a usage that meets the needs of both `self` and `other`.
    #[must_use]
    pub fn union(self, other: Self) -> Self {
        let alpha = match (self.alpha, other.alpha) {
            (a, b) if a == b => a,
            (Alpha::Mask(a), Alpha::Mask(b)) => Alpha::Mask(a.min(b)),
            (Alpha::Blend | Alpha::Mask(_), Alpha::Blend | Alpha::Mask(_)) => Alpha::Blend,
            // One of the two usages samples the colour regardless of alpha.
            _ => Alpha::Data,
        };
        Self {
            class: self.class.max(other.class),
            channels: std::array::from_fn(|i| self.channels[i] || other.channels[i]),
            alpha,
            wrap: std::array::from_fn(|i| if self.wrap[i] == other.wrap[i] { self.wrap[i] } else { Wrap::Clamp }),
            is_pixelated: self.is_pixelated || other.is_pixelated,
            has_mips: self.has_mips || other.has_mips,
        }
    }

    /// Returns whether each of red, green, blue and alpha is sampled.
    pub fn sampled(&self) -> [bool; 4] {
        let [red, green, blue] = self.channels;
        [red, green, blue, self.alpha != Alpha::Unused]
    }

    /// Returns whether only red is sampled, as linear data. KTX2 has a single-channel layout (RRR) for such an image.
    pub(crate) fn is_red_only(&self) -> bool {
        self.class == Class::Data && self.sampled() == [true, false, false, false]
    }
}
