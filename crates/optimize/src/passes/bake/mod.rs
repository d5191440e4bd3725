//! Baking, which gives simplified meshes new UVs and maps that hold the look of their source.
//!
//! [`Bake::begin`] keeps a copy of the source, and strips the primitives down to their shape, so that no seam binds the
//! simplifier. [`Bake::finish`] then unwraps what is left of them, and casts a ray from each texel to that copy.

mod density;
mod groups;
mod layout;
mod maps;
mod occlusion;
mod projection;
mod raster;
mod size;

use std::collections::BTreeMap;

use foldhash::HashSet;
use gltfpack_document::extensions::VARIANTS;
use gltfpack_document::{Document, Geometry, Id, Kind, Material, Mesh, Meta, Pin, Primitive, Result, Stream};
use rayon::prelude::*;
use serde_json::json;

pub(crate) use occlusion::add_occlusion;

use super::mesh::{self, MeshOverrides};
use super::{quantize, remesh, scene, simplify};
use crate::analysis::{MeshInstances, SampledMaterials};
use crate::support::group_by;
use crate::{Context, Options, Progress, Report};
use groups::Group;
use maps::Maps;
use occlusion::AmbientOcclusion;
use projection::{Projection, Source};

/// Faces that meet at more than this angle, in radians, get a sharp edge. A normal map cannot make up for more.
const CREASE_ANGLE: f32 = 1.2;
/// Baking holds about this many bytes for each texel of a map.
const BYTES_PER_TEXEL: u64 = 40;

/// The source of a bake, while its meshes are simplified. No pass in between adds or removes a mesh.
pub(crate) struct Bake {
    source: Document,
    groups: Vec<Group>,
}

/// The shape of one primitive at one level of detail.
struct Target {
    mesh: Id<Mesh>,
    /// This is the stripped primitive, without its geometry.
    primitive: Primitive,
    geometry: Geometry,
    level_count: usize,
}

impl Bake {
    /// Strips and joins the primitives that can be baked, and remeshes them if the options say so.
    pub(crate) fn begin(
        document: &mut Document,
        options: &Options,
        overrides: &MeshOverrides,
        report: &mut Report,
    ) -> Result<Self> {
        let source = document.clone();
        let groups = groups::find(&source, overrides, report);
        let first_marker = document.materials.len();
        groups::strip(document, &groups);
        if let Some(resolution) = options.simplify.remesh {
            remesh::shapes(document, resolution, |primitive| {
                primitive.material.is_some_and(|id| id.index() >= first_marker)
            })?;
        }
        Ok(Self { source, groups })
    }

    /// Replaces each stripped primitive with one for each level of detail and each page of its atlas.
    pub(crate) fn finish(
        self,
        document: &mut Document,
        options: &Options,
        context: &Context,
        report: &mut Report,
        progress: &dyn Progress,
    ) -> Result<()> {
        // Pruning keeps the order of materials, so the markers of the groups are still the last.
        let markers = Vec::from_iter(document.materials.ids().skip(document.materials.len() - self.groups.len()));
        let sides = size::sides(&self.source, &self.groups, options);
        let baker = Baker {
            source: &self.source,
            scales: MeshInstances::of(&self.source).framed_scales(),
            occlusion: options.bake.occlusion.then(|| AmbientOcclusion::of(&self.source)),
            options,
        };
        for (index, ((group, marker), side)) in self.groups.iter().zip(markers).zip(sides).enumerate() {
            let materials: HashSet<Id<Material>> =
                group.primitives(&self.source).flat_map(Primitive::materials).collect();
            let memory = size::source_memory(&self.source, group, &materials, 2 * side)
                + BYTES_PER_TEXEL * u64::from(side).pow(2);
            let _reservation =
                context.memory.reserve_checked(memory, "baking", "; --bake-size N needs less", report)?;
            let materials = SampledMaterials::read(&self.source, 2 * side, |id, _| materials.contains(&id));
            let materials = materials.unless_damaged(options, report)?;
            let source_of = |(&id, primitives): (&Id<Mesh>, &Vec<usize>)| {
                (id, Source::new(&self.source.meshes[id], primitives, &materials))
            };
            let sources: BTreeMap<Id<Mesh>, Source> = group.members.par_iter().map(source_of).collect();

            let levels = take_targets(document, marker, options.simplify.levels.len() + 1);
            let ratios = [1.0].iter().chain(&options.simplify.levels);
            for (level, (targets, &ratio)) in levels.into_iter().zip(ratios).enumerate() {
                let advance = |done: f32| {
                    let done = if level == 0 { done } else { 1.0 };
                    progress.update("baking", 0.23 + 0.3 * (index as f32 + done) / self.groups.len() as f32);
                };
                let level =
                    Level { group, sources: &sources, level, side: size::of_level(side, ratio), advance: &advance };
                baker.bake(document, targets, &level, report)?;
            }
            document.materials[marker].meta.pins = Pin::empty();
        }
        scene::merge_equal_materials(document);
        mesh::drop_unused_attributes(document, &options.keep, &mut Report::default());
        scene::prune(document);
        Ok(())
    }
}

