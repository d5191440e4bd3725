//! Merges several primitives into one, and bakes a transform into each.

use glam::{DMat3, DMat4, Vec3};
use gltfpack_document::{Attribute, Attributes, Bytes, Filter, Format, Geometry, Mode, Primitive, Stream};
use rayon::prelude::*;

/// A point, line or triangle list to be merged.
pub(crate) struct Piece<'a> {
    pub(crate) primitive: &'a Primitive,
    /// The transform to bake. It must be invertible, and the primitive must then have no morph targets.
    pub(crate) matrix: Option<DMat4>,
}

/// Concatenates primitives, which must have the same material, mode and attributes.
pub(crate) fn join(pieces: &[Piece]) -> Primitive {
    let Primitive { geometry: first, material, meta } = pieces[0].primitive;
    if let [Piece { primitive, matrix: None }] = pieces {
        return (*primitive).clone();
    }
    let join_set = |set: &(dyn Fn(&Geometry) -> &Attributes + Sync)| -> Attributes {
        let stream = |attribute: &Attribute| {
            let sources: Vec<&Stream> = pieces.iter().map(|piece| &set(&piece.primitive.geometry)[attribute]).collect();
            let mut stream = sources[0].clone();
            stream.set(join_streams(attribute, &sources, pieces));
            (attribute.clone(), stream)
        };
        set(first).keys().map(stream).collect()
    };
    let geometry = Geometry {
        attributes: join_set(&|geometry| &geometry.attributes),
        targets: (0..first.targets.len()).map(|target| join_set(&|geometry| &geometry.targets[target])).collect(),
        indices: first.indices.is_some().then(|| join_indices(pieces)),
        levels: Vec::new(),
        clusters: None,
        extra_indices: None,
        opacity_maps: None,
        ..*first
    };
    Primitive { geometry, material: *material, meta: meta.clone() }
}

/// Splits `slice` into consecutive parts of the given lengths.
fn parts<T>(mut slice: &mut [T], lengths: impl Iterator<Item = usize>) -> Vec<&mut [T]> {
    lengths.map_while(|length| slice.split_off_mut(..length)).collect()
}

fn join_streams(attribute: &Attribute, sources: &[&Stream], pieces: &[Piece]) -> Stream {
    let first = sources[0];
    let count = sources.iter().map(|source| source.count()).sum::<usize>();
    let is_spatial = matches!(attribute, Attribute::Position | Attribute::Normal | Attribute::Tangent);
    let is_transformed = is_spatial && pieces.iter().any(|piece| piece.matrix.is_some());
    let all_agree = |same: fn(&Stream, &Stream) -> bool| sources.iter().all(|source| same(source, first));
    if !is_transformed && all_agree(|a, b| a.format() == b.format()) {
        let is_verbatim = all_agree(|a, b| (a.stride(), a.filter()) == (b.stride(), b.filter()));
        let (stride, filter) =
            if is_verbatim { (first.stride(), first.filter()) } else { (first.format().size(), Filter::None) };
        let mut bytes = Bytes::zeroed(count * stride);
        let parts = parts(bytes.make_mut(), sources.iter().map(|source| source.count() * stride));
        parts.into_par_iter().zip(sources).for_each(|(part, source)| match is_verbatim {
            true => part.copy_from_slice(source.bytes()),
            false => part.copy_from_slice(&source.unfiltered().bytes_at_stride(stride)),
        });
        return Stream::new(first.format(), stride, bytes).filtered(filter);
    }
    if matches!(attribute, Attribute::Joints(_)) {
        // The sources mix bytes and shorts, and glTF does not allow joints as floats.
        let joints: Vec<[u16; 4]> = sources
            .iter()
            .flat_map(|source| source.vectors::<4>().into_owned())
            .map(|set| set.map(|joint| joint as u16))
            .collect();
        return Stream::from_slice(
            Format::plain(gltfpack_document::Component::U16, first.format().accessor_type),
            &joints,
        );
    }

    let accessor_type = first.format().accessor_type;
    let width = first.format().accessor_type.width();
    let mut bytes = Bytes::zeroed(count * width * 4);
    let parts = parts(bytemuck::cast_slice_mut(bytes.make_mut()), sources.iter().map(|source| source.count() * width));
    parts.into_par_iter().zip(sources).zip(pieces).for_each(|((part, source), piece)| {
        part.copy_from_slice(&source.values());
        piece.matrix.iter().for_each(|matrix| transform(attribute, part, matrix));
    });
    Stream::new(Format::float(accessor_type), width * 4, bytes)
}

fn transform(attribute: &Attribute, values: &mut [f32], matrix: &DMat4) {
    let linear = DMat3::from_mat4(*matrix);
    let transform_direction = |matrix: &DMat3, vector: &mut [f32]| {
        (*matrix * Vec3::from_slice(vector).as_dvec3()).normalize_or(glam::DVec3::Z).as_vec3().write_to_slice(vector);
    };
    match attribute {
        Attribute::Position => {
            for position in values.as_chunks_mut().0 {
                *position = matrix.transform_point3(Vec3::from(*position).as_dvec3()).as_vec3().into();
            }
        }
        Attribute::Normal => {
            let inverse_transpose = linear.inverse().transpose();
            values.chunks_exact_mut(3).for_each(|normal| transform_direction(&inverse_transpose, normal));
        }
        Attribute::Tangent => {
            let handedness = linear.determinant().signum() as f32;
            for tangent in values.chunks_exact_mut(4) {
                transform_direction(&linear, tangent);
                tangent[3] *= handedness;
            }
        }
        _ => {}
    }
}

fn join_indices(pieces: &[Piece]) -> Stream {
    let index_count = |piece: &Piece<'_>| piece.primitive.geometry.indices.as_ref().map_or(0, Stream::count);
    let mut indices = vec![0; pieces.iter().map(index_count).sum()];
    let counts = pieces.iter().map(|piece| piece.primitive.geometry.vertex_count() as u32);
    let bases: Vec<u32> = counts.scan(0, |total, count| Some(std::mem::replace(total, *total + count))).collect();
    parts(&mut indices, pieces.iter().map(index_count)).into_par_iter().zip(pieces).zip(bases).for_each(
        |((part, piece), base)| {
            let geometry = &piece.primitive.geometry;
            part.iter_mut().zip(geometry.index_list()).for_each(|(index, source)| *index = source + base);
            if geometry.mode == Mode::Triangles && piece.matrix.is_some_and(|matrix| matrix.determinant() < 0.0) {
                part.chunks_exact_mut(3).for_each(|triangle| triangle.swap(1, 2));
            }
        },
    );
    Stream::from_indices(indices)
}
