//! Gives each node its mesh, materials and skin. In FBX the materials belong to the node, and in glTF to the mesh.

use foldhash::HashMap;
use gltfpack_document::{
    Attribute, Document, Geometry, Id, Limits, Mesh, Meta, Primitive, Resolver, Result, Source, Warnings,
};
use rayon::prelude::*;
use serde_json::json;

use super::geometry::{self, MAX_UV_SETS};
use super::materials::Describer;
use super::nodes::NodeIds;
use super::{morphs, name_of, skins};
use crate::geometry::{check_face, colors, named};
use crate::material::{Converted, Images, Surface};

struct Builder<'a> {
    document: &'a mut Document,
    warnings: &'a mut Warnings,
    images: Images<'a>,
    embedded: Vec<Option<Source>>,
    /// Textures name their UV sets, so the key is a material with the sets of a mesh.
    materials: HashMap<(Option<u32>, Vec<&'a str>), Converted>,
}

pub(super) fn add(
    scene: &ufbx::SceneRoot,
    ids: NodeIds,
    document: &mut Document,
    resolver: &dyn Resolver,
    limits: &Limits,
    warnings: &mut Warnings,
) -> Result<()> {
    check_sizes(scene, limits)?;
    let geometries: Vec<_> =
        (0..scene.meshes.len()).into_par_iter().map(|index| geometry::build(&scene.meshes[index])).collect();
    let embedded = scene
        .texture_files
        .iter()
        .map(|file| (!file.content.is_empty()).then(|| file.content.to_vec().into()))
        .collect();
    let mut builder =
        Builder { document, warnings, images: Images::new(resolver, *limits), embedded, materials: HashMap::default() };
    let mut meshes = HashMap::default();
    for node in &scene.nodes {
        let Some((id, source)) = ids.of(node).zip(node.mesh.as_ref()) else { continue };
        let geometries = &geometries[source.element.typed_id as usize];
        if geometries.is_empty() {
            continue;
        }
        let key =
            (source.element.typed_id, Vec::from_iter(node.materials.iter().map(|material| material.element.typed_id)));
        let mesh = match meshes.get(&key) {
            Some(&known) => known,
            None => *meshes.entry(key).or_insert(builder.add_mesh(node, source, geometries)?),
        };
        let skin = skins::skin(source, id, ids, builder.warnings)?
            .filter(|_| geometries[0].1.is_skinned())
            .map(|skin| builder.document.skins.add(skin));
        let node = &mut builder.document.nodes[id];
        (node.mesh, node.skin) = (Some(mesh), skin);
    }
    Ok(())
}

/// A blend shape stores only the vertices that it moves, and a morph target all.
fn check_sizes(scene: &ufbx::Scene, limits: &Limits) -> Result<()> {
    let mut claimed = 0u64;
    for mesh in &scene.meshes {
        let place = format!("mesh {:?}", name_of(mesh));
        check_face(mesh.max_face_triangles + 2, limits).map_err(|error| error.with_place(&place))?;
        let target_size = (mesh.num_vertices.max(mesh.num_faces) * size_of::<[[f32; 3]; 2]>()) as u64;
        claimed = claimed.saturating_add(target_size.saturating_mul(morphs::shapes(mesh).count() as u64));
        limits.check_growth(&place, claimed, 0)?;
    }
    Ok(())
}

impl<'a> Builder<'a> {
    fn add_mesh(
        &mut self,
        node: &'a ufbx::Node,
        source: &'a ufbx::Mesh,
        geometries: &[(usize, Geometry)],
    ) -> Result<Id<Mesh>> {
        let name = name_of(source);
        let mut mesh = Mesh { meta: named(name), ..Mesh::default() };
        if source.uv_sets.len() > MAX_UV_SETS {
            self.warnings.add("unconverted", format_args!("the mesh {:?} keeps its first {MAX_UV_SETS} UV sets", name));
        }
        for (material, geometry) in geometries {
            let converted = self.material(node.materials.get(*material).map(|material| &**material), source)?;
            let mut geometry = geometry.clone();
            for set in 0..source.color_sets.len() as u32 {
                let stream = geometry.attributes.remove(&Attribute::Color(set));
                geometry
                    .attributes
                    .extend(stream.map(|stream| (colors::attribute(set, converted.has_color_map), stream)));
            }
            mesh.primitives.push(Primitive { geometry, material: Some(converted.material), meta: Meta::default() });
        }
        if !geometries[0].1.targets.is_empty() {
            mesh.weights =
                morphs::channels(source).flat_map(|channel| morphs::shape_weights(channel, channel.weight)).collect();
            mesh.meta.extras = Some(Box::new(json!({ "targetNames": morphs::names(source) })));
        }
        Ok(self.document.meshes.add(mesh))
    }

    fn material(&mut self, source: Option<&ufbx::Material>, mesh: &'a ufbx::Mesh) -> Result<Converted> {
        let is_textured = source.is_some_and(|material| !material.textures.is_empty());
        let uv_sets = mesh.uv_sets.iter().take(if is_textured && mesh.uv_sets.len() > 1 { MAX_UV_SETS } else { 0 });
        let key = (source.map(|material| material.element.typed_id), Vec::from_iter(uv_sets.map(|set| &*set.name)));
        if let Some(&known) = self.materials.get(&key) {
            return Ok(known);
        }
        let describe = |material| {
            Describer { material, uv_sets: &key.1, embedded: &self.embedded, warnings: self.warnings }.surface()
        };
        let surface = source.map_or_else(Surface::default, describe);
        let converted = surface.add_to(
            self.document,
            source.map_or("", |material| &material.element.name),
            &mut self.images,
            self.warnings,
        )?;
        self.materials.insert(key, converted);
        Ok(converted)
    }
}
