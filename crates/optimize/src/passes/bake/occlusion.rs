//! Ambient occlusion, which is the ratio of the sky that a point sees.

use std::sync::Arc;

use glam::{DMat3, DMat4, Vec2, Vec3, Vec4};
use gltfpack_document::extensions::TextureClass;
use gltfpack_document::{Attribute, Document, Error, Geometry, Id, Material, Mesh, Mode, Pin, Primitive, Result};
use gltfpack_texture::{Class, Codec, Pixels, Usage, resize};
use rayon::prelude::*;
use serde_json::json;

use super::layout;
use super::projection::Projection;
use super::raster::Raster;
use crate::analysis::{
    MeshInstances, Occluders, RigidBody, SampledMaterial, SampledMaterials, Surface, SurfacePoint, hemisphere,
};
use crate::options::{BakeOptions, Filters};
use crate::passes::textures::to_texel;
use crate::passes::{mesh, scene};
use crate::support::UnionFind;
use crate::support::deform::{normal_matrix, transform_normal, transform_point};
use crate::{Context, NewImage, Options, Progress, Report};

/// Occlusion changes slowly, so by default it is shaded at this side.
const SIDE: u32 = 512;
/// A chart needs a square with about this side, in texels.
const CHART_SIDE: usize = 12;
/// An image gets about this many rays, and each texel from the first to the second number of [`RAYS`].
const IMAGE_RAYS: u32 = 1 << 24;
const RAYS: [u32; 2] = [16, 128];
/// An occluder fades out up to this ratio of the size of its body, so that a room is not black.
const DISTANCE: f32 = 0.2;
/// The image and the hierarchies take about this many bytes for each texel and for each triangle.
const BYTES_PER_ELEMENT: [u64; 2] = [16, 400];

/// The surroundings of each mesh.
pub(super) struct AmbientOcclusion(Vec<Surroundings>);

struct Surroundings {
    occluders: Arc<Occluders>,
    matrix: DMat4,
    normal_matrix: DMat3,
}

impl AmbientOcclusion {
    /// A mesh is occluded by all that moves with it. The copies of a mesh share their texels, so only it occludes them.
    pub(super) fn of(document: &Document) -> Self {
        let instances = MeshInstances::of(document);
        let surroundings =
            |occluders, matrix: DMat4| Surroundings { occluders, matrix, normal_matrix: normal_matrix(&matrix) };
        let mut shared = Vec::from_iter(document.meshes.iter().map(|_| None));
        for body in RigidBody::all(document) {
            let mut occluders = None;
            for &(mesh, matrix) in body.copies.iter().filter(|(mesh, _)| instances.matrices[mesh.index()].len() == 1) {
                let occluders = occluders.get_or_insert_with(|| Arc::new(body.occluders(document)));
                shared[mesh.index()] = Some(surroundings(Arc::clone(occluders), matrix));
            }
        }
        let alone =
            |mesh: usize| surroundings(Arc::new(RigidBody::alone(Id::new(mesh)).occluders(document)), DMat4::IDENTITY);
        Self(shared.into_par_iter().enumerate().map(|(mesh, shared)| shared.unwrap_or_else(|| alone(mesh))).collect())
    }

    /// Returns the ratio of ambient light at a point, for the texel at `centre` of an image with this `side`. The two
    /// sides of a double-sided surface share a texel, which gets the brighter.
    fn at(&self, mesh: Id<Mesh>, point: &SurfacePoint, material: &SampledMaterial, centre: Vec2, side: u32) -> f32 {
        let Surroundings { occluders, matrix, normal_matrix } = &self.0[mesh.index()];
        let position = transform_point(matrix, point.position());
        let [face, normal] =
            [point.face_normal(), point.normal()].map(|normal| transform_normal(normal_matrix, normal));
        let reach = DISTANCE * occluders.size;
        let rays = (IMAGE_RAYS / side.pow(2)).clamp(RAYS[0], RAYS[1]);
        let on_side = |face: Vec3, normal: Vec3| {
            // A ray below the face would hit the face itself.
            let directions = hemisphere(normal, centre.y as u32 * side + centre.x as u32)
                .map(|it| it - face * (2.0 * it.dot(face).min(0.0)));
            let light = |direction| {
                occluders.distance(position, face, direction, reach).map_or(1.0, |distance| (distance / reach).powi(2))
            };
            directions.take(rays as usize).map(light).sum::<f32>() / rays as f32
        };
        let front = on_side(face, normal);
        if material.is_double_sided && front < 1.0 { front.max(on_side(-face, -normal)) } else { front }
    }

