//! Replaces `KHR_texture_transform` with transformed UVs.

use glam::{DAffine2, Vec2};
use gltfpack_document::extensions::TEXTURE_TRANSFORM;
use gltfpack_document::{AccessorType, Attribute, Attributes, Document, Geometry, Pin, Primitive, Stream, UvTransform};

use crate::Report;
use crate::support::{UnionFind, for_each_geometry};

/// A UV set with a transform. Each distinct one becomes a UV set of its own.
type Mapping = (u32, UvTransform);

/// Applies the texture transforms to the UVs. The base colour gets the first set, which is all that some viewers read.
pub(super) fn bake(document: &mut Document, report: &mut Report) {
    // The variants of one primitive share its UV sets.
    let sets = UnionFind::new(document.materials.len());
    document.primitives().for_each(|primitive| sets.join_all(primitive.materials().iter().map(|id| id.index())));
    let (groups, count) = sets.numbered();
    let group_of = |primitive: &Primitive| primitive.materials().first().map(|id| groups[id.index()] as usize);

    let mut mappings: Vec<Vec<Mapping>> = vec![Vec::new(); count];
    let mut is_pinned = vec![false; count];
    for (material, &group) in document.materials.iter().zip(&groups) {
        let mut textures = material.textures();
        textures.sort_by_key(|texture| !texture.slot.is_opacity);
        for mapping in
            textures.iter().filter(|texture| texture.slot.reads_uvs).map(|texture| (texture.uv_set, texture.transform))
        {
            if !mappings[group as usize].contains(&mapping) {
                mappings[group as usize].push(mapping);
            }
        }
        is_pinned[group as usize] |= material.meta.pinned(Pin::UV_SPACE | Pin::ATTRIBUTES);
    }
    for primitive in
        document.primitives().filter(|primitive| primitive.meta.pinned(Pin::UV_SPACE | Pin::ATTRIBUTES | Pin::VALUES))
    {
        group_of(primitive).into_iter().for_each(|group| is_pinned[group] = true);
    }
    for (list, is_pinned) in mappings.iter_mut().zip(is_pinned) {
        let is_transformed = list.iter().any(|(_, transform)| *transform != UvTransform::IDENTITY);
        if is_transformed && is_pinned {
            let message =
                format_args!("an animation or an extension needs {TEXTURE_TRANSFORM}, which a viewer draws wrongly");
            report.warnings.add("texture-transform-kept", message);
        }
        list.retain(|_| is_transformed && !is_pinned);
    }

    let plan =
        |_: &Document, _, _, primitive: &Primitive| group_of(primitive).filter(|&group| !mappings[group].is_empty());
    for_each_geometry(document, plan, |geometry, &group| replace_sets(geometry, &mappings[group]));
    for (material, &group) in document.materials.iter_mut().zip(&groups) {
        material.edit_textures(|texture| {
            if let Some(set) =
                mappings[group as usize].iter().position(|&mapping| mapping == (texture.uv_set, texture.transform))
            {
                texture.uv_set = set as u32;
                texture.transform = UvTransform::IDENTITY;
            }
        });
    }
}

/// Gives a geometry a UV set for each mapping, followed by the sets that no mapping reads.
fn replace_sets(geometry: &mut Geometry, mappings: &[Mapping]) {
    let sets = geometry
        .attributes
        .keys()
        .filter_map(|attribute| if let Attribute::TexCoord(set) = attribute { Some(*set) } else { None });
    let unread =
        sets.filter(|set| mappings.iter().all(|(read, _)| read != set)).map(|set| (set, UvTransform::IDENTITY));
    let mappings = Vec::from_iter(mappings.iter().copied().chain(unread));
    // A missing set reads as zeros.
    let zeros = Stream::from_floats(AccessorType::Vec2, &vec![0.0; 2 * geometry.vertex_count()]);
    for &(set, _) in &mappings {
        geometry.attributes.entry(Attribute::TexCoord(set)).or_insert_with(|| zeros.clone());
    }
    let replace = |attributes: &mut Attributes, matrix_of: fn(UvTransform) -> DAffine2| {
        let old = Attributes::from_iter(
            attributes.extract_if(.., |attribute, _| matches!(attribute, Attribute::TexCoord(_))),
        );
        for (&(set, transform), new_set) in mappings.iter().zip(0..) {
            let Some(mut stream) = old.get(&Attribute::TexCoord(set)).cloned() else { continue };
            let matrix = matrix_of(transform);
            if matrix != DAffine2::IDENTITY {
                let map =
                    |uv: &mut [f32; 2]| *uv = matrix.transform_point2(Vec2::from(*uv).as_dvec2()).as_vec2().into();
                stream.edit_values(|values| values.as_chunks_mut().0.iter_mut().for_each(map));
            }
            attributes.insert(Attribute::TexCoord(new_set), stream);
        }
    };
    replace(&mut geometry.attributes, UvTransform::matrix);
    // Morph deltas are scaled and rotated, but not offset.
    geometry
        .targets
        .iter_mut()
        .for_each(|target| replace(target, |transform| DAffine2::from_mat2(transform.matrix().matrix2)));
}