/// Removes the primitives that have the material `marker`, and returns their shapes at each level.
fn take_targets(document: &mut Document, marker: Id<Material>, level_count: usize) -> Vec<Vec<Target>> {
    let mut levels = Vec::from_iter((0..level_count).map(|_| Vec::new()));
    for (mesh, Mesh { primitives, .. }) in document.meshes.entries_mut() {
        for mut primitive in primitives.extract_if(.., |primitive| primitive.material == Some(marker)) {
            let all = std::mem::take(&mut primitive.geometry);
            let level_count = all.levels.len() + 1;
            for (level, targets) in levels.iter_mut().enumerate().take(level_count) {
                let mut geometry =
                    Geometry { indices: simplify::indices_at(&all, level).cloned(), levels: Vec::new(), ..all.clone() };
                mesh::order_vertices(&mut geometry);
                targets.extend((geometry.triangle_count() > 0).then(|| Target {
                    mesh,
                    primitive: primitive.clone(),
                    geometry,
                    level_count,
                }));
            }
        }
    }
    levels
}

/// What all groups are baked from.
struct Baker<'a> {
    source: &'a Document,
    /// These factors give the charts of each mesh the size at which a viewer shows them.
    scales: Vec<f64>,
    occlusion: Option<AmbientOcclusion>,
    options: &'a Options,
}

/// One level of detail of a group.
struct Level<'a> {
    group: &'a Group,
    sources: &'a BTreeMap<Id<Mesh>, Source<'a>>,
    level: usize,
    side: u32,
    advance: &'a (dyn Fn(f32) + Sync),
}

impl Baker<'_> {
    fn bake(
        &self,
        document: &mut Document,
        mut targets: Vec<Target>,
        level: &Level,
        report: &mut Report,
    ) -> Result<()> {
        let is_lit = !level.group.is_unlit();
        let unwrap = |target: &mut Target| {
            mesh::add_normals(vec![&mut target.geometry], CREASE_ANGLE);
            layout::unwrap(&target.geometry, self.scales[target.mesh.index()], is_lit)
        };
        let mut charts: Vec<_> = targets.par_iter_mut().map(unwrap).collect();
        density::scale_by_detail(document, &targets, level, &mut charts);
        let pages = layout::arrange(targets.iter().map(|target| (&target.geometry, 0)), charts, level.side);
        if pages.len() > 1 {
            let text = format_args!(
                "the charts need {} sets of maps; a larger --bake-size or fewer triangles need fewer",
                pages.len()
            );
            report.notes.add("bake-pages", text);
        }
        for mut page in pages {
            // The normal map has to be relative to the vectors that the file will hold.
            page.par_iter_mut().filter(|_| is_lit).for_each(|(_, geometry)| {
                mesh::add_tangents(geometry, &0);
                if self.options.quantization.enabled {
                    quantize::directions(geometry, self.options.quantization.normal_bits, self.options);
                }
            });
            let project = |(index, geometry): &'_ (usize, Geometry)| (targets[*index].mesh, geometry.clone());
            let shapes = Vec::from_iter(page.iter().map(project));
            let projections: Vec<_> =
                shapes.par_iter().map(|(mesh, shape)| Projection::new(shape, &level.sources[mesh])).collect();

            let occlusion = self.occlusion.as_ref().filter(|_| is_lit);
            let maps = Maps::new(
                &projections,
                level,
                occlusion.map(|it| it.of_projections(&shapes, &projections, level.side)),
            );
            let (material, meta) = self.add_materials(document, &maps, level.group)?;
            for (index, geometry) in page {
                let Target { mesh, primitive, level_count, .. } = &targets[index];
                let meta = Meta { pins: primitive.meta.pins, ..meta.clone() };
                let geometry = only_at_level(geometry, level.level, *level_count);
                document.meshes[*mesh].primitives.push(Primitive { geometry, material: Some(material), meta });
            }
        }
        Ok(())
    }

    /// Bakes the default materials, and each variant that differs from them. Returns the default, and the variants.
    fn add_materials(&self, document: &mut Document, maps: &Maps, group: &Group) -> Result<(Id<Material>, Meta)> {
        let choices = |variant: Option<usize>| {
            Vec::from_iter(group.primitives(self.source).map(|it| groups::material_in(it, variant)))
        };
        let variants = [None].into_iter().chain((0..self.source.count(Kind::Variant)).map(Some));
        let mut baked = Vec::new();
        for alike in group_by(variants.map(|variant| (choices(variant), variant))) {
            let material = maps.material(document, alike[0], &self.options.textures)?;
            baked.push((document.materials.add(material), alike));
        }
        let mapping = |(material, variants): &(Id<Material>, Vec<_>)| json!({ "material": material.index(), "variants": variants });
        let mut meta = Meta::default();
        if baked.len() > 1 {
            meta.extensions
                .insert(VARIANTS.to_owned(), json!({ "mappings": Vec::from_iter(baked[1..].iter().map(mapping)) }));
        }
        Ok((baked[0].0, meta))
    }
}

/// Returns a geometry that draws its triangles at one of `count` levels, and nothing at the others.
fn only_at_level(mut geometry: Geometry, level: usize, count: usize) -> Geometry {
    let mut lists = (0..count)
        .map(|other| geometry.indices.take_if(|_| other == level).unwrap_or_else(|| Stream::from_indices(Vec::new())));
    let (indices, levels) = (lists.next(), lists.collect());
    Geometry { indices, levels, ..geometry }
}
