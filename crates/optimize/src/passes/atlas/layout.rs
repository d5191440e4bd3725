//! Decides which images a merged material has, and where each island lies in them.

use std::cmp::Reverse;

use foldhash::HashMap;
use glam::{IVec2, UVec2};
use gltfpack_core::atlas::{Footprint, Placement, pack};
use gltfpack_document::extensions::TextureClass;
use rayon::prelude::*;

use super::islands::BLOCK;
use super::look::Input;
use super::members::Member;
use crate::options::Islands;
use crate::support::group_by;

/// An image has at least the inverse of this ratio of the resolution of the atlas, along a side.
const MAX_REDUCTION: u32 = 4;
/// These multiples of the side of a square with the area of all islands are tried as the width.
const WIDTHS: [f64; 6] = [0.75, 0.9, 1.03, 1.1, 1.25, 1.5];
/// These plans are tried in turn, from the best look to the fewest texels.
const PLANS: [Plan; 5] = [
    Plan { min_cell: 4 * BLOCK, clips: false, halves_data: false },
    Plan { min_cell: BLOCK, clips: false, halves_data: false },
    Plan { min_cell: BLOCK, clips: true, halves_data: false },
    Plan { min_cell: BLOCK, clips: false, halves_data: true },
    Plan { min_cell: BLOCK, clips: true, halves_data: true },
];
/// A better layout may have this many times the texels of the smallest.
const MAX_EXCESS: f64 = 1.3;
/// An image is cropped only if that leaves at most this ratio of its texels.
const MAX_CROPPED_RATIO: f64 = 0.7;

/// One way to lay out a page.
#[derive(Clone, Copy)]
struct Plan {
    /// Islands move by multiples of this many texels. More keep more mip levels as the sources have them.
    min_cell: u32,
    /// There is no gutter beyond the border of a source, so that whole images fit side by side.
    clips: bool,
    /// Roughness and other data get half their resolution, which shows least.
    halves_data: bool,
}

/// What all pages have to keep to.
pub(super) struct Limits {
    pub(super) max_side: u32,
    /// The viewers apply a transform to each texture.
    pub(super) may_crop: bool,
    /// A page may spend this many texels on replacing the image with each digest.
    pub(super) texel_budgets: HashMap<u128, u64>,
}

/// Divides the texels of each image among the groups that use it. An image that the `others` need is not replaced, and
/// so frees none.
pub(super) fn texel_budgets<'a>(
    groups: &[Vec<&Member>],
    others: impl Iterator<Item = &'a Member>,
) -> HashMap<u128, u64> {
    let uses = groups.iter().flat_map(|group| distinct_images(group)).map(|image| (image.0, image));
    let budget = |uses: Vec<(u128, u64)>| (uses[0].0, uses[0].1 / uses.len() as u64);
    let mut budgets = HashMap::from_iter(group_by(uses).into_iter().map(budget));
    budgets.extend(others.flat_map(|member| member.look.images()).map(|image| (image.digest, 0)));
    budgets
}

/// Returns the digest and the texel count of each image of some members.
fn distinct_images(members: &[&Member]) -> HashMap<u128, u64> {
    let images = members.iter().flat_map(|member| member.look.images());
    images.map(|image| (image.digest, u64::from(UVec2::from(image.header.size).element_product()))).collect()
}

/// The members of one page, with their places.
pub(super) struct Layout<'a> {
    pub(super) members: Vec<&'a Member>,
    pub(super) islands: Vec<Islands>,
    pub(super) maps: Vec<Map>,
    /// The size is in texels at the full resolution.
    pub(super) size: UVec2,
    /// This is set if other members could have joined a larger page.
    pub(super) is_partial: bool,
}

/// One image of a page.
#[derive(Clone)]
pub(super) struct Map {
    /// These are indices into the inputs of each look. Their channels do not overlap.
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
}

impl<'a> Layout<'a> {
    /// Divides members among as few pages as fit the limits. One that shares a page with no other gets none.
    pub(super) fn of_pages(mut members: Vec<&'a Member>, limits: &Limits) -> Vec<Self> {
        let total = members.len();
        members.sort_by_key(|member| Reverse(UVec2::from(member.look.texels()).element_product()));
        let mut pages = Vec::new();
        while members.len() > 1 {
            let mut best = Self::best(&members, limits);
            // Otherwise a bisection finds how many of the smallest members fit beside the largest.
            let [mut fitting, mut failing] = [1, if best.is_some() { 1 } else { members.len() }];
            while failing - fitting > 1 {
                let count = usize::midpoint(fitting, failing);
                match Self::best(&[&members[..1], &members[members.len() + 1 - count..]].concat(), limits) {
                    Some(layout) => (best, fitting) = (Some(layout), count),
                    None => failing = count,
                }
            }
            let count = best.as_ref().map_or(1, |layout| layout.members.len());
            members = members[1..members.len() + 1 - count].to_vec();
            pages.extend(best.map(|layout| Self { is_partial: count < total, ..layout }));
        }
        pages
    }

