//! Opacity micromaps for masked materials.
//!
//! They are made from the output's own UVs and images, so that rounding and lossy codecs cannot make them wrong.

use std::sync::Arc;

use foldhash::HashSet;
use gltfpack_core::micromap::{self, AlphaTexture, Micromaps, Options};
use gltfpack_document::{
    AccessorType, AlphaMode, Attribute, Document, Error, Geometry, Id, Material, Mesh, Mode, OpacityMaps, Owner,
    Primitive, Result,
};
use gltfpack_texture::{Pixels, Wrap};

use super::opacity_settings;
use crate::Report;
use crate::analysis::{self, TextureSampling};
use crate::support::group_by;

/// This limits the size of all maps before they are compacted.
const MAX_BYTES: usize = 1 << 30;

struct Job {
    mesh: Id<Mesh>,
    primitive: usize,
    material: Id<Material>,
    sampling: TextureSampling,
    /// The texture's alpha passes the test from this value on.
    cutoff: f32,
}

pub(super) fn build(document: &mut Document, options: &Options, report: &mut Report) -> Result<()> {
    let mut micromaps = Micromaps::default();
    let mut primitives = Vec::new();
    for image_jobs in group_by(jobs(document, report).into_iter().map(|job| (job.sampling.image, job))) {
        let pixels = match image_jobs[0].sampling.decode(document) {
            Ok(pixels) => pixels,
            Err(error) => {
                report.warnings.add("opacity-maps-skipped", format_args!("{error}, so it gives no opacity maps"));
                continue;
            }
        };
        for same_cutoff in group_by(image_jobs.iter().map(|job| ((job.material, job.cutoff.to_bits()), job))) {
            let texture = alpha_texture(&pixels, same_cutoff[0]);
            for job in same_cutoff {
                let geometry = &document.meshes[job.mesh].primitives[job.primitive].geometry;
                micromaps.append(&rasterize(
                    geometry,
                    &job.sampling,
                    &texture,
                    options,
                    MAX_BYTES - micromaps.data.len(),
                )?);
                primitives.push(((job.mesh, job.primitive), geometry.triangle_count()));
            }
        }
    }
    if primitives.is_empty() {
        report
            .notes
            .add("opacity-maps-idle", "no primitive got opacity maps; they are for MASK materials with a texture");
    }
    micromaps.compact();
    for (((mesh, index), _), maps) in
        primitives.iter().copied().zip(OpacityMaps::split(&micromaps, primitives.iter().map(|&(_, count)| count)))
    {
        let geometry = &mut document.meshes[mesh].primitives[index].geometry;
        geometry.opacity_maps = Some(Arc::new(maps.with_extras(opacity_settings::to_json(options))));
        geometry.can_rotate_triangles = false;
    }
    Ok(())
}

fn jobs(document: &Document, report: &mut Report) -> Vec<Job> {
    let pointers = document.animations.iter().flat_map(|clip| &clip.channels).filter_map(|channel| channel.pointer());
    let affects_alpha = |path: &str| ["baseColor", "diffuse", "alphaCutoff"].iter().any(|part| path.contains(part));
    let animated: HashSet<Id<Material>> =
        pointers.filter(|(_, path)| affects_alpha(path)).filter_map(|(object, _)| object.of()).collect();

    let mut jobs = Vec::new();
    for (id, mesh) in document.meshes.entries() {
        for (index, primitive) in
            mesh.primitives.iter().enumerate().filter(|(_, primitive)| primitive.geometry.triangle_count() > 0)
        {
            let Some(material) =
                primitive.material.filter(|&id| document.materials[id].alpha_mode() == AlphaMode::Mask)
            else {
                continue;
            };
            let masked = &document.materials[material];
            let Some(sampling) = masked.base_texture().and_then(|info| TextureSampling::of(document, masked, &info))
            else {
                continue;
            };
            match vertex_alpha(primitive, &sampling, animated.contains(&material)) {
                Ok(alpha) => {
                    // A cutoff of zero discards nothing, whatever multiplies the texture.
                    let cutoff = if masked.alpha_cutoff() > 0.0 {
                        masked.alpha_cutoff() / (masked.base_color()[3] * alpha).max(0.0)
                    } else {
                        0.0
                    };
                    jobs.push(Job { mesh: id, primitive: index, material, sampling, cutoff: cutoff as f32 });
                }
                Err(reason) => {
                    let text = format_args!("{} gets no opacity maps, since {reason}", Owner::Primitive(id, index));
                    report.notes.add("opacity-maps-skipped", text);
                }
            }
        }
    }
    jobs
}

/// Returns the alpha that all vertex colours share, or the reason why no static map is valid for the primitive.
fn vertex_alpha(primitive: &Primitive, sampling: &TextureSampling, is_animated: bool) -> Result<f64, &'static str> {
    let geometry = &primitive.geometry;
    let uvs = Attribute::TexCoord(sampling.uv_set);
    let colors = Attribute::Color(0);
    let obstacles = [
        (geometry.mode != Mode::Triangles, "it is not a triangle list"),
        (!geometry.attributes.contains_key(&uvs), "it lacks the UVs of its texture"),
        (primitive.materials().iter().any(|&other| Some(other) != primitive.material), "it has material variants"),
        (is_animated, "its material is animated"),
        (
            geometry.targets.iter().any(|target| target.contains_key(&uvs) || target.contains_key(&colors)),
            "its UVs or colours morph",
        ),
    ];
    if let Some((_, reason)) = obstacles.into_iter().find(|(applies, _)| *applies) {
        return Err(reason);
    }
    let Some(colors) =
        geometry.attributes.get(&colors).filter(|colors| colors.format().accessor_type == AccessorType::Vec4)
    else {
        return Ok(1.0);
    };
    let colors = colors.vectors::<4>();
    let is_constant = colors.iter().all(|color| color[3] == colors[0][3]);
    is_constant.then(|| colors[0][3].into()).ok_or("its vertex colours vary in alpha")
}

fn alpha_texture<'a>(pixels: &'a Pixels, job: &Job) -> AlphaTexture<'a> {
    let wrap = job.sampling.usage.wrap.map(|wrap| match wrap {
        Wrap::Repeat => micromap::Wrap::Repeat,
        Wrap::Mirror => micromap::Wrap::Mirror,
        Wrap::Clamp => micromap::Wrap::Clamp,
    });
    let texture = AlphaTexture::from_rgba(pixels.texels(), pixels.size(), job.cutoff.max(0.0)).with_wrap(wrap);
    if job.sampling.usage.is_pixelated { texture.with_nearest_filter() } else { texture }
}

fn rasterize(
    geometry: &Geometry,
    sampling: &TextureSampling,
    texture: &AlphaTexture,
    options: &Options,
    available_bytes: usize,
) -> Result<Micromaps> {
    let transform = |&uv: &[f32; 2]| sampling.transform_uv(uv).as_vec2().to_array();
    let uvs: Vec<[f32; 2]> =
        geometry.attributes[&Attribute::TexCoord(sampling.uv_set)].vectors().iter().map(transform).collect();
    let list = analysis::as_list(geometry);
    let plan = micromap::plan(list.index_list(), &uvs, texture.size(), options);
    if plan.requests.iter().map(|request| options.format.map_size(request.level)).sum::<usize>() > available_bytes {
        return Err(Error::limit(
            "the opacity maps would take over 1 GiB; lower --opacity-level or raise --opacity-edge",
        ));
    }
    Ok(micromap::build(list.index_list(), &uvs, texture, options))
}
