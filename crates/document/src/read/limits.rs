//! Limits on the sizes that a file claims, which are checked before memory is allocated.

use foldhash::HashSet;

use super::{Source, triangle_data};
use crate::extensions::INSTANCING;
use crate::schema::{self, Uint};
use crate::{Error, Result, json};

/// A stream takes about this many bytes of memory besides its elements.
const STREAM_OVERHEAD: u64 = 128;

/// The limits bound the memory and time that an untrusted file can demand. The defaults are far above real use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// Data may grow by this many bytes through decompression, sparse accessors, or objects that share the same bytes.
    /// Each component counts as four bytes.
    pub max_growth: u64,
    /// The JSON may contain this many objects of any kind.
    pub max_objects: u64,
    /// The JSON may nest this many levels deep. A value above [`Limits::DEPTH_CEILING`] has no further effect.
    pub max_depth: u32,
    /// An image may be this many pixels wide or high.
    pub max_image_side: u32,
    /// A face of an OBJ, FBX, PLY or STL file may have this many corners. Triangulating a concave face takes quadratic time.
    pub max_face_corners: u32,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            max_growth: 2 << 30,
            max_objects: 10_000_000,
            max_depth: 128,
            max_image_side: 16384,
            max_face_corners: 10_000,
        }
    }
}

impl Limits {
    /// JSON may never nest deeper than this, since extras are processed recursively on a thread's stack.
    pub const DEPTH_CEILING: u32 = 512;

    /// These limits are as high as possible, for trusted input.
    pub const NONE: Self = Self {
        max_growth: u64::MAX,
        max_objects: u64::MAX,
        max_depth: Self::DEPTH_CEILING,
        max_image_side: u32::MAX,
        max_face_corners: u32::MAX,
    };

    /// Fails at `place` if expanding `stored` bytes to `claimed` bytes would exceed [`Limits::max_growth`].
    pub fn check_growth(&self, place: &str, claimed: u64, stored: u64) -> Result<()> {
        if claimed.saturating_sub(stored) <= self.max_growth {
            return Ok(());
        }
        let problem =
            format!("{stored} bytes would become {claimed}, and --max-growth allows {} more", self.max_growth);
        Err(Error::limit(problem).with_place(place))
    }
}

/// Returns the total size of `sources`. A file counts once, however often it is referenced.
pub(super) fn stored_size<'a>(sources: impl Iterator<Item = &'a Source>) -> u64 {
    let files: HashSet<_> = sources.map(Source::key).collect();
    total(files.into_iter().map(|key| key.size))
}

pub(super) fn total(sizes: impl IntoIterator<Item = u64>) -> u64 {
    sizes.into_iter().fold(0, u64::saturating_add)
}

/// Returns the decoded size of the accessors. Each counts once for every object that processes it, and at least once.
pub(super) fn accessor_claim(root: &schema::Root) -> u64 {
    let count = |index: Uint| root.accessors.get(index.get()).map_or(0, |json| json.count.0);
    let part = |index: Uint, max_count: u64| {
        let width = root.accessors.get(index.get()).map_or(0, |json| json.r#type.width() as u64);
        count(index).min(max_count).saturating_mul(4 * width)
    };
    let size = |index: Uint| part(index, u64::MAX);

    let mut seen = HashSet::default();
    let mut uses = 0u64;
    let targets_of =
        |mesh: &schema::Mesh| mesh.primitives.iter().map(|own| own.targets.len() as u64).max().unwrap_or(0);
    let targets: Vec<u64> = root.meshes.iter().map(targets_of).collect();
    for (mesh, &targets) in root.meshes.iter().zip(&targets) {
        for primitive @ schema::Primitive { attributes, indices, .. } in &mesh.primitives {
            // Equal primitives share their work, and one that draws a part of a vertex buffer takes only that part.
            let is_new = seen.insert((attributes, indices, &primitive.targets));
            let drawn = indices.map_or(u64::MAX, count);
            let sets = primitive.targets.iter().chain([attributes]);
            let streams = sets.flat_map(|set| set.values()).map(|&index| part(index, drawn));
            let own = if is_new { total(streams.chain(indices.map(size))) } else { 0 };
            // A morph target without positions may be given zeros.
            let moving = primitive.targets.iter().filter(|target| target.contains_key("POSITION")).count() as u64;
            let zeros = STREAM_OVERHEAD + attributes.get("POSITION").map_or(0, |&index| part(index, drawn));
            uses = total([
                uses,
                own,
                zeros.saturating_mul(targets - moving),
                total(triangle_data::accessors_of(primitive).map(size)),
            ]);
        }
    }
    // The morph weights of a node may be padded with zeros too.
    let weighted = root.nodes.0.iter().filter(|node| !node.weights.is_empty());
    uses = uses.saturating_add(total(weighted.filter_map(|node| Some(8 * targets.get(node.mesh?.index())?))));
    for clip in &root.animations {
        let keys = |sampler: &schema::Sampler| size(sampler.input).saturating_add(size(sampler.output));
        let animated = clip.channels.iter().filter_map(|channel| clip.samplers.get(channel.sampler.get()));
        uses = uses.saturating_add(total(clip.samplers.iter().map(keys)).max(total(animated.map(keys))));
    }
    let binds = root.skins.iter().filter_map(|skin| skin.inverse_bind_matrices);
    let others = total(binds.chain(instance_accessors(root)).map(size));
    uses.saturating_add(others).max(total((0..root.accessors.len()).map(|index| size(index.into()))))
}

pub(super) fn instance_accessors(root: &schema::Root) -> impl Iterator<Item = Uint> {
    let sets = root.nodes.0.iter().filter_map(|node| node.meta.extensions.get(INSTANCING)?["attributes"].as_object());
    sets.flat_map(|attributes| attributes.values().filter_map(json::as_index)).map(|index| Uint(index.into()))
}
