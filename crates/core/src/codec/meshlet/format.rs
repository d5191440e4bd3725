//! What the codes and the controls mean.

/// A decoder may read so many bytes wherever a step or a corner starts.
pub(super) const WINDOW: usize = 16;
/// The references that share a control.
pub(super) const GROUP_LEN: usize = 4;
/// The control of four steps of four bytes.
pub(super) const WIDE: u8 = 0xff;
/// The first code that builds on no earlier triangle.
pub(super) const RESTART: u8 = 12;

/// The lengths of the parts that follow from the counts.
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

    /// With the zeros before it.
    #[inline]
    pub(super) const fn len(self) -> usize {
        let len = self.controls + self.codes;
        if len < WINDOW { WINDOW } else { len }
    }
}

#[inline]
pub(super) const fn step_len(control: u8, step: usize) -> usize {
    let bits = control as usize >> step;
    if control == WIDE { 4 } else { bits & 1 | bits >> 3 & 2 }
}

/// Where a corner comes from.
#[derive(Clone, Copy)]
pub(super) enum Source {
    Counter,
    Spelled,
    /// A corner of an earlier triangle. The latest has age 0.
    Earlier {
        age: usize,
        corner: usize,
    },
}

#[inline]
pub(super) const fn sources(code: u8) -> [Source; 3] {
    const fn fresh(spelled: bool) -> Source {
        if spelled { Source::Spelled } else { Source::Counter }
    }
    if code >= RESTART {
        return [fresh(code > RESTART), fresh(code > RESTART + 1), fresh(code > RESTART + 2)];
    }
    let age = code as usize >> 2;
    let (first, second) = if code & 2 == 0 { (0, 2) } else { (2, 1) };
    [Source::Earlier { age, corner: first }, Source::Earlier { age, corner: second }, fresh(code & 1 == 1)]
}
