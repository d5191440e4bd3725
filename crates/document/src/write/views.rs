//! Gathering arrays into buffer views.
//!
//! Similar arrays share a view, whatever object they belong to. That saves JSON, and gives the codecs and the
//! general-purpose compressor longer runs of similar data.

use std::hash::{BuildHasher, Hash, Hasher};

use foldhash::HashMap;

use super::Content;
use super::parts::Parts;
use super::slots::Slots;
use crate::schema::Codec;
use crate::{BufferView, Bytes, Filter, Meta};

pub(super) const ARRAY_BUFFER: u32 = 34962;
pub(super) const ELEMENT_ARRAY_BUFFER: u32 = 34963;

/// The usage says what an array is for.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Usage {
    Attribute(&'static str),
    MorphDelta(&'static str),
    Interleaved,
    Indices(Codec),
    SparseIndices,
    SparseValues(&'static str),
    Times,
    Keys(&'static str),
    InverseBindMatrices,
    Instances(String),
}

impl Usage {
    pub(super) fn is_vertex_buffer(&self) -> bool {
        matches!(self, Self::Attribute(_) | Self::MorphDelta(_) | Self::Interleaved)
    }

    pub(crate) fn label(&self) -> String {
        match self {
            Self::Attribute(semantic) => (*semantic).to_owned(),
            Self::MorphDelta(semantic) | Self::SparseValues(semantic) => format!("{semantic} deltas"),
            Self::Interleaved => "interleaved vertices".to_owned(),
            Self::Indices(_) => "indices".to_owned(),
            Self::SparseIndices => "sparse indices".to_owned(),
            Self::Times => "key times".to_owned(),
            Self::Keys(property) => format!("{property} keys"),
            Self::InverseBindMatrices => "inverse bind matrices".to_owned(),
            Self::Instances(_) => "instances".to_owned(),
        }
    }

    pub(crate) fn content(&self) -> Content {
        match self {
            Self::Attribute(_) | Self::MorphDelta(_) | Self::Interleaved => Content::Vertex,
            Self::SparseIndices | Self::SparseValues(_) => Content::Vertex,
            Self::Indices(_) => Content::Index,
            Self::Times | Self::Keys(_) => Content::Animation,
            Self::InverseBindMatrices | Self::Instances(_) => Content::Transform,
        }
    }
}

/// Arrays with equal keys share a view.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct ViewKey {
    pub(super) usage: Usage,
    pub(super) stride: usize,
    pub(super) filter: Filter,
    /// This is the index of the input's view, if indices must be stable.
    pub(super) origin: Option<u32>,
    pub(super) meta: Option<Meta>,
}

/// This is a view of the output, before its bytes are joined and compressed.
pub(super) struct PlannedView {
    pub(super) content: Content,
    pub(super) label: String,
    pub(super) parts: Parts,
    /// If the parts are compressed already, this is their size after decoding.
    pub(super) decoded_size: Option<usize>,
    /// This is the codec that suits the view, with the size of its elements.
    pub(super) codec: Option<(Codec, usize)>,
    pub(super) filter: Filter,
    pub(super) stride: Option<usize>,
    pub(super) target: Option<u32>,
    pub(super) meta: Meta,
}

impl PlannedView {
    /// Plans a view that is never compressed.
    pub(super) fn opaque(content: Content, bytes: Bytes) -> Self {
        let label = if content == Content::Image { "images" } else { "extension data" }.to_owned();
        Self {
            content,
            label,
            parts: bytes.into(),
            decoded_size: None,
            codec: None,
            filter: Filter::None,
            stride: None,
            target: None,
            meta: Meta::default(),
        }
    }

    fn empty(key: &ViewKey) -> Self {
        let (codec, target) = match key.usage {
            Usage::Indices(codec) => ((codec, key.stride), Some(ELEMENT_ARRAY_BUFFER)),
            Usage::SparseIndices => ((Codec::Indices, key.stride), None),
            // The vertex codec takes whole words, so small elements go through it several at a time.
            _ => ((Codec::Attributes, key.stride << (2 - key.stride.trailing_zeros().min(2))), None),
        };
        Self {
            content: key.usage.content(),
            label: key.usage.label(),
            parts: Parts::default(),
            decoded_size: None,
            codec: Some(codec),
            filter: key.filter,
            stride: key.usage.is_vertex_buffer().then_some(key.stride),
            target: target.or(key.usage.is_vertex_buffer().then_some(ARRAY_BUFFER)),
            meta: key.meta.clone().unwrap_or_default(),
        }
    }
}

/// A location is the position of an array in the output.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Location {
    pub(super) view: usize,
    pub(super) offset: usize,
}

/// The hash is stored with the bytes, so that a growing table does not read them again.
#[derive(PartialEq, Eq)]
struct Hashed(u64, Bytes);

impl Hash for Hashed {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.hash(state);
    }
}

