//! The meaning of the meshlet codec's triangle codes and control bytes.

/// A decoder may read this many bytes at the start of any delta or explicit corner.
pub(super) const WINDOW: usize = 16;
/// This many vertex references share a control byte.
pub(super) const GROUP_LEN: usize = 4;
/// This control byte means that all four deltas take four bytes.
pub(super) const WIDE: u8 = 0xff;
/// Codes from this one up do not use an edge of an earlier triangle.
pub(super) const RESTART: u8 = 12;

/// The lengths of the sections whose size depends only on the vertex and triangle counts.
#[derive(Clone, Copy)]
pub(super) struct Tail {
    pub(super) controls: usize,
    pub(super) codes: usize,
}

impl Tail {
    #[inline]
    pub(super) const fn new(vertex_count: usize, triangle_count: usize) -> Self {
        Self { controls: vertex_count.div_ceil(GROUP_LEN), codes: triangle_count.div_ceil(2) }
    }

    /// Returns the length of the tail, including the zero padding before it.
    #[inline]
    pub(super) const fn len(self) -> usize {
        let len = self.controls + self.codes;
        if len < WINDOW { WINDOW } else { len }
    }
}

#[inline]
pub(super) const fn delta_len(control: u8, index: usize) -> usize {
    let bits = control as usize >> index;
    if control == WIDE { 4 } else { bits & 1 | bits >> 3 & 2 }
}

/// The source of a triangle's corner.
#[derive(Clone, Copy)]
pub(super) enum Source {
    Counter,
    Explicit,
    /// The corner is copied from an earlier triangle. The latest triangle has age 0.
    Earlier {
        age: usize,
        corner: usize,
    },
}

#[inline]
pub(super) const fn sources(code: u8) -> [Source; 3] {
    const fn fresh(explicit: bool) -> Source {
        if explicit { Source::Explicit } else { Source::Counter }
    }
    if code >= RESTART {
        return [fresh(code > RESTART), fresh(code > RESTART + 1), fresh(code > RESTART + 2)];
    }
    let age = code as usize >> 2;
    let (first, second) = if code & 2 == 0 { (0, 2) } else { (2, 1) };
    [Source::Earlier { age, corner: first }, Source::Earlier { age, corner: second }, fresh(code & 1 == 1)]
}
