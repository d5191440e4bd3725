//! Finds the materials that can go into an atlas, and the UVs at which they are sampled.

use foldhash::HashSet;
use glam::{DAffine2, DVec2, UVec2, Vec2};
use gltfpack_core::atlas::UvTriangle;
use gltfpack_document::{AlphaMode, Attribute, Document, Geometry, Id, Material, Mesh, Mode, Pin, Primitive};
use rayon::prelude::*;

use super::areas::{Areas, uv_area};
use super::digest;
use super::islands::fit_few_tiles;
use super::look::{Look, common_min_filter};
use crate::analysis::MeshInstances;
use crate::support::{UnionFind, group_by, identity};
use crate::{Options, Report};

/// A material of a document that can go into an atlas.
pub(super) struct Candidate {
    pub(super) look: Look,
    name: String,
    /// All its textures have this UV set and this transform.
    pub(super) uv_set: u32,
    transform: DAffine2,
    areas: Areas,
    /// Each primitive is given by its mesh and its index there.
    pub(super) primitives: Vec<(Id<Mesh>, usize)>,
}

/// A material with all that an atlas has to know about its primitives.
pub(crate) struct Member {
    pub(super) look: Look,
    /// Messages call the material by this name.
    pub(super) name: String,
    /// The UVs are those that [`Candidate::uvs`] returns.
    pub(super) triangles: Vec<UvTriangle>,
    pub(super) areas: Areas,
    pub(super) has_normals: bool,
    pub(super) has_tangents: bool,
    pub(super) color_width: usize,
}

/// Returns the materials of a document that can go into an atlas.
pub(crate) fn members(document: &Document, options: &Options) -> Vec<Member> {
    of_candidates(document, &candidates(document, options, &mut Report::default()))
}

/// Returns the candidates, and notes why each other material is none.
pub(super) fn candidates(document: &Document, options: &Options, report: &mut Report) -> Vec<Candidate> {
    let digests: Vec<u128> = document.images.par_iter().map(|image| digest(&image.data)).collect();
    let mut uses = Vec::new();
    for (mesh, Mesh { primitives, .. }) in document.meshes.entries() {
        for (index, primitive) in primitives.iter().enumerate() {
            uses.extend(primitive.materials().into_iter().map(|material| (material, (material, (mesh, index)))));
        }
    }
    let instances = MeshInstances::of(document);
    let mut candidates = Vec::new();
    let mut others = Vec::new();
    for uses in group_by(uses) {
        let id = uses[0].0;
        let material = &document.materials[id];
        let primitives = Vec::from_iter(uses.into_iter().map(|(_, primitive)| primitive));
        let name = material.meta.name.as_ref().map_or(id.to_string(), |name| format!("{id} ({name:?})"));
        let obstacle = primitives
            .iter()
            .find_map(|&(mesh, index)| obstacle(material, &document.meshes[mesh].primitives[index], options));
        match obstacle.map_or_else(|| Look::of(document, material, &digests), Err) {
            Err(reason) => {
                report.notes.add("atlas-apart", format_args!("{name} stays apart, since {reason}"));
                others.push(material);
            }
            Ok(look) => {
                let (uv_set, transform) =
                    material.textures().first().map(|info| (info.uv_set, info.transform.matrix())).unwrap_or_default();
                let areas = with_distinct_geometries(document, &primitives).into_iter().map(|(mesh, index)| {
                    let scale = instances.scales[mesh.index()] / instances.scene_sizes[mesh.index()];
                    Areas::of(&document.meshes[mesh].primitives[index].geometry, uv_set, &transform, scale)
                });
                let areas = areas.fold(Areas::default(), Areas::plus);
                candidates.push(Candidate { look, name, uv_set, transform, areas, primitives });
            }
        }
    }
    let mut fits = of_candidates(document, &candidates).par_iter().map(fit_few_tiles).collect::<Vec<_>>().into_iter();
    let textures = others.into_iter().flat_map(Material::textures);
    let images = textures.flat_map(|info| document.textures[info.texture].images());
    let mut needed = HashSet::from_iter(images.map(|image| digests[image.index()]));
    for tiled in candidates.extract_if(.., |_| fits.next() == Some(false)) {
        needed.extend(tiled.look.images().map(|image| image.digest));
        report.notes.add("atlas-apart", format_args!("{} stays apart, since its textures are tiled", tiled.name));
    }
    for image in candidates.iter_mut().flat_map(|candidate| candidate.look.images_mut()) {
        image.is_needed_elsewhere = needed.contains(&image.digest);
    }
    candidates
}

fn obstacle(material: &Material, primitive: &Primitive, options: &Options) -> Option<&'static str> {
    let Primitive { geometry, meta, .. } = primitive;
    let morphs_uvs =
        geometry.targets.iter().flatten().any(|(attribute, _)| matches!(attribute, Attribute::TexCoord(_)));
    let obstacles = [
        (primitive.materials().len() > 1 || primitive.material.is_none(), "it is one of several variants"),
        (
            material.meta.pinned(Pin::NAME_AND_EXTRAS | Pin::UV_SPACE) || morphs_uvs,
            "an animation or an extension changes it",
        ),
        (material.meta.pinned(Pin::IDENTITY), "-km (which --preset web includes) or a --keep flag keeps it"),
        (meta.pinned(Pin::DATA | Pin::ATTRIBUTES | Pin::UV_SPACE), "an extension depends on its vertices"),
        // Not every viewer applies textures to points and lines.
        (geometry.mode != Mode::Triangles || geometry.positions().is_none(), "it is on points or lines"),
        (
            material.alpha_mode() == AlphaMode::Blend && !options.copies.merge,
            "viewers sort blended meshes, which only -mm joins",
        ),
    ];
    obstacles.into_iter().find_map(|(applies, reason)| applies.then_some(reason))
}

