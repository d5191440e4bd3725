//! Chooses how to store a byte plane.

use super::format::{Control, GROUP_LEN, MAX_GROUPS, Width, Widths, width_bytes};
use super::kernel::Escapes;
use super::{Effort, Version};

pub(super) struct Plan {
    /// Version 0 has no control.
    pub(super) control: Option<Control>,
    /// This is `None` if the control needs no groups.
    pub(super) groups: Option<Groups>,
    pub(super) bytes: usize,
}

pub(super) struct Groups {
    pub(super) widths: &'static Widths,
    /// Each group has an index into `widths`.
    pub(super) choices: [u8; MAX_GROUPS],
}

impl Plan {
    /// Finds the shortest encoding of a plane of `count` deltas.
    #[inline(always)]
    pub(super) fn shortest(escapes: &Escapes, count: usize, version: Version, effort: Effort) -> Self {
        let mut used = [0; MAX_GROUPS];
        for (group, used) in (0..).zip(&mut used) {
            *used = if group < count.div_ceil(GROUP_LEN) as u8 { u8::MAX } else { 0 };
        }
        let sizes = Sizes { escapes, used, header: width_bytes(count.div_ceil(GROUP_LEN)) };

        if version == Version::V0 {
            return sizes.in_groups(None, &Width::V0);
        }
        if sizes.all_zero() {
            return Self { control: Some(Control::Zero), groups: None, bytes: 0 };
        }
        let literal = Self { control: Some(Control::Literal), groups: None, bytes: count };
        let best = literal.or_shorter(sizes.in_groups(Some(Control::Wide), &Width::WIDE));
        if effort == Effort::Fastest {
            return best;
        }
        best.or_shorter(sizes.in_groups(Some(Control::Narrow), &Width::NARROW))
    }

    /// Stores the deltas as whole bytes, unless bit-packing saves at least the fraction `min_saving` of their size.
    #[inline(always)]
    pub(super) fn with_min_saving(mut self, count: usize, min_saving: f32) -> Self {
        let Some(Groups { choices, .. }) = self.groups.as_mut().filter(|_| min_saving > 0.0) else { return self };
        let saves_enough = |packed: usize, unpacked: usize| packed as f32 <= unpacked as f32 * (1.0 - min_saving);
        if self.control.is_some() {
            let literal = Self { control: Some(Control::Literal), groups: None, bytes: count };
            return if saves_enough(self.bytes, count) { self } else { literal };
        }
        // Version 0 keeps its groups of zeros.
        let header = width_bytes(count.div_ceil(GROUP_LEN));
        let unpacked = GROUP_LEN * choices.iter().filter(|&&choice| choice > 0).count();
        if !saves_enough(self.bytes - header, unpacked) {
            *choices = choices.map(|choice| if choice > 0 { 3 } else { 0 });
            self.bytes = header + unpacked;
        }
        self
    }

    #[inline(always)]
    fn or_shorter(self, other: Self) -> Self {
        if other.bytes < self.bytes { other } else { self }
    }
}

/// The sizes of a plane's groups. Its loops run over all 16 groups without branching, so that each compiles to a few
/// vector instructions.
struct Sizes<'a> {
    escapes: &'a Escapes,
    /// This mask is all ones for each group that the plane has.
    used: [u8; MAX_GROUPS],
    header: usize,
}

impl Sizes<'_> {
    #[inline(always)]
    fn all_zero(&self) -> bool {
        u128::from_le_bytes(self.escapes[0]) & u128::from_le_bytes(self.used) == 0
    }

    #[inline(always)]
    fn group_bytes(&self, group: usize, width: Width) -> u8 {
        let escapes = match width {
            // This width has no escapes, so any nonzero delta rules it out.
            Width::Zero => self.escapes[0][group].min(1) * 32,
            Width::One | Width::Two | Width::Four => self.escapes[width as usize - 1][group],
            Width::Eight => 0,
        };
        escapes.wrapping_add(width.packed_bytes() as u8)
    }

    #[inline(always)]
    fn in_groups(&self, control: Option<Control>, widths: &'static Widths) -> Plan {
        let mut min_bytes = [u8::MAX; MAX_GROUPS];
        let mut choices = [0; MAX_GROUPS];
        for choice in [3, 0, 1, 2] {
            for group in 0..MAX_GROUPS {
                let bytes = self.group_bytes(group, widths[choice]);
                choices[group] = if bytes < min_bytes[group] { choice as u8 } else { choices[group] };
                min_bytes[group] = min_bytes[group].min(bytes);
            }
        }

        let mut bytes = 0;
        for group in 0..MAX_GROUPS {
            choices[group] &= self.used[group];
            bytes += u32::from(min_bytes[group] & self.used[group]);
        }
        Plan { control, groups: Some(Groups { widths, choices }), bytes: self.header + bytes as usize }
    }
}