    /// Returns the best layout that has no more texels than the images that it replaces. If there is none, it is the best
    /// that fits.
    fn best(members: &[&'a Member], limits: &Limits) -> Option<Self> {
        let source: u64 = distinct_images(members).keys().map(|digest| limits.texel_budgets[digest]).sum();
        let mut larger = Vec::new();
        for plan in PLANS {
            match Self::new(members, plan, limits) {
                Some(layout) if layout.texels() <= source => return Some(layout),
                layout => larger.extend(layout.filter(|_| !plan.halves_data)),
            }
        }
        let least = larger.iter().map(Self::texels).min()?;
        larger.into_iter().find(|layout| layout.texels() as f64 <= MAX_EXCESS * least as f64)
    }

    fn new(members: &[&'a Member], Plan { min_cell, clips, halves_data }: Plan, limits: &Limits) -> Option<Self> {
        let Limits { max_side, may_crop, .. } = *limits;
        let mut maps = maps(members);
        for map in maps
            .iter_mut()
            .filter(|map| halves_data && members[0].look.inputs[map.inputs[0]].slot.class == TextureClass::Data)
        {
            map.reduction = MAX_REDUCTION.min(2 * map.reduction);
        }
        let cell = maps.iter().map(|map| BLOCK * map.reduction).fold(min_cell, u32::max);
        let mut islands: Vec<Islands> = members.par_iter().map(|member| Islands::of(member, cell, clips)).collect();
        let footprints = Vec::from_iter(islands.iter().flat_map(Islands::footprints));
        let (placements, cells) = pack_tightly(&footprints, max_side / cell)?;
        for (offset, placement) in islands.iter_mut().flat_map(|it| &mut it.offsets).zip(placements) {
            *offset += UVec2::from(placement.position).as_ivec2();
        }
        for map in &mut maps {
            map.window = [UVec2::ZERO, cells * cell];
            if may_crop {
                crop(map, members, &islands, cell);
            }
        }
        Some(Self { members: members.to_vec(), islands, maps, size: cells * cell, is_partial: false })
    }

    fn texels(&self) -> u64 {
        self.maps.iter().map(|map| u64::from(map.size().element_product())).sum()
    }

    /// Estimates the memory for composing the images, one after another.
    pub(super) fn memory(&self) -> u64 {
        let sources = self.members.iter().flat_map(|it| it.look.images()).map(|image| image.header.decoding_memory());
        12 * u64::from(self.size.element_product()) + 2 * sources.max().unwrap_or(0)
    }
}

/// Returns an image for each input that differs among the members. Data in different channels shares one.
fn maps(members: &[&Member]) -> Vec<Map> {
    let first = &members[0].look.inputs;
    let channels = |input: usize| first[input].slot.channel_groups.iter().flat_map(|group| group.channels.clone());
    let is_packable =
        |input: usize| first[input].slot.class == TextureClass::Data && channels(input).all(|channel| channel < 3);
    let mut maps: Vec<Map> = Vec::new();
    for (input, own) in first.iter().enumerate() {
        if members.iter().all(|member| is_constant_like(&member.look.inputs[input], own)) {
            continue;
        }
        let ratios = members.iter().filter_map(|member| {
            let size = UVec2::from(member.look.inputs[input].image.as_ref()?.header.size);
            Some((UVec2::from(member.look.texels()) / size).min_element())
        });
        let reduction = 1 << ratios.fold(MAX_REDUCTION, u32::min).ilog2();
        let is_beside = |other: &usize| {
            is_packable(*other) && channels(*other).all(|used| channels(input).all(|channel| channel != used))
        };
        match maps.iter_mut().find(|map| is_packable(input) && map.inputs.iter().all(is_beside)) {
            Some(map) => {
                map.inputs.push(input);
                map.reduction = map.reduction.min(reduction);
            }
            None => maps.push(Map { inputs: vec![input], reduction, window: [UVec2::ZERO; 2], background: None }),
        }
    }
    maps
}

fn is_constant_like(input: &Input, other: &Input) -> bool {
    input.image.is_none() && input.factor == other.factor
}

/// Returns the placements that take the least area, and the size of that area in cells.
fn pack_tightly(footprints: &[Footprint], max_cells: u32) -> Option<(Vec<Placement>, UVec2)> {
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
        let size = corners.fold(UVec2::ONE, UVec2::max);
        Some((placements, size))
    };
    // A long side counts a little too, since a limit on the size would shrink the whole image for it.
    let cost = |(_, size): &(_, UVec2)| u64::from(size.element_product()) * 64 + u64::from(size.max_element()).pow(2);
    widths.par_iter().filter_map(attempt).min_by_key(cost)
}

/// Crops an image to the members that differ from a constant background. A clamping sampler extends that background.
fn crop(map: &mut Map, members: &[&Member], islands: &[Islands], cell: u32) {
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
    let window = bounds.map(|corner| (corner.max(IVec2::ZERO).as_uvec2() * cell).min(map.window[1]));
    if f64::from((window[1] - window[0]).element_product())
        <= MAX_CROPPED_RATIO * f64::from(map.window[1].element_product())
    {
        (map.window, map.background) = (window, Some(background));
    }
}
