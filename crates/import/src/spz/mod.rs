//! SPZ, Niantic's format for Gaussian splats. It stores each attribute in a compressed array of bytes.

mod container;

use std::f32::consts::FRAC_1_SQRT_2;
use std::ops::Range;

use glam::{DVec3, Vec3};
use gltfpack_core::quantize::from_half;
use gltfpack_document::{Attributes, Error, Input, Resolver, Result, Source, Warnings};

use crate::splats::{Splats, kept_harmonics};
use crate::{Settings, pieces};
use container::Packed;
pub(crate) use container::is_spz;

/// One task unpacks this many splats.
const PIECE: usize = 1 << 11;
/// The coefficient of degree 0 is stored multiplied by this.
const COLOR_SCALE: f32 = 0.15;
const ANTIALIASED: u8 = 1;
/// This extension names the axes of the file.
const COORDINATE_SYSTEM: u32 = 0xadbe_0003;
/// Without that extension, the axes point right, up and back.
const DEFAULT_SYSTEM: u32 = 4;

pub(crate) fn read(source: Source, _: &dyn Resolver, settings: &Settings) -> Result<Input> {
    let packed = Packed::read(&source, &settings.limits)?;
    let mut warnings = Warnings::default();
    if packed.header.flags & ANTIALIASED != 0 {
        warnings.add(
            "unconverted",
            "glTF cannot state that the splats were trained with antialiasing, so small ones may look bolder",
        );
    }
    let signs = axis_signs(&packed.extensions, &mut warnings)?;
    let (count, harmonics) = (packed.header.count, kept_harmonics(packed.header.degree, &mut warnings));
    let ranges = Vec::from_iter((0..count).step_by(PIECE).map(|first| first..count.min(first + PIECE)));
    let mut splats = Splats::with_capacity(count, harmonics);
    pieces::in_order(
        &ranges,
        |range| Ok(unpack(&packed, range, harmonics)),
        |later| {
            splats.append(later, signs);
            Ok(())
        },
    )?;
    Ok(Input::new(splats.into_document(DVec3::ZERO, Attributes::new()), warnings))
}

/// Returns the signs that take the file's axes to glTF's. Each extension has a type, a length and its bytes.
fn axis_signs(mut extensions: &[u8], warnings: &mut Warnings) -> Result<Vec3> {
    let mut system = DEFAULT_SYSTEM;
    while let Some((kind, rest)) = extensions.split_first_chunk()
        && let Some((len, rest)) = rest.split_first_chunk()
        && let Some((payload, rest)) = rest.split_at_checked(u32::from_le_bytes(*len) as usize)
    {
        match (u32::from_le_bytes(*kind), payload.first_chunk().copied().map(u32::from_le_bytes)) {
            (COORDINATE_SYSTEM, Some(0)) => {}
            (COORDINATE_SYSTEM, Some(own)) => system = own,
            (kind, _) => warnings.add("unconverted", format_args!("the SPZ extension {kind:#x} was not converted")),
        }
        extensions = rest;
    }
    if system > 8 {
        return Err(Error::input(
            "the axes of the file have no Y that points up or down; export it with the default axes",
        ));
    }
    // The three bits say whether the axes point right, up and forward.
    let [right, up, forward] = [0, 1, 2].map(|bit| if (system - 1) >> bit & 1 == 1 { 1.0 } else { -1.0 });
    Ok(Vec3::new(-right, up, forward))
}

fn unpack(packed: &Packed, range: &Range<usize>, harmonic_count: usize) -> Splats {
    let sizes = packed.header.sizes();
    let [positions, opacities, colors, scales, rotations, harmonics] =
        std::array::from_fn(|array| &packed.arrays[array][range.start * sizes[array]..range.end * sizes[array]]);
    let step = libm::scalbnf(1.0, -i32::from(packed.header.fractional_bits));
    let coordinate = |bytes: &[u8]| match *bytes {
        [low, middle, high] => (i32::from_le_bytes([0, low, middle, high]) >> 8) as f32 * step,
        _ => from_half(u16::from_le_bytes([bytes[0], bytes[1]])),
    };
    let position = |bytes: &[u8]| std::array::from_fn(|axis| coordinate(&bytes[axis * sizes[0] / 3..][..sizes[0] / 3]));
    let triples = |bytes: &[u8], value: fn(f32) -> f32| {
        bytes.as_chunks().0.iter().map(|triple: &[u8; 3]| triple.map(|byte| value(byte.into()))).collect()
    };
    let harmonic = |index: usize| {
        let color =
            |splat: &[u8]| std::array::from_fn(|channel| f32::from(splat[3 * (index - 1) + channel]) / 128.0 - 1.0);
        match index {
            0 => triples(colors, |byte| (byte / 255.0 - 0.5) / COLOR_SCALE),
            _ => harmonics.chunks_exact(sizes[5]).map(color).collect(),
        }
    };
    Splats {
        positions: positions.chunks_exact(sizes[0]).map(position).collect(),
        rotations: rotations.chunks_exact(sizes[4]).map(rotation).collect(),
        scales: triples(scales, |byte| libm::expf(byte / 16.0 - 10.0)),
        opacities: opacities.iter().map(|&byte| [f32::from(byte) / 255.0]).collect(),
        harmonics: (0..harmonic_count).map(harmonic).collect(),
    }
}

/// Three components of a quaternion are stored, and the fourth follows from its unit length.
fn rotation(bytes: &[u8]) -> [f32; 4] {
    let (stored, omitted): ([f32; 3], usize) = match bytes.first_chunk() {
        // From version 3 on, two bits name the largest component, and each other has a sign and nine bits.
        Some(&word) => {
            let word = u32::from_le_bytes(word);
            let signed = |field: u32| (field & 511) as f32 * if field & 512 == 0 { 1.0 } else { -1.0 };
            ([20, 10, 0].map(|shift| signed(word >> shift) * (FRAC_1_SQRT_2 / 511.0)), word as usize >> 30)
        }
        None => ([0, 1, 2].map(|axis| f32::from(bytes[axis]) / 127.5 - 1.0), 3),
    };
    let mut quaternion =
        Vec3::from(stored).extend((1.0 - Vec3::from(stored).length_squared()).max(0.0).sqrt()).to_array();
    quaternion[omitted..].rotate_right(1);
    quaternion
}
