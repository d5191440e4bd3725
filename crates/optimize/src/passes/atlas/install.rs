//! Gives primitives their material in an atlas, with the UVs and the attributes that it needs.

use foldhash::HashMap;
use glam::UVec2;
use gltfpack_document::{AccessorType, Attribute, Document, Geometry, Id, Material, Stream};

use super::members::Candidate;
use crate::analysis::FloatStream;
use crate::options::{Atlas, AtlasPage, Islands};
use crate::passes::mesh::{add_flat_normal_texture, add_normals, add_tangents};
use crate::support::for_each_geometry;

/// Moves the candidates that the atlas holds into it, and removes them from the list.
pub(super) fn install(document: &mut Document, atlas: &Atlas, candidates: &mut Vec<Candidate>) {
    let held =
        Vec::from_iter(candidates.extract_if(.., |candidate| atlas.entries.contains_key(&candidate.look.digest)));
    let mut materials = HashMap::default();
    let mut owners = HashMap::default();
    for (index, candidate) in held.iter().enumerate() {
        let page = atlas.entries[&candidate.look.digest].page;
        let material = *materials.entry(page).or_insert_with(|| add_material(document, &atlas.pages[page]));
        for &(mesh, primitive) in &candidate.primitives {
            document.meshes[mesh].primitives[primitive].material = Some(material);
            owners.insert((mesh, primitive), index);
        }
    }
    for_each_geometry(
        document,
        |_, mesh, primitive, _| owners.get(&(mesh, primitive)).copied(),
        |geometry, &index| {
            let entry = &atlas.entries[&held[index].look.digest];
            let page = &atlas.pages[entry.page];
            if !page.images.is_empty() {
                replace_uvs(geometry, &held[index], &entry.islands, page);
            }
            add_missing_attributes(geometry, page);
        },
    );
}

fn add_material(document: &mut Document, page: &AtlasPage) -> Id<Material> {
    let textures = Vec::from_iter(page.images.iter().map(|image| image.add_to(document, page.filters)));
    let mut material = page.material.clone();
    material.edit_textures(|info| info.texture = textures[info.texture.index()]);
    add_flat_normal_texture(&mut material);
    document.materials.add(material)
}

/// Writes the UVs in the atlas to the first set. What that held takes the place of the material's old set.
fn replace_uvs(geometry: &mut Geometry, candidate: &Candidate, islands: &Islands, page: &AtlasPage) {
    let size = UVec2::from(page.size).as_vec2();
    let uvs = Vec::from_iter(candidate.uvs(geometry).into_iter().flat_map(|uv| (islands.place(uv) / size).to_array()));
    let first = geometry.attributes.insert(Attribute::TexCoord(0), Stream::from_floats(AccessorType::Vec2, &uvs));
    geometry
        .attributes
        .extend(first.filter(|_| candidate.uv_set > 0).map(|first| (Attribute::TexCoord(candidate.uv_set), first)));
}

fn add_missing_attributes(geometry: &mut Geometry, page: &AtlasPage) {
    // Viewers shade a primitive without normals as flat.
    if page.has_normals && !geometry.attributes.contains_key(&Attribute::Normal) {
        add_normals(vec![geometry], 0.0);
    }
    if page.has_tangents && !geometry.attributes.contains_key(&Attribute::Tangent) {
        add_tangents(geometry, &0);
    }
    let colors = geometry.attributes.get(&Attribute::Color(0));
    let is_morphed = geometry.targets.iter().any(|target| target.contains_key(&Attribute::Color(0)));
    if !is_morphed && colors.map_or(0, |colors| colors.format().accessor_type.width()) < page.color_width {
        let colors = colors.map(FloatStream::of);
        let color = |vertex: u32| colors.as_ref().map_or([1.0; 4], |colors| colors.get(vertex).into());
        let values = Vec::from_iter(
            (0..geometry.vertex_count() as u32).flat_map(|vertex| color(vertex).into_iter().take(page.color_width)),
        );
        let accessor_type = if page.color_width == 3 { AccessorType::Vec3 } else { AccessorType::Vec4 };
        geometry.attributes.insert(Attribute::Color(0), Stream::from_floats(accessor_type, &values));
    }
}
