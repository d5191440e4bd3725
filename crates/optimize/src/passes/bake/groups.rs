//! Finds the primitives that can share a baked material, and strips them down to their shape.

use std::cell::LazyCell;
use std::collections::BTreeMap;

use foldhash::HashSet;
use gltfpack_document::extensions::{CORE_MATERIAL, EMISSIVE_STRENGTH, Shading, VARIANTS};
use gltfpack_document::{
    AccessorType, AlphaMode, Attribute, Attributes, Document, Geometry, Id, Kind, Material, Mesh, Meta, Mode, Owner,
    Pin, Primitive, Stream,
};

use crate::Report;
use crate::analysis::{MaterialInputs, Occluders, RigidBody, Surface, emission_class, hemisphere, triangle_points};
use crate::passes::mesh::{MeshOverrides, Piece, join, weld_equal_vertices};
use crate::support::group_by;

/// Primitives whose materials differ only in what the maps can hold.
pub(super) struct Group {
    /// These are the indices of the primitives in each mesh.
    pub(super) members: BTreeMap<Id<Mesh>, Vec<usize>>,
    /// This is what the maps cannot hold, for the default materials and then for each variant.
    remainders: Vec<Material>,
}

impl Group {
    pub(super) fn primitives<'a>(&self, source: &'a Document) -> impl Iterator<Item = &'a Primitive> {
        self.members
            .iter()
            .flat_map(move |(&mesh, indices)| indices.iter().map(move |&index| &source.meshes[mesh].primitives[index]))
    }

    /// Returns the baked material without its maps and factors.
    pub(super) fn remainder(&self, variant: Option<usize>) -> &Material {
        &self.remainders[variant.map_or(0, |variant| variant + 1)]
    }

    pub(super) fn is_unlit(&self) -> bool {
        self.remainders.iter().all(Material::is_unlit)
    }
}

/// Returns a primitive's material in a variant, or its default one for `None`.
pub(super) fn material_in(primitive: &Primitive, variant: Option<usize>) -> Option<Id<Material>> {
    variant.map_or(primitive.material, |variant| primitive.material_in(variant))
}

/// Groups the primitives that can be baked, and notes why each of the others cannot.
pub(super) fn find(document: &Document, overrides: &MeshOverrides, report: &mut Report) -> Vec<Group> {
    let variants = Vec::from_iter([None].into_iter().chain((0..document.count(Kind::Variant)).map(Some)));
    let default = Material::default();
    let has_double_sided = document.materials.iter().any(Material::is_double_sided);
    let mut members = Vec::new();
    for (id, mesh) in document.meshes.entries() {
        let occluders = LazyCell::new(|| RigidBody::alone(id).occluders(document));
        for (index, primitive) in mesh.primitives.iter().enumerate().filter(|(_, it)| it.geometry.triangle_count() > 0)
        {
            let materials = variants
                .iter()
                .map(|&variant| material_in(primitive, variant).map_or(&default, |id| &document.materials[id]));
            let materials = Vec::from_iter(materials);
            let exemption = overrides.of(mesh).is_exempt.then_some("a --mesh-rule keeps it");
            match exemption
                .or_else(|| materials.iter().find_map(|it| material_obstacle(it)))
                .or_else(|| obstacle(primitive))
            {
                Some(reason) => report.notes.add(
                    "bake-skipped",
                    format_args!("{} keeps its material, since {reason}", Owner::Primitive(id, index)),
                ),
                None => {
                    let is_culled = has_double_sided
                        && !materials.iter().all(|it| it.is_double_sided())
                        && shows_back(&primitive.geometry, &occluders);
                    let sides = |material: &Material| is_culled.then(|| material.is_double_sided());
                    let key = Vec::from_iter(materials.iter().map(|it| (remainder(it), emission_class(it), sides(it))));
                    members.push((key, (id, index, materials)));
                }
            }
        }
    }
    let group = |members: Vec<(Id<Mesh>, usize, Vec<&Material>)>| {
        let mut group =
            Group { members: BTreeMap::new(), remainders: members[0].2.iter().map(|it| remainder(it)).collect() };
        for (mesh, index, materials) in members {
            group.members.entry(mesh).or_default().push(index);
            for (remainder, material) in group.remainders.iter_mut().zip(materials) {
                remainder.fields.extend(material.is_double_sided().then(|| ("doubleSided".to_owned(), true.into())));
                remainder.fields.extend(
                    (material.alpha_mode() == AlphaMode::Mask).then(|| ("alphaMode".to_owned(), "MASK".into())),
                );
            }
        }
        group
    };
    group_by(members).into_iter().map(group).collect()
}

/// Returns whether the back faces of a geometry can be seen from outside its mesh, so that culling them matters.
fn shows_back(geometry: &Geometry, occluders: &Occluders) -> bool {
    const RAYS: u32 = 1024;
    const MAX_SEEN_RATIO: f32 = 0.05;
    let surface = Surface::of([geometry]);
    let [mut seen, mut total] = [0.0; 2];
    for (ray, weights) in (0..RAYS).zip(triangle_points(0)) {
        let triangle = (u64::from(ray) * u64::from(surface.triangle_count()) / u64::from(RAYS)) as u32;
        let point = surface.point(triangle, weights);
        let back = -point.face_normal();
        let escapes = hemisphere(back, ray)
            .take(1)
            .all(|it| occluders.distance(point.position(), back, it, f32::INFINITY).is_none());
        total += surface.area_vector(triangle).length();
        seen += if escapes { surface.area_vector(triangle).length() } else { 0.0 };
    }
    seen > MAX_SEEN_RATIO * total
}

