//! Decides which images a merged material has, and where each island lies in them.

use std::cmp::Reverse;

use glam::{IVec2, UVec2, Vec4};
use gltfpack_core::atlas::{Footprint, Placement, pack};
use gltfpack_document::extensions::{TEXTURE_TRANSFORM, TextureClass};
use rayon::prelude::*;

use super::islands::Clipping;
use super::look::Input;
use super::members::Member;
use super::plan::{BLOCK, Plan};
use crate::Options;
use crate::options::{Islands, Limitation};

/// An image has at least the inverse of this ratio of the resolution of the atlas, along a side.
const MAX_REDUCTION: u32 = 4;
/// These multiples of the side of a square with the area of all islands are tried as the width.
const WIDTHS: [f64; 6] = [0.75, 0.9, 1.03, 1.1, 1.25, 1.5];
/// An image is cropped only if that leaves at most this ratio of its texels.
const MAX_CROPPED_RATIO: f64 = 0.7;

/// What all pages have to keep to.
#[derive(Clone, Copy)]
pub(super) struct Limits {
    pub(super) max_side: u32,
    /// The viewers apply a transform to each texture.
    pub(super) may_crop: bool,
    /// The texture options also allow cropping the images of a material that is not merged.
    pub(super) may_crop_apart: bool,
}

impl Limits {
    pub(super) fn new(max_side: u32, options: &Options) -> Self {
        let Options { viewers, quantization, textures, .. } = options;
        let has_transforms = viewers.load(TEXTURE_TRANSFORM) && !viewers.have(Limitation::TextureTransforms);
        let rounds_sizes = [&textures.color, &textures.attrib].iter().any(|settings| settings.resize.power_of_two);
        Self {
            max_side,
            // An output without quantization is for any viewer.
            may_crop: has_transforms && quantization.enabled,
            may_crop_apart: textures.rules.is_empty() && !textures.keep_texels && !rounds_sizes,
        }
    }
}

/// The members of one page, with their places.
#[derive(Clone)]
pub(super) struct Layout<'a> {
    pub(super) members: Vec<&'a Member>,
    pub(super) islands: Vec<Islands>,
    pub(super) maps: Vec<Map>,
    /// The size is in texels at the full resolution.
    pub(super) size: UVec2,
    pub(super) shape: Shape,
}

/// The shape that a page and its normal maps have.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Shape {
    Any,
    Square,
}

impl Shape {
    /// Viewers scale the tangents that they derive by the shape of the image. A square page keeps those of square sources.
    fn for_tangents(members: &[&Member], plan: Plan) -> Self {
        let mapped = || members.iter().filter(|member| member.look.has_normal_texture());
        let are_square = mapped().map(|member| member.look.texels()).all(|[width, height]| width == height);
        let avoids_tangents = mapped().any(|member| plan < Plan::AnyShape || member.areas.are_stretched());
        let has_tangents = members.iter().any(|member| member.has_tangents);
        if are_square && avoids_tangents && !has_tangents { Self::Square } else { Self::Any }
    }

    /// Returns the smallest size with this shape that holds another.
    fn around(self, size: UVec2) -> UVec2 {
        if self == Self::Square { UVec2::splat(size.max_element()) } else { size }
    }
}

/// One image of a page.
#[derive(Clone)]
pub(super) struct Map {
    /// These are indices into the inputs of each look. Those that share a channel have the same values in it.
    pub(super) inputs: Vec<usize>,
    /// One texel spans this many at the full resolution.
    pub(super) reduction: u32,
    /// The image holds this rectangle of the page, as two corners in texels at the full resolution.
    pub(super) window: [UVec2; 2],
    /// If the image is cropped, its border and all outside it have the constant values of this member.
    pub(super) background: Option<usize>,
}

impl Map {
    pub(super) fn size(&self) -> UVec2 {
        (self.window[1] - self.window[0]) / self.reduction
    }

    pub(super) fn is_normal(&self, members: &[&Member]) -> bool {
        members[0].look.inputs[self.inputs[0]].slot.class == TextureClass::Normal
    }
}

/// Divides members among as few pages as fit the limits. One that shares a page with no other gets none.
pub(super) fn pages(mut members: Vec<&Member>, limits: Limits) -> Vec<Vec<&Member>> {
    let fit = |members: &[&Member]| Layout::new(members, Plan::Clipped, limits).is_some();
    members.sort_by_key(|member| Reverse(UVec2::from(member.look.texels()).element_product()));
    let mut pages = Vec::new();
    while members.len() > 1 {
        // Unless all fit, a bisection finds how many of the smallest members do beside the largest.
        let page = |count: usize| [&members[..1], &members[members.len() + 1 - count..]].concat();
        let [mut fitting, mut failing] = [if fit(&members) { members.len() } else { 1 }, members.len()];
        while failing - fitting > 1 {
            let count = usize::midpoint(fitting, failing);
            *(if fit(&page(count)) { &mut fitting } else { &mut failing }) = count;
        }
        pages.extend((fitting > 1).then(|| page(fitting)));
        members = members[1..members.len() + 1 - fitting].to_vec();
    }
    pages
}

