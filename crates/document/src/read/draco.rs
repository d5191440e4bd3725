//! Decodes `KHR_draco_mesh_compression`.

use std::collections::BTreeSet;

use draco_core::{DataType, DecodeLimits, DecoderBuffer, MeshDecoder, PointAttribute, PointCloudDecoder, PointIndex};
use foldhash::HashMap;

use super::accessors::{Accessors, format_of};
use super::buffers::Views;
use super::{ensure, lookup, parse_extension, try_each};
use crate::extensions::DRACO;
use crate::schema::{self, Uint};
use crate::{Bytes, Component, Error, Format, Kind, Mode, Result, Stream};

/// Encoders split vertices, and some state the count from before that. A stream may exceed its count by this factor.
const COUNT_SLACK: u64 = 8;
/// The header byte at this offset is zero in a point cloud.
const GEOMETRY_TYPE: usize = 7;

/// A job decodes one Draco stream. Primitives with equal jobs share the result.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Job {
    view: Uint,
    /// Each attribute has its name, its id in the stream and its accessor.
    attributes: Vec<(String, Uint, Uint)>,
    indices: Option<Uint>,
}

/// Detaches unreadable fallback views from the accessors that a Draco stream fills, so that the stream is decoded
/// instead. Returns the views that are no longer used.
pub(super) fn detach_fallback(root: &mut schema::Root, is_unreadable: impl Fn(Uint) -> bool) -> BTreeSet<usize> {
    let mut detached = BTreeSet::new();
    let mut streams = Vec::new();
    for primitive in root.meshes.iter().flat_map(|mesh| &mesh.primitives) {
        let json = primitive.extensions.as_ref().and_then(|all| all.get(DRACO));
        // An extension that does not parse is reported by `unpack`.
        let Some(Ok(json)) = json.map(|json| parse_extension(json, "")) else { continue };
        let job = Job::new(json, primitive);
        streams.push(job.view);
        for index in job.accessors() {
            let accessor = root.accessors.get_mut(index.get());
            detached
                .extend(accessor.and_then(|own| own.buffer_view.take_if(|view| is_unreadable(*view))).map(Uint::get));
        }
    }
    let dense = root.accessors.iter().filter_map(|accessor| accessor.buffer_view);
    for view in dense.chain(root.images.iter().filter_map(|image| image.buffer_view)).chain(streams) {
        detached.remove(&view.get());
    }
    detached
}

/// Gives the accessors of compressed primitives their data, and removes the extension.
pub(super) fn unpack(meshes: &mut [schema::Mesh], accessors: &mut Accessors, views: &Views) -> Result<()> {
    accessors.consumed_views.extend(&views.absent);
    let mut jobs = Vec::new();
    let mut numbers = HashMap::default();
    let mut users = Vec::new();
    for (mesh_index, mesh) in meshes.iter_mut().enumerate() {
        for (index, primitive) in mesh.primitives.iter_mut().enumerate() {
            let json = primitive.extensions.as_mut().and_then(|all| super::take_extension(all, DRACO));
            let Some(json) = json else { continue };
            let place = format!("/meshes/{mesh_index}/primitives/{index}/extensions/{DRACO}");
            let job = Job::new(parse_extension(&json, &place)?, primitive);
            views.get(job.view, &place)?;
            accessors.consumed_views.push(job.view.get());
            if !job.has_fallback(accessors) {
                let number = *numbers.entry(job).or_insert_with_key(|job| {
                    jobs.push((job.clone(), place));
                    jobs.len() - 1
                });
                users.push((primitive, number));
            }
        }
    }
    let decoded = try_each(jobs.iter().collect(), |_, (job, place)| job.decode(accessors, views, place))?;
    let mut filled = Vec::new();
    for ((job, _), (attributes, indices)) in jobs.iter().zip(decoded) {
        let attributes: Vec<_> = (job.attributes.iter().zip(attributes))
            .map(|((name, _, accessor), stream)| (name.clone(), accessors.fill(Some(*accessor), stream)))
            .collect();
        filled.push((attributes, indices.map(|stream| accessors.fill(job.indices, stream))));
    }
    for (primitive, number) in users {
        let (attributes, indices) = filled[number].clone();
        primitive.attributes.extend(attributes);
        primitive.indices = indices;
        primitive.mode = Some(Uint(if indices.is_some() { Mode::Triangles } else { Mode::Points } as u64));
    }
    Ok(())
}

impl Job {
    fn new(json: schema::Draco, primitive: &schema::Primitive) -> Self {
        let with_accessor =
            |(name, &id): (&String, _)| primitive.attributes.get(name).map(|&at| (name.clone(), id, at));
        let attributes = json.attributes.iter().filter_map(with_accessor).collect();
        Self { view: json.buffer_view, attributes, indices: primitive.indices }
    }