    /// Returns the occlusion of the source, in the UVs of simplified `shapes`.
    pub(super) fn of_projections(
        &self,
        shapes: &[(Id<Mesh>, Geometry)],
        projections: &[Projection],
        full_side: u32,
    ) -> Pixels {
        let side = full_side.min(SIDE);
        let materials = Vec::from_iter(projections.iter().map(|projection| projection.source.materials(None)));
        let [pixels] =
            Raster::new(shapes.iter().map(|(_, shape)| (shape, 0)), side).shade(&|_| {}, |triangle, centre| {
                let index = triangle.geometry;
                let sample =
                    projections[index].sample(triangle.index, triangle.weights_at(centre), 0.0, &materials[index]);
                [grey(
                    sample.map_or(1.0, |sample| self.at(shapes[index].0, &sample.point, sample.material, centre, side)),
                )]
            });
        resize(pixels, [full_side; 2], false, &Usage::new(Class::Data))
    }
}

fn grey(value: f32) -> [u8; 4] {
    to_texel(Vec4::splat(value).with_w(1.0), TextureClass::Data)
}

/// A primitive that gets occlusion, and the UV set for it.
struct Receiver {
    mesh: Id<Mesh>,
    index: usize,
    uv_set: u32,
}

/// Gives the lit materials one occlusion texture in a new UV set. It includes the occlusion that they have.
pub(crate) fn add_occlusion(
    document: &mut Document,
    options: &Options,
    context: &Context,
    report: &mut Report,
    progress: &dyn Progress,
) -> Result<()> {
    let receivers = receivers(document, report);
    if receivers.is_empty() {
        return Ok(());
    }
    let source = document.clone();
    let primitive = |receiver: &Receiver| &source.meshes[receiver.mesh].primitives[receiver.index];
    let scales = MeshInstances::of(&source).framed_scales();
    let charts: Vec<_> = receivers
        .par_iter()
        .map(|it| layout::unwrap(&primitive(it).geometry, scales[it.mesh.index()], false))
        .collect();
    let needed = (charts.iter().map(Vec::len).sum::<usize>().isqrt() * CHART_SIDE).next_power_of_two() as u32;
    let side = options.bake.size.unwrap_or(needed.clamp(SIDE, *BakeOptions::SIDES.end()));
    let triangles: usize = source.meshes.iter().map(Mesh::triangle_count).sum();
    let memory = BYTES_PER_ELEMENT[0] * u64::from(side).pow(2) + BYTES_PER_ELEMENT[1] * triangles as u64;
    let _reservation = context.memory.reserve_checked(memory, "baking occlusion", "; -si needs less", report)?;
    let pages = layout::arrange(receivers.iter().map(|it| (&primitive(it).geometry, it.uv_set)), charts, side);
    let Ok([page]) = <[_; 1]>::try_from(pages) else {
        let advice = "raise --bake-size, or simplify the model";
        return Err(Error::limit(format_args!("its charts do not fit an occlusion map of {side} pixels; {advice}")));
    };

    let occlusion = AmbientOcclusion::of(&source);
    let materials = SampledMaterials::read(&source, 2 * side, |_, info| info.slot.path == "occlusionTexture")
        .unless_damaged(options, report)?;
    let surfaces = Vec::from_iter(page.iter().map(|(_, geometry)| Surface::of([geometry])));
    let raster = Raster::new(page.iter().map(|(index, geometry)| (geometry, receivers[*index].uv_set)), side);
    let [pixels] = raster.shade(&|done| progress.update("baking", 0.23 + 0.3 * done), |triangle, centre| {
        let receiver = &receivers[page[triangle.geometry].0];
        let point = surfaces[triangle.geometry].point(triangle.index, triangle.weights_at(centre));
        let material = materials.get(primitive(receiver).material);
        [grey(occlusion.at(receiver.mesh, &point, material, centre, side).min(point.occlusion(material)))]
    });
    let texture = NewImage::new(&pixels, TextureClass::Data, Codec::Jpeg, &options.textures)?
        .add_to(document, Filters::TRILINEAR);

    for (index, mut geometry) in page {
        let receiver @ &Receiver { mesh, index, uv_set } = &receivers[index];
        // glTF allows no gap in the numbers of UV sets.
        let uvs = geometry.attributes[&Attribute::TexCoord(uv_set)].clone();
        (0..uv_set)
            .for_each(|set| _ = geometry.attributes.entry(Attribute::TexCoord(set)).or_insert_with(|| uvs.clone()));
        document.meshes[mesh].primitives[index].geometry = geometry;
        for material in primitive(receiver).materials() {
            document.materials[material]
                .fields
                .insert("occlusionTexture".to_owned(), json!({ "index": texture.index(), "texCoord": uv_set }));
        }
    }
    mesh::drop_unused_attributes(document, &options.keep, &mut Report::default());
    scene::prune(document);
    Ok(())
}