fn obstacle(Primitive { geometry, meta, .. }: &Primitive) -> Option<&'static str> {
    let is_for_code = |attribute: &Attribute| matches!(attribute, Attribute::Custom(_));
    if geometry.attributes.keys().any(is_for_code) {
        return Some("it has custom attributes");
    }
    let is_pinned = meta.pinned(Pin::DATA | Pin::ATTRIBUTES | Pin::UV_SPACE | Pin::IDENTITY)
        || meta.extensions.keys().any(|name| name != VARIANTS);
    (is_pinned || geometry.mode != Mode::Triangles || geometry.positions().is_none())
        .then_some("an extension or -ke depends on it")
}

fn material_obstacle(material: &Material) -> Option<&'static str> {
    let has_own_textures = material.textures().iter().any(|info| !CORE_MATERIAL.textures.contains(info.slot));
    let obstacles = [
        (
            MaterialInputs::of(material).transmission > 0.0
                || material.layers().any(|(row, _)| !row.mesh_lengths.is_empty()),
            "it is glass",
        ),
        (material.meta.pinned(Pin::NAME_AND_EXTRAS), "an animation or an extension refers to that"),
        (
            material.layers().any(|(row, _)| matches!(row.shading, Shading::Directional | Shading::Toon)),
            "its shading needs its own UVs",
        ),
        (has_own_textures, "an extension has textures for it"),
    ];
    obstacles.into_iter().find_map(|(applies, reason)| applies.then_some(reason))
}

/// Returns the properties that must be equal in a group. An opaque surface can be drawn as a masked one, and a closed
/// one as double-sided, so those are not among them.
fn remainder(material: &Material) -> Material {
    let mut remainder = Material::default();
    remainder
        .fields
        .extend((material.alpha_mode() == AlphaMode::Blend).then(|| ("alphaMode".to_owned(), "BLEND".into())));
    let extensions = material.meta.extensions.iter().filter(|(name, _)| *name != EMISSIVE_STRENGTH);
    remainder.meta.extensions.extend(extensions.map(|(name, json)| (name.clone(), json.clone())));
    remainder
}

/// Replaces the members of each group with their joined shapes. These get a new material, which marks their group.
pub(super) fn strip(document: &mut Document, groups: &[Group]) {
    let mut replaced = HashSet::default();
    let mut shapes = vec![Vec::new(); document.meshes.len()];
    let mut is_member = Vec::from_iter(document.meshes.iter().map(|mesh| vec![false; mesh.primitives.len()]));
    for group in groups {
        let mut marker = group.remainder(None).clone();
        marker.meta.pins = Pin::IDENTITY;
        let material = Some(document.materials.add(marker));
        replaced.extend(group.primitives(document).flat_map(Primitive::materials));
        for (&id, indices) in &group.members {
            let stripped = Vec::from_iter(indices.iter().map(|&index| {
                is_member[id.index()][index] = true;
                let Primitive { geometry, meta, .. } = &document.meshes[id].primitives[index];
                Primitive {
                    geometry: shape(geometry),
                    material,
                    meta: Meta { pins: meta.pins & Pin::MESH_SPACE, ..Meta::default() },
                }
            }));
            let layout = |it: &Primitive| {
                (Vec::from_iter(it.geometry.attributes.keys().cloned()), it.geometry.targets.len(), it.meta.pins)
            };
            let pieces = stripped.iter().map(|primitive| (layout(primitive), Piece { primitive, matrix: None }));
            shapes[id.index()].extend(group_by(pieces).iter().map(|pieces| join(pieces)));
        }
    }
    for ((mesh, shapes), is_member) in document.meshes.iter_mut().zip(shapes).zip(is_member) {
        let mut is_member = is_member.into_iter();
        mesh.primitives.retain(|_| is_member.next() == Some(false));
        mesh.primitives.extend(shapes);
    }
    // A kept name is no reason to store a material that nothing uses any more.
    document.primitives().flat_map(Primitive::materials).for_each(|material| _ = replaced.remove(&material));
    replaced.into_iter().for_each(|material| document.materials[material].meta.pins = Pin::empty());
}

/// Returns the positions, the skin and the position deltas of a geometry.
fn shape(geometry: &Geometry) -> Geometry {
    let mut shape = Geometry { clusters: None, extra_indices: None, opacity_maps: None, ..geometry.clone() };
    shape
        .attributes
        .retain(|attribute, _| matches!(attribute, Attribute::Position | Attribute::Joints(_) | Attribute::Weights(_)));
    let zeros = || Stream::from_floats(AccessorType::Vec3, &vec![0.0; 3 * geometry.vertex_count()]);
    for target in &mut shape.targets {
        *target = Attributes::from([(Attribute::Position, target.remove(&Attribute::Position).unwrap_or_else(zeros))]);
    }
    weld_equal_vertices(&mut shape);
    shape
}
