//! Chooses a layout for each page, so that together they have no more texels than the images that they replace.

use std::cmp::Reverse;

use foldhash::{HashMap, HashSet};
use glam::UVec2;
use gltfpack_document::Result;

use super::layout::{Layout, Limits};
use super::look::Look;
use super::members::Member;
use super::plan::Plan;

/// If nothing meets the budget, the layouts may have this many times the fewest texels that are possible.
const MAX_EXCESS: f64 = 1.3;

/// The texel budget, which is the size of the source images that the pages replace.
pub(super) struct Budget<'a> {
    /// These can be in a page.
    pub(super) members: &'a [Member],
    /// These keep their images, which therefore add nothing to the budget.
    pub(super) tiled: &'a [Member],
    pub(super) limits: Limits,
}

/// The layouts of one page, from the best look to the fewest texels.
type Choices<'a> = Vec<Layout<'a>>;

impl<'a> Budget<'a> {
    /// Returns the best layouts of the `pages` that meet the budget, or else nearly the smallest. Only if no plan meets it
    /// does this call `cropped`, which has to paint a page.
    pub(super) fn fit(
        &self,
        pages: &[Vec<&'a Member>],
        mut cropped: impl FnMut(&Layout<'a>) -> Result<Layout<'a>>,
    ) -> Result<Vec<Layout<'a>>> {
        let mut choices = vec![Choices::new(); pages.len()];
        for plan in Plan::ALL {
            for (layouts, members) in choices.iter_mut().zip(pages) {
                let fewest = layouts.last().map_or(u64::MAX, Layout::texels);
                layouts.extend(Layout::new(members, plan, self.limits).filter(|layout| layout.texels() < fewest));
            }
            if choices.iter().all(|layouts| !layouts.is_empty())
                && let Ok(spare) = u64::try_from(self.spare(smallest(&choices)))
            {
                return Ok(spend(choices, spare));
            }
        }
        choices.retain(|layouts| !layouts.is_empty());
        if self.limits.may_crop
            && let Some(layouts) = self.fit_cropped(&choices, &mut cropped)?
        {
            return Ok(layouts);
        }
        let least: u64 = smallest(&choices).map(Layout::texels).sum();
        Ok(spend(choices, (least as f64 * (MAX_EXCESS - 1.0)) as u64))
    }

    /// Returns the best layouts that meet the budget when margins may be cropped, if any do.
    fn fit_cropped(
        &self,
        choices: &[Choices<'a>],
        cropped: &mut impl FnMut(&Layout<'a>) -> Result<Layout<'a>>,
    ) -> Result<Option<Vec<Layout<'a>>>> {
        let merged = smallest(choices).map(&mut *cropped).collect::<Result<Vec<_>>>()?;
        let apart = if self.limits.may_crop_apart { self.pages_apart(&merged, &mut *cropped)? } else { Vec::new() };
        let Ok(spare) = u64::try_from(self.spare(merged.iter().chain(&apart))) else { return Ok(None) };
        let mut all = Vec::from_iter(apart.into_iter().map(|layout| vec![layout]));
        for (layouts, cropped_smallest) in choices.iter().zip(merged) {
            let larger = layouts[..layouts.len() - 1].iter().map(&mut *cropped).collect::<Result<Vec<_>>>()?;
            let pairs = layouts.iter().cloned().zip(larger.into_iter().chain([cropped_smallest]));
            all.push(pairs.flat_map(<[Layout; 2]>::from).collect());
        }
        Ok(Some(spend(all, spare)))
    }

    /// Gives members that stay apart a cropped page of their own, one after another, until the budget is met.
    fn pages_apart(
        &self,
        merged: &[Layout<'a>],
        mut cropped: impl FnMut(&Layout<'a>) -> Result<Layout<'a>>,
    ) -> Result<Vec<Layout<'a>>> {
        let taken = digests(merged);
        // A lossy image would be encoded a second time, and a normal map would need tangents.
        let loses_nothing =
            |look: &Look| look.images().all(|image| image.header.codec.is_lossless()) && !look.has_normal_texture();
        let mut apart = Vec::new();
        let mut spare = self.spare(merged);
        for member in self.members.iter().filter(|it| !taken.contains(&it.look.digest) && loses_nothing(&it.look)) {
            if spare >= 0 {
                break;
            }
            let Some(layout) = Layout::new(&[member], Plan::Exact, self.limits) else { continue };
            let layout = cropped(&layout)?;
            let with_layout = self.spare(merged.iter().chain(&apart).chain([&layout]));
            if with_layout > spare {
                apart.push(layout);
                spare = with_layout;
            }
        }
        Ok(apart)
    }

    /// Returns how many fewer texels the `layouts` have than the images that no other material needs.
    fn spare<'b>(&self, layouts: impl IntoIterator<Item = &'b Layout<'b>> + Clone) -> i64 {
        let merged = digests(layouts.clone());
        let mut replaced = HashMap::default();
        for member in self.members.iter().chain(self.tiled) {
            for image in member.look.images() {
                let count = replaced.entry(image.digest).or_insert(UVec2::from(image.header.size).element_product());
                *count *= u32::from(merged.contains(&member.look.digest) && !image.is_needed_elsewhere);
            }
        }
        replaced.into_values().map(i64::from).sum::<i64>() - layouts.into_iter().map(Layout::texels).sum::<u64>() as i64
    }
}

fn smallest<'a, 'b>(choices: &'b [Choices<'a>]) -> impl Iterator<Item = &'b Layout<'a>> + Clone {
    choices.iter().filter_map(|layouts| layouts.last())
}

/// Returns the digests of the looks that the `layouts` hold.
fn digests<'a>(layouts: impl IntoIterator<Item = &'a Layout<'a>>) -> HashSet<u128> {
    layouts.into_iter().flat_map(|layout| &layout.members).map(|member| member.look.digest).collect()
}

/// Picks a layout for each page, with at most `spare` texels more than the smallest. The large pages show most, and go first.
fn spend(mut choices: Vec<Choices>, mut spare: u64) -> Vec<Layout> {
    choices.sort_by_key(|layouts| Reverse(layouts.last().map(Layout::texels)));
    let picked = choices.into_iter().filter_map(|layouts| {
        let available = layouts.last()?.texels() + spare;
        let layout = layouts.into_iter().find(|layout| layout.texels() <= available)?;
        spare = available - layout.texels();
        Some(layout)
    });
    picked.collect()
}