/// Returns the primitives that can get occlusion. Those that share a material all get it, in one UV set, or none does.
fn receivers(document: &mut Document, report: &mut Report) -> Vec<Receiver> {
    let is_surface =
        |primitive: &Primitive| primitive.geometry.mode == Mode::Triangles && primitive.geometry.positions().is_some();
    if document.primitives().any(|primitive| is_surface(primitive) && primitive.material.is_none()) {
        let default = document.materials.add(Material::default());
        document
            .primitives_mut()
            .filter(|it| is_surface(it))
            .for_each(|primitive| _ = primitive.material.get_or_insert(default));
    }
    let sets = UnionFind::new(document.materials.len());
    document.primitives().for_each(|primitive| sets.join_all(primitive.materials().iter().map(|id| id.index())));
    let set_of = |primitive: &Primitive| primitive.material.map(|id| sets.find(id.index()));
    let mut uv_sets = vec![Some(0); document.materials.len()];
    for (primitive, set) in document.primitives().filter_map(|primitive| Some((primitive, set_of(primitive)?))) {
        let materials = || primitive.materials().into_iter().map(|id| &document.materials[id]);
        let is_pinned =
            primitive.meta.pinned(Pin::DATA | Pin::ATTRIBUTES) || materials().any(|it| it.meta.pinned(Pin::UV_SPACE));
        if is_pinned {
            report.notes.add(
                "occlusion-skipped",
                "a primitive gets no occlusion, since an animation or an extension depends on its UVs",
            );
        }
        let own = primitive
            .geometry
            .attributes
            .keys()
            .filter(|attribute| matches!(attribute, Attribute::TexCoord(_)))
            .count() as u32;
        let may_receive = is_surface(primitive) && !is_pinned && !materials().all(Material::is_unlit);
        uv_sets[set] = uv_sets[set].filter(|_| may_receive).map(|uv_set: u32| uv_set.max(own));
    }
    let primitives = document
        .meshes
        .entries()
        .flat_map(|(mesh, it)| it.primitives.iter().enumerate().map(move |(index, it)| (mesh, index, it)));
    primitives
        .filter_map(|(mesh, index, primitive)| Some(Receiver { mesh, index, uv_set: uv_sets[set_of(primitive)?]? }))
        .collect()
}
