//! Chooses a layout for each page, so that together they have no more texels than the images that they replace.

use std::cmp::Reverse;

use foldhash::{HashMap, HashSet};
use glam::UVec2;
use gltfpack_document::Result;

use super::layout::{Layout, Limits};
use super::members::Member;
use super::plan::Plan;

/// If nothing meets the budget, the layouts may have this many times the fewest texels that are possible.
const MAX_EXCESS: f64 = 1.3;

/// The images of all materials that an atlas could hold.
pub(super) struct Budget<'a> {
    /// These can be in a page.
    pub(super) members: &'a [Member],
    pub(super) tiled: &'a [Member],
    pub(super) limits: Limits,
}

impl<'a> Budget<'a> {
    /// Returns the best layouts of the `pages` that meet the budget, or else nearly the smallest. Only if no plan meets it
    /// does this call `crop_margins`, which has to paint a page.
    pub(super) fn fit(
        &self,
        pages: &[Vec<&'a Member>],
        crop_margins: impl FnMut(&mut Layout) -> Result<()>,
    ) -> Result<Vec<Layout<'a>>> {
        let budget = self.replaced_texels(pages.iter().flatten().copied());
        // The layouts of a page are in the order of the plans, and each has fewer texels than the one before.
        let mut choices = Vec::from_iter(pages.iter().map(|_| Vec::<Layout>::new()));
        let mut least = 0;
        for plan in Plan::ALL {
            for (layouts, members) in choices.iter_mut().zip(pages) {
                let smallest = layouts.last().map_or(u64::MAX, Layout::texels);
                layouts.extend(Layout::new(members, plan, self.limits).filter(|layout| layout.texels() < smallest));
            }
            let texels = choices.iter().map(|layouts| Some(layouts.last()?.texels())).sum::<Option<u64>>();
            least = texels.unwrap_or(u64::MAX);
            if least <= budget {
                return Ok(spend(choices, budget - least));
            }
        }
        let smallest = choices.iter().filter_map(|layouts| layouts.last().cloned()).collect();
        let cropped = if self.limits.may_crop { self.cropped(smallest, crop_margins)? } else { None };
        Ok(cropped.unwrap_or_else(|| spend(choices, (least as f64 * (MAX_EXCESS - 1.0)) as u64)))
    }

    /// Crops the `layouts`, and then gives materials that stay apart a cropped page each, until that meets the budget.
    fn cropped(
        &self,
        mut layouts: Vec<Layout<'a>>,
        mut crop_margins: impl FnMut(&mut Layout) -> Result<()>,
    ) -> Result<Option<Vec<Layout<'a>>>> {
        layouts.iter_mut().try_for_each(&mut crop_margins)?;
        let mut excess = self.excess(&layouts);
        let merged = digests(layouts.iter().flat_map(|layout| layout.members.iter().copied()));
        let apart = self.members.iter().filter(|member| !merged.contains(&member.look.digest));
        // Copying a lossy image would encode it a second time.
        let mut apart = apart.filter(|member| member.look.images().all(|image| image.header.codec.is_lossless()));
        while excess > 0 {
            let Some(member) = apart.next() else { return Ok(None) };
            let Some(mut layout) = Layout::new(&[member], Plan::Exact, self.limits) else { continue };
            crop_margins(&mut layout)?;
            layouts.push(layout);
            match self.excess(&layouts) {
                less if less < excess => excess = less,
                _ => drop(layouts.pop()),
            }
        }
        Ok(Some(layouts))
    }

    /// Returns how many more texels the `layouts` have than the images that they replace.
    fn excess(&self, layouts: &[Layout<'a>]) -> u64 {
        let replaced = self.replaced_texels(layouts.iter().flat_map(|layout| layout.members.iter().copied()));
        layouts.iter().map(Layout::texels).sum::<u64>().saturating_sub(replaced)
    }

    /// Returns the texels of the images that only the `merged` members need.
    fn replaced_texels(&self, merged: impl Iterator<Item = &'a Member>) -> u64 {
        let merged = digests(merged);
        let mut texels = HashMap::default();
        for member in self.members.iter().chain(self.tiled) {
            for image in member.look.images() {
                let count = texels.entry(image.digest).or_insert(UVec2::from(image.header.size).element_product());
                *count *= u32::from(merged.contains(&member.look.digest));
            }
        }
        texels.into_values().map(u64::from).sum()
    }
}

fn digests<'a>(members: impl Iterator<Item = &'a Member>) -> HashSet<u128> {
    members.map(|member| member.look.digest).collect()
}

/// Picks a layout for each page, with at most `spare` texels more than the smallest. The large pages show most, and go first.
fn spend(mut choices: Vec<Vec<Layout>>, mut spare: u64) -> Vec<Layout> {
    choices.sort_by_key(|layouts| Reverse(layouts.last().map(Layout::texels)));
    let picked = choices.into_iter().filter_map(|layouts| {
        let available = layouts.last()?.texels() + spare;
        let layout = layouts.into_iter().find(|layout| layout.texels() <= available)?;
        spare = available - layout.texels();
        Some(layout)
    });
    picked.collect()
}