fn with_distinct_geometries(document: &Document, primitives: &[(Id<Mesh>, usize)]) -> Vec<(Id<Mesh>, usize)> {
    let keyed = primitives
        .iter()
        .map(|&(mesh, index)| (identity(&document.meshes[mesh].primitives[index].geometry), (mesh, index)));
    group_by(keyed).into_iter().map(|copies| copies[0]).collect()
}

pub(super) fn of_candidates(document: &Document, candidates: &[Candidate]) -> Vec<Member> {
    let member = |candidate: &Candidate| {
        let geometries = Vec::from_iter(
            with_distinct_geometries(document, &candidate.primitives)
                .into_iter()
                .map(|(mesh, index)| &document.meshes[mesh].primitives[index].geometry),
        );
        let widths = |attribute| {
            geometries.iter().filter_map(move |it| Some(it.attributes.get(&attribute)?.format().accessor_type.width()))
        };
        let mut triangles = Vec::new();
        for geometry in geometries.iter().filter(|_| candidate.look.texels() != [0; 2]) {
            let uvs = candidate.uvs(geometry);
            triangles.extend(
                geometry.index_list().as_chunks().0.iter().map(|corners| corners.map(|vertex| uvs[vertex as usize])),
            );
        }
        triangles.resize(triangles.len().max(1), [[0.0; 2]; 3]);
        Member {
            look: candidate.look.clone(),
            name: candidate.name.clone(),
            triangles,
            areas: candidate.areas,
            has_normals: widths(Attribute::Normal).next().is_some(),
            has_tangents: widths(Attribute::Tangent).next().is_some(),
            color_width: widths(Attribute::Color(0)).max().unwrap_or(0),
        }
    };
    candidates.par_iter().map(member).collect()
}

impl Candidate {
    /// Returns the transformed UV of each vertex. Each connected part is shifted by whole tiles, as near to the first as
    /// the samplers allow.
    pub(super) fn uvs(&self, geometry: &Geometry) -> Vec<[f32; 2]> {
        let stored = geometry.attributes.get(&Attribute::TexCoord(self.uv_set)).map(|stream| stream.vectors::<2>());
        let uv = |vertex: usize| {
            self.transform
                .transform_point2(stored.as_ref().map_or(DVec2::ZERO, |uvs| Vec2::from(uvs[vertex]).as_dvec2()))
        };
        let parts = UnionFind::new(geometry.vertex_count());
        parts.join_corners(geometry.index_list().as_chunks().0);
        let (labels, count) = parts.numbered();
        let mut bounds = vec![[DVec2::MAX, DVec2::MIN]; count];
        for (vertex, &label) in labels.iter().enumerate() {
            let [min, max] = &mut bounds[label as usize];
            (*min, *max) = (min.min(uv(vertex)), max.max(uv(vertex)));
        }
        let periods = DVec2::from(self.look.periods());
        let shift = |[min, max]: [DVec2; 2]| {
            DVec2::select(periods.cmpgt(DVec2::ZERO), (min.midpoint(max) / periods).floor() * periods, DVec2::ZERO)
        };
        labels
            .iter()
            .enumerate()
            .map(|(vertex, &label)| (uv(vertex) - shift(bounds[label as usize])).as_vec2().into())
            .collect()
    }
}

impl Member {
    /// Combines members that look the same.
    pub(super) fn union(members: Vec<Self>) -> Option<Self> {
        members.into_iter().reduce(|mut all, mut other| {
            all.triangles.append(&mut other.triangles);
            all.areas = all.areas.plus(other.areas);
            all.look.min_filter = common_min_filter(all.look.min_filter.into_iter().chain(other.look.min_filter));
            for (image, same) in all.look.images_mut().zip(other.look.images()) {
                image.is_needed_elsewhere |= same.is_needed_elsewhere;
            }
            all.has_normals |= other.has_normals;
            all.has_tangents |= other.has_tangents;
            all.color_width = all.color_width.max(other.color_width);
            all
        })
    }

    /// Returns the mean texel density, as the number of texels along the longest side of the scene.
    pub(super) fn density(&self) -> f64 {
        let texels = UVec2::from(self.look.texels()).as_dvec2().element_product();
        (self.triangles.iter().map(uv_area).sum::<f64>() * texels / self.areas.total).sqrt()
    }

    /// Returns the corners of the bounding box of the UVs.
    pub(super) fn bounds(&self) -> [Vec2; 2] {
        self.triangles
            .as_flattened()
            .iter()
            .fold([Vec2::MAX, Vec2::MIN], |[min, max], &uv| [min.min(uv.into()), max.max(uv.into())])
    }
}