    /// Iterates over the accessors that the stream fills.
    fn accessors(&self) -> impl Iterator<Item = Uint> {
        self.attributes.iter().map(|(.., accessor)| *accessor).chain(self.indices)
    }

    fn has_fallback(&self, accessors: &Accessors) -> bool {
        self.accessors().all(|index| accessors.json.get(index.get()).is_some_and(|json| json.buffer_view.is_some()))
    }

    /// Returns the attributes in the order of the job, and the indices unless the stream is a point cloud.
    fn decode(&self, accessors: &Accessors, views: &Views, place: &str) -> Result<(Vec<Stream>, Option<Stream>)> {
        let accessor = |index: Uint| lookup(&accessors.json, index, Kind::Accessor.pointer(), place);
        let mut claimed = self.indices.map_or(Ok(0), |index| accessor(index).map(|json| json.count.0))?;
        for (.., index) in &self.attributes {
            claimed = claimed.max(accessor(*index)?.count.0);
        }
        let max_count = (claimed + 1) * COUNT_SLACK;
        let bytes = views.read_whole(self.view, place)?;
        let limits = DecodeLimits::default().with_max_points(max_count).with_max_faces(max_count);
        let mut buffer = DecoderBuffer::new(&bytes).with_limits(limits);
        let mut mesh = draco_core::Mesh::new();
        let is_cloud = bytes.get(GEOMETRY_TYPE) == Some(&0);
        let outcome = match is_cloud {
            true => PointCloudDecoder::new().decode(&mut buffer, &mut mesh),
            false => MeshDecoder::new().decode(&mut buffer, &mut mesh),
        };
        outcome.map_err(|error| Error::invalid("the Draco stream is corrupt", error).with_place(place))?;

        let attribute = |(name, id, index): &(String, Uint, Uint)| {
            let found = u32::try_from(id.0).ok().and_then(|id| mesh.attribute_by_unique_id(id));
            let found = found.ok_or_else(|| Error::at(place, format!("the Draco stream has no {name}")))?;
            let format = format_of(accessor(*index)?, place)?;
            let fits = usize::from(found.num_components()) == format.accessor_type.width();
            ensure(fits, place, || format!("{name} has another type in the Draco stream than in its accessor"))?;
            let stream = gather(found, mesh.num_points(), format);
            stream.ok_or_else(|| Error::at(place, format!("the Draco stream is corrupt: {name} lacks values")))
        };
        let indices = mesh.faces().as_flattened().iter().map(|point| point.0).collect();
        let attributes = self.attributes.iter().map(attribute).collect::<Result<_>>()?;
        Ok((attributes, (!is_cloud).then(|| Stream::from_indices(indices))))
    }
}

/// Returns the value of each point, in `format` if the stream has that type and in the closest type otherwise.
fn gather(attribute: &PointAttribute, points: usize, format: Format) -> Option<Stream> {
    let component = match attribute.data_type() {
        DataType::Int8 => Component::I8,
        DataType::Uint8 => Component::U8,
        DataType::Int16 => Component::I16,
        DataType::Uint16 => Component::U16,
        DataType::Int32 if format.component != Component::U32 => Component::I32,
        DataType::Int32 | DataType::Uint32 => Component::U32,
        DataType::Float32 => Component::F32,
        _ => return None,
    };
    let normalized = component.size() < 4 && (format.normalized || format.is_float() && attribute.normalized());
    let stored = Format { component, normalized, ..format };
    let size = stored.size();
    let stride = usize::try_from(attribute.byte_stride()).ok()?;
    let mut bytes = Bytes::zeroed(points * size);
    for (element, point) in bytes.make_mut().chunks_exact_mut(size).zip(0..) {
        let start = (attribute.mapped_index(PointIndex(point)).0 as usize).checked_mul(stride)?;
        element.copy_from_slice(attribute.buffer().data().get(start..)?.get(..size)?);
    }
    let stream = Stream::new(stored, size, bytes);
    // Joints are sometimes stored wide or as floats, and glTF allows neither.
    let narrows = component.size() == 4 && matches!(format.component, Component::U8 | Component::U16);
    Some(match narrows && !format.normalized {
        true => {
            let whole: Vec<u16> = stream.values().iter().map(|&value| value.round() as u16).collect();
            let format = Format::plain(Component::U16, format.accessor_type);
            Stream::new(format, 2 * format.accessor_type.width(), bytemuck::cast_slice(&whole).into())
        }
        false => stream,
    })
}
