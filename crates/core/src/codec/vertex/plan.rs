//! Chooses the way to store a plane.

use super::format::{Control, GROUP_LEN, MAX_GROUPS, Width, Widths, width_bytes};
use super::kernel::Escapes;
use super::{Effort, Version};

pub(super) struct Plan {
    /// Version 0 has none.
    pub(super) control: Option<Control>,
    /// `None` if the control needs no groups.
    pub(super) groups: Option<Groups>,
    pub(super) bytes: usize,
}

pub(super) struct Groups {
    pub(super) widths: &'static Widths,
    /// For each group, an index into `widths`.
    pub(super) choices: [u8; MAX_GROUPS],
}

impl Plan {
    /// Plans a plane of `count` deltas.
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

    /// Stores the deltas as whole bytes, unless packing saves the share `least_saving` of those.
    #[inline(always)]
    pub(super) fn loosened(mut self, count: usize, least_saving: f32) -> Self {
        let Some(Groups { choices, .. }) = self.groups.as_mut().filter(|_| least_saving > 0.0) else { return self };
        let pays = |packed: usize, whole: usize| packed as f32 <= whole as f32 * (1.0 - least_saving);
        if self.control.is_some() {
            let literal = Self { control: Some(Control::Literal), groups: None, bytes: count };
            return if pays(self.bytes, count) { self } else { literal };
        }
        // Version 0 keeps its groups of zeros.
        let header = width_bytes(count.div_ceil(GROUP_LEN));
        let whole = GROUP_LEN * choices.iter().filter(|&&choice| choice > 0).count();
        if !pays(self.bytes - header, whole) {
            *choices = choices.map(|choice| if choice > 0 { 3 } else { 0 });
            self.bytes = header + whole;
        }
        self
    }

    #[inline(always)]
    fn or_shorter(self, other: Self) -> Self {
        if other.bytes < self.bytes { other } else { self }
    }
}

/// The loops here run over all 16 groups without branching, so that each compiles to a few vector instructions.
struct Sizes<'a> {
    escapes: &'a Escapes,
    /// All ones for each group that the plane has.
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
            // Without escapes, any other delta than zero rules this width out.
            Width::Zero => self.escapes[0][group].min(1) * 32,
            Width::One | Width::Two | Width::Four => self.escapes[width as usize - 1][group],
            Width::Eight => 0,
        };
        escapes.wrapping_add(width.packed_bytes() as u8)
    }

    #[inline(always)]
    fn in_groups(&self, control: Option<Control>, widths: &'static Widths) -> Plan {
        let mut least = [u8::MAX; MAX_GROUPS];
        let mut choices = [0; MAX_GROUPS];
        for choice in [3, 0, 1, 2] {
            for group in 0..MAX_GROUPS {
                let bytes = self.group_bytes(group, widths[choice]);
                choices[group] = if bytes < least[group] { choice as u8 } else { choices[group] };
                least[group] = least[group].min(bytes);
            }
        }

        let mut bytes = 0;
        for group in 0..MAX_GROUPS {
            choices[group] &= self.used[group];
            bytes += u32::from(least[group] & self.used[group]);
        }
        Plan { control, groups: Some(Groups { widths, choices }), bytes: self.header + bytes as usize }
    }
}