pub(super) struct Views {
    slots: Slots<PlannedView>,
    by_key: HashMap<ViewKey, usize>,
    offsets: HashMap<(usize, Hashed), usize>,
    /// These views hold one array each. The key includes the record size, which is 0 for an image and 1 for other bytes.
    singles: HashMap<(Hashed, usize), usize>,
    /// Hashes are cached by address, since every primitive may share one array of records.
    hashes: HashMap<usize, Hashed>,
}

impl Views {
    pub(super) fn new(kept: Vec<BufferView>) -> Self {
        let plan = |BufferView { bytes, stride, target, meta }: BufferView| {
            Some(PlannedView { stride, target, meta, ..PlannedView::opaque(Content::Other, bytes?) })
        };
        let slots = Slots::new(kept.into_iter().map(plan));
        Self {
            slots,
            by_key: HashMap::default(),
            offsets: HashMap::default(),
            singles: HashMap::default(),
            hashes: HashMap::default(),
        }
    }

    /// Appends an array to the view for `key`, unless that view has an equal one.
    pub(super) fn add(&mut self, key: ViewKey, bytes: Bytes) -> Location {
        let slots = &mut self.slots;
        let view = *self.by_key.entry(key).or_insert_with_key(|key| slots.insert(key.origin, PlannedView::empty(key)));
        let hashed = Hashed(self.by_key.hasher().hash_one(&bytes), bytes.clone());
        let offset = *self.offsets.entry((view, hashed)).or_insert_with(|| {
            let planned = slots.get_mut(view);
            let offset = planned.parts.append(bytes.into(), 1);
            planned.parts.pad_to_multiple_of(planned.codec.map_or(1, |(_, element)| element));
            offset
        });
        Location { view, offset }
    }

    /// Adds an image. Equal images share a view, unless each must keep its original view index.
    pub(super) fn add_image(&mut self, bytes: Bytes, origin: Option<u32>) -> usize {
        let hashed = Hashed(self.singles.hasher().hash_one(&bytes), bytes.clone());
        let insert = || self.slots.insert(origin, PlannedView::opaque(Content::Image, bytes));
        if origin.is_some() { insert() } else { *self.singles.entry((hashed, 0)).or_insert_with(insert) }
    }

    /// Adds a separate view for records of `size` bytes, unless an equal one exists.
    pub(super) fn add_records(&mut self, content: Content, label: &str, size: usize, bytes: &Bytes) -> usize {
        let hash = self
            .hashes
            .entry(bytes.address())
            .or_insert_with(|| Hashed(self.singles.hasher().hash_one(bytes), bytes.clone()));
        *self.singles.entry((Hashed(hash.0, bytes.clone()), size)).or_insert_with(|| {
            let label = label.to_owned();
            let codec = Some((Codec::Attributes, size));
            self.slots.insert(None, PlannedView { label, codec, ..PlannedView::opaque(content, bytes.clone()) })
        })
    }

    /// Adds a separate view for bytes that are compressed already, unless an equal one exists.
    pub(super) fn add_encoded(&mut self, content: Content, label: &str, bytes: Bytes, decoded_size: usize) -> usize {
        let hashed = Hashed(self.singles.hasher().hash_one(&bytes), bytes.clone());
        *self.singles.entry((hashed, 1)).or_insert_with(|| {
            let label = label.to_owned();
            self.slots.insert(
                None,
                PlannedView { label, decoded_size: Some(decoded_size), ..PlannedView::opaque(content, bytes) },
            )
        })
    }

    pub(super) fn add_placeholder(&mut self) -> usize {
        self.slots.insert(None, placeholder())
    }

    /// Returns the views. A reserved index that is still vacant gets a placeholder.
    pub(super) fn finish(self) -> Vec<PlannedView> {
        self.slots.into_entries().into_iter().map(|view| view.unwrap_or_else(placeholder)).collect()
    }
}

/// Returns the smallest valid view.
fn placeholder() -> PlannedView {
    PlannedView::opaque(Content::Other, Bytes::zeroed(1))
}
