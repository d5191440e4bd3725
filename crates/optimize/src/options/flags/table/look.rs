//! The rows for the search for a look or a size.

use super::Takes::Required;
use super::{Rows, float, option, toggle};
use crate::options::flags::Command;

pub(super) const LOOK: Rows = &[
    option(
        "",
        "target-psnr",
        Required("DB"),
        "Find the smallest file whose pictures have this PSNR, such as 40",
        |to, value| value.within(10.0..=70.0).map(|psnr| to.options.look.target_psnr = Some(psnr)),
        |from| float(from.look.target_psnr),
    )
    .common(),
    option(
        "",
        "screen-size",
        Required("N"),
        "Drop detail that a model of N pixels does not show; 0 is close range",
        |to, value| value.clamped(0..=65536).map(|size| to.options.look.screen_size = (size > 0).then_some(size)),
        |from| from.look.screen_size.into(),
    )
    .commands(&[Command::Pack, Command::Compare])
    .common(),
    option(
        "",
        "size-budget",
        Required("SIZE"),
        "Find the best look that fits a size, such as 2MB",
        |to, value| value.size().map(|bytes| to.options.size_budget = Some(bytes)),
        |from| from.size_budget.into(),
    )
    .common(),
    option(
        "",
        "gpu-memory-budget",
        Required("SIZE"),
        "Fit the textures into this GPU memory, with KTX2 and smaller images",
        |to, value| value.size_with_unit().map(|bytes| to.options.look.gpu_memory_budget = Some(bytes)),
        |from| from.look.gpu_memory_budget.map(|bytes| format!("{bytes}B")).into(),
    ),
    toggle("", "never-larger", "Miss the target PSNR if that would make the file larger than no search does", |all| {
        &mut all.look.never_larger
    }),
];
