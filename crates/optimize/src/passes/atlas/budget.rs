//! Chooses a layout for each page, so that together they have no more texels than the images that they replace.

use std::cmp::Reverse;

use foldhash::{HashMap, HashSet};
use glam::UVec2;

use super::layout::{Layout, Limits};
use super::members::Member;
use super::plan::Plan;

/// If no plan meets the budget, the layouts may have this many times the fewest texels that are possible.
const MAX_EXCESS: f64 = 1.3;

/// Returns the texels of the images that the `pages` replace. One that another of `all` members needs is not replaced.
pub(super) fn replaced_texels(pages: &[Vec<&Member>], all: &[&Member]) -> u64 {
    let merged = HashSet::from_iter(pages.iter().flatten().map(|member| member.look.digest));
    let mut texels = HashMap::default();
    for member in all {
        for image in member.look.images() {
            let count = texels.entry(image.digest).or_insert(UVec2::from(image.header.size).element_product());
            *count *= u32::from(merged.contains(&member.look.digest));
        }
    }
    texels.into_values().map(u64::from).sum()
}

/// Returns the best layouts of the `pages` that have at most `budget` texels together, or else nearly the smallest.
pub(super) fn fit<'a>(pages: &[Vec<&'a Member>], budget: u64, limits: Limits) -> Vec<Layout<'a>> {
    // The layouts of a page are in the order of the plans, and each has fewer texels than the one before.
    let mut choices = Vec::from_iter(pages.iter().map(|_| Vec::<Layout>::new()));
    let mut least = 0;
    for plan in Plan::ALL {
        for (layouts, members) in choices.iter_mut().zip(pages) {
            let smallest = layouts.last().map_or(u64::MAX, Layout::texels);
            layouts.extend(Layout::new(members, plan, limits).filter(|layout| layout.texels() < smallest));
        }
        let texels = choices.iter().map(|layouts| Some(layouts.last()?.texels())).sum::<Option<u64>>();
        least = texels.unwrap_or(u64::MAX);
        if least <= budget {
            break;
        }
    }
    // Not every page needs the last plan, so they spend what is left on a better one. The large ones show most.
    choices.sort_by_key(|layouts| Reverse(layouts.last().map(Layout::texels)));
    let mut spare = budget.checked_sub(least).unwrap_or((least as f64 * (MAX_EXCESS - 1.0)) as u64);
    let best = |layouts: Vec<Layout<'a>>| {
        let available = layouts.last()?.texels() + spare;
        let layout = layouts.into_iter().find(|layout| layout.texels() <= available)?;
        spare = available - layout.texels();
        Some(layout)
    };
    choices.into_iter().filter_map(best).collect()
}