impl<'a> Layout<'a> {
    /// Returns the layout with this plan, unless it exceeds the limits.
    pub(super) fn new(members: &[&'a Member], plan: Plan, limits: Limits) -> Option<Self> {
        let with = |clipping: Clipping| Self::with_clipping(members, plan, clipping, limits);
        // Whole images of half the largest side fit two abreast only without their gutters, which saves draw calls.
        if plan < Plan::Clipped {
            with(Clipping::Never)
        } else {
            with(Clipping::WhereUnseen).or_else(|| with(Clipping::Always))
        }
    }

    fn with_clipping(members: &[&'a Member], plan: Plan, clipping: Clipping, limits: Limits) -> Option<Self> {
        let mut maps = maps(members, plan);
        let min_cell = if plan == Plan::Aligned { 4 * BLOCK } else { BLOCK };
        let cell = maps.iter().map(|map| BLOCK * map.reduction).fold(min_cell, u32::max);
        let mut islands: Vec<Islands> =
            members.par_iter().map(|member| Islands::of(member, cell, plan.texels(member), clipping)).collect();
        let footprints = Vec::from_iter(islands.iter().flat_map(Islands::footprints));
        let shape = Shape::for_tangents(members, plan);
        let (placements, cells) = pack_tightly(&footprints, limits.max_side / cell, shape)?;
        for (offset, placement) in islands.iter_mut().flat_map(|it| &mut it.offsets).zip(placements) {
            *offset += UVec2::from(placement.position).as_ivec2();
        }
        for map in &mut maps {
            map.window = [UVec2::ZERO, cells * cell];
            if limits.may_crop {
                crop(map, members, &islands, cell, if map.is_normal(members) { shape } else { Shape::Any });
            }
        }
        Some(Self { members: members.to_vec(), islands, maps, size: cells * cell, shape })
    }

    pub(super) fn texels(&self) -> u64 {
        self.maps.iter().map(|map| u64::from(map.size().element_product())).sum()
    }

    /// Returns the factor of each input of the merged material. It is the largest, and the texels make up for the others.
    pub(super) fn peaks(&self) -> Vec<Vec4> {
        let peak = |(index, input): (usize, &Input)| {
            let has_factors = input.slot.channel_groups.iter().all(|group| group.factor.is_some());
            let is_mapped = self.maps.iter().any(|map| map.inputs.contains(&index));
            let factors = self.members.iter().map(|member| member.look.inputs[index].factor);
            if has_factors || !is_mapped { factors.fold(Vec4::ZERO, Vec4::max) } else { Vec4::ONE }
        };
        self.members[0].look.inputs.iter().enumerate().map(peak).collect()
    }

    /// Returns the members that have an image with a higher resolution than it gets here.
    pub(super) fn shrunk(&self) -> impl Iterator<Item = &Member> {
        let is_shrunk = |(member, islands): &(&&Member, &Islands)| {
            self.maps.iter().any(|map| {
                let mut images = map.inputs.iter().flat_map(|&input| &member.look.inputs[input].image);
                images.any(|image| {
                    UVec2::from(image.header.size).cmpgt(UVec2::from(islands.texels) / map.reduction).any()
                })
            })
        };
        self.members.iter().zip(&self.islands).filter(is_shrunk).map(|(member, _)| *member)
    }

    /// Estimates the memory for composing the images, one after another.
    pub(super) fn memory(&self) -> u64 {
        let sources = self.members.iter().flat_map(|it| it.look.images()).map(|image| image.header.decoding_memory());
        12 * u64::from(self.size.element_product()) + 2 * sources.max().unwrap_or(0)
    }
}

/// Returns an image for each input that differs among the members. Equal inputs share one, and so does data in different
/// channels.
fn maps(members: &[&Member], plan: Plan) -> Vec<Map> {
    let texels = Vec::from_iter(members.iter().map(|member| plan.texels(member)));
    let first = &members[0].look.inputs;
    let channels = |input: usize| first[input].slot.channel_groups.iter().flat_map(|group| group.channels.clone());
    let is_packable =
        |input: usize| first[input].slot.class == TextureClass::Data && channels(input).all(|channel| channel < 3);
    let mut maps: Vec<Map> = Vec::new();
    for (input, own) in first.iter().enumerate() {
        if members.iter().all(|member| is_constant_like(&member.look.inputs[input], own)) {
            continue;
        }
        let ratios = members
            .iter()
            .zip(&texels)
            .filter_map(|(member, &texels)| Some(plan.reduction(member.look.inputs[input].image.as_ref()?, texels)));
        let reduction = 1 << ratios.fold(MAX_REDUCTION, u32::min).ilog2();
        let is_beside = |other: &usize| {
            is_packable(*other) && channels(*other).all(|used| channels(input).all(|channel| channel != used))
        };
        let is_equal = |other: &usize| are_equal(members, [input, *other]);
        match maps
            .iter_mut()
            .find(|map| map.inputs.iter().all(is_equal) || is_packable(input) && map.inputs.iter().all(is_beside))
        {
            Some(map) => {
                map.inputs.push(input);
                map.reduction = map.reduction.min(reduction);
            }
            None => maps.push(Map { inputs: vec![input], reduction, window: [UVec2::ZERO; 2], background: None }),
        }
    }
    maps
}

/// Returns whether two inputs need the same texels.
fn are_equal(members: &[&Member], inputs: [usize; 2]) -> bool {
    let pairs = || members.iter().map(|member| inputs.map(|input| &member.look.inputs[input]));
    let peaks = [0, 1].map(|side| pairs().map(|pair| pair[side].factor).fold(Vec4::ZERO, Vec4::max));
    pairs().all(|[a, b]| {
        let digest = |input: &Input| input.image.as_ref().map(|image| (image.digest, image.usage.wrap));
        let factors = [(a, peaks[0]), (b, peaks[1])].map(|(input, peak)| input.factor_relative_to(peak));
        (a.slot.class, digest(a), a.amount, factors[0]) == (b.slot.class, digest(b), b.amount, factors[1])
    })
}

fn is_constant_like(input: &Input, other: &Input) -> bool {
    input.image.is_none() && input.factor == other.factor
}

/// Returns the placements that take the least area, and the size of that area in cells.
fn pack_tightly(footprints: &[Footprint], max_cells: u32, shape: Shape) -> Option<(Vec<Placement>, UVec2)> {
    let area: u64 = footprints.iter().map(Footprint::area).sum();
    let widest =
        footprints.iter().map(|footprint| footprint.size()[0]).max().filter(|_| area <= u64::from(max_cells).pow(2))?;
    let widths =
        WIDTHS.iter().map(|factor| (factor * (area as f64).sqrt()) as u32).chain((1..=4).map(|count| count * widest));
    let mut widths = Vec::from_iter(widths.chain([max_cells]).map(|width| width.max(widest).min(max_cells)));
    widths.sort_unstable();
    widths.dedup();
    let attempt = |&width: &u32| {
        let placements = pack(footprints, [width, max_cells], 1, false)?;
        let corners = footprints
            .iter()
            .zip(&placements)
            .map(|(footprint, at)| UVec2::from(footprint.size()) + UVec2::from(at.position));
        let size = shape.around(corners.fold(UVec2::ONE, UVec2::max));
        Some((placements, size))
    };
    // A long side counts a little too, since a limit on the size would shrink the whole image for it.
    let cost = |(_, size): &(_, UVec2)| u64::from(size.element_product()) * 64 + u64::from(size.max_element()).pow(2);
    widths.par_iter().filter_map(attempt).min_by_key(cost)
}

/// Crops an image to the members that differ from a constant background. A clamping sampler extends that background.
fn crop(map: &mut Map, members: &[&Member], islands: &[Islands], cell: u32, shape: Shape) {
    let inputs = |member: usize| map.inputs.iter().map(move |&input| &members[member].look.inputs[input]);
    let Some(background) = (0..members.len()).find(|&member| inputs(member).all(|input| input.image.is_none())) else {
        return;
    };
    let differs =
        |member: &usize| !inputs(*member).zip(inputs(background)).all(|(own, other)| is_constant_like(own, other));
    let mut bounds = [IVec2::MAX, IVec2::MIN];
    for Islands { runs, offsets, .. } in (0..members.len()).filter(differs).map(|member| &islands[member]) {
        for (row, cells, island) in runs {
            bounds[0] = bounds[0].min(IVec2::new(cells.start - 1, row - 1) + offsets[*island]);
            bounds[1] = bounds[1].max(IVec2::new(cells.end + 1, row + 2) + offsets[*island]);
        }
    }
    let [start, end] = bounds.map(|corner| (corner.max(IVec2::ZERO).as_uvec2() * cell).min(map.window[1]));
    let size = shape.around(end - start);
    let start = start.min(map.window[1] - size);
    if f64::from(size.element_product()) <= MAX_CROPPED_RATIO * f64::from(map.window[1].element_product()) {
        (map.window, map.background) = ([start, start + size], Some(background));
    }
}
